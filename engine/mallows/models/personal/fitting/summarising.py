"""From the moments of the draws to the form that is stored."""

import numpy as np

from mallows.models.personal.features import Features
from mallows.models.personal.fitting.moments import Moments
from mallows.models.personal.padded_rows import padded_rows
from mallows.models.personal.summary import Summary
from mallows.numerics.arrays import Floats, Ints


def summarise(moments: Moments, features: Features, counts: Ints, rank: int, bar: bool) -> Summary:
    """`counts` says how many users gave evidence of each item."""
    loadings = padded_rows(len(counts) + 1, rank + 2)
    loadings[:, : moments.loadings.shape[1]] = moments.loadings
    means = np.ascontiguousarray(moments.means)
    own = moments.squares[:, 1] - np.square(means).sum(axis=1) - np.square(loadings).sum(axis=1)
    consensus = moments.squares[:, 0] - np.square(means[:, 0])
    of_item, of_consensus = _pooled(own[:-1], counts), _pooled(consensus[:-1], counts)
    return Summary(
        means[:-1],
        loadings[:-1],
        np.sqrt(1 + of_item),
        np.sqrt(of_consensus),
        features.projection,
        features.offset,
        features.lengths,
        (of_item - of_consensus).clip(0) / rank,
        *((means[-1], loadings[-1], np.sqrt(own[-1:].clip(1e-4))) if bar else ()),
    )


def _pooled(variances: Floats, counts: Ints) -> Floats:
    """Equally assessed items share a variance. Between them it differs less than its Monte Carlo
    error, which would pick the leaders of a list from among thousands of rare items."""
    totals, items = np.bincount(counts, variances), np.bincount(counts)
    pooled: Floats = np.maximum(totals[counts] / items[counts], 1e-6)
    return pooled
