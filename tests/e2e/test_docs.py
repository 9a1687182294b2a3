"""What a new user is told: the pages' commands, each command's help, and diagnoses."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import BIN, Server, run
from messaging import free_ports
from test_devices import Board

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "docs/policies.md", "docs/proxy.md", "docs/devices.md", "docs/integrations.md"]

# These install or build, which other tests do.
ELSEWHERE = re.compile(r"^(\./dev|cmake|build-gpu|avrdude|pip|sudo) .*$|^build-gpu/.*$", re.MULTILINE)


def test_the_commands_in_the_pages_work_in_order(start):
    text = "".join((ROOT / page).read_text() for page in PAGES)
    script = ELSEWHERE.sub("", "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)))
    Path("example.py").write_text("".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)))
    nats, proxy = free_ports(2)
    for old, new in [
        ("--dir server &", "--dir server --listen 127.0.0.1:0 &"),
        ("-sd nats", f"-sd nats -p {nats}"),
        (":4222", f":{nats}"),
        (":8472", f":{proxy}"),
        ("/dev/ttyACM0", start(Board).port[1]),
        (" &\n", " &\nsleep 2\n"),
    ]:
        script = script.replace(old, new)
    shutil.copy(ROOT / "LICENSE", ".")
    Path(".gitconfig").write_text("[user]\nname = Ann\nemail = ann@example.org\n")
    environment = os.environ | {"PATH": f"{BIN}:/usr/bin:/usr/sbin", "TMPDIR": str(Path("tmp").absolute())}
    Path("tmp").mkdir()
    with Path("log").open("w") as log:
        command = ["bash", "-exo", "pipefail", "-c", f"{script}\ncd ~; python3 -B example.py"]
        shell = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
    try:
        assert shell.wait(timeout=120) == 0, Path("log").read_text(errors="replace")[-2000:]
    finally:
        os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.parametrize("program", ["portcullis", "portcullis-server", "portcullis-proxy", "age-plugin-portcullis"])
def test_every_command_has_an_example_with_options_that_exist(program):
    def check(*path):
        words = run(program, "--complete", *path).decode().split()
        below = [word for word in words if not word.startswith("-")]
        for word in below:
            check(*path, word)
        if not below:
            example = re.search(
                rf"Example:\n.*{program} {' '.join(path)}\b(.*)", run(program, *path, "--help").decode()
            )
            assert example, path
            assert set(re.findall(r"--[a-z-]+", example[1])) <= set(words)

    check()


def test_whoami_and_status_diagnose(server, ann, start):
    assert ann.json("whoami")["grants"] == ["release: sign"]
    for offset, code, cause in [
        ("+10m", 1, "ahead of"),
        ("-10m", 1, "behind"),
        ("-2d", 1, "set the clock"),
        ("+2y", 3, "expired at"),
    ]:
        ann("status", prefix=("faketime", "--exclude-monotonic", "-f", offset), code=code, says=cause)
    server.kill()
    ann("status", code=4, says="cannot reach")
    start(Server, "other", server.address)
    ann("status", code=3, says="another installation")
