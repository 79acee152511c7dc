"""Which cell of a header names which field."""

from dataclasses import dataclass
from functools import cached_property

from mallows.data.columns import PATTERNS, best_fitting, plain
from mallows_service.errors import InvalidError
from mallows_service.imports.reader.cells.numbers import ordinal
from mallows_service.imports.reader.table import Row
from mallows_service.imports.report import shown
from mallows_service.schemas.imports import ImportOptions, Kind

FIELDS: dict[Kind, tuple[str, ...]] = {
    "ratings": ("user", "item", "rating", "timestamp"),
    "comparisons": ("user", "winner", "loser", "timestamp", "tie", "left", "right"),
    "rankings": ("user", "item", "rank", "timestamp", "top", "items"),
    "events": ("user", "item", "type", "timestamp"),
    "items": ("item", "title", "tags", "hidden", "attributes"),
}
"""In the order of a file with no header."""

NEEDS: dict[Kind, list[tuple[str, ...]]] = {
    "ratings": [("user", "item", "rating")],
    "comparisons": [("winner", "loser"), ("left", "right", "winner")],
    "rankings": [("user", "item", "rank"), ("user", "items")],
    "events": [("user", "item")],
    "items": [("item",)],
}
"""A table must have all the fields of one of its kind's entries."""


@dataclass(frozen=True)
class Vocabulary:
    """Tells which cell of a header names which field of one kind."""

    kind: Kind
    options: ImportOptions

    @cached_property
    def chosen(self) -> dict[str, str]:
        """The `columns` option: each field's column, as a name or a number."""
        return {name: column for name, column in _columns_option(self.options).items() if column}

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """Those that a column may hold: not those that an option gives, or leaves out."""
        absent = _columns_option(self.options).keys() - self.chosen
        if self.options.likes or self.options.type:
            absent.add("type")
        return tuple(name for name in FIELDS[self.kind] if name not in absent)

    @cached_property
    def needs(self) -> list[tuple[str, ...]]:
        given = "user" if self.options.user else None
        return [tuple(name for name in some if name != given) for some in NEEDS[self.kind]]

    @cached_property
    def least(self) -> int:
        """The fewest cells that tell a row from a title."""
        return max(2, len(self.needs[0]))

    def candidates(self, header: Row) -> dict[str, list[int]]:
        """The columns that best fit each field that has any."""
        names = [plain(cell) for cell in header]
        found = {
            field: places
            for field, column in self.chosen.items()
            if not column.isdecimal() and (places := places_of(column, header))
        }
        for field in self.fields:
            taken = {place for places in found.values() for place in places}
            free = {place: name for place, name in enumerate(names) if place not in taken}
            if field not in self.chosen and (places := best_fitting(self._patterns(field), free)):
                found[field] = places
        return found

    def numbered(self) -> dict[str, int]:
        return {field: int(c) - 1 for field, c in self.chosen.items() if c.isdecimal()}

    def is_header(self, row: Row) -> bool:
        found = self.candidates(row)
        if len(found) == 1 and any(str(cell).strip().isdecimal() for cell in row):
            return False  # such as item 7, whose title is "Book"
        known = found.keys() | self.numbered()
        return bool(found) and any(known >= set(needed) for needed in self.needs)

    def _patterns(self, field: str) -> tuple[str, ...]:
        patterns = PATTERNS.get(field, (field,))
        if field == "item" and self.kind == "items":
            return (patterns[0], "id", *patterns[1:])
        if field == "item" and self.options.user:
            return (*patterns, "name")  # in one person's own list, a name is not theirs
        return patterns


@dataclass(frozen=True)
class Expected:
    """What a table may be, before any of it is read."""

    kind: Kind | None
    options: ImportOptions

    @cached_property
    def vocabularies(self) -> dict[Kind, Vocabulary]:
        """Of the kinds that the options allow, the likeliest first."""
        named = _columns_option(self.options).keys()
        kinds = [self.kind] if self.kind else list(FIELDS)
        if allowed := [kind for kind in kinds if named <= set(FIELDS[kind])]:
            return {kind: Vocabulary(kind, self.options) for kind in allowed}
        fields = FIELDS[kinds[0]]
        unknown = shown(min(named - set(fields)))
        raise InvalidError(f"`columns`: {kinds[0]} have no {unknown}, only {', '.join(fields)}")

    @property
    def likeliest(self) -> Vocabulary:
        return next(iter(self.vocabularies.values()))

    def is_header(self, row: Row) -> bool:
        """An item's column alone makes a header only where items are asked for."""
        return any(
            words.is_header(row) and (self.kind is not None or len(words.candidates(row)) > 1)
            for words in self.vocabularies.values()
        )


def kind_asked(kind: Kind | None, options: ImportOptions) -> Kind | None:
    """`kind`, or the one that another option implies."""
    if kind in (None, "ratings") and (options.likes or options.type):
        return "events"
    return kind or ("items" if options.attributes else "rankings" if options.order_only else None)


def opens_wide_header(cell: object) -> bool:
    """Such as `user` or `1st choice`, after which any names may follow."""
    is_choice = ordinal(cell) and " " in str(cell).strip()
    return bool(is_choice or best_fitting(PATTERNS["user"], {0: plain(cell)}))


def split_list(option: str | None) -> list[str]:
    return [entry.strip() for entry in (option or "").split(",") if entry.strip()]


def places_of(column: str, header: Row) -> list[int]:
    wanted = column.casefold()
    return [i for i, cell in enumerate(header) if str(cell).strip().casefold() == wanted]


def _columns_option(options: ImportOptions) -> dict[str, str]:
    entries = [entry.partition("=") for entry in split_list(options.columns)]
    return {
        field.strip().lower(): column.strip() if equals else str(place)
        for place, (field, equals, column) in enumerate(entries, 1)
    }
