"""Calling a function or a generator in a child, whose crash or hunger cannot harm the caller."""

from collections.abc import Callable, Generator, Iterable, Iterator
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from mallows_service.errors import ServiceError
from mallows_service.runtime.processes import ChildDiedError, ChildProcess

Value = TypeVar("Value")


def in_child(
    generate: Callable[..., Iterable[Value]],
    *arguments: Any,
    if_it_dies: ServiceError,
    yielding: bool = False,
) -> Generator[Value]:
    """What `generate(*arguments)` yields. A `ServiceError` that it raises is raised here.

    Close the generator if you stop early: that ends the process.
    """
    with ChildProcess(_send_all, generate, *arguments, yielding=yielding, unwinds=True) as child:
        try:
            while (value := child.receive()) is not StopIteration:
                if isinstance(value, ServiceError):
                    raise value
                yield value
        except ChildDiedError:
            raise if_it_dies from None


def call_in_child(
    function: Callable[..., Value],
    *arguments: Any,
    if_it_dies: ServiceError,
    yielding: bool = False,
) -> Value:
    """What `function(*arguments)` returns, in the same way."""
    result: Value
    [result] = in_child(_once, function, *arguments, if_it_dies=if_it_dies, yielding=yielding)
    return result


def _once(function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    yield function(*arguments)


def _send_all(pipe: Connection, generate: Callable[..., Any], *arguments: Any) -> None:
    try:
        for value in generate(*arguments):
            pipe.send(value)
    except ServiceError as error:
        pipe.send(error)
    pipe.send(StopIteration)
