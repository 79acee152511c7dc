"""log Z on a fine grid of x = log θ, from which kernels interpolate it.

The grid spans every θ at which Z varies, so the table need not know where the posterior lies.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev

from mallows.models.exact.distances import DISTANCES
from mallows.numerics.arrays import Floats
from mallows.numerics.compiling import hot_kernel, inlined
from mallows.options import Distance

POINTS_PER_UNIT = 64
STEP = 1 / POINTS_PER_UNIT
_DEGREE = 11
_FLAT_FROM = 4  # beyond θ = e⁴ only the consensus itself has weight, and log Z is 0
_LAST = 14


class PartitionTable(NamedTuple):
    first: float
    """x at the first point."""
    limit: float
    """The greatest x that the table may be used for."""
    log_z: Floats
    mean_distance: Floats
    """E[d] = −d log Z / dθ."""
    inverse_scale: Floats


@lru_cache(maxsize=16)
def exact_table(distance: Distance, n: int) -> PartitionTable:
    return tabulate(lambda scale: DISTANCES[distance].log_z(n, scale), distance, n)


def tabulate(
    log_z: Callable[[float], float], distance: Distance, n: int, limit: float = _LAST
) -> PartitionTable:
    """Evaluate `log_z` at the Chebyshev points of each unit of x, and fill the grid from those."""
    sd_of_distance = n ** (DISTANCES[distance].power + 0.5)  # at most, when θ = 0
    first = math.floor(math.log(1e-3 / sd_of_distance))
    x = first + STEP * np.arange((math.ceil(limit) - first) * POINTS_PER_UNIT + 1)
    at_points = np.vectorize(lambda point: log_z(math.exp(point)), otypes=[float])
    values, slopes = np.zeros((2, len(x)))
    for unit in range(first, min(math.ceil(limit), _FLAT_FROM)):
        series = Chebyshev.interpolate(at_points, _DEGREE, [unit, unit + 1])
        inside = (unit <= x) & (x <= unit + 1)
        values[inside], slopes[inside] = series(x[inside]), series.deriv()(x[inside])
    return PartitionTable(float(first), float(limit), values, -slopes * np.exp(-x), np.exp(-x))


@inlined
def log_partition(table: PartitionTable, x: float) -> float:
    """By cubic Hermite interpolation; below the grid log Z is linear in θ."""
    position = (x - table.first) * POINTS_PER_UNIT
    if position < 0:
        shortfall = 1 / table.inverse_scale[0] - math.exp(x)
        return float(table.log_z[0] + table.mean_distance[0] * shortfall)
    left = min(int(position), len(table.log_z) - 2)
    t, rise = position - left, table.log_z[left + 1] - table.log_z[left]
    bend_left = -STEP * table.mean_distance[left] / table.inverse_scale[left] - rise
    bend_right = -STEP * table.mean_distance[left + 1] / table.inverse_scale[left + 1] - rise
    return float(table.log_z[left] + t * (rise + (1 - t) * ((1 - t) * bend_left - t * bend_right)))


def mean_distances(table: PartitionTable, scales: Floats) -> Floats:
    means: Floats = np.interp(scales, 1 / table.inverse_scale, table.mean_distance)
    return means


def log_partitions(table: PartitionTable, x: Floats) -> Floats:
    values = np.array(x, np.float64, order="C")
    _look_up(table, values.reshape(-1))
    return values


@hot_kernel
def _look_up(table: PartitionTable, values: Floats) -> None:
    for index in range(len(values)):
        values[index] = log_partition(table, values[index])
