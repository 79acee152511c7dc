"""Noticing a rating that may stand for no rating at all, such as -1 for "seen"."""

from collections.abc import Iterable
from itertools import pairwise

MAX_STEPS = 5_000


class Scale:
    def __init__(self) -> None:
        self._values: set[float] = set()

    def add(self, ratings: Iterable[float]) -> None:
        if len(self._values) <= MAX_STEPS:  # beyond that they are measurements, on no scale
            self._values.update(ratings)

    def warning(self) -> str | None:
        if not 3 <= len(values := sorted(self._values)) <= MAX_STEPS:
            return None
        gaps = [higher - lower for lower, higher in pairwise(values)]
        if values[0] <= 0 < values[1] and gaps[0] >= 2 * max(gaps[1:]):
            lone, side = values[0], "below"
        elif len(values) > 3 and gaps[-1] > 2 * sum(gaps[:-1]):
            lone, side = values[-1], "above"
        else:
            return None
        return (
            f"The rating {lone:g} lies alone {side} the others. "
            f"If it means no rating, such rows are left out with `missing={lone:g}`."
        )
