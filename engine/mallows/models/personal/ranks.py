"""From scores to each item's rank within a set of items.

Among many items, P(rank ≤ k) = Φ((mean − q_k) / spread), where q_k is the level that k of them are
expected to exceed. That is smooth, so no list rests on a lucky draw. Ranks are counted in draws
only for items that the user put in order, and in sets too small for the limit to hold.
"""

import numpy as np
from scipy.constants import golden
from scipy.special import ndtri

from mallows.models.personal.normal import log_exceedances
from mallows.models.personal.score_counts import Lattice
from mallows.models.personal.scores import Scores
from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.numerics.compiling import hot_kernel, kernel

FEW_ITEMS = 48
DRAWS = 2048
_DEVIATES = ndtri(np.arange(1, DRAWS + 1) * golden % 1)
"""One for all items of a draw, so that their counts keep their order. The golden ratio covers the
normal evenly."""


class CountedRanks:
    """Ranks as they fell in draws: a sorted row for each item."""

    def __init__(self, items: Ints, table: Ints, n: int) -> None:
        self._items, self._table = items, table
        self._row = np.full(n, -1, np.int32)
        self._row[items] = np.arange(len(items))

    def covers(self, items: Ints) -> Bools:
        return self._row[items] >= 0

    def mean_rank(self, of_others: Floats | None = None) -> Floats:
        means = np.zeros(len(self._row)) if of_others is None else of_others
        means[self._items] = self._table.sum(axis=1) / self._table.shape[1]
        return means

    def log_at_most(self, items: Ints, places: Ints, of_others: Floats | None = None) -> Floats:
        logs = np.zeros((len(items), len(places))) if of_others is None else of_others
        _put_log_shares(logs, self._table, self._row, _longs(items), _longs(places))
        return logs

    def quantiles(self, items: Ints, shares: Floats) -> Ints:
        draws = self._table.shape[1]
        columns = np.clip(np.ceil(shares * draws).astype(int) - 1, 0, draws - 1)
        ranks: Ints = self._table[self._row[items][:, None], columns]
        return ranks


class FewRanks(CountedRanks):
    def __init__(self, scores: Scores, among: Bools) -> None:
        items = np.flatnonzero(among)
        orders = np.argsort(scores.sample(items, DRAWS))
        self._joint = _rank_table(orders, np.zeros(orders.shape), np.zeros(DRAWS), 0)
        super().__init__(items, np.sort(self._joint), len(among))

    def sample(self, items: Ints, draws: int) -> Floats:
        ranks: Floats = self._joint[self._row[items]].T.astype(np.float64)
        return ranks.take(np.arange(draws), axis=0, mode="wrap")


class ManyRanks:
    def __init__(
        self, scores: Scores, lattice: Lattice, among: Bools, like: "ManyRanks | None" = None
    ) -> None:
        """`like` ranks the same scores among other items. Often they differ only in drawn ones."""
        self._scores, self._lattice, self._size = scores, lattice, int(np.count_nonzero(among))
        self._normal: Bools = among.copy()
        self._normal[scores.drawn_items] = False
        if like is not None and np.array_equal(like._normal, self._normal):
            self._normal_above: Floats = like._normal_above
        else:
            self._normal_above = lattice.count_normal(self._normal)
        self._above, table = self._normal_above, np.zeros((0, 1), np.int32)
        is_among = among[scores.drawn_items]
        if len(items := scores.drawn_items[is_among]):
            drawn = scores.drawn if is_among.all() else scores.drawn.compress(is_among, axis=1)
            expected = lattice.interpolate(self._above, drawn)
            table = _ranks_of_drawn(scores, drawn, expected, self._size)
            self._above = self._above + lattice.count_drawn(drawn)
        self._counted = CountedRanks(items, table, len(among))

    def mean_rank(self) -> Floats:
        # An item is above its own level half of the time.
        means = self._lattice.expect(self._above + 0.5)
        return self._counted.mean_rank(means.clip(1, self._size, out=means))

    def log_at_most(self, items: Ints, places: Ints) -> Floats:
        levels = self._lattice.exceeded_by(_longs(places), self._above, self._size)
        logs = log_exceedances(self._scores.mean, self._scores.spread, _longs(items), levels)
        return self._counted.log_at_most(items, places, logs)

    def quantiles(self, items: Ints, shares: Floats) -> Ints:
        mean, spread = self._scores.mean[items, None], self._scores.spread[items, None]
        above = self._lattice.interpolate(self._above, mean - spread * ndtri(shares))
        ranks: Ints = np.ceil(above).clip(1, self._size).astype(np.int64)
        if (counted := self._counted.covers(items)).any():
            ranks[counted] = self._counted.quantiles(items[counted], shares)
        return ranks

    def sample(self, items: Ints, draws: int) -> Floats:
        """Joint draws of the ranks, as fractions."""
        return self._lattice.interpolate(self._above, self._scores.sample(items, draws)) + 0.5


def _ranks_of_drawn(scores: Scores, drawn: Floats, expected: Floats, size: int) -> Ints:
    """`expected` counts the normal items above each drawn score; the real count varies about it."""
    table = _rank_table(np.argsort(drawn), expected, _DEVIATES, size - drawn.shape[1])
    table.sort()
    # Sorting each quantile across the items takes the Monte Carlo error out of their order.
    return np.sort(table, axis=0) if scores.is_sorted else table


@kernel
def _rank_table(orders: Ints, expected: Floats, deviates: Floats, others: int) -> Ints:
    """A row an item and a column a draw: its place in that draw's order, plus the others above."""
    draws, size = orders.shape
    table = np.empty((size, draws), np.int32)
    for draw in range(draws):
        for from_last, item in enumerate(orders[draw]):
            mean = expected[draw, item]
            count = mean + deviates[draw] * np.sqrt(max(mean * (1 - mean / max(others, 1)), 0))
            table[item, draw] = size - from_last + int(min(max(count + 0.5, 0), others))
    return table


@hot_kernel
def _put_log_shares(logs: Floats, table: Ints, rows: Ints, items: Ints, places: Ints) -> None:
    """For each item that has a sorted row, the log of its share that is at most each place."""
    draws = table.shape[1]
    for at in range(len(items)):
        row, count, log = rows[np.uintp(items[at])], 0, -np.inf
        for column in range(len(places) if row >= 0 else 0):
            before = count
            while count < draws and table[row, count] <= places[column]:
                count += 1
            while count and table[row, count - 1] > places[column]:
                count -= 1
            if count != before:
                log = np.log(count / draws)
            logs[at, column] = log


def _longs(values: Ints) -> Ints:
    """The one type for which the kernels are compiled."""
    return np.asarray(values, np.int64, "C")
