import json
import logging
import math

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from mallows_service.fits.queue import request_fit
from mallows_service.runtime.logs import configure_logging
from tests.conftest import ADMIN_KEY
from tests.helpers.calls import bearer, get, problem, rate
from tests.helpers.worker_steps import let_pass, publish


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return {(s.name, *(s.labels[name] for name in sorted(s.labels))): s.value for s in samples}


@pytest.fixture
def read_log(settings, capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr("mallows_service.runtime.logs._ON_TERMINAL", False)
    configure_logging(settings)
    yield lambda: [json.loads(line) for line in capsys.readouterr().err.splitlines()]
    logging.getLogger("mallows_service").setLevel(logging.NOTSET)
    logging.captureWarnings(False)


@pytest.mark.sqlite_only
def test_requests_are_counted_by_route_and_never_by_path(client):
    for number in range(3):
        get(client, f"/recommend/{number}")
        client.get(f"/nowhere/{number}")
    problem(client.get("/metrics", headers=bearer("wrong")), 401)
    metrics = scrape(client)
    counts = {key[1:]: n for key, n in metrics.items() if key[0] == "mallows_http_requests_total"}
    assert counts == {
        ("GET", "/recommend/{user}", "200"): 3,
        ("GET", "other", "404"): 3,
        ("GET", "/metrics", "401"): 1,
    }
    assert metrics["mallows_http_request_duration_seconds_count", "GET", "/recommend/{user}"] == 3


def test_metrics_describe_the_queue_and_the_active_fit(client, database):
    assert scrape(client)["mallows_active_fit",] == 0
    fit = publish(database, converged=False)
    let_pass(database, 500)
    rate(client, "ann", {"a": 1, "b": 2})
    request_fit(database, {})
    metrics = scrape(client)
    assert metrics["mallows_fits", "queued"] == metrics["mallows_fits", "succeeded"] == 1
    assert metrics["mallows_active_fit",] == fit.id
    assert 500 <= metrics["mallows_active_fit_age_seconds",] < 600
    assert metrics["mallows_active_fit_changes",] == 2
    assert metrics["mallows_active_fit_converged",] == 0
    assert metrics["mallows_active_fit_max_rhat",] == math.inf


@pytest.mark.sqlite_only
def test_a_request_is_logged_with_its_id_and_nothing_private(client, read_log):
    reply = client.get("/recommend/private-user", params={"key": ADMIN_KEY})
    given = client.get("/consensus", headers={"X-Request-ID": "from-the-proxy"})
    unusable = client.get("/health/live", headers={"X-Request-ID": 'a" b'})
    first, second = read_log()
    assert (first["route"], first["request_id"]) == (
        "/recommend/{user}",
        reply.headers["X-Request-ID"],
    )
    assert "private" not in str(first) and ADMIN_KEY not in str(first)
    assert second["request_id"] == given.headers["X-Request-ID"] == "from-the-proxy"
    assert unusable.headers["X-Request-ID"].isalnum()


@pytest.mark.sqlite_only
def test_a_crash_and_what_was_logged_on_the_way_share_the_replys_id(client, read_log):
    # pytest's own handlers would copy the stray character into a report that cannot hold it.
    configure_logging(client.app.state.settings)

    @client.app.get("/crash")
    def crash():
        logging.getLogger("mallows_service.test").warning("two\nlines and a stray \ud800")
        raise RuntimeError

    reply = TestClient(client.app, raise_server_exceptions=False).get("/crash")
    warning, request = read_log()
    assert reply.status_code == request["status"] == 500
    assert warning["request_id"] == request["request_id"] == reply.headers["X-Request-ID"]
