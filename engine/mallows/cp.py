"""CP ranking: place k goes to the remaining item with the highest P(rank ≤ k)^(1 − w) · interest^w.

Ties go to the better mean rank. The order is built a block of places at a time, only as far as it
is read, and exactly, though most scores are never computed. A trial among a few favourites sets a
bar for each place, which more contenders could only raise. A score never falls as k grows, so an
item that misses the bars with its score at a later place is out.
"""

from math import isqrt
from typing import Protocol

import numpy as np

from mallows.arrays import Bools, Floats, Ints
from mallows.compiling import kernel

BLOCK = 48
"""Places in a block. In a large catalogue, later blocks grow to the root of its size."""
SPARES = 80
"""A trial has this many more favourites than places."""
CHEAP_CELLS = 5000
"""Computing this many scores costs about as much as ruling them out."""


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
        available = int(np.count_nonzero(wanted))
        needed = min(offset + n, available)
        if needed <= offset:
            return np.empty(0, np.int64)
        is_left, found = np.ones(len(wanted), np.bool_), []
        placed, count, size = 0, 0, min(needed + min(len(wanted) - available, BLOCK // 3), BLOCK)
        while count < needed:
            if count == available - 1:  # the last one comes next, wherever its place is
                found.append(np.flatnonzero(wanted & is_left))
                break
            places = np.arange(placed, min(placed + size, len(wanted))) + 1
            winners = self._fill(places, np.flatnonzero(is_left))
            found.append(winners[wanted[winners]])
            is_left[winners] = False
            placed, count = placed + size, count + len(found[-1])
            size = min(2 * size, max(BLOCK, isqrt(len(wanted))))
        return np.concatenate(found)[offset:needed]

    def _fill(self, places: Ints, others: Ints) -> Ints:
        """Which of the items not yet placed take these places."""
        trial, end = _Trial(len(places), self._mean_rank), len(places)

        def admit(items: Ints) -> None:
            if len(items):
                trial.admit(items, self._scores(items, places))

        def admit_best(bound: Floats) -> tuple[Ints, Floats]:
            """Try the most promising of the others, and return those that may still win."""
            best = _leaders(bound, self._mean_rank[others], len(places) + SPARES)
            admit(others[best])
            rest = trial.may_win(others, bound, slice(None)) & ~best
            return others[rest], bound[rest]

        if self._weight and len(others) * end > CHEAP_CELLS:
            others, _ = admit_best(self._bonus[others])  # as no probability is above 1
        rivals = []
        while len(others) * end > CHEAP_CELLS:
            bound = self._scores(others, places[end - 1 : end])[:, 0]
            if end == len(places):
                others, bound = admit_best(bound)
            # Scores climb steeply over the first places, so each halving of k gets its own bound.
            half = max(places[end - 1] // 2 - places[0] + 1, 0)
            is_rival = trial.may_win(others, bound, slice(half, end))
            rivals.append(others[is_rival])
            others, end = others[trial.may_win(others, bound, slice(half)) & ~is_rival], half
        admit(np.concatenate((*rivals, others)))
        return trial.winners

    def _scores(self, items: Ints, places: Ints) -> Floats:
        if self._weight == 1:
            return np.repeat(self._bonus[items, None], len(places), axis=1)
        logs = np.minimum(self._posterior.log_at_most(items, places), 0, dtype=float, order="C")
        logs *= 1 - self._weight
        logs += self._bonus[items, None]
        return logs


class _Trial:
    """The contest for a block of places among the items admitted so far."""

    def __init__(self, size: int, mean_rank: Floats) -> None:
        self._mean_rank = mean_rank
        self.winners: Ints = np.empty(0, np.int64)
        self._bars: Floats = np.empty(0)
        self._items, self._scores = self.winners, np.empty((0, size))

    def admit(self, items: Ints, scores: Floats) -> None:
        self._items = np.concatenate((self._items, items))
        self._scores = np.concatenate((self._scores, scores))
        self.winners, self._bars = _pick(self._scores, self._items, self._mean_rank)

    def may_win(self, items: Ints, bound: Floats, span: slice) -> Bools:
        """Whether items that score at most `bound` might take a place within the span."""
        lowest = self._bars[span].min(initial=np.inf)
        may: Bools = bound > lowest
        if len(tied := np.flatnonzero(bound == lowest)):
            weakest = self.winners[span][self._bars[span] == lowest]
            may[tied] = self._mean_rank[items[tied]] <= self._mean_rank[weakest].max()
        return may


def _leaders(score: Floats, mean_rank: Floats, count: int) -> Bools:
    """Mark the `count` best, by score and then by mean rank."""
    cut = max(len(score) - count, 0)
    bar = np.partition(score, cut)[cut]
    best: Bools = score > bar
    tied = np.flatnonzero(score == bar)
    missing = len(score) - cut - np.count_nonzero(best)
    best[tied[np.argpartition(mean_rank[tied], missing - 1)[:missing]]] = True
    return best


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
