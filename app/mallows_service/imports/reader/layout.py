"""Where a table starts, and which column holds what."""

import re
from collections import Counter
from dataclasses import dataclass, field

from mallows.data.columns import plain
from mallows_service.errors import InvalidError, TooLargeError
from mallows_service.imports.limits import MAX_COLUMNS, MAX_NOTE_ROWS
from mallows_service.imports.reader.cells.numbers import is_missing, is_number
from mallows_service.imports.reader.names import FIELDS, Vocabulary, places_of, split_list
from mallows_service.imports.reader.notes import is_title
from mallows_service.imports.reader.table import Block, Row, filled, is_blank
from mallows_service.imports.report import shown, shown_row

SAMPLE_ROWS = 200
HOW_TO_NAME = "name the columns with the columns option"
U_ITEM_WIDTH = 24
ROW_LABEL = re.compile(r"|id|name|index|unnamed0")


@dataclass(frozen=True)
class Layout:
    start: int
    """How many rows come before the data."""
    header: Row | None
    width: int
    places: dict[str, int]
    """Each field's column."""
    others: dict[int, object] = field(default_factory=dict)
    """Labelled columns: the items of wide rankings, or the attributes of items."""

    def describe(self) -> str:
        def column(place: int) -> str:
            return shown(self.header[place]) if self.header else f"column {place + 1}"

        parts = [f"{name} from {column(place)}" for name, place in self.places.items()]
        if self.others and "item" in self.places:
            parts.append(f"attributes from {len(self.others)} columns")
        elif self.others:
            parts += ["user from the row's number"] * ("user" not in self.places)
            parts.append(f"ranks of {len(self.others)} items from a column each")
        return ", ".join(parts)


def find_layout(head: Block, vocabulary: Vocabulary) -> Layout:
    """The layout of a table from its first rows, or an error if they leave it in doubt."""
    rows = head.rows[:SAMPLE_ROWS]
    if max(map(len, rows)) > MAX_COLUMNS:
        raise TooLargeError(f"the table has over {MAX_COLUMNS} columns")
    has_header = vocabulary.options.header
    top = range(min(len(rows), MAX_NOTE_ROWS))
    least = max(vocabulary.least, _usual_width(rows) - 1 if vocabulary.kind == "rankings" else 0)
    first = next((i for i in top if not is_title(rows[i], least)), 0)
    usable = (i for i in top if i == first or len(filled(rows[i])) >= vocabulary.least)
    named = next((i for i in usable if vocabulary.is_header(rows[i])), None)
    start = first if named is None or has_header is False else named
    try:
        if named is not None and has_header is not False:
            return _named_layout(rows[start], vocabulary, start + 1)
        may_be_wide = vocabulary.kind == "rankings" and "rank" not in vocabulary.chosen
        if may_be_wide and (wide := _rankings_layout(rows, start, vocabulary)):
            return wide
        if has_header is None:
            has_header = _looks_like_names(rows[start:], vocabulary)
        if has_header:
            return _named_layout(rows[start], vocabulary, start + 1)
        return _positional_layout(rows, start, vocabulary)
    except ValueError as error:
        raise InvalidError(f"line {head.lines[start]}: {error}") from None


def layout_of_names(names: Row, vocabulary: Vocabulary) -> Layout:
    """The layout of a table whose format names its columns."""
    if vocabulary.kind == "rankings" and names and not vocabulary.is_header(names):
        return _wide_layout(names, vocabulary, 0)
    return _named_layout(names, vocabulary, 0)


def _named_layout(header: Row, vocabulary: Vocabulary, start: int) -> Layout:
    places = {}
    for name, found in vocabulary.candidates(header).items():
        if len(found) > 1:
            rivals = " and ".join(shown(header[place]) for place in found[:2])
            raise ValueError(f"both {rivals} could be the {name}; {HOW_TO_NAME}")
        places[name] = found[0]
    places |= vocabulary.numbered()
    width = _width(header)
    needed = ("user",) if "items" in places and "rank" not in places else vocabulary.required
    for name in (*needed, *vocabulary.chosen):
        if not 0 <= places.get(name, -1) < width:
            raise ValueError(
                f"no column of {shown_row(header)} is the {name}; {_advice(header, vocabulary)}"
            )
    others: dict[int, object] = {}
    for name in split_list(vocabulary.options.attributes) if vocabulary.kind == "items" else ():
        if not (found := places_of(name, header)):
            raise ValueError(f"there is no column {shown(name)} to keep as an attribute")
        others[found[0]] = name
    return Layout(start, header, width, places, others)


def _wide_layout(header: Row, vocabulary: Vocabulary, start: int) -> Layout:
    """Rankings with a row for each person and a column for each item."""
    found = vocabulary.candidates(header)
    if "rank" in found:
        return _named_layout(header, vocabulary, start)  # a long table, with a column missing
    places = {"user": found["user"][0]} if "user" in found else {}
    if not places and ROW_LABEL.fullmatch(plain(header[0])):
        places["user"] = 0
    if stamps := places_of("timestamp", header):  # "date" could be a fruit
        places["timestamp"] = stamps[0]
    places |= {name: found[name][0] for name in vocabulary.chosen if name in found}
    places |= vocabulary.numbered()
    for name in vocabulary.chosen:
        if not 0 <= places.get(name, -1) < _width(header):
            raise ValueError(f"no column of {shown_row(header)} is the {name}")
    items = {i: header[i] for i in range(_width(header)) if i not in places.values()}
    if not items:
        raise ValueError(f"no column of {shown_row(header)} is an item or a rank")
    return Layout(start, header, _width(header), places, items)


def _rankings_layout(rows: list[Row], start: int, vocabulary: Vocabulary) -> Layout | None:
    """None if the table is a long one with no header."""
    first, width, has_header = rows[start], len(rows[start]), vocabulary.options.header
    if has_header is not True and _is_ranking(first):
        if width in (3, 4) and not all(map(_is_ranking, rows[start:])):
            return None
        if has_header is None and [_whole(cell) for cell in first] == list(range(1, width + 1)):
            raise ValueError("this row may name the items or rank them; set the header option")
        return Layout(start, None, width, {}, {place: place + 1 for place in range(width)})
    could_be_long = width in (3, 4) and is_number(first[2]) and not vocabulary.candidates(first)
    if has_header is False or (has_header is None and could_be_long):
        return None
    return _wide_layout(first, vocabulary, start + 1)


def _positional_layout(rows: list[Row], start: int, vocabulary: Vocabulary) -> Layout:
    width = _usual_width(rows[start:])
    sample = [row for row in rows[start:] if len(row) == width]
    used = [place for place in range(width) if any(not is_blank(row[place]) for row in sample)]
    if vocabulary.kind == "items" and width == U_ITEM_WIDTH and not vocabulary.chosen:
        return Layout(start, None, width, {"item": 0, "title": 1, "genres": 5})
    fields = vocabulary.fields[: 3 if vocabulary.kind == "items" else len(vocabulary.required) + 1]
    places = vocabulary.numbered() or dict(zip(fields, used, strict=False))
    for name in (*vocabulary.required, *vocabulary.chosen):
        if not 0 <= places.get(name, -1) < width:
            raise ValueError(f"no cell of {shown_row(rows[start])} is the {name}; {HOW_TO_NAME}")
    if not vocabulary.chosen:
        stamps = [row[places["timestamp"]] for row in sample] if "timestamp" in places else []
        # A row number in front, or a decimal comma, also makes a fourth cell.
        if len(used) > len(fields) or (stamps and all(len(str(s).strip()) <= 3 for s in stamps)):
            raise ValueError(f"there is no header to say what each cell is; {HOW_TO_NAME}")
    return Layout(start, None, max(used[-1], *places.values()) + 1, places)


def _looks_like_names(rows: list[Row], vocabulary: Vocabulary) -> bool:
    """Whether the first row has a name that we know, or is unlike the rest."""
    first, rest = rows[0], rows[1:]
    if any(map(is_number, first)):
        return False
    known = (
        Vocabulary(kind, vocabulary.options.model_copy(update={"columns": None})) for kind in FIELDS
    )
    if any(words.candidates(first) for words in known):
        return True
    seen = Counter(cell for row in rows for cell in row)
    strangers = [row for row in rows if all(seen[cell] == 1 for cell in row)]
    if vocabulary.kind == "comparisons" and len(rest) >= 3 and strangers == [first]:
        return True
    columns = ([row[place] for row in rest if place < len(row)] for place in range(len(first)))
    return any(column and all(map(is_number, column)) for column in columns)


def _advice(header: Row, vocabulary: Vocabulary) -> str:
    for kind in ("ratings", "comparisons", "rankings", "items"):
        other = Vocabulary(kind, type(vocabulary.options)())
        fits = other.is_header(header) and (kind != "items" or "title" in other.candidates(header))
        if fits and kind != vocabulary.kind:
            return f"if these are {kind}, set the kind option, or else {HOW_TO_NAME}"
    return f"{HOW_TO_NAME}, or set the header option if this row is data"


def _usual_width(rows: list[Row]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _width(header: Row) -> int:
    return max((place + 1 for place, cell in enumerate(header) if not is_blank(cell)), default=0)


def _whole(cell: object) -> int | None:
    text = str(cell).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 9 else None


def _is_ranking(row: Row) -> bool:
    ranks = [_whole(cell) or 0 for cell in row if not is_missing(cell)]
    return len(set(ranks)) == len(ranks) and all(1 <= rank <= len(row) for rank in ranks)
