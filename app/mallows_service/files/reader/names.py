"""The names that people give their columns."""

import re
from dataclasses import dataclass
from functools import cached_property

from mallows_service.errors import InvalidError
from mallows_service.files.reader.formats.table import Row
from mallows_service.files.tally import shown
from mallows_service.schemas.imports import ImportOptions, Kind

FIELDS: dict[Kind, tuple[str, ...]] = {
    "ratings": ("user", "item", "rating", "timestamp"),
    "comparisons": ("user", "winner", "loser", "timestamp"),
    "rankings": ("user", "item", "rank", "timestamp", "top", "items"),
    "items": ("item", "title", "tags", "hidden", "attributes"),
}
"""In the order of a file with no header."""

_PERSON = (
    "user|customer|person|member|assessor|reviewer|rater|respondent|participant|subject|voter"
    "|judge|visitor|account|client|viewer|reader"
)
_THING = "item|movie|film|product|book|article|song|track|game|anime|business|recipe|video|show"
_ID = "(id|no|nr|number|key|code)"


def _names_for(noun: str, *others: str) -> tuple[str, ...]:
    return (f"({noun}){_ID}", noun, *others, f"({noun})(name|title)")


# Each field's patterns, best first: `movieId` is the item if there is a `movie` column too.
PATTERNS: dict[str, tuple[str, ...]] = {
    "user": _names_for(_PERSON, "uid|users"),
    "item": (*_names_for(_THING, "iid|sku|asin|parentasin|isbn"), "title"),
    "rating": ("rating", f"({_THING}|user|star|review)?(ratings?|scores?)|stars|overall", "value"),
    "rank": ("rank", "ranking|position|place|order"),
    "winner": _names_for("winner|winneritem|preferred|preferreditem|better|chosen|topitem"),
    "loser": _names_for("loser|loseritem|worse|rejected|bottomitem"),
    "timestamp": (
        "timestamp",
        "timestamp(ms|utc)|datetime|ts|unix(review)?time(stamp)?|epoch",
        "(rated|created|updated)(at|on)?|(rating|review|created)?(date|time)",
    ),
    "title": ("title", f"({_THING})?(title|name)|label", _THING),
    "tags": ("tags", "tag|genres?|categor(y|ies)|labels"),
    **{field: (field,) for field in ("hidden", "attributes", "top", "items")},
}
CATALOGUE_PATTERNS = PATTERNS | {"item": (PATTERNS["item"][0], "id", *PATTERNS["item"][1:])}


def plain(name: object) -> str:
    """A name without its case, its punctuation, or a unit or type such as `(1-5)` or `:token`."""
    return re.sub(r"\(.*|:(token|float).*|[\W_]", "", str(name)[:200].casefold())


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
            for pattern in () if field in self.chosen else patterns[field]:
                fits = re.compile(pattern).fullmatch
                if places := [i for i, name in enumerate(names) if fits(name) and i not in taken]:
                    found[field] = places
                    break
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
