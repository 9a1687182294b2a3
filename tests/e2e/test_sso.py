"""Single sign-on, against an issuer on loopback."""

import base64
import hashlib
import hmac
import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import jwt
import pytest
from conftest import CP_SCHEMA, Cli, Server, new_database, run, wait_until
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

SETTINGS = """
[oidc]
issuer = "{}"
audience = "portcullis"
domains = ["Example.org"]
certificate_lifetime = "{}"
[oidc.attributes.docs]
dept = "department"
level = "clearance"
nurse = {{ claim = "groups", contains = "nurses" }}
"""


def encode(data):
    return (
        base64.urlsafe_b64encode(data if isinstance(data, bytes) else json.dumps(data).encode()).rstrip(b"=").decode()
    )


def public_jwk(key):
    numbers = key.public_key().public_numbers()
    if isinstance(key, rsa.RSAPrivateKey):
        return {"kty": "RSA", "n": encode(numbers.n.to_bytes(256)), "e": "AQAB", "use": "sig"}
    return {"kty": "EC", "crv": "P-256", "x": encode(numbers.x.to_bytes(32)), "y": encode(numbers.y.to_bytes(32))}


class Issuer(ThreadingHTTPServer):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            issuer = self.server
            issuer.requests.append(self.path)
            discovery = {"issuer": issuer.url, "jwks_uri": f"{issuer.url}/keys"}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"keys": [public_jwk(issuer.key)]} if self.path == "/keys" else discovery).encode()
            )

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.05,)).start()

    def kill(self):
        self.shutdown()
        self.server_close()

    def claims(self, **changed):
        now = int(time.time())
        claims = {
            "iss": self.url,
            "aud": "portcullis",
            "sub": "1",
            "iat": now,
            "exp": now + 300,
            "jti": uuid.uuid4().hex,
        }
        claims |= {"email": "Ann@example.org", "email_verified": True, "department": "ops", "groups": []}
        return {name: value for name, value in (claims | changed).items() if value is not None}

    def token(self, key=None, headers=None, **changed):
        key = key or self.key
        return jwt.encode(
            self.claims(**changed), key, "RS256" if isinstance(key, rsa.RSAPrivateKey) else "ES256", headers
        )


@pytest.fixture
def issuer(server, start):
    issuer = start(Issuer)
    server.create("docs", "cp-abe", CP_SCHEMA)
    server.restart(SETTINGS.format(issuer.url, "8h"))
    return issuer


@pytest.fixture
def sign_in(server):
    pin = ("--server", server.address, "--ca", server.cli("status").split()[-1].decode())

    def sign_in(token, profile="ann", **expectations):
        Cli(profile)("login", *pin, stdin=f"{token}\r\n".encode(), **expectations)
        return Cli(profile)

    return sign_in


def granted(user_list):
    return [grant["value"] for each in user_list for grant in each["grants"]]


def test_claims_become_attributes_and_a_change_narrows(server, issuer, sign_in):
    def attributes():
        return granted(server.cli.json("admin", "user", "list"))

    ann = sign_in(issuer.token(clearance=3, groups=["staff", "nurses"]), says="as ann@example.org")
    assert attributes() == ["dept=ops, level=3, nurse"]
    encrypt = ("encrypt", "--authority", "docs", "--policy", "nurse")
    assert ann("decrypt", stdin=ann(*encrypt, stdin=b"text")) == b"text"
    ann("login", stdin=issuer.token(clearance="3", groups="nurses").encode())
    assert len(server.versions("docs")) == 1
    earlier = issuer.token(groups=["nurses"], iat=int(time.time()) - 5)
    sign_in(issuer.token(groups=[], clearance=99, department="ops, nurse"))
    assert attributes() == [""]
    assert len(server.versions("docs")) == 2
    sign_in(earlier, code=3, says="later ID token")
    ann("decrypt", stdin=ann(*encrypt), code=3)
    sign_in(issuer.token(department=["ops", "eng"]), code=3, says="one value")
    sign_in(issuer.token(_claim_names={"groups": "elsewhere"}), code=3, says="only refers")
    sign_in(issuer.token(department=None, groups=None))
    assert attributes() == []


def test_tokens_that_must_be_refused(server, issuer, sign_in):
    now = int(time.time())
    stranger = rsa.generate_private_key(65537, 2048)
    public = issuer.key.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    confused = f"{encode({'alg': 'HS256'})}.{encode(issuer.claims())}"
    header, _, signature = issuer.token().split(".")
    for token, cause in [
        (issuer.token(iss=issuer.url + "/other"), "another issuer"),
        (issuer.token(aud="other"), "another audience"),
        (issuer.token(aud=["other", "more"]), "another audience"),
        (issuer.token(aud=["other", "portcullis"], azp="other"), "another party"),
        (issuer.token(exp=now - 1), "expired"),
        (issuer.token(exp=None), "no time exp"),
        (issuer.token(nbf=now + 600), "not valid yet"),
        (issuer.token(email_verified=False), "not verified"),
        (issuer.token(email=None), "no claim 'email'"),
        (issuer.token(email="eve@other.example"), "domains"),
        (issuer.token(email="eve@sub.example.org"), "domains"),
        (issuer.token(email="admin"), "domains"),
        (issuer.token(azp="other"), "another party"),
        (issuer.token(client_id="other"), "another party"),
        (issuer.token(headers={"typ": "at+jwt"}), "not an ID token"),
        (issuer.token(headers={"typ": "application/AT+JWT"}), "not an ID token"),
        (issuer.token(typ="Bearer"), "not an ID token"),
        (issuer.token(token_use="access"), "not an ID token"),
        (issuer.token(events={"logout": {}}), "not an ID token"),
        (issuer.token(stranger), "not signed by the issuer"),
        (
            issuer.token(stranger, {"jwk": public_jwk(stranger), "jku": issuer.url + "/bait"}),
            "not signed by the issuer",
        ),
        (f"{header}.{encode(issuer.claims(email='bob'))}.{signature}", "not signed by the issuer"),
        (f"{encode({'alg': 'none'})}.{encode(issuer.claims())}.", "public-key algorithm"),
        (f"{confused}.{encode(hmac.digest(public, confused.encode(), hashlib.sha256))}", "public-key algorithm"),
        ("eyJ" + "a" * 70000, "64 KiB"),
    ]:
        sign_in(token, code=3, says=cause)
    assert "/bait" not in issuer.requests
    assert [each["name"] for each in server.cli.json("admin", "user", "list")] == ["admin"]
    token = issuer.token(aud=["other", "portcullis"], azp="portcullis", padding="p" * 48480)
    assert 65000 < len(token) <= 65536
    Cli("ann")("login", stdin=token.encode(), code=2, says="--server")
    sign_in(token)
    sign_in(token, "thief", code=3, says="used this ID token")
    sign_in(issuer.token(email="bob@example.org", sub="2"), code=1, says="name another")
    assert token not in server.log.read_text()


def test_the_issuer_changes_its_key(issuer, sign_in):
    sign_in(issuer.token())
    old, issuer.key = issuer.key, ec.generate_private_key(ec.SECP256R1())
    wait_until(lambda: Cli("ann").attempt("login", stdin=issuer.token().encode()).returncode == 0)
    sign_in(issuer.token(old), code=3, says="not signed by the issuer")


def test_an_issuer_that_is_down_stops_only_sign_in(server, issuer, sign_in):
    token = issuer.token()
    issuer.kill()
    sign_in(token, code=4, says="identity provider")
    server.admin("user", "list")


def test_the_certificate_is_short_lived_and_renews_only_with_a_token(server, issuer, sign_in):
    server.settings.write_text(server.settings.read_text().replace('"8h"', '"3s"'))
    server.restart()
    ann = sign_in(issuer.token())
    settings = Path(ann.profile, "profile.toml")
    settings.write_text(settings.read_text().replace("true", "false"))  # so that it asks to renew
    wait_until(lambda: ann.attempt("status").returncode == 3, 6)
    assert {record["denied"] for record in server.audit() if record["action"] == "certificate.renew"} == {True}
    ann("login", stdin=issuer.token().encode())
    ann("status")


def test_revoking_and_reusing_a_name(server, issuer, sign_in):
    sign_in(issuer.token())
    sign_in(issuer.token(sub="2"), "successor", code=3, says="another account")
    server.admin("user", "revoke", "ann@example.org")
    sign_in(issuer.token(), code=3, says="revoked")
    old = server.cli("encrypt", "--authority", "docs", "--policy", "dept = ops")
    server.admin("user", "add", "ann@example.org", "--new-person")
    sign_in(issuer.token(sub="2"), "successor")("decrypt", stdin=old, code=3, says="starts at version 2")


def test_newcomers_are_held_after_a_restore(server, issuer, sign_in, start):
    server.local("backup", "-o", "backup")
    server.kill()
    run("portcullis-server", "restore", "--dir", "restored", "--seal-key", "server/seal.key", *new_database(), "backup")
    again = start(Server, "restored", server.address)
    ann = sign_in(issuer.token())
    ann("status", code=3, says="is held")
    again.admin("user", "confirm", "--all")
    ann("status")
    sign_in(issuer.token(email="bob@example.org", sub="2"), "bob")("status")


def test_a_claim_that_cannot_be_read_is_never_no(server, issuer, sign_in):
    for claims in [
        {"groups": [{"name": "nurses"}]},
        {"groups": {"nurses": True}},
        {"groups": [["nurses"]]},
        {"groups": True},
        {"groups": ["Nurses"]},
        {"groups": "staff,nurses"},
        {"groups": None, "Groups": ["nurses"]},
        {"groups": None, "hasgroups": True},
    ]:
        sign_in(issuer.token(**claims), code=3, says="the claim 'groups'")
    sign_in(issuer.token())
    assert granted(server.cli.json("admin", "user", "list")) == ["dept=ops"]
    sign_in(issuer.token(groups=None))
    assert granted(server.cli.json("admin", "user", "list")) == []

    server.settings.write_text(server.settings.read_text().replace('"nurses"', '"nurses", missing = false'))
    server.restart()
    sign_in(issuer.token(groups=None))
    assert granted(server.cli.json("admin", "user", "list")) == ["dept=ops"]
    sign_in(issuer.token(groups=None, hasgroups="true"), code=3, says="the claim 'groups'")


def test_the_settings_must_say_whose_accounts_count(server, issuer, sign_in):
    settings = server.settings.read_text()
    server.settings.write_text(settings.replace('domains = ["Example.org"]', ""))
    server.local("run", "--listen", "127.0.0.1:0", code=2, says="domains", prefix=("timeout", "10"))
    server.local("backup", "-o", "backup")
    server.settings.write_text(
        settings.replace("domains =", 'require = { hd = "example.org", tid = ["a", "b"] }\ndomains =')
    )
    server.restart()
    sign_in(issuer.token(tid="a"), code=3, says="'hd'")
    sign_in(issuer.token(hd="example.org", tid="c"), code=3, says="'tid'")
    sign_in(issuer.token(hd="example.org", tid="b"))


def test_an_admins_name_is_not_taken_unless_it_was_added_for_single_sign_on(server, issuer, sign_in):
    server.enrol("bob@example.org")
    sign_in(issuer.token(email="bob@example.org", sub="2"), code=3, says="enrols with a join token")
    server.admin("user", "add", "ann@example.org", "--role", "admin")
    sign_in(issuer.token(), code=3, says="--sso")
    assert server.admin("user", "add", "ann@example.org", "--role", "admin", "--sso") == b""
    sign_in(issuer.token())("admin", "user", "list")
    sign_in(issuer.token())
