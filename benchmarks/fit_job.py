"""Fits through the service, from the claim to the stored result, and the memory that they take.

`python -m benchmarks.fit_job` runs the movie job; add `1m` or `10m` for simulated ratings.
"""

import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.data_sets import long_tailed, movielens
from benchmarks.reporting import print_table, verdict
from benchmarks.serving.stores import MOVIE_JOB, serving
from tests.postgres import Postgres
from tests.processes import run_fit, spawned_by

JOBS = {  # ratings, options, and the targets in seconds and MB
    "movies": (movielens, MOVIE_JOB, 10, 400),
    "1m": (lambda: long_tailed(6_000, 4_000, 10**6), {}, 60, 1500),
    "10m": (lambda: long_tailed(70_000, 10_000, 10**7), {}, 600, 6000),
}


@contextmanager
def watching(server):
    """Peak resident memory of the worker with its fit process, and that process's CPU time."""
    seen, stop = {"bytes": 0, "cpu": {}}, threading.Event()
    (worker,) = spawned_by(server.process)

    def watch():
        while not stop.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                for child in spawned_by(worker):
                    size = worker.memory_info().rss + child.memory_info().rss
                    seen["bytes"] = max(seen["bytes"], size)
                    seen["cpu"][child.pid] = sum(child.cpu_times()[:2])

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield seen
    finally:
        stop.set()
        watcher.join()


def measure(name, path, postgres):
    _, options, seconds, megabytes = JOBS[name]
    with serving(postgres, [("ratings", path)]) as server:
        run_fit(server.http, **options, max_seconds=0.01)  # compiles, if this is the first time
        with watching(server) as seen:
            fit = run_fit(server.http, **options)
        peak, api = seen["bytes"] / 1e6, server.process.memory_info().rss / 1e6
        draws = len(server.http.get(f"/admin/fits/{fit['id']}/draws").content) / 1e6
    converged = fit["diagnostics"]["converged"]
    return (
        name,
        "Postgres" if postgres else "SQLite",
        f"{fit['seconds']:.1f} (≤ {seconds}, {verdict(fit['seconds'] <= seconds)})",
        f"{max(seen['cpu'].values()):.1f}",
        "yes" if converged else "no",
        f"{peak:.0f} (≤ {megabytes}, {verdict(peak <= megabytes)})",
        f"{api:.0f}",
        f"{draws:.1f}",
    )


def rows(names):
    with tempfile.TemporaryDirectory() as folder, Postgres(durable=True) as server:
        for name in names:
            JOBS[name][0]().to_csv(path := Path(folder, "ratings.csv"), index=False)
            for postgres in None, server:
                yield measure(name, path, postgres)


if __name__ == "__main__":
    headers = ["Job", "Database", "Seconds", "CPU seconds, start-up included", "Converged"]
    headers += ["Peak MB of the worker and its fit", "MB of the API", "MB of draws"]
    print_table(headers, rows(sys.argv[1:] or ["movies"]))
