"""Which comparisons to write, for requests and imports alike.

A user's comparisons are ordered by time and then by key. One that is said again is therefore
removed and inserted anew, since an update would leave it its old key.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, Delete, Select, bindparam, delete, select

from mallows_service.storage.sql import among, listed, run
from mallows_service.storage.tables import comparisons

Pair = tuple[int, int, int]
"""The keys of the user, the winner and the loser."""
Age = tuple[float, float]
"""The time and the key. The greater is the newer."""

NEVER: Age = (-math.inf, -math.inf)


def make_way(
    connection: Connection, rows: Sequence[tuple[int, int, int, float]], untimed: Sequence[bool]
) -> list[int]:
    """Remove what these distinct rows replace. Returns which rows to insert, in order.

    For a row that is marked `untimed`, a later time alone is no change.
    """
    dialect = connection.dialect.name
    found = run(
        connection,
        _bearing_on(dialect),
        users=listed(list({row[0] for row in rows})),
        winners=listed(list({row[1] for row in rows})),
        since=-math.inf if any(untimed) else min(row[3] for row in rows),
    )
    stored = {row[:3]: row[3:] for row in found.fetchall()}
    chosen = _to_write(stored, rows, untimed)
    if replaced := [stored[pair][1] for i in chosen if (pair := rows[i][:3]) in stored]:
        run(connection, _removal(dialect), keys=listed(replaced))
    return chosen


def _to_write(
    stored: dict[Pair, Age], rows: Sequence[tuple[int, int, int, float]], untimed: Sequence[bool]
) -> list[int]:
    """A mere repeat is written only if newer comparisons might overrule it, which takes a loss of
    its winner and a win of its loser. Later rows of the same write are entitled to do so."""
    said = {row[:3]: i for i, row in enumerate(rows) if row[3] >= stored.get(row[:3], NEVER)[0]}
    history = [(age[0], -1, pair) for pair, age in stored.items() if pair not in said]
    history += [(rows[i][3], i, pair) for pair, i in said.items()]
    last_win: dict[tuple[int, int], Age] = {}
    last_loss: dict[tuple[int, int], Age] = {}
    chosen = []
    for time, index, pair in sorted(history):
        winner, loser, age = pair[:2], (pair[0], pair[2]), stored.get(pair, NEVER)
        if index >= 0:
            repeats = pair in stored and (untimed[index] or time == age[0])
            if not repeats or age < min(last_loss.get(winner, NEVER), last_win.get(loser, NEVER)):
                chosen.append(index)
                age = time, math.inf
        last_win[winner] = max(age, last_win.get(winner, NEVER))
        last_loss[loser] = max(age, last_loss.get(loser, NEVER))
    return chosen


@cache
def _bearing_on(dialect: str) -> Select[*tuple[Any, ...]]:
    columns = comparisons.c
    return select(*columns["user_key", "winner_key", "loser_key", "timestamp", "key"]).where(
        among(dialect, columns.user_key, "users"),
        (columns.timestamp >= bindparam("since")) | among(dialect, columns.winner_key, "winners"),
    )


@cache
def _removal(dialect: str) -> Delete:
    return delete(comparisons).where(among(dialect, comparisons.c["key"], "keys"))
