"""Clocks that are wrong, and what needs attention as time passes."""

import time
from pathlib import Path

from conftest import Cli, Server, is_serving, wait_until
from test_life_cycle import SIGN, TO_ANN, states


class Clock:
    """A wall clock that the test sets, for the programs that run under its prefix."""

    def __init__(self):
        self.file = Path("clock").absolute()
        self.set("+0")
        (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        settings = (f"FAKETIME_TIMESTAMP_FILE={self.file}", "FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1")
        self.prefix = ("env", f"LD_PRELOAD={library}", *settings)

    def set(self, offset):
        Path("next-clock").write_text(offset)
        Path("next-clock").replace(self.file)


def restart(server, clock):
    server.kill()
    server.__init__(server.folder, server.address, prefix=clock.prefix)


def test_nothing_that_lasts_follows_from_a_jump(server, ann):
    clock = Clock()
    file = ann(*TO_ANN, stdin=b"text")
    server.admin("authority", "destroy", "mail", 1)
    server.admin("authority", "schedule", "release", "--every", "30d")
    certificate = Path(ann.profile, "client.pem").read_bytes()
    restart(server, clock)
    ann("status")

    clock.set("+200d")
    wait_until(lambda: server.metrics()["healthy"] == 0)
    assert not is_serving(ann.profile, server.address)
    ann("status", prefix=clock.prefix, code=4, says="clock has jumped")
    ann(*SIGN, code=4, says="clock has jumped")
    server.admin("user", "add", "bob", code=4, says="clock has jumped")
    ann("key", "get", "--authority", "mail")
    clock.set("+2y")
    ann("status", code=4, says="clock has jumped")
    time.sleep(1)

    clock.set("+0")
    wait_until(lambda: server.metrics()["healthy"] == 1)
    assert Path(ann.profile, "client.pem").read_bytes() == certificate
    assert [states(server), states(server, "release")] == [["disabled", "enabled"], ["enabled"]]
    server.admin("authority", "enable", "mail", 1)
    assert ann("decrypt", stdin=file) == b"text"
    assert [record["action"] for record in server.audit()].count("server.clock") == 2


def test_a_start_under_a_wrong_clock_destroys_nothing_and_locks_nobody_out(server, ann):
    clock = Clock()
    laptop = server.enrol("ann@example.org", "--same-person", profile="laptop")
    server.admin("authority", "destroy", "mail", 1)
    server.admin("authority", "schedule", "release", "--every", "30d")
    clock.set("+300d")
    restart(server, clock)
    ann("status", prefix=clock.prefix, says="check the clock")  # which renews her certificate
    laptop("status", code=1, says="behind")
    wait_until(lambda: server.metrics()["versions_not_backed_up"] == 4)  # the scheduled rotation

    # Now every certificate seems to have expired, and a login clears such ones away.
    clock.set("+900d")
    restart(server, clock)
    laptop("status", code=1, says="behind")
    recover = ("recover-admin", "--principal", "root", "--address", server.address)
    Cli("root")("login", stdin=server.local(*recover, prefix=clock.prefix), prefix=clock.prefix)
    token = Cli("root")("admin", "user", "add", "ann@example.org", "--same-person", prefix=clock.prefix)
    Cli("third")("login", stdin=token, prefix=clock.prefix)

    server.restart()
    for user in (ann, laptop):
        user("status")
        user(*SIGN)
    assert states(server) == ["disabled", "enabled"]
    # A schedule goes on from now, and not from that future.
    wait_until(lambda: int(server.versions("release")[-1]["created_at"]) < time.time() + 60)


def test_a_jump_back_revives_no_certificate(server):
    clock = Clock()
    server.restart(certificate_lifetime="2s")
    restart(server, clock)
    bob = server.enrol("bob")
    time.sleep(2.5)
    clock.set("-30m")
    bob("key", "get", "--authority", "mail", prefix=clock.prefix, code=4, says="clock has jumped")


def test_status_and_metrics_tell_of_backups_that_stop_and_a_ca_that_ends(server, start):
    clock = Clock()
    server.cli("status", says="no backup yet")
    server.local("backup", "-o", "backup")
    assert server.cli.attempt("status").stderr == b""
    wait_until(lambda: abs(server.metrics()["last_backup_timestamp_seconds"] - time.time()) < 60)
    assert 19.9 < (server.metrics()["ca_expiry_timestamp_seconds"] - time.time()) / (365 * 86400) < 20.1

    server.kill()
    clock.set("+7200d")
    later = start(Server, prefix=clock.prefix)
    token = later.local("recover-admin", "--address", later.address, prefix=clock.prefix)
    Cli("later")("login", stdin=token, prefix=clock.prefix)
    for warning in ("the CA expires at", "no backup since"):
        Cli("later")("status", prefix=clock.prefix, says=warning)
