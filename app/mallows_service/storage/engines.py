"""How each kind of database is opened."""

import selectors
import sqlite3
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DisconnectionError

from mallows_service.errors import SetupError
from mallows_service.settings import Settings

# A silent network must end in an error, not a wait without end.
POSTGRES_DEFAULTS = {
    "connect_timeout": "3",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "20000",
    "application_name": "mallows",
    "client_encoding": "utf8",
}
# A plan that is kept from when a table was small would scan it once it is large. But planning a
# look-up takes longer than running it, so its plan is kept and scans are ruled out.
PLAN_ANEW = "SET plan_cache_mode = force_custom_plan"
PLAN_ONCE = "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off"


def open_engine(settings: Settings, for_look_ups: bool = False) -> Engine:
    """Look-ups are single statements that read a few rows by an index."""
    url, size = _url(settings), 4 if for_look_ups else 8
    options: dict[str, Any] = {
        "pool_size": size,
        "max_overflow": size,
        "pool_timeout": settings.lock_timeout,
    }
    if url.drivername == "sqlite":
        return _sqlite(url, settings.lock_timeout, options)
    if for_look_ups:
        options["isolation_level"] = "AUTOCOMMIT"
    return _postgres(url, settings.lock_timeout, PLAN_ONCE if for_look_ups else PLAN_ANEW, options)


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir.resolve() / "mallows.db"))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        raise SetupError("MALLOWS_DATABASE_URL is not a URL") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg", query=POSTGRES_DEFAULTS | dict(url.query))
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise SetupError("MALLOWS_DATABASE_URL must be postgresql://… or sqlite:///FILE")


def _sqlite(url: URL, lock_timeout: float, options: dict[str, Any]) -> Engine:
    path = Path(str(url.database))
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():  # closing any handle on an open database would drop its locks
        path.touch(mode=0o600)
    engine = create_engine(
        url,
        connect_args={"timeout": lock_timeout, "isolation_level": None},  # we say BEGIN ourselves
        hide_parameters=True,
        **options,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        _switch_to_wal(connection, time.monotonic() + lock_timeout)
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST;"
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


def _postgres(url: URL, lock_timeout: float, planning: str, options: dict[str, Any]) -> Engine:
    engine = create_engine(url, hide_parameters=True, use_native_hstore=False, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        milliseconds = max(1, round(lock_timeout * 1000))
        connection.execute(f"SET lock_timeout = {milliseconds}; SET jit = off; {planning}")
        connection.commit()

    @event.listens_for(engine, "checkout")
    def replace_if_closed(connection: Any, *_: object) -> None:
        # An idle connection hears from the server only when dropped; a ping would cost more.
        with selectors.DefaultSelector() as selector:
            selector.register(connection.fileno(), selectors.EVENT_READ)
            if selector.select(0):
                raise DisconnectionError

    return engine
