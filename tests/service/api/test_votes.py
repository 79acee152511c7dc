import random
from collections import Counter

import pytest

from mallows_service.schemas.kinds import COMPARISONS, KINDS
from mallows_service.storage.writing import Submission, store
from tests.helpers.calls import get, post, prefer, problem, rate, token_for
from tests.helpers.sample_files import exported, json_lines, load, stored

A_OVER_B = {"winner": "a", "loser": "b"}


def total(client):
    return get(client, "/comparisons")["total"]


@pytest.mark.parametrize("user", ["ann", None])
@pytest.mark.parametrize("when", [None, 5, "2999-01-01"])
@pytest.mark.sqlite_only
def test_every_vote_is_kept_and_none_is_kept_twice(client, user, when):
    votes = ["ab"] * 9 + ["ba", "ab"]
    assert [prefer(client, user, *votes, timestamp=when)["stored"] for _ in range(2)] == [11, 0]
    assert prefer(client, user, "ab", tie=True, timestamp=when)["stored"] == 1
    rows = get(client, "/comparisons")["comparisons"]
    assert {row["user"] for row in rows} == {user or ""}
    found = Counter((row["winner"], row["tie"]) for row in rows)
    assert found == {("a", False): 10, ("b", False): 1, ("a", True): 1}


def test_lone_votes_count_unless_they_repeat_a_voters_own(client):
    assert [prefer(client, "ann", "ab")["stored"] for _ in range(3)] == [1, 0, 0]
    assert [prefer(client, "ann", "ab", timestamp=at)["stored"] for at in (1, 2, 2)] == [1, 1, 0]
    assert [post(client, "/comparisons", comparisons=[A_OVER_B])["stored"] for _ in "12"] == [1, 1]
    batches = [("ab", "bc"), ("ab", "ca"), ("ab", "bc")]
    assert [prefer(client, None, *batch)["stored"] for batch in batches] == [2, 2, 0]
    assert (total(client), get(client, "/admin/stats")["users"]) == (9, 1)


@pytest.mark.sqlite_only
def test_a_repeat_overrules_ratings_that_came_between(client):
    prefer(client, "ann", "ab")
    rate(client, "ann", {"a": 1, "b": 5})
    prefer(client, "ann", "ab")
    assert get(client, "/preferences/ann")["preferences"] == [A_OVER_B]
    assert total(client) == 1


@pytest.mark.sqlite_only
def test_votes_with_no_voter_have_no_limit_and_are_closed_to_tokens(environment, request):
    environment["MALLOWS_MAX_USER_PREFERENCES"] = "2"
    client = request.getfixturevalue("client")
    assert load(client.app.state.database, json_lines(*[A_OVER_B] * 50), kind="comparisons").stored
    prefer(client, "ann", "ab")
    token = token_for(client, "ann")
    problem(client.post("/comparisons", json={"comparisons": [A_OVER_B]}, headers=token), 403)
    problem(client.delete("/comparisons?voterless=true", headers=token), 403)
    for query in "", "user=", "user=ann&voterless=true":
        problem(client.delete(f"/comparisons?{query}"), 422)
    assert client.delete("/comparisons?voterless=true").json() == {"removed": 50}
    assert total(client) == 1


@pytest.mark.parametrize("kind", ["comparisons", "events"])
def test_any_file_changes_nothing_the_second_time(database, kind):
    rng = random.Random(0)
    for turn in range(8):
        rows = []
        for _ in range([30, 1, 700, 5][turn % 4]):
            a, b = rng.sample("pqr", 2)
            said = {"item": a, "type": b} if kind == "events" else {"winner": a, "loser": b}
            user = rng.choice(["u", "v", "w" if kind == "events" else None])
            when = rng.choice([None, 10**9, 10**9 + rng.randrange(2000), 4 * 10**9])
            rows.append({"user": user, "timestamp": when} | said)
        load(database, json_lines(*rows), kind=kind)
        before = exported(database)
        again = load(database, json_lines(*rows), kind=kind)
        assert (again.stored, again.replaced, exported(database)) == (0, 0, before)


@pytest.mark.sqlite_only
def test_requests_that_share_a_transaction_fare_as_they_would_alone(database):
    rng = random.Random(1)

    def submissions(prefix):
        rng.seed(1)
        for _ in range(60):
            kind, (a, b) = rng.choice(list(KINDS.values())), rng.sample("pqr", 2)
            cells = {"item": a, "rating": 1.0, "winner": a, "loser": b, "items": [a, b]}
            cells |= {"user": prefix + rng.choice("123"), "timestamp": rng.randrange(3)}
            row = kind.new(**{name: cells[name] for name in kind.columns if name in cells})
            yield Submission(kind, [row] * rng.randrange(3))

    together = store(database, list(submissions("u")))
    assert together == [store(database, [one])[0] for one in submissions("v")]
    votes = stored(database, "comparisons", *COMPARISONS.columns)
    assert [v[1:] for v in votes if "u" in v[0]] == [v[1:] for v in votes if "v" in v[0]] != []
