"""The Python client against a real server."""

import io
import itertools
import subprocess
import sys
from typing import is_typeddict

import httpx
import numpy as np
import pytest
from pydantic import ValidationError

from mallows import FitOptions
from mallows_service.client import ApiError, Client, connection, options
from mallows_service.schemas import list_options
from mallows_service.schemas.imports import ImportOptions
from mallows_service.schemas.items import NewItem
from mallows_service.schemas.statements import NewEvent
from tests.conftest import ADMIN_KEY, API_KEY
from tests.helpers.nginx import USUAL, nginx
from tests.helpers.site import MOVIES

pytestmark = pytest.mark.sqlite_only

AWKWARD_IDS = [
    *("https://idp.example/u/1", "..", ".", "//", "a/../b", "a/", "/a", "%2F", "-"),
    *("007", " a ", "a\\b;c", "%41 ?x=1&id=2#é+"),
]


def items_of(reply):
    return [entry.item for entry in reply.items]


def test_it_imports_nothing_of_the_server():
    code = "import sys, mallows_service.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "httpx" in loaded
    assert not {"fastapi", "starlette", "sqlalchemy", "numba", "numpy"}.intersection(loaded)


def test_it_keeps_up_with_the_api(site):
    for operations in site.admin.http.get("/openapi.json").json()["paths"].values():
        for operation in operations.values():
            assert operation["tags"] == ["operations"] or hasattr(Client, operation["operationId"])
    for name in vars(options).keys() & vars(list_options).keys():
        if is_typeddict(keywords := getattr(options, name)):
            assert set(keywords.__annotations__) == set(getattr(list_options, name).model_fields)


def test_any_id_survives_nginx(site):
    site.stock()
    site.fit()
    with nginx(USUAL, site.url) as url, Client(url, ADMIN_KEY, timeout=None) as api:
        for label in AWKWARD_IDS:
            assert api.add_ratings([{"user": label, "item": label, "rating": 3}]).stored == 1
            api.add_items([NewItem(item=label, title="Title", tags=["tag"])])
            api.add_items([NewItem(item=label, hidden=True)])
            assert (api.get_item(label).item, api.get_item(label).title) == (label, "Title")
            assert items_of(api.list_items("title", tag=["tag"])) == [label]
            assert api.get_similar(label, item=["1"]).item == label
            with Client(url, api.create_token(label).token, timeout=None) as own:
                assert own.recommend(label).user == own.get_ranking(label).user == label
                assert own.ask(label, n=1).user == own.compare(label, "1", "50").user == label

            api.add_comparisons([{"user": label, "winner": "x", "loser": "y"}])
            api.add_rankings([{"user": label, "items": ["y", "z"]}])
            assert api.get_preferences(label, n=1).total == 3
            assert api.list_ratings(user=label).ratings[0].rating == 3
            assert api.list_comparisons(item="x").comparisons[0].user == label
            assert api.list_rankings().rankings[0].items == ["y", "z"]
            assert api.delete_ratings(label, "x").removed == 0
            assert api.delete_comparisons(label).removed == 1
            assert api.delete_rankings(label, "z").removed == 1
            assert api.add_events([{"user": label, "item": label}]).stored == 1
            assert api.list_events(user=label).events[0].item == label
            assert api.delete_events(label, label).removed == 1
            assert api.delete_item(label).removed == api.delete_user(label).removed == 1


def test_lists(site):
    site.stock()
    site.fit()
    api = site.admin
    ratings = [
        row.model_dump(include={"item", "rating"}) for row in api.list_ratings(user="10").ratings
    ]
    reply = api.recommend("10", interest=0)
    assert (reply.source, len(reply.items)) == ("posterior", 3)
    assert api.recommend_for(ratings=ratings, interest=0).items == reply.items
    assert api.ask_for(ratings=ratings, n=2).questions == api.ask("10", n=2).questions
    assert (
        items_of(api.recommend("10", interest=0, exclude=items_of(reply)[:2]))
        == items_of(reply)[2:]
    )
    assert api.recommend_for(users=["10", "new"]).user is None
    assert items_of(api.get_ranking("10", item=["1", "318"])) == ["318", "1"]
    assert api.compare("10", "318", "1").probability > 0.5
    assert set(items_of(api.get_consensus().clusters[0])) == set(MOVIES)
    assert api.get_similar("318", n=2).item == "318"


def test_a_shop(site):
    api, odd_title = site.admin, "a cup\u2028of tea"
    api.add_items(
        {"item": item, "title": odd_title, "attributes": {"price": price, "kind": item[0]}}
        for item, price in {"tea": 1, "toast": 2, "milk": 3}.items()
    )
    api.change_items([{"item": "milk", "attributes": {"price": None, "stock": 4}}])
    assert api.get_item("milk").attributes == {"kind": "m", "stock": 4}
    api.add_events({"user": user, "item": "toast", "type": "view"} for user in ("a", "b", "c"))
    api.add_events([{"user": "visitor", "item": "tea"}])
    assert api.merge_users("visitor", into="ann").moved == 1
    assert [(user.user, user.events) for user in api.list_users("nn").users] == [("ann", 1)]

    assert items_of(api.get_trending(where=["price<=2"], distinct="kind")) == ["toast"]
    cart = api.recommend_for(users=["ann"], events=[{"item": "toast"}], repeats=False, variety=0.5)
    assert items_of(cart) == items_of(api.recommend("ann", repeats=False, exclude=["toast"]))
    everybody = {reply.user: reply for reply in api.recommend_all(n=1)}
    assert everybody.keys() == {"a", "b", "c", "ann"}
    assert everybody["ann"].items[0].title == odd_title
    with pytest.raises(ApiError, match="where"):
        next(api.recommend_all(where=["cheap"]))


def test_a_retry_after_a_lost_reply_stores_nothing_twice(site, monkeypatch):
    monkeypatch.setattr(connection, "RETRY_SECONDS", 0)
    replies = itertools.cycle(["lost", "busy", "heard"])

    class Unreliable(httpx.HTTPTransport):
        def handle_request(self, request):
            (response := super().handle_request(request)).read()
            if (fate := next(replies)) == "lost":
                raise httpx.ReadTimeout("the reply is lost")
            return response if fate == "heard" else httpx.Response(504)

    event, vote = NewEvent(user="ann", item="tea"), {"winner": "tea", "loser": "milk"}
    with Client(site.url, API_KEY, retries=2, transport=Unreliable()) as api:
        for _ in range(2):
            api.add_events([event])
            api.add_comparisons([vote])
        api.add_comparisons([vote, vote | {"tie": True}])
    stats = site.admin.get_stats()
    assert (stats.events, stats.comparisons, event.timestamp) == (2, 4, None)
    assert site.admin.delete_comparisons(voterless=True).removed == 4


def test_imports_and_fits(site, tmp_path):
    api, file = site.admin, tmp_path / "likes.csv"
    file.write_text("user,item\nann,318\nbob,1\n")
    assert api.import_file(file, ImportOptions(likes=True)).stored == api.get_stats().events == 2
    file.write_text("user,item,rating\nann,318,5\nbob,1,good\n")
    with pytest.raises(ApiError) as refused:
        api.import_file(file)
    assert [row.line for row in refused.value.problem.bad_rows] == [3]
    site.stock()
    first, second = site.fit(), site.fit()
    assert api.activate_fit(first.id).pinned
    assert not api.release_fit(first.id).active
    assert len(api.get_fit_traces(second.id, points=10).traces["alpha"][0]) == 10
    assert set(np.load(io.BytesIO(api.get_fit_draws(second.id)))["items"]) == set(MOVIES)

    waiting = api.create_fit(FitOptions(seed=3))
    assert api.list_fits().fits[0].options == {"seed": 3}
    with pytest.raises(TimeoutError, match="queued"):
        api.wait_for_fit(waiting.id, timeout=0)
    api.cancel_fit(waiting.id)
    assert api.wait_for_fit(waiting.id).status == "cancelled"


def test_errors_name_their_cause(site):
    with Client(site.url, API_KEY) as api, Client(site.url, api.create_token("ann").token) as ann:
        with pytest.raises(ApiError, match=r"403 Forbidden: .* user 'ann'"):
            ann.recommend("bob")
        with pytest.raises(ApiError) as refused:
            ann.recommend("ann", n=0)
        assert (refused.value.status, refused.value.problem.errors[0].field) == (422, "n")
        with pytest.raises(TypeError, match="'tags'"):
            api.recommend("ann", tags=["Film"])
        with pytest.raises(ValidationError, match="rating"):
            api.add_ratings([{"user": "ann", "item": "tea"}])


def test_a_refusal_by_a_proxy():
    busy = httpx.Response(503, text="<h1>Busy</h1>", headers={"Retry-After": "2"})
    api = Client("http://127.0.0.1", API_KEY, transport=httpx.MockTransport(lambda _: busy))
    with api, pytest.raises(ApiError, match="Busy") as refused:
        api.get_stats()
    assert (refused.value.status, refused.value.retry_after) == (503, 2)


def test_an_empty_list_of_candidates_allows_nothing(site):
    api = site.admin
    api.add_items([NewItem(item="candidate")])
    assert api.recommend("nobody", tag=[], exclude=[]).items
    assert api.recommend("nobody", item=[]).items == api.recommend_for(item=[]).items == []
    assert api.get_ranking("nobody", item=[]).items == []
    api.delete_item("candidate")
