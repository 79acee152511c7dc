"""JSON Lines: one object a line. An export is one, whose objects say their `kind`."""

import re
from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any, get_args

from pydantic_core import from_json

from mallows_service.errors import InvalidError
from mallows_service.files.reader.formats.table import BLOCK_ROWS, Block, Row, Table
from mallows_service.files.reader.formats.text import Text
from mallows_service.files.tally import Tally
from mallows_service.schemas.imports import Kind

EXPORT_MARK, EXPORT_VERSION, EXPORT_END = "mallows_export", 1, "end"
MAX_KEYS = 1_000
"""Different keys in one block, each of which is a column of all its rows."""

Record = tuple[int, dict[str, Any]]


def looks_like_json(text: Text) -> bool:
    return bool(re.match(r'\s*(\{\s*"|\[\s*\{)', "".join(text.head(2))))


def read_json_lines(text: Text, kind: Kind, tally: Tally) -> Iterator[Table]:
    first = text.head(1)[0].strip()
    if first == "{" or first.startswith("["):
        raise InvalidError("line 1: this is one JSON document; put each row's object on one line")
    records = _records(text, kind, tally)
    if re.match(rf'\{{\s*"{EXPORT_MARK}"', first):
        tally.describe("a mallows export")
        for section, group in _sections(records):
            yield from _tables(group, section, text)
    else:
        yield from _tables(records, kind, text)


def _records(text: Text, kind: Kind, tally: Tally) -> Iterator[Record]:
    for number, line in enumerate(chain.from_iterable(text.chunks()), 1):
        try:
            record = from_json(line)
            if type(record) is not dict:
                raise ValueError("it holds another kind of value")
        except (ValueError, TypeError) as error:
            if line.strip():
                tally.of(kind).read += 1
                cause = str(error).replace("line 1 ", "")
                tally.reject(kind, number, f"is not a JSON object: {cause}")
        else:
            yield number, record


def _sections(records: Iterator[Record]) -> Iterator[tuple[Kind, Iterator[Record]]]:
    _, opening = next(records, (1, {}))
    if opening.get(EXPORT_MARK) != EXPORT_VERSION:
        raise InvalidError("line 1: the export is damaged, or from a newer version of mallows")
    kind: Any = None
    for kind, group in groupby(records, lambda record: record[1].pop("kind", None)):
        if kind in get_args(Kind):
            yield kind, group
        elif kind != EXPORT_END:
            raise InvalidError(f"line {next(group)[0]}: an export has no rows of this kind")
    if kind != EXPORT_END:
        raise InvalidError("the export is cut short: its last line is missing")


def _tables(records: Iterator[Record], kind: Kind, text: Text) -> Iterator[Table]:
    """Objects need not agree on their keys, so each block is a table of its own."""
    for _, group in groupby(records, lambda record: (record[0] // BLOCK_ROWS, text.done)):
        lines, objects = zip(*group, strict=True)
        keys = list(dict.fromkeys(chain.from_iterable(objects)))
        if len(keys) > max(MAX_KEYS, *map(len, objects)):
            raise InvalidError(f"line {lines[0]}: the objects from here on have too many keys")
        rows: list[Row] = [list(map(record.get, keys)) for record in objects]
        yield Table(kind, "JSON Lines", iter([Block(list(lines), rows, text.done)]), names=keys)
