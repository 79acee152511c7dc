"""The same fit from any number of threads or Dask workers."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client

from mallows.models.personal.fitting import sharding
from mallows.numerics import dask_shards
from mallows.numerics.runtime import Runtime
from mallows_service.errors import UnavailableError
from mallows_service.fits import cluster
from tests.helpers.personal import fit

SHORT = {"iterations": 12, "chains": 2}


@pytest.fixture(autouse=True)
def four_shards(monkeypatch, ratings):
    monkeypatch.setattr(sharding, "LEAST_WORK", 1000)
    monkeypatch.setattr(sharding, "WORK_PER_ITEM", 0)
    assert len(sharding.divide(ratings, np.ones((ratings.n_users, 1)))) == 4


@pytest.fixture
def client():
    """Real workers that talk over the loopback interface, in this process to start quickly."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    options["set_as_default"] = False
    with Client(processes=False, n_workers=2, threads_per_worker=1, **options) as client:
        yield client


def losing(client, workers):
    """A listener that ends so many workers when the sampling has begun."""
    doomed = list(client.cluster.workers.values())[:workers]

    def report(stage, _):
        while stage == "sampling" and doomed:
            client.sync(doomed.pop().close)

    return report


def test_the_draws_do_not_depend_on_the_workers(ratings, client):
    executors = ThreadPoolExecutor(1), ThreadPoolExecutor(3), client.get_executor(pure=False)
    first, *others = (fit(ratings, Runtime(each), **SHORT)[0].arrays() for each in executors)
    np.testing.assert_equal(others, [first, first])
    assert all(worker.state.executed_count >= 48 for worker in client.cluster.workers.values())


def test_a_lost_workers_shards_are_rebuilt(ratings, client):
    options = {"iterations": 30, "chains": 2}
    model, diagnostics = fit(ratings, Runtime(client.get_executor(), losing(client, 1)), **options)
    assert diagnostics.iterations == 30 and len(client.nthreads()) == 1
    means = (each.arrays()["means"][:, 0] for each in (model, fit(ratings, **options)[0]))
    assert np.corrcoef(*means)[0, 1] > 0.95


@pytest.mark.parametrize("work", ["shards", "plain tasks"])
def test_a_fit_fails_when_all_workers_are_lost(ratings, client, monkeypatch, work):
    for module in cluster, dask_shards:
        monkeypatch.setattr(module, "SECONDS_WITHOUT_WORKERS", 0.5)
        monkeypatch.setattr(module, "SECONDS_BETWEEN_LOOKS", 0.1)
    with (
        pytest.raises(UnavailableError, match=r"no workers for 0\.5 s"),
        cluster.open_executor(client.scheduler.address) as executor,
    ):
        runtime = Runtime(executor, losing(client, 2))
        if work == "shards":
            fit(ratings, runtime, iterations=30, chains=1)
        else:
            runtime.report("sampling", 0)
            runtime.map(abs, [1])
