"""What a survey's owner reads, and what nobody may."""

import json
import random

import pytest

from mallows_service.errors import ConflictError
from mallows_service.schemas.limits import MAX_TOKEN_OFFSET, MAX_TOKEN_PAGE
from tests.helpers.calls import get, ids, post, prefer, problem, rate, token_for
from tests.helpers.fitting import fit_now

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def votes(client):
    """Forty judges prefer the alphabet's order, and get one pair in ten wrong."""
    generator = random.Random(0)
    rows = []
    for user in range(40):
        for second in range(12):
            pair = sorted(generator.sample("abcde", 2), reverse=generator.random() < 0.1)
            rows.append({"user": user, "winner": pair[0], "loser": pair[1], "timestamp": second})
    post(client, "/comparisons", comparisons=rows)
    return client


def test_the_consensus_of_any_stored_fit_has_alpha_and_the_rate_of_mistakes(votes, command):
    with pytest.raises(ConflictError, match="mallows fit"):
        command("consensus")
    first = fit_now(votes, model="mallows", mistakes=True)
    reply = get(votes, "/consensus")
    [cluster] = reply["clusters"]
    assert ids(cluster) == [*"abcde"] and reply["fit"] == first
    for estimate in cluster["alpha"], reply["mistake_rate"]:
        assert estimate["interval"][0] < estimate["mean"] < estimate["interval"][1]
    assert 0.03 < reply["mistake_rate"]["mean"] < 0.17

    second = fit_now(votes, model="mallows", mistakes=False)
    assert get(votes, "/consensus")["mistake_rate"] is None
    assert get(votes, "/consensus", fit=first) == reply
    assert json.loads(command("consensus", "--fit", first, "--json")) == reply
    assert f"α {cluster['alpha']['mean']:.3g} (" in command("consensus", "--fit", first)
    problem(votes.get("/consensus?fit=99"), 404)
    token = token_for(votes, "ann")
    problem(votes.get(f"/consensus?fit={first}", headers=token), 403)
    assert votes.get(f"/consensus?fit={second}", headers=token).is_success


def test_preferences_follow_the_fits_rule_on_mistakes(votes):
    for second, pair in enumerate(["ab", "ab", "ba"]):
        prefer(votes, "ann", pair, timestamp=second)
    prefer(votes, "ann", "cd", tie=True)
    reply = get(votes, "/preferences/ann")
    assert reply["preferences"] == [{"winner": "b", "loser": "a"}]
    assert (reply["total_overruled"], reply["votes"]) == (2, [])
    fit_now(votes, model="mallows", mistakes=True)
    reply = get(votes, "/preferences/ann")
    assert reply["preferences"] == reply["overruled"] == []
    assert [[*row.values()] for row in reply["votes"]] == [["a", "b", 2, 1, 0], ["c", "d", 0, 0, 1]]


@pytest.mark.parametrize("model", [None, "mallows", "personal"])
def test_an_item_that_two_people_know_tells_nothing_of_what_else_they_did(client, model):
    generator, items = random.Random(0), [f"item {number}" for number in range(24)]
    rows = [
        {"user": user, "item": item, "rating": generator.randint(1, 5)}
        for user in range(40)
        for item in generator.sample(items, 6)
    ]
    post(client, "/ratings", ratings=rows)
    for user, secret, own in (
        ("x", "first", items[:8]),
        ("y", "first", items[:8]),
        ("z", "second", items[8:16]),
    ):
        rate(client, user, dict.fromkeys([secret, *own], 5))
    if model:
        fit_now(client, model=model)
    token = token_for(client, "curious")

    def asked(secret, **options):
        body = {"ratings": [{"item": secret, "rating": 5}], "item": items, "n": 24} | options
        return client.post("/recommend", json=body, headers=token).json()

    def lead_of_the_firsts(secret):
        ranks = {entry["item"]: entry["mean_rank"] for entry in asked(secret)["items"]}
        return (sum(map(ranks.get, items[8:16])) - sum(map(ranks.get, items[:8]))) / 8

    assert ids(asked("first", interest=1)) == ids(asked("second", interest=1))
    assert not any(entry["because"] for entry in asked("first")["items"])
    assert client.get("/similar/first", headers=token).json()["items"] == []
    if model:
        assert lead_of_the_firsts("first") == pytest.approx(lead_of_the_firsts("second"), abs=0.5)


def test_a_token_gets_shorter_pages_than_a_key(client):
    token, n = token_for(client, "ann"), MAX_TOKEN_PAGE + 1
    for path in "/recommend/ann", "/ranking/ann", "/trending", "/consensus", "/preferences/ann":
        assert client.get(f"{path}?n={n}").is_success
        assert "user token" in problem(client.get(f"{path}?n={n}", headers=token), 422)
    for body in {"n": n}, {"offset": MAX_TOKEN_OFFSET + 1}:
        problem(client.post("/recommend", json=body, headers=token), 422)
