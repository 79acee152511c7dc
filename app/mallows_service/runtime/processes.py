"""The one way to run work in another process, which never outlives its parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Self, cast

NICENESS = 15


class ChildDiedError(Exception):
    """The message completes "the process …"."""


class ChildProcess:
    """Runs `work(pipe, *arguments)` in a fresh interpreter, as threads do not survive a fork.

    Use it in a `with`, at whose end the process is killed. One that is `yielding` leaves the cores
    to requests, even while it starts. One that `unwinds` has something to clean up, and gets a
    `SystemExit` on SIGTERM or when its parent is gone. Any other ignores SIGTERM, since a service
    manager may signal every process at once, and that is no crash.
    """

    def __init__(
        self,
        work: Callable[..., None],
        *arguments: object,
        yielding: bool = False,
        unwinds: bool = False,
    ) -> None:
        self._pipe, other_end = multiprocessing.Pipe()
        context = multiprocessing.get_context("spawn")
        self.process = context.Process(target=_main, args=(unwinds, work, other_end, *arguments))
        _start_deaf_to_ctrl_c(self.process)
        other_end.close()
        if yielding and self.process.pid:
            with suppress(ProcessLookupError):
                os.setpriority(os.PRIO_PROCESS, self.process.pid, max(NICENESS, os.nice(0)))

    def send(self, message: object) -> None:
        with suppress(OSError):  # `receive` will tell of its death
            self._pipe.send(message)

    def receive(self, timeout: float | None = None) -> Any:
        """The child's next message, or None if there is none in time."""
        try:
            return self._pipe.recv() if self._pipe.poll(timeout) else None
        except (EOFError, OSError):
            self.process.join()
            raise ChildDiedError(self.fate) from None

    @property
    def fate(self) -> str:
        code = self.process.exitcode or 0
        if code == -signal.SIGKILL:
            return "was killed (SIGKILL), which usually means that memory ran out"
        return f"was ended by {signal.Signals(-code).name}" if code < 0 else f"exited with {code}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.join()
        self._pipe.close()


def end_with_parent(by: signal.Signals) -> None:
    """Send this process the signal when the one that spawned it is gone, however that ended."""

    def watch(parent: BaseProcess) -> None:
        parent.join()
        os.kill(os.getpid(), by)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=(parent,), daemon=True).start()


def _start_deaf_to_ctrl_c(process: BaseProcess) -> None:
    """Ctrl+C reaches a whole process group. A child has it blocked, and its parent stops it."""
    resource_tracker.ensure_running()  # or `start` would do so, and unblock the signal
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _main(unwinds: bool, work: Callable[..., None], pipe: Connection, *arguments: object) -> None:
    signal.signal(signal.SIGTERM, (lambda *_: sys.exit()) if unwinds else signal.SIG_IGN)
    end_with_parent(signal.SIGTERM if unwinds else signal.SIGKILL)
    try:
        work(pipe, *arguments)
    except (EOFError, ConnectionError):
        if not wait([cast(BaseProcess, multiprocessing.parent_process()).sentinel], timeout=1):
            raise  # the parent lives, so it was not our pipe that broke
