import logging
import re
import stat
import time

import jwt
import pytest

from mallows_service.errors import SetupError
from mallows_service.storage import keys
from mallows_service.storage.migrate import open_database
from tests.conftest import ADMIN_KEY, API_KEY
from tests.helpers.calls import bearer, get, ids, post, problem, rate, token_for

OPEN = {"/health/live", "/health/ready"}
FOR_KEYS = {"POST /items", "DELETE /items/{item}", "POST /tokens", "GET /metrics"}
CATALOGUE = {"GET /items", "GET /items/{item}", "GET /similar/{item}", "GET /consensus"}
ANONYMOUS = {"POST /ask"}
BODIES = {
    "/ratings": {"ratings": [{"user": "ann", "item": "a", "rating": 1}]},
    "/comparisons": {"comparisons": [{"user": "ann", "winner": "a", "loser": "b"}]},
    "/rankings": {"rankings": [{"user": "ann", "items": ["a"]}]},
    "/recommend": {"users": ["ann"]},
}


def who_may(method, path):
    if path in OPEN:
        return {"nobody", "wrong", "expired", "forged", "bob", "ann", "api", "admin"}
    if path.startswith("/admin"):
        return {"admin"}
    if f"{method} {path}" in FOR_KEYS:
        return {"api", "admin"}
    return {"ann", "api", "admin"} | (
        {"bob"} if f"{method} {path}" in CATALOGUE | ANONYMOUS else set()
    )


@pytest.mark.sqlite_only
def test_every_route_with_every_credential(client):
    rate(client, "cy", {"a": 1, "b": 2})
    invalid = {
        "nobody": {"Authorization": ""},
        "wrong": bearer(ADMIN_KEY + "x"),
        "expired": bearer(client.app.state.credentials.issue_token("ann", int(time.time()) - 1)),
        "forged": bearer(jwt.encode({"sub": "ann", "exp": 2**40}, None, "none")),
    }
    valid = {user: token_for(client, user) for user in ("ann", "bob")}
    valid |= {"api": bearer(API_KEY), "admin": bearer(ADMIN_KEY)}
    paths = get(client, "/openapi.json")["paths"]
    assert len(paths) > 20
    for path, operations in paths.items():
        url = re.sub(r"{.*}", "1", path.replace("{user}", "ann"))
        for method, operation in operations.items():
            names = {p["name"] for p in operation.get("parameters", ()) if p["in"] == "query"}
            query = dict.fromkeys(names & {"user", "a", "b"}, "ann")
            allowed = who_may(method.upper(), path)
            for who, headers in (invalid | valid).items():
                body = BODIES.get(path, []) if method == "post" else None
                reply = client.request(method, url, params=query, json=body, headers=headers)
                refusal = None if who in allowed else 401 if who in invalid else 403
                status = reply.status_code
                assert status < 500
                assert (status if status in (401, 403) else None) == refusal, (method, path, who)
            schemes = {"userToken": "ann", "apiKey": "api", "adminKey": "admin"}
            named = {schemes[name] for entry in operation.get("security", []) for name in entry}
            assert named == (set() if path in OPEN else allowed - {"bob"})


@pytest.mark.sqlite_only
def test_a_token_opens_nothing_of_another_user(client):
    rate(client, "ann", {"a": 1, "b": 2})
    bob = token_for(client, "bob")
    mixed = [{"user": user, "item": "a", "rating": 5} for user in ("bob", "ann")]
    problem(client.post("/ratings", json={"ratings": mixed}, headers=bob), 403)
    problem(client.post("/recommend", json={"users": ["bob", "ann"]}, headers=bob), 403)
    for url in "/ratings", "/ratings?item=a", "/preferences/-?id=ann", "/rankings":
        problem(client.get(url, headers=bob), 403)
    for url in "/ratings?user=bob&user=ann", "/preferences/bob?id=ann":
        problem(client.get(url, headers=bob), 422)
    problem(client.get("/preferences/bob%2F..%2Fann", headers=bob), 403)
    assert get(client, "/ratings")["total"] == 2


def test_a_token_creates_no_item_and_sees_no_hidden_one(client):
    post(client, "/items", items=[{"item": "a"}, {"item": "secret", "hidden": True}])
    bob = token_for(client, "bob")
    for path, row in {
        "ratings": {"item": "new", "rating": 1},
        "comparisons": {"winner": "a", "loser": "new"},
        "rankings": {"items": ["a", "new"]},
    }.items():
        reply = client.post(f"/{path}", json={path: [{"user": "bob", **row}]}, headers=bob)
        assert "'new' does not exist" in problem(reply, 403)
    assert ids(client.get("/items", headers=bob).json()) == ["a"]
    problem(client.get("/items/secret", headers=bob), 404)
    rows = [{"user": "bob", "item": "secret", "rating": 1}]
    problem(client.post("/ratings", json={"ratings": rows}, headers=bob), 403)
    assert get(client, "/admin/stats")["users"] == 0


def test_keys_are_generated_once_hashed_and_rotated(environment, request, caplog):
    caplog.set_level(logging.DEBUG)
    del environment["MALLOWS_ADMIN_KEY"], environment["MALLOWS_API_KEY"]
    client, database = map(request.getfixturevalue, ("client", "database"))
    first = keys.ensure_keys(database)
    assert stat.S_IMODE(keys.key_file(database.settings).stat().st_mode) == 0o600
    with database.read() as connection:
        assert not set(first.values()) & set(keys.read_secrets(connection).values())
    client.headers.update(bearer(first["api"]))
    token = token_for(client, "ann")

    new = keys.rotate_key(database, "api")
    keys.rotate_token_secret(database)
    deadline = time.monotonic() + 10
    while client.get("/items", headers=token).is_success:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    problem(client.get("/items"), 401)
    assert client.get("/items", headers=bearer(new)).is_success
    assert keys.ensure_keys(database) == first | {"api": new}
    assert not any(key in caplog.text for key in (new, *first.values()))


@pytest.mark.sqlite_only
def test_the_environment_replaces_a_key_and_another_host_keeps_it(database, settings, tmp_path):
    def start(**changes):
        with open_database(type(settings)(**dict(settings) | changes)) as other:
            return keys.ensure_keys(other)

    start()
    assert start(api_key="a-newer-key") == {"admin": ADMIN_KEY, "api": "a-newer-key"}
    url = f"sqlite:///{settings.data_dir}/mallows.db"
    assert start(data_dir=tmp_path / "b", database_url=url, api_key=None, admin_key=None) == {}
    with pytest.raises(SetupError, match="must differ"):
        start(api_key=ADMIN_KEY)


@pytest.mark.sqlite_only
def test_only_listed_origins_may_call_from_a_browser(environment, request):
    environment["MALLOWS_CORS_ORIGINS"] = "https://shop.example/, http://localhost:3000"
    client = request.getfixturevalue("client")

    def preflight(origin):
        asked = {"Method": "POST", "Headers": "authorization, content-type"}
        headers = {f"Access-Control-Request-{name}": value for name, value in asked.items()}
        return client.options("/ratings", headers={"Origin": origin, **headers})

    assert preflight("https://shop.example").is_success
    assert "access-control-allow-origin" not in preflight("https://other.example").headers
    refused = client.get("/items", headers={"Origin": "http://localhost:3000", **bearer("x")})
    assert refused.headers["access-control-allow-origin"] == "http://localhost:3000"


def test_showing_the_keys_does_not_bring_a_revoked_one_back(database, settings, mallows):
    assert keys.ensure_keys(database, replace=False) == {"admin": ADMIN_KEY, "api": API_KEY}
    with open_database(settings.model_copy(update={"api_key": None})) as other_shell:
        new = keys.rotate_key(other_shell, "api")
    shown = mallows("keys", "show")
    assert shown.stdout.split() == [f"MALLOWS_ADMIN_KEY={ADMIN_KEY}", f"MALLOWS_API_KEY={new}"]
    assert "MALLOWS_API_KEY is set here, but is not the store's key" in shown.stderr
    with database.read() as connection:
        assert keys.read_secrets(connection)["api"] == keys.digest(new)
