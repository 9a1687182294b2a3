"""Decrypting through a proxy, and how a proxy starts."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
from conftest import attempt, is_serving, run, stock_channel, wait_until
from messaging import Deployment, Nats


@pytest.fixture
def world(server, start):
    return Deployment(server, start)


@pytest.fixture
def sealed(world):
    return world.ann("encrypt", "--authority", "events", "--attrs", "dept=ops, level=3", stdin=b"text")


def refuses_to_start(world, *options, **expectations):
    run(
        "portcullis-proxy",
        "run",
        "--profile",
        world.proxy_profile.profile,
        "--listen",
        "127.0.0.1:0",
        *options,
        **expectations,
    )


@contextmanager
def lying_proxy(world, alter):
    """Holds a proxy's certificate, and alters the real proxy's answers to `ann`."""
    with stock_channel(world.ann.profile, world.proxies[0].address, "proxy") as channel:

        class Relay(grpc.GenericRpcHandler):
            def service(self, call):
                def relay(requests, context):
                    responses = channel.stream_stream(call.method)(requests, timeout=30)
                    context.add_callback(responses.cancel)
                    return map(alter, responses)

                return grpc.stream_stream_rpc_method_handler(relay)

        server = grpc.server(ThreadPoolExecutor(2), [Relay()])
        pair = [Path(world.proxy_profile.profile, name).read_bytes() for name in ("client.key", "client.pem")]
        port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair]))
        server.start()
        try:
            yield SimpleNamespace(address=f"127.0.0.1:{port}")
        finally:
            server.stop(0).wait()


def nudge(response):
    """Changes the lowest bit of one coefficient, in the last element of C_f."""
    at = response.find(b"\xc0\xfd\x06") + 3 + 114368 - 2048 * 49 // 8  # after the evaluated capsule's length
    return response[:at] + bytes([response[at] ^ 1]) + response[at + 1 :] if len(response) > 100000 else response


def test_decrypting_needs_no_nats_and_is_counted(world, sealed):
    proxy = world.add_proxy()
    assert "evaluating on" in proxy.log.read_text()
    for _ in range(2):
        assert world.ann("decrypt", "--proxy", proxy.address, stdin=sealed) == b"text"
    assert proxy.metrics()["evaluations_total"] == proxy.metrics()['calls_total{code="OK",method="Evaluate"}'] == 2
    world.publish(b"text", "--attrs", "nurse", code=2, says="--nats")
    mail = world.ann("encrypt", "--authority", "mail", "--to", "ann", stdin=b"text")
    world.ann("decrypt", "--proxy", proxy.address, stdin=mail, code=2, says="only kp-abe")
    proxy.stop()
    assert world.ann("decrypt", "--proxy", proxy.address, stdin=sealed, code=4, says="proxy at") == b""


def test_a_proxy_that_alters_a_coefficient_or_the_attributes_is_caught(world, sealed, start):
    real = world.add_proxy("--nats", start(Nats).url)
    world.publish(b"text", "--attrs", "dept=ops, level=3")
    with lying_proxy(world, lambda response: response) as honest:
        assert world.ann("decrypt", "--proxy", honest.address, stdin=sealed) == b"text"
    with lying_proxy(world, nudge) as liar:
        assert world.ann("decrypt", "--proxy", liar.address, stdin=sealed, code=1, says="proxy's answer") == b""
    for alter in (nudge, lambda response: response.replace(b"level=3", b"level=9")):
        with lying_proxy(world, alter) as liar:
            world.proxies = [liar]
            subscriber = world.subscribe(world.ann, "--from-start")
            world.proxies = [real]
            subscriber.wait_for("is not valid")
            subscriber.process.terminate()
            subscriber.expect_exit(1)
            assert subscriber.lines() == []


def test_a_proxy_refuses_once_it_cannot_ask_the_authority(world, sealed, start):
    proxy = world.add_proxy()
    decrypt = ("decrypt", "--proxy", proxy.address)
    world.ann(*decrypt, stdin=sealed)
    world.server.kill()
    wait_until(lambda: not is_serving(world.ann.profile, proxy.address, "proxy"))
    wait_until(lambda: world.ann.attempt(*decrypt, stdin=sealed).returncode != 0, 20)
    world.ann(*decrypt, stdin=sealed, code=4, says="cannot ask the authority")
    start(listen=world.server.address)
    wait_until(lambda: is_serving(world.ann.profile, proxy.address, "proxy"))
    world.ann(*decrypt, stdin=sealed)


def test_it_does_not_start_without_what_it_needs(world, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    refuses_to_start(world, "--device", "cuda", code=1, says="cannot use a GPU")
    assert "evaluating on the CPU" in world.add_proxy("--device", "auto").log.read_text()
    refuses_to_start(world, "--device", "tpu", code=2)
    refuses_to_start(world, "--nats", "nats://user:secret@127.0.0.1:1", code=2, says="NATS_PASSWORD")
    world.proxy_profile = world.ann
    refuses_to_start(world, code=3, says="not a proxy")


def test_a_driver_that_is_too_old_is_named(world, monkeypatch):
    driver = "int cuDriverGetVersion(int* version) { *version = 11040; return 0; }"
    subprocess.run(["gcc", "-shared", "-xc", "-", "-o", "libcuda.so.1"], input=driver, text=True, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()), prepend=":")
    if b"without CUDA" in attempt("portcullis-gpu-check").stderr:
        pytest.skip("this build has no CUDA")
    says = "the NVIDIA driver is for CUDA 11.4, and this build needs one for CUDA"
    refuses_to_start(world, "--device", "cuda", code=1, says=says)
    assert says in world.add_proxy().log.read_text()


def test_nats_with_tls_and_a_password(world, start, monkeypatch):
    for name, address in [("right", "DNS:localhost"), ("wrong", "DNS:other.example")]:
        request = (
            f"openssl req -x509 -newkey ed25519 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem -addext"
        )
        subprocess.run([*request.split(), f"subjectAltName={address}"], check=True, capture_output=True)
    monkeypatch.setenv("NATS_USER", "proxy")
    monkeypatch.setenv("NATS_PASSWORD", "mistaken")

    def secure(name):
        tls = ("--tlsverify", "--tlscert", f"{name}.pem", "--tlskey", f"{name}.key", "--tlscacert", "right.pem")
        nats = start(Nats, name, "--user", "proxy", "--pass", "secret", *tls)
        client = ("--nats-cert", "right.pem", "--nats-key", "right.key")
        return ("--nats", f"tls://localhost:{nats.port}", *client, "--nats-ca", f"{name}.pem")

    right = secure("right")
    refuses_to_start(world, *right, code=3, says="Authorization")
    monkeypatch.setenv("NATS_PASSWORD", "secret")
    refuses_to_start(world, *right[:-2], code=4, says="SSL")
    refuses_to_start(world, *secure("wrong"), code=4, says="SSL")
    refuses_to_start(world, "--nats", f"tls://127.0.0.1:{start(Nats).port}", code=4, says="Secure")
    world.add_proxy(*right)
    world.publish(b"text", "--attrs", "dept=ops")
    assert world.read(1, "--from-start") == b"text\n"
