"""What the draws say of the scores of a user with features x, before that user's own order.

In one draw the scores are G·x + T·z, with z standard normal. Factors can be rotated freely, but
G and T·Tᵀ are the same under any rotation, so they can be averaged over every draw of every chain.
The few draws that could be stored, and run through in a request, would leave lists to chance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mallows.models.personal.fitting.priors import Prior
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.vectors import SPAN


class Moments(NamedTuple):
    """Averages over draws, with a row for each item and a last one for the bar."""

    draws: int
    means: Floats
    """E[G]. The first column is the consensus: the scores of the average user."""
    loadings: Floats
    """L, such that L·Lᵀ is the leading part of E[T·Tᵀ]."""
    squares: Floats
    """Two columns: E[consensus²], and E[score²] over x and z."""


def taste_rank(factors: int) -> int:
    """Directions kept of E[T·Tᵀ]: more than the factors, as the weaker ones wander, and as many as
    fill whole vectors beside the two columns that a user's regression adds."""
    return -(-(factors + 6) // SPAN) * SPAN - 2


def moments_of_draw(items: Floats, tastes: Prior) -> Moments:
    """`items` holds the rows (v, μ). Only differences between rows count, so they are centred."""
    features, factors = len(tastes.coefficients), len(tastes.precision) - 1
    mixing = np.zeros((items.shape[1], features + factors), np.float32)
    mixing[:factors, :features] = tastes.coefficients[:, :factors].T
    mixing[:factors, features:] = np.diag(tastes.precision[:factors] ** -0.5)
    mixing[factors, 0] = 1
    both = np.zeros((len(items) + 1, features + factors), np.float32)
    np.matmul(items, mixing, out=both[:-1])
    both[-1, :features] = -tastes.coefficients[:, factors]  # leniency lowers the bar
    both -= np.einsum("ik->k", items) / np.float32(len(items)) @ mixing
    squares = np.column_stack((np.square(both[:, 0]), np.einsum("ik,ik->i", both, both)))
    squares[-1, 1] += 1 / tastes.precision[factors]
    return Moments(1, both[:, :features], both[:, features:], squares)


def pool(parts: Sequence[Moments], rank: int, counts: Ints) -> Moments:
    """Average the parts, keeping the `rank` directions that matter most by the rows' counts."""
    draws = sum(part.draws for part in parts)
    means, squares = np.zeros_like(parts[0].means), np.zeros_like(parts[0].squares)
    for part in parts:
        means += part.draws / draws * part.means
        squares += part.draws / draws * part.squares
    loadings = np.hstack([(part.draws / draws) ** 0.5 * part.loadings for part in parts])
    if loadings.shape[1] > rank:
        weighted = loadings * np.sqrt(counts + 1, dtype=np.float32)[:, None]
        loadings = loadings @ np.linalg.eigh(weighted.T @ weighted).eigenvectors[:, ::-1][:, :rank]
    return Moments(draws, means, loadings, squares)
