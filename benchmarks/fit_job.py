"""Fits through the service, from the request to a list from the new fit, and their memory."""

import argparse
import tempfile
import time
from contextlib import nullcontext, suppress
from pathlib import Path

import psutil

from benchmarks.data_sets import long_tailed, movielens
from benchmarks.reporting import print_table, verdict
from benchmarks.serving.stores import MOVIE_JOB, serving
from tests.helpers.postgres import Postgres
from tests.helpers.processes import run_fit, spawned_by, start_fit, wait_for_fit

JOBS = {  # ratings, options, and the targets in seconds and MB
    "movie-job": (movielens, MOVIE_JOB, 10, 400),
    "movielens-small": (movielens, {}, 10, None),
    "1m": (lambda: long_tailed(6_000, 4_000, 10**6), {}, 60, 1500),
    "100k-items": (lambda: long_tailed(20_000, 100_000, 10**6), {}, None, 6000),
    "10m": (lambda: long_tailed(70_000, 10_000, 10**7), {}, 120, 2000),
}


def fit_and_serve(server, options):
    """The fit, the seconds until it is served, and the peak MB of the worker with its child."""
    (worker,), sizes, began = spawned_by(server.process), [0], time.monotonic()

    def finished(fit):
        with suppress(psutil.NoSuchProcess):
            sizes.append(sum(each.memory_info().rss for each in [worker, *spawned_by(worker)]))
        time.sleep(0.08)
        return fit["finished_at"]

    fit = wait_for_fit(server.http, start_fit(server.http, **options), finished, 3600)
    assert server.http.get("/recommend/1").json()["fit"] == fit["id"], fit
    return fit, time.monotonic() - began, max(sizes) / 1e6


def measure(name, postgres):
    ratings, options, most_seconds, most_megabytes = JOBS[name]
    with tempfile.TemporaryDirectory() as folder:
        ratings().to_csv(path := Path(folder, "ratings.csv"), index=False)
        with serving(postgres, [("ratings", path)]) as server:
            model = "mallows" if options else "personal"
            run_fit(server.http, model=model, max_items=60, iterations=10)  # compiles
            fit, seconds, megabytes = fit_and_serve(server, options)
    limits = (seconds, most_seconds, "s"), (megabytes, most_megabytes, "MB")
    target = ", ".join(f"≤ {most} {unit}" for _, most, unit in limits if most)
    met = verdict(all(value <= most for value, most, _ in limits if most))
    converged = "yes" if fit["diagnostics"]["converged"] else "no"
    return name, fit["model"], f"{seconds:.1f}", f"{megabytes:.0f}", converged, f"{target}: {met}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--postgres", action="store_true", help="in place of SQLite")
    arguments = parser.parse_args()
    with Postgres(durable=True) if arguments.postgres else nullcontext() as postgres:
        headers = "Job", "Model", "Seconds", "Peak MB", "Converged", "Target"
        print_table(headers, (measure(name, postgres) for name in arguments.jobs))
