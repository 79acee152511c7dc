import gzip
import json
import tracemalloc

import pytest

from mallows_service.schemas import limits
from tests.helpers.calls import get, problem

pytestmark = pytest.mark.sqlite_only

GZIP = {"Content-Encoding": "gzip"}
ROW = {"user": "u", "item": "i", "rating": 1}


@pytest.fixture
def small(environment, request):
    environment.update(MALLOWS_MAX_BODY_MB="0.1", MALLOWS_MAX_USER_PREFERENCES="2")
    return request.getfixturevalue("client")


def test_a_large_body_is_refused_however_it_is_sent(small):
    padded = json.dumps({"ratings": [ROW]}).encode() + b" " * 100_000
    for content, headers in (padded, {}), (iter([padded]), {}), (gzip.compress(padded), GZIP):
        assert "MAX_BODY_MB" in problem(
            small.post("/ratings", content=content, headers=headers), 413
        )
    assert small.post("/ratings", content=gzip.compress(padded[:100_000]), headers=GZIP).is_success


def test_a_compressed_body_is_never_inflated_past_the_limit(small):
    packed = gzip.compress(b" " * 50_000_000, 9)
    tracemalloc.start()
    reply = small.post("/ratings", content=packed, headers=GZIP)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    problem(reply, 413)
    assert peak < 10_000_000


def test_a_users_preferences_are_limited_in_every_form(small):
    pairs = [{"user": "u", "winner": item, "loser": "z"} for item in "abc"]
    for path, body in [
        ("/ratings", {"ratings": [ROW | {"item": item} for item in "abc"]}),
        ("/comparisons", {"comparisons": pairs}),
        ("/rankings", {"rankings": [{"user": "u", "items": list("abc")}]}),
        ("/recommend", {"comparisons": pairs}),
    ]:
        assert "MALLOWS_MAX_USER_PREFERENCES" in problem(small.post(path, json=body), 422)
    assert get(small, "/admin/stats")["items"] == 0


def test_input_past_a_fixed_limit_is_refused(client):
    def item(**fields):
        return {"items": [{"item": "i", **fields}]}

    nested = json.loads('{"a":' * 17 + "1" + "}" * 17)
    for path, body, cause in [
        ("/ratings", {"ratings": [ROW] * (limits.MAX_BATCH + 1)}, "at most 100000"),
        ("/rankings", {"rankings": [{"user": "u", "items": list(range(50_001))}]}, "at most"),
        ("/items", item(title="x" * 2001), "items[0].title"),
        ("/items", item(title="\0"), "items[0].title"),
        ("/items", item(tags=list(range(201))), "items[0].tags"),
        ("/items", item(attributes=nested), "nest at most 16"),
        ("/items", item(attributes={"a": "x" * 40_000}), "at most 32768 bytes"),
        ("/recommend", {"users": list(range(51))}, "users"),
        ("/recommend", {"exclude": list(range(10_001))}, "exclude"),
        ("/recommend", dict.fromkeys(map(str, range(20_000)), 1), "20000 invalid fields"),
        ("/tokens", {"user": "u", "expires_in": 10**9}, "expires_in"),
    ]:
        assert cause in problem(client.post(path, json=body), 422)
    for query in "n=10001", "n=0", "offset=-1", "interest=nan", "interest=2", "top=0", "tag=%00":
        assert query.split("=")[0] in problem(client.get(f"/recommend/u?{query}"), 422)
    for user in "", "%00", "u%0A", "a%0Ab", "x" * 256:
        assert problem(client.get(f"/recommend/{user}"), 422).startswith("user: ")


def test_a_body_that_is_not_json_is_refused(client):
    for content, headers, status in [
        (b"", {}, 422),
        (b"null", {}, 422),
        (b'{"ratings": [', {}, 422),
        (b"\xff\xfe", {}, 422),
        (b"[" * 100_000, {}, 422),
        (b"[" + b"{}," * limits.MAX_JSON_VALUES + b"{}]", {}, 413),
        (b'{"ratings": [{"user": ' + b"9" * 5000 + b"}]}", {}, 422),
        (b"plain", GZIP, 400),
        (b"{}", {"Content-Encoding": "br"}, 415),
    ]:
        problem(client.post("/ratings", content=content, headers=headers), status)
    content = b'{"items": [{"item": "i", "attributes": {"a": [NaN]}}]}'
    assert "finite" in problem(client.post("/items", content=content), 422)


def test_json_is_read_whatever_type_curl_gave_it(client):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert client.post("/ratings", content=json.dumps({"ratings": [ROW]}), headers=form).is_success
