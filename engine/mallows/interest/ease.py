"""EASE (Steck 2019), a ridge regression of each item on all others, kept in low rank.

With XᵀX = V·S·Vᵀ and F = V·√(S / (S + λ)), the weight of item i in the score of item j is
F_i·F_j / (1 − |F_j|²). Only F is stored: a row an item, and nothing for any user.
"""

from collections.abc import Mapping
from typing import Self

import numpy as np
from scipy import sparse

from mallows.arrays import Array, Bools, Floats, Ints
from mallows.interest.liking import liked_entries, liking_threshold
from mallows.options import ModelName
from mallows.preferences.table import Preferences
from mallows.runtime import Runtime
from mallows.spectrum import leading_spectrum

DEFAULT_WEIGHT: dict[ModelName, float] = {"mallows": 0.9, "personal": 0.9}

PENALTY = 200.0
UNLIKED_WEIGHT = 0.4
FLOOR = 0.01
MAX_RANK = 512
MAX_CELLS = 12_800_000
MAX_ENTRIES_PER_ITEM = 10_000
MAX_REASONS = 3


class Interest:
    """An item-to-item model that scores any history, with no refit."""

    def __init__(self, factors: Floats, popularity: Floats, threshold: float) -> None:
        self._factors = factors.astype(np.float32, order="C")
        self._popularity = popularity
        self._threshold = threshold
        self._leverage = np.minimum(np.einsum("ir,ir->i", self._factors, self._factors), 0.999)

    @classmethod
    def fit(cls, preferences: Preferences, runtime: Runtime) -> Self:
        runtime.report("interest", 0.0)
        preferences = _enough_users(preferences)
        shape = preferences.n_users, preferences.n_items
        rank = min(MAX_RANK, max(16, MAX_CELLS // max(shape[1], 1)), *shape)
        runtime.require_memory(
            12 * rank * sum(shape) + 32 * len(preferences.item), "try a lower max_items"
        )
        threshold = liking_threshold(preferences)
        weights = _weights(liked_entries(preferences, threshold))
        history = sparse.csr_array((weights, preferences.item, preferences.start), shape)
        values, vectors = leading_spectrum(history, rank + 1)
        # What the cut leaves out acts as more penalty, so the kept directions fade out smoothly.
        left_out = values[rank] if len(values) > rank else 0.0
        shrinkage = (values[:rank] - left_out) / (values[:rank] + PENALTY)
        factors = (vectors[:, :rank] * np.sqrt(shrinkage, dtype=np.float32)).astype(np.float16)
        popularity = history.sum(axis=0) / max(preferences.n_users, 1)
        runtime.report("interest", 1.0)
        return cls(factors, popularity.astype(np.float32), threshold)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["factors"], arrays["popularity"], float(arrays["threshold"]))

    def arrays(self) -> dict[str, Array]:
        return {
            "factors": self._factors.astype(np.float16),
            "popularity": self._popularity,
            "threshold": np.array(self._threshold),
        }

    def scores(self, preferences: Preferences) -> Floats:
        """One user's interest in every item, above 0. With no history it is popularity."""
        if len(preferences.item) == 0:
            return self._popularity.astype(np.float64) + FLOOR
        weights = _weights(liked_entries(preferences, self._threshold))
        taste = np.einsum("h,hr->r", weights, self._factors[preferences.item])
        scores: Floats = np.einsum("ir,r->i", self._factors, taste).astype(np.float64)
        scores[preferences.item] -= weights * self._leverage[preferences.item]
        scores /= 1 - self._leverage
        return scores.clip(0) + FLOOR * (1 + self._popularity)

    def because(self, preferences: Preferences, items: Ints) -> list[list[int]]:
        """For each item, the few that this user liked which add most to its score."""
        liked = preferences.item[liked_entries(preferences, self._threshold)]
        pull = np.einsum("ir,hr->ih", self._factors[items], self._factors[liked])
        pull[np.asarray(items)[:, None] == liked] = 0
        strongest = np.argsort(-pull, axis=1, kind="stable")[:, :MAX_REASONS]
        return [
            liked[best[row[best] > 0]].tolist() for row, best in zip(pull, strongest, strict=True)
        ]

    def similar(self, item: int, n: int) -> tuple[Ints, Floats]:
        """Up to n items that go with this one, closest first, and their partial correlations."""
        shared = np.einsum("ir,r->i", self._factors, self._factors[item])
        correlation = shared / np.sqrt((1 - self._leverage) * (1 - self._leverage[item]))
        correlation[item] = 0
        related = np.flatnonzero(correlation > 0)
        closest = related[np.argsort(-correlation[related], kind="stable")[:n]]
        return closest, np.minimum(correlation[closest], 1).astype(np.float64)


def _enough_users(preferences: Preferences) -> Preferences:
    """A sample of the users, if there are more than the weights of so few items need."""
    wanted = MAX_ENTRIES_PER_ITEM * preferences.n_items
    if len(preferences.item) <= wanted:
        return preferences
    count = preferences.n_users * wanted // len(preferences.item)
    sample = np.random.default_rng(0).choice(preferences.n_users, count, replace=False)
    return preferences.select(np.sort(sample))


def _weights(liked: Bools) -> Floats:
    return liked * np.float32(1 - UNLIKED_WEIGHT) + np.float32(UNLIKED_WEIGHT)
