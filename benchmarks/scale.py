"""Time and memory of the personal model, from a filled database to the first list of its fit."""

import argparse
import tempfile
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
from threadpoolctl import threadpool_limits

from benchmarks import data_sets
from benchmarks.quality import methods, peers
from benchmarks.reporting import print_table, verdict
from benchmarks.serving.stores import serving
from tests.processes import start_fit, wait_for_fit

# The ratings, and the most seconds and gigabytes allowed.
JOBS = {
    "movielens-small": (data_sets.movielens, 10, None),
    "1m": (lambda: data_sets.long_tailed(6000, 4000, 10**6), 60, 1.5),
    "100k-items": (lambda: data_sets.long_tailed(20_000, 100_000, 10**6), None, 6),
    "10m": (lambda: data_sets.long_tailed(70_000, 10_000, 10**7), 600, 6),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=[*JOBS, "myfm"], default=[*JOBS, "myfm"])
    chosen = parser.parse_args().jobs
    headers = "Job", "Seconds", "CPU seconds", "Peak GB", "Sweeps", "Converged", "Target", ""
    print_table(headers, (through_the_service(name) for name in chosen if name in JOBS))
    if "myfm" in chosen and find_spec("myfm"):
        with threadpool_limits(1):
            headers = "movielens-small, 80%", "CPU seconds", "Pair accuracy", "Target", ""
            print_table(headers, against_myfm())


def through_the_service(name):
    ratings, most_seconds, most_gigabytes = JOBS[name]
    with tempfile.TemporaryDirectory() as folder:
        ratings().to_csv(path := Path(folder, "ratings.csv"), index=False)
        with serving(None, [("ratings", path)]) as server:
            fit_and_serve(server, model="personal", max_items=60, iterations=10)  # compiles
            fit, seconds, usage = fit_and_serve(server)
    limits = (seconds, most_seconds, "s"), (usage.gigabytes, most_gigabytes, "GB")
    return (
        name,
        f"{seconds:.1f}",
        f"{usage.cpu_seconds:.1f}",
        f"{usage.gigabytes:.2f}",
        fit["diagnostics"]["iterations"],
        "yes" if fit["diagnostics"]["converged"] else "no",
        ", ".join(f"≤ {most} {unit}" for _, most, unit in limits if most),
        verdict(all(value <= most for value, most, _ in limits if most)),
    )


def fit_and_serve(server, **options):
    usage, began = Usage(server.process), time.monotonic()
    fit = wait_for_fit(server.http, start_fit(server.http, **options), usage.until_finished, 3600)
    assert fit["status"] == "succeeded", fit
    while server.http.get("/recommend/1").json()["fit"] != fit["id"]:
        usage.sample()
    return fit, time.monotonic() - began, usage


class Usage:
    """The peak memory of a server with all its children, and the CPU time that they spend."""

    def __init__(self, server):
        self._server, self._cpu, self.gigabytes = server, {}, 0
        self.sample()
        self._before = sum(self._cpu.values())

    @property
    def cpu_seconds(self):
        return sum(self._cpu.values()) - self._before

    def until_finished(self, fit):
        self.sample()
        return fit["finished_at"]

    def sample(self):
        resident = 0
        for process in [self._server, *self._server.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                resident += process.memory_info().rss
                self._cpu[process.pid] = sum(process.cpu_times()[:2])
        self.gigabytes = max(self.gigabytes, resident / 1e9)
        time.sleep(0.1)


def against_myfm():
    trial = methods.trial_of(data_sets.movielens(), seed=0)
    methods.fitted(trial, "personal", iterations=10)  # compiles
    theirs, model = cpu_timed(peers.fit_myfm, trial, sweeps=300)
    (bar,) = methods.peer(trial, lambda _: [peers.myfm_scores(*model)])
    yield "myFM, 300 sweeps", f"{theirs:.1f}", f"{bar.pair_accuracy:.3f}", "", ""
    runs = {"defaults": {}, "one chain of 50 sweeps": {"chains": 1, "iterations": 50}}
    for name, options in runs.items():
        ours, fit = cpu_timed(methods.fitted, trial, "personal", **options)
        accuracy = methods.by_weight(trial, fit, [0])[0].pair_accuracy
        met = verdict(ours <= theirs / 2 and accuracy >= bar.pair_accuracy)
        yield (
            f"personal, {name}",
            f"{ours:.1f}",
            f"{accuracy:.3f}",
            "as accurate in half the time",
            met,
        )


def cpu_timed(function, *arguments, **options):
    began = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - began, result


if __name__ == "__main__":
    main()
