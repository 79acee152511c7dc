"""The thesis's estimate of Z: importance sampling on a grid of α, smoothed by a polynomial."""

import math

import numpy as np
from numpy.polynomial import Polynomial
from scipy.special import logsumexp

from mallows.models.exact.distances import DISTANCES
from mallows.models.exact.partition.table import PartitionTable, tabulate
from mallows.models.exact.randomness import Stream, below, new_stream, uniform
from mallows.numerics.arrays import Floats
from mallows.numerics.compiling import kernel
from mallows.numerics.runtime import Runtime
from mallows.options import Distance

ALPHAS = np.linspace(0.01, 10, 100)
DEGREE = 10
SAMPLES = 2000


def importance_table(distance: Distance, n: int, seed: int, runtime: Runtime) -> PartitionTable:
    tasks = [(distance, n, alpha / n, seed) for alpha in ALPHAS]
    polynomial = Polynomial.fit(ALPHAS, runtime.map(_estimate, tasks), DEGREE)
    limit = math.log(ALPHAS[-1] / n)
    return tabulate(lambda scale: float(polynomial(scale * n)), distance, n, limit)


def _estimate(task: tuple[Distance, int, float, int]) -> float:
    distance, n, scale, seed = task
    weights = np.exp(-scale * np.arange(n) ** DISTANCES[distance].power)
    # All α share their random numbers, so that the errors move the curve more than they bend it.
    log_weights = _sample_log_weights(weights, new_stream(np.random.default_rng(seed)))
    return float(logsumexp(log_weights) - math.log(SAMPLES))


@kernel
def _sample_log_weights(weight_of_gap: Floats, stream: Stream) -> Floats:
    """Visit the items in random order, and draw each one's rank among the free ones by its weight.

    The ranking's weight over its probability is then the product of the sums that were drawn from.
    """
    n, log_weights = len(weight_of_gap), np.zeros(SAMPLES)
    for sample in range(SAMPLES):
        items, ranks = np.arange(n), np.arange(n)
        for left in range(n, 0, -1):
            visited = below(stream, left)
            item, items[visited] = items[visited], items[left - 1]
            available = 0.0
            for slot in range(left):
                available += weight_of_gap[abs(ranks[slot] - item)]
            log_weights[sample] += math.log(available)
            slot, remaining = -1, uniform(stream) * available
            while remaining >= 0 and slot < left - 1:
                slot += 1
                remaining -= weight_of_gap[abs(ranks[slot] - item)]
            ranks[slot] = ranks[left - 1]
    return log_weights
