"""How each field of a table is picked out of a row and parsed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from mallows_service.imports.reader.cells.labels import Labels, flag, listed_ids, nested
from mallows_service.imports.reader.cells.memo import Memo, Parser
from mallows_service.imports.reader.cells.numbers import Numbers, is_missing, is_number
from mallows_service.imports.reader.cells.times import Times
from mallows_service.imports.reader.layout import Layout
from mallows_service.imports.reader.table import Row, Table, is_blank
from mallows_service.imports.report import shown
from mallows_service.schemas.imports import ImportOptions

# The flags that end each row of MovieLens 100K's `u.item`.
GENRES = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime"),
    *("Documentary", "Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery"),
    *("Romance", "Sci-Fi", "Thriller", "War", "Western"),
)


@dataclass(frozen=True)
class Field:
    name: str
    pick: Callable[[Row], Any]
    parse: Parser
    parse_all: Callable[[Sequence[Any]], list[Any]] | None = None
    """A faster way through a whole column."""

    def of_rows(self, rows: Sequence[Row]) -> list[Any]:
        cells = map(self.pick, rows)
        return self.parse_all(list(cells)) if self.parse_all else list(map(self.parse, cells))

    def of_row(self, row: Row) -> Any:
        """As `of_rows`, but an error names the cell."""
        cell = self.pick(row)
        if cell is row:  # a field of several cells names the bad one itself
            return self.parse(row)
        return _parsed(self.parse, cell, f"the {self.name}")


def fields_of(
    table: Table, layout: Layout, sample: list[Row], options: ImportOptions
) -> list[Field]:
    """`sample` holds the first rows, which show how the file spells its numbers and dates."""
    exactly = table.names is not None
    labels = Labels(exactly)

    def field(name: str, place: int) -> Field:
        pick = itemgetter(place)
        cells = [row[place] for row in sample if place < len(row)]
        numbers = Numbers(cells, options.decimal, table.separator)
        if name == "timestamp":
            times = Times(cells, options.dates, numbers, exactly)
            return Field(name, pick, times.parse, times.parse_all)
        if name == "genres":
            return Field("tags", itemgetter(slice(place, None)), _genres)
        parsers: dict[str, Parser] = {
            "title": labels.title,
            "tags": labels.tags(cells),
            "items": lambda cell: listed_ids(cell, gaps=True),
            "attributes": nested,
            "hidden": flag,
            "top": flag,
        }
        if name in parsers:
            return Field(name, pick, parsers[name])
        numeric = {"rating": numbers.parse, "rank": numbers.rank}
        memo = Memo(numeric[name]) if name in numeric else labels.ids(cells)
        return Field(name, pick, memo, memo.parse_all)

    fields = [field(name, place) for name, place in layout.places.items()]
    if layout.others and table.kind == "rankings":
        ranks = Memo(Numbers((), options.decimal, table.separator).rank)
        fields.append(Field("items", lambda row: row, _wide_ranking(layout, sample, labels, ranks)))
    elif layout.others:
        fields.append(Field("attributes", lambda row: row, _attributes(layout, labels)))
    if table.kind == "ratings" and options.likes:
        fields.append(_constant("rating", 1.0))
    if table.kind == "rankings" and options.order_only:
        fields.append(_constant("top", False))
    elif table.kind == "rankings" and not layout.places.keys() & {"top", "items"}:
        fields.append(_constant("top", True))
    return fields


def _constant(name: str, value: object) -> Field:
    return Field(name, lambda row: None, lambda cell: value)


def _parsed(parse: Parser, cell: Any, subject: str) -> Any:
    try:
        return parse(cell)
    except ValueError as error:
        value = "" if is_blank(cell) else f" {shown(cell)}"
        raise ValueError(f"{subject}{value} {error}") from None


def _genres(flags: Row) -> list[str]:
    return [genre for genre, mark in zip(GENRES, flags, strict=False) if flag(mark)]


def _attributes(layout: Layout, labels: Labels) -> Parser:
    def parse(row: Row) -> dict[str, Any]:
        return {
            str(name): _parsed(labels.attribute, row[place], f"the attribute {shown(name)}")
            for place, name in layout.others.items()
            if not is_blank(row[place])
        }

    return parse


def _holds_remarks(sample: list[Row], place: int) -> bool:
    """Whether a column has several cells, all of which start with a word and not a rank."""
    cells = [str(c).strip() for row in sample for c in row[place : place + 1] if not is_missing(c)]
    return len(cells) > 1 and all(cell[0].isalpha() for cell in cells)


def _wide_ranking(layout: Layout, sample: list[Row], labels: Labels, parse_rank: Memo) -> Parser:
    """From a row of ranks to the items in order, with None at each place that is not known."""
    columns = list(layout.others)
    remarks = {place for place in columns if _holds_remarks(sample, place)}
    if 0 in remarks and "user" not in layout.places:
        raise ValueError("if the first column holds the users, say so with the option columns=user")
    items = [_parsed(labels.id, layout.others[i], f"column {i + 1}'s name") for i in columns]
    if len(set(items)) < len(items):
        twice = next(item for item in items if items.count(item) > 1)
        raise ValueError(f"two columns are named {shown(twice)}")

    def ranks_in(row: Row) -> list[int]:
        if remarks:
            row = [c if i not in remarks or is_number(c) else None for i, c in enumerate(row)]
        with suppress(ValueError):
            return parse_rank.parse_all([row[place] for place in columns])
        named = zip(columns, items, strict=True)
        return [_parsed(parse_rank, row[i], f"under {shown(item)}, the rank") for i, item in named]

    def parse(row: Row) -> list[str | None]:
        ranks = ranks_in(row)
        if (worst := max(ranks)) > len(items):
            raise ValueError(f"the rank {worst} is past the number of items, {len(items)}")
        ordered: list[str | None] = [None] * worst
        for item, rank in zip(items, ranks, strict=True):
            if rank:
                if (rival := ordered[rank - 1]) is not None:
                    raise ValueError(f"{shown(rival)} and {shown(item)} both have the rank {rank}")
                ordered[rank - 1] = item
        return ordered

    return parse
