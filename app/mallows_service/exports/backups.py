"""Backups. Of either database, a backup is one SQLite file that holds every table.

`pg_dump` would not do: it must match the server's version, and through a pooler it changes the
settings of other clients' sessions.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, Table, delete, func, insert, select

from mallows_migrations import HEAD
from mallows_service.errors import ConflictError, InvalidError, UnavailableError
from mallows_service.exports.drafts import draft_of
from mallows_service.settings import Settings
from mallows_service.storage import tables
from mallows_service.storage.addresses import address_of
from mallows_service.storage.bulk import append_rows
from mallows_service.storage.database import Database
from mallows_service.storage.labels import exclude_writers
from mallows_service.storage.migrate import open_database, revision_of, upgrade
from mallows_service.storage.rows import row_type
from mallows_service.storage.sql import stream

OF_NUMBERS = {*tables.STATEMENTS.values(), tables.ranked_items}


def back_up(database: Database, path: Path) -> None:
    """Write one snapshot of the store, which is not migrated first, to a private file."""
    if path.exists() and (not path.is_file() or path.resolve() == address_of(database.settings)):
        raise InvalidError(f"{path} cannot hold a backup; name a file other than the store's own")
    with database.read() as connection:
        revision = revision_of(connection)
    if revision is None:
        raise InvalidError("there is no store here; check MALLOWS_DATA_DIR or MALLOWS_DATABASE_URL")
    if revision != HEAD and not database.is_sqlite:
        raise InvalidError(f"the database has revision {revision}, not {HEAD}; use pg_dump for it")
    with draft_of(path) as draft:
        if database.is_sqlite:
            with database.query() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
        else:
            settings = _settings_in(draft.parent / "copy")
            with open_database(settings) as copy, database.read() as source, copy.write() as target:
                _copy_tables(source, target)
            (settings.data_dir / "mallows.db").replace(draft)


def restore(database: Database, path: Path) -> None:
    """Fill an empty store from a backup of this version or an earlier one."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(path, Path(folder, "mallows.db"))
        if (log := Path(f"{path.resolve()}-wal")).exists():  # a store's newest writes are there
            shutil.copyfile(log, Path(folder, "mallows.db-wal"))
        with Database(_settings_in(Path(folder))) as backup:
            _check_backup(backup, path)
            upgrade(backup)
            with backup.read() as source, database.write() as target:
                exclude_writers(target)
                for table in (tables.users, tables.items, tables.fits):
                    if target.scalar(select(select(table).exists())):
                        raise ConflictError(
                            f"the store has {table.name}; restore into an empty one"
                        )
                _copy_tables(source, target)


def _settings_in(folder: Path) -> Settings:
    return Settings(data_dir=folder, database_url=None)


def _check_backup(backup: Database, path: Path) -> None:
    try:
        with backup.read() as connection:
            is_sound = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"
            if is_sound and revision_of(connection):
                return
    except UnavailableError:
        pass
    raise InvalidError(f"{path} is damaged, or was not written by `mallows backup`")


def _copy_tables(source: Connection, target: Connection) -> None:
    for table in tables.metadata.sorted_tables:
        target.execute(delete(table))
        if table in OF_NUMBERS:
            for some in stream(source, select(table)):
                append_rows(target, table, np.fromiter(some, row_type(table), len(some)))
        else:
            at_once = 1 if table is tables.fit_chunks else 5_000
            found = source.execute(select(table), execution_options={"yield_per": at_once})
            for rows in found.mappings().partitions(at_once):
                target.execute(insert(table), [dict(row) for row in rows])
            _resume_numbering(target, table)


def _resume_numbering(connection: Connection, table: Table) -> None:
    """Postgres does not notice the keys that were inserted."""
    if connection.dialect.name == "postgresql" and (key := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, key.name)
        connection.execute(select(func.setval(sequence, func.max(key))))
