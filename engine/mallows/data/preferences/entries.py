"""Look-ups among the entries of a preference table."""

import numpy as np

from mallows.data.grouping import group
from mallows.data.preferences.table import Preferences
from mallows.numerics.arrays import Ints
from mallows.numerics.compiling import kernel


def owners(start: Ints) -> Ints:
    """The user of each row, where user j has the rows start[j]:start[j + 1]."""
    return np.repeat(np.arange(len(start) - 1, dtype=np.int32), start[1:] - start[:-1])


def entry_users(preferences: Preferences) -> Ints:
    """The user that each entry belongs to."""
    return owners(preferences.start)


def find_entries(preferences: Preferences, user: Ints, item: Ints) -> Ints:
    """The entry of each of these pairs of a user and an item, or -1."""
    user, item = (np.ascontiguousarray(column, np.int32) for column in (user, item))
    return _find(preferences.start, preferences.item, preferences.n_items, user, item)


def edge_entries(preferences: Preferences) -> Ints:
    """The edges as rows of (entry above, entry below)."""
    return _pair_entries(preferences, preferences.edge_start, preferences.edge)


def vote_entries(preferences: Preferences) -> Ints:
    """The entries of the two items in each row of votes."""
    return _pair_entries(preferences, preferences.vote_start, preferences.vote[:, :2])


def _pair_entries(preferences: Preferences, start: Ints, pairs: Ints) -> Ints:
    if len(pairs) == 0:
        return np.zeros((0, 2), np.int64)
    return find_entries(preferences, owners(2 * start), pairs.ravel()).reshape(-1, 2)


@kernel
def _find(start: Ints, entry_item: Ints, n_items: int, user: Ints, item: Ints) -> Ints:
    first, rows = group(user, len(start) - 1)
    entry_of, found = np.full(n_items, -1, np.int64), np.empty(len(user), np.int64)
    for j in range(len(start) - 1):
        for entry in range(start[j], start[j + 1]):
            entry_of[entry_item[entry]] = entry
        for row in rows[first[j] : first[j + 1]]:
            found[row] = entry_of[item[row]] if entry_of[item[row]] >= start[j] else -1
    return found
