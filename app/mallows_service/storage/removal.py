"""Removing statements, users and items, and whatever would be left pointing at them."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, update

from mallows_service.errors import NotFoundError
from mallows_service.storage import rules
from mallows_service.storage.database import Database
from mallows_service.storage.filters import matching
from mallows_service.storage.sql import among, listed
from mallows_service.storage.tables import (
    catalogue,
    comparisons,
    items,
    ranked_items,
    rankings,
    ratings,
    users,
)

STATEMENTS = (ratings, comparisons, rankings)


def remove_statements(
    database: Database, tables: Collection[Table], user: str, item: str | None = None
) -> int:
    """Remove a user's statements of these kinds, or only what they say about one item."""
    with database.write() as connection:
        keys = rules.touch_users(connection, [user]).values()
        removed = 0
        for table in tables:
            if table is rankings:
                places = len(_delete(connection, ranked_items, user, item))
                removed += min(places, 1)
            else:
                removed += len(_delete(connection, table, user, item))
        _drop_empty(connection, keys)
        rules.count_changes(connection, removed)
    return removed


def erase_user(database: Database, user: str) -> int:
    return remove_statements(database, STATEMENTS, user)


def remove_item(database: Database, item: str) -> int:
    """Remove an item and all that was said of it. In a top list it leaves an unknown place."""
    with database.write() as connection:
        rules.exclude_writers(connection)
        version = rules.next_catalogue_version(connection)
        if not rules.keys_of(connection, items, [item]):
            raise NotFoundError(f"there is no item {item!r}")
        owners = [
            key
            for table in (ratings, comparisons, ranked_items)
            for key in _delete(connection, table, None, item)
        ]
        connection.execute(delete(items).where(items.c.id == item))
        connection.execute(update(catalogue).values(last_removal=version))
        touched = update(users).where(among(connection.dialect.name, users.c["key"], "keys"))
        connection.execute(touched.values(version=rules.new_version()), {"keys": listed(owners)})
        _drop_empty(connection, owners)
        rules.count_changes(connection, len(owners))
    return len(owners)


def _delete(connection: Connection, table: Table, user: str | None, item: str | None) -> list[int]:
    """The user key of each row that was deleted."""
    statement = delete(table).where(*matching(table, user, item)).returning(table.c.user_key)
    return list(connection.scalars(statement))


def _drop_empty(connection: Connection, user_keys: Collection[int]) -> None:
    """A ranking exists only while it has items, and a user only while they have statements."""

    def drop(table: Table, key: ColumnElement[int], holders: Collection[Table]) -> None:
        empty = (~exists().where(holder.c.user_key == key) for holder in holders)
        statement = delete(table).where(among(connection.dialect.name, key, "keys"), *empty)
        connection.execute(statement, {"keys": listed(list(user_keys))})

    drop(rankings, rankings.c.user_key, [ranked_items])
    drop(users, users.c["key"], STATEMENTS)
