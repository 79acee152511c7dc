"""Leaving no trace of deleted rows in a SQLite file.

`secure_delete` zeroes a row where it lies. But the log still has the page as it was, and a page
that was once split may keep a stale copy of a row that moved. So the file is rewritten, and then
the log is emptied. Writers wait meanwhile, about a second for each 100 MB.
"""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import Connection

from mallows_service.errors import UnavailableError
from mallows_service.storage.counts import total_changes

log = logging.getLogger(__name__)

WHILE_CALLER_WAITS, WHILE_WRITERS_WAIT = 25e6, 250e6
"""The largest files that are rewritten so. Writers would time out on a larger one."""
BYTES_A_QUIET_SECOND, LONGEST_DELAY = 20e6, 86_400
"""So that one waits for a lull of five times its rewriting, but only for a day."""
SHARE_OF_TIME, BURST_SECONDS = 0.02, 1.0
READERS_WAIT_MS, RETRY_SECONDS = 100, 2.0

SIZE_IF_MARKED = """
    SELECT page_count * page_size * (user_version = schema_version)
    FROM pragma_page_count, pragma_page_size, pragma_user_version, pragma_schema_version
"""


def mark_for_rewriting(connection: Connection) -> None:
    """The mark is in the file, so it outlasts a crash. VACUUM voids it by raising the version."""
    version = connection.exec_driver_sql("PRAGMA schema_version").scalar_one()
    connection.exec_driver_sql(f"PRAGMA user_version = {version}")


class Scrubber:
    def __init__(self, connect: Callable[[], AbstractContextManager[Connection]]) -> None:
        self._connect = connect
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None
        self._rested_at = -math.inf

    def scrub(self) -> None:
        """At once if that is quick, or else as soon as it holds writers up but little."""
        with self._lock:
            if not self._attempt(WHILE_CALLER_WAITS) and not self._thread:
                self._thread = threading.Thread(target=self._keep_trying, daemon=True)
                self._thread.start()

    def close(self) -> None:
        """Do what is still to be done."""
        self._closing.set()
        if thread := self._thread:
            thread.join()

    def _keep_trying(self) -> None:
        started = quiet_since = time.monotonic()
        changes = None
        while not self._closing.wait(RETRY_SECONDS):
            now, before, changes = time.monotonic(), changes, self._changes()
            quiet_since = quiet_since if changes == before else now
            largest = max(WHILE_WRITERS_WAIT, (now - quiet_since) * BYTES_A_QUIET_SECOND)
            with self._lock:
                if self._attempt(largest if now - started < LONGEST_DELAY else math.inf):
                    self._thread = None
                    return
        self._rested_at = -math.inf
        self._attempt(math.inf)

    def _changes(self) -> int | None:
        try:
            with self._connect() as connection:
                return total_changes(connection)
        except UnavailableError:
            return None

    def _attempt(self, largest: float) -> bool:
        """Whether all is done."""
        if time.monotonic() < self._rested_at:
            return False
        try:
            with self._connect() as connection, self._earning_a_rest():
                size: int = connection.exec_driver_sql(SIZE_IF_MARKED).scalar_one()
                if 0 < size <= largest:
                    connection.exec_driver_sql("VACUUM")
                return _empty_log(connection) and size <= largest
        except UnavailableError as error:
            log.warning("Erased rows are not yet scrubbed from the file: %s", error)
            return False

    @contextmanager
    def _earning_a_rest(self) -> Iterator[None]:
        start = time.monotonic()
        try:
            yield
        finally:
            rested_at = max(self._rested_at, start - BURST_SECONDS / SHARE_OF_TIME)
            self._rested_at = rested_at + (time.monotonic() - start) / SHARE_OF_TIME


def _empty_log(connection: Connection) -> bool:
    """False if a reader still needs it. Writers wait meanwhile."""
    usual = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {READERS_WAIT_MS}")
    try:
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {usual}")
