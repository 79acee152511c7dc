"""Asking for a fit, cancelling one, and forgetting old ones."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from mallows_service.errors import ConflictError
from mallows_service.fits.records import (
    SUCCEEDED,
    UNFINISHED,
    change,
    discard,
    get_fit,
    list_fits,
    locked,
)
from mallows_service.schemas.fits import Fit
from mallows_service.storage.counts import total_changes, total_rows
from mallows_service.storage.database import Database
from mallows_service.storage.sql import Clock
from mallows_service.storage.tables import ACTIVE_FIT_ID, fits

MAX_WAITING = 50
KEPT_UNSUCCESSFUL = 50


def request_fit(database: Database, options: dict[str, Any]) -> Fit:
    """An admin's request. It merges with an identical one that waits, and ends automatic ones."""
    with locked(database) as connection:
        fit_id = enqueue(connection, options, automatic=False)
        change(connection, fit_id, automatic=False)
        for fit in list_fits(connection, UNFINISHED, fits.c.automatic):
            discard(connection, fit.id, "cancelled", note=f"It made way for fit {fit_id}.")
        prune(connection, database.settings.keep_fits)
        return get_fit(connection, fit_id)


def enqueue(connection: Connection, options: dict[str, Any], *, automatic: bool) -> int:
    waiting = list_fits(connection, fits.c.status == "queued")
    for fit in waiting:
        if fit.options == options:
            return fit.id
    if len(waiting) >= MAX_WAITING:
        raise ConflictError(f"{MAX_WAITING} fits are waiting already; is a worker running?")
    statement = insert(fits).values(
        status="queued",
        options=options,
        automatic=automatic,
        changes=total_changes(connection),
        rows=total_rows(connection),
        created_at=Clock(),
    )
    fit_id: int = connection.execute(statement.returning(fits.c.id)).scalar_one()
    return fit_id


def cancel_fit(database: Database, fit_id: int) -> Fit:
    """Its worker finds out when it next renews the lease, and kills the work."""
    with locked(database) as connection:
        fit = get_fit(connection, fit_id)
        if not fit.finished:
            discard(connection, fit_id, "cancelled")
        elif fit.status != "cancelled":
            raise ConflictError(f"fit {fit_id} has {fit.status} already")
        return get_fit(connection, fit_id)


def admins_last_fit(connection: Connection) -> Fit | None:
    """The one whose options automatic refits repeat. Options that failed never are."""
    return next(iter(list_fits(connection, ~fits.c.automatic, SUCCEEDED)), None)


def prune(connection: Connection, keep: int) -> None:
    """Delete all but the newest `keep` successful fits, sparing those that are still in use."""

    def older(kind: ColumnElement[bool], count: int) -> ColumnElement[bool]:
        newest = select(fits.c.id).where(kind).order_by(fits.c.id.desc()).limit(count)
        return kind & fits.c.id.not_in(newest)

    unsuccessful = fits.c.status.in_(["failed", "cancelled"])
    admins = admins_last_fit(connection)
    connection.execute(
        delete(fits).where(
            older(SUCCEEDED, keep) | older(unsuccessful, KEPT_UNSUCCESSFUL),
            fits.c.id.is_distinct_from(ACTIVE_FIT_ID),
            fits.c.id.is_distinct_from(admins and admins.id),
        )
    )
