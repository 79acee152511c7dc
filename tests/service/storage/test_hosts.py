"""The databases that people really have: each works, or is refused at the start by its cause."""

import sqlite3
import time

import psycopg
import pytest
from sqlalchemy import inspect, select, text

from mallows_service.errors import BusyError, SetupError, UnavailableError
from mallows_service.settings import Settings
from mallows_service.storage.addresses import address_of
from mallows_service.storage.database import Database
from mallows_service.storage.migrate import open_database
from mallows_service.storage.sql import run
from mallows_service.storage.tables import metadata, users
from tests.helpers.calls import get, pick, post, prefer, rank, rate
from tests.helpers.postgres import PgBouncer, free_port
from tests.helpers.sample_files import load

LEFT_BEHIND = """
    SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
    UNION ALL SELECT statement FROM pg_prepared_statements
    UNION ALL SELECT name FROM pg_cursors WHERE name <> ''
"""


def use_everything(client):
    for number in range(7):  # psycopg would prepare a statement at its sixth use
        post(client, "/items", items=[{"item": "a", "title": str(number)}])
        rate(client, "ann", {"a": number, "b": 1})
        get(client, "/recommend/ann")
    prefer(client, "ann", "ab")
    rank(client, "ann", "ab")
    pick(client, "ann", "a", type="view")
    load(client.app.state.database, "user,item,rating\nbob,a,1\n")
    post(client, "/merges", **{"from": "bob", "into": "ann"})
    assert client.delete("/items/b").is_success
    assert client.delete("/users/ann").json() == {"removed": 3}


@pytest.mark.sqlite_only  # it brings its own Postgres
def test_a_poolers_other_clients_find_nothing_of_ours(postgres, environment, request):
    with PgBouncer(postgres, sessions=1) as pooler:
        url = environment["MALLOWS_DATABASE_URL"] = pooler.pooled(postgres.create_database())
        use_everything(request.getfixturevalue("client"))
        with psycopg.connect(url) as other:
            assert other.execute(LEFT_BEHIND).fetchall() == []


@pytest.mark.parametrize(("query", "keeps_plans"), [("", True), ("?pgbouncer=true", False)])
def test_plans_are_kept_in_a_session_of_our_own(postgres, query, keeps_plans):
    with Database(Settings(database_url=postgres.url() + query)) as database, database.query() as c:
        for _ in range(7):
            c.execute(text("SELECT 1"))
        assert bool(c.execute(text(LEFT_BEHIND)).all()) == keeps_plans


@pytest.mark.sqlite_only  # it brings its own Postgres
def test_a_database_that_is_published_takes_every_write(postgres, environment, request):
    url = environment["MALLOWS_DATABASE_URL"] = postgres.create_database()
    with psycopg.connect(url) as owner:
        owner.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    client = request.getfixturevalue("client")
    use_everything(client)
    with client.app.state.database.write() as connection:
        for table in reversed(metadata.sorted_tables):
            connection.execute(table.delete())
        connection.rollback()


def test_only_a_lock_timeout_is_busy(postgres):
    with open_database(Settings(database_url=postgres.create_database())) as database:
        with pytest.raises(UnavailableError, match="currval") as caught, database.write() as c:
            c.execute(text("SELECT currval('users_key_seq')"))  # a fault of the same class
        assert not isinstance(caught.value, BusyError)


@pytest.mark.parametrize("execute", [run, lambda connection, query: connection.execute(query)])
def test_a_transaction_that_idled_too_long_is_an_outage(postgres, execute):
    with open_database(Settings(database_url=postgres.create_database())) as database:
        with pytest.raises(UnavailableError), database.write() as connection:
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 1"))
            time.sleep(0.2)
            execute(connection, select(users))
        with database.write() as connection:
            execute(connection, select(users))


def test_several_hosts_are_tried_and_a_socket_is_reached(postgres):
    dead, live = f"127.0.0.1:{free_port()}", f"127.0.0.1:{postgres.port}"
    folder = str(postgres.folder)
    for url in (
        f"postgresql://mallows@{dead},{live}/postgres?target_session_attrs=read-write",
        f"postgresql+psycopg2://mallows@/postgres?host={dead}&host={live}",
        f"postgresql:///postgres?host={folder}&port={postgres.port}&user=mallows",
        f"postgres://mallows@{folder.replace('/', '%2F')}:{postgres.port}/postgres?pgbouncer=true",
    ):
        with Database(Settings(database_url=url)) as database, database.read() as connection:
            assert connection.scalar(text("SELECT current_user")) == "mallows"


def test_a_password_may_hold_what_a_url_should_not():
    address = address_of(Settings(database_url="postgresql://u:a/b?c#d%40e%@[::1]:6/d%20b"))
    expected = {"user": "u", "password": "a/b?c#d@e%", "host": "::1", "port": "6", "dbname": "d b"}
    assert address.items() >= expected.items()


@pytest.mark.parametrize(
    "url", ["mysql://u:secret@localhost/d", "secret", "sqlite://", "postgres://u:secret@/d?ssl=1"]
)
def test_an_unusable_url_is_refused_without_being_shown(url):
    with pytest.raises(SetupError, match="MALLOWS_DATABASE_URL") as caught:
        Database(Settings(database_url=url))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    "theirs",
    [
        "CREATE TABLE users (name text)",
        "CREATE TABLE events (name text)",
        "CREATE TABLE alembic_version AS SELECT '3f2a' AS version_num",
        "CREATE TABLE alembic_version AS SELECT '0001' AS version_num",
    ],
)
def test_another_applications_database_is_refused_and_left_alone(settings, theirs):
    with Database(settings) as database:
        with database.write() as connection:
            connection.execute(text(theirs))
        with pytest.raises(SetupError, match=r"another application.*of its own"):
            open_database(settings)
        with database.read() as connection:
            assert inspect(connection).get_table_names() == [theirs.split()[2]]


def test_a_schema_of_our_own_works_beside_another_application(postgres):
    url = postgres.create_database()
    with psycopg.connect(url) as owner:
        owner.execute("CREATE TABLE users (name text); CREATE TABLE alembic_version (x text)")
        owner.execute("CREATE ROLE lodger LOGIN; CREATE SCHEMA ours AUTHORIZATION lodger")
        owner.execute("ALTER ROLE lodger SET search_path = ours")
    with open_database(Settings(database_url=url.replace("mallows@", "lodger@"))) as database:
        assert load(database, "user,item,rating\nbob,a,1\n").stored == 1


def test_latin1_is_refused(postgres):
    url = postgres.create_database("ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(SetupError, match=r"encoding is LATIN1.*UTF8"):
        open_database(Settings(database_url=url))


def test_an_old_sqlite_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(SetupError, match=r"needs 3\.35"):
        open_database(Settings(data_dir=tmp_path))


def test_a_data_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="set MALLOWS_DATA_DIR"):
        open_database(Settings(data_dir=tmp_path / "file" / "store"))


@pytest.mark.parametrize("privilege", ["CREATE", "ALL"])
def test_a_postgres_role_that_may_not_create_tables_is_told_so(postgres, privilege):
    url, role = postgres.create_database(), f"without_{privilege.lower()}"
    with psycopg.connect(url) as owner:
        owner.execute(f"CREATE ROLE {role} LOGIN; REVOKE {privilege} ON SCHEMA public FROM PUBLIC")
    with pytest.raises(SetupError, match=r"Postgres refused: .*schema.* USAGE and CREATE"):
        open_database(Settings(database_url=url.replace("mallows@", f"{role}@")))
