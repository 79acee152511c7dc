"""Look-ups among the entries of a preference table."""

import numpy as np

from mallows.data.preferences.table import Preferences
from mallows.numerics.arrays import Ints


def entry_users(preferences: Preferences) -> Ints:
    """The user that each entry belongs to."""
    return np.repeat(np.arange(preferences.n_users), preferences.sizes)


def edge_entries(preferences: Preferences) -> Ints:
    """The edges as rows of (entry above, entry below)."""
    if len(preferences.edge) == 0:
        return np.zeros((0, 2), np.int64)
    keys = entry_users(preferences) * preferences.n_items + preferences.item
    users = np.repeat(np.arange(preferences.n_users), preferences.edge_counts)
    order = np.argsort(keys)
    wanted = users[:, None] * preferences.n_items + preferences.edge
    return order[np.searchsorted(keys[order], wanted)]
