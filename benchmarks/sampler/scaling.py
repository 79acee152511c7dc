"""CPU seconds to convergence for each kind of data, distance and count of clusters and users."""

import time
import warnings

import numpy as np

import mallows
from benchmarks import data_sets
from benchmarks.reporting import print_table

ITEMS, USERS, LIMIT = 50, 500, 900
ALPHAS = {"footrule": 5, "spearman": 0.25, "kendall": 7}


def comparisons(ranks, count=30):
    users, n = np.repeat(np.arange(len(ranks)), count), ranks.shape[1]
    a, offset = np.random.default_rng(0).integers([n, n - 1], size=(len(users), 2)).T
    b = (a + 1 + offset) % n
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
    options = {"distance": distance, "clusters": clusters}
    mallows.fit(**data, **options, iterations=20, chains=1)  # compiles
    started = time.process_time()
    checks = mallows.fit(**data, **options, max_seconds=LIMIT).diagnostics
    return time.process_time() - started, checks


def growth(kind, distance, clusters):
    """Both sizes, and the ratio of their times."""
    fits = [cell(kind, distance, clusters, users) for users in (USERS, 10 * USERS)]
    for seconds, checks in fits:
        yield f"{seconds:.1f}" + ("" if checks.converged else f", R-hat {checks.max_rhat:.2f}")
    yield f"{fits[1][0] / fits[0][0]:.0f}×"


def rows():
    for kind in KINDS:
        for distance in ALPHAS:
            yield kind, distance, *growth(kind, distance, 1), *growth(kind, distance, 3)


def main():
    warnings.simplefilter("ignore", mallows.ConvergenceWarning)
    large = f"{10 * USERS:,}", "Growth"
    sizes = f"{USERS} users", *large, f"{USERS} in 3 clusters", *large
    print_table((f"Data on {ITEMS} items", "Distance", *sizes), rows())


def one_cluster():
    """The footrule's cells of 5,000 users in one cluster, which take about a minute."""
    fits = ((kind, *cell(kind, "footrule", 1, 10 * USERS)) for kind in KINDS)
    lines = ((kind, f"{seconds:.1f}", checks.stopped_by) for kind, seconds, checks in fits)
    print_table((f"Data on {ITEMS} items", "CPU seconds", "Stopped by"), lines)
