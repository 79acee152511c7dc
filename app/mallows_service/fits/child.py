"""The process in which one fit is computed.

It is started ahead of the claim, so its imports cost the fit no time. It writes nothing to the
database, so it can be killed at any moment, and all its memory is returned when it ends.
"""

import multiprocessing
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Self

from mallows_service.fits.messages import Crash, Message, Ready
from mallows_service.runtime.logs import configure_logging
from mallows_service.runtime.processes import describe_exit, end_with_parent, spawn
from mallows_service.settings import Settings


class Child:
    """The worker's end. Use it in a `with`, at whose end the process is killed."""

    def __init__(self, settings: Settings) -> None:
        self._pipe, other_end = multiprocessing.Pipe()
        self.process = spawn(_main, settings, other_end, yielding=True)
        other_end.close()

    def begin(self, options: dict[str, Any]) -> None:
        with suppress(OSError):  # `receive` will tell of its death
            self._pipe.send(options)

    def receive(self, timeout: float) -> Message | None:
        try:
            message: Message | None = self._pipe.recv() if self._pipe.poll(timeout) else None
        except (EOFError, OSError):
            self.process.join()
            return Crash(f"its process {describe_exit(self.process)}")
        return message

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.join()
        self._pipe.close()


def _main(settings: Settings, pipe: Connection) -> None:
    end_with_parent(signal.SIGKILL)
    # A service manager may signal every process at once. That is no crash: the worker ends us.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    configure_logging(settings)
    from mallows_service.fits.computation import compute  # the worker itself never loads Numba

    with suppress(EOFError, BrokenPipeError):  # the worker is gone
        pipe.send(Ready())
        compute(settings, pipe.recv(), pipe.send)
