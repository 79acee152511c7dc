"""The whole store: at one moment for a fit, or a little at a time."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
from sqlalchemy import Connection, func, select

from mallows.data.content import Content
from mallows.data.kinds import NO_VOTER, Events
from mallows.data.statements import Statements
from mallows.numerics.arrays import Array
from mallows_service.storage.database import Database
from mallows_service.storage.reading.columns import (
    QUERIES,
    Labels,
    Query,
    as_statements,
    coded,
    fetch,
    labelled,
    of_users,
    read_labels,
)
from mallows_service.storage.rows import type_of
from mallows_service.storage.sql import listed, stream
from mallows_service.storage.tables import LABELS, event_types, items, users
from mallows_service.storage.users import COUNTS

TYPE = Events._fields.index("type")
CHUNK_USERS, CHUNK_ROWS = 2_000, 200_000


def read_snapshot(database: Database) -> Statements:
    """All statements as of one moment, streamed into arrays of 24 bytes a rating."""
    with database.read() as connection:
        labels = {table: read_labels(connection, table) for table in (users, items, event_types)}
        kinds = {name: _streamed(connection, query, labels) for name, query in QUERIES.items()}
    keys, types = labels[event_types]  # a type stays in its table after its last event is gone
    used = np.bincount(kinds["events"][TYPE], minlength=len(types)) > 0
    labels[event_types] = keys[used], list(compress(types, used))
    kinds["events"][TYPE] = (np.cumsum(used, dtype=np.int32) - 1)[kinds["events"][TYPE]]
    return as_statements(labels, kinds)


def read_everyone(database: Database) -> Iterator[Statements]:
    """Every user's statements, some whole users at a time, each lot as it stands when read."""
    last = 0
    while True:
        with database.read() as connection:
            following = select(users.c["key"], *COUNTS.values()).where(
                users.c["key"] > last, users.c.id != NO_VOTER
            )
            sizes = connection.execute(following.order_by(users.c["key"]).limit(CHUNK_USERS)).all()
            if not sizes:
                return
            totals = np.cumsum([sum(counts) for _, *counts in sizes])
            keys = [row[0] for row in sizes[: max(1, int(np.searchsorted(totals, CHUNK_ROWS)))]]
            rows = {
                name: fetch(connection, of_users(connection.dialect.name, name), keys=listed(keys))
                for name in QUERIES
            }
            some = labelled(connection, rows)
        yield some
        last = keys[-1]


def read_contents(connection: Connection) -> dict[str, Content]:
    rows = connection.execute(select(items.c.id, items.c.title, items.c.tags)).all()
    return {item: Content(title, tags) for item, title, tags in rows}


def _streamed(connection: Connection, query: Query, labels: Labels) -> list[Array]:
    dtype = type_of(query.selected_columns)
    count = connection.scalar(select(func.count()).select_from(query.order_by(None).subquery()))
    arrays = [
        np.empty(count or 0, np.int32 if n in LABELS else dtype[n]) for n in dtype.names or ()
    ]
    start = 0
    for rows in stream(connection, query):
        columns = coded(np.fromiter(rows, dtype, len(rows)), labels)
        for array, column in zip(arrays, columns, strict=True):
            array[start : start + len(rows)] = column
        start += len(rows)
    return arrays
