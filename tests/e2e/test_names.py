"""Names as people type and paste them."""

import pytest

ENCRYPT = ("encrypt", "--authority", "mail", "--to")


@pytest.mark.parametrize(
    "typed",
    [
        "ann@example.org,bob@example.org",
        "ann@example.org; bob@example.org",
        "ann@example.org bob@example.org",
        "Ann <ann@example.org>",
        "ann@example.org,",
        "ann@example.org\ufe0f",
        "ann\u034f@example.org",
        "ann\u3164@example.org",
        "a\u200cnn@example.org",
        "a\u200dnn@example.org",
    ],
)
def test_what_nobody_could_be_called_is_refused(server, typed):
    assert server.cli(*ENCRYPT, typed, code=2) == b""
    server.admin("user", "add", typed, code=2)
    server.admin("import", "-", stdin=f'principal\n"{typed}"\n'.encode(), code=2, says="row 2")


@pytest.mark.parametrize(
    "name", ["\u0639\u0644\u06cc\u200c\u0631\u0636\u0627", "\u0915\u094d\u200d\u0937", "cn=ann,o=example", "doe, jane"]
)
def test_joiners_and_commas_that_belong_to_a_name_work(server, name):
    user = server.enrol(name, profile="user")
    assert user("decrypt", stdin=server.cli(*ENCRYPT, name, stdin=b"text")) == b"text"
    assert name.encode() in server.admin("user", "list")


def test_a_doubtful_name_needs_quotes_unless_the_server_knows_it(server, offline):
    server.cli(*ENCRYPT, "ann,bob", code=2, says="one recipient")
    server.cli("public", "--authority", "mail", "-o", "pub")
    offline("encrypt", "--public", "pub", "--to", "doe, jane", code=2, says="double quotes")
    sealed = offline("encrypt", "--public", "pub", "--to", '"Doe, Jane"')
    assert offline.json("inspect", "-", stdin=sealed)["recipients"] == ["doe, jane"]


def test_a_stored_name_with_an_invisible_character_keeps_working(server):
    name = "bob\ufe0f"
    server.restart_from_release_0_1(f"INSERT INTO principals VALUES ('{name}', 'user', 'active', -1, '', 0, 0)")
    bob = server.holder(name, "release")
    assert bob("decrypt", stdin=server.cli(*ENCRYPT, name, stdin=b"text")) == b"text"
    bob("sign", "--authority", "release", "-o", "sig", "-")
    bob("verify", "--authority", "release", "--signature", "sig", "--signer", name, "-")
    assert rb"bob\xef\xb8\x8f" in server.admin("user", "list")
    server.admin("user", "revoke", name)
