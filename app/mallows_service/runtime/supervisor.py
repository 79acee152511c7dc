"""Keeping a child process alive."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mallows_service.runtime.processes import ChildProcess

log = logging.getLogger(__name__)

RESTART_SECONDS = 1.0
STOP_SECONDS = 10.0


@contextmanager
def supervised(name: str, target: Callable[..., None], *arguments: object) -> Iterator[None]:
    """Keep a process running for the length of the block, and then stop it with SIGTERM."""
    stop = threading.Event()

    def supervise() -> None:
        while not stop.is_set():
            with ChildProcess(_run, target, *arguments, unwinds=True) as child:
                while child.process.is_alive() and not stop.wait(0.1):
                    pass
                if not stop.wait(RESTART_SECONDS):
                    log.error("The %s %s; starting another", name, child.fate)
                child.process.terminate()
                child.process.join(STOP_SECONDS)

    supervisor = threading.Thread(target=supervise, name=f"{name} supervisor")
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def _run(_pipe: object, target: Callable[..., None], *arguments: object) -> None:
    target(*arguments)
