import re
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import event, select, text

from mallows_service.errors import SetupError, UnavailableError
from mallows_service.storage.counts import total_rows
from mallows_service.storage.database import Database
from mallows_service.storage.labels import exclude_writers, lock_user
from mallows_service.storage.migrate import open_database
from mallows_service.storage.reading.one_user import OF_USER
from mallows_service.storage.sql import Clock
from mallows_service.storage.tables import catalogue, metadata
from tests.helpers.calls import get, ids, prefer, problem, rate

A_RATING = {"ratings": [{"user": "bob", "item": "b", "rating": 1}]}


def test_the_migrations_build_the_tables_that_the_code_uses(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_the_upgrade_mends_times_in_the_future_and_keeps_the_order_of_votes(settings, request):
    config = Config()
    config.set_main_option("script_location", "mallows_migrations:")
    with Database(settings) as database, database.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        for rows in (
            "users (id, version) VALUES ('ann', 1)",
            "items (id, version) VALUES ('a', 0), ('b', 0), ('c', 0)",
            "ratings VALUES (1, 1, 5, 4e9)",
            "comparisons VALUES (1, 1, 1, 2, 4.1e9), (2, 1, 2, 1, 4e9), (4, 1, 3, 1, 5)",
            "comparisons VALUES (3, 1, 1, 3, 5)",
            "changes VALUES (7, 9)",
        ):
            connection.execute(text(f"INSERT INTO {rows}"))
    client, database = map(request.getfixturevalue, ("client", "database"))
    votes = get(client, "/comparisons")["comparisons"]
    assert [vote["winner"] + vote["loser"] for vote in votes] == ["ac", "ca", "ba", "ab"]
    assert prefer(client, "ann", "ab", timestamp=4.1e9)["stored"] == 0
    assert rate(client, "ann", {"a": 1}, timestamp=time.time())["stored"] == 1
    with database.read() as connection:
        assert total_rows(connection) == 5


def test_several_processes_can_start_on_an_empty_database(mallows, environment):
    del environment["MALLOWS_ADMIN_KEY"], environment["MALLOWS_API_KEY"]
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: mallows("keys", "show"), range(3)))
    assert [run.stderr for run in runs] == [""] * 3
    assert len({run.stdout for run in runs}) == 1
    assert "MALLOWS_ADMIN_KEY=mallows_admin_" in runs[0].stdout


def test_a_newer_database_is_refused_by_name(database, settings):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SetupError, match=r"revision '9999', from a newer version"):
        open_database(settings)


def test_a_read_sees_one_snapshot(database):
    with database.read() as reader:
        before = reader.scalar(select(catalogue.c.version))
        with database.write() as writer:
            writer.execute(catalogue.update().values(version=before + 1))
        assert reader.scalar(select(catalogue.c.version)) == before


def test_the_clock_gives_unix_seconds(database):
    with database.query() as connection:
        assert connection.scalar(select(Clock())) == pytest.approx(time.time(), abs=30)


@pytest.mark.sqlite_only
def test_reading_one_user_scans_no_table(database):
    with database.query() as connection:
        plan = connection.execute(text(f"EXPLAIN QUERY PLAN {OF_USER}"), {"user": "ann"}).all()
    assert not re.search(r"SCAN (users|items|ratings|compar|rank|event)", str(plan))


def test_a_lock_gives_writers_a_503_and_holds_up_no_read(environment, request):
    environment["MALLOWS_LOCK_TIMEOUT"] = "0.5"
    client, database = map(request.getfixturevalue, ("client", "database"))
    rate(client, "ann", {"a": 1})
    with database.write() as connection, ThreadPoolExecutor(60) as pool:
        exclude_writers(connection)
        writes = [pool.submit(client.post, "/ratings", json=A_RATING) for _ in range(10)]
        writes += [pool.submit(client.delete, "/users/ann") for _ in range(50)]
        assert ids(get(client, "/recommend/bob")) == ["a"]
        assert get(client, "/ratings")["total"] == 1
        for write in writes:
            assert "busy" in problem(write.result(), 503)
            assert int(write.result().headers["retry-after"]) > 0
    assert rate(client, "bob", {"b": 1})["stored"] == 1


@pytest.mark.sqlite_only  # it brings its own Postgres, by the short form of the URL
def test_a_postgres_outage_gives_503s_and_heals(postgres, environment, request):
    environment["MALLOWS_DATABASE_URL"] = postgres.create_database().replace("ql:", ":")
    client = request.getfixturevalue("client")
    rate(client, "ann", {"a": 1})
    postgres.stop()
    try:
        for reply in client.get("/recommend/bob"), client.post("/ratings", json=A_RATING):
            assert problem(reply, 503) == "the database cannot be reached"
    finally:
        postgres.start()
    assert ids(get(client, "/recommend/bob")) == ["a"]
    postgres.stop()
    postgres.start()
    assert rate(client, "bob", {"b": 1})["stored"] == 1


@pytest.mark.sqlite_only
def test_a_full_database_is_an_outage(database):
    event.listen(
        database.engine, "checkout", lambda raw, *_: raw.execute("PRAGMA max_page_count = 1")
    )
    with pytest.raises(UnavailableError, match="full") as caught, database.write() as connection:
        connection.execute(text("INSERT INTO secrets VALUES ('big', zeroblob(1000000))"))
    assert isinstance(caught.value.__cause__, sqlite3.OperationalError)


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        (
            "mallows_service.schemas.lists, mallows_service.schemas.kinds",
            {"fastapi", "sqlalchemy", "numpy"},
        ),
        ("mallows_service.cli", {"fastapi", "sqlalchemy", "numba"}),
    ],
)
def test_light_modules_stay_light(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not unwanted.intersection(loaded)


@pytest.mark.sqlite_only  # it brings its own Postgres
def test_a_locked_user_holds_up_nobody_else_on_postgres(postgres, environment, request):
    environment["MALLOWS_DATABASE_URL"] = postgres.create_database()
    environment["MALLOWS_LOCK_TIMEOUT"] = "30"
    client, database = map(request.getfixturevalue, ("client", "database"))
    rate(client, "bob", {"a": 1, "b": 2})
    with ThreadPoolExecutor(20) as pool:
        with database.write() as connection:
            lock_user(connection, "bob")
            held = [pool.submit(rate, client, "bob", {"b": 1}) for _ in range(10)]
            for users in "cdefg", "hijkl":
                others = [pool.submit(rate, client, user, {"a": 1}) for user in users]
                assert [other.result(20)["stored"] for other in others] == [1] * 5
            assert not any(write.done() for write in held)
        assert [write.result()["received"] for write in held] == [1] * 10
