"""Where a table starts, and whether its first row is a header."""

from collections import Counter

from mallows_service.errors import InvalidError, TooLargeError
from mallows_service.imports.limits import MAX_COLUMNS, MAX_NOTE_ROWS
from mallows_service.imports.reader.cells.numbers import is_missing, is_number
from mallows_service.imports.reader.layouts.layout import Layout
from mallows_service.imports.reader.layouts.named import layout_under
from mallows_service.imports.reader.layouts.names import (
    FIELDS,
    Expected,
    Vocabulary,
    opens_wide_header,
)
from mallows_service.imports.reader.layouts.positional import positional_layout, usual_width
from mallows_service.imports.reader.layouts.ranks_or_ratings import could_be_ranks, numbers_in
from mallows_service.imports.reader.layouts.remarks import is_title
from mallows_service.imports.reader.layouts.surveys import Heading, heading_of
from mallows_service.imports.reader.table import Block, Row, Table, filled
from mallows_service.schemas.imports import ImportOptions

SAMPLE_ROWS = 200
HEADER_OR_NOT = "use `header=true` or `header=false`"


def find_layout(table: Table, head: Block, expected: Expected) -> tuple[Layout, int, int]:
    """The layout, how many rows are above the header, and how many are above the data."""
    rows = head.rows[:SAMPLE_ROWS]
    if max(map(len, rows)) > MAX_COLUMNS:
        raise TooLargeError(f"the table has over {MAX_COLUMNS} columns")
    titles = 0 if table.names is not None else _count_titles(rows, expected)
    try:
        if table.names is not None:
            return layout_under(Heading(table.names), head.rows, expected), 0, 0
        layout, height = _layout_of(head.rows[titles:], expected, table.separator)
        return layout, titles, titles + height
    except ValueError as error:
        raise InvalidError(f"line {head.lines[titles]}: {error}") from None


def _count_titles(rows: list[Row], expected: Expected) -> int:
    top = range(min(len(rows), MAX_NOTE_ROWS))
    least = expected.likeliest.least
    if expected.kind in (None, "ratings", "rankings"):
        least = max(least, usual_width(rows) - 1)
    first = next((i for i in top if not is_title(rows[i], least)), 0)
    if expected.options.header is False or heading_of(rows[first:]).texts:
        return first
    narrowest = min(expected.likeliest.least, usual_width(rows))
    usable = [i for i in top if i == first or len(filled(rows[i])) >= max(2, narrowest)]
    full = [i for i in usable if len(filled(rows[i])) == usual_width(rows)][:1]
    wide = [i for i in full if opens_wide_header(rows[i][0])]
    return next((i for i in usable if i in wide or expected.is_header(rows[i])), first)


def _layout_of(rows: list[Row], expected: Expected, separator: str | None) -> tuple[Layout, int]:
    """The layout, and the height of its header."""
    sample, has_header = rows[:SAMPLE_ROWS], expected.options.header
    first, width = sample[0], len(sample[0])
    numbers = numbers_in(first) if all(is_number(c) or is_missing(c) for c in first) else []
    if expected.kind == "rankings" and not has_header and _are_bare_ranks(sample, expected):
        if has_header is None and numbers in (list(range(width)), list(range(1, width + 1))):
            raise ValueError(f"this row may name the items or rank them; {HEADER_OR_NOT}")
        return Layout("rankings", None, width, {}, "ranks", {p: p + 1 for p in range(width)}), 0
    if expected.kind != "rankings" and len(numbers) > 1 and numbers == list(range(len(numbers))):
        if has_header is None:  # pandas writes such a row for columns that have no names
            raise ValueError(f"this row may number the columns or be data; {HEADER_OR_NOT}")
        if has_header and len(sample) > 1:
            unindexed = [["", *row[1:]] if len(numbers) < width else row for row in sample[1:]]
            return positional_layout(unindexed, expected, separator), 1
    heading = heading_of(sample)
    if has_header is None:
        is_known = heading.is_survey or expected.is_header(first)
        has_header = is_known or _looks_like_names(sample, expected)
    if not has_header:
        return positional_layout(sample, expected, separator), 0
    return layout_under(heading, rows[heading.height :], expected), heading.height


def _are_bare_ranks(rows: list[Row], expected: Expected) -> bool:
    """Whether there is nothing but a column for each item, with neither names nor users."""

    def is_ranking(row: Row, strictly: bool) -> bool:
        ranks = numbers_in(row)
        if strictly and (0 in ranks or len(set(ranks)) < len(ranks)):
            return False
        return all(is_number(c) or is_missing(c) for c in row) and could_be_ranks(ranks, len(row))

    if expected.likeliest.chosen:
        return False
    if len(rows[0]) in (3, 4):  # as wide as a table with a row for each rank
        return all(is_ranking(row, strictly=True) for row in rows)
    return is_ranking(rows[0], strictly=False)


def _looks_like_names(rows: list[Row], expected: Expected) -> bool:
    """Whether the first row has a name that we know, or is unlike the rest."""
    first, rest = rows[0], rows[1:]
    if expected.kind == "rankings" and "rank" not in expected.likeliest.chosen:
        return opens_wide_header(first[0]) or not (len(first) in (3, 4) and is_number(first[2]))
    if expected.kind in (None, "ratings") and opens_wide_header(first[0]):
        return True
    if any(map(is_number, first)):
        return False
    known = (Vocabulary(kind, ImportOptions()).candidates(first).keys() for kind in FIELDS)
    if any(fields - {"left", "right", "type", "tie"} for fields in known):
        return True
    seen = Counter(cell for row in rows for cell in row)
    strangers = [row for row in rows if all(seen[cell] == 1 for cell in row)]
    if expected.kind in ("comparisons", "events") and len(rest) >= 3 and strangers == [first]:
        return True
    columns = ([row[place] for row in rest if place < len(row)] for place in range(len(first)))
    return any((cells := filled(column)) and all(map(is_number, cells)) for column in columns)
