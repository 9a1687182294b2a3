"""NATS, proxies and long-running clients."""

import json
import os
import socket
import subprocess
import time
from pathlib import Path

from conftest import BIN, KP_SCHEMA, Daemon, Process, wait_until

NATS_SERVER = os.environ.get("NATS_SERVER", "/usr/sbin/nats-server")


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class Nats(Process):
    def __init__(self, name="nats", *options, port=None):
        self.name, self.options = name, options
        self.port = port or free_ports(1)[0]
        self.url = f"nats://127.0.0.1:{self.port}"
        super().__init__([NATS_SERVER, "-js", "-n", name, "-sd", name, "-a", "127.0.0.1", "-p", self.port, *options])
        self.wait_for("Server is ready")

    def request(self, subject, body=b""):
        """One request in the NATS protocol. Returns the JSON reply, or None."""
        with socket.create_connection(("127.0.0.1", self.port), timeout=2) as connection:
            connection.sendall(
                b"CONNECT {}\r\nSUB reply 1\r\nPUB %s reply %d\r\n%s\r\n" % (subject.encode(), len(body), body)
            )
            lines = connection.makefile("rb")
            try:
                while not lines.readline().startswith(b"MSG"):
                    pass
            except TimeoutError:
                return None
            return json.loads(lines.readline())

    def stream(self, kind):
        (name,) = (name for name in self.request("$JS.API.STREAM.NAMES")["streams"] if name.endswith(kind))
        return self.request(f"$JS.API.STREAM.INFO.{name}")


def start_cluster(start):
    ports = free_ports(6)
    routes = [f"nats://127.0.0.1:{port}" for port in ports[3:]]
    options = ("--cluster_name", "test", "--routes", ",".join(routes), "--cluster")
    nodes = [start(Nats, f"node{i}", *options, routes[i], port=ports[i]) for i in range(3)]
    wait_until(lambda: "error" not in (nodes[0].request("$JS.API.INFO") or {"error"}), 40)
    return nodes


class Proxy(Daemon):
    def __init__(self, profile, *options, listen="127.0.0.1:0"):
        super().__init__("portcullis-proxy", "run", "--profile", profile.profile, "--listen", listen, *options)


class Subscriber(Process):
    """It prints to a file, unless it is given a pipe."""

    def __init__(self, user, proxies, *options, stdout=None):
        self.output = Path(f"subscriber-{time.monotonic_ns()}.out")
        command = [BIN / "portcullis", "--profile", user.profile, "subscribe", *target(proxies), *options]
        with self.output.open("w") as file:
            super().__init__(command, stdout=stdout or file)
        self.wait_for("Subscribed.")

    def lines(self):
        return self.output.read_text().splitlines()


class Publisher(Process):
    def __init__(self, user, proxies, attributes):
        command = [BIN / "portcullis", "--profile", user.profile, "publish", *target(proxies), "--attrs", attributes]
        super().__init__(command, stdin=subprocess.PIPE)

    def send(self, *lines):
        self.process.stdin.write("".join(f"{line}\n" for line in lines).encode())
        self.process.stdin.flush()

    def finish(self):
        self.process.stdin.close()
        self.expect_exit(0)


def target(proxies):
    return ("--proxy", ",".join(proxy.address for proxy in proxies), "--authority", "events")


class Deployment:
    """An authority `events`, a profile for proxies, a publisher, and `ann`, who reads dept = ops."""

    def __init__(self, server, start):
        self.server, self.start = server, start
        server.create("events", "kp-abe", KP_SCHEMA)
        self.proxy_profile = server.enrol("proxy", "--role", "proxy")
        self.publisher = server.holder("publisher", "events", "--publish")
        self.ann = server.holder("ann", "events", "--policy", "dept = ops")
        self.proxies = []

    def add_proxy(self, *options, **keywords):
        self.proxies.append(self.start(Proxy, self.proxy_profile, *options, **keywords))
        return self.proxies[-1]

    def publish(self, data, *options, **expectations):
        self.publisher("publish", *target(self.proxies), *options, stdin=data, **expectations)

    def read(self, count, *options, user=None, **expectations):
        return (user or self.ann)("subscribe", *target(self.proxies), "--count", count, *options, **expectations)

    def subscribe(self, user, *options, **keywords):
        return self.start(Subscriber, user, self.proxies, *options, **keywords)
