"""Running a generator in a process of its own, whose crash or hunger cannot harm the caller."""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from mallows_service.errors import ServiceError
from mallows_service.runtime.processes import end_with_parent, spawn

Value = TypeVar("Value")


def in_child(
    generate: Callable[..., Iterable[Value]], *arguments: Any, if_it_dies: ServiceError
) -> Generator[Value]:
    """What `generate(*arguments)` yields. A `ServiceError` that it raises is raised here.

    Close the generator if you stop early: that ends the process.
    """
    ours, theirs = multiprocessing.Pipe(duplex=False)
    process = spawn(_send_all, theirs, generate, arguments)
    theirs.close()
    try:
        while (value := ours.recv()) is not StopIteration:
            if isinstance(value, ServiceError):
                raise value
            yield value
    except (EOFError, OSError):
        raise if_it_dies from None
    finally:
        process.kill()
        process.join()
        ours.close()


def _send_all(pipe: Connection, generate: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # unwinding removes temporary files
    end_with_parent(signal.SIGTERM)
    with suppress(BrokenPipeError):
        try:
            for value in generate(*arguments):
                pipe.send(value)
        except ServiceError as error:
            pipe.send(error)
        pipe.send(StopIteration)
