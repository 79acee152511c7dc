"""The task that an executor runs: a few sweeps of one chain."""

from contextlib import AbstractContextManager
from functools import cache
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from mallows.models.personal.moments import Moments, moments_of_draw, pool, taste_rank
from mallows.models.personal.sweep import Data, State, sweep
from mallows.numerics.arrays import Floats, Ints

PROBES = 200
TRACES = ("consensus_spread", "taste_spread")
"""Stored for people to look at. The probes are not, since each belongs to a user."""


class Probes(NamedTuple):
    """Factors are not identified, so chains are judged by how far users put items above others."""

    user: Ints
    first: Ints
    second: Ints


class Round(NamedTuple):
    data: Data
    probes: Probes
    state: State
    sweeps: int
    recorded: bool


def choose_probes(data: Data, rng: np.random.Generator) -> Probes:
    """Items are drawn as often as they were assessed, since the much assessed mix slowest."""
    n = len(data.item_features)
    first, second = rng.choice(data.orders.item, (2, PROBES))
    second = np.where(first == second, (first + rng.integers(1, n, PROBES)) % n, second)
    return Probes(rng.integers(len(data.user_features), size=PROBES), first, second)


def advance(task: Round) -> tuple[State, Moments | None, Floats]:
    """The new state and, if recorded, the moments and each sweep's probes and traces."""
    data, probes, state, sweeps, recorded = task
    state = state.copy()  # a task that is run again must start from the same state
    draws, trace = [], np.zeros((sweeps, PROBES + len(TRACES)), np.float32)
    with one_blas_thread():
        for row in trace:
            tastes = sweep(data, state)
            if recorded:
                draws.append(moments_of_draw(state.items, tastes))
                gaps = state.items[probes.first] - state.items[probes.second]
                np.einsum("pk,pk->p", state.users[probes.user], gaps, out=row[:PROBES])
                consensus, total = np.einsum("ik->k", draws[-1].squares) / len(state.items)
                row[PROBES:] = np.sqrt([consensus, max(total - consensus, 0)])
        moments = pool(draws, taste_rank(state.factors), data.counts) if draws else None
    return state, moments, trace


def one_blas_thread() -> AbstractContextManager[object]:
    """The chains are the parallel part, and sums must not depend on the number of threads."""
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
