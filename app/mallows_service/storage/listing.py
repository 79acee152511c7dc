"""Stored statements as people read them: a page at a time, or all of them for an export."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, FromClause, Select, func, select

from mallows.data.kinds import NO_VOTER
from mallows_service.schemas.fields import Reply
from mallows_service.schemas.kinds import RANKINGS, Kind
from mallows_service.schemas.statements import Selection, Stats
from mallows_service.storage.counts import total_changes
from mallows_service.storage.filters import matching
from mallows_service.storage.tables import LABELS, STATEMENTS, items, ranked_items, users

EPOCH = datetime.fromtimestamp(0, UTC)
Query = Select[*tuple[Any, ...]]


def list_statements(connection: Connection, kind: Kind, selection: Selection) -> Reply:
    """A `kind.page`, in an order that is stable while the statements do not change."""
    table = STATEMENTS[kind.name]
    conditions = matching(table, selection.user, selection.item)
    total = connection.scalar(select(func.count()).select_from(table).where(*conditions))
    chosen = select(table).where(*conditions).order_by(*table.primary_key)
    page = chosen.limit(selection.n).offset(selection.offset).subquery()
    fields = tuple(kind.stored.model_fields)
    rows = _read(connection, kind, page, fields, page.c.user_key)
    found = [dict(zip(fields, (*row[:-1], moment(row[-1])), strict=True)) for row in rows]
    return kind.page.model_validate({kind.name: found, "total": total})


def all_statements(connection: Connection, kind: Kind) -> Iterable[Sequence[Any]]:
    """The cells of `kind.columns`, by user and then in an order that an import keeps."""
    return _read(connection, kind, STATEMENTS[kind.name], kind.columns, users.c.id)


def read_stats(connection: Connection) -> Stats:
    tables = (users, items, *STATEMENTS.values())
    counts = {table.name: select(func.count()).select_from(table) for table in tables}
    counts["users"] = counts["users"].where(users.c.id != NO_VOTER)
    counts["hidden_items"] = counts["items"].where(items.c.hidden)
    row = connection.execute(select(*(q.label(name) for name, q in counts.items()))).one()
    return Stats(**row._asdict(), changes=total_changes(connection))


def moment(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=seconds)


def _read(
    connection: Connection, kind: Kind, rows: FromClause, fields: Sequence[str], user_order: Any
) -> Iterable[Sequence[Any]]:
    """These fields of each row, with ids in place of keys."""
    query: Query = select().join_from(users, rows, rows.c.user_key == users.c["key"])
    cells: dict[str, Any] = {"user": users.c.id, **rows.c}
    for name in (name for name in rows.c.keys()[1:] if name in LABELS):
        labels = LABELS[name].alias()
        query = query.join(labels, labels.c["key"] == rows.c[name])
        cells |= {name.removesuffix("_key"): labels.c.id}
        cells.setdefault("title", labels.c.get("title"))
    order = [user_order, *(rows.c[c.name] for c in list(STATEMENTS[kind.name].primary_key)[1:])]
    if kind is RANKINGS:
        query = (
            query.add_columns(
                users.c.id, rows.c.top, rows.c.timestamp, ranked_items.c.place, items.c.id
            )
            .join(ranked_items, ranked_items.c.user_key == rows.c.user_key)
            .join(items, ranked_items.c.item_key == items.c["key"])
            .order_by(*order, ranked_items.c.place, items.c.id)
        )
    else:
        query = query.add_columns(*(cells[name] for name in fields)).order_by(*order)
    found = connection.execute(query, execution_options={"yield_per": 10_000})
    return _as_lists(found) if kind is RANKINGS else found


def _as_lists(places: Iterable[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    """Each ranking as one row, with a list for tied items and None for a place not known."""
    for (user, top, time), ranking in groupby(places, itemgetter(0, 1, 2)):
        entries: list[str | list[str] | None] = []
        taken = 0
        for place, tied in groupby(ranking, itemgetter(3)):
            tier = [row[4] for row in tied]
            entries += [None] * (place - 1 - taken if top else 0)
            entries.append(tier if len(tier) > 1 else tier[0])
            taken = place - 1 + len(tier)
        yield user, entries, top, time
