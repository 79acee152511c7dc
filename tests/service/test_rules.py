import pytest
from sqlalchemy import select

from mallows_service.errors import InvalidError
from mallows_service.schemas.items import NewItem
from mallows_service.storage import rules
from mallows_service.storage.items import store_items
from mallows_service.storage.sql import Clock, insert_columns
from mallows_service.storage.tables import items, ratings


def rate(connection, rating, timestamp):
    user = rules.touch_users(connection, ["ann"])["ann"]
    item = rules.ensure_items(connection, ["007"])["007"]
    statement = rules.newest_wins(connection.dialect.name, ratings)
    columns = {"user_key": [user], "item_key": [item], "rating": [rating], "timestamp": [timestamp]}
    written = insert_columns(connection, statement, **columns).rowcount
    rules.count_changes(connection, written)
    return user


def test_only_newer_and_different_rows_count_as_changes(database):
    with database.write() as connection:
        for rating, timestamp in [(1, 10), (2, 9), (1, 10), (0.1 + 0.2, 10)]:
            user = rate(connection, rating, timestamp)
        assert connection.scalar(select(ratings.c.rating)) == 0.1 + 0.2
        assert rules.total_changes(connection) == 2
        rules.check_user_limit(connection, ratings, [user], 1)
        with pytest.raises(InvalidError, match="'ann' would have more than 0 ratings"):
            rules.check_user_limit(connection, ratings, [user], 0)


def test_items_keep_the_fields_that_are_left_out(database):
    with database.write() as connection:
        first = NewItem(item="a", title="Été", hidden=True, attributes={"x": [1, "\0"]})
        assert store_items(connection, [first, NewItem(item="b")]) == (2, 0)
        assert store_items(connection, [NewItem(item="a", tags=["t"]), NewItem(item="b")]) == (0, 1)
        row = connection.execute(select(items).where(items.c.id == "a")).one()
    assert row[2:6] == ("Été", ["t"], True, {"x": [1, "\0"]})


def test_the_clock_gives_unix_seconds(database):
    import time

    with database.read() as connection:
        assert connection.scalar(select(Clock())) == pytest.approx(time.time(), abs=30)


def test_the_app_starts(client):
    assert client.get("/nowhere").json()["status"] == 404
