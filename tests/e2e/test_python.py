"""The Python module, and a stock gRPC client that has nothing but proto/."""

import hashlib
import importlib
import io
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import portcullis
import pytest
from conftest import CP_SCHEMA, stock_channel
from messaging import Deployment, Nats

PLAIN = bytes(range(256)) * 1000


class Trickle(io.RawIOBase):
    """Moves a little at a time, as a pipe may."""

    def __init__(self, data=b""):
        self.file = io.BytesIO(data)

    def read(self, count):
        return self.file.read(min(count, 1000))

    def write(self, data):
        return self.file.write(data[:777])


def test_bytes_and_streams_agree_with_the_cli(server, ann):
    client = portcullis.Client(ann.profile)
    mail = portcullis.PublicFile.from_bytes(client.public("mail").to_bytes())
    assert ann("decrypt", stdin=mail.encrypt(memoryview(PLAIN), to=["bob", "Ann@example.org"])) == PLAIN
    sealed, opened = Trickle(), Trickle()
    mail.encrypt_stream(Trickle(PLAIN), sealed, to="ann@example.org")
    key = portcullis.Key.from_bytes(client.key("mail").to_bytes())
    key.decrypt_stream(Trickle(sealed.file.getvalue()), opened)
    assert opened.file.getvalue() == client.decrypt(sealed.file.getvalue()) == PLAIN
    server.create("docs", "cp-abe", CP_SCHEMA)
    server.admin("grant", "ann@example.org", "--authority", "docs", "--attrs", "nurse")
    assert client.decrypt(client.public("docs").encrypt(b"", policy="nurse")) == b""

    Path("sig").write_bytes(client.sign("release", Trickle(PLAIN)))
    ann("verify", "--authority", "release", "--signature", "sig", "-", stdin=PLAIN)
    assert client.public("release").verify(PLAIN, Path("sig").read_bytes()) == "ann@example.org"


def test_a_public_file_that_is_kept_follows_a_revocation(server, ann):
    bob = server.enrol("bob")
    mail = portcullis.Client(ann.profile).public("mail")
    assert bob("decrypt", stdin=mail.encrypt(b"before", to="bob")) == b"before"
    server.admin("user", "revoke", "bob")
    bob("decrypt", stdin=mail.encrypt(b"after", to="bob"), code=3)
    server.kill()
    time.sleep(1)
    assert ann.json("inspect", "-", stdin=mail.encrypt(b"offline", to="bob"))["version"] == 2
    with pytest.raises(portcullis.InvalidError, match="one recipient"):
        mail.encrypt(b"", to="ann@example.org,bob@example.org")


def test_each_kind_of_failure_has_its_exception(server, ann):
    client = portcullis.Client(ann.profile)
    mail = client.public("mail")
    closed = io.BytesIO()
    closed.close()
    for kind, attempt in [
        (portcullis.DeniedError, portcullis.Client),
        (portcullis.DeniedError, lambda: client.decrypt(mail.encrypt(b"", to="bob"))),
        (portcullis.DamagedError, lambda: client.decrypt(mail.encrypt(b"", to="ann@example.org")[:-1])),
        (portcullis.DamagedError, lambda: client.public("release").verify(b"b", client.sign("release", b"a"))),
        (portcullis.InvalidError, lambda: mail.encrypt(b"", to="bob", policy="a")),
        (portcullis.NotFoundError, lambda: client.public("none")),
        (TypeError, lambda: mail.encrypt("text", to="bob")),
        (ValueError, lambda: mail.encrypt_stream(b"", closed, to="bob")),
        (portcullis.UnavailableError, lambda: (server.kill(), client.public("mail"))),
    ]:
        with pytest.raises(kind):
            attempt()


def test_other_threads_run_during_a_call(server, ann):
    client = portcullis.Client(ann.profile)
    client.public("mail")
    server.process.send_signal(signal.SIGSTOP)
    threading.Timer(0.3, server.process.send_signal, [signal.SIGCONT]).start()
    assert client.sign("release", b"")


def test_publish_and_subscribe(server, start):
    world = Deployment(server, start)
    where = (world.add_proxy("--nats", start(Nats).url).address, "events")
    with portcullis.Publisher(*where, profile=world.publisher.profile) as publisher:
        for number, dept in enumerate(["ops", "eng", "ops", "ops"]):
            publisher.publish(bytes([number, 10, 255]), attrs=f"dept={dept}")
    seen = []

    def fail_at_the_second(message):
        seen.append((message.data[0], message.attrs, message.publisher))
        if len(seen) == 2:
            raise LookupError
        return len(seen) < 4

    with pytest.raises(LookupError):
        portcullis.subscribe(*where, fail_at_the_second, from_start=True, profile=world.ann.profile)
    portcullis.subscribe(*where, fail_at_the_second, profile=world.ann.profile)
    assert seen == [(number, "dept=ops", "publisher") for number in (0, 2, 2, 3)]
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        portcullis.subscribe(*where, print, profile=world.ann.profile)
    assert time.monotonic() - started < 5


def test_a_stock_client_needs_only_the_proto_files(server, ann, monkeypatch):
    proto = Path(__file__).parents[2] / "proto"
    Path("stock").mkdir()
    generate = ["--python_out=stock", "--grpc_out=stock", "--plugin=protoc-gen-grpc=/usr/bin/grpc_python_plugin"]
    subprocess.run(["protoc", f"-I{proto}", *generate, *proto.rglob("*.proto")], check=True)
    Path("stock/portcullis/__init__.py").touch()
    monkeypatch.delitem(sys.modules, "portcullis")
    monkeypatch.syspath_prepend("stock")
    api, stubs = (importlib.import_module(f"portcullis.v1.authority_{part}") for part in ("pb2", "pb2_grpc"))
    with stock_channel(server.cli.profile, server.address) as channel:
        admin = stubs.AdminServiceStub(channel)
        admin.CreateAuthority(api.CreateAuthorityRequest(name="stock", scheme="sign"))
        admin.AddGrant(api.AddGrantRequest(principal="admin", grant=api.Grant(authority="stock", kind="KIND_SIGN")))
        request = api.SignRequest(
            authority="stock", digests=[hashlib.sha256(b"text").digest(), b"short"], purpose="file"
        )
        signed, refused = stubs.KeyServiceStub(channel).Sign(request).results
    assert "32 bytes" in refused.error.message
    body = signed.signature.SerializeToString()
    frame = b"portcullisS\x01" + len(body).to_bytes(4, "little") + body
    Path("sig").write_bytes(frame + hashlib.sha256(frame).digest())
    ann("verify", "--authority", "stock", "--signature", "sig", "--signer", "admin", "-", stdin=b"text")
