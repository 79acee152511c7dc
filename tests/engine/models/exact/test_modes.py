import operator

import numpy as np
import pandas as pd
import pytest

from mallows.models.exact import MallowsModel
from mallows.models.exact.search.modes import (
    are_apart,
    leave_negligible_modes,
    log_heights,
    outweighed,
)
from mallows.models.exact.simulate import sample_rankings
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions
from tests.helpers.enumeration import all_rankings, distance_between, preferences_of
from tests.helpers.exact_chains import ensemble_of, star_ratings, top_lists
from tests.helpers.public_data import public_file


def log_chances(said, rho, alpha, distance):
    """Of each user's preferences, by enumeration."""
    rankings = all_rankings(len(rho))
    chances = np.exp(-alpha / len(rho) * distance_between(rankings, rho, distance))
    return np.log([chances[each.allows(rankings)].sum() / chances.sum() for each in said])


@pytest.mark.parametrize("distance", ["footrule", "spearman", "kendall"])
def test_descents_find_the_differences_in_log_posterior(distance):
    n, options = 6, FitOptions(distance=distance, chains=3)
    said = star_ratings(sample_rankings(np.arange(1, n + 1), 2, 60, seed=0), 4)
    ensemble = ensemble_of(preferences_of(said, n), options)
    ensemble.start(0, 0)
    expected = []
    for chain, alpha in zip(ensemble.chains, [0.3, 0.8, 1.2], strict=True):
        chain.state.clusters.log_scales[0] = np.log(alpha / n)
        rho = np.argsort(chain.state.clusters.orders[0]) + 1
        expected.append(log_chances(said, rho, alpha, distance).sum() - options.alpha_rate * alpha)
    assert np.ptp(expected) > 5
    found = log_heights(ensemble, 2000, 0)
    assert np.diff(found) == pytest.approx(np.diff(expected), abs=1)


def test_only_a_mode_that_is_surely_negligible_is_given_up():
    sharp, noise = np.tile(np.arange(1, 9), (4, 200, 1, 1)), np.array([[1], [-1], [1], [-1]])
    heights = np.array([0, -5, -12, -40])
    assert outweighed(heights + 0.1 * noise, sharp).tolist() == [False, False, True, True]
    assert outweighed(heights + 4 * noise, sharp).tolist() == [False, False, False, True]
    broad = np.random.default_rng(0).permuted(sharp, axis=3)
    assert outweighed(heights + 0.1 * noise, broad).tolist() == [False, False, False, True]
    assert (are_apart(sharp), are_apart(broad)) == (False, False)
    assert are_apart(np.stack((sharp[0], sharp[0, ..., ::-1])))


def test_chains_in_negligible_modes_restart_from_the_best_and_then_go_their_own_way():
    lists = top_lists(sample_rankings(np.arange(1, 7), 3, 300, seed=0), 3)
    ensemble = ensemble_of(lists, FitOptions())
    ensemble.start(200, 0)
    ensemble.step(300, np.arange(0))
    for chain in ensemble.chains[0], ensemble.chains[2]:
        chain.state.clusters.orders[0] = chain.state.clusters.orders[0, ::-1].copy()
        chain.state.latent.centres[:] = 5 - chain.state.latent.centres
    rho = np.array([np.argsort(chain.state.clusters.orders)[None] for chain in ensemble.chains])
    kept = ensemble.chains[1::2]

    assert leave_negligible_modes(ensemble, rho, 1000)
    assert [chain.state.clusters.orders[0, 0] for chain in ensemble.chains] == [0] * 4
    assert all(map(operator.is_, ensemble.chains[1::2], kept))
    assert len(np.unique(ensemble.step(310, np.array([309])).alpha)) == 4


@pytest.mark.parametrize("seed", range(4))
def test_every_seed_finds_the_heavier_of_two_modes(seed):
    # Sea urchin is loved or hated. In top fives, half of all starts settle with it sixth.
    sushi = pd.read_csv(public_file("rankings/sushi.csv"))
    model, checks = MallowsModel.fit(top_lists(sushi.values, 5), FitOptions(seed=seed), Runtime())
    assert checks.converged
    assert (model.draws.rho[..., 4] == 2).all()
