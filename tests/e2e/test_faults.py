"""Killed servers and stopped databases."""

import itertools
import os
import random
import signal
import subprocess
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import Cli, is_serving, only_on_postgres, wait_until

SIGN = ("sign", "--authority", "release", "-")


def test_a_hundred_kills_lose_nothing_that_was_acknowledged(server, ann):
    server.admin("authority", "create", "gpv", "--scheme", "ibe-gpv")
    server.admin("grant", "ann@example.org", "--authority", "gpv", "--identity", "*@example.org")
    admin, stop = Cli(server.cli.profile), threading.Event()

    def repeat(user, command_for):
        """The output of each attempt that succeeded, by its number."""
        numbers = itertools.takewhile(lambda _: not stop.is_set(), itertools.count())
        results = {number: user.attempt(*command_for(number)) for number in numbers}
        assert {result.returncode for result in results.values()} == {0, 4}
        return {number: result.stdout for number, result in results.items() if result.returncode == 0}

    loads = [
        (admin, lambda n: ("admin", "authority", "create", f"z{n}", "--scheme", "sign")),
        (admin, lambda n: ("admin", "authority", "rotate", "mail")),
        (admin, lambda n: ("admin", "grant", "admin", "--authority", "mail", "--identity", f"{n}@example.org")),
        (ann, lambda n: ("key", "get", "--authority", "gpv", "--identity", f"{n // 6}@example.org", "-o", "-")),
        (ann, lambda n: SIGN),
    ]
    with ThreadPoolExecutor(len(loads)) as pool:
        running = [pool.submit(repeat, *load) for load in loads]
        try:
            pauses = random.Random(1)
            for _ in range(100):
                time.sleep(pauses.uniform(0.05, 0.3))
                server.restart()
        finally:
            stop.set()
        authorities, rotations, grants, keys, signatures = (each.result() for each in running)

    assert min(map(len, (authorities, rotations, grants, keys, signatures))) > 20
    assert {f"z{n}" for n in authorities} <= {each["name"] for each in admin.json("admin", "authority", "list")}
    held = {grant["value"] for grant in admin.json("admin", "user", "list")[0]["grants"]}
    assert {f"{n}@example.org" for n in grants} <= held
    by_identity = defaultdict(set)
    for number, key in keys.items():
        by_identity[number // 6].add(key)
    assert {len(each) for each in by_identity.values()} == {1}
    server.admin("audit", "verify")
    recorded = Counter(record["action"] for record in server.audit())
    assert recorded["authority.rotate"] == len(server.versions("mail")) - 1 >= len(rotations)
    assert recorded["grant.add"] == len(held) + 2
    assert recorded["sign"] >= len(signatures)
    assert recorded["key.issue"] >= len(keys)


def control_postgres(*arguments):
    subprocess.run([os.environ["TEST_POSTGRES_CTL"], *arguments], check=True, timeout=60)


@only_on_postgres
@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_stopped_database_gives_quick_refusals_and_then_recovers(server, ann, mode):
    ann(*SIGN)
    control_postgres("stop", "-m", mode)
    try:
        started = time.monotonic()
        assert ann(*SIGN, code=4, says="PostgreSQL") == b""
        assert time.monotonic() - started < 2
        wait_until(lambda: not is_serving(ann.profile, server.address))
    finally:
        control_postgres("start")
    wait_until(lambda: is_serving(ann.profile, server.address))
    for _ in range(5):
        ann(*SIGN)
    assert sum(record["action"] == "sign" for record in server.audit()) == 6


@only_on_postgres
def test_a_database_that_does_not_answer_is_given_up_on(server, ann):
    ann(*SIGN)
    with server.database() as db:
        db.execute(
            "SELECT pid FROM pg_stat_activity"
            " WHERE application_name = 'portcullis-server' AND datname = current_database()"
        )
        backends = [pid for (pid,) in db.fetchall()]
    try:
        for pid in backends:
            os.kill(pid, signal.SIGSTOP)
        started = time.monotonic()
        ann(*SIGN, code=4, says="does not respond")
        assert time.monotonic() - started < 10
        wait_until(lambda: ann.attempt(*SIGN).returncode == 0, 30)
    finally:
        for pid in backends:
            os.kill(pid, signal.SIGCONT)
