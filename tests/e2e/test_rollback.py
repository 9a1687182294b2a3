"""A database that goes back in time, or goes away."""

import re
import shutil
from pathlib import Path

import grpc
import pytest
from conftest import (
    POSTGRES,
    Server,
    is_serving,
    new_database,
    only_on_postgres,
    only_on_sqlite,
    sql,
    stock_channel,
    wait_until,
)
from test_backup import TO_ANN, restore

GET_GPV = ("key", "get", "--authority", "gpv", "-o", "-")
HEADER = "portcullis-position-bin"


class Snapshot:
    """A copy of the server's folder and database, as a disk's snapshot would be."""

    def __init__(self, server):
        self.server = server
        server.stop()
        shutil.copytree(server.folder, "snapshot")
        self.database = POSTGRES and re.search(r"/(test_\w+)", server.settings.read_text())[1]
        self.on_postgres("CREATE DATABASE {0}_copy TEMPLATE {0}")
        server.restart()

    def on_postgres(self, *statements):
        if POSTGRES:
            with sql(POSTGRES + "postgres") as db:
                for statement in statements:
                    db.execute(statement.format(self.database))

    def put_database_back(self):
        self.on_postgres("DROP DATABASE {0} WITH (FORCE)", "CREATE DATABASE {0} TEMPLATE {0}_copy")

    def put_back(self):
        self.server.kill()
        shutil.rmtree(self.server.folder)
        shutil.copytree("snapshot", self.server.folder)
        self.put_database_back()
        self.server.restart()


def holds(server):
    return [record["action"] for record in server.audit()].count("server.rollback")


def exchange(user, server, position=b""):
    """Calls with this position, and returns the reply's."""
    with stock_channel(user.profile, server.address) as channel:
        metadata = [(HEADER, position)]
        call = channel.unary_unary("/portcullis.v1.KeyService/GetCaller").with_call(b"", metadata=metadata, timeout=10)[
            1
        ]
        return dict(call.trailing_metadata())[HEADER]


@pytest.mark.parametrize("overtaken", [False, True])
def test_a_copy_that_is_put_back_holds_everyone_and_reuses_nothing(server, ann, overtaken):
    server.admin("authority", "create", "gpv", "--scheme", "ibe-gpv")
    server.admin("authority", "destroy", "release", 1)
    bob = server.enrol("bob")
    snapshot = Snapshot(server)
    bob("key", "get", "--authority", "mail")
    ann(*GET_GPV)
    server.admin("user", "revoke", "bob")
    ann(*TO_ANN)
    snapshot.put_back()
    # The first admin's profile went back with the folder, and knows no better.
    for _ in range(10 if overtaken else 0):
        server.admin("user", "limit", "bob")

    assert ann(*TO_ANN, code=3, says="rolled back") == b""
    for user in (ann, bob, server.cli):
        user("key", "get", "--authority", "mail", code=3, says="is held")
    server.recover_admin()
    server.cli("status", says="2 principals are held")
    server.admin("user", "revoke", "bob")
    server.admin("user", "confirm", "--all")
    assert ann.json("inspect", "-", stdin=ann(*TO_ANN))["version"] > 10**9
    ann(*GET_GPV, "--key-version", 1, code=3, says="only the keys that the backup had")
    assert int(server.versions("release")[0]["destroy_at"]) == 0
    assert holds(server) == 1
    server.admin("audit", "verify")


def test_someone_whom_the_copy_does_not_know_exposes_it(server, ann):
    snapshot = Snapshot(server)
    late = server.enrol("late")
    late("status")
    snapshot.put_back()
    late("status", code=3, says="rolled back")
    ann("status", code=3, says="is held")


def test_a_position_cannot_be_forged_or_replayed(server, ann):
    snapshot = Snapshot(server)
    server.admin("authority", "rotate", "mail")
    position = exchange(ann, server)
    for at in (0, 7, 15, 20, len(position) - 1):
        exchange(ann, server, position[:at] + bytes([position[at] ^ 0x40]) + position[at + 1 :])
    exchange(ann, server, b"short")
    snapshot.put_back()
    with pytest.raises(grpc.RpcError, match="rolled back"):
        exchange(ann, server, position)
    server.recover_admin()
    server.admin("user", "confirm", "--all")
    assert exchange(ann, server, position) > position
    ann("status")
    assert holds(server) == 1

    # The copy is from an earlier epoch than ann has now seen.
    snapshot.put_back()
    ann("status", code=3, says="rolled back")


def test_an_intended_restore_causes_no_second_hold(server, ann, start):
    server.local("backup", "-o", "backup")
    for _ in range(2):
        for _ in range(5):
            server.admin("authority", "rotate", "mail")
        ann(*TO_ANN)
        server.kill()
        shutil.rmtree("restored", ignore_errors=True)
        restore(*new_database())
        server = start(Server, "restored", server.address)
        server.admin("user", "confirm", "--all")
        assert ann("decrypt", stdin=ann(*TO_ANN, stdin=b"text")) == b"text"
        assert holds(server) == 0


@only_on_postgres
def test_a_running_server_notices_a_failover_that_lost_commits(server):
    bob = server.enrol("bob")
    snapshot = Snapshot(server)
    server.admin("user", "revoke", "bob")
    snapshot.put_database_back()
    wait_until(lambda: server.metrics()["principals_held"] == 2)
    wait_until(lambda: b"is held" in bob.attempt("status").stderr)


def test_a_restore_cancels_pending_destructions(server, ann, start):
    file = ann(*TO_ANN, stdin=b"text")
    server.restart(shortest_destroy_delay="1s")
    server.admin("authority", "destroy", "mail", 1, "--after", "1h")
    server.local("backup", "-o", "backup")
    server.kill()
    restore(*new_database(), says="Cancelled the destruction of 'mail' version 1")
    again = start(Server, "restored", server.address)
    assert (again.versions("mail")[0]["state"], int(again.versions("mail")[0]["destroy_at"])) == ("STATE_DISABLED", 0)
    again.admin("authority", "enable", "mail", 1)
    again.admin("user", "confirm", "--all")
    assert ann("decrypt", stdin=file) == b"text"


@only_on_sqlite
@pytest.mark.parametrize("damage", ["deleted", "replaced", "emptied", "log deleted"])
def test_a_database_file_that_is_taken_away_stops_requests(server, ann, damage):
    database = Path("server/portcullis.db")
    match damage:
        case "deleted":
            database.unlink()
        case "replaced":
            Path(shutil.copy(database, "copy")).replace(database)
        case "emptied":
            database.write_bytes(b"")
        case _:
            Path("server/portcullis.db-wal").unlink()
    server.admin("authority", "create", "lost", "--scheme", "ibe", code=4, says="deleted or replaced")
    wait_until(lambda: not is_serving(ann.profile, server.address))
    wait_until(lambda: b"deleted or replaced" in ann.attempt("status").stderr)
