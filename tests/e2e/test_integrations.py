"""Debian's age and git, with our programs on the PATH."""

import os
import subprocess
from pathlib import Path

import pytest
from conftest import BIN, CP_SCHEMA, Server, run


@pytest.fixture(autouse=True)
def _environment(monkeypatch, tmp_path, ann):
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.setenv("PORTCULLIS_PROFILE", str(Path(ann.profile).absolute()))
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def outside(*command, stdin=b"", fails=None):
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=120, check=False)
    assert (result.returncode != 0) == (fails is not None), result.stderr
    assert (fails or "") in result.stderr.decode()
    return result.stdout + (result.stderr if command[0] == "git" else b"")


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


def test_git_signs_remotely_and_verifies_offline(server, ann):
    def git(*arguments, **expectations):
        return outside("git", "-C", "repo", *arguments, **expectations).decode()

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

    git("verify-commit", "HEAD", fails="no portcullis.publicFile")
    assert git("log", "--format=%G?") == "E\n"
    git("config", "portcullis.publicFile", "../release.pub")
    git("verify-commit", "HEAD", fails="absolute")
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
