"""Removing statements, users and items, and whatever would be left pointing at them."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, update

from mallows_service.errors import NotFoundError
from mallows_service.schemas.kinds import KINDS, RANKINGS, Kind
from mallows_service.storage import labels
from mallows_service.storage.counts import count_changes
from mallows_service.storage.database import Database
from mallows_service.storage.filters import matching
from mallows_service.storage.scrubbing import mark_for_rewriting
from mallows_service.storage.sql import among, listed
from mallows_service.storage.tables import (
    STATEMENTS,
    catalogue,
    items,
    ranked_items,
    rankings,
    users,
)


def remove_statements(
    database: Database, kinds: Collection[Kind], user: str, item: str | None = None
) -> int:
    """Remove a user's statements of these kinds, or only what they say about one item."""
    with database.write() as connection:
        labels.lock_user(connection, user)
        return remove_within(connection, kinds, user, item)


def erase_user(database: Database, user: str) -> int:
    with database.write() as connection:
        labels.lock_user(connection, user)
        removed = remove_within(connection, KINDS.values(), user, None)
        if database.is_sqlite:  # even if nothing was left, for what they had removed before
            mark_for_rewriting(connection)
    if database.is_sqlite:
        database.scrubber.scrub()
    return removed


def remove_item(database: Database, item: str) -> int:
    """Remove an item and all that was said of it. In a top list it leaves an unknown place."""
    with database.write() as connection:
        labels.exclude_writers(connection)
        version = labels.next_catalogue_version(connection)
        if not labels.keys_of(connection, items, [item]):
            raise NotFoundError(f"there is no item {item!r}")
        removed = remove_within(connection, KINDS.values(), None, item)
        connection.execute(delete(items).where(items.c.id == item))
        connection.execute(update(catalogue).values(last_removal=version))
    return removed


def remove_within(
    connection: Connection, kinds: Collection[Kind], user: str | None, item: str | None
) -> int:
    """Returns how many statements are gone or, being rankings, are shorter."""
    owners = set() if user is None else set(labels.keys_of(connection, users, [user]).values())
    whole = shortened = 0
    for kind in kinds:
        table = ranked_items if kind is RANKINGS else STATEMENTS[kind.name]
        statement = delete(table).where(*matching(table, user, item)).returning(table.c.user_key)
        keys = list(connection.scalars(statement))
        owners.update(keys)
        if kind is RANKINGS:
            shortened = len(set(keys))
        else:
            whole += len(keys)

    def theirs(key: ColumnElement[int]) -> ColumnElement[bool]:
        return among(connection.dialect.name, key, "keys")

    def drop_empty(table: Table, key: ColumnElement[int], holders: Collection[Table]) -> int:
        empty = (~exists().where(holder.c.user_key == key) for holder in holders)
        return connection.execute(delete(table).where(theirs(key), *empty), parameters).rowcount

    # A ranking exists only while it has items, and a user only while they have statements.
    parameters = {"keys": listed(list(owners))}
    emptied = drop_empty(rankings, rankings.c.user_key, [ranked_items])
    drop_empty(users, users.c["key"], STATEMENTS.values())
    touch = update(users).where(theirs(users.c["key"])).values(version=labels.new_version())
    connection.execute(touch, parameters)
    count_changes(connection, whole + shortened, rows=-whole - emptied)
    return whole + shortened
