"""The server, profile, messages and device that release 0.1.0 stored still work, on every instruction set."""

import gzip
import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest
from conftest import BIN, GOLDEN, POSTGRES, Cli, Server, attempt, new_database, only_on_sqlite, run, sql
from messaging import Nats, Proxy, target
from test_devices import PUMP, Board
from test_integrations import outside

ANN = "ann@example.org"
MESSAGE = (GOLDEN / "message.txt").read_bytes()


@pytest.fixture(params=["portable", "avx2", "avx512"], autouse=True)
def _isa(request, monkeypatch):
    monkeypatch.setenv("PORTCULLIS_ISA", request.param)
    if attempt("portcullis", "--version").returncode != 0:
        pytest.skip("the processor lacks it")


def stored_database():
    shutil.copytree(GOLDEN / "server", "server")
    if POSTGRES:
        location = new_database()[1]
        with sql(location) as db:
            db.execute(gzip.decompress((GOLDEN / "postgres.sql.gz").read_bytes()).decode())
        settings = Path("server/server.toml")
        settings.write_text(settings.read_text().replace("portcullis.db", location))


def restored_backup():
    options = ("--seal-key", GOLDEN / "server/seal.key", *new_database())
    run("portcullis-server", "restore", "--dir", "server", *options, GOLDEN / "server.backup")


def stored_profile(address="127.0.0.1:1"):
    shutil.copytree(GOLDEN / "ann", "ann")
    settings = Path("ann/profile.toml")
    settings.write_text(re.sub(r"127\.0\.0\.1:\d+", address, settings.read_text()))
    return Cli("ann")


@pytest.fixture(params=[stored_database, restored_backup])
def server(request, start):
    request.param()
    server = start(Server)
    server.recover_admin()
    server.admin("user", "confirm", "--all")
    return server


def test_the_server_gives_what_it_gave(server, start):
    ann = stored_profile(server.address)
    shutil.rmtree("ann/keys")
    server.admin("audit", "verify", GOLDEN / "audit.jsonl")
    recipient = ("recipient", "--profile", "ann", "--authority", "ibe", "--to", ANN)
    assert run("age-plugin-portcullis", *recipient) == (GOLDEN / "recipient.txt").read_bytes()
    backed_up = ann.json("inspect", GOLDEN / "server.backup")["audit_checkpoint"]
    server.admin("audit", "verify", "--checkpoint", backed_up)
    assert [user["name"] for user in server.cli.json("admin", "user", "list") if user["revoked"]] == ["bob@example.org"]

    for name in ("ibe", "ibe-gpv", "cp-abe", "kp-abe-128"):
        assert ann("decrypt", GOLDEN / f"{name}.pc") == MESSAGE
    assert (
        ann("key", "get", "--authority", "ibe-gpv", "--key-version", 1, "-o", "-")
        == (GOLDEN / "ibe-gpv.key").read_bytes()
    )
    ann("key", "get", "--authority", "wide", "--key-version", 1, "-o", "wide.key")
    assert ann.json("inspect", "wide.key")["parameter_set"] == "kp-abe-1024"
    for name in ("sign", "sign-tagged"):
        ann("verify", "--authority", name, "--signature", GOLDEN / f"{name}.sig", "-", stdin=MESSAGE)
        ann("sign", "--authority", name, "-o", "new.sig", "-")
        ann("verify", "--authority", name, "--signature", "new.sig", "-")

    with tarfile.open(GOLDEN / "nats.tar.gz") as store:
        store.extractall()
    proxy = start(Proxy, server.enrol("proxy", "--same-person"), "--nats", start(Nats).url)
    assert ann("subscribe", *target([proxy]), "--count", 1) == b"second\n"

    board, backend = start(Board), server.enrol("backend", "--same-person")
    board.tell(f"load-eeprom {shutil.copy(GOLDEN / 'device.eeprom', '.')}")
    assert backend("device", "read", *board.port, "--count", 1).startswith(PUMP.encode())
    backend("device", "provision", *board.port, says=f"Provisioned {PUMP}")
    backend("device", "write", PUMP, *board.port, stdin=b"led on\n")


@only_on_sqlite
def test_a_profile_age_and_git_work_offline(monkeypatch):
    assert stored_profile()("decrypt", GOLDEN / "ibe.pc") == MESSAGE
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.setenv("PORTCULLIS_PROFILE", "ann")
    assert outside("age", "-d", "-j", "portcullis", GOLDEN / "message.age") == MESSAGE
    outside("git", "config", "--global", "portcullis.publicFile", GOLDEN / "sign.pub")
    run("portcullis-git", "--verify", GOLDEN / "git.sig", "-", stdin=MESSAGE, says=f"Good signature by {ANN}")
