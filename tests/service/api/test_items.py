import pytest

from mallows_service.serving.store_view import StoreView
from tests.helpers.calls import get, ids, post, prefer, problem, rank, rate


def test_fields_that_are_left_out_keep_their_values(client):
    attributes = {"z": [1, "\0", None], "a": {"big": 10**30}}
    first = {"item": "a/b", "title": "Été", "hidden": True, "attributes": attributes}
    assert post(client, "/items", items=[first, {"item": 7}])["stored"] == 2
    assert (
        post(client, "/items", items=[{"item": "a/b", "tags": [1]}, {"item": "7"}])["stored"] == 1
    )
    rate(client, "ann", {"a/b": 1})
    assert get(client, "/items", "a/b") == first | {"tags": ["1"]}
    problem(client.get("/items/007"), 404)


@pytest.mark.sqlite_only
def test_search_ignores_case_accents_and_word_order(client):
    titles = ["Lone Star", "Mustard", "Star Wars: A New Hope", "Star Wars", "Amélie", "100%_"]
    post(client, "/items", items=[{"item": i, "title": t} for i, t in enumerate(titles)])
    post(client, "/items", items=[{"item": 2, "tags": ["a", "b"]}, {"item": 3, "tags": ["a"]}])
    assert ids(get(client, "/items", q="STAR")) == ["3", "2", "0", "1"]
    assert ids(get(client, "/items", q="hope  wars")) == ["2"]
    assert ids(get(client, "/items", q="amelie")) == ids(get(client, "/items", q="AMÉL")) == ["4"]
    assert ids(get(client, "/items", q="%")) == ["5"]
    assert ids(get(client, "/items", q="1")) == ["1", "5"]
    assert ids(get(client, "/items", tag=["a", "b"])) == ["2"]
    page = get(client, "/items", q="star", n=1, offset=1)
    assert (ids(page), page["total"]) == (["2"], 4)


def test_a_deleted_item_takes_with_it_what_was_said_of_it(client):
    rate(client, "ann", {"a": 1, "b": 2})
    prefer(client, "ann", "ab", "ca", "bc")
    rank(client, "bob", "bac", top=True)
    rank(client, "cy", "a")
    assert client.delete("/items/a").json() == {"removed": 5}
    problem(client.delete("/items/a"), 404)
    assert get(client, "/rankings")["rankings"][0]["items"] == ["b", None, "c"]
    stats = get(client, "/admin/stats")
    assert [stats[name] for name in ("users", "ratings", "comparisons", "rankings")] == [2, 1, 1, 1]
    post(client, "/items", items=[{"item": "a"}])
    assert get(client, "/ratings", item="a")["total"] == 0


def test_a_catalogue_that_followed_changes_equals_a_fresh_one(client, database):
    def entries(view):
        catalogue = view.catalogue()
        return [catalogue.entries[at] for at in catalogue.search("")]

    following = StoreView(database)
    for change in [
        lambda: rate(client, "ann", dict.fromkeys("cab", 1)),
        lambda: post(client, "/items", items=[{"item": "c", "hidden": True}, {"item": "d"}]),
        lambda: (client.delete("/items/a"), rate(client, "ann", {"e": 1, "a": 1})),
        lambda: client.delete("/items/a"),
    ]:
        before = entries(following)
        change()
        assert before != entries(following) == entries(StoreView(database))


def test_items_that_are_sent_again_leave_the_catalogues_version(client, database):
    def version_after(title):
        post(client, "/items", items=[{"item": "a", "title": title}])
        return StoreView(database).catalogue().version

    assert version_after("Old") == version_after("Old") < version_after("New")
