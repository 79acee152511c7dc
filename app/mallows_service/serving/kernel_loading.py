"""Getting a fit's kernels into a process that is answering requests.

Loading them from Numba's cache is quick. Compiling holds the GIL for many seconds, so on a host
whose cache lacks them, another process fills it first.
"""

import threading
from contextlib import suppress

from numba.core import event

from mallows_service.fits.loading import LoadedFit, read_chunks
from mallows_service.runtime.processes import ChildProcess
from mallows_service.settings import Settings
from mallows_service.storage.database import Database


class _NotCachedError(Exception):
    pass


class _RefuseToCompile(event.Listener):  # type: ignore[misc]
    """Other threads may go on compiling."""

    def __init__(self) -> None:
        self._thread = threading.current_thread()

    def on_start(self, _: object) -> None:
        if threading.current_thread() is self._thread:
            raise _NotCachedError

    def on_end(self, _: object) -> None:
        pass


def load_kernels(fit: LoadedFit, settings: Settings) -> None:
    try:
        with event.install_listener("numba:compile", _RefuseToCompile()):
            fit.recommender.preload()
    except _NotCachedError:
        with ChildProcess(_fill_cache, settings, fit.id, yielding=True) as helper:
            helper.process.join()
        fit.recommender.preload()


def _fill_cache(_pipe: object, settings: Settings, fit_id: int) -> None:
    # If this fails, the parent does the same work, and reports what is wrong.
    with suppress(Exception), Database(settings) as database:
        read_chunks(database, fit_id).recommender.preload()
