"""A quick, rough look at one user's scores for the whole catalogue.

A rank says how many items score higher. That count needs every item, but none of them exactly. So
the tables are held in 16 bits, an item a lane, and correlations within the taste are left out.
"""

from typing import NamedTuple, Self

import numpy as np

from mallows.models.personal.summary import Summary
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import hot_kernel
from mallows.numerics.vectors import LANES, floats, lane_array, load, store


class Tiles(NamedTuple):
    table: Ints
    """(block of items, column of the means and then of the loadings, lane)."""
    units: Floats
    """What one step is worth in each column."""

    @classmethod
    def of(cls, summary: Summary) -> Self:
        columns = np.hstack((summary.means, summary.loadings[:, :-2]))
        units = np.abs(columns).max(axis=0, initial=1e-9) / np.iinfo(np.int16).max
        table = lane_array((-(-len(columns) // LANES), len(units)), np.int16)
        steps = np.pad(np.rint(columns / units), ((0, -len(columns) % LANES), (0, 0)))
        table[:] = steps.reshape(-1, LANES, len(units)).transpose(0, 2, 1)
        return cls(table, units)

    def moments(self, features: Floats, taste: Floats, variances: Floats) -> Floats:
        """Each item's mean, and the variance that the taste adds. The rows are padded."""
        weights = np.concatenate((features, taste), dtype=np.float32) * self.units
        squared = variances.astype(np.float32) * np.square(self.units[len(features) :])
        result = np.empty((2, len(self.table), LANES), np.float32)
        _fill_tiles(self.table, weights, squared, result)
        return result.reshape(2, -1)


@hot_kernel
def _fill_tiles(table: Ints, weights: Floats, squared: Floats, result: Floats) -> None:
    features = len(weights) - len(squared)
    for block in range(len(table)):
        mean, variance = floats(0), floats(0)
        for column in range(features):
            mean += weights[column] * floats(load(table, (block, column)))
        for column in range(len(squared)):
            loading = floats(load(table, (block, features + column)))
            mean += weights[features + column] * loading
            variance += squared[column] * loading * loading
        store(result, (0, block), mean)
        store(result, (1, block), variance)
