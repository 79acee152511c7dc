"""Weighing a rival: a copy of a chain is forced there and back.

The two works bound the rival's log weight from either side, and close in as the jump gets longer.
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from mallows.models.exact.moves.jump import Jump
from mallows.models.exact.running.chain import Chain
from mallows.models.exact.running.ensemble import Ensemble

NEGLIGIBLE_SHIFT = 0.05
REPEATS, COPIES = 4, 2
"""Of a trial, and how many of them are in memory at once."""
SETTLING = 12


class Trial(NamedTuple):
    jump: Jump
    lower: float
    upper: float
    """Likely bounds of the log of the rival's weight over the present order's."""
    noise: float
    """The variance of the work."""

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

    @property
    def crossings_per_round(self) -> float:
        """If the weights were equal. The ranks must also settle between two tries."""
        return math.erfc(math.sqrt(self.noise / 8)) / (self.jump.rounds + SETTLING)


def try_out(ensemble: Ensemble, chain: Chain, jump: Jump) -> Trial:
    gains, seed = [], (ensemble.seed, chain.iteration, jump.rounds)
    for first in range(0, REPEATS, COPIES):
        ensemble.report("weighing modes")
        seeds = [(*seed, first + copy) for copy in range(COPIES)]
        gains += ensemble.map(partial(_there_and_back, chain, jump), seeds)
    there, back = np.transpose(gains)
    ratio = float(logsumexp((there - back) / 2, b=1 / REPEATS))
    noise = max(-float(np.mean(there + back)), 0.0)
    margin = noise / 2 + math.sqrt(noise)
    return Trial(jump, ratio - margin, ratio + margin, noise)


def _there_and_back(chain: Chain, jump: Jump, seed: tuple[int, ...]) -> list[float]:
    # Each repeat starts from another order of the same mode, if the jump applies there.
    moved = replace(chain.fork(seed), jumps=())
    moved.advance(chain.iteration + SETTLING, np.arange(0))
    chain = (moved if _same_side(jump, moved, chain) else chain.fork(seed)).users_only()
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
