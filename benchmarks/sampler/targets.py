"""Time to convergence under default options, each job in a process of its own."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import mallows
from benchmarks import data_sets
from benchmarks.reporting import print_table, verdict
from benchmarks.thesis import simulation


def simulated(users):
    rng = np.random.default_rng(0)
    return mallows.sample_rankings(rng.permutation(100) + 1, 3, users, seed=rng)


JOBS = {  # the data, and the target in seconds
    "The movie job": (lambda: {"ratings": data_sets.movie_job()}, 10),
    "The 453 movies with 50 ratings or more": (lambda: {"ratings": data_sets.movie_job(50)}, 120),
    "5,000 users who rate 70 of 100 items, no ties": (
        lambda: {"ratings": data_sets.partly_rated(simulated(5000), 70)},
        60,
    ),
    "100,000 complete rankings of 100 items": (lambda: {"rankings": simulated(100_000)}, 5),
}


def converge(name, threads=None):
    """Seconds, whether it converged, and the peak megabytes of this process."""
    data = JOBS[name][0]()
    mallows.fit(**{kind: rows[:200] for kind, rows in data.items()}, model="mallows", iterations=20)
    started = time.perf_counter()
    converged = mallows.fit(**data, model="mallows", threads=threads).diagnostics.converged
    seconds = time.perf_counter() - started
    return seconds, converged, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def apart(function, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def command_seconds(*command, **environment):
    started = time.perf_counter()
    subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - started


def row(job, measured, target, met):
    return job, measured, f"{target}: {verdict(met)}"


def first_fit_row():
    code = "import mallows; mallows.fit(ratings=[(1, 1, 5), (1, 2, 3), (2, 3, 4)]).recommend(1)"
    with tempfile.TemporaryDirectory() as cache:
        seconds = command_seconds(sys.executable, "-c", code, NUMBA_CACHE_DIR=cache)
    return row(
        "A first fit and list, compiling included", f"{seconds:.1f} s", "≤ 15 s", seconds <= 15
    )


def first_fit():
    print_table(("Job", "Measured", "Target"), [first_fit_row()])


def rows():
    movies = next(iter(JOBS))
    apart(converge, movies)  # so that no measured process has to compile
    results = {}
    for name, (_, target) in JOBS.items():
        seconds, converged, megabytes = results[name] = apart(converge, name)
        measured = f"{seconds:.1f} s, {megabytes:.0f} MB{'' if converged else ', not converged'}"
        yield row(name, measured, f"≤ {target} s", converged and seconds <= target)
    megabytes = results[movies][2]
    yield row("The movie job's memory", f"{megabytes:.0f} MB", "≤ 400 MB", megabytes <= 400)
    ratio = np.median(
        [apart(converge, movies, 1)[0] / apart(converge, movies)[0] for _ in range(3)]
    )
    yield row("The movie job, two cores against one", f"{ratio:.2f}×", "≥ 1.8×", ratio >= 1.8)

    started = time.perf_counter()
    for seed in simulation.SEEDS:
        simulation.fitted_shares(simulation.simulate(seed), seed)
    seconds = time.perf_counter() - started
    yield row("The thesis's simulation, ten seeds", f"{seconds:.0f} s", "≤ 120 s", seconds <= 120)

    yield first_fit_row()
    program = Path(sys.executable).with_name("mallows")
    seconds = np.median([command_seconds(program, "--help") for _ in range(5)])
    yield row("`mallows --help`", f"{seconds:.2f} s", "≤ 0.5 s", seconds <= 0.5)


def main():
    print_table(("Job", "Measured", "Target"), rows())
