import io
import math
from dataclasses import replace

import numpy as np
import pytest

from mallows.data.statements import Statements
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions
from mallows.recommend.recommender import Recommender
from mallows_service.fits import computation, queue
from mallows_service.fits.leases import claim
from tests.helpers.calls import get, problem
from tests.helpers.worker_steps import publish, small_recommender, start


def test_identical_waiting_requests_merge(client, database):
    reply = client.post("/admin/fits", json={"seed": 1, "chains": 2})
    fit = get(client, reply.headers["Location"])
    assert (reply.status_code, reply.json()) == (202, fit)
    assert (fit["status"], fit["options"]) == ("queued", {"seed": 1, "chains": 2})

    def ask(**body):
        return client.post("/admin/fits", **body).json()["id"]

    assert ask(json={"chains": 2, "seed": 1}) == 1
    assert ask() == ask(json={}) == 2
    assert ask(json={"distance": "footrule"}) == 3  # the default, but it selects a model
    claim(database)
    assert ask(json={"seed": 1, "chains": 2}) == 4  # the running one may have missed new data
    assert [fit["id"] for fit in get(client, "/admin/fits")["fits"]] == [4, 3, 2, 1]


@pytest.mark.sqlite_only
def test_bad_options_and_a_full_queue_are_refused(client, monkeypatch):
    for options, cause in (
        ({"chains": 0}, "chains"),
        ({"clusters": "x"}, "clusters: must be auto or a whole number from 1 to 32"),
        ({"chain": 2}, "chain: is not a known field"),
        ({"model": "personal", "clusters": 2}, "clusters applies only to model=mallows"),
    ):
        assert cause in problem(client.post("/admin/fits", json=options), 422)
    assert get(client, "/admin/fits") == {"fits": []}
    monkeypatch.setattr(queue, "MAX_WAITING", 1)
    client.post("/admin/fits")
    assert "waiting" in problem(client.post("/admin/fits", json={"seed": 1}), 409)


def test_each_action_needs_a_fit_in_the_right_state(client, database):
    done, running = publish(database).id, start(database).fit_id
    for action in ("cancel", "activate", "release"):
        assert "no fit 9" in problem(client.post(f"/admin/fits/9/{action}"), 404)
    for part in ("", "/draws", "/traces"):
        assert "no fit 9" in problem(client.get(f"/admin/fits/9{part}"), 404)
    problem(client.get(f"/admin/fits/{10**30}"), 422)

    assert "succeeded" in problem(client.post(f"/admin/fits/{done}/cancel"), 409)
    assert "not pinned" in problem(client.post(f"/admin/fits/{done}/release"), 409)
    assert "running" in problem(client.post(f"/admin/fits/{running}/activate"), 409)
    assert "running" in problem(client.get(f"/admin/fits/{running}/draws"), 409)
    for _ in range(2):
        assert client.post(f"/admin/fits/{running}/cancel").json()["status"] == "cancelled"


@pytest.mark.sqlite_only
def test_draws_and_traces_are_those_of_the_fit(client, database):
    model = small_recommender().model
    fit = publish(database)
    draws = np.load(io.BytesIO(client.get(f"/admin/fits/{fit.id}/draws").content))
    assert draws["items"].tolist() == small_recommender().items
    assert draws["rho"].shape == (4, 450, 1, 6)
    np.testing.assert_array_equal(draws["alpha"], model.arrays()["alpha"])

    reply = get(client, f"/admin/fits/{fit.id}/traces", points=100)
    assert reply["step"] == 5
    assert reply["traces"] == {name: s[:, ::5].tolist() for name, s in model.traces().items()}


@pytest.mark.sqlite_only
def test_a_fit_of_likes_alone_has_empty_traces(client, database):
    likes = Statements.from_labels(
        ratings=(["ann", "ann", "bob"], ["a", "b", "a"], [1, 1, 1], None)
    )
    fit = publish(database, Recommender.fit(likes, FitOptions(model="personal"), Runtime()))
    traces = get(client, f"/admin/fits/{fit.id}/traces")["traces"]
    assert traces and not any(series for chains in traces.values() for series in chains)


def test_an_infinite_rhat_is_null(client, database):
    stuck = replace(small_recommender().diagnostics, max_rhat=math.inf, min_ess=math.nan)
    messages = []
    computation.send_draws(replace(small_recommender(), diagnostics=stuck), messages.append)
    lease = start(database)
    lease.seal(messages[-1].columns)
    diagnostics = get(client, f"/admin/fits/{lease.fit_id}")["diagnostics"]
    assert (diagnostics["max_rhat"], diagnostics["min_ess"]) == (None, None)
