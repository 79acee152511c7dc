"""Recommending places 11 to 15 from each user's top 10, in a mixture of four clusters."""

from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

import mallows
from benchmarks.reporting import print_table, verdict
from mallows.data.preferences.combine import combine
from mallows.library.inputs import read_statements
from mallows.models.exact import MallowsModel
from mallows.models.exact.elbow import choose_count
from mallows.models.exact.partition.table import exact_table, log_partitions
from mallows.models.exact.state.draws import Draws
from mallows.recommend.cp_ranking import CPRanking

USERS, ITEMS, CLUSTERS, ITERATIONS = 1000, 25, 4, 4000
SEEDS = range(10)
HITS = np.arange(5, 0, -1)
THESIS_MEAN = np.array([0.0026, 0.0499, 0.2691, 0.6652, 0.9412])
THESIS_SD = np.array([0.0028, 0.0302, 0.0791, 0.0573, 0.0153])


class Truth(NamedTuple):
    rho: np.ndarray
    alpha: np.ndarray
    ranks: np.ndarray

    @property
    def top_ten(self):
        return np.where(self.ranks <= 10, self.ranks, np.nan)


def simulate(seed):
    rng = np.random.default_rng(seed)
    rho = np.array([rng.permutation(ITEMS) + 1 for _ in range(CLUSTERS)])
    alpha = rng.exponential(1, CLUSTERS)
    return Truth(rho, alpha, mallows.sample_rankings(rho, alpha, USERS, seed=rng))


def shares(truth, lists):
    """Of users with at least 5, 4, … of their five recommendations truly in places 11 to 15."""
    hits = (np.take_along_axis(truth.ranks, np.array(lists), axis=1) <= 15).sum(axis=1)
    return (hits[:, None] >= HITS).mean(axis=0)


def fitted_shares(truth, seed):
    fit = mallows.fit(
        rankings=truth.top_ten,
        clusters=CLUSTERS,
        iterations=ITERATIONS,
        burn_in=ITERATIONS // 4,
        seed=seed,
    )
    lists = [[entry.item for entry in fit.recommend(user, 5, interest=0)] for user in range(USERS)]
    return shares(truth, lists)


def ceiling_shares(truth):
    """The same ranking, by a model whose only draw is the truth."""
    alpha, weight = truth.alpha[None, None], np.full((1, 1, CLUSTERS), 1 / CLUSTERS)
    draws = Draws(alpha, weight, truth.rho[None, None].astype(np.int16), *np.zeros((2, 1, 1)))
    log_z = log_partitions(exact_table("footrule", ITEMS), np.log(alpha / ITEMS))
    model = MallowsModel("footrule", draws, log_z)
    preferences = combine(read_statements(rankings=truth.top_ten)).preferences()
    posteriors = (model.user(preferences.select(np.array([user]))) for user in range(USERS))
    pairs = zip(posteriors, truth.ranks, strict=True)
    return shares(truth, [CPRanking(each).page(ranks > 10, 5) for each, ranks in pairs])


def main():
    truths = [simulate(seed) for seed in SEEDS]
    ours = np.array(list(map(fitted_shares, truths, SEEDS)))
    error = np.sqrt((ours.var(axis=0, ddof=1) + THESIS_SD**2) / len(SEEDS))
    lead = (ours.mean(axis=0) - THESIS_MEAN) / error
    figures = {
        "Random": hypergeom(15, 5, 5).sf(HITS - 1),
        "Thesis": THESIS_MEAN,
        "Ours": ours.mean(axis=0),
        "Ours, sd over seeds": ours.std(axis=0, ddof=1),
        "Ceiling, with the true parameters": np.mean(list(map(ceiling_shares, truths)), axis=0),
    }
    rows = [(name, *(f"{value:.4f}" for value in values)) for name, values in figures.items()]
    rows.append(
        (
            "Ours − thesis, in standard errors (≥ −2)",
            *(f"{z:+.1f}, {verdict(z >= -2)}" for z in lead),
        )
    )
    print_table(("Share of users with", "5 right", *(f"≥ {hits}" for hits in HITS[1:])), rows)

    elbow = mallows.elbow(rankings=truths[0].top_ten, iterations=ITERATIONS)
    means = [draws.mean() for draws in elbow.values()]
    count = choose_count(means, USERS, ITEMS)
    print_table(
        ("Clusters", *map(str, elbow)),
        [("Within-cluster distance", *(f"{mean:,.0f}" for mean in means))],
    )
    print(f"\nTrue alphas: {truths[0].alpha.round(2)}. The elbow rule picks {count}.")
