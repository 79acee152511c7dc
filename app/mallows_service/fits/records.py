"""Reading fits, and the one lock under which they change state."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, select, true, update

from mallows_service.errors import NotFoundError
from mallows_service.schemas.fits import Fit, FitStatus
from mallows_service.storage.database import Database
from mallows_service.storage.sql import Clock
from mallows_service.storage.tables import active_fit, fit_chunks, fits

UNFINISHED = fits.c.status.in_(["queued", "running"])
SUCCEEDED = fits.c.status == "succeeded"


@contextmanager
def locked(database: Database) -> Iterator[Connection]:
    """A transaction during which no other changes a fit. Such changes are rare and brief."""
    with database.write() as connection:
        if not database.is_sqlite:
            # A paused process must not keep the lock from those who would take over its work.
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '5s'")
            connection.execute(select(active_fit).with_for_update())
        yield connection


def list_fits(connection: Connection, *conditions: ColumnElement[bool]) -> list[Fit]:
    """Newest first. Pruning and the queue's limit keep the table short."""
    query = select(fits, active_fit).join_from(fits, active_fit, true()).where(*conditions)
    return [_as_fit(row) for row in connection.execute(query.order_by(fits.c.id.desc()))]


def get_fit(connection: Connection, fit_id: int) -> Fit:
    for fit in list_fits(connection, fits.c.id == fit_id):
        return fit
    raise NotFoundError(f"there is no fit {fit_id}")


def change(connection: Connection, fit_id: int, **values: Any) -> None:
    connection.execute(update(fits).where(fits.c.id == fit_id).values(values))


def add_results(connection: Connection, fit_id: int, results: dict[str, Any]) -> None:
    known = connection.scalar(select(fits.c.results).where(fits.c.id == fit_id))
    change(connection, fit_id, results=(known or {}) | results)


def discard(connection: Connection, fit_id: int, status: FitStatus, **values: Any) -> None:
    """Drop whatever a fit has stored, and give it a status that has no draws."""
    connection.execute(delete(fit_chunks).where(fit_chunks.c.fit_id == fit_id))
    if status == "queued":
        values |= {"progress": 0, "started_at": None}
    else:
        values |= {"finished_at": func.coalesce(fits.c.finished_at, Clock())}
    change(connection, fit_id, status=status, stage=None, checksum=None, loaders=0, **values)


def _as_fit(row: Row[Any]) -> Fit:
    values = row._asdict() | (row.results or {})
    active = row.id == row.fit_id
    timed = row.started_at is not None and row.finished_at is not None
    for name in ("created_at", "started_at", "finished_at"):
        values[name] = values[name] and datetime.fromtimestamp(values[name], UTC)
    seconds = round(row.finished_at - row.started_at, 3) if timed else None
    return Fit(**values | {"active": active, "pinned": active and row.pinned, "seconds": seconds})
