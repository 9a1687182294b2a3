"""The example firmware in simavr, on a pseudo-terminal, against a real server."""

import base64
import json
import os
import pty
import select
import subprocess
import termios
import time
from pathlib import Path

import pytest
from conftest import BIN, Process, Server, new_database, only_on_sqlite, run

PUMP = "pump-7@plant"


class Board(Process):
    def __init__(self):
        command = [BIN / "portcullis-avr-sim", BIN.parent / "firmware/example.elf"]
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.port = ("--port", self.process.stdout.readline().split()[-1])

    def tell(self, order):
        """Returns the bytes of flash and RAM in use, and the losses of power so far."""
        print(order, file=self.process.stdin, flush=True)
        return [int(word) for word in self.process.stdout.readline().split()]


class Plant:
    def __init__(self, server, board):
        self.server, self.board = server, board
        self.operator, self.relay, self.backend = map(server.enrol, ("operator", "relay", "backend"))
        for name in ("operator", "backend"):
            server.admin("device", "grant", name, f"--{name}", "*@Plant")

    def seed(self, name=PUMP, **expectations):
        self.operator("device", "seed", name, *self.board.port, **expectations)

    def provision(self, **expectations):
        self.relay("device", "provision", *self.board.port, **expectations)

    def start(self):
        self.seed()
        self.backend("device", "configure", PUMP, stdin=b"1 s3cret\r\n")
        self.provision(says=f"Provisioned {PUMP}")

    def write(self, text, **expectations):
        self.backend("device", "write", PUMP, *self.board.port, stdin=text, **expectations)

    def read(self):
        return self.backend("device", "read", *self.board.port, "--count", 1).decode()

    def states(self):
        return [line.split() for line in self.server.admin("device", "list").decode().splitlines()[1:]]


@pytest.fixture
def plant(server, start):
    return Plant(server, start(Board))


def test_from_seeding_to_revocation(plant):
    plant.provision(code=3, says="not seeded")
    plant.seed("pump@elsewhere", code=3, says="admin device grant")
    plant.relay("device", "seed", PUMP, *plant.board.port, code=3)
    plant.start()
    assert plant.states() == [[PUMP, "provisioned"]]
    plant.seed(code=1, says="seeded already")
    plant.server.admin("user", "add", PUMP, "--same-person", code=2, says="no join token")
    plant.write(b"led on\n")
    assert plant.read() == f"{PUMP}\ta0=0 led=on\n"
    plant.write(b"x" * 256)
    plant.write(b"x" * 257, code=2, says="256 bytes")
    plant.backend("device", "configure", PUMP, stdin=b"1".ljust(64))
    plant.backend("device", "configure", PUMP, stdin=b"x" * 65, code=2, says="64 bytes")
    plant.relay("device", "write", PUMP, stdin=b"led off", code=3)
    plant.relay("device", "read", *plant.board.port, "--count", 1, code=3, says="no grant")
    flash, ram, _ = plant.board.tell("report")
    assert flash <= 48 * 1024
    assert 4096 < ram <= 6 * 1024

    plant.server.admin("device", "revoke", PUMP)
    plant.provision(code=3, says="is revoked")
    plant.write(b"led off", code=3, says="is revoked")
    plant.backend("device", "read", *plant.board.port, "--count", 1, code=3, says="is revoked")
    actions = {(record["action"], record["denied"]) for record in plant.server.audit()}
    assert {(f"device.{name}", False) for name in ("register", "provision", "read", "command")} <= actions
    assert ("device.offer", True) in actions
    assert b"s3cret" not in plant.server.local("backup", "-o", "-")


def test_a_relay_carries_sealed_messages_and_cannot_replay_or_alter_them(plant, offline, start):
    plant.start()
    first, second = offline("device", "read", *plant.board.port, "--sealed", "--count", 2).split()
    assert b"led" not in base64.b64decode(first)
    altered = bytearray(base64.b64decode(second))
    altered[-20] ^= 1
    plant.backend("device", "read", stdin=base64.b64encode(altered), code=1, says="was altered")
    opened = json.loads(plant.backend("device", "read", "--json", stdin=second + b"\r\n"))
    assert (opened["device"], base64.b64decode(opened["text_base64"])) == (PUMP, b"a0=0 led=off")
    for replayed in (second, first):
        assert plant.backend("device", "read", stdin=replayed, code=3, says="replayed") == b""

    deliver = ("device", "write", "--sealed", *plant.board.port)
    command = plant.backend("device", "write", PUMP, stdin=b"led on")
    offline(*deliver, stdin=command)
    plant.board.tell("reset")
    # A board that is starting or busy misses a request, and the relay cannot tell that from a lost answer.
    for _ in range(5):
        replay = offline.attempt(*deliver, stdin=command)
        if b"answer was lost" not in replay.stderr:
            break
    assert replay.returncode == 3
    assert b"already" in replay.stderr

    plant.server.local("backup", "-o", "backup")
    plant.write(b"after the backup")
    plant.server.kill()
    run("portcullis-server", "restore", "--dir", "new", "--seal-key", "server/seal.key", *new_database(), "backup")
    again = start(Server, "new", plant.server.address)
    again.admin("user", "confirm", "backend")
    plant.write(b"led on", code=3, says="is held")
    again.admin("user", "confirm", PUMP)
    plant.write(b"led on")


def test_a_name_stays_with_its_device_and_a_device_with_its_server(plant, start):
    plant.start()
    genuine, plant.board = plant.board, start(Board)
    plant.seed(code=1, says="is taken")
    plant.provision(code=3, says="not seeded")
    plant.seed("pump-8@plant")
    plant.provision()
    plant.write(b"led on", code=1, says="another device")
    start(Server, "other").cli("device", "provision", *genuine.port, code=3, says="not registered")


@only_on_sqlite
def test_a_loss_of_power_at_each_step_and_a_noisy_line(plant):
    plant.board.tell("cut-output 300")
    plant.seed()
    # In the hello, the ratchet, its answer, the offer, the stored secret and the confirmation.
    cuts = ["cut-input 3", "cut-eeprom 5", "cut-output 500", "cut-input 600", "cut-eeprom 120", "cut-output 1140"]
    for number, cut in enumerate(cuts):
        plant.backend("device", "configure", PUMP, stdin=b"60" + bytes([65 + number]) * 62)
        plant.board.tell("reset")
        plant.board.tell(cut)
        plant.provision()
        assert plant.board.tell("report")[2] == number + 2, cut
        plant.write(b"led on")
    plant.backend("device", "configure", PUMP, stdin=b"1")
    plant.board.tell("noise 2500")
    for _ in range(3):
        plant.provision()
    plant.board.tell("noise 60")
    assert "led=on" in plant.read()


def test_a_port_that_is_not_one(plant):
    Path("file").touch()
    for port in ("missing", "file"):
        plant.relay("device", "provision", "--port", port, code=1, says="serial port")


def test_no_nonce_is_used_again_after_a_restore_whatever_the_clock(plant, start):
    def positions(count):
        sealed = plant.backend("device", "write", PUMP, stdin=b"led on\n" * count).split()
        return {base64.b64decode(command)[:8] for command in sealed}

    plant.start()
    reading = plant.relay("device", "read", *plant.board.port, "--sealed", "--count", 1)
    with plant.server.database() as db:
        db.execute(f"UPDATE devices SET last_command = {2**62}")  # as a clock that was once ahead leaves it
    plant.server.local("backup", "-o", "backup")
    plant.backend("device", "read", stdin=reading)
    used, server = positions(5), plant.server
    for folder in ("first", "second"):
        server.kill()
        run("portcullis-server", "restore", "--dir", folder, "--seal-key", "server/seal.key", *new_database(), "backup")
        server = start(Server, folder, server.address)
        server.admin("user", "confirm", "--all")
        fresh = positions(5)
        assert len(fresh - used) == 5
        used |= fresh
    plant.write(b"led on")
    plant.backend("device", "read", stdin=reading, code=3, says="replayed")


@only_on_sqlite
def test_a_board_that_resets_hears_nothing_for_two_seconds_and_is_not_reset_again(server, start):
    board, port = pty.openpty()
    settings = termios.tcgetattr(port)
    settings[2] |= termios.HUPCL
    termios.tcsetattr(port, termios.TCSANOW, settings)
    started = time.monotonic()
    start(
        Process,
        [BIN / "portcullis", "--profile", server.cli.profile, "device", "provision", "--port", os.ttyname(port)],
    )
    assert select.select([board], [], [], 10)[0]
    assert time.monotonic() - started >= 2
    assert not termios.tcgetattr(port)[2] & termios.HUPCL
    os.close(board)
    os.close(port)
