"""Servers on stores that are filled from files, as a user would fill them."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data_sets import long_tailed
from tests.helpers.processes import MALLOWS, Server

MOVIE_JOB = {"min_item_ratings": 100}
HEAVY_USER = "heavy"


def simulated(users, items, count):
    """Files of priced items and of long-tailed ratings, among them 2,000 by one user."""
    ratings, names = long_tailed(users, items, count), np.arange(items)
    heavy = ratings.drop_duplicates("item").sample(2000, random_state=0).assign(user=HEAVY_USER)
    rng, ratings = np.random.default_rng(0), pd.concat((ratings, heavy))
    words = rng.zipf(1.3, (items, 3)) % 5000
    frames = {
        "items": {
            "item": names,
            "title": ["The story of w{} w{} w{}".format(*three) for three in words],
            "tags": np.where(names % 5, "Drama", "Comedy"),
            "price": rng.lognormal(2, 1, items).round(2),
            "stock": rng.integers(20, size=items),
            "family": names // 4,
        },
        "ratings": ratings.assign(timestamp=1.6e9 + rng.integers(10**8, size=len(ratings))),
    }
    with tempfile.TemporaryDirectory() as folder:
        for kind, columns in frames.items():
            pd.DataFrame(columns).to_csv(path := Path(folder, f"{kind}.csv"), index=False)
            yield kind, path, *["--attributes", "price,stock,family"] * (kind == "items")


@contextmanager
def serving(postgres, files, **variables):
    """One API process and its worker, on a new store of these (kind, path, *flags) files."""
    with tempfile.TemporaryDirectory(prefix="mallows-serving-") as folder:
        environment = {
            "MALLOWS_DATA_DIR": folder,
            "MALLOWS_DATABASE_URL": postgres.create_database() if postgres else "",
            "MALLOWS_ADMIN_KEY": "admin-key-for-benchmarks",
            "MALLOWS_AUTO_REFIT": "false",
        } | variables
        for kind, path, *flags in files:
            command = [MALLOWS, "import", path, "--kind", kind, *flags]
            subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
        with Server(environment) as server:
            server.environment = environment
            yield server
