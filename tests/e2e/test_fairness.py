"""A server that is short of processors or of locked memory."""

import time

from conftest import (
    BIN,
    KP_SCHEMA,
    SANITIZED,
    Process,
    field,
    flag_schema,
    measures_memory,
    run,
    stock_channel,
    unprivileged,
    wait_until,
)

# Over 1,024 slots: a long path, in each of many branches.
WIDE_SCHEMA = flag_schema(1000) + 'topic = "string"\n'


def costly_policy(number):
    path = " and ".join(f"a{i}" for i in range(number, 990))
    return f"{path} and topic in [{', '.join(f't{i}' for i in range(256))}]"


def test_costly_keys_do_not_hold_up_other_principals(server, ann, start):
    server.restart(workers=2)
    server.create("wide", "kp-abe", WIDE_SCHEMA)
    server.create("logs", "kp-abe", KP_SCHEMA)
    server.admin("grant", "ann@example.org", "--authority", "logs", "--policy", "nurse")
    greedy = server.holder("greedy", "wide", "--policy", "true")
    get = (BIN / "portcullis", "--profile", greedy.profile, "key", "get", "--authority", "wide", "--policy")
    requests = {
        "Sign": field(1, "release") + field(2, bytes(32)) + field(3, "file"),
        "GetPublicParameters": field(1, "mail"),
    }
    with stock_channel(ann.profile, server.address) as channel:

        def seconds_for(method):
            started = time.monotonic()
            channel.unary_unary(f"/portcullis.v1.KeyService/{method}")(requests[method], timeout=60)
            return time.monotonic() - started

        seconds_for("GetPublicParameters")
        askers = [start(Process, [*get, costly_policy(number)]) for number in range(8)]
        wait_until(lambda: server.metrics()["items_in_flight"] >= 6, 60)
        waits = sorted(seconds_for(method) for _ in range(20) for method in requests)
        ann("key", "get", "--authority", "logs")
        assert sum(asker.process.poll() is None for asker in askers) >= 2
    # A test that runs beside this one may cause the odd delay.
    assert SANITIZED or waits[-5] < 0.1
    assert SANITIZED or waits[-1] < 1


@measures_memory
def test_a_server_that_cannot_lock_enough_memory_says_so_and_one_that_starts_serves(start):
    def limit(kib):
        return ("prlimit", f"--memlock={kib * 1024}", *unprivileged("ipc_lock"))

    dev = ("portcullis-server", "dev", "--dir", "small", "--listen", "127.0.0.1:0")
    run(*dev, prefix=("timeout", "10", *limit(64)), code=1, says="ulimit -l")
    server = start(prefix=limit(4096))
    for name, scheme, schema, grant in [
        ("docs", "cp-abe", flag_schema(256), ("--attrs", "a0")),
        ("wide", "kp-abe", WIDE_SCHEMA, ("--policy", costly_policy(900))),
    ]:
        server.create(name, scheme, schema)
        server.holder(name, name, *grant)("key", "get", "--authority", name)
