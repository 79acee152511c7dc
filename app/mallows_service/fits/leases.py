"""A worker's hold on a fit. Every write names its attempt, so a late one changes nothing."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select, update

from mallows_service.fits.activation import objection, set_active
from mallows_service.fits.queue import prune
from mallows_service.fits.records import add_results, change, discard, get_fit, locked
from mallows_service.schemas.fits import Fit
from mallows_service.storage.counts import total_changes, total_rows
from mallows_service.storage.database import Database
from mallows_service.storage.sql import Clock, upsert
from mallows_service.storage.tables import fit_chunks, fits

log = logging.getLogger(__name__)

MAX_CRASHES = 3
WATCH_SECONDS = 0.1
"""How often workers look for work, and API processes for a new fit."""
PUBLISHING = "publishing"
"""The stage at which API processes load a fit that is about to become active."""
QUEUED = fits.c.status == "queued"
RUNNING = fits.c.status == "running"
LAPSED = RUNNING & (fits.c.lease_until < Clock())


class LeaseLostError(Exception):
    """The fit was cancelled, or another worker took it over."""


@dataclass(frozen=True)
class Lease:
    database: Database
    fit_id: int
    attempt: int
    options: dict[str, Any]

    def renew(self, stage: str, progress: float) -> int:
        """Report progress, and return how many API processes are loading the result."""
        with self._held(stage=stage, progress=progress) as (_, row):
            loaders: int = row.loaders
            return loaders

    def store_chunk(self, position: int, data: bytes) -> None:
        with self._held() as (connection, _):
            # A commit whose answer was lost is tried again.
            statement = upsert(connection.dialect.name, fit_chunks).on_conflict_do_nothing()
            connection.execute(
                statement, {"fit_id": self.fit_id, "position": position, "data": data}
            )

    def store_review(self, fit_id: int, accuracy: dict[str, float]) -> None:
        with self._held() as (connection, _):
            add_results(connection, fit_id, {"live_accuracy": accuracy})

    def seal(self, result: dict[str, Any]) -> bool:
        """Record the stored result, which API processes may now load. Say if it will be served."""
        with self._held(**result) as (connection, _):
            fit = get_fit(connection, self.fit_id)
            return objection(connection, fit, self.database.settings) is None

    def publish(self) -> Fit:
        """In one transaction the fit succeeds and, if the rules allow, becomes the active one."""
        settings = self.database.settings
        done = {"status": "succeeded", "stage": None, "progress": 1, "finished_at": Clock()}
        with self._held(**done) as (connection, _):
            fit = get_fit(connection, self.fit_id)
            obstacle = objection(connection, fit, settings)
            if obstacle is None:
                set_active(connection, fit.id)
            notes = [_caveat(fit), obstacle]
            change(connection, fit.id, note=" ".join(filter(None, notes)) or None)
            fit = get_fit(connection, fit.id)
            prune(connection, settings.keep_fits)
            return fit

    def fail(self, error: str) -> None:
        with self._held() as (connection, _):
            discard(connection, self.fit_id, "failed", error=error)
            prune(connection, self.database.settings.keep_fits)

    def crash(self, cause: str) -> None:
        with self._held() as (connection, row):
            _count_crash(connection, row, cause)

    def hand_back(self) -> None:
        with self._held() as (connection, _):
            discard(connection, self.fit_id, "queued")

    @contextmanager
    def _held(self, **values: Any) -> Iterator[tuple[Connection, Row[Any]]]:
        mine = RUNNING & (fits.c.id == self.fit_id) & (fits.c.attempts == self.attempt)
        values |= _term(self.database, overdue=False)
        with locked(self.database) as connection:
            statement = update(fits).where(mine).values(values).returning(fits)
            if (row := connection.execute(statement).one_or_none()) is None:
                raise LeaseLostError
            yield connection, row


def _caveat(fit: Fit) -> str | None:
    advice = fit.diagnostics.advice if fit.diagnostics else None
    if fit.has_order and not fit.converged:
        return f"It did not converge. {advice or ''}".strip()
    return advice


def has_work(database: Database, waiting: ColumnElement[bool] = QUEUED) -> bool:
    """Whether a claim might find a fit. An idle worker takes no lock."""
    with database.query() as connection:
        return connection.scalar(select(fits.c.id).where(waiting | LAPSED).limit(1)) is not None


def claim(database: Database, only: int | None = None) -> Lease | None:
    """Take the fit that has waited longest, or `only` that one."""
    waiting = QUEUED if only is None else QUEUED & (fits.c.id == only)
    if not has_work(database, waiting):
        return None
    with locked(database) as connection:
        _recover_lapsed(connection, database)
        oldest = select(fits.c.id).where(waiting).order_by(fits.c.id).limit(1)
        statement = update(fits).where(fits.c.id == oldest.scalar_subquery())
        row = connection.execute(
            statement.values(
                status="running",
                stage="reading",
                attempts=fits.c.attempts + 1,
                changes=total_changes(connection),
                rows=total_rows(connection),
                started_at=Clock(),
                **_term(database, overdue=False),
            ).returning(fits)
        ).one_or_none()
    if row is None:
        return None
    defaults = {"warm_start": True} if row.automatic else {}
    return Lease(database, row.id, row.attempts, defaults | row.options)


def _recover_lapsed(connection: Connection, database: Database) -> None:
    """A lease has to lapse twice.

    After an outage or a long import every lease has lapsed. The second term starts only when
    somebody could write again, so it shows whether the worker itself is gone.
    """
    for row in connection.execute(select(fits).where(LAPSED)).all():
        if row.overdue:
            _count_crash(connection, row, "its worker stopped answering")
        else:
            change(connection, row.id, **_term(database, overdue=True))


def _term(database: Database, *, overdue: bool) -> dict[str, Any]:
    return {"lease_until": Clock() + database.settings.lease_seconds / 2, "overdue": overdue}


def _count_crash(connection: Connection, row: Row[Any], cause: str) -> None:
    log.warning("Fit %d was interrupted: %s", row.id, cause)
    crashes = row.crashes + 1
    if crashes < MAX_CRASHES:
        discard(connection, row.id, "queued", crashes=crashes)
    else:
        error = f"the fit was interrupted {crashes} times; the last time, {cause}"
        discard(connection, row.id, "failed", crashes=crashes, error=error)
