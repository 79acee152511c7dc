"""The ridge penalty under which the model best finds liked items that were hidden from it."""

from typing import NamedTuple

import numpy as np

from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.numerics.spectrum import Sparse, leading_spectrum

PENALTIES = 25.0, 50.0, 100.0, 150.0
"""The last serves data too few to choose by. More would sink the scores under their floor."""
HIDDEN_SHARE = 0.2
"""Of the liked items of the users who are tested."""
FEWEST_HIDDEN, MOST_HIDDEN = 500, 5000
MOST_CELLS = 4_000_000
"""Tested users × items."""
NEGLIGIBLE_SHARE = 0.005
"""If no more of the entries are hidden, the spectrum is not computed again with them."""
TOP = 20


class Spectrum(NamedTuple):
    """The leading eigenvalues of XᵀX and their vectors, and the next eigenvalue."""

    values: Floats
    vectors: Floats
    left_out: float

    @classmethod
    def of(cls, history: Sparse, rank: int) -> "Spectrum":
        values, vectors = leading_spectrum(history, rank + 1)
        return cls(values[:rank], vectors[:, :rank], values[rank] if len(values) > rank else 0.0)

    def shrinkage(self, penalty: float) -> Floats:
        """What the cut leaves out acts as more penalty, so the kept directions fade smoothly."""
        return ((self.values - self.left_out) / (self.values + penalty)).astype(np.float32)


def tuned_spectrum(history: Sparse, liked: Bools, rank: int) -> tuple[Spectrum, float]:
    """The spectrum of a history whose entries are marked if liked, and the penalty for it."""
    hidden, owners = _hide(history, liked)
    if len(hidden) < FEWEST_HIDDEN:
        return Spectrum.of(history, rank), PENALTIES[-1]
    rest = history.copy()
    rest.data[hidden] = 0
    spectrum = Spectrum.of(rest, rank)
    users, rows = np.unique(owners, return_inverse=True)
    gains = _gains(spectrum, rest[users], rows, history.indices[hidden])
    if len(hidden) > NEGLIGIBLE_SHARE * len(liked):
        spectrum = Spectrum.of(history, rank)
    return spectrum, PENALTIES[int(np.argmax(gains))]


def _hide(history: Sparse, liked: Bools) -> tuple[Ints, Ints]:
    """Some liked entries of a sample of the users, and whose they are."""
    rng, (users, items) = np.random.default_rng(0), history.shape
    hidden, owners = [], []
    for user in rng.permutation(users)[: MOST_CELLS // items].tolist():
        first, stop = history.indptr[user : user + 2]
        own = rng.permutation(first + np.flatnonzero(liked[first:stop]))
        chosen = own[: min(rng.binomial(len(own), HIDDEN_SHARE), TOP)]
        hidden += chosen.tolist()
        owners += [user] * len(chosen)
        if len(hidden) >= MOST_HIDDEN:
            break
    return np.array(hidden, np.int64), np.array(owners, np.int64)


def _gains(spectrum: Spectrum, known: Sparse, rows: Ints, items: Ints) -> list[float]:
    """For each penalty, the sum over the rows of the NDCG of their hidden items."""
    vectors, assessed = spectrum.vectors, known.nonzero()
    tastes, gains = known @ vectors, []
    top = min(TOP, known.shape[1])
    discounts = 1 / np.log2(np.arange(top) + 2)
    ideal = discounts.cumsum()[np.bincount(rows) - 1]
    for penalty in PENALTIES:
        shrinkage = spectrum.shrinkage(penalty)
        leverage = np.minimum(np.einsum("ir,ir,r->i", vectors, vectors, shrinkage), 0.999)
        losses = (tastes * shrinkage) @ vectors.T
        losses /= leverage - 1
        losses[assessed] = np.inf
        bars = np.sort(np.partition(losses, top - 1)[:, :top])
        places = (bars[rows] < losses[rows, items, None]).sum(axis=1)
        gains.append(float(np.sum(np.append(discounts, 0)[places] / ideal[rows])))
    return gains
