"""The chains of one posterior, advanced together in short tasks."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from mallows.data.preferences.table import Preferences
from mallows.models.exact.chain import Chain
from mallows.models.exact.draws import Draws
from mallows.models.exact.partition.table import PartitionTable, exact_table
from mallows.models.exact.plan import choose_plans, iteration_seconds
from mallows.models.exact.target import build_target, split_users
from mallows.numerics.arrays import Ints
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions

TASK_SECONDS = 0.25
SUMMING_SLOWDOWN = 3
"""Summed swaps depend on α, so the estimate of an iteration leaves them out."""


class Ensemble:
    def __init__(
        self,
        preferences: Preferences,
        partition: PartitionTable,
        options: FitOptions,
        runtime: Runtime,
        deadline: float,
        clusters: int,
    ) -> None:
        in_lanes, tabled = split_users(preferences, clusters)
        target = build_target(in_lanes, tabled, partition, options)
        plans = choose_plans(target.constraints, clusters, options)
        self._start = partial(Chain.start, target, plans, in_lanes, clusters)
        self._seconds = iteration_seconds(target.distance, preferences.n_items, clusters, *plans)
        self._count, self._deadline = options.chains, deadline
        self.seed, self.map = options.seed, runtime.map
        self.is_mixture = clusters > 1
        self.chains: list[Chain] = []

    @classmethod
    def compile(cls) -> None:
        """Load or compile the kernels on a trivial posterior, so that no time limit counts it."""
        start, entries = np.zeros(1, np.int64), np.zeros(0, np.int32)
        nobody = Preferences(
            2, start, entries, entries, entries, np.zeros(0), start, entries.reshape(0, 2)
        )
        trivial = cls(nobody, exact_table("kendall", 2), FitOptions(), Runtime(), 0, 1)
        chain = trivial._start(0, (0,)).advance(1, np.arange(0))[0]
        chain.log_likelihood()
        chain.swap_noise()

    @property
    def iteration(self) -> int:
        return self.chains[0].iteration

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def iterations_in(self, seconds: float) -> int:
        return max(1, int(seconds / self._seconds))

    def start(self, warm_up_length: int, turn: int) -> None:
        """Replace the chains by fresh ones."""
        seeds = [(self.seed, chain, turn) for chain in range(self._count)]
        self.chains = self.map(partial(self._start, warm_up_length), seeds)

    def run(self, stop: int, kept: Ints, report: Callable[[float], None]) -> Draws:
        """Advance to iteration `stop` or to the deadline, and return the draws listed in `kept`."""
        first = self.iteration
        pieces: list[Draws] = []
        while not pieces or (self.iteration < stop and not self.out_of_time):
            summing = any(chain.screen.turns.any() for chain in self.chains)
            stride = self.iterations_in(TASK_SECONDS / (SUMMING_SLOWDOWN if summing else 1))
            end = min(self.iteration + stride, stop)
            pieces.append(
                self.step(end, kept[slice(*np.searchsorted(kept, [self.iteration, end]))])
            )
            report((end - first) / max(stop - first, 1))
        return Draws.join(pieces)

    def step(self, stop: int, kept: Ints) -> Draws:
        results = self.map(partial(Chain.advance, stop=stop, kept=kept), self.chains)
        self.chains = [chain for chain, _ in results]
        return Draws._make(map(np.stack, zip(*(draws for _, draws in results), strict=True)))
