"""The personal model's p_top and intervals against simulated truth: python -m benchmarks.honesty

1,000 users rate some of 1,000 items. Each list has the ten unrated items of the highest p_top.
"""

import argparse

import numpy as np

from benchmarks.reporting import print_table, verdict
from tests.helpers.personal import fit, preferences_of

TOP = 10
CASES = (2, 1), (5, 1), (5, 0), (20, 1), (100, 1)
"""Ratings a user, and 0 where they are pure noise."""


def simulate(size, rated, signal, rng):
    """Every true score of `size` users for as many items, and the stars that they gave."""
    tastes = rng.normal(size=(size, 8)) * 0.35 * 0.8 ** np.arange(8)
    shared = rng.normal(0, 0.5, size) + tastes @ rng.normal(size=(8, size))
    scores = rng.normal(signal * shared)
    items = rng.random((size, size)).argsort()[:, :rated]
    felt = np.take_along_axis(scores, items, axis=1) + signal * rng.normal(0, 0.4, (size, 1))
    stars = np.clip(np.rint(3.5 + 0.85 * felt), 1, 5)
    columns = np.arange(size).repeat(rated), items.ravel(), stars.ravel(), None
    return scores, preferences_of(ratings=columns, items=range(size))


def check(rated, signal, seed, size=1000, users=300):
    """The listed items' mean p_top, their share in the true top, and their intervals' coverage."""
    scores, preferences = simulate(size, rated, signal, np.random.default_rng(seed))
    model, items, rows = fit(preferences, seed=seed)[0], np.arange(size), []
    for user, truth in enumerate(scores[:users]):
        own = preferences.select(np.array([user]))
        posterior, unrated = model.user(own), ~np.isin(items, own.item)
        stated = posterior.top_probability(items, TOP, unrated)
        listed = np.argsort(-stated)[:TOP]
        in_top = truth[listed] >= np.sort(truth[unrated])[-TOP]
        rank, (best, worst) = (
            (truth >= truth[listed, None]).sum(1),
            posterior.interval(listed, 0.9).T,
        )
        # On pure noise the truth is known without counting.
        chance = in_top.mean() if signal else TOP / unrated.sum()
        rows.append((stated[listed].mean(), chance, np.mean((best <= rank) & (rank <= worst))))
    return np.mean(rows, axis=0)


def row(rated, signal, seeds):
    stated, true, covered = np.mean([check(rated, signal, seed) for seed in range(seeds)], axis=0)
    ratio = f"{stated / true:.2f}: {verdict(1 / 1.3 <= stated / true <= 1.3)}"
    return (
        rated,
        "tastes" if signal else "noise",
        f"{stated:.3f}",
        f"{true:.3f}",
        ratio,
        f"{covered:.2f}",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    seeds = parser.parse_args().seeds
    headers = "Ratings a user", "Data", "p_top", "Truth", "Ratio, within 1.3", "90% intervals cover"
    print_table(headers, (row(*case, seeds) for case in CASES))
