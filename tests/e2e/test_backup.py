"""Backups, restores and seal keys."""

import base64
import subprocess
from pathlib import Path

import pytest
from conftest import BIN, Cli, Server, new_database, only_on_postgres, run, wait_until

TO_ANN = ("encrypt", "--authority", "mail", "--to", "ann@example.org")


def restore(*options, backup="backup", key="server/seal.key", **expectations):
    return run("portcullis-server", "restore", "--dir", "restored", "--seal-key", key, *options, backup, **expectations)


def test_a_restore_undoes_no_later_revocation(server, ann, start):
    bob, root = server.enrol("bob"), server.enrol("root", "--role", "admin")
    token = server.admin("user", "add", "late")
    old = ann(*TO_ANN, stdin=b"old")
    bob("key", "get", "--authority", "mail")
    wait_until(lambda: server.metrics()["versions_not_backed_up"] == 2)
    server.local("backup", "-o", "backup")
    wait_until(lambda: server.metrics()["versions_not_backed_up"] == 0)
    for name in ("bob", "root"):
        server.admin("user", "revoke", name)
    lost = ann(*TO_ANN, stdin=b"lost")
    wait_until(lambda: server.metrics()["versions_not_backed_up"] == 1)
    server.kill()

    restore(*new_database())
    again = start(Server, "restored", server.address)
    for user in (ann, bob, root):
        user("key", "get", "--authority", "mail", code=3, says="is held")
    server.admin("user", "list", code=3, says="no longer valid")
    Cli("late")("login", stdin=token, code=3, says="voided")
    again.admin("user", "add", "bob", "--same-person")
    bob("status", code=3, says="is held")
    again.admin("user", "confirm", "Ann@example.org", says="Confirmed 1")
    assert ann("decrypt", stdin=old) == b"old"
    ann("decrypt", stdin=lost, code=1, says="no authority 'mail' version 2")
    ann("sign", "--authority", "release", "-")
    assert [version["number"] > 10**9 for version in again.versions("mail")] == [False, True]
    for name in ("bob", "root"):
        again.admin("user", "revoke", name)
    again.admin("user", "confirm", "--all", says="Confirmed 1")
    bob("status", code=3)
    again.admin("audit", "verify", "--checkpoint", again.cli.json("inspect", "backup")["audit_checkpoint"])


def test_a_restored_ledger_gives_only_the_keys_that_it_has(server, ann, start):
    server.admin("authority", "create", "gpv", "--scheme", "ibe-gpv")
    bob = server.enrol("bob")
    get = ("key", "get", "--authority", "gpv", "-o", "-")
    key = ann(*get)
    server.local("backup", "-o", "backup")
    bob(*get)
    server.kill()
    restore(*new_database())
    start(Server, "restored", server.address).admin("user", "confirm", "--all")
    assert ann(*get, "--key-version", 1) == key
    bob(*get, "--key-version", 1, code=3, says="only the keys that the backup had")
    assert bob(*get) == bob(*get)


@only_on_postgres
def test_a_restore_moves_between_sqlite_and_postgres(server, ann, start):
    sealed = ann(*TO_ANN, stdin=b"text")
    backup = server.local("backup", "-o", "-")
    server.kill()
    restore(backup="-", stdin=backup)
    assert Path("restored/portcullis.db").exists()
    run("portcullis-server", "backup", "--dir", "restored", "-o", "backup")
    Path("restored").rename("on-sqlite")
    database = new_database()
    restore(*database)
    moved = start(Server, "restored", server.address)
    moved.admin("user", "confirm", "--all")
    assert ann("decrypt", stdin=sealed) == b"text"
    moved.admin("audit", "verify")
    Path("restored").rename("first")
    restore(*database, code=1, says="set up already")
    restore("--database", "postgresql://user:secret@localhost/x", code=2, says="PGPASSWORD")


def test_a_bad_backup_or_key_restores_nothing(server):
    whole = server.local("backup", "-o", "-")
    for damaged in (b"", whole[:200], whole[:-1], whole[:-5000] + bytes([whole[-5000] ^ 1]) + whole[-4999:]):
        restore(backup="-", stdin=damaged, code=1)
    Path("wrong.key").write_bytes(base64.b64encode(bytes(32)))
    database = new_database()
    restore(*database, backup="-", key="wrong.key", stdin=whole, code=1, says="seal key is wrong")
    restore(backup="-", key="missing.key", stdin=whole, code=1, says="missing.key")
    assert not list(Path("restored").iterdir())
    restore(*database, backup="-", stdin=whole)
    restore(*database, backup="-", stdin=whole, code=1, says="overwrites nothing")
    server.local("backup", "-o", "server/seal.key", code=2, says="overwrite")
    server.local("backup", "-o", "/dev/full", code=1, says="No space")


def test_a_wrong_seal_key_refuses_to_start_and_changes_nothing(server):
    def contents():
        with server.database() as db:
            return [
                (db.execute(f"SELECT * FROM {table}"), db.fetchall())[1]
                for table in ("installation", "secrets", "audit")
            ]

    server.stop()
    before = contents()
    Path("server/seal.key").write_bytes(base64.b64encode(bytes(32)))
    for command in (["run"], ["recover-admin"], ["reseal", "--seal-key", "new.key"]):
        server.local(*command, code=1, says="seal key is wrong")
    assert contents() == before
    assert not Path("new.key").exists()


@pytest.fixture
def token_key(monkeypatch):
    """The URI of an AES key in SoftHSM."""
    Path("tokens").mkdir()
    Path("softhsm.conf").write_text(f"directories.tokendir = {Path('tokens').absolute()}\n")
    monkeypatch.setenv("SOFTHSM2_CONF", str(Path("softhsm.conf").absolute()))
    Path("pin").write_text("123456\r\n")
    Path("aes").write_bytes(bytes(range(65, 97)))  # softhsm2-util reads it as a line
    for arguments in (
        "--init-token --free --label test --so-pin 654321",
        "--import aes --aes --token test --label seal --id 01",
    ):
        subprocess.run(["softhsm2-util", *arguments.split(), "--pin", "123456"], check=True, capture_output=True)
    return (
        f"pkcs11:token=test;object=seal?module-path=/usr/lib/softhsm/libsofthsm2.so&pin-source={Path('pin').absolute()}"
    )


def test_the_seal_key_moves_to_a_command_a_token_and_a_file(server, ann, token_key):
    server.admin("authority", "create", "gpv", "--scheme", "ibe-gpv")
    get = ("key", "get", "--authority", "gpv", "-o", "-")
    key = ann(*get)
    server.settings.write_text(server.settings.read_text() + "# a note\n")
    Path("server/it's").write_bytes(base64.b64encode(bytes(range(32))))
    for source, code, cause in [
        ("command:false", 1, "command failed"),
        ("command:echo nonsense", 1, "not a seal key"),
        (token_key.replace("=seal", "=other"), 1, "no key"),
        (token_key.replace("=test;", "=other;"), 1, "one token"),
        (token_key + "&pin-value=123456", 2, "pin-value"),
    ]:
        server.local("reseal", "--seal-key", source, code=code, says=cause)
    for source in ('command:cat "it\'s"', token_key, "new.key"):
        server.local("reseal", "--seal-key", source)
        server.admin("authority", "rotate", "mail", code=4, says="seal key was changed")
        server.restart()
        assert ann(*get) == key
        server.local("backup", "-o", "backup")
        restore(code=1, says="seal key is wrong")
    assert "# a note" in server.settings.read_text()
    server.local("reseal", "--seal-key", token_key)
    Path("pin").write_text("000000")
    server.local("run", code=1, says="cannot log in")


def test_a_token_that_makes_its_own_nonce_and_a_wrong_pin_that_is_tried_once(server, token_key):
    strict = token_key.replace("/usr/lib/softhsm/libsofthsm2.so", str(BIN.parent / "lib/strict_token.so"))
    server.local("reseal", "--seal-key", strict)
    server.restart()
    server.kill()
    Path("logins").unlink()
    Path("pin").write_text("000000")
    for _ in range(3):
        server.local("run", code=1, says="cannot log in")
    assert Path("logins").read_text() == "x"
    Path("pin").write_text("123456")
    server.restart()
