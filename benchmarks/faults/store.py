"""What the scenarios share: an empty store, some ratings for it, and a watch on what is served."""

import random
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import psutil
from sqlalchemy import select

from mallows_service.settings import Settings
from mallows_service.storage.database import Database
from mallows_service.storage.tables import fits
from tests.helpers.postgres import Postgres
from tests.helpers.processes import eventually, spawned_by

QUICK = {"iterations": 200}
LONG = {"iterations": 100_000, "burn_in": 100, "max_draws": 20_000}
"""A few seconds of sampling, and draws that fill several chunks."""
ENDLESS = {"iterations": 10**9, "burn_in": 100}


@dataclass
class Store:
    variables: dict[str, str]
    postgres: Postgres | None

    @property
    def environment(self):
        """No fit starts unasked, and a dead worker's fit is taken over soon."""
        return {"MALLOWS_AUTO_REFIT": "false", "MALLOWS_LEASE_SECONDS": "4"} | self.variables

    def open(self):
        values = {name.removeprefix("MALLOWS_").lower(): v for name, v in self.variables.items()}
        return Database(Settings(**{name: value for name, value in values.items() if value}))

    def checksum(self, fit_id):
        with self.open() as database, database.read() as connection:
            return connection.scalar(select(fits.c.checksum).where(fits.c.id == fit_id))


def post_ratings(http, users=40, items=30, prefix="user"):
    """Each user rates half of the items, and tends to like those with higher numbers."""
    rng = random.Random(0)
    rows = [
        {"user": f"{prefix}-{user}", "item": item, "rating": round(rng.gauss(5 * item / items, 1))}
        for user in range(users)
        for item in rng.sample(range(items), items // 2)
    ]
    http.post("/ratings", json={"ratings": rows}).raise_for_status()


def served_fit(http):
    return http.get("/recommend/user-0").raise_for_status().json()["fit"]


def only_child(process):
    """The worker of `mallows serve`, or the fit process of a worker."""
    return eventually(lambda: spawned_by(process))[0]


def pause(process):
    process.suspend()
    eventually(lambda: process.status() == psutil.STATUS_STOPPED)


def is_sampling(fit):
    assert fit["finished_at"] is None, f"it ended too soon: {fit}"
    return fit["stage"] == "sampling"


@contextmanager
def steady_reads(server):
    """Read all the while. Every read must give a list, and fits must never go backwards."""
    replies, stop = [], threading.Event()

    def read():
        with httpx.Client(base_url=server.url, headers=server.headers, trust_env=False) as http:
            while not stop.wait(0.05):
                replies.append(None)  # which stays if the request raises
                replies[-1] = http.get("/recommend/user-0", timeout=60).json()

    reader = threading.Thread(target=read)
    reader.start()
    try:
        yield replies
    finally:
        stop.set()
        reader.join()
    assert replies and all(reply and len(reply.get("items", ())) == 10 for reply in replies)
    served = [reply["fit"] for reply in replies]
    assert served == sorted(served)
