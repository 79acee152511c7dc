"""Which fit is served: the rules for a new one, and the admin's say over them."""

from sqlalchemy import Connection, select, update

from mallows_service.errors import ConflictError
from mallows_service.fits.records import SUCCEEDED, get_fit, list_fits, locked
from mallows_service.schemas.fits import Fit
from mallows_service.settings import Settings
from mallows_service.storage.database import Database
from mallows_service.storage.sql import Clock
from mallows_service.storage.tables import ACTIVE_FIT_ID, active_fit, fits


def objection(connection: Connection, fit: Fit, settings: Settings) -> str | None:
    """Why this finished fit should not replace the active one; None if it should."""
    for active in list_fits(connection, fits.c.id == ACTIVE_FIT_ID):
        if active.pinned:
            return f"Fit {active.id} was pinned, and stayed active."
        if active.id > fit.id:
            return f"Fit {active.id} was asked for later, and stayed active."
        if _has_outgrown(connection, fit, active):
            return None
        if _has_learnt(active) and not _has_learnt(fit):
            return f"Fit {active.id} learnt more, and stayed active."
        falls_short = active.has_order and active.converged and fit.has_order and not fit.converged
        if falls_short and not _is_past_its_age(connection, active, settings):
            return f"Fit {active.id} converged, and stayed active."
    return None


def set_active(connection: Connection, fit_id: int | None, *, pinned: bool = False) -> None:
    connection.execute(update(active_fit).values(fit_id=fit_id, pinned=pinned))


def activate_fit(database: Database, fit_id: int, *, pin: bool) -> Fit:
    with locked(database) as connection:
        require_draws(get_fit(connection, fit_id))
        set_active(connection, fit_id, pinned=pin)
        return get_fit(connection, fit_id)


def release_fit(database: Database, fit_id: int) -> Fit:
    """Unpin a fit, and serve whichever would be active had it never been pinned."""
    with locked(database) as connection:
        fit = get_fit(connection, fit_id)
        if not fit.pinned:
            raise ConflictError(f"fit {fit_id} is not pinned")
        set_active(connection, fit_id)
        promote_best(connection, database.settings)
        return get_fit(connection, fit_id)


def promote_best(connection: Connection, settings: Settings) -> None:
    """Apply the rules to every stored fit, from the oldest to the newest."""
    for fit in reversed(list_fits(connection, SUCCEEDED)):
        if objection(connection, fit, settings) is None:
            set_active(connection, fit.id)


def require_draws(fit: Fit) -> None:
    if fit.status != "succeeded":
        reason = f" ({fit.error})" if fit.error else ""
        raise ConflictError(f"fit {fit.id} has no draws: its status is {fit.status}{reason}")


def _has_learnt(fit: Fit) -> bool:
    return fit.has_order or (fit.events > 0 and fit.items != 1)


def _has_outgrown(connection: Connection, new: Fit, old: Fit) -> bool:
    """Whether the old fit saw no more than half as many rows, and the new one makes use of them."""
    sizes = select(fits.c.rows).where(fits.c.id.in_([old.id, new.id])).order_by(fits.c.id)
    rows = connection.scalars(sizes).all()
    covers_as_much = (new.items or 0) >= (old.items or 0) and new.items != 1
    return bool(rows[-1] >= max(2 * rows[0], 1)) and (_has_learnt(new) or covers_as_much)


def _is_past_its_age(connection: Connection, fit: Fit, settings: Settings) -> bool:
    aged = Clock() - fits.c.finished_at > settings.stale_after
    return bool(connection.scalar(select(aged).where(fits.c.id == fit.id)))
