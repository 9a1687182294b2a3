"""Who reads earlier versions, after a change of schema, a limit, or a move to a later version."""

import os
from pathlib import Path

import pytest
from conftest import BIN, run
from test_integrations import outside, recipient


def flags(*names, more=""):
    return f'[attributes]\nstaff = "bool"\n{more}\n' + "".join(f'{name} = "bool"\n' for name in names)


def encrypt(server, option, text, authority="docs"):
    return server.cli("encrypt", "--authority", authority, option, text, stdin=b"text")


def opens(user, file):
    code = user.attempt("decrypt", stdin=file).returncode
    assert code in (0, 3)
    return code == 0


def grant(server, name, *options, **expectations):
    server.admin("grant", name, "--authority", "docs", *options, **expectations)


@pytest.fixture(params=["made now", "upgraded"])
def settle(request, server):
    """What follows must hold whether this release or 0.1.0 did what came before."""
    return server.restart_from_release_0_1 if request.param == "upgraded" else lambda: None


def test_a_renamed_attribute_passes_no_test_in_earlier_files(server):
    server.create("docs", "kp-abe", flags("secret", more='dept = ["law", "ops"]'))
    secret, legal, ops = (encrypt(server, "--attrs", f"staff, {each}") for each in ("secret", "dept=law", "dept=ops"))
    server.change_schema("docs", flags("classified", more='dept = ["legal", "ops"]'))
    assert not opens(server.holder("ann", "docs", "--policy", "not classified"), secret)
    assert opens(server.holder("bob", "docs", "--policy", "staff or not classified"), secret)
    eve = server.holder("eve", "docs", "--policy", "dept != legal")
    assert [opens(eve, legal), opens(eve, ops)] == [False, True]


def test_a_dropped_attribute_keeps_each_holders_value_and_is_unknown_for_newcomers(server, settle):
    server.create("docs", "cp-abe", flags("intern"))
    for_interns, for_others = (encrypt(server, "--policy", each) for each in ("intern", "not intern"))
    ann = server.holder("ann", "docs", "--attrs", "staff")
    ian, ida = (server.holder(name, "docs", "--attrs", "intern") for name in ("ian", "ida"))
    # The two ways to make a grant fit the new schema.
    server.admin("ungrant", "ian", "--authority", "docs")
    grant(server, "ida", "--attrs", "staff")
    server.change_schema("docs", flags("trainee"))
    new = server.enrol("new")
    for name in ("ann", "ian", "ida", "new"):
        grant(server, name, "--attrs", "trainee")
    settle()

    assert [opens(user, for_others) for user in (ann, ian, ida, new)] == [True, False, False, False]
    assert [opens(user, for_interns) for user in (ann, ian, ida, new)] == [False, True, False, False]
    new("decrypt", stdin=for_others, code=3, says="intern=no")
    grant(server, "new", "--attrs", "trainee, itnern=no", code=2, says="'intern'")
    grant(server, "new", "--attrs", "trainee, intern=no")
    grant(server, "ida", "--attrs", "trainee, intern")
    assert [opens(new, for_others), opens(ida, for_others), opens(ida, for_interns)] == [True, False, True]
    assert new.json("whoami")["grants"] == ["docs: attributes trainee"]
    assert "new: intern=no" in [record["detail"] for record in server.audit()]


@pytest.mark.parametrize("ending", ["revoke", "ungrant"])
def test_a_limit_stays_with_the_person_until_it_is_lifted(server, settle, ending):
    server.create("docs", "cp-abe", flags())
    old = encrypt(server, "--policy", "staff")
    bob = server.holder("bob", "docs", "--attrs", "staff", "--from-now")
    since = encrypt(server, "--policy", "staff")
    if ending == "revoke":
        server.admin("user", "revoke", "bob")
        bob = server.enrol("bob", "--same-person")
    else:
        server.admin("ungrant", "bob", "--authority", "docs")
    settle()
    grant(server, "bob", "--attrs", "staff")
    assert [opens(bob, old), opens(bob, since)] == [False, True]
    grant(server, "bob", "--attrs", "staff", "--all-versions")
    assert opens(bob, old)


def test_a_limit_on_one_identity_takes_nothing_else_away(server, ann):
    own, ops = (encrypt(server, "--to", name, "mail") for name in ("ann@example.org", "ops"))
    add = ("grant", "ann@example.org", "--authority", "mail", "--identity")
    for options in (["ops"], ["sales", "--from-now"], ["ops"]):
        server.admin(*add, *options)
    assert opens(ann, own)
    assert opens(ann, ops)


@pytest.mark.parametrize("barrier", ["--from-now", "--new-person"])
def test_reencrypting_lets_in_nobody_whose_access_starts_later(server, offline, barrier):
    server.create("docs", "cp-abe", flags())
    ann = server.holder("ann", "docs", "--attrs", "staff")
    ann("key", "get", "--authority", "docs", "-o", "key")
    for name in ("old", "other"):
        Path(name).write_bytes(encrypt(server, "--policy", "staff"))
    bob = server.enrol("bob")
    if barrier == "--new-person":
        server.admin("user", "revoke", "bob")
        bob = server.enrol("bob", "--new-person", profile="successor")
    grant(server, "bob", "--attrs", "staff", *([barrier] if barrier == "--from-now" else []))
    Path("since").write_bytes(encrypt(server, "--policy", "staff"))
    server.admin("authority", "rotate", "docs")
    ann("public", "--authority", "docs", "-o", "pub")

    ann("reencrypt", "old", code=2, says="would add readers")
    offline("reencrypt", "--key", "key", "--public", "pub", "old", code=2, says="would add readers")
    bob("decrypt", "old", code=3)
    ann("reencrypt", "since")
    ann("reencrypt", "--policy", "staff", "old")
    ann("reencrypt", "--allow-new-readers", "other")
    assert bob("decrypt", "old") == bob("decrypt", "other") == b"text"


def test_a_profile_refuses_a_version_older_than_one_that_it_has_seen(server, ann, offline, start, monkeypatch):
    stale = ("--public", "stale", "--to", "bob")
    ann("public", "--authority", "mail", "-o", "stale")
    ann("encrypt", *stale, "--to", "ann@example.org", "-o", "file")
    for_age = recipient(*stale)
    server.enrol("bob")("key", "get", "--authority", "mail")
    server.admin("user", "revoke", "bob")
    server.cli("encrypt", *stale, code=3, says="older than version 2")
    ann("encrypt", "--authority", "mail", "--to", "bob")
    ann("public", "--authority", "mail", "--key-version", 1)
    ann("encrypt", *stale, code=3, says="older than version 2")
    ann("reencrypt", "--public", "stale", "file", code=3, says="older than version 2")
    offline("encrypt", *stale)
    run("portcullis", "encrypt", *stale, prefix=("env", "-u", "HOME"))
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.setenv("PORTCULLIS_PROFILE", str(Path(ann.profile).absolute()))
    outside("age", "-r", for_age, fails="older than version 2")

    partner = start(type(server), "partner")
    partner.admin("authority", "create", "mail", "--scheme", "ibe")
    partner.cli("public", "--authority", "mail", "-o", "theirs")
    ann("encrypt", "--public", "theirs", "--to", "bob")


def test_the_audit_log_says_what_a_key_was_for_and_a_refusal_issues_none(server):
    server.create("docs", "cp-abe", flags("intern"))
    ian = server.holder("ian", "docs", "--attrs", "intern")
    ian("decrypt", stdin=encrypt(server, "--policy", "staff"), code=3, says="does not open")
    assert not list(Path(ian.profile).glob("keys/*/*"))
    ian("decrypt", stdin=encrypt(server, "--policy", "intern"))
    assert [(each["denied"], each["detail"]) for each in server.audit() if each["action"] == "key.issue"] == [
        (True, "the key for 'intern' does not open a file for 'staff'"),
        (False, "intern; to open a file for 'intern'"),
    ]
