"""EASE (Steck 2019), a ridge regression of each item on all others, kept in low rank.

With XᵀX = V·S·Vᵀ and F = V·√(S / (S + λ)), the weight of item i in the score of item j is
F_i·F_j / (1 − |F_j|²). Only F is stored: a row an item, and nothing for any user.
"""

from collections.abc import Mapping
from typing import Self

import numpy as np
from scipy import sparse

from mallows.data.liking import liked_entries, liking_threshold
from mallows.data.preferences.table import Preferences
from mallows.models.picks.penalty import tuned_spectrum
from mallows.numerics.arrays import Array, Bools, Floats, Ints
from mallows.numerics.compiling import inlined, kernel
from mallows.numerics.runtime import Runtime
from mallows.options import ModelName

DEFAULT_WEIGHT: dict[ModelName, float] = {"mallows": 0.8, "personal": 0.88}

UNLIKED_WEIGHT = 0.3
FLOOR = 0.03
"""Added to every score, so that the posterior orders the items of little interest."""
POPULARITY_WEIGHT = 0.01
MAX_RANK = 512
MAX_CELLS = 12_800_000
MAX_ENTRIES_PER_ITEM = 10_000
MAX_REASONS = 3
UNIT = 32767
"""F lies within ±1 and is kept as int16, since a request is as slow as reading it."""


class Interest:
    """An item-to-item model that scores any history, with no refit."""

    def __init__(self, factors: Ints, popularity: Floats, threshold: float) -> None:
        self._factors = np.array(factors, np.int16, order="C")
        self._popularity = popularity
        self._threshold = threshold
        squares = np.einsum("ir,ir->i", self._factors, self._factors, dtype=np.int64)
        self._leverage = np.minimum(squares / UNIT**2, 0.999)
        self._gain = 1 / (1 - self._leverage)
        self._floor = FLOOR + POPULARITY_WEIGHT * popularity.astype(np.float64)

    @classmethod
    def fit(cls, preferences: Preferences, runtime: Runtime) -> Self:
        runtime.report("interest", 0.0)
        preferences = _enough_users(preferences)
        shape = preferences.n_users, preferences.n_items
        rank = _rank(*shape)
        runtime.require_memory(
            12 * rank * sum(shape) + 32 * len(preferences.item), "try a lower max_items"
        )
        threshold = liking_threshold(preferences.rating)
        liked = liked_entries(preferences, threshold)
        weights = _weights(liked)
        popularity = np.bincount(preferences.item, weights, shape[1]) / max(shape[0], 1)
        weights *= np.repeat(_user_scales(preferences.sizes), preferences.sizes)
        history = sparse.csr_array((weights, preferences.item, preferences.start), shape)
        spectrum, penalty = tuned_spectrum(history, liked, rank)
        factors = np.rint(spectrum.vectors * (UNIT * np.sqrt(spectrum.shrinkage(penalty))))
        runtime.report("interest", 1.0)
        return cls(factors.astype(np.int16), popularity.astype(np.float32), threshold)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["factors"], arrays["popularity"], float(arrays["threshold"]))

    def arrays(self) -> dict[str, Array]:
        return {
            "factors": self._factors,
            "popularity": self._popularity,
            "threshold": np.array(self._threshold),
        }

    def scores(self, preferences: Preferences) -> Floats:
        """One user's interest in every item, above 0. With no history it is popularity."""
        if len(preferences.item) == 0:
            return self._popularity.astype(np.float64) + FLOOR
        weights = _weights(liked_entries(preferences, self._threshold))
        taste = np.einsum("h,hr->r", weights, self._factors.take(preferences.item, axis=0))
        scores = _products(self._factors, taste)
        scores[preferences.item] -= weights * self._leverage[preferences.item]
        scores *= self._gain
        np.maximum(scores, 0, out=scores)
        scores += self._floor
        return scores

    def because(self, preferences: Preferences, items: Ints) -> list[list[int]]:
        """For each item, the few that this user liked which add most to its score."""
        liked = preferences.item[liked_entries(preferences, self._threshold)]
        causes = _strongest(self._factors, np.asarray(items, np.int64, "C"), liked)
        return [[cause for cause in row if cause >= 0] for row in causes.tolist()]

    def similar(self, item: int, n: int) -> tuple[Ints, Floats]:
        """Up to n items that go with this one, closest first, and their partial correlations."""
        shared = _products(self._factors, self._factors[item].astype(np.float32))
        correlation = shared / np.sqrt((1 - self._leverage) * (1 - self._leverage[item]))
        correlation[item] = 0
        bar = np.partition(correlation, -n)[-n] if 0 < n < len(correlation) else 0
        related = np.flatnonzero((correlation > 0) & (correlation >= bar))
        closest = related[np.argsort(-correlation[related], kind="stable")[:n]]
        return closest, np.minimum(correlation[closest], 1).astype(np.float64)


@kernel
def _products(factors: Ints, vector: Floats) -> Floats:
    """F·vector. The vector is scaled to the length `UNIT`, and rounded like a row of F."""
    squares = 0.0
    for value in vector:
        squares += value * np.float64(value)
    scale = UNIT / max(np.sqrt(squares), 1)
    row = np.empty((1, len(vector)), np.int16)
    for direction, value in enumerate(vector):
        row[0, direction] = np.rint(value * scale)
    products, unit = np.empty(len(factors)), 1 / (scale * UNIT**2)
    for item in range(len(factors)):
        products[item] = unit * _dot(factors, item, row, 0)
    return products


@kernel
def _strongest(factors: Ints, items: Ints, liked: Ints) -> Ints:
    """For each item, the other liked ones with the largest positive products, and then −1."""
    causes = np.full((len(items), MAX_REASONS + 1), -1)
    pulls = np.zeros(causes.shape, np.int32)
    for cause in liked:
        for at, item in enumerate(items):
            pull, place = _dot(factors, item, factors, cause), MAX_REASONS
            while place and pull > pulls[at, place - 1] and cause != item:
                pulls[at, place], causes[at, place] = pulls[at, place - 1], causes[at, place - 1]
                place -= 1
            pulls[at, place], causes[at, place] = pull, cause
    return causes[:, :MAX_REASONS]


@inlined
def _dot(first: Ints, row: int, second: Ints, second_row: int) -> np.int32:
    """No row is much longer than `UNIT`, so 32 bits hold the sum, which is alike everywhere."""
    total = np.int32(0)
    for column in range(first.shape[1]):
        total = np.int32(total + np.int32(first[row, column]) * second[second_row, column])
    return total


def _rank(users: int, items: int) -> int:
    """Directions past half the number of users describe single people, and add little."""
    return min(MAX_RANK, max(users // 2, 64), max(MAX_CELLS // items, 16), users, items)


def _user_scales(sizes: Ints) -> Floats:
    """A user's weight in the regression falls as 1/√size, or the heaviest would drown the rest."""
    weights = 1 / np.sqrt(sizes + 1)
    return np.sqrt(weights / np.average(weights, weights=sizes + 1), dtype=np.float32)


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
