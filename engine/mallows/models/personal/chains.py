"""Run the chains in short rounds, until the scores converge or a limit is reached."""

import time
from typing import NamedTuple

import numpy as np

from mallows.models.interface import Diagnostics
from mallows.models.personal.moments import Moments, pool, taste_rank
from mallows.models.personal.rounds import PROBES, Round, advance, choose_probes
from mallows.models.personal.sweep import Data, starting_state
from mallows.numerics.arrays import Floats
from mallows.numerics.diagnostics import diagnose
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions

MAX_RHAT = 1.05
MIN_ESS = 100
SHARE_CONVERGED = 0.95
FIRST_CHECK = 150
"""Sweeps before convergence is first judged. The first third of a run is warm-up."""
GROWTH = 1.25
MOST_SWEEPS = 3000
SWEEPS_PER_ROUND = 10
WORK_PER_ROUND = 20_000_000
"""Entries that a task visits at most, unless one sweep has more: about a second."""
MOST_TRACED_ROUNDS = 400


class Posterior(NamedTuple):
    moments: Moments
    traces: Floats
    """(chain, draw, one of TRACES)."""
    diagnostics: Diagnostics


class _Block:
    """Consecutive rounds of all chains, which are kept or dropped as one."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.moments: list[Moments] = []
        self.traces: list[Floats] = []
        self._rounds, self._stride = 0, 1

    def add_traces(self, traces: Floats) -> None:
        """A long run keeps evenly spaced rounds, so that its memory is bounded."""
        if self._rounds % self._stride == 0:
            self.traces.append(traces)
        self._rounds += 1
        if len(self.traces) > MOST_TRACED_ROUNDS:
            self.traces, self._stride = self.traces[::2], 2 * self._stride


class _Chains:
    def __init__(self, data: Data, options: FitOptions, rng: np.random.Generator) -> None:
        self._data, self._probes = data, choose_probes(data, rng)
        self._states = [
            starting_state(data, options.factors, own) for own in rng.spawn(options.chains)
        ]
        self._rank = taste_rank(options.factors)
        self._length = min(max(WORK_PER_ROUND // len(data.orders.item), 1), SWEEPS_PER_ROUND)
        self.blocks: list[_Block] = []
        """Empty during warm-up."""
        self.done = 0

    def run_round(self, until: int, runtime: Runtime) -> None:
        sweeps, recorded = min(self._length, until - self.done), bool(self.blocks)
        rounds = [
            Round(self._data, self._probes, state, sweeps, recorded) for state in self._states
        ]
        states, moments, traces = zip(*runtime.map(advance, rounds), strict=True)
        self._states, self.done = list(states), self.done + sweeps
        if recorded:
            block = self.blocks[-1]
            block.moments = [self._pool([*block.moments, *moments])]
            block.add_traces(np.stack(traces))

    def discard_before(self, sweep: int) -> None:
        self.blocks = [block for block in self.blocks[:-1] if block.start >= sweep] + self.blocks[
            -1:
        ]

    def moments(self) -> Moments:
        return self._pool([part for block in self.blocks for part in block.moments])

    def traces(self) -> Floats:
        return np.concatenate([trace for block in self.blocks for trace in block.traces], axis=1)

    def _pool(self, parts: list[Moments]) -> Moments:
        return pool(parts, self._rank, self._data.counts)


def run_chains(
    data: Data, options: FitOptions, runtime: Runtime, rng: np.random.Generator, deadline: float
) -> Posterior:
    chains, fixed, began = _Chains(data, options, rng), options.fixed_iterations, time.monotonic()

    def time_used() -> float:
        return (time.monotonic() - began) / max(deadline - began, 1e-9)

    def run_round(stage: str, until: int) -> None:
        runtime.report(stage, min(max(_progress(chains.done, fixed), time_used()), 1))
        chains.run_round(until, runtime)

    warm_up = options.fixed_burn_in if fixed else FIRST_CHECK // 3
    while chains.done < warm_up and time_used() < 0.5:  # a short limit still leaves some draws
        run_round("warm-up", warm_up)

    check, last = fixed or FIRST_CHECK, fixed or MOST_SWEEPS
    while True:
        if not chains.blocks or (not fixed and chains.done >= GROWTH * chains.blocks[-1].start):
            chains.blocks.append(_Block(chains.done))
        run_round("sampling", check)
        out_of_time = time_used() > 1
        if chains.done < check and not out_of_time:
            continue
        chains.discard_before(chains.done // 3)
        probes, traces = np.split(chains.traces(), [PROBES], axis=2)
        converged, max_rhat, min_ess = _judge(probes)
        if converged and not fixed and chains.done == check:
            reason = "convergence"
        elif chains.done == last:
            reason = "iterations"
        elif out_of_time:
            reason = "max_seconds"
        else:
            check = min(last, int(check * GROWTH))
            continue
        diagnostics = Diagnostics(converged, max_rhat, min_ess, reason, chains.done)
        return Posterior(chains.moments(), traces, diagnostics)


def _judge(probes: Floats) -> tuple[bool, float, float]:
    rhat, ess = diagnose(probes)
    share = np.mean((rhat <= MAX_RHAT) & (ess >= MIN_ESS))
    return bool(share >= SHARE_CONVERGED), float(rhat.max()), float(ess.min())


def _progress(done: int, fixed: int | None) -> float:
    """An open-ended run usually ends at its first check, and creeps towards 1 after it."""
    if fixed:
        return done / fixed
    return 0.8 * done / FIRST_CHECK if done < FIRST_CHECK else 1 - 0.2 * FIRST_CHECK / done
