"""Where a fit runs, and who hears of its progress."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import psutil

from mallows.errors import TooLargeError

Task = TypeVar("Task")
Result = TypeVar("Result")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def usable_memory() -> int:
    """Bytes that this process could still take, within its container's limit if it has one."""
    available: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no such file, or it says "max"
        available = min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return available


@dataclass(frozen=True)
class Runtime:
    """The executor and the listener of one fit.

    Tasks are short, picklable and return their new state, so any executor gives the same draws.
    `report` gets a stage and the share of the whole fit that is done; it cancels by raising.
    """

    executor: Executor = field(default_factory=lambda: ThreadPoolExecutor(usable_cores()))
    report: Callable[[str, float], None] = lambda stage, share: None
    memory: int = field(default_factory=usable_memory)

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        futures = [self.executor.submit(function, task) for task in tasks]
        return [future.result() for future in futures]

    def part(self, start: float, stop: float) -> "Runtime":
        """The runtime of a step that spans this stretch of the progress bar."""

        def report(stage: str, share: float) -> None:
            self.report(stage, start + share * (stop - start))

        return Runtime(self.executor, report, self.memory)

    def require_memory(self, needed: int, advice: str) -> None:
        if needed > self.memory:
            raise TooLargeError(
                f"this fit needs about {needed / 1e9:.1f} GB of memory and "
                f"{self.memory / 1e9:.1f} GB are available; {advice}"
            )
