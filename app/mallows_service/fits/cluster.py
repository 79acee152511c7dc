"""Where a fit's tasks run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from mallows.numerics.runtime import usable_cores
from mallows_service.errors import SetupError, UnavailableError

CONNECT_SECONDS = 15


@contextmanager
def open_executor(dask_address: str | None) -> Iterator[Executor]:
    if dask_address is None:
        yield ThreadPoolExecutor(usable_cores())
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise SetupError("MALLOWS_DASK_ADDRESS needs the `dask` extra to be installed") from None
    try:
        with Client(dask_address, timeout=CONNECT_SECONDS, name="mallows") as client:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            # Dask runs a lost worker's tasks again, and drops those of a client that is killed.
            yield client.get_executor(pure=False)
    except (OSError, KilledWorker) as error:
        raise UnavailableError(f"the Dask cluster at {dask_address} failed: {error}") from error
