"""Files have owners, modes, links and attributes, and some are streams."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import BIN, KP_SCHEMA, Server, only_as_root, run, shell, unprivileged, wait_until
from test_files import PLAIN, TO_ANN

NOBODY = 65534
GET_KEY = ("key", "get", "--authority", "mail")


@pytest.fixture(autouse=True)
def _sealed(ann, monkeypatch):
    monkeypatch.setenv("PORTCULLIS_PROFILE", ann.profile)
    for name in ("a.pc", "b.pc"):
        ann(*TO_ANN, "-o", name, stdin=PLAIN)


def owners(folder):
    return {(path.stat().st_uid, path.stat().st_gid) for path in Path(folder).rglob("*")}


@only_as_root
def test_what_root_writes_in_a_servers_folder_stays_its_owners(server):
    server.restart(certificate_lifetime="6s")
    server.cli("login", stdin=server.local("recover-admin", "--address", server.address))
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", "server"], check=True)
    server.settings.chmod(0o640)
    certificate = Path("server/admin/client.pem").read_bytes()
    wait_until(lambda: server.cli(*GET_KEY) == b"" and Path("server/admin/client.pem").read_bytes() != certificate)
    server.local("reseal", "--seal-key", "new.key")
    assert owners("server") == {(NOBODY, NOBODY)}
    assert (Path("new.key").stat().st_uid, server.settings.stat().st_mode & 0o777) == (NOBODY, 0o640)


@only_as_root
def test_reencrypting_keeps_owner_group_mode_and_attributes(ann):
    os.chown("a.pc", NOBODY, 50)
    Path("a.pc").chmod(0o640)
    os.setxattr("a.pc", "user.origin", b"payroll")
    assert shell("umask 077; portcullis reencrypt a.pc").returncode == 0
    status = Path("a.pc").stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (NOBODY, 50, 0o640)
    assert os.getxattr("a.pc", "user.origin") == b"payroll"

    Path("a.pc").chmod(0o666)
    ann("reencrypt", "a.pc", prefix=unprivileged(), code=1, says="cannot keep the owner")
    ann("decrypt", "-o", "a.pc", "b.pc")
    assert (Path("a.pc").stat().st_uid, Path("a.pc").stat().st_mode & 0o777) == (NOBODY, 0o600)


@only_as_root
def test_plaintext_is_not_given_to_whoever_planted_its_name(ann):
    Path("public").mkdir()
    Path("public").chmod(0o1777)
    Path("public/out").touch()
    os.chown("public/out", NOBODY, NOBODY)
    ann("decrypt", "-o", "public/out", "a.pc")
    assert Path("public/out").stat().st_uid == 0


def test_a_file_with_a_second_name_is_not_replaced_by_what_is_made_from_it(ann):
    os.link("a.pc", "link")
    before = Path("a.pc").read_bytes()
    ann("reencrypt", "a.pc", code=2, says="a.pc has another hard link")
    ann(*TO_ANN, "-o", "a.pc", "a.pc", code=2, says="hard link")
    assert Path("a.pc").read_bytes() == before
    ann("reencrypt", "-o", "new.pc", "a.pc")


@pytest.mark.parametrize("output", ["/dev/fd/1 >>log", "/proc/self/fd/3 3>>log", "/dev/stderr 2>>log", "link >>log"])
def test_an_open_file_is_appended_to(output):
    Path("log").write_bytes(b"earlier")
    Path("link").symlink_to("/dev/stdout")
    assert shell(f"portcullis decrypt a.pc -o {output}").returncode == 0
    assert Path("log").read_bytes() == b"earlier" + PLAIN


def test_output_never_goes_into_the_input():
    before = Path("a.pc").read_bytes()
    assert shell("ulimit -f 2000; portcullis decrypt a.pc -o /dev/fd/3").returncode != 0
    assert shell(f"ulimit -f 2000; portcullis {' '.join(TO_ANN)} a.pc >>a.pc").returncode == 2
    assert Path("a.pc").read_bytes() == before


def test_no_output_replaces_another_secret(server, ann, start):
    server.admin("authority", "create", "other", "--scheme", "ibe")
    ann("key", "get", "--authority", "other", "-o", "other.key")
    server.cli(*GET_KEY, "-o", "admins.key")
    partner = start(Server, "partner")
    partner.admin("authority", "create", "mail", "--scheme", "ibe")
    partner.enrol("ann@example.org", profile="at-partner")(*GET_KEY, "-o", "partners.key")
    server.local("backup", "-o", "backup")
    shutil.copy("server/seal.key", "seal.key")
    secrets = [
        "other.key",
        "admins.key",
        "partners.key",
        "backup",
        "seal.key",
        f"{ann.profile}/client.key",
        "partner/seal.key",
    ]
    for path in map(Path, secrets):
        before = path.read_bytes()
        for command in (
            GET_KEY,
            ("decrypt", "a.pc"),
            ("public", "--authority", "mail"),
            ("sign", "--authority", "release", "-"),
        ):
            ann(*command, "-o", path, code=2, says="would overwrite")
        server.admin("audit", "export", "-o", path, code=2, says="would overwrite")
        server.local("backup", "-o", path, code=0 if path.name == "backup" else 2)
        assert path.name == "backup" or path.read_bytes() == before
    ann("decrypt", "a.pc", "-o", "server/portcullis.db", code=2, says="part of a server")

    for _ in range(2):
        ann(*GET_KEY, "-o", "own.key")
        server.admin("authority", "rotate", "mail")
    ann(*GET_KEY, "--key-version", 1, "-o", "own.key", code=2, says="would overwrite")


def test_each_input_is_read_once_and_none_shares_a_stream(server, ann):
    ann(*GET_KEY, "-o", "key")
    ann("public", "--authority", "mail", "-o", "pub")
    assert shell("portcullis reencrypt --key <(cat key) --public <(cat pub) a.pc b.pc").returncode == 0
    assert ann("decrypt", "b.pc") == PLAIN
    for command in (
        "cat key a.pc | portcullis decrypt --key -",
        "cat key a.pc | portcullis decrypt --key /dev/stdin",
        "cat pub key | portcullis encrypt --public - --to bob",
        "portcullis verify --authority release --signature - - <key",
    ):
        result = shell(command)
        assert (result.returncode, b"same stream" in result.stderr) == (2, True), command
    seal_key = Path("server/seal.key").read_bytes()
    assert shell("portcullis-server reseal --dir server --seal-key <(openssl rand -base64 32)").returncode == 2
    assert Path("server/seal.key").read_bytes() == seal_key
    server.restart()


def test_a_read_only_profile_decrypts(ann):
    subprocess.run(["chmod", "-R", "a-w", ann.profile], check=True)
    try:
        assert ann("decrypt", "a.pc", prefix=unprivileged()) == PLAIN
        ann(*GET_KEY, "-o", "key", prefix=unprivileged())
        ann(*GET_KEY, prefix=unprivileged(), code=1, says="Permission denied")
    finally:
        subprocess.run(["chmod", "-R", "u+w", ann.profile], check=True)


def test_a_lookup_reads_no_key_but_its_own(server, ann):
    def spoil_other_keys(wanted=None):
        """Reading a named pipe would wait for ever."""
        for path in Path(ann.profile).glob("keys/*/[0-9a-f]*"):
            if wanted is None or wanted not in path.read_bytes():
                path.unlink()
                os.mkfifo(path)

    quickly = {"prefix": ("timeout", "10")}
    server.admin("grant", "ann@example.org", "--authority", "mail", "--identity", "*@example.org")
    ann(*GET_KEY, "--identity", "other@example.org")
    spoil_other_keys()
    assert ann("decrypt", "a.pc", **quickly) == PLAIN

    shutil.rmtree(Path(ann.profile, "keys"))
    server.create("logs", "kp-abe", KP_SCHEMA)
    server.admin("grant", "ann@example.org", "--authority", "logs", "--policy", "true")
    file = ann("encrypt", "--authority", "logs", "--attrs", "topic=t0", stdin=b"text")
    for topic in ("t0", "other1", "other2", "t3"):
        ann("key", "get", "--authority", "logs", "--policy", f"topic = {topic}")
    server.kill()
    (index,) = Path(ann.profile).glob("keys/*/.labels")
    index.rename("index")
    assert ann("decrypt", stdin=file) == b"text"  # as in a profile from release 0.1.0
    Path("index").rename(index)
    spoil_other_keys(b"topic = t")
    assert ann("decrypt", stdin=file, **quickly) == b"text"


def test_a_reader_that_leaves_ends_a_command_quietly():
    result = shell("portcullis decrypt a.pc | head -1; exit ${PIPESTATUS[0]}")
    assert (result.returncode, result.stderr) == (128 + signal.SIGPIPE, b"")
    assert b"cut-eeprom" in run("portcullis-avr-sim", "--help")


def test_an_interrupted_decryption_leaves_nothing_where_files_need_names(ann):
    """As on NFS and FAT, and here without /proc."""
    without_proc = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "-"]
    if subprocess.run([*without_proc, "true"], check=False).returncode != 0:
        pytest.skip("it needs a mount namespace")
    Path("target").mkdir()
    runtime = {"LD_LIBRARY_PATH": str(BIN.parent / "lib/portcullis")}  # which is otherwise found through /proc
    command = [*without_proc, BIN / "portcullis", "decrypt", "-o", "target/out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | runtime) as process:
        process.stdin.write(Path("a.pc").read_bytes()[:-1])
        process.stdin.flush()
        assert list(Path("target").iterdir())
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert not list(Path("target").iterdir())


def test_an_interrupted_backup_or_restore_leaves_nothing(server, monkeypatch):
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", "tmp")
    backup = server.local("backup", "-o", "-")
    for arguments in (
        ["backup", "--dir", "server", "-o", "-"],
        ["restore", "--dir", "new", "--seal-key", "server/seal.key", "-"],
    ):
        with subprocess.Popen(
            [BIN / "portcullis-server", *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as process:
            if arguments[0] == "backup":
                process.stdout.read(1)
            else:
                process.stdin.write(backup[:-1])
                process.stdin.flush()
            process.kill()
        assert not list(Path("tmp").iterdir())


def test_a_backup_counts_only_once_it_is_known_to_be_stored(server, start):
    def are_backed_up():
        return [version["backed_up"] for version in server.versions("mail")]

    assert shell("portcullis-server backup --dir server -o - | { cat >piped; false; }").returncode == 1
    server.local("backup", "-o", "/dev/null", says="confirm-backup")
    server.admin("authority", "rotate", "mail")
    server.local("confirm-backup", "-", stdin=Path("piped").read_bytes()[:-1], code=1, says="truncated")
    server.local(
        "confirm-backup", "-", stdin=start(Server, "other").local("backup", "-o", "-"), code=2, says="not of this"
    )
    assert are_backed_up() == [False, False]
    server.local("confirm-backup", "piped")
    assert are_backed_up() == [True, False]
    assert shell("portcullis-server backup --dir server -o - >redirected").returncode == 0
    assert are_backed_up() == [True, True]
