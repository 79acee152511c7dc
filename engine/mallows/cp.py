"""CP ranking: place k goes to the remaining item with the highest P(rank ≤ k)^(1 − w) · interest^w.

Ties go to the better mean rank. The order is built a block of places at a time, only as far as it
is read, and exactly, though most scores are never computed. A trial among a few favourites sets a
bar for each place, which more contenders could only raise. A score never falls as k grows, so an
item that misses the bars with its score at a later place is out.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from mallows.arrays import Bools, Floats, Ints
from mallows.compiling import kernel

BLOCK = 48
FEW_ITEMS = 200
"""Ruling out some of so few costs more than scoring them all."""


class Ranked(Protocol):
    """The part of a `RankPosterior` that CP ranking reads."""

    @property
    def mean_rank(self) -> Floats: ...

    def log_at_most(self, items: Ints, places: Ints) -> Floats: ...


class CPRanking:
    def __init__(
        self, posterior: Ranked, log_interest: Floats | None = None, weight: float = 0.0
    ) -> None:
        self._posterior, self._weight = posterior, weight
        self._mean_rank = np.asarray(posterior.mean_rank, np.float64)
        self._bonus = np.zeros(len(self._mean_rank))
        if log_interest is not None:
            self._bonus += weight * log_interest

    def page(self, wanted: Bools, n: int, offset: int = 0) -> Ints:
        """`n` of the wanted items from `offset` on. The unwanted still take up their places."""
        needed = min(offset + n, int(np.count_nonzero(wanted)))
        if needed <= offset:
            return np.empty(0, np.int64)
        found, count = [], 0
        for block in self._blocks(first_size=needed if wanted.all() else needed + BLOCK // 2):
            found.append(block[wanted[block]])
            count += len(found[-1])
            if count >= needed:
                break
        return np.concatenate(found)[offset:needed]

    def _blocks(self, first_size: int) -> Iterator[Ints]:
        n_items = len(self._mean_rank)
        is_left = np.ones(n_items, np.bool_)
        # An item's score is at most its ceiling at every place up to its horizon.
        ceiling, horizon = self._bonus.copy(), np.zeros(n_items, np.int64)
        placed, size = 0, min(first_size, BLOCK)
        while placed < n_items:
            places = np.arange(placed, min(placed + size, n_items)) + 1
            left = np.flatnonzero(is_left)
            pool = left if len(left) <= FEW_ITEMS else self._favourites(left, len(places))
            scores = self._scores(pool, places)
            winners, bars = _pick(scores, pool, self._mean_rank)
            if len(pool) < len(left):
                is_other = is_left.copy()
                is_other[pool] = False
                rivals = self._rivals(is_other, places, winners, bars, ceiling, horizon)
                if len(rivals):
                    scores = np.concatenate((scores, self._scores(rivals, places)))
                    winners, _ = _pick(scores, np.concatenate((pool, rivals)), self._mean_rank)
            yield winners
            is_left[winners] = False
            placed, size = places[-1], BLOCK

    def _favourites(self, left: Ints, count: int) -> Ints:
        favourites = np.argpartition(self._mean_rank[left], count)[: count + 1]
        if self._weight:
            favourites = np.union1d(favourites, np.argpartition(-self._bonus[left], count)[:count])
        return left[favourites]

    def _rivals(
        self,
        is_other: Bools,
        places: Ints,
        winners: Ints,
        bars: Floats,
        ceiling: Floats,
        horizon: Ints,
    ) -> Ints:
        """The other items that might take one of these places from the trial's winners."""

        def may_win(items: Ints, bound: Floats, span: slice) -> Bools:
            lowest = bars[span].min()
            worst_rank = self._mean_rank[winners[span][bars[span] == lowest]].max()
            tied = (bound == lowest) & (self._mean_rank[items] <= worst_rank)
            may: Bools = (bound > lowest) | tied
            return may

        end = len(places)
        items = np.flatnonzero(is_other & (self._bonus >= bars.min()))
        if places[0] > BLOCK:  # the reader is going deep, so bounds that last will pay
            stale = items[horizon[items] < places[-1]]
            if len(stale):
                horizon[stale] = far = min(2 * places[-1], len(horizon))
                ceiling[stale] = self._scores(stale, np.array([far]))[:, 0]
        items = items[may_win(items, ceiling[items], slice(end))]

        # Scores climb steeply over the first places, so each halving of k gets its own bound.
        rivals = [items[:0]]
        while len(items) * end > FEW_ITEMS * BLOCK // 4:
            bound = self._scores(items, places[end - 1 : end])[:, 0]
            half = max(places[end - 1] // 2 - places[0] + 1, 0)
            is_rival = may_win(items, bound, slice(half, end))
            rivals.append(items[is_rival])
            items = items[~is_rival & may_win(items, bound, slice(half))] if half else items[:0]
            end = half
        return np.concatenate((*rivals, items))

    def _scores(self, items: Ints, places: Ints) -> Floats:
        scores = np.empty((len(items), len(places)))
        scores[:] = self._bonus[items, None]
        if self._weight < 1:
            scores += (1 - self._weight) * np.minimum(self._posterior.log_at_most(items, places), 0)
        return scores


@kernel
def _pick(scores: Floats, items: Ints, mean_rank: Floats) -> tuple[Ints, Floats]:
    """For each column in turn, the best item not yet taken, and its score."""
    taken = np.zeros(len(items), np.bool_)
    winners, best_scores = np.empty(scores.shape[1], np.int64), np.empty(scores.shape[1])
    for place in range(len(winners)):
        best, best_score = -1, -np.inf
        for row, item in enumerate(items):
            score = scores[row, place]
            if taken[row] or score < best_score:
                continue
            if (
                best < 0
                or score > best_score
                or (mean_rank[item], item) < (mean_rank[items[best]], items[best])
            ):
                best, best_score = row, score
        winners[place], best_scores[place], taken[best] = items[best], best_score, True
    return winners, best_scores
