"""How each kind of database is opened."""

import selectors
import sqlite3
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.exc import DisconnectionError

from mallows_service.errors import SetupError
from mallows_service.settings import Settings
from mallows_service.storage.addresses import address_of

OLDEST_SQLITE = (3, 35)  # for RETURNING

# Planning a look-up takes longer than running it, so its plan is kept where that is possible. One
# that was made while a table was small must not scan it once it is large.
PLAN_ONCE = "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off"


def open_engine(settings: Settings, for_look_ups: bool = False) -> Engine:
    """Look-ups are single statements, with a pool that waiting writers cannot use up."""
    address, size = address_of(settings), 4 if for_look_ups else 8
    options: dict[str, Any] = {
        "pool_size": size,
        "max_overflow": size,
        "pool_timeout": settings.lock_timeout,
        "hide_parameters": True,
    }
    if isinstance(address, Path):
        return _sqlite(address, settings.lock_timeout, options)
    return _postgres(address, for_look_ups, options)


def _sqlite(path: Path, lock_timeout: float, options: dict[str, Any]) -> Engine:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise SetupError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and mallows needs 3.35 or later; "
            "use a newer Python, or set MALLOWS_DATABASE_URL to a Postgres database"
        )
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():  # closing any handle on an open database would drop its locks
            path.touch(mode=0o600)
    except OSError as error:
        raise SetupError(
            f"cannot create {path} ({error.strerror}); set MALLOWS_DATA_DIR to a folder that "
            "can be written"
        ) from None
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": lock_timeout, "isolation_level": None},  # we say BEGIN ourselves
        **options,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        _switch_to_wal(connection, time.monotonic() + lock_timeout)
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
            "PRAGMA cache_size = -16000; PRAGMA journal_size_limit = 67108864"
        )

    return engine


def _switch_to_wal(connection: sqlite3.Connection, deadline: float) -> None:
    """SQLite does not wait for this lock when several processes open a new file at once."""
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _postgres(address: dict[str, str], for_look_ups: bool, options: dict[str, Any]) -> Engine:
    """A pooler may give each transaction another session, so nothing is left in a shared one: no
    setting, and no prepared statement."""
    may_keep_plans = address.pop("pgbouncer", "false") == "false" and for_look_ups
    own = {"autocommit": True, "prepare_threshold": None}  # we say BEGIN ourselves
    engine = create_engine(
        "postgresql+psycopg://", connect_args=address | own, use_native_hstore=False, **options
    )

    @event.listens_for(engine, "connect")
    def keep_plans_if_alone(connection: Any, _: object) -> None:
        if may_keep_plans and _owns_its_session(connection):
            connection.execute(PLAN_ONCE)
            connection.prepare_threshold = 5

    @event.listens_for(engine, "checkout")
    def replace_if_closed(connection: Any, *_: object) -> None:
        # An idle connection hears from the server only when dropped; a ping would cost more.
        with selectors.DefaultSelector() as selector:
            selector.register(connection.fileno(), selectors.EVENT_READ)
            if selector.select(0):
                raise DisconnectionError

    return engine


def _owns_its_session(connection: Any) -> bool:
    """A pooler greets its clients with a made-up process id."""
    [pid] = connection.execute("SELECT pg_backend_pid()").fetchone()
    return bool(pid == connection.info.backend_pid)
