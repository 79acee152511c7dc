"""Times as Unix seconds, for the library, files and the API alike. With no zone, they are in UTC.

An error's message follows the name of the value: "the time " + "is not a whole date".
"""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any

from dateutil import parser

FIRST_TIME, LAST_TIME = -62_135_510_400, 253_402_214_400
"""Unix seconds of the years 1 and 9999."""
LAST_IN_SECONDS = 2e10
"""Later Unix times are taken to count thousandths, or millionths, and so on."""

CLOCK = re.compile(
    r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\b\.?)?\s*(z\b|[a-z]{3,4}\b)?\s*([+-]\d\d?:?\d*)?",
    re.IGNORECASE,
)
NOT_A_NUMBER = re.compile(r"[:/a-df-z]|\d-\d|^\s*\d+\. ?\d\d?\.", re.IGNORECASE)
NUMERIC_DATE = re.compile(r"(?<![\d./-])(\d\d?)[./-] ?(\d\d?)[./-] ?\d\d")
COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{6})?")
SERIAL_DATE, SERIAL_OF_1970 = re.compile(r"[345]\d{4}([.,]\d+)?"), 25_569
"""A spreadsheet counts days from 1900."""
DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))
ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1}
ZONES |= {"CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
"""Hours ahead of UTC. Other letters, such as CST and IST, have several common meanings."""


class DateOrderError(ValueError):
    """Nothing shows whether the day or the month comes first."""


def read_time(value: Any) -> float:
    """A lone time: a date, a datetime, a Unix time, or text. The text "20240125" is a date."""
    is_compact = isinstance(value, str) and COMPACT_DATE.fullmatch(value.strip())
    return TimeReader([value] if is_compact else []).read(value)


def in_seconds(unix: Any) -> Any:
    """A Unix time in any usual unit, or an array of them."""
    for _ in range(3):
        unix = unix / 1000 ** (abs(unix) > LAST_IN_SECONDS)
    return unix


def _plain_number(cell: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(cell, bool):
            return float(cell)
    raise ValueError("is not a time")


class TimeReader:
    """Reads one column, whose sample shows how it writes its times.

    No cell may be blank. With `unix`, a number is never taken for a date; `number` reads the
    cells that are numbers; and `zone` is that of times which name none.
    """

    def __init__(
        self,
        sample: Sequence[Any],
        day_first: bool | None = None,
        unix: bool = False,
        number: Callable[[Any], float] = _plain_number,
        zone: tzinfo = UTC,
    ) -> None:
        texts = [str(cell).strip().removesuffix(".0") for cell in sample]
        self._day_first = _shown_order(texts) if day_first is None else day_first
        # As Unix times, either kind of column would lie wholly in 1970.
        self._compact = bool(texts) and not unix and all(map(COMPACT_DATE.fullmatch, texts))
        self._serial = bool(texts) and not unix and all(map(SERIAL_DATE.fullmatch, texts))
        self._number, self._zone = number, zone

    @property
    def reads_unix(self) -> bool:
        """Whether a number up to `LAST_IN_SECONDS` stands for itself, and needs no reading."""
        return not (self._compact or self._serial)

    def read(self, cell: Any) -> float:
        if isinstance(cell, date):
            seconds = self._seconds(cell)
        elif self._compact:
            text = str(cell).strip().removesuffix(".0")
            seconds = self._from_text(re.sub(r"(\d{8})(?=\d)", r"\1T", text))
        elif isinstance(cell, str) and NOT_A_NUMBER.search(cell):
            seconds = self._from_text(cell.strip())
        elif self._serial:
            seconds = round((self._number(cell) - SERIAL_OF_1970) * 86_400, 0)
            if abs(seconds) < LAST_IN_SECONDS:
                seconds = self._seconds(datetime(1970, 1, 1) + timedelta(seconds=seconds))
        else:
            seconds = in_seconds(self._number(cell))
        if math.isnan(seconds):
            raise ValueError("is not a time")
        if not FIRST_TIME <= seconds <= LAST_TIME:
            raise ValueError("is not between the years 1 and 9999")
        return seconds

    def _from_text(self, text: str) -> float:
        with suppress(ValueError):
            return self._seconds(datetime.fromisoformat(text))
        if len(text) > 100:
            raise ValueError("is not a time")
        if not (found := CLOCK.search(text)):
            return self._seconds(_midnight(text, self._day_first))
        day, clock = _midnight(text.replace(found[0], " "), self._day_first), _time_of_day(found[0])
        return self._seconds(datetime.combine(day, clock, clock.tzinfo or day.tzinfo))

    def _seconds(self, moment: date) -> float:
        if not isinstance(moment, datetime):
            moment = datetime(moment.year, moment.month, moment.day)
        return moment.replace(tzinfo=moment.tzinfo or self._zone).timestamp()


def _shown_order(texts: list[str]) -> bool | None:
    """Whether days come first, if numbers past 12 show it."""
    pairs = [found for text in texts if (found := NUMERIC_DATE.search(text))]
    orders = {int(pair[1]) > 12 for pair in pairs if (int(pair[1]) > 12) != (int(pair[2]) > 12)}
    return orders.pop() if len(orders) == 1 else None


# dateutil is slow, but a column has few different days, and a day has few different seconds.
@lru_cache(maxsize=1 << 15)
def _midnight(text: str, day_first: bool | None) -> datetime:
    pair = NUMERIC_DATE.search(text)
    if pair and day_first is None and int(pair[1]) != int(pair[2]):
        raise DateOrderError("could have either the day or the month first")
    first, second = (_parse(text, default, bool(pair and day_first)) for default in DEFAULTS)
    if first != second or first.time() != datetime.min.time():
        raise ValueError("is not a whole date")
    if pair and first.day != int(pair[1 if day_first else 2]):
        raise ValueError("has its day and month the other way round than expected")
    return first


@lru_cache(maxsize=86_400)
def _time_of_day(text: str) -> time:
    with suppress(ValueError):
        return time.fromisoformat(text.strip())
    return _parse(text, DEFAULTS[0], False).timetz()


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


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    return timezone(timedelta(hours=ZONES[name])) if name else None
