"""Principals and grants from a spreadsheet."""

import json
from pathlib import Path

import pytest
from conftest import CP_SCHEMA, KP_SCHEMA, Cli, shell

TABLE = """principal,role,authority,attrs,policy,identity,publish
ann@example.org,admin,docs,"dept=""R and D"", level=3",,,
ann@example.org,,release,,,,
zoë,,events,,dept = ops,,yes
zoë,,mail,,,*@example.org,no
007,proxy,,,,,
"""
EXPECTED = {
    "007": ("ROLE_PROXY", []),
    "admin": ("ROLE_ADMIN", []),
    "ann@example.org": ("ROLE_ADMIN", ['docs KIND_ATTRIBUTES dept="R and D", level=3', "release KIND_SIGN "]),
    "zoë": ("ROLE_USER", ["events KIND_POLICY dept = ops", "events KIND_PUBLISH ", "mail KIND_IDENTITY *@example.org"]),
}


@pytest.fixture
def abe(server):
    server.create("docs", "cp-abe", CP_SCHEMA)
    server.create("events", "kp-abe", KP_SCHEMA)
    return server


def everyone(server):
    return {
        each["name"]: (each["role"], [f"{g['authority']} {g['kind']} {g['value']}" for g in each["grants"]])
        for each in server.cli.json("admin", "user", "list")
    }


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        "sep=;\nStaff, January;;\n\n" + TABLE.replace(",", ";").replace("; level", ", level") + ";;;;;;\n",
        TABLE.replace(",", "\t").replace("\t level", ", level").replace("\n", "\t\r"),
        TABLE.upper().replace("DEPT = OPS", "dept = ops").replace(",YES", ", TRUE\u00a0"),
    ],
    ids=range(5),
)
def test_a_table_gives_the_same_however_it_was_saved(abe, text):
    invitations = json.loads(abe.admin("import", "-", "--json", stdin=text.encode()))
    assert everyone(abe) == EXPECTED
    assert [each["principal"] for each in invitations] == ["ann@example.org", "zoë", "007"]
    Cli("new")("login", stdin=invitations[1]["token"].encode(), says="zoë")
    again = json.loads(abe.admin("import", "-", "--json", stdin=text.encode()))
    assert [each["principal"] for each in again] == ["ann@example.org", "007"]
    assert everyone(abe) == EXPECTED


def test_one_bad_row_imports_nothing(abe):
    abe.enrol("gone")
    abe.admin("user", "revoke", "gone")
    before = everyone(abe), abe.audit()
    for text, cause in [
        (TABLE + "bob,,docs,dpet=ops,,,\n", "row 7: "),
        (TABLE.replace("\n", "\r\n\r\n") + "bob,,nowhere,,,,\n", "row 13: there is no authority"),
        (TABLE + "Ann@example.org,,docs,nurse,,,\n", "replace the grant in row 2"),
        (TABLE + "zoë,admin,,,,,\n", "role user"),
        (TABLE + "gone,,,,,,\n", "revoked"),
        (f"```csv\n{TABLE}```\n", "is not a name"),
        (TABLE + "bob,,,nurse,,,\n", "needs an authority"),
        (TABLE + "bob,,events,,,,maybe\n", "yes or no"),
        (TABLE + 'bob,,docs,dept="ops",,,\n', "row 7: a cell with quotes"),
        (TABLE + TABLE, "repeats the heading"),
        (TABLE + "bob;;release;;;;\n", "row 7: 'bob;;release;;;;' has another separator"),
        ("principal;role\nann;admin\nbob,admin\n", "row 3: 'bob,admin' has another separator"),
        (TABLE + "Total: 3\n", "row 7: 'Total: 3' is not a name"),
        (TABLE + "(5 rows),,,,,,\n", "row 7: '(5 rows)' is not a name"),
        ("principal\nann@example.org\nGesamt 1\n", "row 3: 'Gesamt 1' is not a name"),
        ("principal,authority,attrs\nbob,docs,dept=ops, nurse\n", "under no heading"),
        (TABLE.replace("attrs", "atrs"), "unknown column 'atrs'"),
        ("name\nbob\n", "heading `principal`"),
        ("principal\n" + "bob\n" * 5001, "5,000"),
    ]:
        abe.admin("import", "-", stdin=text.encode(), code=2, says=cause)
    for encoding in ("cp1252", "utf-16"):
        abe.admin("import", "-", stdin=TABLE.encode(encoding), code=2, says="UTF-8")
    assert (everyone(abe), abe.audit()) == before


def test_the_largest_import_rotates_once(abe):
    for name in ("user0", "user1"):
        abe.holder(name, "docs", "--attrs", "nurse")("key", "get", "--authority", "docs")
    rows = "".join(f"user{i},docs,level={i % 10}\n" for i in range(5000))
    abe.admin("import", "-", stdin=f"principal,authority,attrs\n{rows}".encode(), says="4998 new principals")
    assert len(abe.versions("docs")) == 2
    assert len(everyone(abe)) == 5001


def test_a_cell_that_says_no_grants_nothing(abe):
    table = "principal,authority,identity,publish\nann,release,,no\nann,events,,FALSE\nann,mail,no,\nJane Doe,,,\n"
    abe.admin("import", "-", stdin=table.encode())
    assert everyone(abe)["ann"] == everyone(abe)["jane doe"] == ("ROLE_USER", [])
    abe.admin("grant", "ann", "--authority", "release", "--publish=no", code=2)


def test_lost_tokens_are_given_again_and_others_stay_valid(abe):
    Path("staff.csv").write_text("principal\nann\nbob\n")
    lost = shell(f"portcullis --profile {abe.cli.profile} admin import staff.csv >/dev/full")
    assert (lost.returncode, b"running it again" in lost.stderr) == (1, True)
    first, second = (abe.cli.json("admin", "import", "staff.csv") for _ in range(2))
    Cli("ann")("login", stdin=first[0]["token"].encode())
    Cli("thief")("login", stdin=second[0]["token"].encode(), code=3)
    Cli("bob")("login", stdin=second[1]["token"].encode())
    assert abe.cli.json("admin", "import", "staff.csv") == []


def test_a_row_counts_once_however_many_grants_it_has(abe):
    rows = "".join(f"user{i},events,nurse,yes\n" for i in range(2501))
    abe.admin("import", "-", stdin=f"principal,authority,policy,publish\n{rows}".encode(), says="5002 grants")
