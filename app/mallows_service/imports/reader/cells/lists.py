"""Several values in one cell."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from mallows_service.imports.reader.cells.numbers import is_number

RANKING_MARKS = ">;|,"
"""Of those in a column the first parts the entries, since the later ones also turn up in names."""
LIST_MARKS = {*RANKING_MARKS, "["}
BRACKETED = re.compile(r"\[[^\[\]|]*\]|\{[^{}|]*\}")
"""As Python and Postgres print their lists."""
ENTRY = re.compile(r"""\s*(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|([^,]+))""")


def is_list(cell: Any) -> bool:
    if type(cell) is not str:
        return type(cell) is list
    return not LIST_MARKS.isdisjoint(cell) and not is_number(cell)


def bracketed(cell: Any) -> list[Any] | None:
    """The entries of a list that a program wrote, or None for any other cell."""
    if type(cell) is not str:
        return cell if type(cell) is list else None
    text = cell.strip()
    if text.startswith("["):
        with suppress(ValueError):
            return list(from_json(text))
    if text.startswith("[{"):  # records, which no caller takes
        return [{}]
    if not BRACKETED.fullmatch(text):
        return None
    entries = (found[found.lastindex or 0].strip() for found in ENTRY.finditer(text[1:-1]))
    return [re.sub(r"\\(['\"\\])", r"\1", entry) for entry in entries if entry]


def mark_of(cells: Sequence[Any]) -> str:
    if any(str(cell).endswith(";") for cell in cells):  # as Microsoft Forms ends its lists
        return ";"
    return next((mark for mark in RANKING_MARKS if any(mark in str(c) for c in cells)), ";")


def entries_of(cell: Any, mark: str) -> list[Any]:
    """`Tea;Milk;Cola;`, or `Tea > Milk = Cola`, in which the last two are a list of their own."""
    if (entries := bracketed(cell)) is not None:
        return entries
    parts = [part.strip() for part in str(cell).split(mark) if part.strip()]
    if mark != ">":
        return parts
    return [[tied.strip() for tied in part.split("=")] if "=" in part else part for part in parts]
