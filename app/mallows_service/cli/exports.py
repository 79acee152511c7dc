"""`mallows export`."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from mallows_service.cli.imports import STANDARD_STREAM, Kind
from mallows_service.cli.output import JsonFlag, print_json


def export(
    file: Annotated[
        Path, typer.Argument(help="A name that ends in .csv gives CSV, and one in .gz gzip.")
    ] = STANDARD_STREAM,
    kind: Annotated[Kind | None, typer.Option(help="Only this kind. CSV needs it.")] = None,
    json: JsonFlag = False,
) -> None:
    """Write everything that users stored, as JSON Lines that `import` reads back."""
    from mallows_service.exports.exporting import export_file, export_store
    from mallows_service.settings import load_settings
    from mallows_service.storage.migrate import open_database

    with open_database(load_settings()) as database:
        if file == STANDARD_STREAM:
            with io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="") as out:
                export_store(database, out, kind)
            return
        counts = export_file(database, file, kind)
    if json:
        print_json(counts)
    else:
        listing = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
        print(f"Wrote {listing} to {file}.")
