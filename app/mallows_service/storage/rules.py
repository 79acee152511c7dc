"""The rules that every writer of statements follows, be it a request or an import.

In one transaction, and in this order, which keeps Postgres free of deadlocks:
`touch_users`, `ensure_items`, the inserts, `check_user_limit`, `count_changes`.
"""

import secrets
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

from sqlalchemy import Connection, Select, Table, bindparam, func, or_, select, update

from mallows_service.errors import InvalidError
from mallows_service.storage.sql import Upsert, among, insert_columns, listed, run, upsert
from mallows_service.storage.tables import catalogue, changes, items, users

CHANGE_SLOTS = 32


def touch_users(connection: Connection, ids: Iterable[str]) -> dict[str, int]:
    """The keys of these users, who are created if new, locked, and given a new version."""
    ordered = sorted(set(ids))
    if ordered:
        statement = _user_upsert(connection.dialect.name)
        insert_columns(connection, statement, id=ordered, version=[new_version()] * len(ordered))
    return keys_of(connection, users, ordered)


def ensure_items(connection: Connection, ids: Iterable[str]) -> dict[str, int]:
    """The keys of these items, which are created if new."""
    wanted = dict.fromkeys(ids)
    keys = keys_of(connection, items, wanted)
    if new := [item for item in wanted if item not in keys]:
        version = next_catalogue_version(connection)
        statement = _item_insert(connection.dialect.name)
        insert_columns(connection, statement, id=new, version=[version] * len(new))
        keys |= keys_of(connection, items, new)
    return keys


@cache
def newest_wins(dialect: str, table: Table) -> Upsert:
    """An INSERT into `ratings` or `rankings` that never replaces a newer row.

    At equal times the later write wins. A row that would stay the same is not counted as written.
    Postgres refuses a statement that holds the same row twice, so drop repeats first.
    """
    statement = upsert(dialect, table)
    new = statement.excluded
    identity = [column for column in table.c if column.name.endswith("_key")]
    values = [column.name for column in table.c if not column.name.endswith("key")]
    differs = or_(*(new[name] != table.c[name] for name in values))
    return statement.on_conflict_do_update(
        index_elements=identity,
        set_={name: new[name] for name in values},
        where=(new.timestamp >= table.c.timestamp) & differs,
    )


def check_user_limit(
    connection: Connection, table: Table, user_keys: Collection[int], limit: int
) -> None:
    """Refuse, after the insert, to leave any of these users with more than `limit` rows."""
    query = _user_over_limit(connection.dialect.name, table)
    for (user,) in run(connection, query, keys=listed(list(user_keys)), most=limit).fetchall():
        kind = table.name.replace("_", " ")
        raise InvalidError(
            f"user {user!r} would have more than {limit} {kind} (MALLOWS_MAX_USER_PREFERENCES)"
        )


def count_changes(connection: Connection, count: int) -> None:
    if count:
        slot = secrets.randbelow(CHANGE_SLOTS)
        run(connection, _change_upsert(connection.dialect.name), slot=slot, count=count)


def total_changes(connection: Connection) -> int:
    """How many statements were ever stored, replaced or removed. It never falls."""
    return int(connection.scalar(select(func.sum(changes.c["count"]))) or 0)


def exclude_writers(connection: Connection) -> None:
    """Wait for other writers of statements and hold new ones off, as SQLite always does."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("LOCK TABLE users IN EXCLUSIVE MODE")


def new_version() -> int:
    return secrets.randbits(62) + 1


def next_catalogue_version(connection: Connection) -> int:
    """The version for items that change now. Its row lock makes versions commit in order."""
    statement = update(catalogue).values(version=catalogue.c.version + 1)
    version: int = connection.execute(statement.returning(catalogue.c.version)).scalar_one()
    return version


def keys_of(connection: Connection, table: Table, ids: Collection[str]) -> dict[str, int]:
    """The keys of those `users` or `items` that exist."""
    query = _keys(connection.dialect.name, table)
    return dict(run(connection, query, ids=listed(list(ids))).fetchall())


# Building a statement takes longer than running it, so those of every request are built once.


@cache
def _keys(dialect: str, table: Table) -> Select[Any, Any]:
    return select(table.c.id, table.c["key"]).where(among(dialect, table.c.id, "ids"))


@cache
def _user_upsert(dialect: str) -> Upsert:
    statement = upsert(dialect, users)
    return statement.on_conflict_do_update(
        index_elements=[users.c.id], set_={"version": statement.excluded.version}
    )


@cache
def _item_insert(dialect: str) -> Upsert:
    return upsert(dialect, items).on_conflict_do_nothing()


@cache
def _change_upsert(dialect: str) -> Upsert:
    statement = upsert(dialect, changes)
    total = changes.c["count"] + statement.excluded["count"]
    return statement.on_conflict_do_update(index_elements=[changes.c.slot], set_={"count": total})


@cache
def _user_over_limit(dialect: str, table: Table) -> Select[Any]:
    rows = select(func.count()).where(table.c.user_key == users.c["key"]).scalar_subquery()
    return select(users.c.id).where(
        among(dialect, users.c["key"], "keys"), rows > bindparam("most")
    )
