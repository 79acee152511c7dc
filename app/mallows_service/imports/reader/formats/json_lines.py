"""JSON Lines, with one object a line, or one array of objects.

An export is JSON Lines whose objects say their `kind`.
"""

import re
from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter, methodcaller
from typing import Any, NamedTuple, get_args

from pydantic_core import from_json

from mallows_service.errors import InvalidError, TooLargeError
from mallows_service.imports.limits import MAX_DOCUMENT_BYTES
from mallows_service.imports.reader.formats.text import Text
from mallows_service.imports.reader.table import Block, Row, Table
from mallows_service.imports.report import ReportDraft
from mallows_service.schemas.imports import Kind

EXPORT_MARK, EXPORT_VERSION, EXPORT_END = "mallows_export", 2, "end"
OPENINGS = [[{EXPORT_MARK: version}] for version in range(1, EXPORT_VERSION + 1)]
WRAPPED = re.compile(rf'\{{\s*"({"|".join(get_args(Kind))}|data|rows|records)"\s*:\s*\[\s*\{{')
"""As in the body of `POST /ratings`."""
BLOCK_OBJECTS = 2_000
MAX_CELLS = 10_000_000
"""In one block, where a key of any object is a column of all."""


class Objects(NamedTuple):
    kind: Kind | None
    lines: list[int]
    objects: list[dict[str, Any]]


def looks_like_json(text: Text) -> bool:
    return bool(re.match(r'\{\s*"|\[\s*[{\]]', _opening(text)))


def read_json(text: Text, kind: Kind | None, draft: ReportDraft) -> Iterator[Table]:
    """Objects need not agree on their keys, so each run of blocks that do is a table."""
    opening = _opening(text)
    described, runs = "JSON Lines", _objects(text, kind, draft)
    if opening.startswith("[") or WRAPPED.match(opening):
        described, runs = "a JSON array, with an object for a line", _array(text, kind)
    elif re.match(r"\{\s*\n", opening):
        raise InvalidError("line 1: give the rows as an array of objects, or one object a line")
    elif re.match(rf'\{{\s*"{EXPORT_MARK}"', opening):
        draft.describe("a mallows export")
        draft.may_be_empty = True
        runs = _sections(runs)
    blocks = (_as_block(run, text.done) for run in runs if run.lines)
    for (own_kind, keys), group in groupby(blocks, itemgetter(0)):
        yield Table(own_kind, described, map(itemgetter(1), group), names=keys)


def _opening(text: Text) -> str:
    return next(text.pieces(), "").lstrip()[:1000]


def _array(text: Text, kind: Kind | None) -> Iterator[Objects]:
    if text.path.stat().st_size > MAX_DOCUMENT_BYTES:
        size = MAX_DOCUMENT_BYTES >> 20
        raise TooLargeError(f"a JSON array may take {size} MB; put each row's object on one line")
    try:
        document = from_json("".join(text.pieces()), cache_strings="keys")
    except ValueError as error:
        raise InvalidError(f"the file is not valid JSON: {error}") from None
    objects = document if type(document) is list else next(iter(document.values()))
    for start in range(0, len(objects) if type(objects) is list else 0, BLOCK_OBJECTS):
        some = dict(enumerate(objects[start : start + BLOCK_OBJECTS], start + 1))
        for number in (number for number, one in some.items() if type(one) is not dict):
            raise InvalidError(f"entry {number} of the array is not an object")
        yield Objects(kind, list(some), list(some.values()))


def _objects(text: Text, kind: Kind | None, draft: ReportDraft) -> Iterator[Objects]:
    start = 1
    for chunk in text.chunks():
        lines = list(range(start, start := start + len(chunk)))
        try:
            objects = from_json(f"[{','.join(chunk)}]", cache_strings="keys")
        except (ValueError, TypeError):
            objects = []
        if len(objects) != len(chunk) or set(map(type, objects)) != {dict}:
            numbered = zip(lines, chunk, strict=True)
            parsed = {n: _object(n, line, draft) for n, line in numbered if line.strip()}
            lines = [n for n, one in parsed.items() if one is not None]
            objects = [parsed[n] for n in lines]
        yield Objects(kind, lines, objects)


def _object(number: int, line: str, draft: ReportDraft) -> dict[str, Any] | None:
    try:
        if type(value := from_json(line)) is dict:
            return value
        cause = "it holds another kind of value"
    except (ValueError, TypeError) as error:
        cause = str(error).replace("line 1 ", "")
    draft.reject(None, number, f"is not a JSON object: {cause}")
    return None


def _sections(runs: Iterator[Objects]) -> Iterator[Objects]:
    """An export's objects by their own kinds, between its opening and closing lines."""
    kind: Any = None
    for _, lines, objects in runs:
        end = 0
        for kind, group in groupby(objects, methodcaller("get", "kind")):
            some = list(group)
            end += len(some)
            if kind in get_args(Kind):
                yield Objects(kind, lines[end - len(some) : end], some)
            elif kind != EXPORT_END and some not in OPENINGS:
                cause = "the export is damaged, or from a newer version of mallows"
                raise InvalidError(f"line {lines[end - len(some)]}: {cause}")
    if kind != EXPORT_END:
        raise InvalidError("the export is cut short: its last line is missing")


def _as_block(run: Objects, done: float) -> tuple[tuple[Kind | None, Row], Block]:
    shapes = dict.fromkeys(map(tuple, run.objects))
    keys = list(dict.fromkeys(chain.from_iterable(shapes)))
    if len(keys) * len(run.objects) > MAX_CELLS:
        raise InvalidError(f"line {run.lines[0]}: the objects from here on have too many keys")
    rows: list[Row]
    if len(shapes) == 1:
        rows = list(map(tuple, map(dict.values, run.objects)))
    else:
        rows = [tuple(map(one.get, keys)) for one in run.objects]
    return (run.kind, keys), Block(run.lines, rows, done)
