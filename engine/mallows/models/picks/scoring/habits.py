"""A user's own events for each candidate: how many, how lately, and of which type."""

import numpy as np

from mallows.data.history import FIRST_EVENT_TYPE
from mallows.models.picks.history.pulls import Queries
from mallows.models.picks.scoring.kinds import Kinds
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import kernel

DAY = 86400.0
HALF_LIVES = 0.05 * DAY, 4 * DAY, 25 * DAY, 120 * DAY
MOMENT_DECAY = 0.8
PICKS, OTHER_EVENTS, LAST_KIND, MOMENTS, FIRST_HALF_LIFE = range(5)
HABITS = FIRST_HALF_LIFE + len(HALF_LIVES)


@kernel
def habits(queries: Queries, kinds: Kinds, now: float, candidates: Ints, out: Floats) -> None:
    """Adds to `out`. Ages are counted from `now` or from the user's last row, if that is later."""
    history = queries.history
    place = np.full(history.n_items, -1, np.int32)
    left = np.zeros(len(HALF_LIVES))
    for query in range(len(candidates)):
        for at in range(candidates.shape[1] - 1, -1, -1):
            place[candidates[query, at]] = at
        stop, recency, time = queries.stop[query], 1 / MOMENT_DECAY, np.nan
        for row in range(stop - 1, queries.first[query] - 1, -1):
            at, kind = place[history.item[row]], history.kind[row]
            if history.time[row] != time:
                time, recency, left[0] = history.time[row], recency * MOMENT_DECAY, -1
            if at < 0 or kind < FIRST_EVENT_TYPE:
                continue
            if left[0] < 0:
                age = max(now, history.time[stop - 1]) - time if history.time[stop - 1] else 0.0
                for life, half_life in enumerate(HALF_LIVES):
                    left[life] = 0.5 ** (age / half_life)
            out[PICKS if kinds.is_pick[kind] else OTHER_EVENTS, query, at] += 1
            out[MOMENTS, query, at] += kinds.returns[kind] * recency
            if out[LAST_KIND, query, at] == 0:
                out[LAST_KIND, query, at] = kinds.returns[kind]
            for life in range(len(left)):
                out[FIRST_HALF_LIFE + life, query, at] += kinds.returns[kind] * left[life]
        for at in range(candidates.shape[1]):
            place[candidates[query, at]] = -1
