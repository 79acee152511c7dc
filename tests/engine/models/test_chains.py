"""The driver, on chains of autoregressive noise."""

import time

import numba
import numpy as np
import pytest
from scipy.signal import lfilter

from mallows.models.chains import Clock, Standard, Verdict, run_chains
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions

STANDARD = Standard(1.01, 400, 400)


class Noise:
    def __init__(self, memory=0.9, offset=0.0):
        noise = np.random.default_rng(0).normal(size=(4, 100_000, 1))
        self.draws, self.iteration = lfilter([1], [1, -memory], noise, axis=1), 0
        self.draws[0] += offset

    def warm_up(self, iterations, runtime):
        self.iteration = 10 if iterations is None else iterations

    def next_check(self, verdict):
        return 2 * self.iteration

    def advance(self, stop):
        self.iteration = min(stop, self.iteration + 500)

    def judge(self, last):
        return Verdict.of(STANDARD, [self.draws[:, : self.iteration]], Runtime())

    def remedy(self):
        return "Try less noise."


class Stopped(Clock):
    def __init__(self, used):
        self._used = used

    used = property(lambda self: self._used)


def run(chains, used=0.5, most=None, **options):
    return run_chains(chains, FitOptions(**options), Runtime(), Stopped(used), most)


def test_a_run_ends_once_bulk_and_tails_have_converged():
    found = run(Noise())
    assert (found.converged, found.stopped_by, found.advice) == (True, "convergence", None)
    assert min(found.min_ess, found.min_tail_ess) >= 400
    assert found.iterations < 20_000


@pytest.mark.parametrize(
    ("arguments", "stopped_by", "word"),
    [
        ({}, "stalled", "more time is unlikely"),
        ({"used": 2}, "max_seconds", "max_seconds"),
        ({"iterations": 3000}, "iterations", "iterations"),
        ({"used": 0, "most": 50_000}, "iterations", "iterations"),
    ],
)
def test_chains_that_stay_apart_end_with_the_reason_and_a_remedy(arguments, stopped_by, word):
    found = run(Noise(offset=30), **arguments)
    assert (found.converged, found.stopped_by) == (False, stopped_by)
    assert word in found.advice
    assert found.advice.endswith("Try less noise.")


def test_a_fixed_length_is_run_in_full():
    found = run(Noise(memory=0), iterations=5000)
    assert (found.converged, found.stopped_by, found.iterations) == (True, "iterations", 5000)


def test_poor_tails_or_a_doubt_are_not_convergence():
    good = Verdict(STANDARD, np.ones(20), np.full(20, 500), np.full(20, 500))
    one_poor = good._replace(tail_ess=np.append(np.full(19, 500), 100))
    assert good.converged
    assert not one_poor.converged
    assert not good._replace(doubted=True).converged
    assert one_poor._replace(standard=STANDARD._replace(share=0.95)).converged


def test_the_clock_leaves_out_compiling():
    function = numba.njit(lambda values: np.cumsum(values))
    clock, began = Clock(1), time.monotonic()
    function(np.arange(3))
    assert clock.used < (time.monotonic() - began) / 2
