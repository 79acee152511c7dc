"""A fit that a command waits for."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from mallows_service.errors import ConflictError, ServiceError, UnavailableError
from mallows_service.fits.leases import WATCH_SECONDS, claim
from mallows_service.fits.queue import cancel_fit, request_fit
from mallows_service.fits.records import get_fit
from mallows_service.fits.worker import work
from mallows_service.schemas.fits import Fit
from mallows_service.storage.database import Database


def fit_and_wait(database: Database, options: dict[str, Any], show: Callable[[Fit], None]) -> Fit:
    """Queue a fit, and be a worker for it alone, in case no other takes it. Ctrl+C cancels it."""
    fit, stop = request_fit(database, options), threading.Event()
    with ThreadPoolExecutor(1) as thread:
        worker = thread.submit(work, database, partial(claim, database, fit.id), stop)
        try:
            while not fit.finished:
                show(fit)
                time.sleep(WATCH_SECONDS)
                with suppress(UnavailableError), database.read() as connection:
                    fit = get_fit(connection, fit.id)
                if worker.done():
                    worker.result()  # it ends early only by raising
        except KeyboardInterrupt:
            with suppress(ConflictError):  # it has just ended
                cancel_fit(database, fit.id)
            raise
        finally:
            stop.set()
    if fit.status == "failed":
        raise ServiceError(f"fit {fit.id} failed: {fit.error}")
    if fit.status == "cancelled":
        raise ServiceError(f"fit {fit.id} was cancelled")
    return fit
