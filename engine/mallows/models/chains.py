"""How long a model's chains run: until they converge, stall or reach a limit."""

import math
import time
from dataclasses import replace
from statistics import median
from typing import NamedTuple, Protocol

import numpy as np

from mallows.models.interface import Diagnostics
from mallows.numerics.arrays import Array, Floats
from mallows.numerics.compiling import seconds_compiling
from mallows.numerics.diagnostics import diagnose, tail_ess
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions

WARM_UP_SHARE, FIRST_CHECK_SHARE = 0.1, 0.4
"""Of the progress bar, in a run of unknown length."""
PATIENCE = 1 / 30
"""The share of its time in which a run is never given up."""
STALLED_GROWTH, STALLED_GAIN = 8, 1.5
"""A run has stalled if it grew this many times as long, and came no more than so much closer."""


class Clock:
    """A time limit, which does not count the time that this process spends compiling."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._began = seconds, self._now()

    @property
    def used(self) -> float:
        """The share of the time that has passed."""
        return (self._now() - self._began) / self._seconds

    @property
    def expired(self) -> bool:
        return self.used > 1

    @staticmethod
    def _now() -> float:
        return time.monotonic() - seconds_compiling()


class Standard(NamedTuple):
    """What this share of the judged quantities must reach."""

    max_rhat: float
    min_ess: float
    min_tail_ess: float
    share: float = 1.0


class Verdict(NamedTuple):
    """The diagnostics of some quantities."""

    standard: Standard
    rhat: Floats
    ess: Floats
    tail_ess: Floats
    doubted: bool = False
    """The model knows that these draws miss part of the posterior, whatever they look like."""
    restarted: bool = False
    """It has therefore dropped them."""

    @classmethod
    def of(cls, standard: Standard, parts: list[Array], runtime: Runtime) -> "Verdict":
        """Each part is (chain, draw, quantity), and a task of its own."""
        return cls(standard, *np.concatenate(runtime.map(_measure, parts), axis=1))

    @property
    def shares(self) -> Floats:
        """About what share of the draws that each quantity needs is there."""
        max_rhat, min_ess, min_tail_ess, _ = self.standard
        agreement = (max_rhat - 1) / np.maximum(self.rhat - 1, 1e-6)
        shares: Floats = np.min([agreement, self.ess / min_ess, self.tail_ess / min_tail_ess], 0)
        return shares

    @property
    def closeness(self) -> float:
        """The same for the whole run."""
        needed = math.ceil(self.standard.share * len(self.rhat))
        return 0.0 if self.doubted else float(np.sort(self.shares)[-needed])

    @property
    def converged(self) -> bool:
        return self.closeness >= 1


class Chains(Protocol):
    """All the chains of one fit. They hold their own draws."""

    @property
    def iteration(self) -> int:
        """How many each chain has made, warm-up included."""

    def warm_up(self, iterations: int | None, runtime: Runtime) -> None:
        """Make at most this many iterations, or as many as suit; leave time for some draws."""

    def next_check(self, verdict: Verdict | None) -> int:
        """The iteration at which to judge an open-ended run, first or after this verdict."""

    def advance(self, stop: int) -> None:
        """Sample towards iteration `stop` for one round, which takes about a second at most."""

    def judge(self, last: bool) -> Verdict:
        """Unless it is the last, a verdict that fails may leave out quantities."""

    def remedy(self) -> str:
        """A sentence on why these chains may disagree, and what would help."""


def run_chains(
    chains: Chains, options: FitOptions, runtime: Runtime, clock: Clock, most: int | None = None
) -> Diagnostics:
    """Warm up and sample. An open-ended run also ends after `most` iterations."""
    fixed, runtime = options.fixed_iterations, rising(runtime)
    share = options.fixed_burn_in / fixed if fixed else WARM_UP_SHARE
    chains.warm_up(options.fixed_burn_in if fixed else None, runtime.part(0, share))
    first, last, verdict = chains.iteration, fixed or most, None
    history: list[tuple[int, float]] = []
    while True:
        stop = fixed or chains.next_check(verdict)
        stop = min(stop, last or stop)
        while True:
            chains.advance(stop)
            if fixed:
                share = chains.iteration / fixed
            elif verdict is None:
                done = (chains.iteration - first) / max(stop - first, 1)
                share = WARM_UP_SHARE + FIRST_CHECK_SHARE * done
            runtime.report("sampling", max(share, min(clock.used, 1)))
            if chains.iteration >= stop or clock.expired:
                break

        limit = "iterations" if chains.iteration == last else "max_seconds" * clock.expired
        verdict = chains.judge(last=bool(limit))
        if verdict.converged and not fixed and chains.iteration >= stop:
            return conclude(verdict, "convergence", chains.iteration)
        if limit:
            return conclude(verdict, limit, chains.iteration, chains.remedy())
        history = [] if verdict.restarted else [*history, (stop - first, verdict.closeness)]
        first = stop if verdict.restarted else first
        # Even at a steady pace from here on, it would need more time than there is.
        if clock.used > max(PATIENCE, verdict.closeness) and has_stalled(history):
            return conclude(chains.judge(last=True), "stalled", chains.iteration, chains.remedy())
        share = WARM_UP_SHARE + 0.85 * min(verdict.closeness, 1)


def rising(runtime: Runtime) -> Runtime:
    """A runtime whose reported share never falls, so a report of 0 only names the stage."""
    highest = 0.0

    def report(stage: str, share: float) -> None:
        nonlocal highest
        highest = max(highest, share)
        runtime.report(stage, highest)

    return replace(runtime, report=report)


def has_stalled(history: list[tuple[int, float]]) -> bool:
    """From the length and the closeness at each check. Single checks are noisy, so take medians."""
    if not history:
        return False

    def around(length: float) -> list[float]:
        return [closeness for at, closeness in history if length / 3 < at <= length]

    now, earlier = around(history[-1][0]), around(history[-1][0] / STALLED_GROWTH)
    return bool(earlier) and median(now) <= STALLED_GAIN * median(earlier)


def conclude(verdict: Verdict, stopped_by: str, iterations: int, remedy: str = "") -> Diagnostics:
    advice = None if verdict.converged else f"{_SHORTFALLS[stopped_by]} {remedy}".strip()
    rhat, ess, tails = verdict.rhat.max(), verdict.ess.min(), verdict.tail_ess.min()
    return Diagnostics(
        verdict.converged, float(rhat), float(ess), stopped_by, iterations, (), float(tails), advice
    )


def without_order() -> Diagnostics:
    """Of a fit that ran no chains, since they could only have found the prior."""
    advice = (
        "Nobody put one item above another, so there is no ranking to learn. That takes "
        "comparisons, rankings, or different ratings by one user."
    )
    return Diagnostics(False, np.inf, 0.0, "no_order", 0, advice=advice)


_SHORTFALLS = {
    "iterations": "The iterations ended before the chains agreed; more of them may help.",
    "max_seconds": "The time ran out before the chains agreed; a higher max_seconds may help.",
    "stalled": "The chains stopped coming closer to each other, so more time is unlikely to help.",
}


def _measure(draws: Array) -> tuple[Floats, Floats, Floats]:
    return *diagnose(draws), tail_ess(draws)
