"""Swaps with the two items' latent ranks summed out, beside the exactness tests."""

import math
from itertools import permutations

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mallows.models.exact import MallowsModel
from mallows.models.exact.moves.summed import accept_swap, propose_swap
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions
from tests.helpers.enumeration import Said, distance_between, preferences_of
from tests.helpers.exact_chains import chain_of, latent_rankings, random_user, simulated_mixture


@numba.njit
def swap(target, latent, proposal, order, places, scale, stream):
    gain = propose_swap(target, latent, proposal, 0, order, places, scale, stream)
    accept_swap(latent, proposal, 0, order, places)
    return gain


def swap_in(chain, places, scale):
    order = chain.order
    return swap(
        chain.target, chain.state.latent, chain.proposal, order, places, scale, chain.state.stream
    )


def insertions(ranking, a, b):
    """Every ranking that keeps the order of the items other than a and b."""
    others = [item for item in np.argsort(ranking) if item not in (a, b)]
    pairs = list(permutations(range(1, len(ranking) + 1), 2))
    rankings = np.empty((len(pairs), len(ranking)), int)
    for row, pair in zip(rankings, pairs, strict=True):
        row[[a, b]], row[others] = pair, np.setdiff1d(ranking, pair)
    return rankings


def ordering_chain(n, count, distance, seed):
    rng = np.random.default_rng(seed)
    users = [said for said in (random_user(n, rng) for _ in range(count)) if not said.ranks]
    users.append(Said(order=(0, 1)))
    return users, chain_of(preferences_of(users, n), FitOptions(distance=distance, seed=seed))


def two_places(n, seed):
    return tuple(sorted(np.random.default_rng(seed).choice(n, 2, replace=False).tolist()))


cases = {
    "n": st.integers(2, 12),
    "count": st.integers(0, 90),
    "distance": st.sampled_from(["footrule", "spearman", "kendall"]),
    "seed": st.integers(0, 10**6),
}


@settings(max_examples=25, deadline=None, derandomize=True)
@given(**cases)
def test_the_ratio_is_that_of_the_sums_over_all_legal_ranks(n, count, distance, seed):
    users, chain = ordering_chain(n, count, distance, seed)
    order, places, scale = chain.order, two_places(n, seed), 0.05
    a, b = order[list(places)]
    before, after = np.argsort(order) + 1, np.argsort(order) + 1
    after[[a, b]] = after[[b, a]]
    expected = 0
    for said, ranking in zip(users, latent_rankings(chain), strict=False):
        rankings = insertions(ranking, a, b)
        rankings = rankings[said.allows(rankings)]
        old, new = (
            np.exp(-scale * distance_between(rankings, c, distance)) for c in (before, after)
        )
        expected += math.log(new.sum() / old.sum())
    assert swap_in(chain, places, scale) == pytest.approx(expected, abs=1e-4)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(**cases, scale=st.sampled_from([1e-6, 1.0, 8.0, 300.0]))
def test_the_way_back_has_the_opposite_ratio_at_any_sharpness(n, count, distance, seed, scale):
    users, chain = ordering_chain(n, count, distance, seed)
    there = swap_in(chain, two_places(n, seed), scale)
    rankings = latent_rankings(chain)
    assert (np.sort(rankings, axis=1) == np.arange(1, n + 1)).all()
    assert all(said.allows(rankings[[user]]) for user, said in enumerate(users))
    assert swap_in(chain, two_places(n, seed), scale) == pytest.approx(-there, rel=1e-5, abs=1e-4)


def test_thousands_of_users_who_compare_do_not_hold_the_consensus_still():
    rng, n = np.random.default_rng(0), 10
    _, rankings = simulated_mixture(1, 1000, n, 2.5)
    # Each user has a twin for whom the two middle items are exchanged, so those are exactly tied.
    a, b = np.argsort(rankings.mean(axis=0))[4:6]
    twin = np.arange(n)
    twin[[a, b]] = b, a
    users = []
    for ranking in rankings:
        pairs = [sorted(rng.choice(n, 2, False), key=ranking.__getitem__) for _ in range(6)]
        users += [Said(pairs=tuple(map(tuple, named))) for named in (pairs, twin[pairs].tolist())]
    model, _ = MallowsModel.fit(
        preferences_of(users, n), FitOptions(iterations=3000, chains=2), Runtime()
    )
    a_above = model.draws.rho[:, :, 0, a] < model.draws.rho[:, :, 0, b]
    assert np.diff(a_above).sum(axis=1).min() > 20
    assert a_above.mean() == pytest.approx(0.5, abs=0.2)
