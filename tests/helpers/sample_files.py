"""Small files in every format, and what the reader or the store makes of them."""

import io
import json
import math
import tempfile
import zipfile
from pathlib import Path

from mallows_service.exports.exporting import export_store
from mallows_service.imports.importing import import_file
from mallows_service.imports.reader.reading import read_file
from mallows_service.imports.report import ReportDraft
from mallows_service.schemas.imports import ImportOptions


def _with_file(content, use):
    with tempfile.NamedTemporaryFile() as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        return use(Path(file.name))


def read(content, **options):
    """The parsed rows as dictionaries, without the fields that are blank."""
    return read_with_report(content, **options)[0]


def read_with_report(content, most=1e9, **options):
    options, rows = ImportOptions(**options), []
    draft = ReportDraft(options.skip_bad_rows)
    for batch in _with_file(content, lambda path: list(read_file(path, options, most, draft))):
        for cells in zip(*batch.columns.values(), strict=True):
            named = zip(batch.columns, cells, strict=True)
            rows.append({name: cell for name, cell in named if cell not in (None, math.nan)})
    draft.require_storable()
    return rows, draft.report()


def load(database, content, **options):
    return _with_file(content, lambda path: import_file(database, path, ImportOptions(**options)))


def exported(database):
    export_store(database, out := io.StringIO())
    return out.getvalue()


def stored(database, kind, *fields):
    records = map(json.loads, exported(database).split("\n")[:-1])
    return [tuple(row[field] for field in fields) for row in records if row.get("kind") == kind]


def counts(report):
    """The counts that are not zero."""
    return report.model_dump(
        exclude={"kinds", "read_as", "problems", "ignored", "notes"}, exclude_defaults=True
    )


def workbook(**sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def parquet(**columns):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table(columns), out := io.BytesIO())
    return out.getvalue()


def archive(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return out.getvalue()


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)
