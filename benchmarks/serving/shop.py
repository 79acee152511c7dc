"""A shop's lists: rules, changing stock, new items, everybody's list, and a token's worst."""

import itertools
import os
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from benchmarks.serving.load import connected
from benchmarks.serving.stores import HEAVY_USER, serving, simulated
from mallows_service.schemas import limits
from tests.helpers.processes import MALLOWS, run_fit

USERS, RATINGS = 10_000, 400_000
SAMPLES = 200
RULES = "any_tag=Drama&any_tag=Crime&exclude_tag=Horror&where=stock>0&distinct=family"


def measure(postgres, items):
    with serving(postgres, simulated(USERS, items, RATINGS), MALLOWS_TOKEN_RATE="0") as server:
        run_fit(server.http, iterations=100, chains=2)
        yield from new_lists(server, items)
        yield from changing_stock(server, items)
        yield from new_items(server)
        yield from costly_requests(server, items)
        if items <= 10_000:
            yield from everybodys_list(server)


def measure_unfitted(postgres):
    with serving(postgres, simulated(30_000, 20_000, 3_000_000)) as server:
        server.http.post("/ratings", json={"ratings": [{"user": 1, "item": 1, "rating": 5}]})
        first = _median(server, ["/recommend/1"])
        yield "The first list before any fit, 3 million ratings, after a write, ms", first, "≤ 100"


def new_lists(server, items):
    """No user is asked for twice, so nothing comes from the cache."""
    generator, users, plain = random.Random(0), itertools.count(), 3 if items <= 10_000 else 8
    for what, query, target in (
        ("A new list", lambda: "", plain),
        ("20 candidates of all depths", lambda: _candidates(generator, items), plain),
        ("Five rules", lambda: f"{RULES}&where=price<={generator.uniform(2, 20)}", 15),
        ("variety=0.5", lambda: "variety=0.5", 15),
    ):
        paths = [f"/recommend/{next(users)}?{query()}" for _ in range(SAMPLES)]
        yield f"{what}, p50 ms", _median(server, paths), f"≤ {target}"


def changing_stock(server, items):
    def medians(first_user):
        paths = [f"/recommend/{first_user + user}?{RULES}" for user in range(SAMPLES)]
        return _median(server, paths), _median(server, paths[:20] * 200)

    quiet = medians(2000)
    with _restocking(server, items):
        busy = medians(3000)
    for what, *both in zip(("New", "Repeated"), quiet, busy, strict=True):
        yield f"{what} lists, without and with 100 changes of stock a second", " / ".join(both), ""


def new_items(server):
    times = []
    with connected(server) as connection:
        for number in range(20):
            item = {"item": f"new {number}", "title": f"The story of w{number}"}
            connection.timed("POST", "/items", {"items": [item]})
            times.append(connection.timed("GET", f"/recommend/{number}")[0])
    yield "The first list after a new item, p50 ms", f"{np.median(times):.1f}", ""


def costly_requests(server, items):
    """The heaviest user's token asks for as much as the limits allow."""
    token = server.http.post("/tokens", json={"user": HEAVY_USER}).json()["token"]
    page = {"n": limits.MAX_TOKEN_PAGE, "offset": min(items - 4000, limits.MAX_TOKEN_OFFSET)}
    filters = {
        "exclude": [*range(0, items, items // limits.MAX_FILTER * 2)],
        "exclude_tag": [*range(limits.MAX_FILTER)],
        "where": [f"price>0.0{digit}" for digit in range(limits.MAX_CONDITIONS)],
    }
    chain = [{"winner": item, "loser": item + 1} for item in range(7000)]
    said = {"comparisons": chain, "events": [{"item": row["winner"]} for row in chain]}
    own, worst = {"users": [HEAVY_USER]}, (0, "")
    for what, path, query, body in (
        ("the last page", "/recommend", None, own | page),
        ("variety", "/recommend", None, own | page | {"variety": 1}),
        ("families", "/recommend", None, own | page | {"distinct": "family", "interest": 0}),
        ("long filters", "/recommend", None, own | filters),
        ("a long cart", "/recommend", None, own | said | page),
        ("/ask", "/ask", None, said | {"n": limits.MAX_QUESTIONS}),
        ("/ranking", f"/ranking/{HEAVY_USER}", page, None),
        (
            "candidates",
            f"/ranking/{HEAVY_USER}",
            {"item": [*range(7, items, items // 50)], "n": 50},
            None,
        ),
        ("/preferences", f"/preferences/{HEAVY_USER}", {"n": page["n"], "offset": 10**6}, None),
        ("/similar", "/similar/1", {"n": page["n"], "variety": 1}, None),
        ("/trending", "/trending", page | {"variety": 1}, None),
    ):
        headers = {"Authorization": f"Bearer {token}"}
        method = "POST" if body else "GET"
        reply = server.http.request(method, path, params=query, json=body, headers=headers)
        worst = max(worst, (reply.raise_for_status().elapsed.total_seconds(), what))
    yield "A token's costliest request, s", "{:.2f} ({})".format(*worst), "≤ 1"


def everybodys_list(server):
    """Start-up is included."""

    def command():
        variables = os.environ | server.environment
        return subprocess.check_output([MALLOWS, "recommend", "--all"], env=variables)

    for what, run in (
        ("command", command),
        ("route", lambda: server.http.get("/recommendations").content),
    ):
        start = time.perf_counter()
        rate = run().count(b"\n") / (time.perf_counter() - start)
        yield f"Everybody's list by the {what}, users a second", f"{rate:,.0f}", "≥ 1,000"


@contextmanager
def _restocking(server, items):
    """Random items get a stock below 20, so one change in ten moves an item in or out of stock."""
    over, generator = threading.Event(), random.Random(0)

    def restock():
        start = time.perf_counter()
        with connected(server) as connection:
            for number in itertools.count():
                if over.wait(max(start + number / 100 - time.perf_counter(), 0)):
                    return
                stock = {"stock": generator.randrange(20)}
                change = {"item": generator.randrange(items), "attributes": stock}
                connection.timed("PATCH", "/items", {"items": [change]})

    with ThreadPoolExecutor(1) as thread:
        restocking = thread.submit(restock)
        try:
            yield
        finally:
            over.set()
        restocking.result()


def _candidates(generator, items):
    return "&".join(f"item={item}" for item in generator.sample(range(items), 20))


def _median(server, paths):
    with connected(server) as connection:
        return f"{np.median([connection.timed('GET', path)[0] for path in paths]):.2f}"
