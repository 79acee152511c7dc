"""`mallows db`."""

import typer

from mallows_service.cli.output import JsonFlag, print_json

app = typer.Typer(help="Look after the database.", no_args_is_help=True)


@app.command()
def upgrade(json: JsonFlag = False) -> None:
    """Migrate the database to this version's schema. Every other command does so too."""
    from mallows_migrations import HEAD
    from mallows_service.settings import load_settings
    from mallows_service.storage import migrate
    from mallows_service.storage.database import Database

    with Database(load_settings()) as database:
        before = migrate.upgrade(database)
    if json:
        print_json({"revision": HEAD, "previous": before})
    else:
        print(f"The database is {'already' if before == HEAD else 'now'} at revision {HEAD}.")
