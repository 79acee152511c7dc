"""Ratings and comparisons: one row of the file is one row of a table."""

from functools import cache

import numpy as np
from sqlalchemy import Connection, Table, and_, func, select

from mallows.numerics.arrays import Bools
from mallows_service.imports.loader.bulk import append_rows, upsert_rows
from mallows_service.imports.loader.numbering import ITEM_FIELDS, Numbering
from mallows_service.imports.loader.spool import Rows, ends_run, sorted_by, table_of
from mallows_service.imports.reader.reading import Batch
from mallows_service.imports.report import ReportDraft, shown
from mallows_service.schemas.imports import Counts
from mallows_service.storage.comparisons import make_way
from mallows_service.storage.rules import newest_wins
from mallows_service.storage.sql import Upsert, among, listed, upsert
from mallows_service.storage.tables import comparisons, ratings


def number_statements(batch: Batch, users: Numbering, items: Numbering, draft: ReportDraft) -> Rows:
    cells = batch.columns
    times = np.array(cells.get("timestamp") or np.full(len(batch.lines), np.nan))
    user = users.of(cells["user"])
    if batch.kind == "ratings":
        rating = np.array(cells["rating"])
        return table_of(user=user, item=items.of(cells["item"]), rating=rating, timestamp=times)
    winner, loser = items.of(cells["winner"]), items.of(cells["loser"])
    for row in np.flatnonzero(winner == loser):
        cause = f"{shown(cells['winner'][row])} is both the winner and the loser"
        draft.reject(batch.kind, batch.lines[row], cause)
    rows = table_of(user=user, winner=winner, loser=loser, timestamp=times)
    return rows.compress(winner != loser)


def newest_statements(rows: Rows, counts: Counts) -> Rows:
    """The newest of rows that say the same thing, in the order in which they are to be stored."""
    identity = ["user", *(name for name in rows.dtype.names or () if name in ITEM_FIELDS)]
    order = np.lexsort([rows[name] for name in ("timestamp", *reversed(identity))])
    order = order[ends_run(rows.take(order), *identity)]
    counts.repeated += len(rows) - len(order)
    if "winner" in identity:  # of two comparisons at one time, the later in the file is the newer
        return sorted_by(rows.take(np.sort(order)), "user", "timestamp")
    return rows.take(order)


def merge_statements(
    connection: Connection, table: Table, rows: Rows, now: float, counts: Counts
) -> None:
    untimed = np.isnan(rows["timestamp"])
    rows["timestamp"][untimed] = now
    before = _rows_by_user(connection, table, np.unique(rows["user_key"]).tolist())
    known = np.isin(rows["user_key"], list(before))
    append_rows(connection, table, rows[~known])

    merge = _merge_comparisons if table is comparisons else _merge_ratings
    written = merge(connection, rows[known], untimed[known]) if known.any() else 0
    after = _rows_by_user(connection, table, list(before)) if written else before
    added = sum(after.values()) - sum(before.values())
    counts.stored += int((~known).sum()) + added
    counts.replaced += written - added
    counts.unchanged += int(known.sum()) - written


def _merge_ratings(connection: Connection, rows: Rows, untimed: Bools) -> int:
    dialect = connection.dialect.name
    parts = (
        (newest_wins(dialect, ratings), rows[~untimed]),
        (_different_wins(dialect), rows[untimed]),
    )
    return sum(upsert_rows(connection, statement, some) for statement, some in parts if len(some))


def _merge_comparisons(connection: Connection, rows: Rows, untimed: Bools) -> int:
    chosen = make_way(connection, rows.tolist(), untimed.tolist())
    append_rows(connection, comparisons, rows[chosen])
    return len(chosen)


def _rows_by_user(connection: Connection, table: Table, keys: list[int]) -> dict[int, int]:
    theirs = among(connection.dialect.name, table.c.user_key, "keys")
    query = select(table.c.user_key, func.count()).where(theirs).group_by(table.c.user_key)
    return dict(connection.execute(query, {"keys": listed(keys)}).all())


@cache
def _different_wins(dialect: str) -> Upsert:
    """For rows that we stamped ourselves: a new stamp alone must not count as a change."""
    statement = upsert(dialect, ratings)
    new = statement.excluded
    return statement.on_conflict_do_update(
        index_elements=list(ratings.primary_key),
        set_={"rating": new.rating, "timestamp": new.timestamp},
        where=and_(new.rating != ratings.c.rating, new.timestamp >= ratings.c.timestamp),
    )
