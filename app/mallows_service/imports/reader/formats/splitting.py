"""From lines to rows of cells.

Quotes are read by the rules of CSV. Some programs put a backslash before a quote, and many that
write tabs take a quote for a character like any other, so a line that breaks the rules is tried in
those two ways too.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

from mallows_service.errors import InvalidError, TooLargeError
from mallows_service.imports.limits import MAX_ROW_BYTES
from mallows_service.imports.reader.table import Row

SEPARATORS = {"::": "\x1f", "tab": "\t", ";": ";", ",": ",", "|": "|", "space": " "}
QUOTED = re.compile(r'"([^"]|"")*"')
IF_PLAIN = "if quotes are plain text in this file, use `quotes=false`"


class Splitter:
    def __init__(self, separator: str, quotes: bool | None, width: int) -> None:
        """`width` is that of most rows."""
        self._separator, self._mark, self._width = separator, SEPARATORS[separator], width
        # In MovieLens's own format, quotes are part of a title.
        self._quotes = False if separator == "::" else quotes

    def split(self, chunks: Iterator[list[str]]) -> Iterator[tuple[list[int], list[Row]]]:
        """Each chunk's rows and the lines on which they start. A row may run into later chunks."""
        number = 1
        for chunk in chunks:
            if (found := self._by_the_rules(chunk, number)) is not None:
                yield found
                number += len(chunk)
                continue
            waiting, end = deque(chunk), number + len(chunk)
            rows: list[Row] = []
            lines: list[int] = []
            while waiting:
                if number >= end:  # keeps blocks small, even if every chunk ends inside a row
                    yield lines, rows
                    end, lines, rows = number + len(waiting), [], []
                row, height = self._next_row(waiting, chunks, number)
                lines.append(number)
                rows.append(row)
                number += height
            yield lines, rows

    def alone(self, line: str) -> Row | None:
        """The line's cells, if it is a whole row by the rules, or with backslashes."""
        for escape in (None, "\\") if '\\"' in line and self._quotes is None else (None,):
            with suppress(csv.Error):
                return list(next(self._reader([line], escapechar=escape)))
        return None

    def _by_the_rules(self, chunk: list[str], first: int) -> tuple[list[int], list[Row]] | None:
        """The quick way, for a chunk that holds whole rows and nothing doubtful."""
        try:
            rows = list(self._reader(chunk))
        except csv.Error:
            return None
        if len(rows) == len(chunk):
            return list(range(first, first + len(rows))), rows
        reader = self._reader(chunk)
        starts = [0, *(reader.line_num for _ in reader)]
        for start, end in pairwise(starts):
            if end - start > 1 and self._swallows_rows(chunk[start:end], first + start):
                return None
        return [first + start for start in starts[:-1]], rows

    def _next_row(
        self, waiting: deque[str], chunks: Iterator[list[str]], number: int
    ) -> tuple[Row, int]:
        """The row that starts at the first waiting line, and how many lines it took."""
        taken: list[str] = []
        cause = "a quote is not closed at the end of its cell"
        try:
            row = list(next(self._reader(_taking(waiting, chunks, taken, number))))
            if len(taken) == 1 or not self._swallows_rows(taken, number):
                return row, len(taken)
        except csv.Error as error:
            cause += f", or the cell is too long ({error})"
        if (cells := self.alone(taken[0]) or self._with_plain_quotes(taken[0])) is None:
            # Never skipped, because there is no telling where the next row starts.
            raise InvalidError(f"line {number}: {cause}; {IF_PLAIN}")
        waiting.extendleft(reversed(taken[1:]))
        return cells, 1

    def _swallows_rows(self, lines: list[str], number: int) -> bool:
        """Whether a cell of several lines is only two stray quotes, with whole rows between."""
        if self._quotes or not all(map(self._is_whole_row, filter(str.strip, lines))):
            return False
        if self._mark != "\t" and len(lines) > 2:  # real text may have so many commas, but not tabs
            raise InvalidError(
                f"line {number}: a quoted cell holds {len(lines) - 1} more lines that look like "
                f"rows; {IF_PLAIN}, or else `quotes=true`"
            )
        return self._mark == "\t"

    def _with_plain_quotes(self, line: str) -> Row | None:
        """Between tabs a quote may stand alone. Elsewhere it needs its pair: `"Slim" Jim`."""
        is_likely = '"' in line and (self._mark == "\t" or line.count('"') % 2 == 0)
        if self._quotes is not None or not (is_likely and self._is_whole_row(line)):
            return None
        cells = line.rstrip("\r\n").split(self._mark)
        return [c[1:-1].replace('""', '"') if QUOTED.fullmatch(c) else c for c in cells]

    def _is_whole_row(self, line: str) -> bool:
        return line.count(self._mark) + 1 == self._width

    def _reader(self, lines: Iterable[str], **dialect: Any) -> Any:
        if self._separator == "::":
            lines = (line.replace("::", self._mark) for line in lines)
        if self._quotes is False:
            dialect["quoting"] = csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self._mark, skipinitialspace=True, strict=True, **dialect
        )


def _taking(
    waiting: deque[str], chunks: Iterator[list[str]], taken: list[str], number: int
) -> Iterator[str]:
    """Lines for as long as one row asks for them, each moved to `taken`."""
    size = 0
    while waiting:
        taken.append(waiting.popleft())
        if (size := size + len(taken[-1])) > MAX_ROW_BYTES:
            raise TooLargeError(f"line {number}: the row is over {MAX_ROW_BYTES >> 20} MB long")
        yield taken[-1]
        if not waiting:
            waiting.extend(next(chunks, []))
