"""What is known of a table once its first rows have been seen."""

from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Literal

from mallows_service.imports.reader.table import Row, is_blank
from mallows_service.imports.report import shown, shown_list
from mallows_service.schemas.imports import Kind

Spread = Literal["attributes", "ratings", "ranks", "choices"]


@dataclass(frozen=True)
class Layout:
    kind: Kind
    header: Row | None
    width: int
    places: dict[str, int]
    """Each field's column."""
    spread: Spread | None = None
    """What the `labelled` columns hold between them."""
    labelled: dict[int, object] = field(default_factory=dict)
    """For each such column: the name of its attribute, its item, or its place in a ranking."""
    is_survey: bool = False
    zone: tzinfo = UTC
    """Of the times that name none."""

    def unused(self) -> list[object]:
        used = {*self.places.values(), *self.labelled}
        names = enumerate(self.header or ())
        return [name for place, name in names if place not in used and not is_blank(name)]

    def describe(self) -> str:
        def column(place: int) -> str:
            return shown(self.header[place]) if self.header else f"column {place + 1}"

        parts = [f"{name} from {column(place)}" for name, place in self.places.items()]
        if self.spread == "choices":
            parts.append(f"choices from {len(self.labelled)} columns")
        elif self.spread:
            parts.append(f"{self.spread} of {shown_list(list(self.labelled.values()))}")
        return ", ".join(parts)


def width_of(header: Row) -> int:
    return max((place + 1 for place, cell in enumerate(header) if not is_blank(cell)), default=0)
