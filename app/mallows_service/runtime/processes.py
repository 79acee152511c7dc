"""Child processes that never outlive their parent, and a supervisor that restarts one."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess

log = logging.getLogger(__name__)

NICENESS = 15
RESTART_SECONDS = 1.0
STOP_SECONDS = 10.0


def spawn(target: Callable[..., None], *arguments: object, yielding: bool = False) -> BaseProcess:
    """Run a function in a fresh interpreter, since threads and compiled code do not survive a fork.

    Ctrl+C reaches a whole process group. The child has it blocked, and is stopped by its parent.
    One that is `yielding` leaves the cores to requests, even while it starts.
    """
    process = multiprocessing.get_context("spawn").Process(target=target, args=arguments)
    resource_tracker.ensure_running()  # or `start` would do so, and unblock the signal
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    if yielding and process.pid:
        with suppress(ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, process.pid, max(NICENESS, os.nice(0)))
    return process


def end_with_parent(by: signal.Signals) -> None:
    """Send this process the signal when the one that spawned it is gone, however that ended."""

    def watch(parent: BaseProcess) -> None:
        parent.join()
        os.kill(os.getpid(), by)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=(parent,), daemon=True).start()


def describe_exit(process: BaseProcess) -> str:
    code = process.exitcode or 0
    if code == -signal.SIGKILL:
        return "was killed (SIGKILL), which usually means that memory ran out"
    return f"was ended by {signal.Signals(-code).name}" if code < 0 else f"exited with {code}"


@contextmanager
def supervised(name: str, target: Callable[..., None], *arguments: object) -> Iterator[None]:
    """Keep a process running for the length of the block, and then stop it with SIGTERM."""
    stop = threading.Event()

    def supervise() -> None:
        while not stop.is_set():
            process = spawn(target, *arguments)
            while process.is_alive() and not stop.wait(0.1):
                pass
            if not stop.wait(RESTART_SECONDS):
                log.error("The %s %s; starting another", name, describe_exit(process))
            process.terminate()
            process.join(STOP_SECONDS)
            process.kill()
            process.join()

    supervisor = threading.Thread(target=supervise, name=f"{name} supervisor")
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()
