"""Automatic refits, so that someone who only posts ratings gets a fit, and keeps it fresh."""

import logging
import math
import time

from sqlalchemy import Connection, select

from mallows_service.fits.queue import admins_last_fit, enqueue
from mallows_service.fits.records import UNFINISHED, list_fits, locked
from mallows_service.settings import Settings
from mallows_service.storage.counts import total_changes, total_rows
from mallows_service.storage.database import Database
from mallows_service.storage.sql import Clock
from mallows_service.storage.tables import ACTIVE_FIT_ID, active_fit, fits

log = logging.getLogger(__name__)

CHECK_SECONDS = 1.0
PAUSE_SECONDS = 5.0
PATIENCE_SECONDS = 30.0

# An admin's fit that failed, or a refit that made way for one, says nothing of how a refit fares.
NO_REAL_TRY = (~fits.c.automatic & (fits.c.status == "failed")) | (
    (fits.c.status == "cancelled") & fits.c.note.is_not(None)
)


class Refitter:
    """An idle worker calls `check` as often as it likes.

    A refit that is due waits, though not for ever, for a pause in the writes, so that it does not
    start after the first batch of many.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._changes = 0
        self._changed_at = self._checked_at = -math.inf
        self._due_since = math.inf

    def check(self) -> None:
        settings, now = self._database.settings, time.monotonic()
        if not settings.auto_refit or now - self._checked_at < CHECK_SECONDS:
            return
        self._checked_at = now
        with self._database.read() as connection:
            changes, due = total_changes(connection), refit_is_due(connection, settings)
        if changes != self._changes:
            self._changes, self._changed_at = changes, now
        self._due_since = min(self._due_since, now) if due else math.inf
        paused = now - self._changed_at >= min(PAUSE_SECONDS, settings.refit_interval)
        if due and (paused or now - self._due_since >= PATIENCE_SECONDS):
            with locked(self._database) as connection:
                if refit_is_due(connection, settings):  # another worker may have been first
                    log.info("Fit %d is queued, since the data changed", enqueue_refit(connection))
            self._due_since = math.inf


def enqueue_refit(connection: Connection) -> int:
    admins = admins_last_fit(connection)
    return enqueue(connection, admins.options if admins else {}, automatic=True)


def refit_is_due(connection: Connection, settings: Settings) -> bool:
    """Measured from the last fit, even one that failed, so that no failure repeats without end."""
    if connection.scalar(select(active_fit.c.pinned)) or list_fits(connection, UNFINISHED):
        return False
    changes = total_changes(connection)
    query = select(fits.c.changes, fits.c.rows, Clock() - fits.c.finished_at).where(~NO_REAL_TRY)
    last = connection.execute(query.order_by(fits.c.id.desc()).limit(1)).one_or_none()
    seen, rows, age = last or (0, 0, math.inf)
    # Sizes are in rows, so that writing and deleting the same ones neither hastens nor dulls this.
    if changes > seen:
        if total_rows(connection) >= max(2 * rows, 1):  # a young store's fits are quick
            return True
        if changes - seen >= settings.refit_share * rows and age >= settings.refit_interval:
            return True
    served = connection.scalar(select(fits.c.changes).where(fits.c.id == ACTIVE_FIT_ID))
    return changes > (served or 0) and age >= max(settings.stale_after, settings.refit_interval)
