"""Spearman's Z, the permanent of K_ij = exp(−θ(i − j)²).

It is exact up to 20 items, and for more items wherever K is narrow. Elsewhere it is McCullagh's
approximation, corrected so that it joins the exact part without a step or a kink.
"""

import math
from functools import cache

import numpy as np

from mallows.numerics.arrays import Floats
from mallows.numerics.compiling import kernel

EXACT_ITEMS = 20
NARROW_SCALE = math.exp(-1)  # where two of the table's series meet


def log_z(n: int, scale: float) -> float:
    if n <= EXACT_ITEMS:
        return math.log(_permanent(_weights(n, scale)))
    return banded_log_z(n, scale) if scale >= NARROW_SCALE else approximate_log_z(n, scale)


def approximate_log_z(n: int, scale: float) -> float:
    error, power = _error_at_seam(n)
    t = scale / NARROW_SCALE
    return _mccullagh(n, scale) + error * t * (1 + (power - 1) * (t - 1))


def banded_log_z(n: int, scale: float) -> float:
    """Leaves out rankings that move an item so far that they weigh less than e^−20."""
    return _sum_band(n, scale, max(1, int(math.sqrt(20 / scale))))


@cache
def _error_at_seam(n: int) -> tuple[float, float]:
    """The approximation's error at the seam, and the power of θ at which it grows there."""
    here, beyond = (
        banded_log_z(n, scale) - _mccullagh(n, scale) for scale in NARROW_SCALE * np.exp([0, 1e-3])
    )
    return here, math.log(beyond / here) / 1e-3


def _weights(n: int, scale: float) -> Floats:
    weights: Floats = np.exp(-scale * np.subtract.outer(np.arange(n), np.arange(n)) ** 2)
    return np.where(weights > 1e-30, weights, 0)  # denormal numbers are slow


def _mccullagh(n: int, scale: float) -> float:
    weights, v = _weights(n, scale), np.ones(n)
    # Scale to a doubly stochastic matrix. Since K is positive definite, each pass halves the error.
    for _ in range(50):
        v = np.sqrt(v / (weights @ v))
    stochastic = v[:, None] * weights * v
    log_det = np.linalg.slogdet(np.eye(n) + 1 / n - stochastic @ stochastic)[1]
    return float(math.lgamma(n + 1) - n * math.log(n) - 2 * np.log(v).sum() - log_det / 2)


def _permanent(matrix: Floats) -> float:
    """Glynn's formula: a signed mean, over all signs of the rows, of the column sums' product."""
    half = (len(matrix) + 1) // 2
    # Flipping every sign gives the same term, so the first row keeps its own.
    upper, upper_signs = _signed_sums(matrix[1:half])
    lower, lower_signs = _signed_sums(matrix[half:])
    products = _products(upper + matrix[0], lower.T.copy(), lower_signs)
    return float(upper_signs @ products / 2 ** (len(matrix) - 1))


def _signed_sums(rows: Floats) -> tuple[Floats, Floats]:
    signs = 1.0 - 2 * (np.arange(2 ** len(rows))[:, None] >> np.arange(len(rows)) & 1)
    return signs @ rows, signs.prod(axis=1)


@kernel
def _products(upper: Floats, lower: Floats, lower_signs: Floats) -> Floats:
    sums = np.empty(len(upper))
    for choice in range(len(upper)):
        products = lower_signs.copy()
        for column in range(len(lower)):
            part, others = upper[choice, column], lower[column]
            for other in range(len(products)):
                products[other] *= part + others[other]
        sums[choice] = products.sum()
    return sums


@kernel
def _sum_band(n: int, scale: float, band: int) -> float:
    """Place the items in turn. A state is the set of ranks taken within `band` of the next item."""
    settled = (1 << band) - 1  # all ranks before the item are taken, and none from it on
    weights, result = np.zeros(1 << 2 * band), 0.0
    weights[settled] = 1
    costs = np.exp(-scale * (np.arange(2 * band + 1) - band) ** 2)
    for _ in range(n):
        following = np.zeros(len(weights))
        for taken in range(len(weights)):
            if weights[taken] > 0:
                for rank in range(2 * band + 1):
                    now_taken = taken | 1 << rank
                    if (
                        now_taken != taken and now_taken & 1
                    ):  # the rank that leaves the band is used
                        following[now_taken >> 1] += weights[taken] * costs[rank]
        result += math.log(following[settled])
        weights = following / following[settled]
    return result
