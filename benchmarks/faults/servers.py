"""Servers that are killed, stopped, or started together."""

import json
import random
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import httpx
from sqlalchemy import select

from benchmarks.faults.store import ENDLESS, QUICK, is_sampling, pause, post_ratings, served_fit
from mallows_service.fits.records import get_fit
from mallows_service.storage.tables import ratings, users
from tests.helpers.processes import (
    Command,
    Server,
    eventually,
    is_gone,
    run_fit,
    spawned_by,
    start_fit,
    wait_for_fit,
)


def api_is_killed_under_writes(store, times=20):
    """`kill -9` of the API under write load"""
    rng, names = random.Random(0), count()
    sent, acknowledged = {}, set()

    def write(server, size):
        with (
            httpx.Client(base_url=server.url, headers=server.headers, trust_env=False) as http,
            suppress(httpx.TransportError),
        ):
            while True:
                user = f"user-{next(names)}"
                sent[user] = size
                rows = [{"user": user, "item": item, "rating": 1} for item in range(size)]
                http.post("/ratings", json={"ratings": rows}, timeout=60).raise_for_status()
                acknowledged.add(user)

    for _ in range(times):
        with ThreadPoolExecutor() as threads, Server(store.environment, "--no-worker") as server:
            enough = len(acknowledged) + 10
            writers = [threads.submit(write, server, size) for size in (1, 1, 1, 500)]
            eventually(lambda enough=enough: len(acknowledged) > enough)
            time.sleep(rng.uniform(0, 0.3))
            server.process.kill()
            for writer in writers:
                writer.result()
    with store.open() as database, database.read() as connection:
        query = select(users.c.id).join(ratings, ratings.c.user_key == users.c["key"])
        stored = Counter(connection.scalars(query))
    assert acknowledged <= set(stored), "an acknowledged write was lost"
    assert all(sent[user] == size for user, size in stored.items()), "a batch was stored in part"
    return (
        f"{times} kills, {len(acknowledged):,} requests acknowledged, none lost or stored in part"
    )


def supervisor_is_killed(store):
    """`kill -9` of `serve --workers 2` during a fit"""
    with Server(store.environment, "--workers", 2) as server:
        post_ratings(server.http)
        wait_for_fit(server.http, start_fit(server.http, **ENDLESS), is_sampling)
        family = server.process.children(recursive=True)
        server.process.kill()
        started = time.monotonic()
        eventually(lambda: all(map(is_gone, family)), 30)
        return f"all {len(family)} of its processes ended in {time.monotonic() - started:.1f} s"


def sigterm_drains(store, processes=2):
    """SIGTERM during a request and a fit"""
    with Server(store.environment, "--workers", processes) as server:
        post_ratings(server.http)
        fit_id = start_fit(server.http, **ENDLESS)
        wait_for_fit(server.http, fit_id, is_sampling)
        family = server.process.children(recursive=True)

        def slow_body():
            body = json.dumps({"ratings": [{"user": "last", "item": 1, "rating": 1}]}).encode()
            yield body[:10]
            server.process.terminate()
            time.sleep(1.5)
            yield body[10:]

        headers = {"Content-Type": "application/json"}
        reply = server.http.post("/ratings", content=slow_body(), headers=headers)
        assert reply.json()["stored"] == 1
        assert server.process.wait(60) == 0
        eventually(lambda: all(map(is_gone, family)), 10)
        with socket.socket() as caller:
            assert caller.connect_ex(("127.0.0.1", server.port)) != 0
        assert {line["level"] for line in server.log} == {"info"}
    with store.open() as database, database.read() as connection:
        assert get_fit(connection, fit_id).status == "queued"
    return "the request was answered, the fit went back to the queue, and the exit status was 0"


def all_start_at_once(store):
    """Three servers and two workers start on an empty database"""
    folder = Path(store.variables["MALLOWS_DATA_DIR"])

    def host(number):  # on Postgres, hosts share nothing else
        own = {"MALLOWS_DATA_DIR": f"{folder}-{number}"} if store.postgres else {}
        return store.environment | own

    with ExitStack() as stack:
        workers = [stack.enter_context(Command(host(n), "worker")) for n in (3, 4)]
        servers = [Server(host(n), "--no-worker") for n in range(3)]
        for server in servers:
            stack.push(server)
        for server in servers:
            server.wait_until_live()
        http = servers[0].http
        post_ratings(http)
        queued = [start_fit(http, seed=seed, **QUICK) for seed in range(4)]
        assert [wait_for_fit(http, fit)["attempts"] for fit in queued] == [1] * 4
        newest = run_fit(http)
        assert newest["active"]
        assert [served_fit(server.http) for server in servers] == [newest["id"]] * 3
        assert len({server.http.get("/recommend/user-1").text for server in servers}) == 1
        assert all("succeeded" in worker.output for worker in workers)
        assert not any(line["level"] == "error" for p in servers + workers for line in p.log)
    return "each fit ran once, both workers took some, and all servers gave the same list at once"


def metrics_span_processes(store, requests=60):
    """An API process of two is killed between scrapes"""
    line = 'mallows_http_requests_total{method="GET",route="/admin/stats",status="200"}'
    with Server(store.environment, "--workers", 2, "--no-worker") as server:
        server.http.headers["Connection"] = "close"
        server.http.get("/health/live")  # or a connection kept open might lead to a paused process

        def count_again(total):
            for _ in range(requests):
                server.http.get("/admin/stats").raise_for_status()
            eventually(lambda: f"{line} {total}.0" in server.http.get("/metrics").text, 10)

        first, second = spawned_by(server.process)
        for process, total in ((first, requests), (second, 2 * requests)):
            pause(process)  # so that the other answers
            count_again(total)
            process.resume()
        first.kill()
        eventually(lambda: is_gone(first))
        count_again(3 * requests)
        eventually(lambda: len(spawned_by(server.process)) == 2)
    return f"it was replaced, and /metrics counted all {3 * requests} requests"
