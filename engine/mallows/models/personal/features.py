"""Who assessed what, as features that predict a user's taste and an item's factors."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mallows.data.preferences.table import Preferences
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.spectrum import leading_spectrum

DIRECTIONS = 20


class Features(NamedTuple):
    """Each table starts with a column of ones; the others have mean 0 and variance 1."""

    users: Floats
    items: Floats
    projection: Floats
    """With `offset`, what `history_features` needs to describe any user."""
    offset: Floats


def features_of(preferences: Preferences) -> Features:
    sizes, shape = preferences.sizes, (preferences.n_users, preferences.n_items)
    weights = np.repeat(1 / np.sqrt(sizes + 1, dtype=np.float32), sizes)
    assessed = sparse.csr_array((weights, preferences.item, preferences.start), shape)
    directions = leading_spectrum(assessed, DIRECTIONS)[1]
    users, offset, scale = _standardise(assessed @ directions)
    counts = np.bincount(preferences.item, minlength=preferences.n_items)[:, None]
    items = _standardise(np.hstack((directions / np.sqrt(counts + 1), np.log1p(counts))))[0]
    return Features(users, items, (directions * scale).astype(np.float32), offset)


def history_features(items: Ints, projection: Floats, offset: Floats) -> Floats:
    """The features of a user who assessed these items; with none, those of the average user."""
    features = projection.take(items, axis=0).sum(axis=0) / np.sqrt(len(items) + 1) + offset
    return np.append(1, features if len(items) else 0 * offset).astype(np.float32)


def _standardise(columns: Floats) -> tuple[Floats, Floats, Floats]:
    """Ones beside offset + scale · columns, then the offset and the scale."""
    centre, spread = columns.mean(axis=0, dtype=float), columns.std(axis=0, dtype=float)
    # When everybody assessed the same items, a column is constant but for rounding.
    varies = spread > 1e-4 * np.abs(columns).max()
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    table = np.column_stack((np.ones(len(columns)), (columns - centre) * scale))
    return table.astype(np.float32), -centre * scale, scale
