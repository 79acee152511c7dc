"""How hard each item of a history pulls on the next pick, in a short, a middle and a long view."""

from typing import NamedTuple

import numpy as np

from mallows.data.history import History
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import kernel

DECAYS = 0.4, 0.85, 0.995
"""What is left of a row's pull with each later row."""
VIEWS = len(DECAYS)
MOST_STEPS = 600
HOUR = 3600.0
GAP_POWERS = 0.15, 0.08, 0.0
"""Pulls also fall as this power of the hours between a row and the user's last."""


class Queries(NamedTuple):
    """Moments at which to predict: query q knows the rows first[q]:stop[q] of the history."""

    history: History
    first: Ints
    stop: Ints

    def part(self, which: slice | Ints) -> "Queries":
        return Queries(self.history, self.first[which], self.stop[which])


class Pulls(NamedTuple):
    """Query q has the entries start[q]:start[q + 1], one an item, the latest first."""

    start: Ints
    item: Ints
    weight: Floats
    """A column a view. A query's weights sum to 1 in each."""


def alone(items: Ints) -> Pulls:
    """A query for each of these items, with nothing else in its history."""
    weight = np.ones((len(items), VIEWS), np.float32)
    return Pulls(np.arange(len(items) + 1), items.astype(np.int32), weight)


@kernel
def pulls_of(queries: Queries, strength: Floats) -> Pulls:
    """`strength` is that of each kind of row. Rows of equal time share their places equally."""
    history, room = queries.history, 0
    for query in range(len(queries.first)):
        room += min(queries.stop[query] - queries.first[query], history.n_items)
    start = np.zeros(len(queries.first) + 1, np.int64)
    items, weights = np.empty(room, np.int32), np.zeros((room, VIEWS), np.float32)
    entry_after = np.zeros(history.n_items, np.int64)
    share = np.empty(VIEWS)
    for query in range(len(queries.first)):
        first, stop = queries.first[query], queries.stop[query]
        count, steps, latest = start[query], 0.0, 0.0
        while stop > first and steps < MOST_STEPS:
            time, opening, size = history.time[stop - 1], stop, 0.0
            while opening > first and history.time[opening - 1] == time:
                opening -= 1
                size += strength[history.kind[opening]]
            if size > 0:
                latest = latest if steps else time
                for view, decay in enumerate(DECAYS):
                    share[view] = decay**steps * (1 - decay**size) / size
                    share[view] /= (1 + (latest - time) / HOUR) ** GAP_POWERS[view]
                for row in range(opening, stop):
                    item, pull = history.item[row], strength[history.kind[row]]
                    if pull > 0:
                        if entry_after[item] <= start[query]:
                            items[count] = item
                            count += 1
                            entry_after[item] = count
                        for view in range(VIEWS):
                            weights[entry_after[item] - 1, view] += pull * share[view]
            stop, steps = opening, steps + size
        start[query + 1] = count
        for view in range(VIEWS):
            total = 0.0
            for entry in range(start[query], count):
                total += weights[entry, view]
            for entry in range(start[query], count):
                weights[entry, view] /= total
    return Pulls(start, items[: start[-1]], weights[: start[-1]])


@kernel
def weighted_sums(pulls: Pulls, values: Floats) -> Floats:
    """Of values with a row an item. Indexed by view, column and query."""
    sums = np.zeros((VIEWS, values.shape[1], len(pulls.start) - 1), np.float32)
    for query in range(sums.shape[2]):
        for entry in range(pulls.start[query], pulls.start[query + 1]):
            for view in range(VIEWS):
                for column, value in enumerate(values[pulls.item[entry]]):
                    sums[view, column, query] += pulls.weight[entry, view] * value
    return sums
