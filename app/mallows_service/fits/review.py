"""How the fit that is being served has done on the picks that arrived since it was made."""

import logging
from collections.abc import Mapping

from sqlalchemy import select

from mallows.data.content import Content
from mallows.data.labels import Label
from mallows.data.statements import Statements
from mallows.evaluation.in_service import score_since
from mallows_service.fits.loading import LoadedFit
from mallows_service.fits.messages import Review
from mallows_service.storage.database import Database
from mallows_service.storage.tables import fits

log = logging.getLogger(__name__)


def review(
    database: Database, served: LoadedFit, statements: Statements, contents: Mapping[Label, Content]
) -> Review | None:
    """None if nothing was picked, and after any failure: a new fit may be just what is needed."""
    try:
        # Format 1 does not record its newest row, and must not be scored on what it learnt from.
        since = served.recommender.newest_time or _start_of(database, served.id)
        accuracy = score_since(served.recommender.updated(contents), statements, since)
    except Exception:
        log.exception("Fit %d could not be scored on the picks since it was made", served.id)
        return None
    return accuracy and Review(served.id, accuracy._asdict())


def _start_of(database: Database, fit_id: int) -> float:
    with database.read() as connection:
        query = select(fits.c.started_at).where(fits.c.id == fit_id)
        return float(connection.execute(query).scalar_one())
