"""Leaving no trace of deleted rows in a SQLite file.

`secure_delete` zeroes a row where it lies. But the log still has the page as it was, and a page
that was once split may keep a stale copy of a row that moved. So the file is rewritten, and then
the log is emptied.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from sqlalchemy import Connection

from mallows_service.errors import UnavailableError

log = logging.getLogger(__name__)

# Writers wait while the file is rewritten, at some 100 MB a second.
WHILE_CALLER_WAITS, UNASKED = 25e6, 250e6
"""The largest files that are rewritten so."""
SHARE_OF_TIME, BURST_SECONDS = 0.02, 1.0
READERS_WAIT_MS, RETRY_SECONDS = 100, 2.0


class Scrubber:
    def __init__(self, connect: Callable[[], AbstractContextManager[Connection]]) -> None:
        self._connect = connect
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._needs_rewrite = False
        self._rested_at = time.monotonic() - BURST_SECONDS / SHARE_OF_TIME

    def scrub(self) -> None:
        """At once if that is quick, or else as soon as it takes only a small share of the time."""
        self._needs_rewrite = True
        if not self._attempt(WHILE_CALLER_WAITS):
            self._postpone()

    def close(self) -> None:
        """Do what is still to be done."""
        if self._timer:
            self._timer.cancel()
            self._timer, self._rested_at = None, 0
            self._attempt(UNASKED)

    def _postpone(self) -> None:
        with self._lock:
            if self._timer is None:
                wait = max(self._rested_at - time.monotonic(), RETRY_SECONDS)
                self._timer = threading.Timer(wait, self._resume)
                self._timer.daemon = True
                self._timer.start()

    def _resume(self) -> None:
        self._timer = None
        if not self._attempt(UNASKED):
            self._postpone()

    def _attempt(self, largest: float) -> bool:
        """Whether all is done."""
        with self._lock:
            try:
                return time.monotonic() >= self._rested_at and self._work(largest)
            except UnavailableError as error:
                log.warning("Erased rows are not yet scrubbed from the file: %s", error)
                return False

    def _work(self, largest: float) -> bool:
        with self._connect() as connection:
            start = time.monotonic()
            try:
                if self._needs_rewrite:
                    self._rewrite(connection, largest)
                return empty_log(connection, READERS_WAIT_MS) and not self._needs_rewrite
            finally:
                rested_at = max(self._rested_at, start - BURST_SECONDS / SHARE_OF_TIME)
                self._rested_at = rested_at + (time.monotonic() - start) / SHARE_OF_TIME

    def _rewrite(self, connection: Connection, largest: float) -> None:
        sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        size = connection.exec_driver_sql(sql).scalar_one()
        if size <= largest:
            connection.exec_driver_sql("VACUUM")
        elif size > UNASKED:
            log.warning("Stray copies of erased rows may remain until `mallows db compact` is run")
        self._needs_rewrite = largest < size <= UNASKED


def empty_log(connection: Connection, wait_ms: int) -> bool:
    """False if a reader still needs it. Writers wait meanwhile."""
    usual = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {wait_ms}")
    try:
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {usual}")
