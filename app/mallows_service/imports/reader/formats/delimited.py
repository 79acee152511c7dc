"""CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, chain, compress, islice
from operator import itemgetter
from typing import Any

from mallows_service.errors import InvalidError, TooLargeError
from mallows_service.imports.limits import MAX_NOTE_ROWS, MAX_ROW_BYTES
from mallows_service.imports.reader.formats.text import Text
from mallows_service.imports.reader.names import Vocabulary
from mallows_service.imports.reader.table import Block, Row, Table

SEPARATORS = {"::": "\x1f", "tab": "\t", ";": ";", ",": ",", "|": "|", "space": " "}
SAMPLE_LINES = 200
LINE_END = re.compile(r"\r\n?|\n")


def read_delimited(text: Text, vocabulary: Vocabulary) -> Table:
    name = vocabulary.options.separator or _separator_of(text, vocabulary)
    described = f"{text.encoding} text with '{name}' between cells"
    return Table(vocabulary.kind, described, _blocks(text, name), separator=name)


def _reader(lines: Iterable[str], name: str) -> Any:
    if name == "::":  # MovieLens's own format, in which quotes are part of a title
        lines = (line.replace("::", SEPARATORS[name]) for line in lines)
        return csv.reader(lines, delimiter=SEPARATORS[name], quoting=csv.QUOTE_NONE)
    return csv.reader(lines, delimiter=SEPARATORS[name], skipinitialspace=True, strict=True)


def _separator_of(text: Text, vocabulary: Vocabulary) -> str:
    """The one that brings out a header, or else makes the most rows equally wide."""
    sample = text.head(SAMPLE_LINES)

    def fit(name: str) -> tuple[bool, int, bool]:
        split: list[Row] = []
        for line in sample:
            with suppress(csv.Error):
                split.extend(row for row in _reader([line], name) if len(row) > 1)
        rows = [row for row in split if len(row) >= vocabulary.least]
        # Any phrase splits at spaces, and "Item ratings" is a title, not a header.
        headed = name != "space" and any(map(vocabulary.is_header, rows[:MAX_NOTE_ROWS]))
        return headed, max(Counter(map(len, rows)).values(), default=0), bool(split)

    # Of those that fit equally well the first wins, since the later ones also turn up in cells.
    # Titles hold commas and tags hold bars, but neither comes before the id.
    bar_first = re.match(r"[^,]*\|", sample[-1] if sample else "")
    return max(["::", "tab", ";", *("|," if bar_first else ",|"), "space"], key=fit)


def _blocks(text: Text, name: str) -> Iterator[Block]:
    """A block for each chunk of lines, running on into the next if a quoted cell does."""
    first_line, lines_given, held = 1, 0, 0

    def chunks() -> Iterator[list[str]]:
        nonlocal lines_given, held
        for chunk in text.chunks():
            if held > MAX_ROW_BYTES:
                where = f"line {_line_numbers(rows, first_line)[-1]}"
                raise TooLargeError(f"{where}: the row is over {MAX_ROW_BYTES >> 20} MB long")
            lines_given, held = lines_given + len(chunk), held + sum(map(len, chunk))
            yield chunk

    reader = _reader(chain.from_iterable(chunks()), name)
    while True:
        rows: list[Row] = []
        try:
            rows.extend(islice(reader, 1))
            rows.extend(islice(reader, lines_given - reader.line_num))
        except csv.Error as error:
            # Never skipped, because there is no telling where the next row starts.
            cause = "a quote is not closed at the end of its cell, or the cell is too long"
            where = f"line {_line_numbers(rows, first_line)[-1]}"
            raise InvalidError(f"{where}: {cause} ({error})") from None
        if not rows:
            return
        lines = list(range(first_line, reader.line_num + 1))
        if len(lines) > len(rows):
            lines = _line_numbers(rows, first_line)[:-1]
        if not (all(rows) and all(map(str.strip, map(itemgetter(0), rows)))):
            kept = list(map(str.strip, map("".join, rows)))
            lines, rows = list(compress(lines, kept)), list(compress(rows, kept))
        yield Block(lines, rows, text.done)
        first_line, held = reader.line_num + 1, 0


def _line_numbers(rows: list[Row], first: int) -> list[int]:
    """The line on which each row starts, and then the line after them."""
    heights = (1 + len(LINE_END.findall(" ".join(row))) for row in rows)
    return list(accumulate(heights, initial=first))
