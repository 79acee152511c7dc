"""A worker's steps, taken one at a time and with no child process."""

import hashlib
from functools import cache

import numpy as np
from sqlalchemy import update

from mallows.data.statements import Statements
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions
from mallows.recommend.recommender import Recommender
from mallows_service.fits.leases import claim
from mallows_service.fits.queue import request_fit
from mallows_service.fits.records import list_fits
from mallows_service.fits.summary import columns_of
from mallows_service.storage.counts import count_changes
from mallows_service.storage.tables import fits


@cache
def small_recommender(seed=0):
    users, items = np.divmod(np.arange(60), 6)
    values = items + np.random.default_rng(0).normal(size=60)
    ratings = [f"u{user}" for user in users], [f"i{item}" for item in items], values, None
    options = FitOptions(seed=seed, iterations=500)
    return Recommender.fit(Statements.from_labels(ratings=ratings), options, Runtime())


def start(database, **options):
    return claim(database, request_fit(database, options).id)


def store(lease, data=None, converged=True, **columns):
    """Store and seal a result, in three chunks."""
    data = data or small_recommender().to_bytes()
    size = len(data) // 3 + 1
    for position in range(3):
        lease.store_chunk(position, data[position * size : (position + 1) * size])
    diagnostics = {
        "converged": converged,
        "max_rhat": 1.001 if converged else None,
        "min_ess": 500,
        "stopped_by": "iterations",
        "iterations": 500,
        "elbow": [],
    }
    return lease.seal(
        {"checksum": hashlib.sha256(data).hexdigest(), "diagnostics": diagnostics, **columns}
    )


def publish(database, recommender=None, *, converged=True, **options):
    """Whatever its chains did, the fit is said to have converged, or not."""
    lease = start(database, **options)
    columns = columns_of(recommender) if recommender else {}
    if recommender and recommender.has_order:
        del columns["diagnostics"]
    store(lease, recommender and recommender.to_bytes(), converged, **columns)
    return lease.publish()


def all_fits(database):
    with database.read() as connection:
        return {fit.id: fit for fit in list_fits(connection)}


def active_id(database):
    return next((fit.id for fit in all_fits(database).values() if fit.active), None)


def let_pass(database, seconds):
    """Move every time that the fits hold into the past."""
    earlier = {name: fits.c[name] - seconds for name in ("lease_until", "finished_at")}
    with database.write() as connection:
        connection.execute(update(fits).values(earlier))


def change_data(database, count, rows=None):
    with database.write() as connection:
        count_changes(connection, count, count if rows is None else rows)
