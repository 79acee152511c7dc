"""From a file to batches of parsed rows. Nothing here needs a database."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

from mallows_service.errors import InvalidError
from mallows_service.imports.reader.cells.numbers import is_number
from mallows_service.imports.reader.fields import fields_of
from mallows_service.imports.reader.formats.opening import tables_in
from mallows_service.imports.reader.layout import Layout, find_layout, layout_of_names
from mallows_service.imports.reader.names import Vocabulary
from mallows_service.imports.reader.notes import is_remark, without_footers
from mallows_service.imports.reader.table import Block, Row, Table, filled
from mallows_service.imports.report import ReportDraft, shown_row
from mallows_service.schemas.imports import ImportOptions, Kind


@dataclass(frozen=True)
class Batch:
    kind: Kind
    lines: list[int]
    columns: dict[str, list[Any]]
    done: float


def read_file(
    path: Path, options: ImportOptions, most: float, draft: ReportDraft
) -> Generator[Batch]:
    """The rows whose cells all parse. The others go to `draft`."""
    row_numbers = count(1)
    with closing(tables_in(path, options, most, draft)) as tables:
        for table in tables:
            yield from _read_table(table, options, draft, row_numbers)


def _read_table(
    table: Table, options: ImportOptions, draft: ReportDraft, row_numbers: Iterator[int]
) -> Iterator[Batch]:
    blocks = (block for block in table.blocks if block.rows)
    if (head := next(blocks, None)) is None:
        return
    vocabulary = Vocabulary(table.kind, options)
    try:
        if table.names is None:
            layout = find_layout(head, vocabulary)
        else:
            layout = layout_of_names(table.names, vocabulary)
        rows = _Rows(table, layout, head.rows[layout.start :], options, draft)
    except ValueError as error:
        raise InvalidError(f"line {head.lines[0]}: {error}") from None
    draft.describe(f"{table.kind} in {table.format}: {layout.describe()}")

    body: Iterator[Block]
    body = chain([Block(head.lines[layout.start :], head.rows[layout.start :], head.done)], blocks)
    if table.names is None:
        rows.pass_over_titles(head)
        least = 2 if layout.others else vocabulary.least  # a person may rank a single item
        body = without_footers(body, least, layout.width, draft)
    for block in body:
        yield rows.parse(block, row_numbers)


class _Rows:
    """Parses a block column by column, and row by row only if some row is out of the ordinary."""

    def __init__(
        self,
        table: Table,
        layout: Layout,
        sample: list[Row],
        options: ImportOptions,
        draft: ReportDraft,
    ) -> None:
        self._kind, self._layout, self._draft = table.kind, layout, draft
        self._fields = fields_of(table, layout, sample, options)
        self._header = layout.header if table.names is None else None
        # Elsewhere a short row may have lost any of its cells, not only its last.
        self._may_end_early = table.kind == "items" or bool(layout.others)

    def pass_over_titles(self, head: Block) -> None:
        above = self._layout.start - (self._header is not None)
        for line, row in zip(head.lines[:above], head.rows, strict=False):
            with suppress(ValueError):
                # Words alone may be a title, unless a single known name made the header.
                suspect = len(self._layout.places) == 1 or any(map(is_number, row))
                if suspect and len(filled(row)) == self._layout.width:
                    self._parse_row(row)
                    raise InvalidError(
                        f"line {line}: this looks like data, but is above the header"
                    )
            self._draft.ignore(line, f"a title: {shown_row(row)}")

    def parse(self, block: Block, row_numbers: Iterator[int]) -> Batch:
        lines, rows = block.lines, block.rows
        if self._header in rows:  # files that were joined end to end
            kept = [i for i, row in enumerate(rows) if row != self._header]
            lines, rows = [lines[i] for i in kept], [rows[i] for i in kept]
        good, columns = self._by_column(lines, rows) or self._by_row(lines, rows)
        self._draft.of(self._kind).read += len(good)
        if self._kind == "rankings" and "user" not in columns:
            numbers = dict(zip(lines, row_numbers, strict=False))
            columns["user"] = [str(numbers[line]) for line in good]
        return Batch(self._kind, good, columns, block.done)

    def _by_column(
        self, lines: list[int], rows: list[Row]
    ) -> tuple[list[int], dict[str, list[Any]]] | None:
        with suppress(ValueError):
            if set(map(len, rows)) <= {self._layout.width}:
                return lines, {field.name: field.of_rows(rows) for field in self._fields}
        return None

    def _by_row(self, lines: list[int], rows: list[Row]) -> tuple[list[int], dict[str, list[Any]]]:
        parsed = {}
        for line, row in zip(lines, rows, strict=True):
            try:
                parsed[line] = self._parse_row(row)
            except ValueError as error:
                if is_remark(row):
                    self._draft.ignore(line, f"a remark: {shown_row(row)}")
                else:
                    self._draft.of(self._kind).read += 1
                    self._draft.reject(self._kind, line, str(error))
        values = parsed.values()
        columns = {field.name: [row[i] for row in values] for i, field in enumerate(self._fields)}
        return list(parsed), columns

    def _parse_row(self, row: Row) -> list[Any]:
        width = self._layout.width
        if filled(row[width:]) or (len(row) < width and not self._may_end_early):
            raise ValueError(f"{shown_row(row)} has {len(row)} cells, not {width}")
        padded = [*row, *[None] * (width - len(row))]
        return [field.of_row(padded) for field in self._fields]
