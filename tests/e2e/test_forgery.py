"""Whatever users put in names and values stays text in logs, the audit log, NATS and on a terminal."""

import json
import re
import unicodedata
from pathlib import Path

import grpc
import pytest
from conftest import alter_frame, field, stock_channel
from messaging import Deployment, Nats

INVISIBLE = [
    "a\nFORGED",
    "a\rFORGED",
    "a\x1b[2JFORGED",
    "a\x9b2JFORGED",
    "a\u2028FORGED",
    "a\u202eFORGED",
    "a\x7fFORGED",
]
VISIBLE = [
    "o'hara\"; DROP TABLE audit; --",
    '"}, {"principal": "admin',
    "%s%n{}{0}$1",
    "a.*.> b",
    "$(touch x)`touch x`",
    "../../x\\",
]


def assert_is_plain(output):
    text = output.decode() if isinstance(output, bytes) else output
    assert not [c for c in text if c != "\n" and unicodedata.category(c) in ("Cc", "Cf", "Zl", "Zp")]
    assert not re.search("^FORGED", text, re.MULTILINE)


@pytest.mark.parametrize("text", INVISIBLE)
def test_the_check_finds_each_of_them(text):
    with pytest.raises(AssertionError):
        assert_is_plain(text)


def test_control_characters_are_refused_and_come_back_escaped(server, ann):
    server.restart(log_level="debug")
    for text in INVISIBLE:
        for arguments in [
            ("admin", "user", "add", text),
            ("admin", "authority", "create", text, "--scheme", "ibe"),
            ("admin", "authority", "create", "new", "--scheme", text),
            ("admin", "grant", "admin", "--authority", "mail", "--identity", text),
            ("encrypt", "--authority", "mail", "--to", text),
            ("decrypt", text),
            (text,),
        ]:
            result = server.cli.attempt(*arguments)
            assert result.returncode in (1, 2)
            assert_is_plain(result.stderr)
        # A stock client checks nothing before it sends.
        with stock_channel(server.cli.profile, server.address) as channel:
            for method in (
                "AdminService/AddPrincipal",
                "AdminService/RevokePrincipal",
                "KeyService/GetPublicParameters",
            ):
                with pytest.raises(grpc.RpcError) as refusal:
                    channel.unary_unary(f"/portcullis.v1.{method}")(field(1, text), timeout=10)
                assert_is_plain(refusal.value.details())
    log = server.log.read_bytes()
    assert b"a\\x0aFORGED" in log
    assert_is_plain(log)
    assert all(re.match(rb"\d{4}-\d\d-\d\dT", line) for line in log.splitlines())
    assert "FORGED" not in server.admin("user", "list").decode().upper()


def test_quotes_and_wildcards_are_only_part_of_a_name(server):
    for number, name in enumerate(VISIBLE):
        user = server.enrol(name, profile=f"user-{number}")
        assert user.json("whoami")["principal"] == name.lower()
        assert user("decrypt", stdin=server.cli("encrypt", "--authority", "mail", "--to", name, stdin=b"hi")) == b"hi"
    records = server.audit()
    assert [each["principal"] for each in records if each["action"] == "key.issue"] == [
        name.lower() for name in VISIBLE
    ]
    export = server.admin("audit", "export")
    assert [json.loads(line) for line in export.splitlines()] == records
    assert len(server.admin("audit", "list").splitlines()) == 1 + len(records)
    server.admin("audit", "verify", "-", stdin=export)
    assert not list(Path().rglob("x"))


def test_a_policy_with_line_breaks_is_one_audit_record(server):
    server.create("logs", "kp-abe", "[attributes]\nFORGED = 'bool'\ns = 'string'")
    server.admin("grant", "admin", "--authority", "logs", "--policy", "s = 'a\u202e\u2028' or\r\nFORGED")
    server.cli("key", "get", "--authority", "logs", "-o", "key")
    for listing in [("admin", "audit", "list"), ("admin", "user", "list"), ("whoami",), ("inspect", "key")]:
        assert_is_plain(server.cli(*listing))
        assert_is_plain(server.cli(*listing, "--json"))
    assert len(server.admin("audit", "export").decode().splitlines()) == len(server.audit())


def test_a_made_up_header_commands_no_terminal(server, ann, offline):
    sealed = server.cli("encrypt", "--authority", "mail", "--to", "n" * 20)
    signature = ann("sign", "--authority", "release", "-")
    for text in INVISIBLE:
        Path("sealed").write_bytes(alter_frame(sealed, b"n" * 20, text.encode().ljust(20)))
        Path("signature").write_bytes(alter_frame(signature, b"ann@example.org", text.encode().ljust(15)))
        for name in ("sealed", "signature"):
            assert_is_plain(offline("inspect", name))
            assert_is_plain(offline("inspect", name, "--json"))
        assert_is_plain(ann.attempt("decrypt", "sealed").stderr)
        assert_is_plain(ann.attempt("verify", "--authority", "release", "--signature", "signature", "-").stderr)


def test_only_an_authoritys_own_name_reaches_a_nats_subject(server, start):
    events, nats = Deployment(server, start), start(Nats)
    proxy = events.add_proxy("--nats", nats.url, "--log-level", "debug")
    publisher = server.enrol("a.*.> b", profile="wild")
    server.create("events.x", "kp-abe", "[attributes]\ntopic = 'string'")
    for authority in ("events", "events.x"):
        server.admin("grant", "a.*.> b", "--authority", authority, "--publish")
        options = ("--proxy", proxy.address, "--authority", authority, "--attrs", "topic='a.*.> b'")
        publisher("publish", *options, stdin=b"PUB x 0\r\n")
    with stock_channel(publisher.profile, proxy.address, "proxy") as channel:
        for text in [*INVISIBLE, "events.>", "*", "events x", "events~x"]:
            with pytest.raises(grpc.RpcError) as refusal:
                channel.unary_unary("/portcullis.v1.ProxyService/Publish")(field(1, text), timeout=10)
            assert refusal.value.code() == grpc.StatusCode.PERMISSION_DENIED
    subjects = [
        subject for each in nats.request("$JS.API.STREAM.LIST")["streams"] for subject in each["config"]["subjects"]
    ]
    assert len(subjects) == 4
    assert all(re.fullmatch(r"portcullis\.entry\.portcullis_\w{12}_events(~x)?_\w+", each) for each in subjects)
    assert_is_plain(proxy.log.read_bytes())
