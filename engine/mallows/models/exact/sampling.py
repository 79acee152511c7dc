"""How long the chains run: until they converge, or for a fixed number of iterations."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from mallows.models.exact.draws import Draws, align_clusters
from mallows.models.exact.ensemble import Ensemble
from mallows.models.exact.modes import are_apart, leave_negligible_modes
from mallows.models.exact.warm_up import warm_up
from mallows.models.interface import Diagnostics
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.diagnostics import diagnose
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions

MAX_RHAT = 1.01
MIN_ESS = 400

LEAST_DRAWS = 8
LEAST_GROWTH = 1.12
WATCHED_QUANTITIES = 8
FIRST_WEIGHING = 1000


class Verdict(NamedTuple):
    """R-hat and ESS of some quantities: alpha, weights and ranks, in that order."""

    rhat: Floats
    ess: Floats

    @property
    def converged(self) -> bool:
        return bool(self.rhat.max() <= MAX_RHAT and self.ess.min() >= MIN_ESS)

    @property
    def closeness(self) -> Floats:
        """About what share of the draws that each quantity needs is there."""
        return np.minimum(self.ess / MIN_ESS, (MAX_RHAT - 1) / np.maximum(self.rhat - 1, 1e-6))


@dataclass
class _Progress:
    runtime: Runtime
    share: float

    def report(self, stage: str) -> None:
        self.runtime.report(stage, self.share)


def sample(ensemble: Ensemble, options: FitOptions, runtime: Runtime) -> tuple[Draws, Diagnostics]:
    run = _until_converged if options.fixed_iterations is None else _for_fixed_length
    draws, verdict, stopped_by = run(ensemble, options, runtime)
    rhat, ess = float(verdict.rhat.max()), float(verdict.ess.min())
    return draws, Diagnostics(verdict.converged, rhat, ess, stopped_by, ensemble.iteration)


def _for_fixed_length(
    ensemble: Ensemble, options: FitOptions, runtime: Runtime
) -> tuple[Draws, Verdict, str]:
    length, burn_in = options.fixed_iterations, options.fixed_burn_in
    assert length
    warm_up(ensemble, runtime.part(0, burn_in / length), burn_in)
    kept = np.arange(burn_in, length, -(-(length - burn_in) // options.max_draws))
    draws = ensemble.run(
        length, kept, partial(runtime.part(burn_in / length, 1).report, "sampling")
    )
    stopped_by = "iterations" if ensemble.iteration == length else "max_seconds"
    return *_conclude(ensemble, draws, runtime), stopped_by


def _until_converged(
    ensemble: Ensemble, options: FitOptions, runtime: Runtime
) -> tuple[Draws, Verdict, str]:
    warm_up(ensemble, runtime.part(0, 0.1))
    progress = _Progress(runtime, 0.1)
    while not (result := _extend(ensemble, options, runtime, progress)):
        pass
    return result


def _extend(
    ensemble: Ensemble, options: FitOptions, runtime: Runtime, progress: _Progress
) -> tuple[Draws, Verdict, str] | None:
    """Extend the run a little at a time, thinned to at most `max_draws` a chain.

    Return nothing if a chain had to leave its mode, which makes the draws so far useless.
    """
    first, length = ensemble.iteration, min(max(ensemble.iterations_in(0.05), 300), 20_000)
    # The burn-in grows with the run, in case a chain was still on its way to the main mode.
    burn_in = 0.3 if ensemble.is_mixture else 0.05
    draws, kept = ensemble.step(first, np.arange(0)), np.arange(0)
    watched = np.arange(1)  # at first alpha, which tends to be the slowest
    next_weighing = FIRST_WEIGHING
    while True:
        thin = 2 ** max(0, math.ceil(math.log2((1 - burn_in) * length / options.max_draws)))
        wanted = first + np.arange(math.ceil(burn_in * length / thin) * thin, length, thin)
        fresh = ensemble.run(first + length, wanted, lambda _: progress.report("sampling"))
        draws, kept = Draws.join([draws.select(np.isin(kept, wanted)), fresh]), wanted
        if ensemble.out_of_time:
            return *_conclude(ensemble, draws, runtime), "max_seconds"

        # While one of the last full check's worst quantities fails, the rest need no look.
        aligned = align_clusters(draws)
        if (verdict := _judge(aligned, runtime, watched)).converged:
            verdict = _judge(aligned, runtime)
            if verdict.converged:
                return aligned, verdict, "convergence"
            watched = np.argsort(verdict.closeness)[:WATCHED_QUANTITIES]
        if length >= next_weighing and are_apart(aligned.rho):
            next_weighing, report = 3 * length, partial(progress.report, "weighing modes")
            if leave_negligible_modes(ensemble, aligned.rho, length, report):
                return None
        progress.share = max(progress.share, 0.1 + 0.85 * float(verdict.closeness.min()))
        length = int(length * min(max(MIN_ESS / verdict.ess.min(), LEAST_GROWTH), 2))


def _conclude(ensemble: Ensemble, draws: Draws, runtime: Runtime) -> tuple[Draws, Verdict]:
    if draws.alpha.shape[1] < LEAST_DRAWS:  # the time ran out, yet a fit needs some draws
        stop = ensemble.iteration + LEAST_DRAWS
        draws = ensemble.step(stop, np.arange(ensemble.iteration, stop))
    draws = align_clusters(draws)
    return draws, _judge(draws, runtime)


def _judge(draws: Draws, runtime: Runtime, chosen: Ints | None = None) -> Verdict:
    real = np.concatenate((draws.alpha, draws.weight), axis=2)
    ranks = draws.rho.reshape(*draws.rho.shape[:2], -1)
    if chosen is not None:
        is_real = chosen < real.shape[2]
        real, ranks = real[..., chosen[is_real]], ranks[..., chosen[~is_real] - real.shape[2]]
    parts = [real, *np.array_split(ranks, 4, axis=2)]
    return Verdict(*np.concatenate(runtime.map(diagnose, parts), axis=1))
