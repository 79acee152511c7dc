"""Times, as Unix seconds. One that names no zone is in UTC."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Any

from dateutil import parser

from mallows_service.imports.reader.cells.memo import Memo
from mallows_service.imports.reader.cells.numbers import Numbers, is_missing
from mallows_service.schemas.limits import FIRST_TIMESTAMP, LAST_TIMESTAMP

UNTIMED = math.nan
LAST_IN_SECONDS = 2e10
"""Later Unix times are taken to count thousandths, as in the API, or millionths, and so on."""

CLOCK = re.compile(
    r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\b\.?)?\s*(z\b|[a-z]{3,4}\b)?\s*([+-]\d\d:?\d*)?",
    re.IGNORECASE,
)
NUMERIC_DATE = re.compile(r"(?<![\d./-])(\d\d?)[./-] ?(\d\d?)[./-] ?\d\d")
COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{6})?")
SERIAL_DATE, SERIAL_OF_1970 = re.compile(r"[345]\d{4}([.,]\d+)?"), 25_569
"""A spreadsheet counts days from 1900."""
DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))


class Times:
    """The times of one column. Its first rows show whether days or months come first."""

    def __init__(
        self, sample: Sequence[Any], dates: str | None, numbers: Numbers, exactly: bool
    ) -> None:
        texts = [str(cell).strip().removesuffix(".0") for cell in sample if not is_missing(cell)]
        pairs = [found for text in texts if (found := NUMERIC_DATE.search(text))]
        orders = {int(p[1]) > 12 for p in pairs if (int(p[1]) > 12) != (int(p[2]) > 12)}
        shown_order = orders.pop() if len(orders) == 1 else None
        self._day_first = dates == "day-first" if dates else shown_order
        # As Unix times, either kind of column would lie wholly in 1970.
        self._compact = bool(texts) and not exactly and all(map(COMPACT_DATE.fullmatch, texts))
        self._serial = bool(texts) and not exactly and all(map(SERIAL_DATE.fullmatch, texts))
        self._unix = not (self._compact or self._serial)
        self._numbers = numbers
        # dateutil is slow, but a file has few different days, and a day has few different seconds.
        self._midnight, self._clock = Memo(self._parse_day), Memo(_parse_clock)

    def parse_all(self, cells: Sequence[Any]) -> list[float]:
        """A column of whole Unix seconds, the usual kind, needs no look at each cell."""
        with suppress(TypeError, ValueError, OverflowError):
            if self._unix and (set(map(type, cells)) == {int} or "".join(cells).isdecimal()):
                seconds = list(map(float, cells))
                if min(seconds) >= 0 and max(seconds) <= LAST_IN_SECONDS:
                    return seconds
        return list(map(self.parse, cells))

    def parse(self, cell: Any) -> float:
        if type(cell) in (int, float) and abs(cell) <= LAST_IN_SECONDS and self._unix:
            return float(cell)
        if isinstance(cell, date):
            seconds = _seconds(cell)
        elif is_missing(cell):
            return UNTIMED
        elif self._compact:
            seconds = self._from_text(
                re.sub(r"(\d{8})(?=\d)", r"\1T", str(cell).removesuffix(".0"))
            )
        elif self._serial:
            seconds = round((self._numbers.parse(cell) - SERIAL_OF_1970) * 86_400, 0)
        elif type(cell) is str and re.search(r"[:/a-df-z]|\d-\d|^\s*\d+\. ?\d\d?\.", cell.lower()):
            seconds = self._from_text(cell)
        else:
            seconds = self._numbers.parse(cell)
            for _ in range(3):
                seconds /= 1000 if abs(seconds) > LAST_IN_SECONDS else 1
        if not FIRST_TIMESTAMP <= seconds <= LAST_TIMESTAMP:
            raise ValueError("is not between the years 1 and 9999")
        return seconds

    def _from_text(self, text: str) -> float:
        text = text.strip()
        with suppress(ValueError):
            return _seconds(datetime.fromisoformat(text))
        if len(text) > 100:
            raise ValueError("is not a time")
        clock = CLOCK.search(text)
        day = text.replace(clock[0], " ") if clock else text
        seconds: float = self._midnight(day) + (self._clock(clock[0]) if clock else 0)
        return seconds

    def _parse_day(self, text: str) -> float:
        pair = NUMERIC_DATE.search(text)
        if pair and self._day_first is None and int(pair[1]) != int(pair[2]):
            raise ValueError("needs the dates option, to say if days or months come first")
        day_first = bool(pair and self._day_first)
        first, second = (_parse(text, default, day_first) for default in DEFAULTS)
        if first != second or first.time() != datetime.min.time():
            raise ValueError("is not a whole date")
        if pair and first.day != int(pair[1 if day_first else 2]):
            raise ValueError("has its day and month the other way round than expected")
        return _seconds(first)


def _parse_clock(text: str) -> float:
    with suppress(ValueError):
        return _seconds(datetime.fromisoformat(f"1970-01-01T{text.strip()}"))
    return _seconds(_parse(text, DEFAULTS[0], False)) - _seconds(DEFAULTS[0])


def _parse(text: str, default: datetime, day_first: bool) -> datetime:
    # In `GMT+02:00` dateutil follows POSIX, where the sign is the opposite of what people mean.
    text = re.sub(r"(GMT|UTC)\s*(?=[+-])", "", text)
    try:
        moment: datetime = parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
    except LookupError:
        raise ValueError("names a zone by letters, which is ambiguous; use an offset") from None
    except (ValueError, ArithmeticError):
        raise ValueError("is not a time") from None
    return moment


def _zone(name: str | None, offset: int | None) -> tzinfo:
    if name and offset is None:
        raise LookupError(name)
    return timezone(timedelta(seconds=offset or 0))


def _seconds(moment: date) -> float:
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
