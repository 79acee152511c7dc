"""Workbooks and Parquet.

A few bytes of either can ask their decoders for all the memory there is, so those run in a child
process under a cap.
"""

import os
import resource
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any
from uuid import UUID

from mallows_service.errors import InvalidError, ServiceError, TooLargeError
from mallows_service.imports.limits import MAX_DECODER_BYTES, MAX_NOTE_ROWS
from mallows_service.imports.reader.formats.unpacking import check_unpacked_size
from mallows_service.imports.reader.layouts.names import Expected
from mallows_service.imports.reader.table import Block, Row, Table, filled
from mallows_service.imports.report import shown
from mallows_service.runtime.child import in_child

BLOCK_ROWS = 2_000
TOO_HUNGRY = f"the file is damaged, or needs over {MAX_DECODER_BYTES >> 30} GB to decode"

Decoder = Callable[[Path, Expected, float], Iterator[Any]]
"""Yields the table's description and column names, then its blocks."""


class Unreadable(str):
    """A cell such as #N/A. Being no plain `str`, it passes for no field's value."""


def read_binary(decode: Decoder, path: Path, expected: Expected, most: float) -> Iterator[Table]:
    results = in_child(
        _under_cap, decode, path, expected, most, if_it_dies=TooLargeError(TOO_HUNGRY)
    )
    with closing(results):
        described, names = next(results)
        yield Table(expected.kind, described, results, names)


def decode_workbook(path: Path, expected: Expected, most: float) -> Iterator[Any]:
    from python_calamine import CalamineWorkbook, CellError

    with path.open("rb") as file:
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(file), expected)
    yield f"sheet {shown(sheet.name)} of a workbook", None
    numbered = enumerate(sheet.iter_rows(preserve_errors=True) if sheet.height else [], 1)
    size = 0
    while batch := list(islice(numbered, BLOCK_ROWS)):
        kept = {
            line: [Unreadable(c.value) if isinstance(c, CellError) else c for c in row]
            for line, row in batch
            if filled(row)
        }
        size += sum(len(cell) for cell in chain(*kept.values()) if isinstance(cell, str))
        check_unpacked_size(size, path, most)
        yield Block(list(kept), list(kept.values()), batch[-1][0] / (sheet.total_height + 1))


def decode_parquet(path: Path, expected: Expected, most: float) -> Iterator[Any]:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path, pre_buffer=False)
    names, total = file.schema_arrow.names, file.metadata.num_rows
    check_unpacked_size(total * len(names), path, most)
    yield "Parquet", names
    line = size = 0
    for batch in file.iter_batches(BLOCK_ROWS, use_threads=False):
        size += batch.nbytes
        check_unpacked_size(size, path, most)
        rows: list[Row] = list(zip(*map(_values, batch.columns), strict=True))
        line += len(rows)
        yield Block(list(range(line - len(rows) + 1, line + 1)), rows, line / total)


def _values(column: Any) -> Any:
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):  # Python's times end at microseconds
        column = column.cast(pyarrow.timestamp("us"), safe=False)
    elif column.type == pyarrow.binary(16):  # a UUID, unless the decoder has a type for those
        return [value and UUID(bytes=value) for value in column.to_pylist()]
    elif column.type in (pyarrow.float16(), pyarrow.float32()):  # 0.1, not 0.10000000149
        column = column.cast(pyarrow.string()).cast(pyarrow.float64())
    return column.to_pylist()


def _choose_sheet(workbook: Any, expected: Expected) -> Any:
    """The sheet that is asked for, or the only one with cells, or the only one with a header."""
    wanted = expected.options.sheet
    names = [name for name in workbook.sheet_names if wanted in (None, name)]
    sheets = [workbook.get_sheet_by_name(name) for name in names]
    used = [sheet for sheet in sheets if sheet.height] or sheets[:1]
    if len(used) > 1:
        used = [s for s in used if any(map(expected.is_header, s.to_python(nrows=MAX_NOTE_ROWS)))]
    if len(used) != 1:
        listing = ", ".join(map(shown, workbook.sheet_names[:20]))
        raise InvalidError(f"name one of the workbook's sheets with `sheet`: {listing}")
    return used[0]


def _under_cap(decode: Decoder, path: Path, expected: Expected, most: float) -> Iterator[Any]:
    # Thread pools and arenas reserve memory that would count against the cap.
    os.environ.update(ARROW_DEFAULT_MEMORY_POOL="system", OPENBLAS_NUM_THREADS="1")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # a lower cap is already set
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_DECODER_BYTES, MAX_DECODER_BYTES))
    try:
        yield from decode(path, expected, most)
    except (ServiceError, GeneratorExit, KeyboardInterrupt):
        raise
    except MemoryError:
        raise TooLargeError(TOO_HUNGRY) from None
    except BaseException as error:  # each decoder has its own errors, and Rust's panics are these
        raise InvalidError(f"the file is damaged: {shown(error)}") from None
