"""Stored statements in the engine's form: one user's for a request, everyone's for a fit."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from sqlalchemy import Connection, Select, Table, func, select, text

from mallows.data.statements import Comparisons, Placements, Ratings, Statements
from mallows.numerics.arrays import Array, Ints
from mallows_service.storage.database import Database
from mallows_service.storage.sql import run, stream
from mallows_service.storage.tables import (
    comparisons,
    items,
    ranked_items,
    rankings,
    ratings,
    users,
)

PLACES = ranked_items.join(rankings, rankings.c.user_key == ranked_items.c.user_key)

RATING, COMPARISON, PLACEMENT = range(3)
KIND, ITEM, LOSER, VALUE, TOP, TIME = range(6)
OF_USER = text(f"""
    WITH owner AS (SELECT key FROM users WHERE id = :user)
    SELECT {RATING} AS kind, (SELECT id FROM items WHERE key = item_key) AS item,
        CAST(NULL AS text) AS loser, rating AS value, CAST(NULL AS boolean) AS top,
        timestamp AS time
    FROM ratings WHERE user_key = (SELECT key FROM owner)
    UNION ALL
    SELECT {COMPARISON}, (SELECT id FROM items WHERE items.key = winner_key),
        (SELECT id FROM items WHERE items.key = loser_key), key, NULL, timestamp
    FROM comparisons WHERE user_key = (SELECT key FROM owner)
    UNION ALL
    SELECT {PLACEMENT}, (SELECT id FROM items WHERE key = item_key), NULL, place, top, timestamp
    FROM ranked_items JOIN rankings USING (user_key) WHERE user_key = (SELECT key FROM owner)
""")


def read_snapshot(database: Database) -> Statements:
    """All statements as of one moment, streamed into arrays of 24 bytes a rating."""
    with database.read() as connection:
        user_keys, user_ids = _labels(connection, users)
        item_keys, item_ids = _labels(connection, items)

        def columns(query: Select[*tuple[Any, ...]]) -> list[Array]:
            return _stream(connection, query, user_keys, item_keys)

        places = select(ranked_items, rankings.c.top, rankings.c.timestamp).select_from(PLACES)
        compared = select(*comparisons.c[1:]).order_by(comparisons.c["key"])
        kinds = (
            Ratings(*columns(select(ratings))),
            Comparisons(*columns(compared)),
            Placements(*columns(places)),
        )
    return Statements.from_codes(user_ids, item_ids, *kinds)


def read_user(connection: Connection, user: str) -> Statements:
    """One user's statements. A single query, so it needs no transaction to be consistent."""
    rows: list[list[Any]] = [[], [], []]
    for kind, alike in groupby(run(connection, OF_USER, user=user).fetchall(), itemgetter(KIND)):
        rows[kind] += alike

    def columns(kind: int, *wanted: int) -> list[Sequence[Any]]:
        if not (chosen := rows[kind]):
            return []
        if kind == COMPARISON:  # their value is their key, which orders those of equal time
            chosen.sort(key=itemgetter(VALUE))
        return [[user] * len(chosen), *(list(map(itemgetter(at), chosen)) for at in wanted)]

    return Statements.from_labels(
        ratings=columns(RATING, ITEM, VALUE, TIME),
        comparisons=columns(COMPARISON, ITEM, LOSER, TIME),
        placements=columns(PLACEMENT, ITEM, VALUE, TOP, TIME),
    )


def _labels(connection: Connection, table: Table) -> tuple[Ints, list[str]]:
    rows = connection.execute(select(table.c["key"], table.c.id).order_by(table.c["key"])).all()
    return np.array([row[0] for row in rows], np.int64), [row[1] for row in rows]


def _stream(
    connection: Connection, query: Select[*tuple[Any, ...]], user_keys: Ints, item_keys: Ints
) -> list[Array]:
    """The query's columns, with each key replaced by its position among the sorted keys."""
    names = query.selected_columns.keys()
    count = connection.scalar(select(func.count()).select_from(query.order_by(None).subquery()))
    arrays = [np.empty(count or 0, np.int32 if n.endswith("_key") else np.float64) for n in names]
    row_type = np.dtype([(name, np.float64) for name in names])
    start = 0
    for rows in stream(connection, query):
        chunk = np.fromiter(rows, row_type, len(rows))
        for name, array in zip(names, arrays, strict=True):
            values = chunk[name]
            if name.endswith("_key"):
                keys = user_keys if name == "user_key" else item_keys
                values = np.searchsorted(keys, values.astype(np.int64))
            array[start : start + len(rows)] = values
        start += len(rows)
    return arrays
