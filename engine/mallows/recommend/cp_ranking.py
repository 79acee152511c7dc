"""CP ranking: place k goes to the remaining item with the highest P(rank ≤ k).

Ties go to the better mean rank. The order is built only as far as it is read, and exactly, though
most scores are never computed. A score never falls as k grows. So in a span of m places, each is
won with at least the m-th best score at the first of them, and an item that is short of that bar
even at the last is out. Spans are divided until they have few contenders.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.numerics.compiling import kernel

CHEAP_CELLS = 12_000
"""Computing this many scores costs about as much as ruling them out."""
PARTS = 3
HEADROOM = 16
"""The first span allows for up to this many places that unwanted items take."""


class Ranked(Protocol):
    """The part of a `RankPosterior` that CP ranking reads."""

    def mean_rank_of(self, items: Ints) -> Floats: ...

    def log_at_most(self, items: Ints, places: Ints) -> Floats: ...


class CPRanking:
    """The order of the wanted items. The unwanted still take up their places."""

    def __init__(self, posterior: Ranked, wanted: Bools) -> None:
        self._posterior, self._wanted = posterior, wanted
        self._mean_rank = np.asarray(posterior.mean_rank_of(np.arange(len(wanted))), np.float64)
        self._is_left = np.ones(len(wanted), np.bool_)
        self._found: Ints = np.empty(0, np.int64)
        self._winners: Iterator[Ints] | None = None

    def first(self, count: int) -> Ints:
        """A later call goes on from where this one stopped."""
        wanted, available = self._wanted, int(np.count_nonzero(self._wanted))
        needed = min(count, available)
        if self._winners is None:
            first_span = max(needed + min(len(wanted) - available, HEADROOM), 1)
            self._winners = self._order(first_span, self._is_left)
        parts, so_far = [self._found], len(self._found)
        while so_far < min(needed, available - 1):
            winners = next(self._winners)
            parts.append(winners[wanted[winners]])
            so_far += len(parts[-1])
        self._found = found = np.concatenate(parts)
        if so_far < needed:  # the last one comes next, wherever its place is
            found = np.append(found, np.flatnonzero(wanted & self._is_left))
        return found[:needed]

    def _order(self, first_span: int, is_left: Bools) -> Iterator[Ints]:
        """All items in order, a few at a time. It unmarks those that it has given."""
        first, last = 1, first_span
        while first <= len(is_left):
            places = np.arange(first, min(last, len(is_left)) + 1)
            yield from self._fill(places, np.flatnonzero(is_left), is_left)
            first, last = last + 1, (PARTS + 1) * last

    def _fill(self, places: Ints, items: Ints, is_left: Bools) -> Iterator[Ints]:
        """Which of these items take these places."""
        if _is_costly(places, items):
            items = self._contenders(places, items)
        if _is_costly(places, items):
            size = -(-len(places) // PARTS)
            for start in range(0, len(places), size):
                yield from self._fill(places[start : start + size], items[is_left[items]], is_left)
        else:
            winners = _pick(self._scores(items, places), items, self._mean_rank)
            is_left[winners] = False
            yield winners

    def _contenders(self, places: Ints, items: Ints) -> Ints:
        at_first, at_last = self._scores(items, places[:: len(places) - 1])
        bar = np.partition(at_first, -len(places))[-len(places)]
        may_win: Bools = at_last >= bar
        if np.count_nonzero(tied := at_last == bar) > len(places):
            weakest = len(places) - np.count_nonzero(at_first > bar) - 1
            worst = np.partition(self._mean_rank[items[at_first == bar]], weakest)[weakest]
            may_win[tied] = self._mean_rank[items[tied]] <= worst
        return items[may_win]

    def _scores(self, items: Ints, places: Ints) -> Floats:
        """A row a place and a column an item."""
        logs = self._posterior.log_at_most(items, places)
        return np.minimum(logs.T, 0, dtype=np.float64, order="C")


def _is_costly(places: Ints, items: Ints) -> bool:
    return len(places) > PARTS and len(places) * len(items) > CHEAP_CELLS


@kernel
def _pick(scores: Floats, items: Ints, mean_rank: Floats) -> Ints:
    """For each row in turn, the best item not yet taken. It spoils the scores."""
    winners = np.empty(len(scores), np.int64)
    for place in range(len(scores)):
        best, best_score = -1, -np.inf
        for at in range(len(items)):
            score, item = scores[place, at], items[at]
            if score >= best_score and (
                best < 0
                or score > best_score
                or (mean_rank[item], item) < (mean_rank[items[best]], items[best])
            ):
                best, best_score = at, score
        winners[place] = items[best]
        for later in range(place + 1, len(scores)):
            scores[later, best] = np.nan  # which is never at least any score
    return winners
