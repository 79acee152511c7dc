"""Weighing the rivals of a single consensus, and letting the chains jump to those that count.

A copy of a chain is forced to a suspect and back. The two works bound the suspect's log weight
from either side, and close in on it as the transitions get longer.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from mallows.models.exact.moves.jump import Jump
from mallows.models.exact.running.chain import Chain
from mallows.models.exact.running.ensemble import Ensemble
from mallows.models.exact.search.crossings import seldom_crossed
from mallows.models.exact.search.suspects import unvisited
from mallows.models.exact.state.draws import Draws

FRUITLESS_TRIALS, MOST_TRIALS = 4, 60
NEGLIGIBLE_SHIFT = 0.05
GOOD_NOISE = 3.0
"""The variance of the work at which jumps give the most for their time."""
LONGEST_SECONDS = 4.0
REPEATS, ATTEMPTS, SETTLING = 4, 3, 12
WORTHWHILE_SPEED_UP = 3


class Trial(NamedTuple):
    jump: Jump
    """With the length that the trial ended at."""
    lower: float
    upper: float
    """Nearly sure bounds of the log of the rival's weight over the present order's."""
    noise: float

    @property
    def negligible(self) -> float:
        """From this log ratio on, the lighter order hardly shifts any mean rank."""
        return math.log(max(abs(places) for _, places in self.jump.leaps) / NEGLIGIBLE_SHIFT)

    @property
    def may_count(self) -> bool:
        return self.upper > -self.negligible

    @property
    def is_close(self) -> bool:
        return self.may_count and self.lower < self.negligible


class Rivals:
    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble = ensemble
        self._trials = 0
        self.found = False
        self.unweighed = False
        """Some rival may hold weight, and no jump of bearable length can tell."""

    def exist(self, draws: Draws) -> bool:
        """Whether draws that look converged miss an order that may hold weight."""
        if self._ensemble.is_mixture:
            return False
        missed = any(self._weigh_suspects(draws)) or self.unweighed
        self.found |= missed
        return missed

    def admit(self, draws: Draws, iterations: int, converged: bool) -> bool:
        """Let the chains reach the modes that count, and say if that changed anything."""
        ensemble, changed = self._ensemble, False
        if ensemble.is_mixture:
            return False
        trials = self._weigh_suspects(draws) if converged else self._weigh_seen(draws, iterations)
        for trial in trials:
            self._trials += 1
            if trial.is_close:
                self.unweighed |= trial.noise > 10 * GOOD_NOISE
                self._add(trial.jump)
                self.found = changed = True
            else:
                results = ensemble.map(partial(_attempt, trial.jump), ensemble.chains)
                ensemble.chains = [chain for chain, _ in results]
                changed |= any(moved for _, moved in results)
        return changed

    def _weigh_suspects(self, draws: Draws) -> Iterator[Trial]:
        """Those that may hold weight. After a few that do not, the less likely ones are left."""
        ensemble, fruitless = self._ensemble, 0
        suspects = unvisited(ensemble.problem, ensemble.chains[0], draws.rho[:, :, 0] - 1)
        for trial in self._weigh_new((jump, math.inf) for jump in suspects):
            if trial.may_count:
                yield trial
            elif (fruitless := fruitless + 1) == FRUITLESS_TRIALS:
                return

    def _weigh_seen(self, draws: Draws, iterations: int) -> Iterator[Trial]:
        """The modes in the draws, if jumps would cross between them faster than the chains do."""
        seconds = self._ensemble.problem.seconds * self._ensemble.count * iterations
        return self._weigh_new(
            (jump, seconds / crossings / WORTHWHILE_SPEED_UP if crossings else math.inf)
            for jump, crossings in seldom_crossed(draws.rho[:, :, 0])
        )

    def _weigh_new(self, jumps: Iterable[tuple[Jump, float]]) -> Iterator[Trial]:
        """Each jump comes with the most seconds that it may take."""
        seen = {_movers(jump) for jump in self._ensemble.chains[0].jumps}
        for jump, seconds in jumps:
            if self._trials < MOST_TRIALS and _movers(jump) not in seen:
                seen.add(_movers(jump))
                if trial := self._weigh(jump, seconds):
                    yield trial

    def _weigh(self, jump: Jump, most_seconds: float) -> Trial | None:
        ensemble = self._ensemble
        chain = next((each for each in ensemble.chains if jump.goal(each.order) is not None), None)
        while chain and self._seconds(jump) < most_seconds:
            ensemble.report("weighing modes")
            seeds = [(ensemble.seed, chain.iteration, jump.rounds, turn) for turn in range(REPEATS)]
            there, back = np.transpose(ensemble.map(partial(_there_and_back, chain, jump), seeds))
            ratio = float(logsumexp((there - back) / 2, b=1 / REPEATS))
            noise = max(-float(np.mean(there + back)), 0.0)
            margin = noise / 2 + math.sqrt(noise)
            trial = Trial(jump, ratio - margin, ratio + margin, noise)
            longest = self._seconds(jump) > LONGEST_SECONDS / 2 or ensemble.clock.expired
            if not trial.is_close or noise < 1.5 * GOOD_NOISE or longest:
                return trial
            jump = jump._replace(rounds=int(jump.rounds * min(max(noise / GOOD_NOISE, 1.5), 4)))
        return None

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
        """A round costs about as much as an iteration."""
        problem = self._ensemble.problem
        return jump.rounds * problem.seconds * bool(problem.users.in_lanes.n_users)


def _movers(jump: Jump) -> tuple[frozenset[int], int]:
    """What two jumps between the same modes have in common: their items, and about their length."""
    return frozenset(item for item, _ in jump.leaps), abs(jump.leaps[0][1]).bit_length()


def _there_and_back(chain: Chain, jump: Jump, seed: tuple[int, ...]) -> list[float]:
    # Each repeat starts from another order of the same mode, if the jump applies there.
    moved = replace(chain.fork(seed), jumps=())
    moved.advance(chain.iteration + SETTLING, np.arange(0))
    chain = (moved if _same_side(jump, moved, chain) else chain).users_only((*seed, 1))
    del moved
    order, goal = chain.order.copy(), jump.goal(chain.order)
    assert goal is not None
    gains = []
    for end in goal, order:
        # Ranks that had no time to forget the way there would hide the noise of both works.
        chain.advance(chain.iteration + max(SETTLING, jump.rounds // 4), np.arange(0))
        gains.append(chain.force(end, jump.rounds))
    return gains


def _same_side(jump: Jump, one: Chain, other: Chain) -> bool:
    sides = {chain.order.tolist().index(jump.leaps[0][0]) > jump.border for chain in (one, other)}
    return len(sides) == 1 and jump.goal(one.order) is not None


def _attempt(jump: Jump, chain: Chain) -> tuple[Chain, bool]:
    return chain, any(chain.try_jump(jump) for _ in range(ATTEMPTS))
