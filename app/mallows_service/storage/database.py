"""Transactions that behave alike on SQLite and Postgres."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Self

from sqlalchemy import Connection, Engine, exc

from mallows_service.errors import BusyError, SetupError, UnavailableError
from mallows_service.settings import Settings
from mallows_service.storage.engines import open_engine

BUSY = "the database is busy with another write; try again"
SQLITE_OUTAGES = {
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
}
POSTGRES_READ_ONLY = "25006"
POSTGRES_NOT_ALLOWED = ("42501", "3F000")  # no privilege; no schema that the role may use
BRIEF_WAIT_MS = 50


class Database:
    """Pools of connections. Outages and lock time-outs surface as `UnavailableError`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = open_engine(settings)
        self._look_ups = open_engine(settings, for_look_ups=True)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self.has_faulted = False  # until the health check has seen a write succeed again
        self._turn = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one snapshot and blocks no writer."""
        with self.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ").begin()
            yield connection
            connection.commit()  # after a rollback, psycopg would prepare its statements anew

    def query(self) -> AbstractContextManager[Connection]:
        """No transaction, for a statement that reads a few rows by an index and needs no other."""
        return self._connect(self._look_ups)

    @contextmanager
    def write(self, patient: bool = True) -> Iterator[Connection]:
        """A transaction that is durable once the block ends, or undone if it raises.

        Unless `patient`, it soon gives up on a row that is locked. SQLite has no such locks.
        """
        with self._write_turn(), self.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.begin()
                if not patient:
                    connection.exec_driver_sql(f"SET LOCAL lock_timeout = {BRIEF_WAIT_MS}")
            yield connection
            connection.commit()

    def connect(self) -> AbstractContextManager[Connection]:
        """A bare connection, for work that spans transactions."""
        return self._connect(self.engine)

    def close(self) -> None:
        self.engine.dispose()
        self._look_ups.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _connect(self, engine: Engine) -> Iterator[Connection]:
        try:
            with engine.connect() as connection:
                yield connection
        except exc.TimeoutError as error:
            raise UnavailableError("every database connection is in use; try again") from error
        except Exception as error:
            cause = error.orig if isinstance(error, exc.DBAPIError) else error
            if getattr(cause, "sqlstate", None) in POSTGRES_NOT_ALLOWED:
                raise SetupError(
                    f"Postgres refused: {str(cause).splitlines()[0]}. The role in "
                    "MALLOWS_DATABASE_URL must own its tables, and have USAGE and CREATE on "
                    "their schema"
                ) from cause
            if (reason := self._outage(cause)) is None:
                raise
            if reason == BUSY:
                raise BusyError(BUSY) from cause
            self.has_faulted = True
            raise UnavailableError(reason) from cause

    @contextmanager
    def _write_turn(self) -> Iterator[None]:
        """SQLite's writers poll for its one lock, so those of one process queue here instead."""
        if not self.is_sqlite:
            yield
            return
        if not self._turn.acquire(timeout=self.settings.lock_timeout):
            raise BusyError(BUSY)
        try:
            yield
        finally:
            self._turn.release()

    def _outage(self, error: BaseException | None) -> str | None:
        """What to tell the caller, if the fault is the database's and not ours."""
        if isinstance(error, sqlite3.Error):
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                return BUSY
            return f"the database is unavailable: {error}" if code in SQLITE_OUTAGES else None
        state = getattr(error, "sqlstate", None)
        driver = self.engine.dialect.loaded_dbapi
        if not isinstance(error, driver.OperationalError) and state != POSTGRES_READ_ONLY:
            return None
        if state is None:  # the driver's words name hosts and users, so they stay in `__cause__`
            return "the database cannot be reached"
        if state.startswith(("40", "55")):
            return BUSY
        return f"the database is unavailable: {str(error).splitlines()[0]}"
