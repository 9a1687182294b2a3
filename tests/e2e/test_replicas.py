"""Several servers on one database."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import Cli, Daemon, Server, new_database, only_on_postgres, run, sql, wait_until

SIGN = ("sign", "--authority", "release", "-")


@pytest.fixture
def replica(server, start):
    """It has only the settings and the seal key."""
    Path("replica").mkdir()
    shutil.copy("server/seal.key", "replica")
    Path("replica/server.toml").write_text(
        server.settings.read_text().replace('"portcullis.db"', '"../server/portcullis.db"')
    )
    return start(Server, "replica")


def through(user, *servers):
    """A copy of the profile that uses these servers."""
    copy = Path(f"{user.profile}-{len(list(Path(user.profile).parent.iterdir()))}")
    shutil.copytree(user.profile, copy)
    addresses = ",".join(server.address for server in servers)
    lines = (copy / "profile.toml").read_text().splitlines()
    (copy / "profile.toml").write_text(
        "\n".join(f'server = "{addresses}"' if x.startswith("server") else x for x in lines)
    )
    return Cli(copy)


def race(*attempts):
    with ThreadPoolExecutor(len(attempts)) as pool:
        return list(pool.map(lambda attempt: attempt[0].attempt(*attempt[1:]), attempts))


def test_a_change_on_one_holds_on_all_at_once(server, replica, ann):
    there = through(ann, replica)
    for _ in range(5):
        there(*SIGN)
        server.admin("ungrant", "ann@example.org", "--authority", "release")
        there(*SIGN, code=3)
        server.admin("grant", "ann@example.org", "--authority", "release")
    there(*SIGN)
    server.admin("user", "revoke", "ann@example.org")
    there(*SIGN, code=3)


def test_racing_replicas_make_one_authority_one_key_and_one_chain(server, replica, ann):
    admins = [server.cli, through(server.cli, replica)] * 5
    results = race(*[(admin, "admin", "authority", "create", "gpv", "--scheme", "ibe-gpv") for admin in admins])
    assert sorted(result.returncode for result in results) == [0] + [1] * 9
    server.admin("grant", "ann@example.org", "--authority", "gpv", "--identity", "*@example.org")
    users = [ann, through(ann, replica)] * 5
    for number in range(5):
        get = ("key", "get", "--authority", "gpv", "--identity", f"{number}@example.org", "-o", "-")
        results = race(*[(user, *get) for user in users])
        assert {result.returncode for result in results} == {0}
        assert len({result.stdout for result in results}) == 1
    control = race(*[(user, "key", "get", "--authority", "mail", "-o", "-") for user in users])
    assert len({result.stdout for result in control}) == 10
    server.admin("audit", "verify")
    assert sum(record["action"] == "key.issue" for record in server.audit()) == 60


def test_clients_get_every_address_and_fail_over(server, replica):
    server.restart(addresses=f"{server.address}, {replica.address}")
    first = server.holder("first", "release")
    token = server.admin("user", "add", "second")
    server.kill()
    first(*SIGN)
    Cli("second")("login", stdin=token)
    replica.kill()
    first(*SIGN, code=4, says=replica.address)


def test_replicas_with_given_settings_set_up_one_installation(start):
    Path("given").mkdir()
    Path("given/seal.key").write_text("A" * 43 + "=")
    database = new_database() or ("", "portcullis.db")
    Path("given/server.toml").write_text(f'database = "{database[1]}"\nmetrics_listen = ""\nlisten = "127.0.0.1:0"')
    serve = ("portcullis-server", "run", "--dir", "given")
    run(*serve, code=1)
    first, second = (start(Daemon, *serve, "--set-up-database") for _ in range(2))
    admin = Cli("profiles/admin")
    admin("login", stdin=run("portcullis-server", "recover-admin", "--dir", "given", "--address", first.address))
    through(admin, second)("admin", "audit", "verify")


@only_on_postgres
def test_status_and_a_metric_tell_of_a_replica_that_has_stopped(server, replica):
    def replicas_known():
        with server.database() as db:
            db.execute("SELECT count(*) FROM heartbeats")
            return db.fetchone()[0]

    wait_until(lambda: replicas_known() == 2)
    replica.kill()
    wait_until(lambda: server.metrics()["replicas_absent"] == 1, 30)
    server.cli("status", says=f":{replica.address.split(':')[1]}); `replicas`")


@only_on_postgres
def test_only_setting_up_needs_the_right_to_create_tables(start):
    location = new_database()[1]
    role = location.rsplit("/", 1)[1]
    with sql(location) as db:
        db.execute(f"CREATE ROLE {role} LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        init = (
            "portcullis-server",
            "init",
            "--dir",
            "limited",
            "--name",
            "localhost",
            "--database",
            f"{location}?user={role}",
        )
        run(*init, code=1, says="CREATE on the schema")
        db.execute(f"GRANT CREATE ON SCHEMA public TO {role}")
        run(*init)
        db.execute(f"REVOKE CREATE ON SCHEMA public FROM {role}")
    settings = Path("limited/server.toml")
    settings.write_text(settings.read_text().replace("127.0.0.1:8471", ""))
    start(Server, "limited").admin("authority", "create", "mail", "--scheme", "ibe")
