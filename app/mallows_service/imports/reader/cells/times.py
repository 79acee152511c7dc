"""A column of times, as Unix seconds."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import tzinfo
from typing import Any

from mallows.data.times import LAST_IN_SECONDS, DateOrderError, TimeReader
from mallows_service.imports.reader.cells.numbers import Numbers, is_missing

UNTIMED = math.nan


class Times:
    def __init__(
        self, sample: Sequence[Any], dates: str | None, numbers: Numbers, unix: bool, zone: tzinfo
    ) -> None:
        known = [cell for cell in sample if not is_missing(cell)]
        day_first = dates == "day-first" if dates else None
        self._reader = TimeReader(known, day_first, unix, numbers.parse, zone=zone)

    def parse_all(self, cells: Sequence[Any]) -> list[float]:
        """A column of whole Unix seconds, the usual kind, needs no look at each cell."""
        with suppress(TypeError, ValueError, OverflowError):
            are_numbers = set(map(type, cells)) <= {int, float}
            if self._reader.reads_unix and (are_numbers or "".join(cells).isdecimal()):
                seconds = list(map(float, cells))
                if all(0 <= second <= LAST_IN_SECONDS for second in (min(seconds), max(seconds))):
                    return seconds
        return list(map(self.parse, cells))

    def parse(self, cell: Any) -> float:
        try:
            return UNTIMED if is_missing(cell) else self._reader.read(cell)
        except DateOrderError as error:
            raise ValueError(f"{error}; use `dates=day-first` or `dates=month-first`") from None
