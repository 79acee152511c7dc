"""Put each user's list in order, and refuse one that is not a list."""

import numpy as np

from mallows.data.preferences.edges import SPARE_EDGES
from mallows.data.preferences.tiers import arrange
from mallows.data.statements import Placements, Statements
from mallows.errors import DataError
from mallows.numerics.arrays import Ints


def arrange_lists(statements: Statements) -> tuple[Ints, Ints, Ints]:
    """Where each user starts, the placements' rows in order of place, and their tiers."""
    lists = statements.placements
    merit = np.negative(lists.place, dtype=np.float64)
    sizes = len(statements.users), len(statements.items)
    start, rows, tier = arrange(lists.user, lists.item, merit, merit, *sizes)
    if len(rows) < len(merit) or lists.place.min(initial=1) < 1 or _mixes_kinds(lists):
        raise DataError(_fault_in_lists(statements))
    return start, rows, tier


def known_ranks(lists: Placements) -> Ints:
    """A rank for each row of sorted lists, or 0. Ties count on: 1, 1, 2 become 1, 2, 3."""
    offset = (lists.user.astype(np.int64) << 33) - np.arange(len(lists.user))
    ranks = np.maximum.accumulate(lists.place + offset) - offset
    return np.where(lists.known, ranks, 0).astype(np.int32)


def list_edges(lists: Placements) -> tuple[Ints, Ints, Ints]:
    """The user, the item above and the item below, between neighbouring tiers of sorted lists.

    Between two huge tiers, each item gets only a few edges, so that their number stays linear.
    """
    user = lists.user
    first = np.flatnonzero(np.diff(user, prepend=-1) | np.diff(lists.place, prepend=-1))
    size = np.diff(first, append=len(user))
    upper = np.flatnonzero(user[first[:-1]] == user[first[1:]])
    above, below = size[upper], size[upper + 1]
    most_each = 2 + SPARE_EDGES // np.bincount(user)[user[first[upper]]]
    longer = np.maximum(above, below)
    counts = longer * np.minimum(np.minimum(above, below), most_each)
    gap = np.repeat(np.arange(len(upper)), counts)
    turn, at = np.divmod(np.arange(len(gap)) - (np.cumsum(counts) - counts)[gap], longer[gap])
    shorter_above = (above < below)[gap]
    top = first[upper][gap] + (at + turn * shorter_above) % above[gap]
    bottom = first[upper + 1][gap] + (at + turn * ~shorter_above) % below[gap]
    return user[top], lists.item[top], lists.item[bottom]


def _mixes_kinds(lists: Placements) -> bool:
    if lists.known.all() or not lists.known.any():
        return False
    return bool(np.isin(lists.user[lists.known], lists.user[~lists.known]).any())


def _fault_in_lists(statements: Statements) -> str:
    lists, users, items = statements.placements, statements.users, statements.items
    if lists.place[row := lists.place.argmin()] < 1:
        user, item = users[lists.user[row]], items[lists.item[row]]
        return f"user {user!r} gives item {item!r} rank {lists.place[row]}; ranks count from 1"
    if twins := _twins(lists.user, lists.item):
        user, item = users[lists.user[twins[0]]], items[lists.item[twins[0]]]
        return f"user {user!r} lists item {item!r} twice"
    both = np.intersect1d(lists.user[lists.known], lists.user[~lists.known])
    return f"user {users[both[0]]!r} has both a list with known ranks and an ordered subset"


def _twins(user: Ints, column: Ints) -> list[int]:
    """Two rows of one user that agree in this column, if there are any."""
    order = np.lexsort((column, user))
    same = np.flatnonzero((np.diff(user[order]) == 0) & (np.diff(column[order]) == 0))
    return [order[same[0]], order[same[0] + 1]] if len(same) else []
