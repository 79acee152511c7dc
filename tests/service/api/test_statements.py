import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mallows_service.schemas.kinds import KINDS
from mallows_service.storage.counts import total_rows
from tests.helpers.calls import get, pick, post, prefer, problem, rank, rate, token_for


def stored(client, **query):
    rows = get(client, "/ratings", n=10_000, **query)["ratings"]
    return {(row["user"], row["item"]): row["rating"] for row in rows}


def test_the_newest_rating_wins_however_rows_are_batched(client):
    generator, expected = random.Random(0), {}
    for _ in range(20):
        rows = [
            {
                "user": generator.choice("ab"),
                "item": generator.choice("xyz"),
                "rating": generator.uniform(-1, 1) * 10.0 ** generator.randint(-300, 300),
                "timestamp": generator.randint(0, 30),
            }
            for _ in range(generator.randint(0, 8))
        ]
        post(client, "/ratings", ratings=rows)
        for row in rows:
            pair = row["user"], row["item"]
            if row["timestamp"] >= expected.get(pair, row)["timestamp"]:
                expected[pair] = row
        assert stored(client) == {pair: row["rating"] for pair, row in expected.items()}


def test_the_reply_says_what_was_not_stored(client):
    assert rate(client, "ann", {"a": 1, "b": 2}, timestamp=50) == {"received": 2, "stored": 2}
    assert rate(client, "ann", {"a": 1, "b": 3}, timestamp=50) == {"received": 2, "stored": 1}
    assert rate(client, "ann", {"a": 5}, timestamp="1970-01-01T01:00:49+01:00")["stored"] == 0
    assert get(client, "/admin/stats")["changes"] == 3
    assert get(client, "/ratings")["ratings"][0]["timestamp"] == "1970-01-01T00:00:50Z"


def test_ids_stay_text(client):
    names = ["007", "7.0", "a/b", " a ", "A", "a", "null", "%2F", "\\", '"', "{x}", "é😀" * 127]
    post(client, "/ratings", ratings=[{"user": n, "item": n, "rating": 1} for n in [*names, 7]])
    assert set(stored(client)) == {(name, name) for name in [*names, "7"]}
    for name in names:
        assert stored(client, user=name) == stored(client, item=name) == {(name, name): 1}


@pytest.mark.sqlite_only
def test_a_bad_row_is_named_and_nothing_is_stored(client):
    good = '{"user": "a", "item": "b", "rating": 1'
    for fault, cause in {
        '"rating": NaN': "ratings[1].rating: Input should be a finite number",
        '"rating": 1e999': "ratings[1].rating: Input should be a finite number",
        '"rating": true': "ratings[1].rating",
        '"user": ""': "ratings[1].user",
        '"user": 1.5': "ratings[1].user",
        '"user": true': "ratings[1].user",
        '"user": "a\\u0000"': "ratings[1].user: must not contain control characters",
        '"user": "a\\n"': "ratings[1].user: must not contain control characters",
        '"item": "\\ud800"': "not valid JSON",
        f'"item": "{"x" * 256}"': "at most 255 characters",
        '"timestamp": "yesterday"': "ratings[1].timestamp",
        '"timestamp": 1e300': "ratings[1].timestamp",
        '"timestamp": "0001-01-01T00:00:00+23:00"': "between the years",
        '"score": 1': "ratings[1].score: is not a known field",
    }.items():
        reply = client.post("/ratings", content=f'{{"ratings": [{good}}}, {good}, {fault}}}]}}')
        assert cause in problem(reply, 422)
    assert not any(get(client, "/admin/stats").values())


@pytest.mark.sqlite_only
def test_impossible_lists_and_comparisons_are_refused(client):
    for items, cause in [
        (["a", "a"], "twice"),
        (["a", None], "top=true"),
        ([["a", "b"], "a"], "twice"),
        ([[]], "at least 1"),
        ([], "at least 1"),
    ]:
        reply = client.post("/rankings", json={"rankings": [{"user": "u", "items": items}]})
        assert cause in problem(reply, 422)
    rows = [{"user": "u", "winner": "7", "loser": 7}]
    assert "same item" in problem(client.post("/comparisons", json={"comparisons": rows}), 422)


def test_pages_cover_everything_once(client):
    for user in "abc":
        rate(client, user, dict.fromkeys("vwxyz", 1))
    pages = [get(client, "/ratings", n=4, offset=offset) for offset in range(0, 20, 4)]
    assert {page["total"] for page in pages} == {15}
    assert [row for page in pages for row in page["ratings"]] == get(client, "/ratings")["ratings"]


def test_a_user_has_one_ranking_the_newest(client):
    rank(client, "ann", "abc", timestamp=10)
    rank(client, "ann", ["d", None, "a"], top=True, timestamp=20)
    assert rank(client, "ann", "xy", timestamp=15)["stored"] == 0
    rank(client, "bob", "bc")
    (ranking,) = get(client, "/rankings", item="a")["rankings"]
    assert (ranking["user"], ranking["items"], ranking["top"]) == ("ann", ["d", None, "a"], True)


@pytest.mark.sqlite_only
def test_a_list_within_a_ranking_is_a_tier(client):
    tiers = [["a", "b"], None, "c", ["d", "e"]]
    assert rank(client, "ann", tiers, top=True, timestamp=1)["stored"] == 1
    assert rank(client, "ann", [["b", "a"], *tiers[1:]], top=True, timestamp=1)["stored"] == 0
    assert get(client, "/rankings")["rankings"][0]["items"] == tiers
    rank(client, "bob", [["a", "b"], "c"])
    assert get(client, "/preferences/bob")["total"] == 2


@pytest.mark.sqlite_only
def test_a_time_in_the_future_is_taken_as_now(client):
    for sent in 1, 0:
        assert rate(client, "ann", {"a": 1}, timestamp="2999-01-01")["stored"] == sent
        assert rank(client, "ann", "ab", timestamp="2999-01-01")["stored"] == sent
    assert rate(client, "ann", {"a": 2})["stored"] == 1
    assert rank(client, "ann", "ba", timestamp=time.time())["stored"] == 1
    assert stored(client) == {("ann", "a"): 2}


@pytest.mark.sqlite_only
def test_a_token_sends_few_rows_at_a_time(client):
    rate(client, "bob", dict.fromkeys(range(1001), 1))
    rows, token = [{"user": "ann", "item": n} for n in range(1001)], token_for(client, "ann")
    for kind, sent in ("events", rows), ("rankings", [{"user": "ann", "items": [*range(1001)]}]):
        reply = client.post(f"/{kind}", json={kind: sent}, headers=token)
        assert "at most 1000" in problem(reply, 422)
    assert client.post("/events", json={"events": rows[1:]}, headers=token).is_success


def test_removal_takes_only_what_is_named(client, database):
    for user in "ann", "bob":
        rate(client, user, {"a": 1, "b": 2})
        prefer(client, user, "ab", "ba", "bc")
        rank(client, user, "abc")
        pick(client, user, "ab")
    assert "user" in problem(client.delete("/ratings?item=a"), 422)
    assert "itme" in problem(client.delete("/ratings?user=ann&itme=a"), 422)
    assert client.delete("/ratings?user=ann&item=a").json() == {"removed": 1}
    assert client.delete("/comparisons?user=ann&item=a").json() == {"removed": 2}
    assert client.delete("/rankings?user=ann&item=b").json() == {"removed": 1}
    assert client.delete("/events?user=ann&item=a").json() == {"removed": 1}
    assert get(client, "/rankings", user="ann")["rankings"][0]["items"] == ["a", "c"]
    assert client.delete("/users/ann").json() == {"removed": 4}
    assert client.delete("/users/ann").json() == {"removed": 0}
    stats = get(client, "/admin/stats")
    assert [stats[name] for name in ("users", *KINDS)] == [1, 2, 3, 1, 2]
    for item, rows_left in ("a", 4), ("b", 1), ("c", 0):
        client.delete(f"/items/{item}")
        with database.read() as connection:
            assert total_rows(connection) == rows_left
    assert get(client, "/admin/stats")["users"] == 0


def test_writers_at_once_lose_nothing_and_fail_alone(environment, request):
    environment["MALLOWS_MAX_USER_PREFERENCES"] = "200"
    client = request.getfixturevalue("client")
    rate(client, "full", dict.fromkeys(map(str, range(200)), 1))

    def write(number):
        items = random.Random(number).sample(range(200, 350), 150 if number % 8 == 1 else 1)
        user = "full" if number % 8 == 0 else f"user {number}"
        rows = [{"user": user, "item": item, "rating": 1} for item in items]
        return client.post("/ratings", json={"ratings": rows})

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(write, range(64)))
    assert all("'full' would have more than 200" in problem(r, 422) for r in replies[::8])
    assert get(client, "/admin/stats")["ratings"] == 200 + 8 * 150 + 48


def test_a_restated_comparison_is_newer_than_those_before_it_in_the_request(client):
    prefer(client, "ann", "ab")
    assert prefer(client, "ann", "ba", "ab")["stored"] == 2
    assert get(client, "/preferences/ann")["preferences"] == [{"winner": "a", "loser": "b"}]


def test_a_timed_ranking_that_is_sent_again_changes_nothing(client):
    sent = [rank(client, "ann", items, timestamp=5)["stored"] for items in ("ab", "ab", "ba")]
    assert sent == [1, 0, 1]
    assert get(client, "/admin/stats")["changes"] == 2
