"""Whatever users say and however the chain moves, its state stays legal and consistent."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mallows.options import FitOptions
from tests.helpers.enumeration import distance_between, preferences_of
from tests.helpers.exact_chains import always_sum, chain_of, latent_rankings, random_user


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
    if options.moves == "tuned" and n > 1:
        always_sum(chain)
    for stop in 0, 1, 90, 240, 241:  # no summed swap follows an odd one, so its draw is the state
        _, draws = chain.advance(stop, np.arange(max(stop - 1, 0), stop))
        rankings = latent_rankings(chain)[:count]
        assert (np.sort(rankings, axis=1) == np.arange(1, n + 1)).all()
        assert all(said.allows(rankings[[user]]) for user, said in enumerate(users))
    centres = draws.rho[-1][chain.state.latent.labels.ravel()[:count]]
    apart = np.sum(distance_between(rankings, centres, options.distance))
    assert draws.within_distance[-1] == pytest.approx(apart)
