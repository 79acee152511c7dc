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


@app.command()
def compact() -> None:
    """Rewrite a SQLite store without its free space or any trace of erased rows. Writes wait."""
    from mallows_service.errors import BusyError, InvalidError
    from mallows_service.settings import load_settings
    from mallows_service.storage.migrate import open_database
    from mallows_service.storage.scrubbing import empty_log

    with open_database(load_settings()) as database:
        if not database.is_sqlite:
            raise InvalidError("this is for SQLite; on Postgres, VACUUM FULL does the same")
        with database.outside_transaction() as connection:
            connection.exec_driver_sql("VACUUM")
            if not empty_log(connection, round(1000 * database.settings.lock_timeout)):
                raise BusyError("a long read still needs the old pages; try again")
    print("The store is compact.")
