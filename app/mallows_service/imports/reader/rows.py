"""From the blocks of one table to columns of parsed values."""

from contextlib import suppress
from operator import eq, itemgetter
from typing import Any

from mallows.data.columns import plain
from mallows_service.errors import InvalidError
from mallows_service.imports.reader.cells.numbers import is_number
from mallows_service.imports.reader.fields.field import Field
from mallows_service.imports.reader.layouts.layout import Layout
from mallows_service.imports.reader.layouts.remarks import is_remark
from mallows_service.imports.reader.table import Block, Row, filled
from mallows_service.imports.report import ReportDraft, shown_row

Columns = dict[str, list[Any]]


class RowParser:
    """Parses a block column by column, and row by row only if some row is out of the ordinary."""

    def __init__(self, layout: Layout, fields: list[Field], draft: ReportDraft) -> None:
        self._layout, self._fields, self._draft = layout, fields, draft
        # Elsewhere a short row may have lost any of its cells, not only its last.
        self._may_end_early = layout.kind == "items" or layout.spread is not None

    def pass_over_titles(self, lines: list[int], rows: list[Row]) -> None:
        for line, row in zip(lines, rows, strict=True):
            with suppress(ValueError):
                # Words alone may be a title, unless a single known name made the header.
                suspect = len(self._layout.places) == 1 or any(map(is_number, row))
                if suspect and len(filled(row)) == self._layout.width:
                    self._parse_row(row)
                    where = f"line {line}: this looks like data, but is above the header"
                    raise InvalidError(f"{where}; if there is no header, use `header=false`")
            self._draft.ignore(line, f"a title: {shown_row(row)}")

    def parse(self, lines: list[int], rows: list[Row]) -> tuple[list[int], Columns]:
        """The good rows' lines and fields. The bad ones go to the report."""
        with suppress(ValueError):
            if set(map(len, rows)) <= {self._layout.width}:
                return lines, {field.name: field.of_rows(rows) for field in self._fields}
        parsed = []
        for line, row in zip(lines, rows, strict=True):
            try:
                parsed.append((line, self._parse_row(row)))
            except ValueError as error:
                if is_remark(row):
                    self._draft.ignore(line, f"a remark: {shown_row(row)}")
                else:
                    self._draft.of(self._layout.kind).read += 1
                    self._draft.reject(self._layout.kind, line, str(error))
        columns = {f.name: [values[i] for _, values in parsed] for i, f in enumerate(self._fields)}
        return [line for line, _ in parsed], columns

    def _parse_row(self, row: Row) -> list[Any]:
        width = self._layout.width
        if filled(row[width:]) or (len(row) < width and not self._may_end_early):
            raise ValueError(f"{shown_row(row)} has {len(row)} cells, not {width}")
        padded = [*row, *[None] * (width - len(row))]
        return [field.of_row(padded) for field in self._fields]


def without_header(block: Block, header: Row) -> Block:
    """Files that were joined end to end repeat it."""
    if header[-1] not in map(itemgetter(-1), block.rows):
        return block
    names = list(map(plain, header))
    suspects = (i for i, row in enumerate(block.rows) if row[-1] == header[-1])
    repeats = {i for i in suspects if all(map(eq, map(plain, block.rows[i]), names))}
    kept = [i for i in range(len(block.rows)) if i not in repeats]
    return Block([block.lines[i] for i in kept], [block.rows[i] for i in kept], block.done)
