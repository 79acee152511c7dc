"""Weighing the rivals of a single consensus, and letting the chains jump to those that count.

A copy of a chain is forced to a suspect and back. The two works bound the suspect's log weight
from either side, and close in on it as the transitions get longer.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from mallows.models.exact.moves.jump import Jump, items_to_swap
from mallows.models.exact.running.chain import Chain
from mallows.models.exact.running.ensemble import Ensemble
from mallows.models.exact.search.modes import NEGLIGIBLE
from mallows.models.exact.search.suspects import between_chains, unvisited
from mallows.models.exact.state.draws import Draws

FRUITLESS_TRIALS, MOST_TRIALS = 4, 60
GOOD_NOISE = 3.0
"""The variance of the work at which jumps give the most for their time."""
LONGEST_SECONDS = 4.0
ATTEMPTS = 3


class Trial(NamedTuple):
    jump: Jump
    """With the length that the trial ended at."""
    lower: float
    upper: float
    """Nearly sure bounds of the log of the rival's weight over the present order's."""
    noise: float

    @property
    def is_close(self) -> bool:
        return self.lower < NEGLIGIBLE and self.upper > -NEGLIGIBLE


class Rivals:
    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble = ensemble
        self._settled: set[tuple[int, bool]] = set()
        self._trials = 0
        self.found = False
        self.unweighed = False
        """Some rival may hold weight, and no jump of bearable length can tell."""

    def exist(self, draws: Draws) -> bool:
        """Whether the draws miss an order that may hold weight."""
        if self._ensemble.clock.expired:
            return not self._ensemble.is_mixture and any(self._suspects(draws))
        self.found |= (missed := any(trial.upper > -NEGLIGIBLE for trial in self._try(draws)))
        return missed or self.unweighed

    def admit(self, draws: Draws) -> bool:
        """Let the chains reach the modes that count, and say if that changed anything."""
        ensemble, changed = self._ensemble, False
        for trial in self._try(draws):
            if trial.is_close:
                self.unweighed |= trial.noise > 10 * GOOD_NOISE
                self._settled.add(_key(trial.jump))
                self._add(trial.jump)
                self.found = changed = True
            else:
                results = ensemble.map(partial(_attempt, trial.jump), ensemble.chains)
                ensemble.chains = [chain for chain, _ in results]
                changed |= any(moved for _, moved in results)
        return changed

    def _suspects(self, draws: Draws) -> list[Jump]:
        ensemble = self._ensemble
        jumps = unvisited(ensemble.problem, ensemble.chains[0], draws.rho[:, :, 0] - 1)
        return [jump for jump in jumps if _key(jump) not in self._settled]

    def _try(self, draws: Draws) -> Iterator[Trial]:
        """The other chains' modes or, if there are none, the suspects that hold weight."""
        if self._ensemble.is_mixture:
            return
        seen, others = set(self._settled), list(between_chains(draws.rho[:, :, 0] - 1))
        fruitless = 0
        for index, jump in others or [(0, jump) for jump in self._suspects(draws)]:
            if fruitless == FRUITLESS_TRIALS or self._trials == MOST_TRIALS:
                return
            if _key(jump) in seen or not (trial := self._weigh(index, jump)):
                continue
            seen.add(_key(jump))
            if others or trial.upper > -NEGLIGIBLE:
                self._trials += 1
                yield trial
            else:
                fruitless += 1

    def _weigh(self, index: int, jump: Jump) -> Trial | None:
        ensemble, chain = self._ensemble, self._ensemble.chains[index]
        if jump.goal(chain.order) is None:
            return None
        while True:
            ensemble.report("weighing modes")
            seeds = [(ensemble.seed, chain.iteration, jump.rounds, turn) for turn in range(2)]
            there, back = np.mean(ensemble.map(partial(_there_and_back, chain, jump), seeds), 0)
            noise = max(-there - back, 0.0)
            margin = 1.5 * math.sqrt(noise)
            trial = Trial(jump, min(there, -back) - margin, max(there, -back) + margin, noise)
            longest = self._seconds(jump) > LONGEST_SECONDS / 2 or ensemble.clock.expired
            if not trial.is_close or noise < 1.5 * GOOD_NOISE or longest:
                return trial
            jump = jump._replace(rounds=int(jump.rounds * min(max(noise / GOOD_NOISE, 1.5), 4)))

    def _add(self, jump: Jump) -> None:
        """Jumps get about two thirds of the time."""
        problem = self._ensemble.problem
        for chain in self._ensemble.chains:
            chain.jumps += (jump,)
            iterations = problem.iterations_in(
                float(np.mean([*map(self._seconds, chain.jumps)])) / 2
            )
            chain.stretches_per_jump = max(1, iterations // chain.stretch)

    def _seconds(self, jump: Jump) -> float:
        target = self._ensemble.problem.target
        blocks, n, _ = target.constraints.tiers.shape
        swap = 20 * (1 + 4 * n * target.distance.swap_cost_per_item)
        return 1e-9 * jump.rounds * (blocks * n * swap + 3 * len(target.constraints.link_item))


def _key(jump: Jump) -> tuple[int, bool]:
    item, places = jump.leaps[0]
    return item, places > 0


def _there_and_back(chain: Chain, jump: Jump, seed: tuple[int, ...]) -> tuple[float, float]:
    chain = chain.fork(seed)
    order, goal = chain.order.copy(), jump.goal(chain.order)
    assert goal is not None
    picks = items_to_swap(order, goal)
    there = chain.force(goal, picks, jump.rounds)
    chain.force(goal, picks, max(jump.rounds // 4, 4))  # lets the latent ranks catch up
    return there, chain.force(order, picks, jump.rounds)


def _attempt(jump: Jump, chain: Chain) -> tuple[Chain, bool]:
    return chain, any(chain.try_jump(jump) for _ in range(ATTEMPTS))
