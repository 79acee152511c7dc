"""Seconds to convergence for each kind of data, distance and number of clusters, at two sizes."""

import time
import warnings

import numpy as np

import mallows
from benchmarks import data_sets
from benchmarks.reporting import print_table

ITEMS, USERS, LIMIT = 50, 500, 90
ALPHAS = {"footrule": 5, "spearman": 0.25, "kendall": 7}


def comparisons(ranks, count=30):
    users = np.repeat(np.arange(len(ranks)), count)
    a, offset = np.random.default_rng(0).integers([ITEMS, ITEMS - 1], size=(len(users), 2)).T
    b = (a + 1 + offset) % ITEMS
    wins = ranks[users, a] < ranks[users, b]
    return np.column_stack((users, np.where(wins, a, b), np.where(wins, b, a)))


def subsets(ranks, count=10):
    rated = data_sets.partly_rated(ranks, count).sort_values("rating", ascending=False)
    return rated.groupby("user").item.agg(list).to_dict()


KINDS = {
    "Complete rankings": lambda ranks: {"rankings": ranks},
    "Top 10": lambda ranks: {"rankings": np.where(ranks <= 10, ranks, np.nan)},
    "10 items in order": lambda ranks: {"subsets": subsets(ranks)},
    "30 comparisons": lambda ranks: {"comparisons": comparisons(ranks)},
    "15 ratings of 5 stars": lambda ranks: {"ratings": data_sets.partly_rated(ranks, 15, 5)},
}


def cell(kind, distance, clusters, users):
    rng = np.random.default_rng(clusters)
    rho = [rng.permutation(ITEMS) + 1 for _ in range(clusters)]
    data = KINDS[kind](
        mallows.sample_rankings(rho, ALPHAS[distance], users, distance=distance, seed=rng)
    )
    started = time.perf_counter()
    checks = mallows.fit(
        **data, distance=distance, clusters=clusters, max_seconds=LIMIT
    ).diagnostics
    seconds = time.perf_counter() - started
    return f"{seconds:.1f}" if checks.converged else f"over {LIMIT} (R-hat {checks.max_rhat:.2f})"


def rows():
    for kind in KINDS:
        for distance in ALPHAS:
            sizes = [(clusters, users) for clusters in (1, 3) for users in (USERS, 10 * USERS)]
            yield kind, distance, *(cell(kind, distance, *size) for size in sizes)


def main():
    warnings.simplefilter("ignore", mallows.ConvergenceWarning)
    for kind in KINDS:
        cell(kind, "footrule", 1, 20)  # compiles
    sizes = (
        f"{USERS} users",
        f"{10 * USERS:,}",
        f"{USERS}, 3 clusters",
        f"{10 * USERS:,}, 3 clusters",
    )
    print_table((f"Data on {ITEMS} items", "Distance", *sizes), rows())
