"""Throughput and latency beside their targets. Each function yields (what, measured, target)."""

import itertools
import random
import sys
import threading
import time
from pathlib import Path

import numpy as np

from benchmarks.serving.load import CONNECTIONS, at_steady_rate, connected, wrk
from benchmarks.serving.stores import HEAVY_USER, MOVIE_JOB, serving, simulated
from mallows_service.cli.demo_store import movielens_files
from tests.helpers.postgres import free_port
from tests.helpers.processes import Command, eventually, run_fit, start_fit, wait_for_fit

USERS = 671
A_USER = f'"GET", "/recommend/" .. (n % {USERS} + 1)'
ROUNDS = 3
MANY_USERS = 100_000


def measure(postgres):
    with serving(postgres, movielens_files()) as server:
        for name, options in ("movie job", MOVIE_JOB), ("all movies", {}):
            run_fit(server.http, **options)
            yield from after_a_rating(server, name, range(1, USERS + 1), "p50 ≤ 5, p99 ≤ 25")
            for repeats in True, False:
                yield from during_a_refit(server, name, options, repeats)
        yield from writes(server)
    with serving(postgres, simulated(3000, 10_000, 300_000)) as server:
        run_fit(server.http)
        yield from after_a_rating(
            server, "10,000 items, 2,000 ratings", [HEAVY_USER] * 100, "≤ 100"
        )


def measure_cached(postgres):
    with serving(postgres, movielens_files()) as server:
        run_fit(server.http, **MOVIE_JOB)
        yield from repeat_users(server, "≥ 20%" if postgres else "≥ 35%")


def repeat_users(server, target):
    """The two servers take turns, so that both meet the same noise."""
    port = free_port()
    url, uvicorn = f"http://127.0.0.1:{port}", Path(sys.executable).with_name("uvicorn")
    arguments = "benchmarks.serving.bare:app", "--port", port, "--no-access-log"
    with Command({}, *arguments, program=uvicorn) as bare_server:
        eventually(lambda: "running on" in bare_server.output)
        for user in range(1, USERS + 1):
            server.http.get(f"/recommend/{user}").raise_for_status()
        rates = [
            [wrk(at, server.headers, A_USER, 3) for at in (server.url, url)] for _ in range(ROUNDS)
        ]
    ours, bare = np.median(rates, axis=0)
    shown = f"{ours / bare:.0%} ({ours:,.0f} a second against {bare:,.0f})"
    yield "Repeat users, as a share of the bare route", shown, target


def after_a_rating(server, name, users, target):
    times = []
    with connected(server) as connection:
        items = itertools.cycle(_leading_items(connection))
        for user, item in zip(users, items, strict=False):
            rating = {"user": user, "item": item, "rating": 4}
            connection.timed("POST", "/ratings", {"ratings": [rating]})
            times.append(connection.timed("GET", f"/recommend/{user}")[0])
    yield f"First request after a rating, {name}, ms", _percentiles(times), target


def during_a_refit(server, name, options, repeats):
    """It goes on for five seconds past the swap, in which every user's list is computed anew.

    Without `repeats` no URL comes twice, so every list is computed, as if all users were distinct.
    """
    over = threading.Event()

    def refit():
        try:
            fit = start_fit(server.http, **options, seed=1)
            wait_for_fit(server.http, fit, seconds=900)
            time.sleep(5)
        finally:
            over.set()

    threading.Thread(target=refit).start()
    paths = (
        f"/recommend/{number % USERS + 1}" + ("" if repeats else f"?exclude=visit-{number}")
        for number in itertools.count()
    )
    times, fits = zip(*at_steady_rate(server, paths, 200, over.is_set), strict=True)
    assert len(set(fits)) == 2, "the new fit was not swapped in"
    shown = f"{_percentiles(times)}, worst {max(times):.0f}; {len(times):,} requests, no errors"
    load = "repeat users" if repeats else "none cached"
    yield f"200 requests a second across a refit, {name}, {load}, ms", shown, "p99 ≤ 50"


def measure_memory(postgres):
    """Rows of (distinct users served, the API's resident MB). Each has ratings of their own."""
    with serving(postgres, movielens_files()) as server, connected(server) as connection:
        run_fit(server.http, **MOVIE_JOB)
        items, generator = _leading_items(connection), random.Random(0)
        for user in range(MANY_USERS + 1):
            if user % (MANY_USERS // 5) == 0:
                yield f"{user:,}", f"{server.process.memory_info().rss / 1e6:.0f}"
            if user % 100 == 0:
                rows = [
                    {"user": f"visitor {user + later}", "item": item, "rating": rating}
                    for later in range(100)
                    for rating, item in enumerate(generator.sample(items, 5))
                ]
                connection.timed("POST", "/ratings", {"ratings": rows})
            assert (
                connection.timed("GET", f"/recommend/visitor%20{user}")[1]["source"] == "posterior"
            )


def writes(server):
    body = """'{"ratings": [{"user": "w' .. n % 5000 .. '", "item": 1, "rating": ' .. n .. '}]}'"""
    rate = wrk(server.url, server.headers, f'"POST", "/ratings", nil, {body}')
    yield f"Single ratings a second, {CONNECTIONS} clients", f"{rate:,.0f}", "≥ 500"
    with connected(server) as connection:
        items = [entry["item"] for entry in connection.timed("GET", "/items?n=100")[1]["items"]]
        for size, batches, target in (
            (1, 1000, "≥ 500"),
            (1000, 50, "≥ 50,000"),
            (10_000, 10, "≥ 50,000"),
        ):
            elapsed = 0
            for batch in range(batches):
                rows = [
                    {"user": f"{size}-{batch}-{row // 50}", "item": items[row % 100], "rating": 3}
                    for row in range(size)
                ]
                elapsed += connection.timed("POST", "/ratings", {"ratings": rows})[0] / 1000
            rate = size * batches / elapsed
            yield f"Ratings a second, one client, {size:,} a request", f"{rate:,.0f}", target


def _leading_items(connection):
    _, consensus = connection.timed("GET", "/consensus?n=100")
    return [entry["item"] for entry in consensus["clusters"][0]["items"]]


def _percentiles(times):
    return "p50 {:.1f}, p99 {:.1f}".format(*np.percentile(times, [50, 99]))
