"""How one field is picked out of a row and parsed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mallows_service.imports.reader.cells.memo import Parser
from mallows_service.imports.reader.table import Row, is_blank
from mallows_service.imports.report import shown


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
        return self.parse(row) if cell is row else parsed(self.parse, cell, f"the {self.name}")


def from_row(name: str, parse: Parser) -> Field:
    """A field of several cells, whose parser names the bad one itself."""
    return Field(name, lambda row: row, parse)


def parsed(parse: Parser, cell: Any, subject: str) -> Any:
    try:
        return parse(cell)
    except ValueError as error:
        value = "" if is_blank(cell) else f" {shown(cell)}"
        raise ValueError(f"{subject}{value} {error}") from None
