"""Versions, re-encryption, certificates and rate limits."""

import shutil
import time
from pathlib import Path

from conftest import CP_SCHEMA, Cli, wait_until
from messaging import Deployment, Nats

TO_ANN = ("encrypt", "--authority", "mail", "--to", "ann@example.org")
SIGN = ("sign", "--authority", "release", "-")


def states(server, authority="mail"):
    return [version["state"].removeprefix("STATE_").lower() for version in server.versions(authority)]


def test_one_version_is_disabled_and_the_others_work(server, ann):
    files = []
    for number in range(1, 5):
        files.append(ann(*TO_ANN, stdin=b"text"))
        if number < 4:
            server.admin("authority", "rotate", "mail")
    server.admin("authority", "disable", "mail", 2)
    assert states(server) == ["enabled", "disabled", "enabled", "enabled"]
    assert b"disabled" in server.admin("authority", "show", "mail")
    assert [ann.attempt("decrypt", stdin=file).returncode for file in files] == [0, 3, 0, 0]
    server.admin("authority", "enable", "mail", "--key-version", 2)
    assert ann("decrypt", stdin=files[1]) == b"text"
    server.admin("authority", "disable", "mail", 9, code=1, says="version 9")

    Path("sig").write_bytes(ann(*SIGN))
    server.admin("authority", "disable", "release", 1, says="newest is version 2")
    ann("verify", "--authority", "release", "--signature", "sig", "-", code=3, says="disabled")
    ann(*SIGN)


def test_destruction_waits_can_be_cancelled_and_erases_the_secrets(server, ann):
    def secrets():
        with server.database() as db:
            db.execute("SELECT count(*) FROM secrets")
            return db.fetchone()[0]

    server.admin("authority", "destroy", "mail", 1, "--after", "1h", code=2, says="1d")
    server.admin("authority", "destroy", "mail", 1, says="to be destroyed")
    assert abs(int(server.versions("mail")[0]["destroy_at"]) - time.time() - 7 * 86400) < 60
    server.restart(shortest_destroy_delay="1s")
    server.admin("authority", "create", "gpv", "--scheme", "ibe-gpv")
    ann("key", "get", "--authority", "gpv")
    server.admin("authority", "rotate", "gpv")
    before = secrets()
    server.admin("authority", "destroy", "mail", 1, "--after", "3s")
    server.admin("authority", "enable", "mail", 1)
    server.admin("authority", "destroy", "gpv", 1, "--after", "3s")
    assert secrets() == before
    wait_until(lambda: states(server, "gpv") == ["destroyed", "enabled"])
    assert secrets() == before - 2  # the trapdoor, and the ledger's one key
    assert states(server) == ["enabled", "enabled"]
    server.admin("authority", "enable", "gpv", 1, code=1, says="destroyed")
    ann("key", "get", "--authority", "gpv", "--key-version", 1, code=3, says="destroyed")
    assert "version.destroy" in [record["action"] for record in server.audit()]


def test_rotation_follows_its_schedule(server):
    server.admin("authority", "schedule", "mail", "--every", "1s", says="every 1s")
    wait_until(lambda: len(states(server)) >= 3)
    server.admin("authority", "schedule", "mail", "--never")
    count = len(states(server))
    time.sleep(2)
    assert [len(states(server)), len(states(server, "release"))] == [count, 1]
    server.admin("authority", "schedule", "none", "--every", "1d", code=1)


def test_the_other_two_schemes_work_end_to_end(server, ann, offline):
    server.admin("authority", "create", "gpv", "--scheme", "ibe-gpv")
    sealed = ann("encrypt", "--authority", "gpv", "--to", "ann@example.org", stdin=b"text")
    assert ann("decrypt", stdin=sealed) == b"text"
    server.cli("decrypt", stdin=sealed, code=3)
    server.admin("authority", "create", "tagged", "--scheme", "sign-tagged")
    server.admin("grant", "ann@example.org", "--authority", "tagged")
    ann("sign", "--authority", "tagged", "-o", "sig", "-", stdin=b"text")
    ann("public", "--authority", "tagged", "-o", "pub")
    for text, code in [(b"text", 0), (b"other", 1)]:
        offline("verify", "--public", "pub", "--signature", "sig", "-", stdin=text, code=code)


def test_reencrypting_closes_a_file_to_old_keys(server, ann, offline):
    plain = bytes(range(256)) * 512
    bob = server.enrol("bob")
    for name in ("one", "two"):
        ann(*TO_ANN, "--to", "bob", "-o", name, stdin=plain)
    Path("one").chmod(0o600)
    old = Path("one").read_bytes()
    bob("key", "get", "--authority", "mail", "-o", "key")
    ann("public", "--authority", "mail", "-o", "stale")
    server.admin("authority", "rotate", "mail")
    ann("reencrypt", "one", "two", says="2 files")
    assert offline.json("inspect", "one")["version"] == 2
    assert Path("one").stat().st_mode & 0o777 == 0o600
    assert Path("one").read_bytes()[-100:-16] != old[-100:-16]
    offline("decrypt", "--key", "key", "one", code=3)
    assert bob("decrypt", "one") == plain
    ann("reencrypt", "--public", "stale", "one", code=2, says="older")
    ann("reencrypt", "--to", "ann@example.org", "two")
    bob("decrypt", "two", code=3)
    bob("reencrypt", "--to", "bob", "two", code=3)
    assert ann("decrypt", "two") == plain

    Path("cut").write_bytes(old[:-20])
    before = set(Path().iterdir())
    ann("reencrypt", "cut", code=1, says="cut: ")
    assert Path("cut").read_bytes() == old[:-20]
    assert set(Path().iterdir()) == before


def test_reencrypting_under_a_new_schema_needs_the_policy_again(server):
    server.create("docs", "cp-abe", CP_SCHEMA)
    ann = server.holder("ann", "docs", "--attrs", "dept=ops")
    ann("encrypt", "--authority", "docs", "--policy", 'dept in [ops, "R and D"] or nurse', "-o", "file", stdin=b"text")
    ann("reencrypt", "file")
    Path("new.toml").write_text(CP_SCHEMA.replace('"eng"', '"eng", "sales"'))
    server.admin("authority", "rotate", "docs", "--schema", "new.toml")
    ann("reencrypt", "file", code=2, says="schema")
    ann("reencrypt", "--policy", "dept = sales", "file")
    ann("decrypt", "file", code=3)
    assert server.holder("bob", "docs", "--attrs", "dept=sales")("decrypt", "file") == b"text"


def test_certificates_renew_while_they_are_used(server, start):
    server.restart(certificate_lifetime="6s")
    idle = server.enrol("idle")
    world = Deployment(server, start)
    world.add_proxy("--nats", start(Nats).url)
    subscriber = world.subscribe(world.ann)
    until = time.monotonic() + 8
    while time.monotonic() < until:
        world.publisher("status")
        time.sleep(0.5)
    world.publish(b"text", "--attrs", "dept=ops")
    wait_until(lambda: subscriber.lines() == ["text"])
    world.ann("status")
    idle("status", code=3, says="expired at")
    idle("login", stdin=server.admin("user", "add", "other"), code=1, says="name another")
    idle("login", stdin=server.admin("user", "add", "idle", "--same-person"))
    idle("status")


def test_a_lost_admin_profile_is_replaced_and_stops_working(server):
    server.cli("key", "get", "--authority", "mail")
    shutil.move(server.cli.profile, "stolen")
    server.cli("login", stdin=server.local("recover-admin", "--address", server.address))
    Cli("stolen")("admin", "authority", "list", code=3)
    assert [len(states(server)), len(states(server, "release"))] == [2, 1]
    assert "server.recover_admin" in [record["action"] for record in server.audit()]


def test_a_rate_limit_holds_for_one_principal(server, ann):
    def accepted(user):
        started = time.monotonic()
        codes = [user.attempt(*SIGN).returncode for _ in range(12)]
        assert set(codes) <= {0, 4}
        return codes.count(0), time.monotonic() - started

    bob = server.holder("bob", "release")
    server.admin("user", "limit", "bob", "--rate", 0)
    server.restart(rate_limit=2)
    count, seconds = accepted(ann)
    assert 2 <= count <= 3 + 2 * seconds
    assert accepted(bob)[0] == 12
    server.admin("user", "limit", "bob", "--rate", 1)
    wait_until(lambda: b"rate limit of 1" in bob.attempt(*SIGN).stderr)
    wait_until(lambda: bob.attempt(*SIGN).returncode == 0)
