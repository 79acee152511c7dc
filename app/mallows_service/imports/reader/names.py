"""Which cell of a header names which field."""

from dataclasses import dataclass
from functools import cached_property

from mallows.data.columns import PATTERNS, best_fitting, plain
from mallows_service.errors import InvalidError
from mallows_service.imports.reader.table import Row
from mallows_service.imports.report import shown
from mallows_service.schemas.imports import ImportOptions, Kind

FIELDS: dict[Kind, tuple[str, ...]] = {
    "ratings": ("user", "item", "rating", "timestamp"),
    "comparisons": ("user", "winner", "loser", "timestamp"),
    "rankings": ("user", "item", "rank", "timestamp", "top", "items"),
    "items": ("item", "title", "tags", "hidden", "attributes"),
}
"""In the order of a file with no header."""

CATALOGUE_PATTERNS = PATTERNS | {"item": (PATTERNS["item"][0], "id", *PATTERNS["item"][1:])}


@dataclass(frozen=True)
class Vocabulary:
    """Tells which cell of a header names which field of one kind."""

    kind: Kind
    options: ImportOptions

    @cached_property
    def fields(self) -> tuple[str, ...]:
        return tuple(f for f in FIELDS[self.kind] if not (self.options.likes and f == "rating"))

    @cached_property
    def required(self) -> tuple[str, ...]:
        return tuple(
            f for f in FIELDS[self.kind][: 1 if self.kind == "items" else 3] if f in self.fields
        )

    @cached_property
    def least(self) -> int:
        """The fewest cells that tell a row from a title."""
        return max(2, len(self.required))

    @cached_property
    def chosen(self) -> dict[str, str]:
        """The `columns` option: each field's column, as a name or a number."""
        entries = [entry.partition("=") for entry in split_list(self.options.columns)]
        chosen = {
            field.strip().lower(): column.strip() if equals else str(place)
            for place, (field, equals, column) in enumerate(entries, 1)
        }
        for field in chosen.keys() - self.fields:
            fields = ", ".join(self.fields)
            raise InvalidError(f"columns: {self.kind} have no {shown(field)}, only {fields}")
        return chosen

    def candidates(self, header: Row) -> dict[str, list[int]]:
        """The columns that best fit each field that has any."""
        names = [plain(cell) for cell in header]
        patterns = CATALOGUE_PATTERNS if self.kind == "items" else PATTERNS
        found = {
            field: places
            for field, column in self.chosen.items()
            if not column.isdecimal() and (places := places_of(column, header))
        }
        for field in self.fields:
            taken = {place for places in found.values() for place in places}
            free = {place: name for place, name in enumerate(names) if place not in taken}
            places = best_fitting(patterns.get(field, [field]), free)
            if places and field not in self.chosen:
                found[field] = places
        return found

    def numbered(self) -> dict[str, int]:
        return {field: int(c) - 1 for field, c in self.chosen.items() if c.isdecimal()}

    def is_header(self, row: Row) -> bool:
        found = self.candidates(row)
        if len(found) == 1 and any(str(cell).strip().isdecimal() for cell in row):
            return False  # such as item 7, whose title is "Book"
        known = found.keys() | self.numbered()
        return bool(found) and (known >= set(self.required) or known >= {"user", "items"})


def split_list(option: str | None) -> list[str]:
    return [entry.strip() for entry in (option or "").split(",") if entry.strip()]


def places_of(column: str, header: Row) -> list[int]:
    wanted = column.casefold()
    return [i for i, cell in enumerate(header) if str(cell).strip().casefold() == wanted]
