"""A split, turned into the questions that every method has to answer."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mallows.data.liking import liked_entries, liking_threshold
from mallows.data.preferences.combine import combine
from mallows.data.preferences.entries import edge_entries
from mallows.data.preferences.table import NO_TIER, Preferences
from mallows.data.statements import Statements
from mallows.errors import DataError
from mallows.evaluation.splits import SplitName, split_statements
from mallows.numerics.arrays import Bools, Ints

MOST_PAIRS = 2000
"""A user's pair accuracy is taken on a sample of this many, if they have more."""


class Case(NamedTuple):
    """One user. Items are indexes into the statements' items."""

    user: int
    history: Statements
    assessed: Ints
    relevant: Ints
    """Held-out items that the user liked, and that a list may therefore hold."""
    pairs: Ints
    """Held-out rows of (item above, item below), in random order."""


@dataclass(frozen=True)
class Trial:
    training: Statements
    preferences: Preferences
    """Of the training part."""
    threshold: float
    """The rating from which up an item is liked."""
    cases: list[Case]

    @classmethod
    def of(
        cls, statements: Statements, how: SplitName, share: float, max_users: int | None, seed: int
    ) -> "Trial":
        rng = np.random.default_rng(seed)
        training, held_out = split_statements(statements, how, share, rng)
        known, hidden = combine(training).preferences(), combine(held_out).preferences()
        if not len(known.item) or not len(hidden.item):
            raise DataError("there are too few ratings, comparisons or rankings to hold some out")
        threshold = liking_threshold(known.rating)
        cases = []
        for user in np.sort(rng.permutation(np.flatnonzero(hidden.sizes))[:max_users]):
            assessed, own = known.select(np.array([user])).item, hidden.select(np.array([user]))
            relevant = np.setdiff1d(own.item[liked_entries(own, threshold)], assessed)
            pairs = own.item[_ordered_pairs(own, rng)]
            cases.append(Case(int(user), training.of_user(user), assessed, relevant, pairs))
        return cls(training, known, threshold, cases)

    @property
    def liked(self) -> Bools:
        """Of the entries in `preferences`."""
        return liked_entries(self.preferences, self.threshold)


def _ordered_pairs(own: Preferences, rng: np.random.Generator) -> Ints:
    """Entries of which the first is above the second. Pairs of tiers are numbered, not listed."""
    first_below = np.searchsorted(own.tier, own.tier, side="right")
    below = np.where(own.tier == NO_TIER, 0, len(own.tier) - first_below)
    ends, edges = np.cumsum(below), edge_entries(own)
    total = ends[-1] + len(edges)
    numbers = rng.choice(total, min(total, MOST_PAIRS), replace=False)
    in_tiers = numbers < ends[-1]
    pairs = np.empty((len(numbers), 2), np.int64)
    upper = np.searchsorted(ends, numbers[in_tiers], side="right")
    pairs[in_tiers] = np.column_stack((upper, len(own.tier) - ends[upper] + numbers[in_tiers]))
    pairs[~in_tiers] = edges[numbers[~in_tiers] - ends[-1]]
    return pairs
