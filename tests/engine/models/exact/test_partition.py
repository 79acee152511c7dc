import math

import numpy as np
import pytest
from scipy.special import logsumexp

from mallows.models.exact.distances import DISTANCES, paths, permanent
from mallows.models.exact.partition.importance import importance_table
from mallows.models.exact.partition.table import exact_table, log_partitions
from mallows.numerics.runtime import Runtime
from tests.helpers.enumeration import all_rankings, distance_between


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("n", [1, 2, 3, 7])
def test_table_matches_the_sum_over_all_rankings(distance, n):
    apart = distance_between(all_rankings(n), np.arange(1, n + 1), distance) + np.zeros(1)
    x = np.linspace(-25, 12, 301)
    expected = logsumexp(-np.exp(x)[:, None] * apart, axis=1)
    assert log_partitions(exact_table(distance, n), x) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("n", "alpha", "expected"),
    [(25, 1, 50.277952959388), (151, 2.25, 514.124628056053), (1000, 3, 5111.267719747877)],
)
def test_footrule_of_many_items(n, alpha, expected):
    assert paths.log_z(n, alpha / n) == pytest.approx(expected, abs=1e-8)
    tabled = log_partitions(exact_table("footrule", n), np.log([alpha / n]))
    assert tabled[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("distance", "n"),
    [("footrule", 400), ("kendall", 400), ("spearman", 20), ("spearman", 21), ("spearman", 120)],
)
def test_mean_distance_starts_at_that_of_random_rankings_and_falls(distance, n):
    table = exact_table(distance, n)
    random = {"footrule": (n * n - 1) / 3, "kendall": n * (n - 1) / 4, "spearman": (n**3 - n) / 6}
    assert table.mean_distance[0] == pytest.approx(random[distance], rel=1e-3)
    means = table.mean_distance[table.inverse_scale > 0.2][::8]
    assert (means > 0).all()
    assert (np.diff(means) < 0).all()


@pytest.mark.parametrize("scale", [0.37, 0.6, 2, 9])
def test_spearman_band_is_exact_enough(scale):
    assert permanent.banded_log_z(20, scale) == pytest.approx(permanent.log_z(20, scale), abs=1e-7)


@pytest.mark.parametrize("scale", [1e-4, 0.003, 0.01, 0.05, 0.15, 0.3, 0.36])
def test_spearman_approximation_has_nearly_the_exact_mean_distance(scale):
    def slope(log_z):
        return log_z(20, scale * 1.01) - log_z(20, scale)

    assert slope(permanent.approximate_log_z) == pytest.approx(slope(permanent.log_z), rel=0.005)


@pytest.mark.parametrize(
    ("distance", "n", "tolerance"), [("footrule", 30, 0.15), ("spearman", 10, 0.08)]
)
def test_importance_sampling_agrees_with_the_exact_values(distance, n, tolerance):
    x = np.log(np.linspace(0.3, 10, 30) / n)
    estimated = importance_table(distance, n, 0, Runtime())
    expected = log_partitions(exact_table(distance, n), x)
    assert log_partitions(estimated, x) == pytest.approx(expected, abs=tolerance)
    assert estimated.limit == pytest.approx(math.log(10 / n))
