"""Numbers, with either decimal mark."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from mallows_service.imports.reader.table import is_blank
from mallows_service.schemas.limits import MAX_RANKING_LENGTH

MISSING = {"na", "n/a", "nan", "nat", "null", "none", "\\n", "-"}
PLAIN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
"""1,234 is a little over one in Berlin, and over a thousand in London."""
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’\s])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?")


def is_missing(cell: Any) -> bool:
    return is_blank(cell) or (type(cell) in (str, float) and str(cell).strip().lower() in MISSING)


def is_number(cell: Any) -> bool:
    return bool(PLAIN.fullmatch(str(cell).strip()))


class Numbers:
    """The numbers of one column. Only those that could be read two ways need the file's mark."""

    def __init__(self, sample: Sequence[Any], decimal: str | None, separator: str | None) -> None:
        texts = {cell.strip() for cell in sample if type(cell) is str}
        clear = [text for text in texts if PLAIN.fullmatch(text) and not EITHER.fullmatch(text)]
        seen = {mark for mark in ".," if any(mark in text for text in clear)}
        if not seen and separator != ";":  # semicolons come from where a comma is the mark
            seen = {"."}
        self._stated = decimal is not None
        self._decimal = decimal or (seen.pop() if len(seen) == 1 else None)

    def parse(self, cell: Any) -> float:
        if type(cell) is str and cell.strip():
            cell = self._from_text(cell.strip().removeprefix("'").replace("−", "-"))
        elif type(cell) not in (int, float, Decimal):
            raise ValueError("is missing" if is_blank(cell) else "is not a number")
        number = float(Decimal(cell))  # an integer too large for a float becomes infinite
        if not math.isfinite(number):
            raise ValueError("is not a finite number")
        return number

    def rank(self, cell: Any) -> int:
        """0 if the rank is not known."""
        if is_missing(cell):
            return 0
        number = self.parse(cell)
        if not (number.is_integer() and 1 <= number <= MAX_RANKING_LENGTH):
            raise ValueError(f"is not a rank: a whole number from 1 to {MAX_RANKING_LENGTH}")
        return int(number)

    def _from_text(self, text: str) -> float:
        if (either := EITHER.fullmatch(text)) and either[1] != self._decimal:
            if not self._stated:
                raise ValueError("can be read two ways; give the mark with the decimal option")
            text = text.replace(either[1], "")
        elif not PLAIN.fullmatch(text):
            if not (grouped := GROUPED.fullmatch(text)):
                raise ValueError("is not a number")
            text = text.replace(grouped[1], "")
        return float(text.replace(",", "."))
