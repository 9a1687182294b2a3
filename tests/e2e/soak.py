"""Mixed traffic over 500 connections, with rotations and stalled clients. `./dev test-long` runs it."""

import os
import random
import re
import signal
import socket
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

import portcullis
import pytest
from conftest import CP_SCHEMA, field, stock_channel, wait_until
from messaging import Deployment, Nats

SECONDS = int(os.environ.get("SOAK_SECONDS", "1800"))
USERS, CONNECTIONS_EACH, THREADS = 25, 20, 8


class Traffic:
    """Checks every answer, and counts those that must be in the audit log."""

    def __init__(self, server):
        self.server, self.answers, self.lock = server, Counter(), threading.Lock()
        self.clients = []
        for number in range(USERS):
            name = f"user-{number}"
            profile = server.holder(name, "docs", "--attrs", "dept=ops").profile
            server.admin("grant", name, "--authority", "release")
            server.admin("grant", name, "--authority", "events", "--policy", "dept = ops")
            self.clients += [(name, portcullis.Client(profile)) for _ in range(CONNECTIONS_EACH)]
        for _, client in self.clients:
            client.public("mail")
        self.public_files = {}

    def public_file(self, authority, file):
        """For the version that a signature names."""
        version = version_in(file)
        if (authority, version) not in self.public_files:
            data = self.server.cli("public", "--authority", authority, "--key-version", version)
            self.public_files[authority, version] = portcullis.PublicFile.from_bytes(data)
        return self.public_files[authority, version]

    def ask(self, choice, name, client):
        text = choice.randbytes(100)
        kind = choice.choice(["release"] * 4 + ["mail", "mail", "docs", "events", "refusal"])
        if kind == "release":
            signature = client.sign(kind, text)
            assert self.public_file(kind, signature).verify(text, signature) == name
        elif kind == "refusal":
            with pytest.raises(portcullis.DeniedError):
                client.key("mail", identity="admin")
        else:
            audience = {"mail": {"to": name}, "docs": {"policy": "dept = ops"}, "events": {"attrs": "dept=ops"}}[kind]
            sealed = client.public(kind).encrypt(text, **audience)
            assert client.key(kind, version=version_in(sealed)).decrypt(sealed) == text
        with self.lock:
            self.answers[name, "sign" if kind == "release" else "key.issue", kind == "refusal"] += 1

    def keep_asking(self, seed, done):
        choice = random.Random(seed)
        while not done.wait(0.1):
            self.ask(choice, *choice.choice(self.clients))


def version_in(file):
    """A signature's and an encrypted file's message starts with the authority's name and the version."""
    at = 16 + 2 + file[17] + 1
    return file[at] if file[at] < 128 else file[at] - 128 + (file[at + 1] << 7)


def resident_mib(daemon):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{daemon.process.pid}/status").read_text())[1]) / 1024


def connections_to(daemon):
    port = int(daemon.address.rsplit(":", 1)[1])
    rows = (line.split() for table in ("tcp", "tcp6") for line in Path("/proc/net", table).read_text().splitlines())
    return sum(row[1].endswith(f":{port:04X}") and row[3] == "01" for row in rows)


def stall(stack, server, profile):
    """A connection that says nothing, and a batch of signatures that is never read."""
    host, port = server.address.rsplit(":", 1)
    stack.enter_context(socket.create_connection((host, int(port))))
    channel = stack.enter_context(stock_channel(profile, server.address, options=[("grpc.http2.bdp_probe", 0)]))
    request = field(1, "release") + field(2, bytes(32)) * 256 + field(3, "file")
    stack.callback(channel.unary_stream("/portcullis.v1.KeyService/Sign")(request).cancel)


def test_soak(server, start):
    events = Deployment(server, start)
    proxy = events.add_proxy("--nats", start(Nats).url, "--cache-mb", 32)
    server.create("docs", "cp-abe", CP_SCHEMA)
    staller = server.holder("staller", "release")
    traffic = Traffic(server)
    subscriber = events.subscribe(events.ann)
    events.subscribe(events.ann, "--bookmark", "stalled").process.send_signal(signal.SIGSTOP)
    publisher = portcullis.Publisher(proxy.address, "events", profile=events.publisher.profile)
    sent, rotations, memory, done = 0, 0, [], threading.Event()

    with ThreadPoolExecutor(THREADS) as pool, ExitStack() as stack:
        stack.callback(done.set)
        workers = [pool.submit(traffic.keep_asking, seed, done) for seed in range(THREADS)]
        authorities, end = cycle(["release", "mail", "docs", "events"]), time.monotonic() + SECONDS
        while time.monotonic() < end and not any(worker.done() for worker in workers):
            server.admin("authority", "rotate", next(authorities))
            rotations += 1
            if rotations % 4 == 0:
                stall(stack, server, staller.profile)
            for _ in range(5):
                # A new capsule each time, so that the proxy's caches soon fill.
                for i in range(sent, sent + 200):
                    publisher.publish(str(i).ljust(400).encode(), attrs=f"dept=ops, topic={sent}")
                sent += 200
                time.sleep(1)
            assert connections_to(server) >= USERS * CONNECTIONS_EACH
            memory.append((resident_mib(server), resident_mib(proxy)))
    for worker in workers:
        worker.result()

    publisher.flush()
    wait_until(lambda: len(subscriber.lines()) >= sent)
    assert [int(line) for line in subscriber.lines()] == list(range(sent))
    server.admin("audit", "verify")
    records = (each for each in server.audit() if each["action"] in ("sign", "key.issue"))
    audited = Counter((r["principal"], r["action"], r["denied"]) for r in records if r["principal"].startswith("user-"))
    assert audited == traffic.answers
    print(f"{audited.total()} answers, {sent} messages, {rotations} rotations")

    # Caches and pools fill during the first half.
    size = len(memory) // 6
    for name, series in zip(("server", "proxy"), zip(*memory, strict=True), strict=True):
        sixths = [statistics.median(series[i * size : (i + 1) * size]) for i in range(6)]
        print(name, "MiB:", *(round(each) for each in sixths))
        assert sixths[5] < 1.1 * sixths[3]
