"""Exports: the whole store as JSON Lines, or one kind as CSV. No text in either is a formula."""

import csv
import gzip
import re
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from pydantic_core import to_json

from mallows_service.errors import InvalidError
from mallows_service.exports.drafts import draft_of
from mallows_service.exports.stored_rows import COLUMNS, stored_rows
from mallows_service.imports.reader.cells.labels import escaped
from mallows_service.imports.reader.formats.json_lines import (
    EXPORT_END,
    EXPORT_MARK,
    EXPORT_VERSION,
)
from mallows_service.schemas.imports import Kind
from mallows_service.storage.database import Database

# A spreadsheet that opens JSON cuts it at commas or semicolons, and may drop quotes.
CELL_START = re.compile(r'([,;"] *)([=+\-@])')
JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


def export_file(database: Database, path: Path, only: Kind | None) -> dict[Kind, int]:
    """The name's ending chooses the format."""
    name = path.name.lower()
    as_csv = name.removesuffix(".gz").endswith(".csv")
    if as_csv and only is None:
        raise InvalidError("a CSV file holds one kind: give --kind, or a name that ends in .jsonl")
    opener: Any = partial(gzip.open, compresslevel=3) if name.endswith(".gz") else open
    with draft_of(path) as draft, opener(draft, "wt", encoding="utf-8", newline="") as out:
        if as_csv and only:
            return export_csv(database, out, only)
        return export_store(database, out, only)


def export_store(database: Database, out: IO[str], only: Kind | None = None) -> dict[Kind, int]:
    """Write one snapshot, and return how many rows of each kind it has."""
    counts: dict[Kind, int] = dict.fromkeys([only] if only else COLUMNS, 0)
    with database.read() as connection:
        out.write(_json_lines([{EXPORT_MARK: EXPORT_VERSION}]))
        for kind in counts:
            keys, rows = ("kind", *COLUMNS[kind]), stored_rows(connection, kind)
            while some := [dict(zip(keys, (kind, *r), strict=True)) for r in islice(rows, 5_000)]:
                out.write(_json_lines(some))
                counts[kind] += len(some)
        out.write(_json_lines([{"kind": EXPORT_END}]))
    return counts


def export_csv(database: Database, out: IO[str], kind: Kind) -> dict[Kind, int]:
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS[kind])
    count = 0
    with database.read() as connection:
        for row in stored_rows(connection, kind):
            writer.writerow(map(_cell, row))
            count += 1
    return {kind: count}


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return _json_lines([value]).rstrip()
    return escaped(value) if isinstance(value, str) else value


def _json_lines(values: list[Any]) -> str:
    """Where a cell would start with a formula's sign, that sign is written as an escape."""
    text = b"\n".join(map(to_json, values)).decode() + "\n"
    return JSON_STRING.sub(_defused, text) if CELL_START.search(text) else text


def _defused(string: re.Match[str]) -> str:
    return CELL_START.sub(lambda start: f"{start[1]}\\u{ord(start[2]):04x}", string[0])
