"""Shards that live on the workers of a Dask cluster. Dask is imported only if one is in use."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Executor
from contextlib import suppress
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar

from mallows.numerics.runtime import Runtime

Shard = TypeVar("Shard", covariant=True)
Argument = TypeVar("Argument")
Result = TypeVar("Result")

SECONDS_WITHOUT_WORKERS = 60
MOST_LOSSES = 3
"""A shard that is lost more often is probably what ends its workers."""
SECONDS_BETWEEN_LOOKS = 1


def dask_client(executor: Executor) -> Any:
    """The client behind `Client.get_executor()`, which has no public name; else None."""
    is_dask = type(executor).__module__.startswith("distributed.")
    return executor._client if is_dask else None  # type: ignore[attr-defined]


class _Resident:
    """A shard changes in place, so Dask must neither copy it nor move it to disk."""

    def __init__(self, build: Callable[[], Any]) -> None:
        self.shard = build()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a shard stays in the memory of its worker")


class _Home(NamedTuple):
    worker: str
    resident: Any
    """The future of a `_Resident`."""


class DaskShards(Generic[Shard]):
    def __init__(
        self, local: Runtime, client: Any, count: int, recipe: Callable[[int], Callable[[], Shard]]
    ) -> None:
        self.local, self._client, self._count, self._recipe = local, client, count, recipe
        self._homes: dict[int, _Home] = {}
        self._losses = Counter[int]()

    def map(
        self, function: Callable[[Shard, Argument], Result], arguments: Sequence[Argument]
    ) -> list[list[Result]]:
        results: dict[int, list[Result]] = {}
        while missing := [shard for shard in range(self._count) if shard not in results]:
            calls = {shard: self._submit(shard, function, arguments) for shard in missing}
            for shard in missing:
                if (answers := self._gather(shard, calls.pop(shard))) is not None:
                    results[shard] = answers
                else:
                    self._lose(shard)
        return [
            [results[shard][at] for shard in range(self._count)] for at in range(len(arguments))
        ]

    def release(self) -> None:
        self._homes.clear()

    def _submit(self, shard: int, function: Any, arguments: Sequence[Any]) -> list[Any]:
        while shard not in self._homes:
            self._settle(shard)
        worker, resident = self._homes[shard]
        with suppress(CancelledError):  # the shard is already known to be lost
            submit = self._client.submit
            return [
                submit(_call, resident, function, _Whole(each), workers=[worker], pure=False)
                for each in arguments
            ]
        return []

    def _gather(self, shard: int, futures: list[Any]) -> list[Any] | None:
        """The results, or None if the shard was lost."""
        from distributed import KilledWorker, wait

        # A task that is bound to a dead worker would wait for it for ever.
        while futures:
            try:
                with self._client.as_current():
                    wait(futures, SECONDS_BETWEEN_LOOKS)
                if all(future.done() for future in futures):
                    return list(self._client.gather(futures, direct=True))
            except (CancelledError, KilledWorker):
                break
            except TimeoutError:
                if self._homes[shard].worker not in self._client.nthreads():
                    break
        return None

    def _settle(self, shard: int) -> None:
        """Build the shard on the worker that has the fewest for each of its threads."""
        try:
            self._client.wait_for_workers(1, timeout=SECONDS_WITHOUT_WORKERS)
        except TimeoutError:
            raise TimeoutError(f"Dask had no workers for {SECONDS_WITHOUT_WORKERS} s") from None
        threads, load = self._client.nthreads(), Counter(h.worker for h in self._homes.values())
        if not threads:
            return
        worker = min(threads, key=lambda worker: (load[worker] + 1) / threads[worker])
        try:
            # Scattered, the data leave no copy with the scheduler.
            build = self._client.scatter(
                _Whole(self._recipe(shard)),
                workers=[worker],
                hash=False,
                timeout=SECONDS_BETWEEN_LOOKS,
            )
            resident = self._client.submit(_build, build, workers=[worker], pure=False)
        except (OSError, CancelledError):
            self._lose(shard)
        else:
            self._homes[shard] = _Home(worker, resident)

    def _lose(self, shard: int) -> None:
        self._homes.pop(shard, None)
        self._losses[shard] += 1
        if self._losses[shard] > MOST_LOSSES:
            raise ConnectionError(
                f"one shard was lost with {self._losses[shard]} workers; they may lack memory"
            )


class _Whole:
    """Dask would look inside a tuple, and rebuild it."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _build(build: _Whole) -> _Resident:
    return _Resident(build.value)


def _call(resident: _Resident, function: Callable[[Any, Any], Any], argument: _Whole) -> Any:
    return function(resident.shard, argument.value)
