"""Servers on stores that are filled from files, as a user would fill them."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from tests.processes import MALLOWS, Server

MOVIE_JOB = {"min_item_ratings": 100}
HEAVY_USER = "heavy"


def simulated(users, items, count):
    """Files of long-tailed ratings with a few dimensions of taste, and one user with 2,000."""
    random = np.random.default_rng(0)
    share = 1 / (np.arange(items) + 30)
    user = np.concatenate((np.zeros(2000, int), random.integers(1, users, count)))
    item = random.choice(items, len(user), p=share / share.sum())
    item[:2000] = random.permutation(items)[:2000]
    item[-items:] = np.arange(items)
    taste = (random.normal(size=(users, 3))[user] * random.normal(size=(items, 3))[item]).sum(1)
    score = 3 + random.normal(size=items)[item] / 2 + taste / 3 + random.normal(size=len(user)) / 2
    ids = np.where(user == 0, HEAVY_USER, user.astype(str))
    names = np.arange(items)
    titles = [f"The story of number {name}" for name in names]
    frames = {
        "items": {"item": names, "title": titles, "tags": np.where(names % 5, "Drama", "Comedy")},
        "ratings": {"user": ids, "item": item, "rating": score.round().clip(1, 5)},
    }
    with tempfile.TemporaryDirectory() as folder:
        for kind, columns in frames.items():
            pd.DataFrame(columns).to_csv(path := Path(folder, f"{kind}.csv"), index=False)
            yield kind, path


@contextmanager
def serving(postgres, files):
    """One API process and its worker, on a new store that holds these (kind, path) files."""
    with tempfile.TemporaryDirectory(prefix="mallows-serving-") as folder:
        environment = {
            "MALLOWS_DATA_DIR": folder,
            "MALLOWS_DATABASE_URL": postgres.create_database() if postgres else "",
            "MALLOWS_ADMIN_KEY": "admin-key-for-benchmarks",
            "MALLOWS_AUTO_REFIT": "false",
        }
        for kind, path in files:
            command = [MALLOWS, "import", path, "--kind", kind]
            subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
        with Server(environment) as server:
            yield server
