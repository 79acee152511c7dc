import gzip
import json
import re
import tracemalloc

import pytest

from mallows_service.schemas import limits
from tests.helpers.calls import get, post, problem, token_for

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


def test_gzip_counts_only_if_it_is_whole_and_may_have_several_members(client):
    body = json.dumps({"ratings": [ROW]}).encode()
    packed = gzip.compress(body)
    wrong_sum = packed[:-8] + bytes(4) + packed[-4:]
    for damaged in *(packed[:end] for end in range(1, len(packed))), wrong_sum, packed + b"more":
        assert "gzip" in problem(client.post("/ratings", content=damaged, headers=GZIP), 400)
    members = gzip.compress(body[:10]) + gzip.compress(body[10:])
    assert client.post("/ratings", content=members, headers=GZIP).json()["stored"] == 1


def test_a_token_may_send_only_a_small_body(client):
    post(client, "/items", items=[{"item": "i"}])
    padded = json.dumps({"ratings": [ROW]}).encode().ljust(limits.MAX_TOKEN_BODY_BYTES + 1)
    token = token_for(client, "u")
    for content, headers in (padded, token), (gzip.compress(padded), token | GZIP):
        assert "token" in problem(client.post("/ratings", content=content, headers=headers), 413)
    assert client.post("/ratings", content=padded[:-1], headers=token).is_success
    assert client.post("/ratings", content=padded).is_success


def test_every_route_refuses_a_parameter_that_it_would_ignore(client):
    for path, operations in get(client, "/openapi.json")["paths"].items():
        for method in operations:
            reply = client.request(method, re.sub(r"{.*}", "1", path), params={"max_price": 2})
            assert problem(reply, 422).startswith("max_price: is not a known parameter"), path
    assert "exclude" in problem(client.get("/recommend/u?exlude=1"), 422)
    for url in "/recommend/u?n=1&n=2", "/recommend/-?id=u&id=v", "/ratings?user=u&user=v":
        assert "only once" in problem(client.get(url), 422)
    assert client.get("/recommend/u?tag=a&tag=b&item=1&item=2").is_success
    assert client.get("/dashboard?from=a-bookmark").is_success


def test_an_id_in_the_query_needs_the_placeholder_and_is_checked_like_any(client):
    assert "'-'" in problem(client.delete("/users/ann?id=bob"), 422)
    assert problem(client.get("/recommend/-?id="), 422).startswith("user: ")
    assert get(client, "/recommend/-", n=1)["user"] == "-"


def test_allow_names_every_method_of_a_path(client):
    for path, operations in get(client, "/openapi.json")["paths"].items():
        reply = client.put(re.sub(r"{.*}", "1", path))
        problem(reply, 405)
        assert set(reply.headers["allow"].lower().split(", ")) - {"head"} == set(operations), path
    assert client.put("/dashboard/main.js").headers["allow"] == "GET, HEAD"


def test_times_mean_what_they_do_in_files(client):
    def send(time):
        return client.post("/ratings", json={"ratings": [ROW | {"timestamp": time}]})

    seconds = 1_706_140_800
    for time in "20240125", "2024-01-25t01:00+01:00", seconds, str(seconds), seconds * 1000:
        assert send(time).is_success
        assert get(client, "/ratings")["ratings"][0]["timestamp"] == "2024-01-25T00:00:00Z"
        client.delete("/users/u")
    for time in "25/1/2024", "2024-13-01", "", "nan", True, [1]:
        assert "timestamp" in problem(send(time), 422)
