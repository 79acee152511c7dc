"""What users picked up and when, whatever kind of statement tells of it."""

from typing import NamedTuple

from mallows.numerics.arrays import Floats, Ints

LIKED_ITEM, OTHER_ITEM, FIRST_EVENT_TYPE = 0, 1, 2


class History(NamedTuple):
    """A row for each event and for each assessed item, sorted by user and then by time."""

    n_items: int
    start: Ints
    """int64: user j has the rows start[j]:start[j + 1]."""
    item: Ints
    """int32."""
    time: Floats
    """float64: Unix seconds. Rows of equal time have no order, and rows with no time all have 0."""
    kind: Ints
    """int32: LIKED_ITEM or OTHER_ITEM if assessed, or FIRST_EVENT_TYPE + the event's type."""
