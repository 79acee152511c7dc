"""The fit that an API process serves, loaded with its kernels off the path of requests.

A worker seals a new fit shortly before it publishes it, and waits for the processes that say they
are loading it. So by the time that a request needs the fit, it is in memory.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Self

from sqlalchemy import select, update

from mallows_service.errors import ServiceError, UnavailableError
from mallows_service.fits.leases import PUBLISHING, RUNNING, WATCH_SECONDS
from mallows_service.fits.loading import DamagedFitError, LoadedFit, load_fit, read_chunks
from mallows_service.fits.records import locked
from mallows_service.serving.kernel_loading import load_kernels
from mallows_service.storage.database import Database
from mallows_service.storage.tables import ACTIVE_FIT_ID, fits

log = logging.getLogger(__name__)

WAIT_SECONDS = 5.0
RETRY_SECONDS = 30.0

Version = tuple[int, str]
"""A fit's id and checksum. Two attempts at one fit may store different draws."""

_WANTED = select(fits.c.id, fits.c.checksum, fits.c.status).where(
    (fits.c.id == ACTIVE_FIT_ID) | (RUNNING & (fits.c.stage == PUBLISHING))
)


class ActiveFit:
    """Use it in an `async with`, which loads the present fit and then watches for others."""

    def __init__(self, database: Database) -> None:
        self.current: LoadedFit | None = None
        self._database = database
        self._loaded: dict[Version, LoadedFit] = {}
        self._unloadable: dict[int, float] = {}  # until when we do not try it again
        self._next_look: Future[None] = Future()
        self._looking_since = time.monotonic()
        self._wake = threading.Event()
        self._closed = False
        self._watcher = threading.Thread(target=self._watch, name="active fit", daemon=True)

    async def __aenter__(self) -> Self:
        first_look = self._next_look
        self._watcher.start()
        await asyncio.wrap_future(first_look)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closed = True
        self._wake.set()
        await asyncio.to_thread(self._watcher.join)

    async def get(self, fit_id: int | None) -> LoadedFit | None:
        """The fit that the caller just read to be active or, failing that, the one we have."""
        current = self.current
        if fit_id is None:
            return None
        if (current is None or current.id != fit_id) and fit_id not in self._unloadable:
            look = asyncio.wrap_future(self._next_look)
            self._wake.set()
            # One slow load delays the requests of a few seconds, not every request until it ends.
            await asyncio.wait(
                [look], timeout=self._looking_since + WAIT_SECONDS - time.monotonic()
            )
        return self.current

    def _watch(self) -> None:
        while not self._closed:
            self._wake.clear()
            look, self._next_look = self._next_look, Future()
            self._looking_since = time.monotonic()
            try:
                self._look()
            except UnavailableError:
                pass  # requests and the health check report it
            except Exception:
                log.exception("The active fit could not be looked up")
            if not look.cancelled():
                look.set_result(None)
            self._wake.wait(WATCH_SECONDS)

    def _look(self) -> None:
        with self._database.query() as connection:
            rows = connection.execute(_WANTED).all()
        now = time.monotonic()
        self._unloadable = {fit: until for fit, until in self._unloadable.items() if until > now}
        wanted = {(row.id, row.checksum): row.status == "succeeded" for row in rows}
        self._loaded = {version: fit for version, fit in self._loaded.items() if version in wanted}
        try:
            self._serve(next((version for version, active in wanted.items() if active), None))
        except DamagedFitError:
            self._look()  # another fit has taken its place
        for version, active in wanted.items():
            if not active:
                self._preload(version)

    def _serve(self, version: Version | None) -> None:
        if version is None:
            self.current = None
        elif (fit := self._load(version, load_fit)) and fit is not self.current:
            self.current = fit
            log.info("Serving fit %d", fit.id)

    def _preload(self, version: Version) -> None:
        if version in self._loaded or version[0] in self._unloadable:
            return
        self._count_loader(version, 1)
        try:
            with suppress(DamagedFitError):  # it was cancelled meanwhile, or will be found out
                self._load(version, read_chunks)
        finally:
            self._count_loader(version, -1)

    def _load(
        self, version: Version, read: Callable[[Database, int], LoadedFit]
    ) -> LoadedFit | None:
        fit_id = version[0]
        if version not in self._loaded and fit_id not in self._unloadable:
            try:
                fit = read(self._database, fit_id)
                load_kernels(fit, self._database.settings)
                self._loaded[version] = fit
            except (UnavailableError, DamagedFitError):
                raise
            except Exception as error:
                unexpected = not isinstance(error, ServiceError)
                log.error("Fit %d is not served here: %s", fit_id, error, exc_info=unexpected)
                self._unloadable = self._unloadable | {fit_id: time.monotonic() + RETRY_SECONDS}
        return self._loaded.get(version)

    def _count_loader(self, version: Version, step: int) -> None:
        same = (fits.c.id == version[0]) & (fits.c.checksum == version[1])
        with locked(self._database) as connection:
            connection.execute(update(fits).where(same).values(loaders=fits.c.loaders + step))
