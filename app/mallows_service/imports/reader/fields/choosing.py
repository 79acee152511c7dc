"""The fields that a layout calls for, each with a parser that suits the table's first rows."""

from collections import defaultdict
from operator import itemgetter
from typing import Any

from mallows_service.imports.reader.cells.attributes import attribute_parser
from mallows_service.imports.reader.cells.labels import Labels, flag, nested
from mallows_service.imports.reader.cells.lists import bracketed
from mallows_service.imports.reader.cells.memo import Memo, Parser
from mallows_service.imports.reader.cells.numbers import Numbers
from mallows_service.imports.reader.cells.times import Times
from mallows_service.imports.reader.fields import wide
from mallows_service.imports.reader.fields.field import Field, from_row, parsed
from mallows_service.imports.reader.fields.votes import vote_parser
from mallows_service.imports.reader.layouts.layout import Layout
from mallows_service.imports.reader.layouts.names import split_list
from mallows_service.imports.reader.table import Row, Table, is_blank
from mallows_service.imports.report import shown
from mallows_service.schemas.imports import ImportOptions

# The flags that end each row of MovieLens 100K's `u.item`.
GENRES = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime"),
    *("Documentary", "Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery"),
    *("Romance", "Sci-Fi", "Thriller", "War", "Western"),
)


class Fields:
    """`sample` holds the first rows, which show how the file spells its numbers and dates."""

    def __init__(
        self, table: Table, layout: Layout, sample: list[Row], options: ImportOptions
    ) -> None:
        self._table, self._layout, self._sample, self._options = table, layout, sample, options
        self._labels = Labels(exactly=table.names is not None)

    def parsed(self) -> list[Field]:
        places = self._layout.places
        sides = ("left", "right", "winner") if {"left", "right"} <= places.keys() else ()
        fields = [self._of_column(name, p) for name, p in places.items() if name not in sides]
        if sides:
            item = self._labels.ids(self._cells(places["left"], places["right"]))
            fields.append(from_row("vote", vote_parser(self._layout, item)))
        if "rank" in places and "user" in places:
            wide.refuse_ranks_from_zero(self._ranks_by_user(), self._numbers(places["rank"]))
        return [*fields, self._of_spread()] if self._layout.spread else fields

    def constants(self) -> dict[str, Any]:
        """The fields that are the same in every row."""
        kind, places, options = self._layout.kind, self._layout.places, self._options
        constants: dict[str, Any] = {}
        if options.user and "user" in places:
            raise ValueError("`user` is for a file that does not say whose its rows are")
        if kind != "items" and options.user:
            constants["user"] = options.user
        elif kind == "comparisons" and "user" not in places:
            constants["user"] = ""  # votes need no voter
        if kind == "events" and (options.type or options.likes):
            constants["type"] = options.type or "like"
        if kind == "rankings" and options.order_only:
            constants["top"] = False
        elif kind == "rankings" and "top" not in places and not self._is_as_in_the_api():
            constants["top"] = True
        return constants

    def _of_column(self, name: str, place: int) -> Field:
        pick, cells, labels = itemgetter(place), self._cells(place), self._labels
        numbers = self._numbers(place)
        if name == "timestamp":
            times = Times(cells, self._options.dates, numbers, labels.exactly, self._layout.zone)
            return Field(name, pick, times.parse, times.parse_all)
        if name == "genres":
            return Field("tags", itemgetter(slice(place, None)), _genres)
        if name == "items":
            return Field(name, pick, wide.list_parser(cells, labels))
        if name in ("title", "attributes"):
            return Field(name, pick, labels.title if name == "title" else nested)
        parsers: dict[str, Parser] = {
            "rating": numbers.rating,
            "rank": numbers.rank,
            "tags": labels.tags(cells),
            "tie": lambda cell: bool(flag(cell)),
            "hidden": flag,
            "top": flag,
        }
        memo = Memo(parsers[name]) if name in parsers else labels.ids(cells)
        if name == "type" or (name, self._layout.kind) == ("user", "comparisons"):
            memo = _or_nothing(memo)
        return Field(name, pick, memo, memo.parse_all)

    def _of_spread(self) -> Field:
        layout, labels = self._layout, self._labels
        if layout.spread == "attributes":
            return from_row("attributes", self._attributes())
        numbers = self._numbers(*layout.labelled)
        if layout.spread == "ratings":
            return from_row("ratings", wide.ratings_parser(layout, labels, numbers))
        if layout.spread == "choices":
            item = labels.ids(self._cells(*layout.labelled))
            return from_row("items", wide.choices_parser(layout, item, numbers))
        return from_row("items", wide.ranks_parser(layout, self._sample, labels, numbers))

    def _attributes(self) -> Parser:
        columns = [
            (place, name, attribute_parser(self._cells(place), self._labels, self._numbers(place)))
            for place, name in self._layout.labelled.items()
        ]

        def parse(row: Row) -> dict[str, Any]:
            values = {
                str(name): parsed(attribute, row[place], f"the attribute {shown(name)}")
                for place, name, attribute in columns
                if not is_blank(row[place])
            }
            return {name: value for name, value in values.items() if value is not None}

        return parse

    def _is_as_in_the_api(self) -> bool:
        """Lists in brackets give only an order, unless they say otherwise."""
        places = self._layout.places
        lists = self._cells(places["items"]) if "items" in places else []
        return any(bracketed(cell) is not None for cell in lists)

    def _ranks_by_user(self) -> list[Row]:
        user, rank = self._layout.places["user"], self._layout.places["rank"]
        ranks = defaultdict(list)
        for row in self._sample:
            if len(row) > max(user, rank):
                ranks[str(row[user])].append(row[rank])
        # The sample may hold only a part of someone's ranking.
        longest = max(map(len, ranks.values()), default=0)
        return [some for some in ranks.values() if len(some) == longest]

    def _cells(self, *places: int) -> list[Any]:
        return [row[place] for row in self._sample for place in places if place < len(row)]

    def _numbers(self, *places: int) -> Numbers:
        missing = split_list(self._options.missing)
        return Numbers(self._cells(*places), self._options.decimal, self._table.separator, missing)


def _or_nothing(label: Parser) -> Memo:
    return Memo(lambda cell: "" if is_blank(cell) else label(cell))


def _genres(flags: Row) -> list[str]:
    return [genre for genre, mark in zip(GENRES, flags, strict=False) if flag(mark)]
