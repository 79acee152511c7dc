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
    """Files of long-tailed ratings, among them 2,000 by one user."""
    ratings, names = long_tailed(users, items, count), np.arange(items)
    heavy = ratings.drop_duplicates("item").sample(2000, random_state=0).assign(user=HEAVY_USER)
    titles = [f"The story of number {name}" for name in names]
    frames = {
        "items": {"item": names, "title": titles, "tags": np.where(names % 5, "Drama", "Comedy")},
        "ratings": pd.concat((ratings, heavy)),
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
