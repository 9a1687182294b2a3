"""Each stated limit, at its value and just past it, within ten seconds and a gigabyte."""

import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import SANITIZED, flag_schema
from messaging import Deployment, Nats


@contextmanager
def within_bounds():
    """Gives the prefix that measures a command."""
    started = time.monotonic()
    yield ("/usr/bin/time", "--quiet", "--format=%M", "--output=peak")
    if not SANITIZED:
        assert time.monotonic() - started < 10
        assert int(Path("peak").read_text()) < 1_000_000


def bounded(cli, *arguments, **expectations):
    with within_bounds() as prefix:
        return cli(*arguments, prefix=prefix, **expectations)


def schema_of(*lines):
    return "[attributes]\n" + "\n".join(lines) + "\n"


def names(count, separator, first=0):
    return separator.join(f"a{i}" for i in range(first, first + count))


def all_of(count):
    return names(count, " and ")


def strings(count, length=1):
    return "s in [" + ", ".join(str(i).ljust(length, "x") for i in range(count)) + "]"


def shares(total, count):
    return enumerate((total + i) // count for i in range(count))


def path_of(length):
    """Three conjunctions, each of which may fail only at its last test."""
    return " or ".join(f"({all_of(size - 1)} and a{size + i})" for i, size in shares(length, 3))


def nodes(count):
    """A diagram for each of five strings, whose tests count too."""
    return " or ".join(f"(s = {i} and {names(size - 1, ' and ', i)})" for i, size in shares(count, 5))


ONE = flag_schema(1)
STRING = schema_of("s = 'string'")

# The scheme, the limit, what the refusal says, and for a size: a schema, a policy, and attributes that satisfy it.
LIMITS = {
    "policy bytes": ("cp-abe", 65536, "64 KiB", lambda n: (ONE, "a0".ljust(n), "a0")),
    "brackets": ("cp-abe", 64, "64 deep", lambda n: (ONE, "(" * n + "a0" + ")" * n, "a0")),
    "negations": ("cp-abe", 64, "64 deep", lambda n: (ONE, "not " * n + "a0", "a0")),
    "schema bytes": ("cp-abe", 1 << 20, "1048576 bytes", lambda n: (ONE.ljust(n), "a0", "a0")),
    "schema dots": ("cp-abe", 10_000, "10,000 dots", lambda n: (ONE + "#" + "." * n, "a0", "a0")),
    "name bytes": ("cp-abe", 64, "64 bytes", lambda n: (schema_of("a" * n + " = 'bool'"), "a" * n, "a" * n)),
    "value bytes": (
        "cp-abe",
        256,
        "256 bytes",
        lambda n: (schema_of(f"a = ['{'v' * n}']"), "a = " + "v" * n, "a = " + "v" * n),
    ),
    "number": ("kp-abe", 10**18, "10^18", lambda n: (schema_of(f"a = {{min = {-n}, max = {n}}}"), "a > 5", f"a = {n}")),
    "string bytes": ("kp-abe", 1024, "1 KiB", lambda n: (STRING, strings(1, n), "s = " + "0".ljust(n, "x"))),
    "attributes": ("cp-abe", 256, "256 attributes", lambda n: (flag_schema(n), "a0", "a0")),
    "values": ("cp-abe", 4096, "4,096 values", lambda n: (schema_of(f"a = {{min = 2, max = {n}}}"), "true", "a = 2")),
    "blocks": (
        "cp-abe",
        4096,
        "4,096 blocks",
        lambda n: (
            schema_of("a = {min = 1, max = 2046}", "b = {min = 1, max = 2046}"),
            f"(a <= 1000 and b <= 1000) or (a > 1000 and b > {5092 - n})",
            "a = 1, b = 1",
        ),
    ),
    "slots": ("kp-abe", 1024, "1,024 slots", lambda n: (flag_schema(n), all_of(1024), names(1024, ","))),
    "branches": ("kp-abe", 256, "256 branches", lambda n: (STRING, strings(n), "s = 255")),
    "short path": ("kp-abe", 256, "path of 256", lambda n: (flag_schema(128), path_of(n), names(128, ","))),
    "long path": ("kp-abe", 1024, "path of 1024", lambda n: (flag_schema(600), path_of(n), names(600, ","))),
    "nodes": (
        "kp-abe",
        4096,
        "4,096 nodes",
        lambda n: (flag_schema(1023) + "s = 'string'", nodes(n), "s = 0," + names(1023, ",")),
    ),
}


@pytest.mark.parametrize("name", LIMITS)
def test_schemas_and_policies(server, offline, name):
    scheme, limit, refusal, example = LIMITS[name]
    schema, policy, _ = example(limit + 1)
    Path("schema.toml").write_text(schema)
    bounded(
        offline,
        "policy",
        "check",
        "--scheme",
        scheme,
        "--schema",
        "schema.toml",
        "--policy",
        policy,
        code=2,
        says=refusal,
    )

    schema, policy, attributes = example(limit)
    Path("schema.toml").write_text(schema)
    held, audience = ("--attrs", attributes), ("--policy", policy)
    if scheme == "kp-abe":
        held, audience = audience, held
    bounded(server.cli, "admin", "authority", "create", "wide", "--scheme", scheme, "--schema", "schema.toml")
    bounded(server.cli, "admin", "grant", "admin", "--authority", "wide", *held)
    bounded(server.cli, "encrypt", "--authority", "wide", *audience, "-o", "sealed", stdin=b"text")
    assert bounded(server.cli, "decrypt", "sealed") == b"text"
    assert SANITIZED or server.peak_mib() < 950


def test_identities_recipients_and_names(server):
    encrypt = ("encrypt", "--authority", "mail", "-o", "sealed")
    longest = [str(i).rjust(1024, "n") for i in range(1001)]
    holder = server.enrol(longest[999], profile="last")
    bounded(server.cli, *encrypt, *(f"--to={name}" for name in longest[:1000]), stdin=b"text")
    assert bounded(holder, "decrypt", "sealed") == b"text"
    bounded(server.cli, *encrypt, *(f"--to={name}" for name in longest), code=2, says="1,000 recipients")
    bounded(server.cli, *encrypt, "--to", "n" * 1025, code=2, says="1 KiB")
    bounded(server.cli, "admin", "user", "add", "n" * 1025, code=2, says="1 KiB")
    bounded(server.cli, "admin", "authority", "create", "n" * 63, "--scheme", "sign")
    bounded(server.cli, "admin", "authority", "create", "n" * 64, "--scheme", "sign", code=2, says="1 to 63")


def test_an_import_and_the_list_of_its_principals(server):
    def table(rows, size=0):
        lines = "".join(f"{str(i).rjust(1024, 'n')},mail,{str(i).rjust(600, 'i')}\n" for i in range(rows))
        return ("principal,authority,identity\n" + lines).ljust(size).encode()

    bounded(server.cli, "admin", "import", "-", stdin=table(5001), code=2, says="5,000 rows")
    bounded(server.cli, "admin", "import", "-", stdin=table(5000, (8 << 20) + 1), code=2, says="8388608 bytes")
    assert bounded(server.cli, "admin", "import", "-", stdin=table(5000, 8 << 20)).count(b"pcjoin1.") == 5000
    assert bounded(server.cli, "admin", "user", "list").count(b"invited") == 5000
    assert SANITIZED or server.peak_mib() < 950


def test_messages(server, start):
    events = Deployment(server, start)
    events.add_proxy("--nats", start(Nats).url)
    longest = b"m" * (256 << 10)
    with within_bounds() as prefix:
        events.publish(longest + b"m", "--attrs", "dept=ops", code=2, says="256 KiB", prefix=prefix)
    with within_bounds() as prefix:
        events.publish(longest, "--attrs", "dept=ops", prefix=prefix)
    with within_bounds() as prefix:
        assert events.read(1, "--from-start", prefix=prefix) == longest + b"\n"
    for depth, expectations in [(256, {}), (257, {"code": 2, "says": "depth of 256"})]:
        events.publish(b'{"attrs": "dept=ops", "message": %s}' % (b"[" * depth + b"]" * depth), **expectations)
