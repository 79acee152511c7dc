"""Where a fit's tasks run: on this machine's cores, or on a Dask cluster."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from mallows.numerics.dask_shards import SECONDS_BETWEEN_LOOKS, SECONDS_WITHOUT_WORKERS
from mallows.numerics.limits import usable_cores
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
            with _giving_up_without_workers(client):
                yield client.get_executor(pure=False)
    except (OSError, KilledWorker, CancelledError) as error:
        raise UnavailableError(f"the Dask cluster at {dask_address} failed: {error}") from error


@contextmanager
def _giving_up_without_workers(client: Any) -> Iterator[None]:
    """Dask would wait for ever. Closing the client ends whatever waits on it, with some error."""
    finished, deserted = threading.Event(), threading.Event()

    def watch() -> None:
        last_seen = time.monotonic()
        while not finished.wait(SECONDS_BETWEEN_LOOKS):
            with suppress(OSError):
                last_seen = time.monotonic() if client.nthreads() else last_seen
            if time.monotonic() - last_seen > SECONDS_WITHOUT_WORKERS:
                deserted.set()
                client.close()
                return

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    except Exception as error:
        if deserted.is_set():
            raise TimeoutError(f"it had no workers for {SECONDS_WITHOUT_WORKERS} s") from error
        raise
    finally:
        finished.set()
        watcher.join()
