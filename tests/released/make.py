"""Write the files that pin what a release stored, from invented data.

Run it with that release first on the PYTHONPATH, and never again once the files are committed:

    python -m tests.released.make tests/released/0.1.0
"""

import gzip
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

import mallows
from tests.conftest import ADMIN_KEY, API_KEY
from tests.helpers.calls import get, post, prefer, rank, rate
from tests.helpers.postgres import Postgres
from tests.helpers.processes import MALLOWS, Server, run_fit
from tests.released.answers import FUTURE, library_answers, served_answers, stored_rows

ITEMS = ["tea", "007", "a/b", "=cola", "milk", "茶", "juice", "water", "secret", "beer"]
START = 1_700_000_000
FITS = {
    "mallows": {"model": "mallows", "clusters": 2, "iterations": 2000, "max_draws": 100},
    "personal": {"model": "personal", "factors": 2, "iterations": 300},
}


def invented_ratings():
    """Most people like the items in their order, and a third in reverse."""
    generator = np.random.default_rng(0)
    return [
        (f"u{user}", ITEMS[at], (5 - at / 2 if user % 3 else 0.5 + at / 2), START + 100 * user + k)
        for user in range(60)
        for k, at in enumerate(generator.choice(len(ITEMS), 7, replace=False).tolist())
    ]


def stock_everything(http):
    described = [
        {"item": item, "title": f"A glass of {item}", "tags": ["drink", ["hot", "cold"][at % 2]]}
        | {"attributes": {"price": at + 0.5, "sizes": ["S", {"ml": 250}]}}
        for at, item in enumerate(ITEMS)
    ]
    post(http, "/items", items=[*described, {"item": "secret", "hidden": True}])
    fields = ("user", "item", "rating", "timestamp")
    post(http, "/ratings", ratings=[dict(zip(fields, r, strict=True)) for r in invented_ratings()])
    rate(http, "fast clock", {"tea": 5, "milk": 3}, timestamp=START)
    rate(http, "fast clock", {"beer": 1}, timestamp=FUTURE)
    rate(http, "liker", dict.fromkeys(ITEMS[:3], 1), timestamp=START + 0.25)
    prefer(http, "chooser", ("beer", "milk"), ("milk", "tea"), ("water", "007"), timestamp=START)
    prefer(http, "waverer", ("beer", "tea"), timestamp=START)
    prefer(http, "waverer", ("tea", "beer"), ("007", "water"), timestamp=START + 1)
    rank(http, "https://idp.example/u/1", ["tea", None, "a/b"], top=True, timestamp=START)
    rank(http, "sorter", ["beer", "juice", "milk", "tea"], timestamp=START)
    for options in FITS.values():
        run_fit(http, chains=2, **options)
    post(http, "/items", items=[{"item": "newer than the fits"}])


def stock_likes(http):
    """What `mallows import --likes` stored: a rating of 1 for each."""
    likes = [row for row in invented_ratings() if row[2] >= 3]
    rows = [{"user": u, "item": item, "rating": 1, "timestamp": t} for u, item, _, t in likes]
    post(http, "/ratings", ratings=rows)
    run_fit(http, chains=2, iterations=200, max_draws=100)


def make_store(stock, **variables):
    """Fill a store, and return what it answers."""
    keys = {"MALLOWS_ADMIN_KEY": ADMIN_KEY, "MALLOWS_API_KEY": API_KEY}
    with Server(keys | {"MALLOWS_AUTO_REFIT": "false"} | variables) as server:
        stock(server.http)
        fits = [fit["id"] for fit in get(server.http, "/admin/fits")["fits"]]
        served = {fit: served_answers(server.http, fit) for fit in sorted(fits)}
        return {"rows": stored_rows(server.http), "fits": served}


def make_sqlite(stock, file, export=None):
    with tempfile.TemporaryDirectory() as folder:
        answers = make_store(stock, MALLOWS_DATA_DIR=folder)
        if export:
            variables = os.environ | {"MALLOWS_DATA_DIR": folder}
            subprocess.run([MALLOWS, "export", export], env=variables, check=True)
        with closing(sqlite3.connect(f"{folder}/mallows.db")) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        file.write_bytes(gzip.compress(Path(folder, "mallows.db").read_bytes()))
    return answers


def make_postgres(stock, file):
    with Postgres() as server, tempfile.TemporaryDirectory() as folder:
        url = server.create_database()
        answers = make_store(stock, MALLOWS_DATA_DIR=folder, MALLOWS_DATABASE_URL=url)
        command = [server.binaries / "pg_dump", "--no-owner", "--no-privileges", url]
        file.write_bytes(gzip.compress(subprocess.check_output(command)))
    return answers


def make_library_fit(options, folder):
    fit = mallows.fit(
        ratings=invented_ratings(),
        comparisons=[("chooser", "beer", "milk"), ("chooser", "milk", "tea")],
        top_lists={"lister": ["tea", None, "a/b"]},
        subsets={"sorter": ["beer", "juice", "milk", "tea"]},
        chains=2,
        **options,
    )
    fit.save(folder / f"{fit.model}.fit")
    fit.save(folder / f"{fit.model}-no-users.fit", users=False)
    return library_answers(fit)


def main(folder):
    answers = {
        "store.db": make_sqlite(stock_everything, folder / "store.db.gz", folder / "export.jsonl"),
        "store.sql": make_postgres(stock_everything, folder / "store.sql.gz"),
        "likes.db": make_sqlite(stock_likes, folder / "likes.db.gz"),
    } | {model: make_library_fit(options, folder) for model, options in FITS.items()}
    (folder / "answers.json.gz").write_bytes(gzip.compress(json.dumps(answers).encode()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
