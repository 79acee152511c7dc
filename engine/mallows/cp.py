"""CP ranking: place k goes to the remaining item with the highest P(rank ≤ k)^(1 − w) · interest^w.

Ties go to the better mean rank. The order is built a block of places at a time and only as far as
it is read. A score never falls as k grows, so its value at a block's last place bounds it
throughout the block, and most of a large catalogue is ruled out without its scores being computed.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mallows.arrays import Bools, Floats, Ints
from mallows.compiling import kernel

BLOCK = 64
SMALL_CATALOGUE = 256


class Ranked(Protocol):
    """The part of a `RankPosterior` that CP ranking reads."""

    @property
    def mean_rank(self) -> Floats: ...

    def log_at_most(self, items: Ints, places: Ints) -> Floats: ...


@dataclass(frozen=True)
class CPRanking:
    posterior: Ranked
    log_interest: Floats | None = None
    weight: float = 0.0

    def page(self, wanted: Bools, n: int, offset: int = 0) -> Ints:
        """`n` of the wanted items from `offset` on. The unwanted still take up their places."""
        available = int(np.count_nonzero(wanted))
        needed = min(offset + n, available)
        if needed <= offset:
            return np.empty(0, np.int64)
        found, count = [], 0
        for block in self._blocks(first_size=needed + 8):
            found.append(block[wanted[block]])
            count += len(found[-1])
            if count >= needed:
                break
        return np.concatenate(found)[offset:needed]

    def _blocks(self, first_size: int) -> Iterator[Ints]:
        mean_rank = np.asarray(self.posterior.mean_rank, np.float64)
        left, placed, size = np.arange(len(mean_rank)), 0, min(first_size, BLOCK)
        while len(left):
            places = np.arange(placed + 1, placed + 1 + min(size, len(left)))
            pool = self._contenders(left, places)
            picks = _pick(self._scores(left[pool], places), mean_rank[left[pool]])
            yield left[pool[picks]]
            left, placed, size = np.delete(left, pool[picks]), places[-1], BLOCK

    def _contenders(self, left: Ints, places: Ints) -> Ints:
        if len(left) <= SMALL_CATALOGUE:
            return np.arange(len(left))
        bounds = self._scores(left, places[[0, -1]])
        bar = np.partition(bounds[:, 0], -len(places))[-len(places)]
        return np.flatnonzero(bounds[:, 1] >= bar)

    def _scores(self, items: Ints, places: Ints) -> Floats:
        scores = np.zeros((len(items), len(places)))
        if self.weight < 1:
            scores += (1 - self.weight) * self.posterior.log_at_most(items, places)
        if self.log_interest is not None:
            scores += self.weight * self.log_interest[items, None]
        return scores


@kernel
def _pick(scores: Floats, mean_rank: Floats) -> Ints:
    """For each column in turn, the best row not yet taken."""
    taken = np.zeros(len(scores), np.bool_)
    picks = np.empty(scores.shape[1], np.int64)
    for place in range(len(picks)):
        best = -1
        for row in range(len(scores)):
            if not taken[row] and (
                best < 0
                or scores[row, place] > scores[best, place]
                or (scores[row, place] == scores[best, place] and mean_rank[row] < mean_rank[best])
            ):
                best = row
        picks[place], taken[best] = best, True
    return picks
