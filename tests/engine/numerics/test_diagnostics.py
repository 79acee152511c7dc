import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from mallows.numerics.diagnostics import diagnose, tail_ess


@pytest.mark.parametrize("memory", [-0.4, 0, 0.6, 0.97])
@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("stretch", [1, 3])
@pytest.mark.parametrize("length", [1001, 12_000])
def test_agrees_with_arviz(memory, whole, stretch, length):
    draws = lfilter([1], [1, -memory], np.random.default_rng(1).normal(size=(4, length, 3)), axis=1)
    draws[0] *= stretch
    if whole:
        draws = draws.round().astype(np.int16)
    rhat, ess = diagnose(draws)
    assert rhat == pytest.approx(array_stats.rhat(draws, chain_axis=0, draw_axis=1), abs=1e-4)
    assert ess == pytest.approx(array_stats.ess(draws, chain_axis=0, draw_axis=1), rel=0.01)
    tails = array_stats.ess(draws, chain_axis=0, draw_axis=1, method="tail", prob=(0.05, 0.95))
    assert tail_ess(draws) == pytest.approx(tails, rel=0.03)


def test_constant_draws_have_converged_only_if_the_chains_agree():
    draws = np.full((4, 100, 2), 7)
    draws[0, :, 1] = 8
    rhat, ess = diagnose(draws)
    assert (rhat[0], ess[0]) == (1, 400)
    assert rhat[1] == np.inf
    assert ess[1] < 10


def test_too_few_draws_have_not_converged():
    rhat, ess = diagnose(np.zeros((4, 3, 1)))
    assert (rhat[0], ess[0]) == (np.inf, 0)
