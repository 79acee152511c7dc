"""Whatever users say and however the chain moves, its state stays legal and consistent."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mallows.options import FitOptions
from tests.engine.exact.chains import chain_of, latent_rankings
from tests.engine.exact.enumeration import Said, distance_between, preferences_of


def random_user(n, rng):
    """Part of a hidden ranking, told in a random way."""
    order = rng.permutation(n).tolist()

    def some(values):
        share = rng.choice([0, 0.1, 0.5, 1])
        return [value for value in values if rng.random() < share]

    if rng.random() < 0.25:
        return Said(ranks={order[place]: place + 1 for place in some(range(n)) or [0]})
    stars = np.sort(rng.integers(rng.integers(1, 2 * n + 1), size=n))[::-1]
    ratings = {order[place]: int(stars[place]) for place in some(range(n)) or [0]}
    return Said(ratings, tuple(some(combinations(order, 2))[::3]), tuple(some(order)))


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    n=st.integers(1, 24),
    count=st.integers(1, 40),
    options=st.builds(
        FitOptions,
        distance=st.sampled_from(["footrule", "spearman", "kendall"]),
        moves=st.sampled_from(["tuned", "thesis"]),
        clusters=st.integers(1, 3),
        seed=st.integers(0, 10**6),
    ),
)
def test_state_obeys_every_user(n, count, options):
    rng = np.random.default_rng(options.seed)
    users = [random_user(n, rng) for _ in range(count)]
    chain = chain_of(preferences_of(users, n), options)
    for stop in 0, 1, 90, 220:
        _, draws = chain.advance(stop, np.arange(max(stop - 1, 0), stop))
        rankings = latent_rankings(chain)[:count]
        assert (np.sort(rankings, axis=1) == np.arange(1, n + 1)).all()
        assert all(said.allows(rankings[[user]]) for user, said in enumerate(users))
    centres = draws.rho[-1][chain.latent.labels.ravel()[:count]]
    apart = np.sum(distance_between(rankings, centres, options.distance))
    assert draws.within_distance[-1] == pytest.approx(apart)
