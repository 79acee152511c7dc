import numpy as np
import pytest
from scipy.stats import chisquare

from mallows.errors import OptionError
from mallows.models.exact.distances import DISTANCES
from mallows.models.exact.simulate import sample_rankings
from tests.helpers.enumeration import all_rankings, distance_between


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("alpha", [0, 1.2])
@pytest.mark.parametrize("rho", [(2, 1), (3, 1, 5, 2, 4)])
def test_each_ranking_is_as_frequent_as_the_model_says(distance, alpha, rho):
    n, rankings = len(rho), all_rankings(len(rho))
    drawn = sample_rankings(rho, alpha, 200_000, distance=distance, seed=1)
    counts = np.bincount(drawn @ n ** np.arange(n), minlength=2 * n**n)[
        rankings @ n ** np.arange(n)
    ]
    chances = np.exp(-alpha / n * distance_between(rankings, np.array(rho), distance))
    assert chisquare(counts, len(drawn) * chances / chances.sum()).pvalue > 1e-3


@pytest.mark.parametrize(
    ("distance", "alpha"), [("footrule", 3), ("kendall", 9), ("spearman", 0.2), ("spearman", 40)]
)
def test_mean_distance_of_many_items_follows_the_partition_function(distance, alpha):
    n, rho = 60, np.random.default_rng(0).permutation(60) + 1
    drawn = sample_rankings(rho, alpha, 3000, distance=distance, seed=2)
    apart, scale = distance_between(drawn, rho, distance), alpha / n
    log_z = DISTANCES[distance].log_z
    expected = (log_z(n, scale * 0.999) - log_z(n, scale * 1.001)) / scale / 0.002
    assert abs(apart.mean() - expected) < 4 * apart.std() / np.sqrt(len(apart))


def test_mixture_draws_follow_their_labels():
    rho = np.array([[1, 2, 3], [3, 2, 1]])
    drawn, labels = sample_rankings(rho, 90, 4000, weights=[3, 1], seed=0, return_labels=True)
    assert (drawn == rho[labels]).all()
    assert labels.mean() == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rho": [1, 1, 3]}, "once each"),
        ({"alpha": -1}, "alpha"),
        ({"alpha": [1, 2]}, "alpha"),
        ({"weights": [0]}, "weights"),
        ({"distance": "cayley"}, "cayley"),
        ({"size": -1}, "size"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(OptionError, match=cause):
        sample_rankings(**{"rho": [1, 2, 3], "alpha": 1, "size": 5} | arguments)
