import numba
import numpy as np
import pytest
from scipy import stats

from mallows.models.exact.randomness import gamma, new_stream, uniforms
from mallows.numerics.vector_math import log_add, logarithm
from mallows.numerics.vectors import lane_array, load, store


@numba.njit
def apply_math(values, logs, sums):
    for row in range(len(values)):
        store(logs, row, logarithm(load(values, row)))
        store(sums, row, log_add(load(logs, row), load(logs, 0)))


@numba.njit
def fill_random(stream, lanes, gammas):
    for row in range(len(lanes)):
        store(lanes, row, uniforms(stream))
        gammas[row] = gamma(stream, 0.4)


def test_logarithms_have_the_precision_of_float32():
    values, logs, sums = (lane_array((500,), np.float32) for _ in range(3))
    values[...] = np.exp(np.random.default_rng(0).uniform(-20, 20, values.shape))
    apply_math(values, logs, sums)
    assert logs == pytest.approx(np.log(values.astype(float)), rel=3e-7, abs=2e-7)
    assert sums == pytest.approx(np.logaddexp(logs.astype(float), logs[0]), rel=3e-7, abs=5e-7)


def test_lanes_are_uniform_and_independent_of_each_other():
    lanes, gammas = lane_array((40_000,), np.float32), np.empty(40_000)
    fill_random(new_stream(np.random.default_rng(0)), lanes, gammas)
    assert stats.kstest(lanes.ravel(), "uniform").pvalue > 1e-3
    assert stats.kstest(gammas, stats.gamma(0.4).cdf).pvalue > 1e-3
    cells = (lanes * 16).astype(int)
    for gap in 1, 2, 16:
        pairs = np.bincount((16 * cells[:, gap:] + cells[:, :-gap]).ravel())
        assert stats.chisquare(pairs).pvalue > 1e-4
    assert np.abs(np.corrcoef(lanes.T) - np.eye(32)).max() < 5 / np.sqrt(len(lanes))
