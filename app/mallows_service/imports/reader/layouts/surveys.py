"""What Google Forms, Microsoft Forms and Qualtrics put around the answers."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, tzinfo
from functools import cached_property
from itertools import takewhile
from zoneinfo import ZoneInfo

from mallows.data.columns import plain
from mallows_service.imports.reader.table import Row, is_blank

BOOKKEEPING = re.compile(
    "id|timestamp|(start|completion|lastmodified)time|email(address)?|(user)?name|total(points|score)"
    "|(start|end|recorded)date|status|ipaddress|progress|duration|finished|response(id|set)"
    "|recipient.*|external.*reference|location(latitude|longitude)|distributionchannel|userlanguage"
)
TIMES = ("timestamp", "completiontime", "recordeddate", "enddate", "startdate")
"""The best first."""
GRID_ROW = re.compile(r"(.*?)\s*\[(.+)\]", re.DOTALL)
"""Google's `Rank the drinks [Tea]`."""


@dataclass(frozen=True)
class Heading:
    """A header, with the rows that Qualtrics adds beneath it."""

    names: Row
    texts: Row | None = None
    """Each column's question, where its name is a code such as `Q1_2`."""
    height: int = 1
    zone: tzinfo = UTC

    @cached_property
    def is_survey(self) -> bool:
        names = list(map(plain, self.names))
        return bool(self.texts) or "completiontime" in names or names[:1] == ["timestamp"]

    def is_bookkeeping(self, place: int) -> bool:
        return self.is_survey and bool(BOOKKEEPING.fullmatch(plain(self.names[place])))

    def question_and_row(self, place: int) -> tuple[str, object]:
        """Which question a column belongs to, and which of its rows. A plain column has none."""
        name = self.names[place]
        if self.texts and " - " in (text := str(self.texts[place])):
            question = _code_of_question(name)
            return question, text.removeprefix(self._wordings[question])
        if parts := GRID_ROW.fullmatch(str(name).strip()):
            return parts[1] or "[", parts[2]
        return "", name

    @cached_property
    def _wordings(self) -> dict[str, str]:
        """Qualtrics writes `Rank the drinks - Tea`, and either part may have a dash of its own."""
        texts = defaultdict(list)
        for name, text in zip(self.names, self.texts or (), strict=False):
            if " - " in str(text):
                texts[_code_of_question(name)].append(str(text).split(" - ")[:-1])
        return {code: _shared_start(some) for code, some in texts.items()}

    def time_column(self) -> int | None:
        names = [plain(name) for name in self.names]
        known = TIMES if self.is_survey else TIMES[:1]  # "date" could be a fruit
        return next((names.index(name) for name in known if name in names), None)

    def respondent_column(self, sample: list[Row]) -> int | None:
        """An address, if people gave theirs, or else the response's id."""
        names = [plain(name) for name in self.names]
        for name in ("responseid", "emailaddress", "email", "username", "id"):
            if self.is_survey and name in names:
                place = names.index(name)
                cells = [cell for row in sample for cell in row[place : place + 1]]
                if not any(is_blank(cell) or cell == "anonymous" for cell in cells):
                    return place
        return None


def heading_of(rows: list[Row]) -> Heading:
    """`rows` start with the header."""
    names, *below = rows[:3]
    is_qualtrics = {"responseid", "finished"} <= set(map(plain, names))
    if len(below) == 2 and any(str(cell).startswith('{"ImportId"') for cell in below[1]):
        height = 3
    elif is_qualtrics and below and "finished" in map(plain, below[0]):
        height = 2
    else:
        return Heading(names)
    texts = [*below[0], *names[len(below[0]) :]]
    return Heading(names, texts, height, _zone_in(rows[height - 1]))


def _code_of_question(name: object) -> str:
    return re.sub(r"[_ ]\d+$", "", str(name).strip())


def _shared_start(texts: list[list[str]]) -> str:
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*texts, strict=False))
    return "".join(f"{parts[0]} - " for parts in shared)


def _zone_in(import_ids: Row) -> tzinfo:
    if named := re.search(r'"timeZone":\s*"([^"]+)"', " ".join(map(str, import_ids))):
        with suppress(LookupError, ValueError, OSError):
            return ZoneInfo(named[1])
    return UTC
