"""The fastest way to move rows of numbers into each database and out of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sqlalchemy import Connection, Table

from mallows_service.storage.rows import Rows, row_type
from mallows_service.storage.sql import listed

ROWS_A_STATEMENT = 500
COPY_START, COPY_END = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
POSTGRES_TYPES = {"i": "bigint", "f": "float8"}


def append_rows(connection: Connection, table: Table, rows: Rows) -> None:
    """Insert rows that are new. They have a field for each column, of the column's width."""
    if not len(rows):
        return
    names = row_type(table).names or ()
    target, cursor = f"{table.name} ({', '.join(names)})", connection.connection.cursor()
    if connection.dialect.name == "sqlite":
        for marks, values in _as_values(rows, names):
            # OR FAIL spares SQLite a journal for each statement; we undo the whole transaction.
            cursor.execute(f"INSERT OR FAIL INTO {target} VALUES {marks}", values)
    else:
        with cursor.copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
            copy.write(_as_copy(rows, names))


def delete_like(connection: Connection, table: Table, rows: Rows, *names: str) -> None:
    """Delete what agrees with any of these rows in the named columns, which lead an index."""
    if not len(rows):
        return
    cursor, columns = connection.connection.cursor(), ", ".join(names)
    if connection.dialect.name == "sqlite":
        sql = f"DELETE FROM {table.name} WHERE ({columns}) = ({','.join('?' * len(names))})"
        cursor.executemany(sql, rows[list(names)].tolist())
    else:
        source, arrays = _as_arrays(rows, names)
        cursor.execute(
            f"DELETE FROM {table.name} WHERE ({columns}) IN (SELECT * FROM {source})", arrays
        )


def rows_like(
    connection: Connection, table: Table, rows: Rows, *names: str, where: str = "true"
) -> Rows:
    """What agrees with these distinct rows in the named columns: `user_key`, and the next of an
    index. It takes one look-up a row, however much their users have stored."""
    name = table.name
    if "origin" in names:  # its index is partial, and SQLite would rather scan the user's rows
        where += " AND origin <> 0"
        name += f" INDEXED BY ix_{name}_origin" if connection.dialect.name == "sqlite" else ""
    if len(rows) > ROWS_A_STATEMENT:  # most users of an import have nothing stored
        rows = rows[np.isin(rows["user_key"], _users_with_rows(connection, name, rows, where))]
    dtype = row_type(table)
    if not len(rows):
        return np.empty(0, dtype)
    columns = ", ".join(dtype.names or ())
    agree = " AND ".join(f"{column} = given.column{at}" for at, column in enumerate(names, 1))
    # CROSS JOIN and OFFSET keep each planner from scanning the table instead.
    if connection.dialect.name == "sqlite":
        cursor, found = connection.connection.cursor(), list[Any]()
        for marks, values in _as_values(rows, names):
            source = f"(VALUES {marks}) AS given CROSS JOIN {name}"
            cursor.execute(f"SELECT {columns} FROM {source} WHERE {agree} AND {where}", values)
            found += cursor.fetchall()
    else:
        source, arrays = _as_arrays(rows, names)
        look_up = f"SELECT {columns} FROM {name} WHERE {agree} AND {where} OFFSET 0"
        cursor = connection.connection.cursor(binary=True)
        cursor.execute(f"SELECT {columns} FROM {source}, LATERAL ({look_up}) AS found", arrays)
        found = list(cursor.fetchall())
    return np.fromiter(found, dtype, len(found))


def _users_with_rows(connection: Connection, table: str, rows: Rows, where: str) -> list[int]:
    keys = listed(np.unique(rows["user_key"]).tolist())
    if connection.dialect.name == "sqlite":
        source = "(SELECT value AS given FROM json_each(?))"
    else:
        source = "(SELECT json_array_elements_text(%s)::bigint AS given) AS keys"
    first = f"SELECT 1 FROM {table} WHERE user_key = given AND {where} LIMIT 1"
    query = f"SELECT given FROM {source} WHERE ({first}) IS NOT NULL"
    return list(connection.exec_driver_sql(query, (keys,)).scalars().all())


def _as_values(rows: Rows, names: tuple[str, ...]) -> Iterator[tuple[str, list[Any]]]:
    """SQLite's VALUES for a few hundred rows at a time, with their parameters."""
    values: list[Any] = [None] * (len(rows) * len(names))
    for place, name in enumerate(names):
        values[place :: len(names)] = rows[name].tolist()
    row, step = f"({','.join('?' * len(names))})", ROWS_A_STATEMENT * len(names)
    for start in range(0, len(values), step):
        some = values[start : start + step]
        yield ",".join([row] * (len(some) // len(names))), some


def _as_arrays(rows: Rows, names: tuple[str, ...]) -> tuple[str, list[str]]:
    """A Postgres table of these rows, with columns named as SQLite's are, and its parameters."""
    arrays = ", ".join(f"%s::{POSTGRES_TYPES[rows.dtype[name].kind]}[]" for name in names)
    columns = ", ".join(f"column{at}" for at in range(1, len(names) + 1))
    literals = [f"{{{listed(rows[name].tolist())[1:-1]}}}" for name in names]
    return f"unnest({arrays}) AS given({columns})", literals


def _as_copy(rows: Rows, names: tuple[str, ...]) -> bytes:
    """In binary COPY a row is its number of fields, then each one's size and big-endian bytes."""
    layout: list[tuple[str, Any]] = [("fields", ">i2")]
    for name in names:
        layout += [(f"size of {name}", ">i4"), (name, rows.dtype[name].newbyteorder(">"))]
    packed = np.empty(len(rows), layout)
    packed["fields"] = len(names)
    for name in names:
        packed[f"size of {name}"], packed[name] = rows.dtype[name].itemsize, rows[name]
    return COPY_START + packed.tobytes() + COPY_END
