"""`mallows backup` and `mallows restore`."""

from pathlib import Path
from typing import Annotated

import typer

from mallows_service.cli.output import JsonFlag, print_json


def backup(
    file: Annotated[Path, typer.Argument(help="It is replaced once the new backup is whole.")],
    json: JsonFlag = False,
) -> None:
    """Copy the whole store, fits included, to a file that only you can read. Servers may run."""
    from mallows_service.exports.backups import back_up
    from mallows_service.settings import load_settings
    from mallows_service.storage.database import Database

    with Database(load_settings()) as database:
        back_up(database, file)
    size = file.stat().st_size
    if json:
        print_json({"file": file, "bytes": size})
    else:
        print(f"Wrote {size / 1e6:,.1f} MB to {file}.")


def restore(
    file: Annotated[Path, typer.Argument(help="What `mallows backup` wrote, on either database.")],
    json: JsonFlag = False,
) -> None:
    """Fill an empty store from a backup."""
    from mallows_service.exports import backups
    from mallows_service.settings import load_settings
    from mallows_service.storage.listing import read_stats
    from mallows_service.storage.migrate import open_database

    with open_database(load_settings()) as database:
        backups.restore(database, file)
        with database.read() as connection:
            stats = read_stats(connection)
    if json:
        print_json(stats)
    else:
        print(f"Restored {stats.users:,} users and {stats.items:,} items from {file}.")
