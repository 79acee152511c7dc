"""A cut in time: the rows before it, and the picks after it with the history of each."""

from typing import NamedTuple

import numpy as np

from mallows.data.history import History
from mallows.data.preferences.entries import owners
from mallows.models.picks.history.pulls import Queries
from mallows.models.picks.history.rows import moments, select
from mallows.numerics.arrays import Bools, Ints

HELD_SHARE, MOST_HELD, MOST_ASKED = 0.1, 300_000, 20_000
MOST_ROWS_READ = 1_000_000
"""A user gives no more picks than have this many rows of history between them."""


class Cut(NamedTuple):
    past: History
    queries: Queries
    """In random order, one for each later pick that has a history."""
    picked: Ints

    def part(self, which: slice | Ints) -> tuple[Queries, Ints]:
        return self.queries.part(which), self.picked[which]


def cut_newest(history: History, is_pick: Bools, rng: np.random.Generator) -> Cut:
    """Where the cut falls among rows of equal time, as with no times, chance decides."""
    count = min(int(HELD_SHARE * len(history.item)), MOST_HELD)
    edge = np.partition(history.time, -count - 1)[-count - 1]
    held = history.time > edge
    held[rng.choice(np.flatnonzero(history.time == edge), count - held.sum(), replace=False)] = True
    past = select(history, ~held)
    asked = np.flatnonzero(held & is_pick[history.kind])
    is_asked = np.zeros_like(held)
    is_asked[rng.permutation(asked)[:MOST_ASKED]] = True

    # Only the users who are asked about are kept, with their held rows after their others.
    owner, active = owners(history.start), np.zeros(len(history.start) - 1, np.bool_)
    active[owner[is_asked]] = True
    kept = active[owner]
    history, owner, held, is_asked = select(history, kept), owner[kept], held[kept], is_asked[kept]
    turn = 2 * moments(history) + held
    order = np.argsort(turn, kind="stable")
    history = history._replace(item=history.item[order], kind=history.kind[order])
    turn = turn[order]
    rows = np.flatnonzero(is_asked[order])
    first, stop = history.start[owner[rows]], np.searchsorted(turn, turn[rows])
    read = np.bincount(owner[rows], stop - first)[owner[rows]]
    wanted = (stop > first) & (rng.random(len(rows)) * read < MOST_ROWS_READ)
    chosen = rng.permutation(np.flatnonzero(wanted))
    queries = Queries(history, first[chosen], stop[chosen])
    return Cut(past, queries, history.item[rows[chosen]])
