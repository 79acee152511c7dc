"""Everything that users stored, as the rows of an export."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, select

from mallows.data.times import LAST_IN_SECONDS
from mallows_service.schemas.imports import Kind
from mallows_service.schemas.items import NewItem
from mallows_service.schemas.kinds import KINDS
from mallows_service.storage.listing import all_statements
from mallows_service.storage.tables import items

COLUMNS: dict[Kind, tuple[str, ...]] = {"items": tuple(NewItem.model_fields)}
COLUMNS |= {kind.name: kind.columns for kind in KINDS.values()}


def stored_rows(connection: Connection, kind: Kind) -> Iterator[Sequence[Any]]:
    """In an order that an import keeps, since order breaks ties between items and between votes."""
    if kind == "items":
        query = select(items.c.id, *items.c[COLUMNS[kind][1:]]).order_by(items.c["key"])
        yield from connection.execute(query, execution_options={"yield_per": 10_000})
    else:
        for *cells, time in all_statements(connection, KINDS[kind]):
            yield *cells, _unmistakable(time)


def _unmistakable(seconds: float) -> float | str:
    """A very small or large number could pass for another unit of time."""
    if not 1e8 <= seconds <= LAST_IN_SECONDS:
        return datetime.fromtimestamp(seconds, UTC).isoformat()
    return int(seconds) if seconds.is_integer() else seconds
