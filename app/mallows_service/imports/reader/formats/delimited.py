"""CSV and its relatives."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from operator import itemgetter

from mallows_service.imports.limits import MAX_NOTE_ROWS
from mallows_service.imports.reader.formats.splitting import Splitter
from mallows_service.imports.reader.formats.text import Text
from mallows_service.imports.reader.layouts.names import Expected, opens_wide_header
from mallows_service.imports.reader.table import Block, Row, Table

SAMPLE_LINES = 200


def read_delimited(text: Text, expected: Expected) -> Table:
    sample, options = text.head(SAMPLE_LINES), expected.options
    name = options.separator or _separator_of(sample, expected)
    widths = Counter(map(len, _rows_of(sample, name))).most_common(1)
    splitter = Splitter(name, options.quotes, widths[0][0] if widths else 0)
    described = f"{text.encoding} text with '{name}' between cells"
    return Table(expected.kind, described, _blocks(text, splitter), separator=name)


def _rows_of(sample: list[str], name: str) -> list[Row]:
    rows = map(Splitter(name, None, 0).alone, sample)
    return [row for row in rows if row and len(row) > 1]


def _separator_of(sample: list[str], expected: Expected) -> str:
    """The one that brings out a header, or else makes the most rows equally wide."""

    def fit(name: str) -> tuple[bool, bool, int, bool]:
        rows = _rows_of(sample, name)
        # Any phrase splits at spaces, and "Item ratings" is a title, not a header.
        top = rows[:MAX_NOTE_ROWS] if name != "space" else []
        is_wide = len(rows) == len(sample) and any(opens_wide_header(row[0]) for row in top[:1])
        widths = Counter(len(row) for row in rows if len(row) >= expected.likeliest.least)
        most = max(widths.values(), default=0)
        return any(map(expected.is_header, top)), is_wide, most, bool(rows)

    # Of those that fit equally well the first wins, since the later ones also turn up in cells.
    # Titles hold commas and tags hold bars, but neither comes before the id.
    bar_first = re.match(r"[^,]*\|", sample[-1] if sample else "")
    return max(["::", "tab", ";", *("|," if bar_first else ",|"), "space"], key=fit)


def _blocks(text: Text, splitter: Splitter) -> Iterator[Block]:
    for lines, rows in splitter.split(text.chunks()):
        if not (all(rows) and all(map(str.strip, map(itemgetter(0), rows)))):
            kept = list(map(str.strip, map("".join, rows)))
            lines, rows = list(compress(lines, kept)), list(compress(rows, kept))
        yield Block(lines, rows, text.done)
