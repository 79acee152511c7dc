"""Run the chains in short rounds, until the scores converge or a limit is reached."""

import time
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from mallows.arrays import Floats, Ints
from mallows.diagnostics import diagnose
from mallows.model import Diagnostics
from mallows.options import FitOptions
from mallows.personal.lanes import LANES
from mallows.personal.moments import Moments, moments_of_draw, pool
from mallows.personal.sweep import Data, State, starting_state, sweep
from mallows.runtime import Runtime

MAX_RHAT = 1.05
MIN_ESS = 100
SHARE_CONVERGED = 0.95
PROBES = 200
TRACES = ("consensus_spread", "taste_spread")
"""Stored for people to look at. The probes are not, since each belongs to a user."""
FIRST_CHECK = 150
"""Sweeps before convergence is first judged. The first third of a run is warm-up."""
MOST_SWEEPS = 3000
SWEEPS_PER_ROUND = 10
WORK_PER_ROUND = 20_000_000
"""Entries that a task visits at most, unless one sweep has more: about a second."""


class Posterior(NamedTuple):
    moments: Moments
    traces: Floats
    """(chain, draw, one of TRACES)."""
    diagnostics: Diagnostics


class _Probes(NamedTuple):
    """Factors are not identified, so chains are judged by how far users put items above others."""

    user: Ints
    first: Ints
    second: Ints


class _Round(NamedTuple):
    data: Data
    probes: _Probes
    state: State
    sweeps: int
    recorded: bool


@dataclass
class _Block:
    """Consecutive sweeps of all chains, which are kept or dropped as one."""

    start: int
    moments: Moments
    traces: list[Floats]


def taste_rank(factors: int) -> int:
    """Directions kept of E[T·Tᵀ]. They outnumber the factors, as the weaker ones wander."""
    return -(-(factors + 6) // LANES) * LANES - 2


def one_blas_thread() -> ThreadpoolController:
    """The chains are the parallel part, and sums must not depend on the number of threads."""
    return _controller().limit(limits=1, user_api="blas")


def run_chains(
    data: Data, options: FitOptions, runtime: Runtime, rng: np.random.Generator, deadline: float
) -> Posterior:
    probes = _choose_probes(data, rng)
    states = [starting_state(data, options.factors, own) for own in rng.spawn(options.chains)]
    rank, weights = taste_rank(options.factors), _item_weights(data)
    length = int(np.clip(WORK_PER_ROUND // len(data.orders.item), 1, SWEEPS_PER_ROUND))
    fixed = options.fixed_iterations
    last, warm_up = fixed or MOST_SWEEPS, options.fixed_burn_in if fixed else FIRST_CHECK // 3
    blocks: list[_Block] = []
    done, check, began = 0, fixed or FIRST_CHECK, time.monotonic()

    while True:
        time_share = (time.monotonic() - began) / max(deadline - began, 1e-9)
        runtime.report(
            "sampling" if done >= warm_up else "warm-up", _progress(done, fixed, time_share)
        )
        if time_share > 0.5:  # a short time limit still leaves some draws to keep
            warm_up = min(warm_up, done)
        recorded = done >= warm_up
        sweeps = min(length, (check if recorded else warm_up) - done)
        rounds = [_Round(data, probes, state, sweeps, recorded) for state in states]
        results = runtime.map(_advance, rounds)
        states = [state for state, _, _ in results]
        if recorded:
            parts = [part for _, part, _ in results if part]
            traces = np.stack([trace for _, _, trace in results])
            if blocks and (fixed or done < 1.25 * blocks[-1].start):
                blocks[-1].moments = pool([blocks[-1].moments, *parts], rank, weights)
                blocks[-1].traces.append(traces)
            else:
                blocks.append(_Block(done, pool(parts, rank, weights), [traces]))
        done += sweeps
        out_of_time = recorded and time.monotonic() > deadline
        if done < check and not out_of_time:
            continue

        if not fixed:
            blocks = [block for block in blocks[:-1] if block.start >= done // 3] + blocks[-1:]
        traces = np.concatenate([trace for block in blocks for trace in block.traces], axis=1)
        converged, max_rhat, min_ess = _judge(traces[:, :, :PROBES])
        if done == last or out_of_time or converged:
            reason = "iterations" if done == last else "max_seconds"
            reason = "convergence" if converged and not fixed and done == check else reason
            moments = pool([block.moments for block in blocks], rank, weights)
            return Posterior(
                moments,
                traces[:, :, PROBES:],
                Diagnostics(converged, max_rhat, min_ess, reason, done),
            )
        check = min(last, check * 5 // 4)


def _advance(task: _Round) -> tuple[State, Moments | None, Floats]:
    data, probes, state, sweeps, recorded = task
    state = state.copy()  # a task that is run again must start from the same state
    draws, trace = [], np.empty((sweeps, PROBES + len(TRACES)), np.float32)
    with one_blas_thread():
        for row in trace:
            tastes = sweep(data, state)
            if recorded:
                draws.append(moments_of_draw(state.items, tastes))
                gaps = state.items[probes.first] - state.items[probes.second]
                np.einsum("pk,pk->p", state.users[probes.user], gaps, out=row[:PROBES])
                consensus, total = np.einsum("ik->k", draws[-1].squares) / len(state.items)
                row[PROBES:] = np.sqrt([consensus, max(total - consensus, 0)])
        moments = pool(draws, taste_rank(state.factors), _item_weights(data)) if draws else None
    return state, moments, trace


def _choose_probes(data: Data, rng: np.random.Generator) -> _Probes:
    """Items are drawn as often as they were assessed, since the much assessed mix slowest."""
    n = len(data.item_features)
    first, second = rng.choice(data.orders.item, (2, PROBES))
    second = np.where(first == second, (first + rng.integers(1, n, PROBES)) % n, second)
    return _Probes(rng.integers(len(data.user_features), size=PROBES), first, second)


def _judge(traces: Floats) -> tuple[bool, float, float]:
    rhat, ess = diagnose(traces)
    share = np.mean((rhat <= MAX_RHAT) & (ess >= MIN_ESS))
    return bool(share >= SHARE_CONVERGED), float(rhat.max()), float(ess.min())


def _progress(done: int, fixed: int | None, time_share: float) -> float:
    """An open-ended run usually ends at its first check, and creeps towards 1 after it."""
    if fixed:
        share = done / fixed
    else:
        share = 0.8 * done / FIRST_CHECK if done < FIRST_CHECK else 1 - 0.2 * FIRST_CHECK / done
    return min(max(share, time_share), 1)


def _item_weights(data: Data) -> Floats:
    weights: Floats = np.diff(data.item_start) + 1.0
    return weights


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
