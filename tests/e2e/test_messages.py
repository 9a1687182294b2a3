"""Publishing and subscribing, through real proxies and a real NATS."""

import json
import subprocess
from pathlib import Path

import pytest
from conftest import SANITIZED, wait_until
from messaging import Deployment, Nats, Publisher, start_cluster, target

OPS = ("--attrs", "dept=ops")


@pytest.fixture
def nats(start):
    return start(Nats)


@pytest.fixture
def world(server, start, nats):
    deployment = Deployment(server, start)
    deployment.add_proxy("--nats", nats.url)
    return deployment


def json_lines(*pairs):
    return "".join(json.dumps({"attrs": attrs, "message": message}) + "\n" for attrs, message in pairs).encode()


def test_only_matching_subscribers_read_and_the_broker_holds_no_plaintext(world, nats):
    bob = world.server.holder("bob", "events", "--policy", "dept = eng or topic = db")
    live = [world.subscribe(world.ann), world.subscribe(bob), world.subscribe(world.ann, "--policy", "level > 5")]
    world.publish(
        json_lines(
            ("dept=ops", "secret one"),
            ({"dept": "eng", "nurse": True, "night": False, "level": None}, "secret two"),
            ({"dept": "R and D", "topic": "a, dept=ops"}, "secret for nobody"),
            ({"dept": "ops", "topic": "db", "level": 7, "day": "2027-05-01"}, {"secret": [3]}),
        )
    )
    last = '{"secret": [3]}'
    wait_until(lambda: all(last in each.lines() for each in live))
    assert [each.lines() for each in live] == [["secret one", last], ["secret two", last], [last]]
    assert world.proxies[0].metrics()["evaluations_total"] == 5
    nats.process.terminate()
    nats.process.wait()
    stored = b"".join(path.read_bytes() for path in Path("nats").rglob("*") if path.is_file())
    assert b"dept=ops" in stored
    assert b"secret" not in stored + world.proxies[0].log.read_bytes()


def test_a_subscriber_resumes_where_it_stopped_through_any_proxy(world, nats):
    world.publish(b"before", *OPS)
    first = world.subscribe(world.ann)
    twin = world.subscribe(world.ann)
    assert "keeps none" in twin.log.read_text()
    first.stop()
    world.publish(b"1\n2\n3\n4\n5\n", *OPS)
    assert world.read(2) == b"1\n2\n"
    assert world.read(1, "--from-start", "--bookmark", "other") == b"before\n"
    world.proxies = [world.add_proxy("--nats", nats.url)]
    assert world.read(2) == b"3\n4\n"
    running = world.subscribe(world.ann)
    world.publish(b"6", *OPS)
    wait_until(lambda: running.lines() == ["5", "6"] and twin.lines() == list("123456"))
    running.stop()
    world.publish(b"7", *OPS)
    assert world.read(1) == b"7\n"


def test_what_could_not_be_written_is_read_again(world):
    world.subscribe(world.ann).stop()
    world.publish(b"kept", *OPS)
    with Path("/dev/full").open("w") as full:
        world.subscribe(world.ann, stdout=full).expect_exit(1, "No space")
    assert world.read(1) == b"kept\n"


def test_lines_as_people_save_them_and_messages_that_are_not_lines(world):
    world.publish(b"\xef\xbb\xbfone\r\n\r\n\xff\x1b two\r\n" + b"x" * 262144, *OPS, says="3 messages")
    world.publish(b"\xef\xbb\xbf" + json_lines(("DEPT = Ops", "two\nlines")).replace(b"\n", b"\r\n \r\n"))
    plain = world.read(4, "--from-start").split(b"\n")
    assert plain[:3] == [b"one", b"\xff\x1b two", b"x" * 262144]
    assert len(plain) == 5
    objects = [json.loads(line) for line in world.read(4, "--from-start", "--json").splitlines()]
    assert objects[1]["message_base64"] == "/xsgdHdv"
    assert objects[3] == {"attrs": "dept=ops", "publisher": "publisher", "message": "two\nlines"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"plain text", "not valid JSON"),
        (b'{"message": "x"}', 'needs "attrs"'),
        (b'{"attrs": "", "message": 1, "message": 2}', "twice"),
        (b"[" * 100000, "depth"),
        (json_lines(("dpet=ops", "x")), "'dept'"),
        (json_lines(({"dept": ["ops"]}, "x")), "one value"),
        (json_lines(("dept=ops", "x" * 262145)), "256 KiB"),
        (b"x" * 3000000, "longer than the limit"),
    ],
    ids=range(8),
)
def test_a_bad_line_is_named_and_those_before_it_are_stored(world, line, cause):
    result = world.publisher.attempt("publish", *target(world.proxies), stdin=json_lines(("dept=ops", "good")) + line)
    assert result.returncode == 2
    assert all(part in result.stderr.decode() for part in ("line 2", cause, "1 message acknowledged"))
    assert world.read(1, "--from-start") == b"good\n"


def test_a_json_message_arrives_as_it_was_written(world):
    messages = [
        b'{"id": 123456789012345678901234567890}',
        b"[0.10, 1E2, -0, 0.1234567890123456789012]",
        b'{"a": 1, "a": "}\\"\\\\,", "\\u00e9" :{ }}',
        b"null",
    ]
    topic = b'{"dept": "ops", "topic": 123456789012345678901234567890}'
    world.publish(b"".join(b'{"m\\u0065ssage" : %s , "attrs":%s}\n' % (each, topic) for each in messages))
    assert world.read(4, "--from-start", "--policy", "topic = 123456789012345678901234567890").splitlines() == messages


def test_publishing_and_subscribing_need_grants(world):
    world.ann("publish", *target(world.proxies), *OPS, stdin=b"x", code=3, says="--publish")
    world.read(1, user=world.publisher, code=3, says="--policy")
    world.read(1, "--policy", "dept = eng", code=3, says="allows nothing")
    world.read(1, "--policy", "dept = ", code=2, says="position")
    world.publish(b"", "--attrs", "dpet=ops", code=2)
    world.proxies[0].kill()
    world.publish(b"x", *OPS, code=4)
    world.read(1, code=4)


def test_a_revoked_subscriber_cannot_read_what_follows_the_rotation(world, start):
    bob = world.server.holder("bob", "events", "--policy", "dept = ops")
    staying, leaving = world.subscribe(world.ann), world.subscribe(bob)
    publisher = start(Publisher, world.publisher, world.proxies, "dept=ops")
    publisher.send("before")
    wait_until(lambda: leaving.lines() == ["before"])
    world.server.admin("user", "revoke", "bob", says="version 2")
    publisher.send("after")
    wait_until(lambda: staying.lines() == ["before", "after"])
    leaving.expect_exit(3)
    assert leaving.lines() == ["before"]
    assert [record["version"] for record in world.server.audit() if record["action"] == "key.issue"][-1] == 2

    late = world.server.holder("late", "events", "--policy", "true", "--from-now")
    world.publish(b"third", *OPS)
    assert world.read(1, "--from-start", user=late) == b"third\n"
    assert world.read(3, "--from-start", "--bookmark", "all") == b"before\nafter\nthird\n"


def test_a_slow_subscriber_stalls_nobody_and_does_not_grow_the_proxy(world):
    count = 20000
    data = (b"x" * 8191 + b"\n") * count
    slow = world.subscribe(world.ann, "--count", 2 * count, stdout=subprocess.PIPE)
    peaks = []
    for _ in range(2):
        quick = world.subscribe(world.ann, "--count", count, "--bookmark", "quick")
        world.publish(data, *OPS)
        quick.expect_exit(0)
        assert quick.output.stat().st_size == len(data)
        quick.output.unlink()
        peaks.append(world.proxies[0].peak_mib())
    assert SANITIZED or peaks[1] < min(peaks[0] + 20, 150)
    assert sum(1 for _ in slow.process.stdout) == 2 * count


def test_expired_messages_are_reported_and_capsules_outlive_them(server, start, nats):
    world = Deployment(server, start)
    world.add_proxy("--nats", nats.url, "--retention", "1s")
    world.subscribe(world.ann).stop()
    publisher = start(Publisher, world.publisher, world.proxies, "dept=ops")
    publisher.send("missed")
    wait_until(lambda: nats.stream("messages")["state"]["first_seq"] == 2)
    subscriber = world.subscribe(world.ann, "--count", 1)
    publisher.send("under the same capsule")
    subscriber.expect_exit(1, "expired")
    assert subscriber.lines() == ["under the same capsule"]
    assert nats.stream("capsules")["config"]["max_age"] == 3601e9


def test_damage_in_the_store_is_reported_and_passed_over(world, nats):
    world.publish(b"first", *OPS)
    stream = nats.stream("messages")["config"]
    nats.request(stream["subjects"][0], b"not a batch")
    world.publish(b"second", *OPS)
    assert world.read(2, "--from-start", code=1, says="deleted") == b"first\nsecond\n"
    nats.request(f"$JS.API.STREAM.DELETE.{stream['name']}")
    world.publish(b"in a new stream", *OPS)
    assert world.read(1, code=1, says="deleted") == b"in a new stream\n"


def test_no_acknowledged_message_is_lost_when_a_proxy_or_a_node_is_killed(server, start):
    nodes = start_cluster(start)
    world = Deployment(server, start)
    first, _ = (world.add_proxy("--nats", ",".join(node.url for node in nodes)) for _ in range(2))
    subscriber = world.subscribe(world.ann)
    publisher = start(Publisher, world.publisher, world.proxies, "dept=ops")
    stream = nodes[0].stream("messages")
    assert stream["config"]["num_replicas"] == 3
    (leader,) = (node for node in nodes if node.name == stream["cluster"]["leader"])
    lines = [f"message {number}" for number in range(30000)]
    for part, victim in enumerate((first, leader)):
        publisher.send(*lines[part * 10000 : (part + 1) * 10000])
        victim.kill()
    publisher.send(*lines[20000:])
    publisher.finish()
    wait_until(lambda: len(subscriber.lines()) >= len(lines), 40)
    subscriber.stop()
    assert subscriber.lines() == lines
    world.proxies = [world.add_proxy("--nats", ",".join(node.url for node in nodes if node != leader))]
    assert world.read(len(lines), "--from-start").decode().splitlines() == lines
