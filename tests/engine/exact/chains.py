"""Chains and data for tests that look inside the sampler."""

import numpy as np

from mallows.exact.chain import Chain
from mallows.exact.partition.table import exact_table
from mallows.exact.plan import choose_plans
from mallows.exact.simulate import sample_rankings
from mallows.exact.target import build_target
from tests.engine.exact.enumeration import Said, preferences_of


def chain_of(preferences, options):
    """A chain with user j in lane j, whatever they said."""
    partition = exact_table(options.distance, preferences.n_items)
    target = build_target(preferences, preferences.select(np.arange(0)), partition, options)
    plans = choose_plans(target.constraints, options.clusters, options)
    return Chain.start(target, plans, preferences, options.clusters, 200, (options.seed,))


def latent_rankings(chain):
    """A row a lane, with ranks from 1."""
    ranks = chain.latent.ranks
    return ranks.transpose(0, 2, 1).reshape(-1, ranks.shape[1]) + 1


def top_lists(rankings, top=None):
    n = rankings.shape[1]
    users = [
        {i: rank for i, rank in enumerate(row) if rank <= (top or n)} for row in rankings.tolist()
    ]
    return preferences_of([Said(ranks=ranks) for ranks in users], n)


def simulated_mixture(clusters, users, n, alpha, **arguments):
    rng = np.random.default_rng(clusters)
    rho = np.array([rng.permutation(n) + 1 for _ in range(clusters)])
    return rho, sample_rankings(rho, alpha, users, seed=rng, **arguments)


def star_ratings(rankings, rated):
    """Each user gives some random items 0 to 4 stars, by the fifth of the ranking they are in."""
    rng, n = np.random.default_rng(0), rankings.shape[1]
    stars = (5 * (n - rankings) // n).tolist()
    return [Said({int(i): row[i] for i in rng.choice(n, rated, replace=False)}) for row in stars]
