"""Running totals of statements, which are cheap to ask for however large the store is."""

import secrets
from functools import cache

from sqlalchemy import Connection, func, select

from mallows_service.storage.sql import Upsert, run, upsert
from mallows_service.storage.tables import changes

SLOTS = 32


def total_changes(connection: Connection) -> int:
    """How many statements were ever stored, replaced or removed. It never falls."""
    return int(connection.scalar(select(func.sum(changes.c["count"]))) or 0)


def total_rows(connection: Connection) -> int:
    """How many statements are stored now. A ranking is one."""
    return int(connection.scalar(select(func.sum(changes.c.rows))) or 0)


def count_changes(connection: Connection, count: int, rows: int = 0) -> None:
    """`rows` is by how many statements the store grew, or shrank if it is negative."""
    if count:
        statement = _addition(connection.dialect.name)
        run(connection, statement, slot=secrets.randbelow(SLOTS), count=count, rows=rows)


@cache
def _addition(dialect: str) -> Upsert:
    statement = upsert(dialect, changes)
    totals = {name: changes.c[name] + statement.excluded[name] for name in ("count", "rows")}
    return statement.on_conflict_do_update(index_elements=[changes.c.slot], set_=totals)
