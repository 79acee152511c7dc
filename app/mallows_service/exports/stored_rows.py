"""Everything that users stored, as the rows of an export."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Select, select

from mallows_service.imports.reader.cells.times import LAST_IN_SECONDS
from mallows_service.schemas.imports import Kind
from mallows_service.storage.tables import (
    comparisons,
    items,
    ranked_items,
    rankings,
    ratings,
    users,
)

COLUMNS: dict[Kind, tuple[str, ...]] = {
    "items": ("item", "title", "tags", "hidden", "attributes"),
    "ratings": ("user", "item", "rating", "timestamp"),
    "comparisons": ("user", "winner", "loser", "timestamp"),
    "rankings": ("user", "items", "top", "timestamp"),
}


def stored_rows(connection: Connection, kind: Kind) -> Iterator[Sequence[Any]]:
    """In an order that an import keeps, since the order of items and comparisons breaks ties."""
    rows = connection.execute(_query(kind), execution_options={"yield_per": 10_000})
    if kind == "items":
        yield from rows
    elif kind == "rankings":
        for (user, top, time), group in groupby(rows, itemgetter(0, 1, 2)):
            known = {place: item for *_, place, item in group}
            ordered = [known.get(p) for p in range(1, max(known) + 1)] if top else [*known.values()]
            yield user, ordered, top, _unmistakable(time)
    else:
        for user, first, second, time in rows:
            yield user, first, second, _unmistakable(time)


def _unmistakable(seconds: float) -> float | str:
    """A very small or large number could pass for another unit of time."""
    if not 1e8 <= seconds <= LAST_IN_SECONDS:
        return datetime.fromtimestamp(seconds, UTC).isoformat()
    return int(seconds) if seconds.is_integer() else seconds


def _query(kind: Kind) -> Select[*tuple[Any, ...]]:
    if kind == "items":
        return select(items.c.id, *items.c[COLUMNS[kind][1:]]).order_by(items.c["key"])
    if kind == "ratings":
        return (
            select(users.c.id, items.c.id, ratings.c.rating, ratings.c.timestamp)
            .join_from(users, ratings, ratings.c.user_key == users.c["key"])
            .join(items, ratings.c.item_key == items.c["key"])
            .order_by(users.c.id, ratings.c.item_key)
        )
    if kind == "comparisons":
        losers = items.alias()
        return (
            select(users.c.id, items.c.id, losers.c.id, comparisons.c.timestamp)
            .join_from(users, comparisons, comparisons.c.user_key == users.c["key"])
            .join(items, comparisons.c.winner_key == items.c["key"])
            .join(losers, comparisons.c.loser_key == losers.c["key"])
            .order_by(users.c.id, comparisons.c.timestamp, comparisons.c["key"])
        )
    return (
        select(users.c.id, rankings.c.top, rankings.c.timestamp, ranked_items.c.place, items.c.id)
        .join_from(users, rankings, rankings.c.user_key == users.c["key"])
        .join(ranked_items, ranked_items.c.user_key == users.c["key"])
        .join(items, ranked_items.c.item_key == items.c["key"])
        .order_by(users.c.id, ranked_items.c.place)
    )
