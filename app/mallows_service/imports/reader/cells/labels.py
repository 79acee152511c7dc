"""Ids, titles, tags and flags."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any
from uuid import UUID

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from mallows.data.columns import NO_TAGS
from mallows_service.imports.reader.cells.lists import bracketed
from mallows_service.imports.reader.cells.memo import Memo, Parser
from mallows_service.imports.reader.table import is_blank
from mallows_service.schemas.fields import TextId
from mallows_service.schemas.problems import causes_of, summarise

FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
"""Text that a spreadsheet might run. An apostrophe in front keeps it text, and reading drops it."""
ROUNDED_ID = re.compile(r"\d[.,]\d{1,5}E\+\d\d")
FLOAT_ID = re.compile(r"^(0|[1-9]\d*)\.0$")
FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1"], True)
FLAGS |= dict.fromkeys(["false", "f", "no", "n", "0"], False)

_check_id = TypeAdapter(TextId).validate_python


def escaped(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


class Labels:
    """Parsers for one table. Text that a program wrote into JSON or Parquet is taken `exactly`."""

    def __init__(self, exactly: bool) -> None:
        self.exactly = exactly
        self.id = Memo(self._id)

    def text(self, cell: Any) -> str:
        if type(cell) is str:
            if self.exactly:
                return cell
            text = cell.strip()
            return text[1:] if text.startswith("'") and FORMULA.match(text, 1) else text
        if type(cell) is float and cell.is_integer():
            if abs(cell) >= 1e15:
                raise ValueError("is a number too long to have kept its digits; save it as text")
            return str(int(cell))
        if type(cell) is Decimal and cell.is_finite():  # padded with zeros to the column's scale
            return str(int(cell)) if cell == int(cell) else f"{cell:f}".rstrip("0")
        if type(cell) in (int, float, UUID) and cell == cell:
            return str(cell)
        raise ValueError("is missing" if cell is None else "is neither text nor a number")

    def ids(self, sample: Sequence[Any]) -> Memo:
        """A column with nothing but the likes of `12.0` held whole numbers before it was saved."""
        texts = [str(cell).strip() for cell in sample if not is_blank(cell)]
        if self.exactly or not texts or not all(map(FLOAT_ID.fullmatch, texts)):
            return self.id
        return Memo(lambda cell: FLOAT_ID.sub(r"\1", self.id(cell)))

    def title(self, cell: Any) -> str | None:
        return None if cell is None or (is_blank(cell) and not self.exactly) else self.text(cell)

    def tags(self, sample: Sequence[Any]) -> Parser:
        """Where any cell has bars between its tags, commas are part of a tag."""
        marks = r"\|" if any("|" in str(cell) for cell in sample) else "[|,;]"

        def parse(cell: Any) -> list[str] | None:
            if is_blank(cell):
                return None
            if (entries := bracketed(cell)) is not None:
                return _listed_tags(entries)
            tags = (tag.strip() for tag in re.split(marks, self.text(cell)))
            return [tag for tag in tags if tag not in ("", NO_TAGS)]

        return parse

    def _id(self, cell: Any) -> str:
        text = self.text(cell)
        if not text:
            raise ValueError("is missing")
        if not self.exactly and ROUNDED_ID.fullmatch(text):
            raise ValueError("is a long id that a spreadsheet has rounded; save it as text")
        try:
            return _check_id(text)
        except ValidationError as error:
            raise ValueError(f"is no valid id: {summarise(causes_of(error.errors()))}") from None


EXACT = Labels(exactly=True)


def flag(cell: Any) -> bool | None:
    if is_blank(cell):
        return None
    try:
        return FLAGS[str(cell).strip().lower().removesuffix(".0")]
    except KeyError:
        raise ValueError("is neither true nor false") from None


def nested(cell: Any) -> Any:
    """A list or an object, which a CSV file or a workbook holds as JSON."""
    try:
        return None if is_blank(cell) else from_json(cell) if type(cell) is str else cell
    except (ValueError, TypeError):
        raise ValueError("is not JSON") from None


def _listed_tags(entries: list[Any]) -> list[str]:
    try:
        return list(map(EXACT.id, entries))
    except ValueError:
        raise ValueError("hold an entry that is not a plain tag") from None
