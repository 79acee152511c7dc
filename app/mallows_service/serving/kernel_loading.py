"""Getting kernels into a process that is answering requests.

Loading them from Numba's cache is quick. Compiling holds the GIL for many seconds, so on a host
whose cache lacks them, another process fills it first.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from numba.core import event

from mallows_service.fits.loading import LoadedFit, read_chunks
from mallows_service.runtime.processes import ChildProcess
from mallows_service.settings import Settings
from mallows_service.storage.database import Database

Result = TypeVar("Result")

_filling = threading.Lock()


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
    without_compiling(fit.recommender.preload, partial(_preload, settings, fit.id))


def without_compiling(work: Callable[[], Result], same: Callable[[], object]) -> Result:
    """If `work` needs a kernel that is not cached, another process does the `same` first."""
    with suppress(_NotCachedError), event.install_listener("numba:compile", _RefuseToCompile()):
        return work()
    with _filling, ChildProcess(_fill_cache, same, yielding=True) as helper:
        helper.process.join()
    return work()


def _fill_cache(_pipe: object, work: Callable[[], object]) -> None:
    with suppress(Exception):  # the parent does the same work, and reports what is wrong
        work()


def _preload(settings: Settings, fit_id: int) -> None:
    with Database(settings) as database:
        read_chunks(database, fit_id).recommender.preload()
