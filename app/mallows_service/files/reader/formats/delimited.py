"""CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from mallows_service.errors import InvalidError, TooLargeError
from mallows_service.files.limits import MAX_NOTE_ROWS, MAX_ROW_BYTES
from mallows_service.files.reader.formats.table import BLOCK_ROWS, Block, Row, Table
from mallows_service.files.reader.formats.text import Text
from mallows_service.files.reader.names import Vocabulary

SEPARATORS = {"::": "\x1f", "tab": "\t", ";": ";", ",": ",", "|": "|", "space": " "}
SAMPLE_LINES = 200
BLOCK_BYTES = 1 << 20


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
    line, held = 1, 0

    def chunks() -> Iterator[list[str]]:
        nonlocal held
        for chunk in text.chunks():
            if held > BLOCK_BYTES + MAX_ROW_BYTES:
                raise TooLargeError(f"line {line}: the row is over {MAX_ROW_BYTES >> 20} MB long")
            held += sum(map(len, chunk))
            yield chunk

    reader = _reader(chain.from_iterable(chunks()), name)
    lines: list[int] = []
    rows: list[Row] = []
    try:
        for row in reader:
            if row and (row[0].strip() or "".join(row).strip()):
                lines.append(line)
                rows.append(row)
            line = reader.line_num + 1
            if len(rows) == BLOCK_ROWS or held > BLOCK_BYTES:
                yield Block(lines, rows, text.done)
                lines, rows, held = [], [], 0
    except csv.Error as error:
        # Never skipped, because there is no telling where the next row starts.
        cause = "a quote is not closed at the end of its cell, or the cell is too long"
        raise InvalidError(f"line {line}: {cause} ({error})") from None
    yield Block(lines, rows, 1.0)
