"""From one user's features and taste to the mean and the spread of their score for every item."""

from typing import NamedTuple

import numpy as np

from mallows.models.personal.padded_rows import add_scaled, padded_rows
from mallows.models.personal.summary import Summary
from mallows.numerics.arrays import Floats
from mallows.numerics.compiling import hot_kernel

TILE = 128
MEAN, VARIANCE, PART = range(3)


class Tiles(NamedTuple):
    """A summary, transposed `TILE` items at a time, so that each vector operation serves many."""

    means: Floats
    loadings: Floats
    noise: Floats

    @classmethod
    def of(cls, summary: Summary) -> "Tiles":
        return cls(_tiled(summary.means), _tiled(summary.loadings[:, :-2]), summary.noise)

    def moments(self, features: Floats, taste: Floats, covariance: Floats) -> Floats:
        """Every item's mean and standard deviation, if z has this mean and covariance."""
        result = np.empty((2, len(self.noise)))
        _fill_moments(*self, features, taste[:-2], covariance, padded_rows(3, TILE), result)
        return result


def _tiled(table: Floats) -> Floats:
    items, columns = table.shape
    whole = np.pad(table, ((0, -items % TILE), (0, 0))).reshape(-1, TILE, columns)
    tiles = padded_rows(len(whole) * columns, TILE)
    tiles[:] = whole.transpose(0, 2, 1).reshape(tiles.shape)
    return tiles


@hot_kernel
def _fill_moments(
    means: Floats,
    loadings: Floats,
    noise: Floats,
    features: Floats,
    taste: Floats,
    covariance: Floats,
    sums: Floats,
    result: Floats,
) -> None:
    for tile in range(-(-len(noise) // TILE)):
        for lane in range(TILE):
            sums[MEAN, lane] = sums[VARIANCE, lane] = sums[PART, lane] = 0
        for feature in range(len(features)):
            add_scaled(sums, MEAN, features[feature], means, tile * len(features) + feature)
        top = tile * len(taste)
        for row in range(len(taste)):
            add_scaled(sums, MEAN, taste[row], loadings, top + row)
            add_scaled(sums, PART, covariance[row, row], loadings, top + row)
            for column in range(row):
                add_scaled(sums, PART, 2 * covariance[row, column], loadings, top + column)
            part, own, variance = sums[PART], loadings[top + row], sums[VARIANCE]
            for lane in range(len(part)):
                variance[lane] += part[lane] * own[lane]
                part[lane] = 0
        items = slice(tile * TILE, (tile + 1) * TILE)
        mean, spread, own_noise = result[0][items], result[1][items], noise[items]
        for lane in range(len(mean)):
            mean[lane] = sums[MEAN, lane]
            spread[lane] = np.sqrt(own_noise[lane] ** 2 + sums[VARIANCE, lane])
