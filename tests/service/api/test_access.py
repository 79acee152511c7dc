import logging
import re
import stat
import time

import jwt
import pytest

from mallows_service.errors import SetupError
from mallows_service.schemas.kinds import KINDS
from mallows_service.schemas.limits import MAX_TOKEN_PAGE
from mallows_service.storage import keys
from mallows_service.storage.migrate import open_database
from tests.conftest import ADMIN_KEY, API_KEY
from tests.helpers.calls import bearer, get, ids, post, problem, token_for

OPEN = {"/health/live", "/health/ready"}
FOR_KEYS = {
    *("POST /items", "PATCH /items", "DELETE /items/{item}", "POST /tokens", "GET /metrics"),
    *("GET /users", "POST /merges", "GET /recommendations"),
}
FOR_ANY_USER = {
    *("GET /items", "GET /items/{item}", "GET /similar/{item}", "GET /consensus"),
    *("GET /trending", "POST /ask"),
}
"""Any other route must open for a token only if it names the token's user."""


def bodies_about(user):
    rows = {f"/{name}": {name: [kind.example | {"user": user}]} for name, kind in KINDS.items()}
    return rows | {"/recommend": {"users": [user], "events": [{"item": "858"}]}, "/ask": {}}


def requests_about(client, user):
    """One for each operation, and for each way to name the user."""
    for path, operations in get(client, "/openapi.json")["paths"].items():
        url = re.sub(r"{(?!user).*}", "1", path)
        for method, operation in operations.items():
            names = {p["name"] for p in operation.get("parameters", ()) if p["in"] == "query"}
            query = {
                name: v for name, v in {"user": user, "a": 1, "b": 50}.items() if name in names
            }
            body = bodies_about(user).get(path, []) if "requestBody" in operation else None
            ways = [(user, query), ("-", query | {"id": user})][: 1 + ("{user}" in path)]
            for label, params in ways:
                request = {"url": url.format(user=label), "params": params, "json": body}
                yield f"{method.upper()} {path}", operation, request | {"method": method}


def who_may(route):
    path = route.split()[1]
    if path in OPEN:
        return {"nobody", "wrong", "expired", "forged", "bob", "ann", "api", "admin"}
    if path.startswith("/admin"):
        return {"admin"}
    if route in FOR_KEYS:
        return {"api", "admin"}
    return {"ann", "api", "admin"} | ({"bob"} if route in FOR_ANY_USER else set())


def say_everything(client, user):
    for name in KINDS:
        post(client, f"/{name}", **bodies_about(user)[f"/{name}"])


@pytest.fixture
def environment(environment):
    environment["MALLOWS_TOKEN_RATE"] = "0"  # a first request may spend seconds compiling
    return environment


@pytest.mark.sqlite_only
def test_every_route_with_every_credential(client):
    invalid = {
        "nobody": {"Authorization": ""},
        "wrong": bearer(ADMIN_KEY + "x"),
        "expired": bearer(client.app.state.credentials.issue_token("ann", int(time.time()) - 1)),
        "forged": bearer(jwt.encode({"sub": "ann", "exp": 2**40}, None, "none")),
    }
    valid = {user: token_for(client, user) for user in ("ann", "bob")}
    valid |= {"api": bearer(API_KEY), "admin": bearer(ADMIN_KEY)}
    requests = list(requests_about(client, "ann"))
    assert len(requests) > 40
    for route, operation, request in requests:
        say_everything(client, "cy")  # the items, which a token cannot create
        allowed = who_may(route)
        for who, headers in (invalid | valid).items():
            status = client.request(**request, headers=headers).status_code
            refusal = None if who in allowed else 401 if who in invalid else 403
            assert status < 500
            assert (status if status in (401, 403) else None) == refusal, (route, who)
        schemes = {"userToken": "ann", "apiKey": "api", "adminKey": "admin"}
        named = {schemes[name] for entry in operation.get("security", []) for name in entry}
        assert named == (set() if "nobody" in allowed else allowed - {"bob"})


@pytest.mark.sqlite_only
def test_a_users_own_requests_neither_show_nor_change_another_user(client):
    for user in "annabel", "bob":
        say_everything(client, user)
    before = [get(client, f"/{name}", user="annabel") for name in KINDS]
    bob = token_for(client, "bob")
    for route, _, request in requests_about(client, "bob"):
        reply = client.request(**request, headers=bob)
        assert reply.is_success == ("ann" in who_may(route)), route
        assert "annabel" not in reply.text
    assert [get(client, f"/{name}", user="annabel") for name in KINDS] == before


@pytest.mark.sqlite_only
def test_a_token_must_name_its_user_and_nobody_else(client):
    say_everything(client, "ann")
    before, bob = get(client, "/admin/stats"), token_for(client, "bob")
    for name, kind in KINDS.items():
        mixed = [kind.example | {"user": user} for user in ("bob", "ann")]
        problem(client.post(f"/{name}", json={name: mixed}, headers=bob), 403)
        for query in "", "?item=858":
            problem(client.get(f"/{name}{query}", headers=bob), 403)
        problem(client.get(f"/{name}?user=bob&user=ann", headers=bob), 422)
    no_voter = {"comparisons": [{"winner": "858", "loser": "1"}]}
    problem(client.post("/comparisons", json=no_voter, headers=bob), 403)
    problem(client.post("/recommend", json={"users": ["bob", "ann"]}, headers=bob), 403)
    problem(client.get("/preferences/bob%2F..%2Fann", headers=bob), 403)
    problem(client.get("/preferences/bob?id=ann", headers=bob), 422)
    assert get(client, "/admin/stats") == before


@pytest.mark.sqlite_only
def test_no_route_gives_a_token_a_long_page(client):
    say_everything(client, "ann")
    ann, too_many = token_for(client, "ann"), {"n": MAX_TOKEN_PAGE + 1}
    for route, operation, request in requests_about(client, "ann"):
        if "ann" in who_may(route) and "n" in [p["name"] for p in operation.get("parameters", ())]:
            request["params"] |= too_many
            assert problem(client.request(**request, headers=ann), 422).startswith("n: "), route


def test_a_token_creates_no_item_and_sees_no_hidden_one(client):
    post(client, "/items", items=[{"item": "a"}, {"item": "secret", "hidden": True}])
    bob = token_for(client, "bob")
    for path, row in {
        "ratings": {"item": "new", "rating": 1},
        "comparisons": {"winner": "a", "loser": "new"},
        "rankings": {"items": ["a", "new"]},
        "events": {"item": "new"},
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

    def preflight(origin, method="POST"):
        asked = {"Method": method, "Headers": "authorization, content-type"}
        headers = {f"Access-Control-Request-{name}": value for name, value in asked.items()}
        return client.options("/ratings", headers={"Origin": origin, **headers})

    for method in {method for path in client.app.openapi()["paths"].values() for method in path}:
        assert preflight("https://shop.example", method.upper()).is_success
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
