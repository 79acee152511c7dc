"""From scores to each item's rank within a set of items.

Among many items, P(rank ≤ k) = Φ((mean − q_k) / spread), where q_k is the level that k of them are
expected to exceed. That is smooth, so no list rests on a lucky draw. Ranks are counted in draws
only for items that the user put in order, and in sets too small for the limit to hold.
"""

import numpy as np
from scipy.special import log_ndtr, ndtri

from mallows.arrays import Bools, Floats, Ints
from mallows.compiling import kernel
from mallows.personal.levels import Lattice
from mallows.personal.scores import Scores

FEW_ITEMS = 48
DRAWS = 2048


class CountedRanks:
    """Ranks as they fell in draws: a sorted row for each item."""

    def __init__(self, items: Ints, table: Ints, n: int) -> None:
        self.items, self._table = items, table
        self._row = np.full(n, -1)
        self._row[items] = np.arange(len(items))

    def covers(self, items: Ints) -> Bools:
        return self._row[items] >= 0

    def mean_rank(self) -> Floats:
        means: Floats = np.zeros(len(self._row))
        means[self.items] = self._table.mean(axis=1)
        return means

    def log_at_most(self, items: Ints, places: Ints) -> Floats:
        return _log_shares(self._table, self._row[items], places.astype(np.int64))

    def quantiles(self, items: Ints, shares: Floats) -> Ints:
        draws = self._table.shape[1]
        columns = np.clip(np.ceil(shares * draws).astype(int) - 1, 0, draws - 1)
        ranks: Ints = self._table[self._row[items][:, None], columns]
        return ranks


class FewRanks(CountedRanks):
    def __init__(self, scores: Scores, among: Bools) -> None:
        items = np.flatnonzero(among)
        self._joint = _places(scores.sample(items, DRAWS))
        super().__init__(items, np.sort(self._joint.T.copy()), len(among))

    def sample(self, items: Ints, draws: int) -> Floats:
        return self._joint[:, self._row[items]][np.arange(draws) % DRAWS].astype(np.float64)


class ManyRanks:
    def __init__(self, scores: Scores, lattice: Lattice, among: Bools) -> None:
        self._scores, self._lattice, self._size = scores, lattice, int(among.sum())
        normal = among.copy()
        normal[scores.drawn_items] = False
        items = scores.drawn_items[among[scores.drawn_items]]
        drawn = scores.drawn[:, among[scores.drawn_items]]
        normal_above = lattice.count_normal(normal)
        self._above = normal_above + lattice.count_drawn(drawn)
        table = _ranks_of_drawn(scores, drawn, lattice.interpolate(normal_above, drawn), self._size)
        self._counted = CountedRanks(items, table, len(among))

    def mean_rank(self) -> Floats:
        # An item is above its own level half of the time.
        means: Floats = np.clip(self._lattice.expect(self._above) + 0.5, 1, self._size)
        means[self._counted.items] = self._counted.mean_rank()[self._counted.items]
        return means

    def log_at_most(self, items: Ints, places: Ints) -> Floats:
        levels = np.interp(places, self._above[::-1], self._lattice.levels[::-1])
        levels[places >= self._size], levels[places < 1] = -np.inf, np.inf
        gaps = (self._scores.mean[items] - levels[:, None]) / self._scores.spread[items]
        logs: Floats = log_ndtr(gaps).T
        counted = np.flatnonzero(self._counted.covers(items))
        logs[counted] = self._counted.log_at_most(items[counted], places)
        return logs

    def quantiles(self, items: Ints, shares: Floats) -> Ints:
        mean, spread = self._scores.mean[items, None], self._scores.spread[items, None]
        above = self._lattice.interpolate(self._above, mean - spread * ndtri(shares))
        ranks: Ints = np.clip(np.ceil(above), 1, self._size).astype(np.int64)
        counted = self._counted.covers(items)
        ranks[counted] = self._counted.quantiles(items[counted], shares)
        return ranks

    def sample(self, items: Ints, draws: int) -> Floats:
        """Joint draws of the ranks, as fractions."""
        return self._lattice.interpolate(self._above, self._scores.sample(items, draws)) + 0.5


def _ranks_of_drawn(scores: Scores, drawn: Floats, expected: Floats, size: int) -> Ints:
    """`expected` counts the normal items above each drawn score; the real count varies about it."""
    normal_items = size - drawn.shape[1]
    spread = np.sqrt(np.maximum(expected * (1 - expected / max(normal_items, 1)), 0))
    # All items of a draw share one deviate, so that their counts keep their order.
    deviates = np.random.default_rng(scores.seed).standard_normal((len(drawn), 1))
    above = np.clip(expected + spread * deviates + 0.5, 0, normal_items).astype(np.int32)
    table = np.sort((_places(drawn) + above).T.copy())
    # Sorting each quantile across the items takes the Monte Carlo error out of their order.
    return np.sort(table, axis=0) if scores.is_sorted else table


def _places(draws: Floats) -> Ints:
    places = np.empty(draws.shape, np.int32)
    places[np.arange(len(draws))[:, None], np.argsort(draws)] = np.arange(draws.shape[1], 0, -1)
    return places


@kernel
def _log_shares(table: Ints, rows: Ints, places: Ints) -> Floats:
    """The log of the share of each sorted row that is at most each place."""
    logs = np.empty((len(rows), len(places)))
    for row in range(len(rows)):
        for column in range(len(places)):
            count = 0
            for rank in table[rows[row]]:
                if rank > places[column]:
                    break
                count += 1
            logs[row, column] = np.log(count / table.shape[1])
    return logs
