"""One attempt at one fit: the worker's half, which records what the child reports."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from mallows.options import FitOptions
from mallows_service.errors import UnavailableError
from mallows_service.fits.child import Child
from mallows_service.fits.leases import PUBLISHING, WATCH_SECONDS, Lease, LeaseLostError
from mallows_service.fits.messages import Chunk, Crash, Failure, Progress, Result, Review

log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")

RENEW_SECONDS = 0.25
OUTAGE_SECONDS = 300
"""How long a finished fit waits for the database to take it."""
LOADING_SECONDS = 60
"""How long a stored fit waits for API processes to load it."""
OVERRUN_SECONDS = 3600
"""Beyond twice `max_seconds`, for reading, compiling and storing, before a child counts as hung."""


class Attempt:
    def __init__(self, lease: Lease, child: Child, stop: threading.Event) -> None:
        self._lease = lease
        self._child = child
        self._stop = stop

    def run(self) -> None:
        """Return when the fit has ended, is no longer ours, or is handed back because we stop."""
        lease = self._lease
        log.info("Fit %d starts, attempt %d", lease.fit_id, lease.attempt)
        self._child.begin(lease.options)
        try:
            match self._follow():
                case Result() as result:
                    self._publish(result)
                case Failure(error):
                    log.warning("Fit %d failed: %s", lease.fit_id, error)
                    self._persist(lambda: lease.fail(error))
                case Crash(cause):
                    self._persist(lambda: lease.crash(cause))
                case None:
                    log.info("Fit %d goes back to the queue", lease.fit_id)
                    lease.hand_back()
        except LeaseLostError:
            log.info("Fit %d was cancelled or taken over, so this attempt ends", lease.fit_id)

    def _follow(self) -> Result | Failure | Crash | None:
        progress, renew_at = Progress("reading", 0), time.monotonic() + RENEW_SECONDS
        limit = self._lease.options.get("max_seconds", FitOptions().max_seconds)
        deadline = time.monotonic() + 2 * limit + OVERRUN_SECONDS
        while not self._stop.is_set():
            match message := self._child.receive(WATCH_SECONDS):
                case Result() | Failure() | Crash():
                    return message
                case Progress():
                    progress = message
                case Chunk():
                    self._persist(partial(self._lease.store_chunk, *message))
                case Review():
                    self._persist(partial(self._lease.store_review, *message))
            if time.monotonic() > deadline:
                return Failure(f"it hung at the stage {progress.stage!r}, far past max_seconds")
            if time.monotonic() > renew_at:
                with suppress(UnavailableError):  # the work goes on through an outage
                    self._lease.renew(*progress)
                renew_at = time.monotonic() + RENEW_SECONDS
        return None

    def _publish(self, result: Result) -> None:
        lease = self._lease
        self._child.process.kill()  # it has no more to say, and its memory is needed
        if self._persist(lambda: lease.seal(result.columns)):
            self._wait_for_loaders()
        fit = self._persist(lease.publish)
        level = logging.WARNING if fit.note else logging.INFO
        log.log(level, "Fit %d succeeded in %.1f s. %s", fit.id, fit.seconds, fit.note or "")

    def _wait_for_loaders(self) -> None:
        """Let API processes see the fit and load it, so that no request waits for the switch."""
        deadline, pause = time.monotonic() + LOADING_SECONDS, 2 * WATCH_SECONDS
        with suppress(UnavailableError):
            self._lease.renew(PUBLISHING, 0.99)
            while not self._stop.wait(pause) and time.monotonic() < deadline:
                if not self._lease.renew(PUBLISHING, 0.99):
                    return
                pause = WATCH_SECONDS

    def _persist(self, write: Callable[[], Outcome]) -> Outcome:
        """Try a write until the database takes it. If we give up, the lease lapses."""
        deadline = time.monotonic() + OUTAGE_SECONDS
        while True:
            try:
                return write()
            except UnavailableError:
                if time.monotonic() > deadline or self._stop.wait(RENEW_SECONDS):
                    raise
