"""Tables with no header."""

from collections import Counter

from mallows_service.imports.reader.cells.numbers import is_missing, is_number
from mallows_service.imports.reader.layouts.kinds import AS_EVENTS, HOW_TO_NAME
from mallows_service.imports.reader.layouts.layout import Layout
from mallows_service.imports.reader.layouts.names import Expected, Vocabulary
from mallows_service.imports.reader.layouts.ranks_or_ratings import (
    ALL_RANKINGS,
    ENOUGH_ROWS,
    is_order,
    numbers_in,
)
from mallows_service.imports.reader.table import Row, is_blank
from mallows_service.imports.report import shown_row

U_ITEM_WIDTH = 24
"""MovieLens 100K's file of titles."""
EARLIEST_UNIX_TIME = 1e8
NO_HEADER = "there is no header to say what each cell is"


def positional_layout(rows: list[Row], expected: Expected, separator: str | None) -> Layout:
    width = usual_width(rows)
    sample = [row for row in rows if len(row) == width]
    columns = {
        place: cells
        for place in range(width)
        if (cells := [row[place] for row in sample if not is_blank(row[place])])
    }
    vocabulary = expected.likeliest
    if not vocabulary.chosen and _are_titles(sample, separator):
        vocabulary = expected.vocabularies.get("items", vocabulary)
    kind = vocabulary.kind
    if kind == "items" and width == U_ITEM_WIDTH and not vocabulary.chosen:
        return Layout(kind, None, width, {"item": 0, "title": 1, "genres": 5})

    fields = _usual_order(vocabulary, list(columns.values()))
    places = vocabulary.numbered() or dict(zip(fields, columns, strict=False))
    met = (names for names in vocabulary.needs if places.keys() >= set(names))
    for name in (*next(met, vocabulary.needs[0]), *vocabulary.chosen):
        if not 0 <= places.get(name, -1) < width:
            remedy = f"{AS_EVENTS}, or else " * (name == "rating") + HOW_TO_NAME
            raise ValueError(f"no cell of {shown_row(rows[0])} is the {name}; {remedy}")
    if not vocabulary.chosen:
        if len(columns) > len(fields):
            raise ValueError(f"{NO_HEADER}; {HOW_TO_NAME}")
        _refuse_unlikely({name: columns[place] for name, place in places.items()}, sample)
    return Layout(kind, None, max(*columns, *places.values()) + 1, places)


def usual_width(rows: list[Row]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _are_titles(sample: list[Row], separator: str | None) -> bool:
    """MovieLens's `movies.dat` or `u.item`."""
    is_known = (separator, len(sample[0])) in (("::", 3), ("|", U_ITEM_WIDTH))
    return is_known and all(is_number(row[0]) and not is_number(row[2]) for row in sample)


def _usual_order(vocabulary: Vocabulary, columns: list[Row]) -> list[str]:
    absent = {"tie", "left", "right", "top", "items", "hidden", "attributes"}
    if vocabulary.options.user or (vocabulary.kind == "comparisons" and len(columns) == 2):
        absent.add("user")
    fields = [name for name in vocabulary.fields if name not in absent]
    if "type" in fields and len(columns) == len(fields) - 1 and _are_times(columns[-1]):
        fields.remove("type")
    return fields


def _refuse_unlikely(cells: dict[str, Row], sample: list[Row]) -> None:
    # A row number in front, or a decimal comma, also makes one more cell.
    is_shifted = "timestamp" in cells and all(len(str(c).strip()) <= 3 for c in cells["timestamp"])
    if is_shifted or all(map(is_number, cells.get("type", ["word"]))):
        raise ValueError(f"{NO_HEADER}; {HOW_TO_NAME}")
    if "tags" in cells and all(map(is_number, (*cells["title"], *cells["tags"]))):
        raise ValueError(f"these look like ratings; use `kind=ratings`, or else {HOW_TO_NAME}")
    if "rating" in cells and _are_times(cells["rating"]):
        raise ValueError(f"where the ratings should be, there are times; {AS_EVENTS}")
    if "rating" in cells and not any(any(map(str.isdigit, str(c))) for c in cells["rating"]):
        raise ValueError(f"{NO_HEADER}, and none holds a rating; give the `kind`, or {HOW_TO_NAME}")
    orders = (all(map(is_number, row)) and is_order(numbers_in(row)) for row in sample)
    if "rating" in cells and len(sample) >= ENOUGH_ROWS and all(orders):
        raise ValueError(ALL_RANKINGS)


def _are_times(cells: Row) -> bool:
    def is_time(cell: object) -> bool:
        if is_number(cell):
            return numbers_in([cell])[0] >= EARLIEST_UNIX_TIME
        return sum(map(str.isdigit, str(cell))) > 4 and any(mark in str(cell) for mark in "-/:")

    known = [cell for cell in cells if not is_missing(cell)]
    return bool(known) and all(map(is_time, known))
