"""age, git, SOPS and grpcurl, with our programs on the PATH."""

import base64
import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import grpc
import pytest
from conftest import BIN, CP_SCHEMA, TOOLS, Server, field, needs_conda_tools, run, stock_channel


@pytest.fixture(autouse=True)
def _environment(monkeypatch, tmp_path, ann):
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.setenv("PORTCULLIS_PROFILE", str(Path(ann.profile).absolute()))
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def outside(*command, stdin=b"", fails=None):
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=120, check=False)
    assert (result.returncode != 0) == (fails is not None), result.stderr
    assert (fails or "") in result.stderr.decode()
    return result.stdout + (result.stderr if Path(command[0]).name == "git" else b"")


def recipient(*options, **expectations):
    return run("age-plugin-portcullis", "recipient", *options, **expectations).decode().strip()


def identity(name, *options):
    Path(name).write_bytes(run("age-plugin-portcullis", "identity", *options))
    return ("age", "-d", "-i", name)


def test_age_encrypts_to_identities_and_policies_and_follows_rotation(server):
    server.create("docs", "cp-abe", CP_SCHEMA)
    bob = server.holder("bob", "docs", "--attrs", "dept=ops")
    to = ("-r", recipient("--authority", "docs", "--policy", "dept = ops"))
    to += ("-r", recipient("--authority", "mail", "--to", "Ann@example.org"))
    sealed = outside("age", *to, stdin=b"text")
    as_bob = identity("bob.txt", "--profile", bob.profile)
    for decrypt in (as_bob, ("age", "-d", "-j", "portcullis")):
        assert outside(*decrypt, stdin=sealed) == b"text"
    outside(*identity("admin.txt", "--profile", server.cli.profile), stdin=sealed, fails="no identity matched")
    server.admin("ungrant", "bob", "--authority", "docs")
    outside(*as_bob, stdin=outside("age", *to), fails="no identity matched")
    recipient("--authority", "docs", "--policy", "dpet = ops", code=2, says="'dept'")


def test_age_works_offline_and_checks_what_a_recipient_refers_to(server, ann, start, monkeypatch):
    ann("public", "--authority", "mail", "-o", "pub")
    ann("key", "get", "--authority", "mail", "-o", "key")
    online = recipient("--authority", "mail", "--to", "ann@example.org")
    offline = recipient("--public", "pub", "--to", "ann@example.org")
    server.kill()
    assert outside(*identity("id", "--key", "key"), stdin=outside("age", "-r", offline, stdin=b"text")) == b"text"
    outside("age", "-r", online, fails="unavailable")
    other = start(Server, "other")
    other.admin("authority", "create", "mail", "--scheme", "ibe")
    other.cli("public", "--authority", "mail", "-o", "pub")
    monkeypatch.setenv("PORTCULLIS_PROFILE", str(Path(other.cli.profile).absolute()))
    outside("age", "-r", online, fails="another server")
    outside("age", "-r", offline, fails="has changed")


def test_age_gets_no_header_that_later_versions_cannot_read(server):
    server.create("wide", "cp-abe", "[attributes]\nlevel = { min = 1, max = 300 }")
    outside("age", "-r", recipient("--authority", "wide", "--policy", "level > 50"), fails="2 MiB")
    one = ("-r", recipient("--authority", "mail", "--to", "ann@example.org"))
    assert 1.9e6 < len(outside("age", *one * 52)) < 2 << 20
    outside("age", *one * 56, fails="2 MiB")


def test_the_plugin_gives_its_label_only_when_asked():
    start = (
        f"-> add-recipient {recipient('--authority', 'mail', '--to', 'x')}\n\n-> grease x\n\n-> wrap-file-key\nAAAA\n"
    )
    for extension in ("", "-> extension-labels\n\n"):
        conversation = f"{start}{extension}-> done\n\n" + "-> ok\n\n" * 2
        answer = run("age-plugin-portcullis", "--age-plugin=recipient-v1", stdin=conversation.encode())
        assert (b"-> labels postquantum\n" in answer) == bool(extension)
    run("age-plugin-portcullis", "--age-plugin=recipient-v1", stdin=b"-> cut", code=1)
    run("age-plugin-portcullis", "--age-plugin=recipient-v9", code=2)


@pytest.mark.parametrize(
    "program", ["git", pytest.param(TOOLS / "git", marks=needs_conda_tools)], ids=["Debian's", "newest"]
)
def test_git_signs_remotely_and_verifies_offline(server, ann, program):
    def git(*arguments, **expectations):
        return outside(program, "-C", "repo", *arguments, **expectations).decode()

    outside("git", "init", "-q", "repo")
    ann("public", "--authority", "release", "-o", "release.pub")
    settings = {
        "gpg.format": "x509",
        "gpg.x509.program": "portcullis-git",
        "user.name": "A",
        "user.email": "a@example.org",
    }
    for name, value in settings.items():
        git("config", name, value)
    git("commit", "-S", "--allow-empty", "-m", "first", fails="sign")
    git("config", "user.signingKey", "release")
    git("commit", "-S", "--allow-empty", "-m", "first")
    git("tag", "-s", "v1", "-m", "one")
    server.kill()

    git("verify-commit", "HEAD", fails="cannot check the signature: no portcullis.publicFile")
    assert git("log", "--format=%G?") == "E\n"
    for path, cause in [("../release.pub", "absolute"), ("~/missing.pub", "No such file")]:
        git("config", "portcullis.publicFile", path)
        git("verify-commit", "HEAD", fails=cause)
        assert git("log", "--format=%G?") == "E\n"
    git("config", "portcullis.publicFile", "~/release.pub")
    for command in (["verify-commit", "HEAD"], ["verify-tag", "v1"], ["log", "--show-signature"]):
        assert "Good signature by ann@example.org" in git(*command)
    assert git("log", "--format=%G? %GT %GS") == "G fully ann@example.org\n"

    forged = git("cat-file", "commit", "HEAD").replace("first", "forged")
    name = git("hash-object", "-t", "commit", "-w", "--stdin", stdin=forged.encode()).strip()
    git("verify-commit", name, fails="bad signature")
    assert git("log", "--format=%G?", name) == "B\n"
    git("config", "portcullis.signer", "bob")
    git("verify-commit", "HEAD", fails="not a portcullis.signer")
    git("config", "--add", "portcullis.signer", "*@Example.org")
    git("verify-commit", "HEAD")


def test_git_finds_a_relative_profile_from_a_subfolder(ann, monkeypatch):
    outside("git", "init", "-q", "repo")
    Path("repo/sub").mkdir()
    monkeypatch.setenv("PORTCULLIS_PROFILE", f"../../{ann.profile}")
    monkeypatch.chdir("repo/sub")
    settings = [
        "gpg.format=x509",
        "gpg.x509.program=portcullis-git",
        "user.signingKey=release",
        "user.name=A",
        "user.email=a@b",
    ]
    outside(
        "git", *(word for each in settings for word in ("-c", each)), "commit", "-S", "--allow-empty", "-m", "first"
    )


def test_a_signature_serves_only_its_purpose(ann):
    ann("public", "--authority", "release", "-o", "release.pub")
    outside("git", "config", "--global", "portcullis.publicFile", Path("release.pub").absolute())
    commit = b"tree 4b825dc642cb6eb9a060e54bf8d69288fbee4904\n"
    armoured = run("portcullis-git", "--status-fd=2", "-bsau", "release", stdin=commit).split(b"\n")
    for_git = base64.b64decode(b"".join(armoured[1:-2]))
    for_file = ann("sign", "--authority", "release", "-", stdin=commit)

    def as_git_has_it(signature):
        Path("armoured").write_bytes(b"\n".join([armoured[0], base64.encodebytes(signature) + armoured[-2], b""]))
        return ("portcullis-git", "--verify", "armoured", "-")

    run(*as_git_has_it(for_git), stdin=commit, says="Good signature")
    assert b"BADSIG" in run(*as_git_has_it(for_file), stdin=commit, code=1, says="purpose is 'file'")
    body = for_file[16:-32].removesuffix(field(7, "file"))
    for purpose in (b"", field(7, "git")):
        frame = for_file[:12] + len(body + purpose).to_bytes(4, "little") + body + purpose
        run(*as_git_has_it(frame + hashlib.sha256(frame).digest()), stdin=commit, code=1, says="not what was signed")
    Path("sig").write_bytes(for_git)
    verify = ("verify", "--public", "release.pub", "--signature", "sig", "-")
    ann(*verify, stdin=commit, code=1, says="purpose is 'git'")
    ann(*verify, "--purpose", "git", stdin=commit)


def test_only_an_authority_from_release_0_1_signs_without_a_purpose(server, ann):
    def signs(authority):
        with stock_channel(ann.profile, server.address) as channel:
            call = channel.unary_unary("/portcullis.v1.KeyService/Sign").future(
                field(1, authority) + field(2, bytes(32))
            )
            assert call.code() in (grpc.StatusCode.OK, grpc.StatusCode.INVALID_ARGUMENT)
            return call.code() == grpc.StatusCode.OK

    assert not signs("release")
    server.restart_from_release_0_1()
    server.admin("authority", "create", "new", "--scheme", "sign")
    server.admin("grant", "ann@example.org", "--authority", "new")
    server.admin("authority", "rotate", "release")
    assert [signs("release"), signs("new")] == [True, False]
    assert b"require-purpose" in server.admin("authority", "show", "release")
    server.admin("authority", "require-purpose", "release")
    assert not signs("release")


def test_age_goes_on_to_the_next_identity(server, ann):
    sealed = outside("age", "-r", recipient("--authority", "mail", "--to", "ann@example.org"), stdin=b"text")
    gone = server.enrol("gone")
    unusable = identity("first.txt", "--profile", gone.profile)
    identity("second.txt", "--profile", ann.profile)
    server.admin("user", "revoke", "gone")
    outside(*unusable, stdin=sealed, fails="no longer valid")
    assert outside(*unusable, "-i", "second.txt", stdin=sealed) == b"text"
    shutil.rmtree(gone.profile)
    assert outside(*unusable, "-i", "second.txt", stdin=sealed) == b"text"


@needs_conda_tools
def test_the_documented_steps_close_a_sops_file_to_someone_who_is_revoked(server, ann, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/integrations.md").read_text()
    set_up, rekey = re.findall(r"```bash\n(.*?)```", page, re.DOTALL)
    server.create("docs", "cp-abe", CP_SCHEMA)
    server.admin("grant", "ann@example.org", "--authority", "docs", "--attrs", "dept=ops")
    bob = server.holder("bob", "docs", "--attrs", "dept=ops")
    identity("bob.txt", "--profile", bob.profile)
    Path("secrets.yaml").write_text("password: hunter2\n")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{TOOLS}")
    as_bob = ("env", "SOPS_AGE_KEY_FILE=bob.txt", "sops", "decrypt", "secrets.yaml")

    outside("bash", "-ec", set_up)
    assert b"hunter2" in outside(*as_bob)
    before = Path("secrets.yaml").read_text().splitlines()[0]
    server.admin("user", "revoke", "bob")
    monkeypatch.setenv("SOPS_AGE_KEY_FILE", "identity.txt")
    outside("bash", "-ec", rekey)
    outside(*as_bob, fails="Failed to get the data key")
    assert Path("secrets.yaml").read_text().splitlines()[0] != before
    assert b"hunter2" in outside("sops", "decrypt", "secrets.yaml")


@needs_conda_tools
def test_grpcurl_checks_health(server, ann):
    tls = [
        "-cacert",
        f"{ann.profile}/ca.pem",
        "-cert",
        f"{ann.profile}/client.pem",
        "-key",
        f"{ann.profile}/client.key",
    ]
    assert b'"SERVING"' in outside(TOOLS / "grpcurl", *tls, server.address, "grpc.health.v1.Health/Check")
