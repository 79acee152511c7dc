"""The worker: it claims fits one at a time, and has each computed by a child process."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from mallows_service.errors import UnavailableError
from mallows_service.fits.attempt import Attempt
from mallows_service.fits.child import Child
from mallows_service.fits.leases import WATCH_SECONDS, Lease, claim, has_work
from mallows_service.fits.messages import Ready
from mallows_service.fits.refits import Refitter
from mallows_service.runtime.logs import configure_logging
from mallows_service.runtime.processes import end_with_parent
from mallows_service.settings import Settings
from mallows_service.storage.database import Database

log = logging.getLogger(__name__)

OUTAGE_PAUSE_SECONDS = 1.0
REST_SECONDS = 10.0


def run_worker(settings: Settings) -> None:
    """Be a worker until SIGTERM or Ctrl+C, which hand a running fit back to the queue."""
    configure_logging(settings)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # From a thread, since the handler may interrupt `stop.wait` while that holds its lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    end_with_parent(signal.SIGTERM)
    with Database(settings) as database:
        refitter = Refitter(database)

        def next_fit() -> Lease | None:
            refitter.check()
            return claim(database)

        log.info("The worker is waiting for fits")
        work(database, next_fit, stop)


def work(database: Database, next_fit: Callable[[], Lease | None], stop: threading.Event) -> None:
    while not stop.is_set():
        with Child(database.settings) as child:
            if lease := _wait_for_fit(child, next_fit, stop):
                try:
                    Attempt(lease, child, stop).run()
                except UnavailableError as error:
                    log.warning("Fit %d is left for another attempt: %s", lease.fit_id, error)
        if lease:
            _rest(database, stop)


def _rest(database: Database, stop: threading.Event) -> None:
    """After a swap every list is computed anew, so starting a child waits, unless a fit does."""
    deadline = time.monotonic() + REST_SECONDS
    with suppress(UnavailableError):
        while time.monotonic() < deadline and not stop.is_set() and not has_work(database):
            stop.wait(WATCH_SECONDS)


def _wait_for_fit(
    child: Child, next_fit: Callable[[], Lease | None], stop: threading.Event
) -> Lease | None:
    """None if we stop, or if the child was killed while it waited.

    A child that could not even start is given the fit, which so fails and tells the admin why.
    """
    greeting, reachable = None, True
    while greeting is None and not stop.is_set():
        greeting = child.receive(WATCH_SECONDS)
    while not stop.is_set() and (child.process.is_alive() or not isinstance(greeting, Ready)):
        try:
            if lease := next_fit():
                return lease
            reachable = True
        except UnavailableError as error:
            if reachable:
                log.warning("The worker is waiting for the database: %s", error)
            reachable = False
        stop.wait(WATCH_SECONDS if reachable else OUTAGE_PAUSE_SECONDS)
    return None
