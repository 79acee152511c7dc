"""Prometheus metrics. Any API process gives the same answer.

Requests are summed over the processes of one `mallows serve`, through the files that it arranges.
The state of fits is read from the database at each scrape.
"""

import math
import os
from collections.abc import Iterator
from typing import get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy import Connection, select

from mallows_service.errors import UnavailableError
from mallows_service.fits.records import list_fits
from mallows_service.schemas.fits import Accuracy, Fit, FitStatus
from mallows_service.storage.counts import total_changes
from mallows_service.storage.database import Database
from mallows_service.storage.sql import Clock
from mallows_service.storage.tables import fits

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # several processes would not have them
        self._registry = CollectorRegistry()
        self._requests = Counter(
            "mallows_http_requests",
            "Requests answered",
            ["method", "route", "status"],
            registry=self._registry,
        )
        self._durations = Histogram(
            "mallows_http_request_duration_seconds",
            "Time to answer a request",
            ["method", "route"],
            buckets=BUCKETS,
            registry=self._registry,
        )
        self._series: dict[tuple[str, str, int], tuple[Counter, Histogram]] = {}

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        key = method, route, status
        if key not in self._series:  # `labels` takes longer than the counting
            self._series[key] = self._requests.labels(*key), self._durations.labels(method, route)
        requests, durations = self._series[key]
        requests.inc()
        durations.observe(seconds)

    def render(self, database: Database) -> bytes:
        shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        requests = MultiProcessCollector(None) if shared else self._registry
        return generate_latest(requests) + generate_latest(_StoreCollector(database))


class _StoreCollector(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> list[GaugeMetricFamily]:
        try:
            with self._database.read() as connection:
                gauges = list(_fit_gauges(connection))
        except UnavailableError:
            gauges = []
        return [_gauge("database_up", "Whether the database answers", bool(gauges)), *gauges]


def _fit_gauges(connection: Connection) -> Iterator[GaugeMetricFamily]:
    stored, now = list_fits(connection), connection.execute(select(Clock())).scalar_one()
    by_status = GaugeMetricFamily("mallows_fits", "Fits that are not pruned", labels=["status"])
    for status in get_args(FitStatus):
        by_status.add_metric([status], sum(fit.status == status for fit in stored))
    yield by_status
    waits = (now - fit.created_at.timestamp() for fit in stored if fit.status == "queued")
    yield _gauge("fit_queue_wait_seconds", "Age of the oldest waiting fit", max(waits, default=0))
    failed = next((fit.status == "failed" for fit in stored if fit.finished), False)
    yield _gauge("last_fit_failed", "Whether the newest fit that ended has failed", failed)

    active = next((fit for fit in stored if fit.active), None)
    yield _gauge("active_fit", "Id of the fit being served, or 0", active.id if active else 0)
    if active and active.finished_at:
        seen = connection.execute(select(fits.c.changes).where(fits.c.id == active.id)).scalar_one()
        age, changes = now - active.finished_at.timestamp(), total_changes(connection) - seen
        yield _gauge("active_fit_age_seconds", "Time since it was stored", age)
        yield _gauge("active_fit_changes", "Statements changed since it started", changes)
        yield _gauge("active_fit_pinned", "Whether an admin pinned it", active.pinned)
        yield from _convergence_gauges(active)
        yield from _accuracy_gauges("active_fit", "of its own newest picks", active.accuracy)
    live = next((fit.live_accuracy for fit in stored if fit.live_accuracy), None)
    yield from _accuracy_gauges("live", "of the picks between the last two fits", live)


def _convergence_gauges(fit: Fit) -> Iterator[GaugeMetricFamily]:
    """None if the data hold no order, so that a shop raises no alarm."""
    if fit.has_order and (checks := fit.diagnostics):
        yield _gauge("active_fit_converged", "Whether it converged", fit.converged)
        yield _gauge("active_fit_max_rhat", "Its worst R-hat", checks.max_rhat or math.inf)
        yield _gauge("active_fit_min_ess", "Its least effective sample size", checks.min_ess or 0)


def _accuracy_gauges(prefix: str, of: str, found: Accuracy | None) -> Iterator[GaugeMetricFamily]:
    if found is not None:
        yield _gauge(f"{prefix}_picks", f"Size of the sample {of}", found.picks)
        yield _gauge(f"{prefix}_hit_rate", f"Share {of} in the top 10", found.hit_rate)
        yield _gauge(f"{prefix}_trending_hit_rate", "That of trending", found.trending_hit_rate)


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"mallows_{name}", meaning, float(value))
