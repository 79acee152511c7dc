"""Bringing a database to this version's schema."""

from sqlalchemy import Connection, inspect, text

from mallows_migrations import HEAD
from mallows_service.errors import SetupError
from mallows_service.settings import Settings
from mallows_service.storage.database import Database

MIGRATION_LOCK = 0x6D616C6C6F7773  # "mallows"
VERSION_TABLE = "alembic_version"


def open_database(settings: Settings) -> Database:
    """The database, migrated. Any number of processes may do this at once."""
    database = Database(settings)
    try:
        upgrade(database)
    except BaseException:
        database.close()
        raise
    return database


def upgrade(database: Database) -> str | None:
    """Migrate if need be, and return the revision that the database had."""
    with database.read() as connection:
        if _revision(connection) == HEAD:
            return HEAD

    # Alembic is slow to import, and most starts do not need it.
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", "mallows_migrations:")
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    with database.write() as connection:
        if not database.is_sqlite:
            connection.execute(text("SET LOCAL lock_timeout = 0"))
            connection.execute(text(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"))
        revision = _revision(connection)
        if revision is not None and revision not in known:
            raise SetupError(
                f"the database has revision {revision!r}, from a newer version of mallows; "
                f"this version knows revisions up to {HEAD!r}, so upgrade mallows"
            )
        config.attributes["connection"] = connection
        command.upgrade(config, HEAD)
    return revision


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return revision
