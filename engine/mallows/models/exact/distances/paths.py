"""The footrule's Z, exactly and in O(n²), as a sum over lattice paths.

After k places, the height h counts the items that the consensus has among the first k and the
ranking does not; the distance is twice the sum of the heights. From h, a step rises in 1 way, stays
in 2h + 1 and falls in h². Z is the weight of all n-step paths from 0 to 0, where a step to height h
weighs e^(−2θh).

The weights f_h of one step span thousands of orders of magnitude, so they are kept as the ratios
f_h / f_(h−1).
"""

import math

import numpy as np

from mallows.models.exact.randomness import Stream, below, uniform
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import hot_kernel, kernel


def log_z(n: int, scale: float) -> float:
    return sum_paths(n, scale, np.zeros((2, n // 2 + 3)))


@hot_kernel
def sum_paths(n: int, scale: float, ratios: Floats) -> float:
    """Return log Z, leaving the ratios after k steps in row k, modulo the rows that there are."""
    q, result = math.exp(-2 * scale), 0.0
    ratios[0, 0] = 1
    for step in range(1, n + 1):
        old, new = ratios[(step - 1) % len(ratios)], ratios[step % len(ratios)]
        # The weight that arrives at height h, as a multiple of the old f_(h−1).
        arriving = 1 + old[1]
        result += math.log(arriving)
        new[0] = 1
        for h in range(1, min(step, n - step) + 1):
            beneath, arriving = arriving, 1 + old[h] * (2 * h + 1 + (h + 1) ** 2 * old[h + 1])
            new[h] = q * old[h - 1] * arriving / beneath
    return result


@kernel
def draw(n: int, scale: float, size: int, stream: Stream) -> Ints:
    """Walk a path backwards, matching items and ranks as it goes."""
    ratios = np.zeros((n + 1, n // 2 + 3))
    sum_paths(n, scale, ratios)
    ranks = np.empty((size, n), np.int32)
    items, free = np.empty(n, np.int32), np.empty(n, np.int32)  # later ones, still unmatched
    for row in range(size):
        h = 0
        for k in range(n - 1, -1, -1):
            stay = ratios[k, h] * (2 * h + 1)
            fell = ratios[k, h] * ratios[k, h + 1] * (h + 1) ** 2
            pick = uniform(stream) * ((h > 0) + stay + fell)
            items[h], free[h] = k, k
            if pick < fell:
                h += 1
            elif pick < fell + stay:
                # Item k takes rank k or a waiting rank, or else a waiting item takes rank k.
                way = below(stream, 2 * h + 1)
                item, rank = (h, way) if way <= h else (way - h - 1, h)
                ranks[row, items[item]] = free[rank]
                items[item], free[rank] = k, k
            else:
                item, rank = below(stream, h), below(stream, h)
                ranks[row, k], ranks[row, items[item]] = free[rank], k
                h -= 1
                items[item], free[rank] = items[h], free[h]
    return ranks
