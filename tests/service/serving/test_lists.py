import json
import time

import numpy as np
import pytest
from fastapi.testclient import TestClient

from mallows_service.api.app import create_app
from mallows_service.schemas.kinds import RATINGS
from mallows_service.schemas.statements import NewRating
from mallows_service.storage.writing import Submission, store
from tests.helpers.calls import get, ids, post, prefer, problem, rank, rate, token_for
from tests.helpers.fitting import fit_now

ITEMS = list("abcdefghijkl")
ANN = {"a": 5, "e": 3, "k": 1}
both_models = pytest.mark.parametrize("model", ["mallows", "personal"])


@pytest.fixture
def model():
    return "mallows"


@pytest.fixture
def fitted(client, model):
    """Sixty users who roughly prefer the alphabet's order, and two items below the cut-off."""
    generator = np.random.default_rng(0)
    rows = [
        {"user": user, "item": ITEMS[item], "rating": round(generator.normal(-item / 3))}
        for user in range(60)
        for item in generator.choice(len(ITEMS), 7, replace=False).tolist()
    ]
    rows += [
        {"user": u, "item": i, "rating": 0} for u, i in [(0, "rare"), (1, "rare"), (0, "once")]
    ]
    post(client, "/ratings", ratings=rows)
    described = [{"item": i, "title": i.upper(), "tags": ["vowel"] * (i in "aei")} for i in ITEMS]
    post(client, "/items", items=described)
    rate(client, "ann", ANN)
    fit, deadline = fit_now(client, model=model, min_item_ratings=3), time.monotonic() + 300
    while get(client, "/consensus")["fit"] != fit:  # loading it may have to compile kernels
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return client


def listed(client, user="ann", **query):
    return ids(get(client, "/recommend", user, **{"n": 100} | query))


def test_every_route_answers_on_an_empty_store(client):
    empty = {"user": "a/b", "fit": None, "source": "popular", "items": []}
    assert get(client, "/recommend", "a/b") == empty
    assert post(client, "/recommend") == empty | {"user": None}
    assert get(client, "/ranking/u")["items"] == get(client, "/consensus")["clusters"] == []
    assert get(client, "/ask/u")["questions"] == get(client, "/preferences/u")["preferences"] == []
    problem(client.get("/similar/a"), 404)
    problem(client.get("/compare/u?a=a&b=b"), 404)


def test_before_a_fit_the_most_liked_items_answer(client):
    rate(client, "ann", {"disliked": 1, "liked": 5})
    rate(client, "bob", {"disliked": 1, "liked": 5, "niche": 5})
    rate(client, "cy", {"disliked": 1})
    post(client, "/items", items=[{"item": "new"}])
    reply = get(client, "/recommend/cy")
    assert (reply["source"], ids(reply)) == ("popular", ["liked", "niche", "new"])
    assert reply["items"][0]["p_top"] is reply["items"][0]["rank_interval"] is None
    assert [(q["a"], q["b"]) for q in get(client, "/ask/cy")["questions"]] == [("liked", "niche")]
    assert get(client, "/compare/cy", a="liked", b="new")["probability"] is None
    for user in "xyz":
        prefer(client, user, ("new", "disliked"))
    assert listed(client, "cy")[0] == "new"


@both_models
@pytest.mark.sqlite_only
def test_a_list_is_the_users_ranking_without_what_they_assessed(fitted):
    reply = get(fitted, "/recommend/ann", n=9, interest=0, top=3)
    ranking = get(fitted, "/ranking/ann", n=100)
    assert (reply["source"], reply["fit"], len(ranking["items"])) == ("posterior", 1, 12)
    assert ids(reply) == [item for item in ids(ranking) if item not in ANN]
    assert reply["items"][0]["title"] in "BC"
    assert sum(entry["p_top"] for entry in reply["items"]) == pytest.approx(3, abs=0.3)
    assert get(fitted, "/recommend/stranger")["source"] == "consensus"
    assert ids(get(fitted, "/consensus")["clusters"][0])[0] in "ab"

    rate(fitted, "flat", dict.fromkeys("abc", 4))
    rank(fitted, "flat", "d", top=True)
    assert set(listed(fitted, "flat")) == {*"efghijkl", "rare", "once"}


@both_models
@pytest.mark.sqlite_only
def test_filters_and_pages_only_cut_one_order(fitted):
    post(fitted, "/items", items=[{"item": "old"}, {"item": "new", "tags": ["vowel", "x"]}])
    whole = get(fitted, "/recommend/ann", n=100)["items"]
    order = [entry["item"] for entry in whole]
    assert {e["item"] for e in whole if not e["in_fit"]} == {"new", "old", "rare", "once"}
    assert order[11:] == ["rare", "once"]
    assert [entry["rank"] for entry in whole] == list(range(1, 14))
    for n in 1, 4, 5:
        pages = [get(fitted, "/recommend/ann", n=n, offset=at)["items"] for at in range(0, 20, n)]
        assert [entry for page in pages for entry in page] == whole
    assert listed(fitted, tag="vowel") == [item for item in order if item in ("i", "new")]
    assert listed(fitted, tag=["vowel", "x"]) == ["new"]
    assert listed(fitted, tag="none") == listed(fitted, item="a") == []
    assert listed(fitted, exclude=order[::2], n=5) == order[1::2][:5]
    assert listed(fitted, item=[*order[::-3], "unknown"]) == order[::3]
    assert ids(get(fitted, "/ranking/ann", item=["old", "k", "a"])) == ["a", "k", "old"]


def test_a_write_counts_on_the_next_request_to_another_server(fitted, settings):
    with TestClient(create_app(settings), headers=fitted.headers) as other:
        first = listed(other, n=4)
        assert get(other, "/recommend/ann") == get(fitted, "/recommend/ann")
        similar = ids(get(other, "/similar/a", n=100))

        post(fitted, "/items", items=[{"item": first[0], "hidden": True}])
        assert listed(other, n=4)[:3] == first[1:]
        fitted.delete(f"/items/{first[1]}")
        after = listed(other, n=4)
        assert (len(after), after[:2]) == (4, first[2:])
        assert ids(get(other, "/similar/a", n=100)) == [i for i in similar if i not in first[:2]]
        for route in "/ranking/ann", "/consensus", "/ask/ann":
            assert not set(_values(get(other, route))) & set(first[:2])

        assert "a" not in listed(other)
        fitted.delete("/ratings?user=ann&item=a")
        assert "a" in listed(other)
        fitted.delete("/users/ann")
        assert get(other, "/recommend/ann", n=100)["source"] == "consensus"
        rate(fitted, "ann", {"l": 1})
        assert {"l", "k"} & set(listed(other)) == {"k"}

        newer = fit_now(fitted, seed=1)
        assert get(other, "/recommend/ann", n=100)["fit"] == newer


@pytest.mark.sqlite_only
def test_a_cached_list_follows_the_stock_of_any_item_that_could_enter_it(fitted):
    generator = np.random.default_rng(0)
    for item in [*ITEMS, *generator.choice(ITEMS, 30).tolist()]:
        post(fitted, "/items", items=[{"item": item, "attributes": {"stock": generator.random()}}])
        query = {"n": 2, "where": ["stock>0.5"]}
        assert get(fitted, "/recommend/ann", **query) == post(
            fitted, "/recommend", users=["ann"], **query
        )


def _values(reply):
    if isinstance(reply, dict | list):
        for inner in reply.values() if isinstance(reply, dict) else reply:
            yield from _values(inner)
    else:
        yield reply


@both_models
@pytest.mark.sqlite_only
def test_visitors_and_groups_get_lists_and_store_nothing(fitted):
    stats = get(fitted, "/admin/stats")
    ratings = [{"item": item, "rating": value} for item, value in (ANN | {"unknown": 2}).items()]
    anonymous = post(fitted, "/recommend?n=3&top=1", ratings=ratings, top=4)
    assert anonymous["items"] == get(fitted, "/recommend/ann", n=3, top=4)["items"]
    assert get(fitted, "/admin/stats") == stats

    prefer(fitted, "bob", "bl")
    group = post(fitted, "/recommend", users=["ann", "bob"], n=7, top=3)
    assert set(ids(group)) == set("cdfghij")
    assert group == post(fitted, "/recommend", users=["bob", "ann", "bob"], n=7, top=3)
    problem(fitted.post("/recommend", json={"users": ["ann", "bob"], "ratings": ratings}), 422)


@both_models
@pytest.mark.sqlite_only
def test_an_answered_question_is_settled(fitted):
    question = get(fitted, "/ask/ann", n=3)["questions"][0]
    a, b = question["a"], question["b"]
    assert 0 < question["probability"] == get(fitted, "/compare/ann", a=a, b=b)["probability"] < 1
    prefer(fitted, "ann", (b, a))
    assert get(fitted, "/compare/ann", a=a, b=b)["probability"] == 0
    assert {a, b} not in [{q["a"], q["b"]} for q in get(fitted, "/ask/ann", n=100)["questions"]]
    assert get(fitted, "/compare/ann", a="a", b="rare")["probability"] is None
    problem(fitted.get("/compare/ann?a=a&b=a"), 422)


@pytest.mark.sqlite_only
def test_a_visitor_is_asked_what_a_stored_user_would_be(fitted):
    ratings = [{"item": item, "rating": rating} for item, rating in ANN.items()]
    assert post(fitted, "/ask?n=3", ratings=ratings) == get(fitted, "/ask/ann", n=3) | {
        "user": None
    }


@both_models
@pytest.mark.sqlite_only
def test_one_item_is_enough(client, model):
    rate(client, "ann", {"only": 1})
    fit_now(client, model=model)
    assert (listed(client), listed(client, "bob")) == ([], ["only"])
    assert get(client, "/ask/bob")["questions"] == get(client, "/similar/only")["items"] == []


def test_preferences_show_what_was_overruled(client):
    rate(client, "ann", {"a": 3, "b": 2, "c": 2}, timestamp=1)
    prefer(client, "ann", "cd", "dc", timestamp=2)
    reply = get(client, "/preferences/ann")
    assert {pair["winner"] + pair["loser"] for pair in reply["preferences"]} == {"ab", "ac", "dc"}
    assert [(o["kind"], o["winner"], o["reason"]) for o in reply["overruled"]] == [
        ("comparison", "c", "cycle")
    ]
    page = get(client, "/preferences/ann", n=1, offset=2)
    assert (page["total"], page["preferences"]) == (3, reply["preferences"][2:])
    rank(client, "ann", ["d", None, "a"], top=True)
    assert {o["reason"] for o in get(client, "/preferences/ann")["overruled"]} == {"known_ranks"}


@pytest.mark.sqlite_only
def test_the_cache_keeps_to_its_size(environment, request):
    environment["MALLOWS_CACHE_MB"] = "0.02"
    client = request.getfixturevalue("fitted")
    for user in range(40):
        listed(client, str(user))
    assert 10_000 < client.app.state.replies.cache.size <= 20_000


@pytest.mark.sqlite_only
def test_the_command_prints_what_the_api_serves(fitted, command):
    run = command("recommend", "ann", "-n", 3, "--exclude", "b", "--json")
    assert json.loads(run) == get(fitted, "/recommend/ann", n=3, exclude="b")
    post(fitted, "/items", items=[{"item": "b", "title": "[red]B\x1b[0m"}])
    assert "[red]B [0m" in command("recommend", "ann")


@pytest.mark.sqlite_only
def test_a_list_that_raced_with_a_users_first_rating_does_not_outlive_their_erasure(
    fitted, monkeypatch
):
    active = fitted.app.state.active_fit
    get_fit = active.get

    async def rate_meanwhile(fit_id):
        rating = NewRating(user="new", item="a", rating=5)
        store(fitted.app.state.database, [Submission(RATINGS, [rating])])
        return await get_fit(fit_id)

    with monkeypatch.context() as patch:
        patch.setattr(active, "get", rate_meanwhile)
        listed(fitted, "new")
    fitted.delete("/users/new")
    assert listed(fitted, "new") == listed(fitted, "stranger")


def test_an_empty_list_of_candidates_allows_nothing(client):
    rate(client, "bob", {"a": 2, "b": 1})
    assert ids(post(client, "/recommend")) == listed(client, item=["a", "b"]) == ["a", "b"]
    assert ids(post(client, "/recommend", item=[])) == listed(client, item="") == []
    assert ids(post(client, "/recommend?item=a", item=[])) == []
    assert ids(post(client, "/recommend?item=b")) == ["b"]
    assert post(client, "/ask", item=[])["questions"] == []


def test_a_common_dislike_is_not_popular(client):
    for user in "vwxyz":
        rate(client, user, {"disliked": 0} | ({"liked": 1} if user in "xyz" else {}))
    assert listed(client) == ["liked", "disliked"]


def test_a_token_cannot_tell_a_hidden_item_from_an_unknown_one(fitted):
    post(fitted, "/items", items=[{"item": "h", "hidden": True}])
    ann = token_for(fitted, "ann")
    for path in "/similar/{}", "/compare/ann?a={}&b=a", "/compare/ann?a=a&b={}":
        assert fitted.get(path.format("h")).is_success  # and is now cached
        for item in "hz":
            reply = fitted.get(path.format(item), headers=ann)
            assert problem(reply, 404) == f"there is no item {item!r}"
    for path in "/recommend", "/ask":
        bodies = [{"comparisons": [{"winner": item, "loser": "a"}]} for item in "hz"]
        hidden, unknown = (fitted.post(path, json=body, headers=ann) for body in bodies)
        assert hidden.is_success
        assert hidden.json() == unknown.json()


def test_what_was_overruled_is_paged(client):
    prefer(client, "ann", "ab", "cd", "ef", "ba", "dc", "fe")
    everything = get(client, "/preferences/ann")["overruled"]
    page = get(client, "/preferences/ann", n=1, offset=1)
    assert (page["total_overruled"], page["overruled"]) == (3, [everything[1]])
