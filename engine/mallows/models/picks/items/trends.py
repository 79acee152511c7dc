"""How many people picked each item, over all time and of late.

Age is measured in rows and not in seconds, so the same half-lives suit a busy site and a quiet one,
and an absurd date is merely the first or the last.
"""

from typing import NamedTuple, Self

import numpy as np

from mallows.data.history import OTHER_ITEM, History
from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.numerics.compiling import kernel

HALF_LIVES = np.array([1e6, 0.1, 0.02, 0.004])
"""As shares of all rows."""
MIX = np.array([0.05, 0.25, 0.4, 0.3])
"""The part of each half-life in the trending list."""
SHORTEST_HALF_LIFE = 50
LOUDEST_SHARE, LOUDEST_ROWS = 0.01, 20
"""A user with more rows than both of these speaks, and moves the clock, as if they had no more."""
PERIODS = 2000


class Trends(NamedTuple):
    """Faded counts of people, a row a half-life and a column an item."""

    half_lives: Floats
    touched: Floats
    picked: Floats
    seconded: Floats
    """As `picked`, without the one person who adds most to each."""

    @classmethod
    def of(cls, history: History, goal: Bools | None = None) -> Self:
        """`goal` marks the kinds of row that are picks: by default, liked items and all events."""
        half_lives = np.maximum(HALF_LIVES * len(history.item), SHORTEST_HALF_LIFE)
        nothing = np.zeros((len(half_lives), 0), np.float32)
        return cls(half_lives, nothing, nothing, nothing).after(history, goal)

    def after(self, later: History, goal: Bools | None = None) -> Self:
        """With later rows counted too, which may be of more items."""
        sizes = np.diff(later.start)
        loudest = max(LOUDEST_SHARE * self.half_lives[0] / HALF_LIVES[0], LOUDEST_ROWS)
        voices = loudest / np.maximum(sizes, loudest)
        period = periods(later.time)
        lengths = np.bincount(period, np.repeat(voices, sizes))[:, None] / self.half_lives
        is_pick = later.kind != OTHER_ITEM if goal is None else goal.take(later.kind, mode="clip")
        counts = _count(later, is_pick, voices, period, _mean_fading(lengths))
        counts[2] = np.maximum(counts[1] - counts[2], 0)
        counts = np.ascontiguousarray(counts.transpose(0, 2, 1), np.float32)
        fading = 0.5 ** lengths.sum(axis=0)[:, None]
        counts[:, :, : self.picked.shape[1]] += fading * np.array(self[1:])
        return type(self)(self.half_lives, *counts)

    @property
    def scores(self) -> Floats:
        """Each item's share of what is being picked. It is 0 until two people have picked it."""
        weights = MIX / (self.picked.sum(axis=1) + 1)
        scores: Floats = np.einsum("h,hi->i", weights, self.seconded)
        scores *= 1 + tie_breaks(len(scores))
        return scores / (scores.sum() or 1)

    def widened(self, n_items: int) -> Self:
        added = (0, 0), (0, n_items - self.picked.shape[1])
        return type(self)(self.half_lives, *(np.pad(counts, added) for counts in self[1:]))


def tie_breaks(n_items: int) -> Floats:
    """Too small to matter, but they keep items that are level out of the order of their ids."""
    return np.random.default_rng(0).random(n_items) * 1e-3


def periods(times: Floats) -> Ints:
    """Numbers stretches of time that hold about as many rows each. Equal times share one."""
    if len(times) == 0:
        return np.zeros(0, np.int16)
    sample = np.sort(times[:: len(times) // (100 * PERIODS) + 1])
    ends = np.unique(sample[:: -(len(sample) // PERIODS + 1)])
    return np.searchsorted(ends, times).astype(np.int16)


def _mean_fading(lengths: Floats) -> Floats:
    """What is left of a row of each period, on average over the orders that its rows may have."""
    later = lengths.sum(axis=0) - lengths.cumsum(axis=0)
    rate = np.maximum(lengths * np.log(2), 1e-12)
    fading: Floats = 0.5**later * -np.expm1(-rate) / rate
    return fading


@kernel
def _count(history: History, is_pick: Bools, voices: Floats, period: Ints, left: Floats) -> Floats:
    """Sums over each user's last row and last pick of an item, and the largest of those picks."""
    counts = np.zeros((3, history.n_items, left.shape[1]))
    counted = np.zeros((2, history.n_items), np.int32)
    for user in range(len(voices)):
        for row in range(history.start[user + 1] - 1, history.start[user] - 1, -1):
            item = history.item[row]
            for picked in range(1 + is_pick[row]):
                if counted[picked, item] <= user:
                    counted[picked, item] = user + 1
                    for life in range(left.shape[1]):
                        weight = voices[user] * left[period[row], life]
                        counts[picked, item, life] += weight
                        counts[2, item, life] = max(counts[2, item, life], picked * weight)
    return counts
