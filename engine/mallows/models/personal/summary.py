"""The stored form of a fit: a row for each item, and nothing for any user."""

from typing import NamedTuple

import numpy as np

from mallows.models.personal.features import Features
from mallows.models.personal.moments import Moments
from mallows.models.personal.padded_rows import padded_rows
from mallows.numerics.arrays import Floats, Ints


class Summary(NamedTuple):
    """A user with features x has the scores means·x + loadings·z + noise·ε; z, ε ~ N(0, I)."""

    means: Floats
    loadings: Floats
    """Padded, with at least two columns to spare."""
    noise: Floats
    """The model's unit noise, and what is unknown about the item itself."""
    consensus_sd: Floats
    projection: Floats
    offset: Floats
    """With `projection`, it turns a history into x."""


def summarise(moments: Moments, features: Features, counts: Ints, rank: int) -> Summary:
    """`counts` says how many users put each item in some order."""
    loadings = padded_rows(len(counts), rank + 2)
    loadings[:, : moments.loadings.shape[1]] = moments.loadings
    explained = np.square(moments.means).sum(axis=1) + np.square(loadings).sum(axis=1)
    own = _pooled(moments.squares[:, 1] - explained, counts)
    consensus = _pooled(moments.squares[:, 0] - np.square(moments.means[:, 0]), counts)
    return Summary(
        np.ascontiguousarray(moments.means),
        loadings,
        np.sqrt(1 + own),
        np.sqrt(consensus),
        features.projection,
        features.offset,
    )


def indifferent(n: int, features: Features, rank: int) -> Summary:
    """With no order to learn from, all rankings are equally likely."""
    means = np.zeros((n, features.users.shape[1]), np.float32)
    loadings, ones = padded_rows(n, rank + 2), np.ones(n)
    return Summary(means, loadings, ones, ones, features.projection, features.offset)


def _pooled(variances: Floats, counts: Ints) -> Floats:
    """Equally assessed items share a variance. Between them it differs less than its Monte Carlo
    error, which would pick the leaders of a list from among thousands of rare items."""
    totals, items = np.bincount(counts, variances), np.bincount(counts)
    pooled: Floats = np.maximum(totals[counts] / items[counts], 1e-6)
    return pooled
