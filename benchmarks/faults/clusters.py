"""Fits on a real Dask cluster, on the loopback interface."""

import time
from contextlib import contextmanager

import psutil
from distributed import Client, LocalCluster

from benchmarks.faults.store import ENDLESS, LONG, is_sampling, post_ratings
from tests.helpers.processes import Server, eventually, run_fit, start_fit, wait_for_fit

JOBS = (LONG, {"clusters": "auto", "max_clusters": 3, "iterations": 500}, {"model": "personal"})


@contextmanager
def dask_cluster(workers=2):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 100}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def dask_worker_is_lost(store):
    """`kill -9` of a Dask worker during a fit; other fits and a cancel on the cluster"""
    with Server(store.environment) as server:
        post_ratings(server.http)
        local = [store.checksum(run_fit(server.http, **job)["id"]) for job in JOBS]

    with dask_cluster() as client:
        environment = store.environment | {"MALLOWS_DASK_ADDRESS": client.scheduler.address}
        with Server(environment) as server:
            http = server.http
            victim = psutil.Process(min(client.run(lambda: psutil.Process().pid).values()))
            fit_id = start_fit(http, **LONG)
            early = wait_for_fit(http, fit_id, is_sampling)["progress"]
            eventually(lambda: all(client.processing().values()), every=0.005)
            victim.kill()
            wait_for_fit(http, fit_id, lambda fit: is_sampling(fit) and fit["progress"] > early)
            fit = wait_for_fit(http, fit_id)
            assert (fit["status"], fit["attempts"]) == ("succeeded", 1), fit
            fitted = [fit_id, *(run_fit(http, **job)["id"] for job in JOBS[1:])]
            assert [store.checksum(fit_id) for fit_id in fitted] == local

            fit_id = start_fit(http, **ENDLESS)
            eventually(lambda: _tasks_running(client))
            started = time.monotonic()
            http.post(f"/admin/fits/{fit_id}/cancel").raise_for_status()
            eventually(lambda: len(client.cluster.scheduler.tasks) + _tasks_running(client) == 0)
            seconds = time.monotonic() - started
            time.sleep(1)
            assert not _tasks_running(client)
    return (
        "the fit went on, and showed progress; it, clusters=auto and the personal model stored "
        f"the same bytes as without Dask; a cancel left the cluster idle in {seconds:.1f} s"
    )


def _tasks_running(client):
    return sum(client.run(lambda dask_worker: len(dask_worker.active_threads)).values())
