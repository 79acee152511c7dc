"""The chains of one posterior, advanced together in short tasks."""

import math
import time
from collections.abc import Callable
from functools import partial
from heapq import nlargest
from operator import itemgetter

import numpy as np

from mallows.arrays import Ints
from mallows.exact.chain import Chain
from mallows.exact.draws import Draws
from mallows.exact.partition.table import PartitionTable, exact_table
from mallows.exact.plan import choose_plans, iteration_seconds
from mallows.exact.target import build_target, split_users
from mallows.options import FitOptions
from mallows.preferences.table import Preferences
from mallows.runtime import Runtime

TASK_SECONDS = 0.25
MIXTURE_STARTS, MOST_STARTS = 4, 8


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
        self._options, self._runtime, self._deadline = options, runtime, deadline
        # About how far apart chance puts the log-likelihoods of chains in one mode.
        self._likelihood_noise = 2 * math.sqrt(in_lanes.n_users * in_lanes.n_items)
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
        trivial._start(0, (0,)).advance(1, np.arange(0))[0].log_likelihood()

    @property
    def iteration(self) -> int:
        return self.chains[0].iteration

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def iterations_in(self, seconds: float) -> int:
        return max(1, int(seconds / self._seconds))

    def warm_up(self, runtime: Runtime, iterations: int | None = None, retry: bool = True) -> None:
        """Anneal and tune each chain, for as long as suits and at most these iterations in all.

        A mixture has many modes, so with `retry` its chains are the likeliest of several starts
        each. Unless the iterations are counted, it goes on while one lags far behind the best.
        """
        starts = MIXTURE_STARTS if self.is_mixture and retry else 1
        seconds, most = (0.2, 2000) if self.is_mixture else (0.05, 20_000)
        length = min(max(self.iterations_in(seconds), 200), most)
        if iterations is not None:
            length = min(iterations // starts, 5 * length)
        best: list[tuple[float, Chain]] = []
        for start in range(starts if iterations is not None or starts == 1 else MOST_STARTS):
            if start >= starts and best[0][0] - best[-1][0] < self._likelihood_noise:
                break
            seeds = [(self._options.seed, chain, start) for chain in range(self._options.chains)]
            self.chains = self._runtime.map(partial(self._start, length), seeds)
            part = runtime.part(min(start / starts, 1), min((start + 1) / starts, 1))
            self.run(length, np.arange(0), partial(part.report, "warming up"))
            if self.iteration < length:  # out of time
                self.chains = [chain for _, chain in best] or self.chains
                for chain in self.chains:
                    chain.warm_up = chain.warm_up._replace(length=0)
                return
            rivals = best + [(chain.log_likelihood(), chain) for chain in self.chains]
            best = nlargest(len(seeds), rivals, key=itemgetter(0))
        self.chains = [chain for _, chain in best]
        for chain in self.chains:
            chain.iteration = starts * length

    def run(self, stop: int, kept: Ints, report: Callable[[float], None]) -> Draws:
        """Advance to iteration `stop` or to the deadline, and return the draws listed in `kept`."""
        first = self.iteration
        pieces: list[Draws] = []
        while not pieces or (self.iteration < stop and not self.out_of_time):
            end = min(self.iteration + self.iterations_in(TASK_SECONDS), stop)
            pieces.append(
                self.step(end, kept[slice(*np.searchsorted(kept, [self.iteration, end]))])
            )
            report((end - first) / max(stop - first, 1))
        return Draws.join(pieces)

    def step(self, stop: int, kept: Ints) -> Draws:
        results = self._runtime.map(partial(Chain.advance, stop=stop, kept=kept), self.chains)
        self.chains = [chain for chain, _ in results]
        return Draws._make(map(np.stack, zip(*(draws for _, draws in results), strict=True)))
