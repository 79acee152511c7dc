"""Events and votes, which are all kept. A row is left out only if it was stored before.

A row with a time is known by that time. A row with none may be taken for any stored row that says
the same. Either way a stored row stands for just one new one, so the same rows twice change
nothing, while copies within one write all count.
"""

import numpy as np
from sqlalchemy import Connection, Table

from mallows_service.storage.bulk import append_rows, delete_like, rows_like
from mallows_service.storage.rows import (
    Indexes,
    Mask,
    Rows,
    copy_numbers,
    distinct,
    order_by,
    pair_off,
)
from mallows_service.storage.tables import LABELS, comparisons, events, items
from mallows_service.storage.writing.outcomes import (
    REPEATED,
    REPLACED,
    STORED,
    UNCHANGED,
    Occasion,
    Outcomes,
)
from mallows_service.storage.writing.renewal import VOTE, to_renew

EVENT = ("user_key", "item_key", "type_key")
MOMENT = ("user_key", "timestamp")
TICK = 1e-6
FEW = 100


def merge_events(connection: Connection, rows: Rows, occasion: Occasion) -> Outcomes:
    order = order_by(rows, *MOMENT)
    order = order[copy_numbers(rows.take(order), *EVENT, "timestamp") == 0]
    said = rows.take(order)
    new, we_date = _dated(said, occasion)
    # Copies that we date need times of their own, or an export would make one event of them.
    new["timestamp"][we_date] -= TICK * copy_numbers(new[we_date][::-1], *EVENT)[::-1]
    loose = np.isnan(said["timestamp"]) & (not occasion.live)
    stored, partners = _stored_before(connection, events, EVENT, said, new, loose)
    _append(connection, events, new[partners < 0], stored)
    outcomes = np.full(len(rows), REPEATED)
    outcomes[order] = np.where(partners < 0, STORED, UNCHANGED)
    return outcomes


def merge_votes(connection: Connection, rows: Rows, occasion: Occasion) -> Outcomes:
    order = order_by(rows, *MOMENT)
    said = rows.take(order)
    new, _ = _dated(said, occasion)
    named = said["user_key"] != occasion.no_voter
    loose = np.isnan(said["timestamp"]) & (named | (not occasion.live))
    stored, partners = _stored_before(connection, comparisons, VOTE, said, new, loose)

    renewed = np.zeros(len(new), bool)
    renewed[named] = to_renew(connection, said[named], stored, partners[named], occasion)
    delete_like(connection, comparisons, stored[partners[renewed]], *MOMENT, "position")
    _append(connection, comparisons, new[(partners < 0) | renewed], stored)
    outcomes = np.empty(len(rows), np.int64)
    outcomes[order] = np.where(partners < 0, STORED, np.where(renewed, REPLACED, UNCHANGED))
    return outcomes


def _dated(said: Rows, occasion: Occasion) -> tuple[Rows, Mask]:
    """The rows as they would be stored, and which of them have a time of ours."""
    new, times = said.copy(), said["timestamp"]
    new["timestamp"] = np.fmin(times, occasion.now)
    new["origin"] = np.where(times > occasion.now, times, said["origin"])
    return new, new["timestamp"] != times


def _stored_before(
    connection: Connection,
    table: Table,
    content: tuple[str, ...],
    said: Rows,
    new: Rows,
    loose: Mask,
) -> tuple[Rows, Indexes]:
    """The stored rows that bear on these, oldest first, and the one that each repeats, or -1.

    A `loose` row repeats one of any time.
    """
    timed = ~np.isnan(said["timestamp"])
    claims = said.copy()  # a time that has passed since may have been in the future at first
    claims["origin"] = np.where(timed & (said["origin"] == 0), said["timestamp"], said["origin"])
    claiming = claims["origin"] != 0
    by_origin = distinct(claims[claiming], "user_key", "origin")
    found = (
        rows_like(connection, table, distinct(new, *MOMENT), *MOMENT),
        rows_like(connection, table, by_origin, "user_key", "origin"),
        _of_any_time(connection, table, said[loose]),
    )
    partners = np.full(len(said), -1)
    if not any(map(len, found)):
        return found[0], partners
    stored = distinct(np.concatenate(found), *MOMENT, "position")
    for eligible, known_by in (timed, ["timestamp"]), (claiming, ["origin"]), (loose, []):
        [waiting] = np.nonzero(eligible & (partners < 0))
        free = np.delete(np.arange(len(stored)), partners[partners >= 0])
        paired = pair_off(claims[waiting], stored[free], [*content, *known_by])
        partners[waiting[paired >= 0]] = free[paired[paired >= 0]]
    return stored, partners


def _of_any_time(connection: Connection, table: Table, rows: Rows) -> Rows:
    """The stored rows of these users. If there are few rows, only those about their items."""
    where = "true"
    if 0 < len(rows) <= FEW:
        columns = [c.name for c in table.c if LABELS.get(c.name) is items]
        keys = ",".join(str(key) for name in columns for key in rows[name].tolist())
        where = f"({' OR '.join(f'{name} IN ({keys})' for name in columns)})"
    return rows_like(connection, table, distinct(rows, "user_key"), "user_key", where=where)


def _append(connection: Connection, table: Table, rows: Rows, stored: Rows) -> None:
    """The rows follow, in their order, whatever is stored at their times."""
    rows["position"] = stored["position"].max(initial=-1) + 1 + copy_numbers(rows, *MOMENT)
    append_rows(connection, table, rows)
