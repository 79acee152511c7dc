"""The fastest way into each database for many rows of numbers."""

from typing import Any

import numpy as np
from sqlalchemy import Column, Connection, Insert, MetaData, Table, select

from mallows_service.imports.loader.spool import Rows

ROWS_A_STATEMENT = 240  # four columns of them stay under the oldest SQLite's 999 parameters
COPY_START, COPY_END = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"


def append_rows(connection: Connection, table: Table, rows: Rows) -> None:
    """Insert rows that are new. Each of their fields has the name and the width of a column."""
    names = rows.dtype.names or ()
    target = f"{table.name} ({', '.join(names)})"
    if len(rows):
        driver = connection.connection.driver_connection
        (_insert if connection.dialect.name == "sqlite" else _copy)(driver, target, names, rows)


def upsert_rows(connection: Connection, statement: Insert, rows: Rows) -> int:
    """Run an upsert for these rows in their order, and return how many it wrote."""
    table, names = statement.table, rows.dtype.names or ()
    columns = (Column(name, table.c[name].type) for name in names)
    incoming = Table("incoming", MetaData(), *columns, prefixes=["TEMPORARY"])
    incoming.create(connection)
    append_rows(connection, incoming, rows)
    # Postgres locks, and so writes, each row that an upsert meets, even one that stays the same.
    same = select(table.c.user_key).where(*(table.c[n] == incoming.c[n] for n in names))
    source = select(incoming).where(same.scalar_subquery().is_(None))
    written = connection.execute(
        statement.from_select(names, source), execution_options={"preserve_rowcount": True}
    ).rowcount
    incoming.drop(connection)
    return written


def _insert(driver: Any, target: str, names: tuple[str, ...], rows: Rows) -> None:
    values: list[Any] = [None] * (len(rows) * len(names))
    for place, name in enumerate(names):
        values[place :: len(names)] = rows[name].tolist()
    row, step = f"({','.join('?' * len(names))})", ROWS_A_STATEMENT * len(names)
    for start in range(0, len(values), step):
        some = values[start : start + step]
        # OR FAIL spares SQLite a journal for each statement; we undo the whole transaction.
        sql = f"INSERT OR FAIL INTO {target} VALUES {','.join([row] * (len(some) // len(names)))}"
        driver.execute(sql, some)


def _copy(driver: Any, target: str, names: tuple[str, ...], rows: Rows) -> None:
    """In binary COPY a row is its number of fields, then each one's size and big-endian bytes."""
    layout: list[tuple[str, Any]] = [("fields", ">i2")]
    for name in names:
        layout += [(f"size of {name}", ">i4"), (name, rows.dtype[name].newbyteorder(">"))]
    packed = np.empty(len(rows), layout)
    packed["fields"] = len(names)
    for name in names:
        packed[f"size of {name}"], packed[name] = rows.dtype[name].itemsize, rows[name]
    with driver.cursor().copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
        copy.write(COPY_START + packed.tobytes() + COPY_END)
