"""Telling whether chains are trapped in different modes, and which of those hold no weight.

With thousands of users no move crosses between modes, though one usually outweighs the others by
far. The likelihood of a chain's parameters sums over all latent rankings, so it is estimated by
annealing (Neal 2001): the scales descend to 0, where all parameters have the same likelihood.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import entr

from mallows.models.exact.partition.table import log_partitions
from mallows.models.exact.running.chain import Chain
from mallows.models.exact.running.ensemble import TASK_SECONDS, Ensemble
from mallows.numerics.arrays import Bools, Floats, Ints

NEGLIGIBLE = 7.0
"""A mode with e⁻⁷ of the best one's weight would have under one draw in a thousand."""
STANDARD_ERRORS = 3
LEAST_SCALE = 1e-12
DESCENTS, MOST_STEPS = 4, 10_000


@dataclass
class Descent:
    """A copy of a chain, of which only the users move."""

    chain: Chain
    log_scales: Floats
    """(step, cluster)."""
    log_height: float
    """Of the posterior at the chain's parameters, up to a constant, once all steps are taken."""
    step: int = 0

    @classmethod
    def start(
        cls, chain: Chain, steps: int, mistake_rate: float, seed: tuple[int, ...]
    ) -> "Descent":
        """All descents need the same rate of mistakes, to end at the same likelihood."""
        chain = chain.fork(seed).users_only()
        chain.state.clusters.mistake_rate[0] = mistake_rate
        scales = np.exp(chain.state.clusters.log_scales)
        log_prior = -chain.target.alpha_rate * chain.state.clusters.orders.shape[1] * scales.sum()
        path = np.log(np.outer(np.linspace(1, 0, steps + 1), scales) + LEAST_SCALE)
        return cls(chain, path, float(log_prior))

    def advance(self, stop: int) -> "Descent":
        chain, path = self.chain, self.log_scales[self.step : stop + 1]
        scale_steps = np.diff(np.exp(path), axis=0)
        log_z_steps = np.diff(log_partitions(chain.target.partition, path), axis=0)
        for here, scale_step, log_z_step in zip(path, scale_steps, log_z_steps, strict=False):
            chain.state.clusters.log_scales[:] = here
            chain.advance(chain.iteration + 1, np.array([chain.iteration]))
            self.log_height += scale_step @ chain.state.clusters.distances
            self.log_height += log_z_step @ chain.state.clusters.sizes
        self.step = stop
        return self


def are_apart(rho: Ints) -> bool:
    """Whether two chains have no rank in common for some item, in the later half of their draws."""
    recent = rho[:, rho.shape[1] // 2 :]
    return bool((recent.max(axis=1).min(axis=0) < recent.min(axis=1).max(axis=0)).any())


def leave_negligible_modes(ensemble: Ensemble, rho: Ints, effort: int) -> bool:
    """Restart such chains from the best one, and say if there were any.

    `rho` has their draws so far, and the weighing takes about `effort` iterations.
    """
    # A mixture's warm-up has held as many copies already.
    copies = (
        4
        * ensemble.count
        * ensemble.chains[0].state.latent.ranks.nbytes
        * (not ensemble.is_mixture)
    )
    if ensemble.problem.target.pairs is not None or copies > ensemble.runtime.memory:
        return False
    steps = min(effort // DESCENTS, MOST_STEPS)
    estimates = np.array([log_heights(ensemble, steps, turn) for turn in range(DESCENTS)])
    if ensemble.clock.expired:
        return False
    best, lost = ensemble.chains[estimates.sum(axis=0).argmax()], outweighed(estimates, rho)
    for index in np.flatnonzero(lost):
        ensemble.chains[index] = best.fork((ensemble.seed, index, best.iteration, DESCENTS))
    return bool(lost.any())


def log_heights(ensemble: Ensemble, steps: int, turn: int) -> Floats:
    """An estimate for each chain, unless time runs out. Each turn has other random numbers."""
    rate = ensemble.chains[0].state.clusters.mistake_rate[0]
    descents = [
        Descent.start(chain, steps, rate, (ensemble.seed, index, chain.iteration, turn))
        for index, chain in enumerate(ensemble.chains)
    ]
    stride = ensemble.problem.iterations_in(TASK_SECONDS)
    for step in range(0, steps, stride):
        if ensemble.clock.expired:
            break
        descents = ensemble.map(partial(Descent.advance, stop=min(step + stride, steps)), descents)
        ensemble.report("weighing modes")
    return np.array([descent.log_height for descent in descents])


def outweighed(estimates: Floats, rho: Ints) -> Bools:
    """The chains whose mode is surely negligible, from log heights (descent, chain).

    A mode's weight is its height times its breadth. The best one gets no credit for breadth, and
    each other one gets the most that it can have: the sum of the entropies of its ranks.
    """
    descents, heights = len(estimates), estimates.mean(axis=0)
    error = math.sqrt(2 * estimates.var(axis=0, ddof=1).mean() / descents)
    breadths = np.array([_entropy(draws.reshape(len(draws), -1)) for draws in rho])
    lost: Bools = heights + breadths + STANDARD_ERRORS * error + NEGLIGIBLE < heights.max()
    return lost


def _entropy(ranks: Ints) -> float:
    return float(sum(entr(np.bincount(column) / len(ranks)).sum() for column in ranks.T))
