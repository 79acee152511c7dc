"""Who assessed what, as features that predict a user's taste and an item's factors."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mallows.data.preferences.table import Preferences
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.spectrum import leading_spectrum

DIRECTIONS = 20
FEWEST_ASSESSORS = 3
"""An item with fewer would show what else its assessors did, so it is related to no other."""
FARTHEST = 4.0
"""In standard deviations. In sparse data a direction may belong to a handful of users."""


class Features(NamedTuple):
    """Each table starts with a column of ones; the others are standardised."""

    users: Floats
    items: Floats
    projection: Floats
    """With `offset`, what `history_features` needs to describe any user."""
    offset: Floats
    lengths: Floats
    """The last feature is a history's log length: its scale, and the least in the fit."""


def features_of(preferences: Preferences, assessors: Ints) -> Features:
    sizes, shape = preferences.sizes, (preferences.n_users, preferences.n_items)
    is_common = assessors >= FEWEST_ASSESSORS
    weights = np.repeat(1 / np.sqrt(sizes + 1, dtype=np.float32), sizes)
    weights *= is_common[preferences.item]
    directions = np.zeros((preferences.n_items, 0), np.float32)
    assessed = sparse.csr_array((weights, preferences.item, preferences.start), shape)
    if is_common.any():
        directions = leading_spectrum(assessed, DIRECTIONS)[1] * is_common[:, None]
    lengths = np.log1p(sizes, dtype=np.float32)[:, None]
    users, offset, scale = _standardise(np.hstack((assessed @ directions, lengths)))
    counts = assessors[:, None]
    items = _standardise(np.hstack((directions / np.sqrt(counts + 1), np.log1p(counts))))[0]
    # An item that stood out in the features would lead lists through its variance alone.
    places = items[:, 1:-1]
    places /= np.sqrt(np.square(places).sum(axis=1, keepdims=True) / DIRECTIONS).clip(1)
    projection = (directions * scale[:-1]).astype(np.float32)
    return Features(users, items, projection, offset, np.array([scale[-1], lengths.min(initial=9)]))


def history_features(items: Ints, projection: Floats, offset: Floats, lengths: Floats) -> Floats:
    """The features of a user who assessed these items, or none."""
    features = projection.take(items, axis=0).sum(axis=0) / math.sqrt(len(items) + 1)
    if len(lengths):
        scale, least = lengths
        features = np.append(features, scale * max(math.log1p(len(items)), least)) + offset
    elif features.any():  # format 1 had no lengths, and took a stranger for the average user
        features += offset
    return np.append(1, features.clip(-FARTHEST, FARTHEST)).astype(np.float32)


def _standardise(columns: Floats) -> tuple[Floats, Floats, Floats]:
    """Ones beside offset + scale · columns, then the offset and the scale."""
    table = np.ones((len(columns), 1 + columns.shape[1]), np.float32)
    if not columns.size:
        return table, np.zeros(columns.shape[1]), np.zeros(columns.shape[1])
    centre, spread = columns.mean(axis=0, dtype=float), columns.std(axis=0, dtype=float)
    # When everybody assessed the same items, a column is constant but for rounding. The last one,
    # a log count, is on a scale of its own.
    largest = np.abs(columns).max(axis=0)
    largest[:-1] = largest[:-1].max(initial=0)
    varies = spread > 1e-4 * largest
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    table[:, 1:] = ((columns - centre) * scale).clip(-FARTHEST, FARTHEST)
    return table, -centre * scale, scale
