"""Parts of a computation that stay where they are, in this process or on Dask workers.

Only a call's argument and its result travel. A shard that is lost with its worker is built again
from its recipe, so it must be able to go on from a fresh start.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Generic, Protocol, TypeVar

from mallows.numerics.dask_shards import DaskShards, dask_client
from mallows.numerics.runtime import Runtime, usable_cores

Shard = TypeVar("Shard", covariant=True)
Argument = TypeVar("Argument")
Result = TypeVar("Result")


class Shards(Protocol[Shard]):
    local: Runtime
    """The threads of this process, for the work between calls."""

    def map(
        self, function: Callable[[Shard, Argument], Result], arguments: Sequence[Argument]
    ) -> list[list[Result]]:
        """For each argument, the result of each shard. Calls on one shard may run at once."""


@contextmanager
def keep_shards(
    runtime: Runtime, count: int, recipe: Callable[[int], Callable[[], Shard]]
) -> Iterator[Shards[Shard]]:
    """`recipe` runs here, and gives a picklable function that builds that shard in its place.

    Executors other than threads and Dask's cannot keep anything, so threads stand in for them.
    """
    with ExitStack() as stack:
        local = runtime
        if type(runtime.executor) is not ThreadPoolExecutor:
            local = replace(
                runtime, executor=stack.enter_context(ThreadPoolExecutor(usable_cores()))
            )
        if client := dask_client(runtime.executor):
            on_dask = DaskShards(local, client, count, recipe)
            stack.callback(on_dask.release)
            yield on_dask
        else:
            yield _LocalShards(local, local.map(lambda shard: recipe(shard)(), range(count)))


class _LocalShards(Generic[Shard]):
    def __init__(self, local: Runtime, shards: Sequence[Shard]) -> None:
        self.local, self._shards = local, shards

    def map(
        self, function: Callable[[Shard, Argument], Result], arguments: Sequence[Argument]
    ) -> list[list[Result]]:
        submit = self.local.executor.submit
        calls = [[submit(function, shard, each) for shard in self._shards] for each in arguments]
        return [[future.result() for future in futures] for futures in calls]
