"""Messages while access changes, and while NATS fails."""

import re
import shutil
import socket
import socketserver
import threading
from pathlib import Path

import pytest
from conftest import is_serving, wait_until
from messaging import Deployment, Nats, Publisher

OPS = ("--attrs", "dept=ops")


@pytest.fixture
def world(server, start):
    deployment = Deployment(server, start)
    deployment.nats = start(Nats)
    deployment.add_proxy("--nats", deployment.nats.url)
    return deployment


def restart(nats, *options, meanwhile=lambda: None):
    nats.process.terminate()
    nats.process.wait()
    meanwhile()
    nats.__init__(nats.name, *options, port=nats.port)


def proxy_problem(world):
    return world.ann.attempt("status", "--proxy", world.proxies[0].address).stderr.decode()


def is_healthy(world):
    return is_serving(world.ann.profile, world.proxies[0].address, "proxy")


def test_what_is_published_after_a_revocation_is_under_the_new_version(world, start):
    bob = world.server.holder("bob", "events", "--policy", "dept = ops")
    staying, leaving = world.subscribe(world.ann), world.subscribe(bob)
    publisher = start(Publisher, world.publisher, world.proxies, "dept=ops")
    publisher.send("before")
    wait_until(lambda: leaving.lines() == ["before"])
    world.server.admin("user", "revoke", "bob")
    publisher.send(*["after"] * 20)
    wait_until(lambda: len(staying.lines()) == 21)
    assert leaving.lines() == ["before"]
    # So bob could not read them even with the proxy's help.
    late = world.server.holder("late", "events", "--policy", "true")
    world.server.admin("authority", "disable", "events", 1)
    assert world.read(20, "--from-start", user=late, code=1) == b"after\n" * 20


def test_a_publisher_stops_once_its_grant_is_gone(world, start):
    publisher = start(Publisher, world.publisher, world.proxies, "dept=ops")
    subscriber = world.subscribe(world.ann)
    publisher.send("before")
    wait_until(subscriber.lines)
    world.server.admin("ungrant", "publisher", "--authority", "events")
    publisher.send("after")
    publisher.process.stdin.close()
    publisher.expect_exit(3, "1 message acknowledged")


def test_messages_under_a_disabled_version_are_reported(world):
    world.publish(b"old", *OPS)
    world.server.admin("authority", "disable", "events", 1)
    world.publish(b"new", *OPS)
    assert world.read(1, "--from-start", code=1, says="version 1 is disabled") == b"new\n"


def test_a_widened_grant_takes_hold_in_a_running_subscriber(world, start):
    subscriber = world.subscribe(world.ann)
    to_eng = start(Publisher, world.publisher, world.proxies, "dept=eng")
    to_eng.send("not yet")
    wait_until(lambda: world.nats.stream("messages")["state"]["last_seq"] == 1)
    world.publish(b"ops", *OPS)
    wait_until(subscriber.lines)
    world.server.admin("grant", "ann", "--authority", "events", "--policy", "dept in [ops, eng]")
    to_eng.send("eng")
    wait_until(lambda: subscriber.lines() == ["ops", "eng"])


def test_a_restored_stream_that_uses_its_numbers_again_is_reported(world):
    def put_back():
        shutil.rmtree("nats")
        shutil.copytree("copy", "nats")

    world.publish(b"kept", *OPS)
    restart(world.nats, meanwhile=lambda: shutil.copytree("nats", "copy"))
    running = world.subscribe(world.ann, "--bookmark", "running")
    for line in (b"lost 1", b"lost 2"):
        world.publish(line, *OPS)
    assert world.read(3, "--from-start") == b"kept\nlost 1\nlost 2\n"
    wait_until(lambda: len(running.lines()) == 2)

    restart(world.nats, meanwhile=put_back)
    for line in (b"new 1", b"new 2", b"new 3"):
        world.publish(line, *OPS)
    assert world.read(2, code=1, says="NATS was restored") == b"new 2\nnew 3\n"
    assert world.read(4, "--from-start") == b"kept\nnew 1\nnew 2\nnew 3\n"
    wait_until(lambda: running.lines()[-1] == "new 3")
    running.wait_for("NATS was restored")


class LossyLink(socketserver.ThreadingTCPServer):
    """Stands before NATS. It drops the first batch, and answers as NATS 2.10 does while a first copy is on its way."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", self.server.port)) as nats:
                threading.Thread(target=self.pass_back, args=(nats,), daemon=True).start()
                for line in self.rfile:
                    body = self.rfile.read(int(line.split()[-1]) + 2) if re.match(rb"H?PUB ", line) else b""
                    if re.match(rb"HPUB portcullis\.entry\.\S+_messages ", line) and not self.server.has_dropped:
                        self.server.has_dropped = True
                        answer = b'{"stream": "x", "seq": 0, "duplicate": true}'
                        self.server.answer(line.split()[2], answer)
                    else:
                        nats.sendall(line + body)

        def pass_back(self, nats):
            while data := nats.recv(65536):
                self.wfile.write(data)

    daemon_threads = True

    def __init__(self, nats):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.port, self.has_dropped = nats.port, False
        self.url = f"nats://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,)).start()

    def answer(self, subject, body):
        with socket.create_connection(("127.0.0.1", self.port)) as nats:
            nats.sendall(b"CONNECT {}\r\nPUB %s %d\r\n%s\r\nPING\r\n" % (subject, len(body), body))
            next(line for line in nats.makefile("rb") if line.startswith(b"PONG"))

    def kill(self):
        self.shutdown()
        self.server_close()


def test_only_a_stored_message_is_acknowledged(server, start):
    world, nats = Deployment(server, start), start(Nats)
    link = start(LossyLink, nats)
    world.add_proxy("--nats", link.url)
    world.publish(b"text", *OPS)
    assert link.has_dropped
    assert nats.stream("messages")["state"]["messages"] == 1


def test_a_proxy_comes_back_after_its_password_was_refused(server, start, monkeypatch):
    monkeypatch.setenv("NATS_TOKEN", "right")
    world, nats = Deployment(server, start), start(Nats, "nats", "--auth", "right")
    world.add_proxy("--nats", nats.url)
    restart(nats, "--auth", "another")
    wait_until(lambda: nats.log.read_text().count("authentication error") >= 2)
    wait_until(lambda: not is_healthy(world))
    wait_until(lambda: "authorization violation" in proxy_problem(world).lower())
    restart(nats, "--auth", "right")
    wait_until(lambda: is_healthy(world))
    world.publish(b"text", *OPS)
    assert world.read(1, "--from-start") == b"text\n"


def test_a_full_store_shows_in_health_until_there_is_room(server, start):
    Path("small.conf").write_text("jetstream { max_file_store: 3MB }")
    world, nats = Deployment(server, start), start(Nats, "nats", "-c", "small.conf")
    world.add_proxy("--nats", nats.url)
    publisher = start(Publisher, world.publisher, world.proxies, "dept=ops")
    filling = threading.Thread(target=publisher.send, args=["x" * 200000] * 16, daemon=True)
    filling.start()
    wait_until(lambda: not is_healthy(world))
    assert "NATS does not store messages" in proxy_problem(world)
    nats.request(f"$JS.API.STREAM.PURGE.{nats.stream('messages')['config']['name']}")
    wait_until(lambda: is_healthy(world))
    filling.join()
    publisher.finish()


def test_status_and_a_metric_tell_of_a_proxy_that_has_stopped(world):
    server = world.server
    server.local("backup", "-o", "backup")
    world.proxies[0].kill()
    wait_until(lambda: server.metrics()["proxies_absent"] == 1, 30)
    server.cli("status", says="1 proxy is not running (proxy)")
    world.add_proxy()
    wait_until(lambda: server.metrics()["proxies_absent"] == 0)
    assert server.cli.attempt("status").stderr == b""
