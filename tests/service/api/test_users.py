import json

import pytest

from mallows_service.storage.counts import total_rows
from tests.helpers.calls import get, pick, post, prefer, problem, rank, rate, token_for
from tests.helpers.sample_files import exported, stored


def merge(client, source, into, **options):
    return client.post("/merges", json={"from": source, "into": into}, **options)


def test_users_are_listed_with_their_counts_and_searched(client):
    for user in "xann", "Anna", "ann", "50%", "a_n":
        rate(client, user, {"a": 1, "b": 2})
    pick(client, "ann", "abc")
    prefer(client, None, "ab")

    def found(**query):
        page = get(client, "/users", **query)
        return [user["user"] for user in page["users"]], page["total"]

    assert found() == (["50%", "Anna", "a_n", "ann", "xann"], 5)
    assert found(n=2, offset=1) == (["Anna", "a_n"], 5)
    assert found(q=" ann ") == (["ann", "Anna", "xann"], 3)
    assert [found(q=q)[0] for q in ("%", "a_", "NN x", "\\")] == [["50%"], ["a_n"], ["xann"], []]
    assert get(client, "/users", q="ann", n=1)["users"] == [
        {"user": "ann", "ratings": 2, "comparisons": 0, "rankings": 0, "events": 3}
    ]


def test_a_merge_moves_everything_and_the_newest_wins(client, database):
    rate(client, "ann", {"a": 1}, timestamp=1e9)
    rate(client, "ann", {"b": 1})
    rank(client, "ann", "ab", timestamp=1e9)
    pick(client, "ann", "a", timestamp=1e9)
    rate(client, "guest", {"a": 2, "b": 2, "c": 2}, timestamp=1.1e9)
    rank(client, "guest", ["c", None, ["a", "b"]], top=True)
    prefer(client, "guest", "ab", "ab")
    pick(client, "guest", "ab", timestamp=1e9)

    assert merge(client, "guest", "ann").json() == {"moved": 8, "stored": 6}
    assert stored(database, "ratings", "item", "rating") == [("a", 2), ("b", 1), ("c", 2)]
    assert stored(database, "rankings", "items", "top") == [(["c", None, ["a", "b"]], True)]
    assert get(client, "/users")["users"] == [
        {"user": "ann", "ratings": 3, "comparisons": 2, "rankings": 1, "events": 2}
    ]
    with database.read() as connection:
        assert total_rows(connection) == 8
    assert merge(client, "guest", "new").json() == {"moved": 0, "stored": 0}
    assert get(client, "/users")["total"] == 1


def test_a_merge_that_is_refused_changes_nothing(environment, request):
    environment["MALLOWS_MAX_USER_PREFERENCES"] = "2"
    client, database = map(request.getfixturevalue, ("client", "database"))
    rate(client, "guest", {"a": 1})
    prefer(client, "guest", "ab", "bc")
    prefer(client, "ann", "cd")
    before = exported(database)
    assert "more than 2 comparisons" in problem(merge(client, "guest", "ann"), 422)
    assert "same user" in problem(merge(client, "ann", "ann"), 422)
    for user in "guest", "ann":
        problem(merge(client, "guest", "ann", headers=token_for(client, user)), 403)
    assert exported(database) == before


def test_a_patch_changes_only_the_attributes_that_it_names(client):
    def patch(*changes, **fields):
        items = [{"item": "a", "attributes": attributes} | fields for attributes in changes]
        return client.patch("/items", json={"items": items})

    post(client, "/items", items=[{"item": "a", "title": "A", "attributes": {"price": 2, "x": 1}}])
    assert patch({"stock": 1}, {"x": None, "y": None}, tags=["t"]).json()["stored"] == 1
    assert patch({"stock": 1}).json()["stored"] == 0
    assert patch({"big": "x" * 20_000}).is_success
    assert "item 'a': attributes may take" in problem(patch({"more": "x" * 20_000}), 422)
    patch({"big": None})
    item = get(client, "/items/a")
    assert (item["title"], item["tags"], item["attributes"]) == (
        "A",
        ["t"],
        {"price": 2, "stock": 1},
    )


@pytest.mark.sqlite_only
def test_the_commands_do_the_same(client, command):
    rate(client, "guest", {"a": 1})
    assert json.loads(command("merge", "guest", "ann", "--json"))["moved"] == 1
    assert json.loads(command("users", "an", "--json")) == get(client, "/users")
    assert "ann" in command("users")
    command("patch", "a", "stock=3", "brand=acme", "code=007")
    command("patch", "a", "brand=null")
    assert get(client, "/items/a")["attributes"] == {"stock": 3, "code": "007"}
