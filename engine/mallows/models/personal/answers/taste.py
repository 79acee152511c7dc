"""A normal posterior of one user's taste, and what it says of their score for any item."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from mallows.models.personal.answers.item_scores import Tiles
from mallows.models.personal.padded_rows import dot
from mallows.models.personal.summary import Summary
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import hot_kernel
from mallows.numerics.vectors import SPAN, load_span, span_total, store_span


class Taste(NamedTuple):
    """The user's row is z, then the leniency by which their bar is lower, then zero."""

    summary: Summary
    tiles: Tiles
    features: Floats
    mean: Floats
    covariance: Floats

    def scores(self, items: Ints) -> Floats:
        """A row of the means of these items' scores, and one of their standard deviations."""
        return self._moments(items, np.zeros(len(self.mean)))

    def rough_scores(self) -> tuple[Floats, Floats]:
        """Every item's mean and variance, closely enough to count the items above a level."""
        moments = self.tiles.moments(self.features, self.mean[:-2], self.covariance.diagonal()[:-2])
        means, variances = moments[:, : len(self.summary.noise)]
        variances += np.square(self.summary.noise)
        return means, variances

    def p_like(self, items: Ints) -> Floats:
        bar = bar_row(self.summary)
        means, spreads = self._moments(items, bar).astype(np.float64)
        above: Floats = ndtr((means - self.summary.bar_means @ self.features) / spreads)
        return above

    def _moments(self, items: Ints, origin: Floats) -> Floats:
        width, result = len(self.mean), np.empty((2, len(items)), np.float32)
        table = np.empty((width + 3, width), np.float32)
        table[:width], table[width], table[width + 1] = self.covariance, self.mean, origin
        means, loadings, noise = self.summary[:3]
        _fill_moments(means, loadings, noise, self.features, table, longs(items), result)
        return result


def bar_row(summary: Summary) -> Floats:
    """How the bar moves with a user's row."""
    row = np.zeros(summary.loadings.shape[1], np.float32)
    row[: len(summary.bar_loadings)], row[-2] = summary.bar_loadings, -1
    return row


def longs(values: Ints) -> Ints:
    """The one type for which the kernels are compiled."""
    return np.asarray(values, np.int64, "C")


@hot_kernel
def _fill_moments(
    means: Floats,
    loadings: Floats,
    noise: Floats,
    features: Floats,
    table: Floats,
    items: Ints,
    result: Floats,
) -> None:
    """The rows of `table` are the covariance, the mean, the origin and scratch.

    Each item is summed alone, so its figures never depend on which others are asked for.
    """
    width = loadings.shape[1]
    mean, origin, gap = width, width + 1, width + 2
    for at in range(len(items)):
        item = np.uintp(items[at])
        for column in range(0, width, SPAN):
            own = load_span(loadings, item, column) - load_span(table, origin, column)
            store_span(table, gap, column, own)
        variance = np.float32(noise[item]) ** 2
        for column in range(0, width, SPAN):
            even = odd = 0 * load_span(table, gap, column)
            for row in range(0, width, 2):
                even += table[np.uintp(gap), np.uintp(row)] * load_span(table, row, column)
                odd += table[np.uintp(gap), np.uintp(row + 1)] * load_span(table, row + 1, column)
            variance += span_total((even + odd) * load_span(table, gap, column))
        total = dot(table, gap, table, mean)
        for feature in range(len(features)):
            total += means[item, feature] * features[feature]
        result[0, at], result[1, at] = total, np.sqrt(variance)
