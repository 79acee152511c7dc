"""Which swaps of neighbours are worth their sums.

Most neighbours are in no doubt. So a guess of the ratio screens the swaps first, and the second
test divides it out again (delayed acceptance; Christen and Fox 2005). The guesses are learnt from
the first sweeps and then stay as they are. Those sweeps are not screened, so all are exact.
"""

import math
from typing import NamedTuple

import numpy as np

from mallows.models.exact.moves.summed import Proposal, accept_swap, propose_swap
from mallows.models.exact.randomness import Stream, accepts, below, uniform
from mallows.models.exact.state.target import Target
from mallows.models.exact.state.variables import Clusters, Latent
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import hot_kernel, inlined

TRUST = 0.7
"""The share of a guess that is used. Too little costs only sums; too much would block swaps."""
BOLDEST_GUESS = 3.5
LEARNING_SWEEPS, LEARNING_PACE, LEARNING_RATE = 6, 4.0, 0.5
FAR_SHARE, FARTHEST = 0.15, 4
"""Some swaps reach past other items, unscreened, to leave orders that no neighbours can improve."""


class Screen(NamedTuple):
    """A row a cluster."""

    leanings: Floats
    """One for each item. The log ratio of a swap is about the upper one's less the lower one's."""
    noises: Floats
    """The mean squared error of that, over about the last sweep."""
    turns: Floats
    """The tries so far."""
    paces: Floats
    """Tries for each one that gets through to the sums."""

    @staticmethod
    def allocate(clusters: int, n_items: int) -> "Screen":
        return Screen(np.zeros((clusters, n_items)), *np.zeros((3, clusters)))


@hot_kernel
def screened_swaps(
    target: Target,
    latent: Latent,
    clusters: Clusters,
    screen: Screen,
    proposal: Proposal,
    cluster: int,
    sums: float,
    stream: Stream,
) -> None:
    """Try the places in turn, round and round, at a pace that comes to about this many sums."""
    order, scale = clusters.orders[cluster], math.exp(clusters.log_scales[cluster])
    first = screen.turns[cluster]
    learning = first < LEARNING_SWEEPS * (len(order) - 1)
    sums *= LEARNING_PACE if learning else 1.0
    screen.turns[cluster] += sums * (1.0 if learning else screen.paces[cluster])
    for turn in range(int(first), int(screen.turns[cluster])):
        place = turn % (len(order) - 1)
        guess = 0.0 if learning else _guess(screen, cluster, order, place)
        if accepts(stream, guess):
            places = place, place + 1
            gain = propose_swap(target, latent, proposal, cluster, order, places, scale, stream)
            if learning:
                _learn(screen, cluster, order, place, gain)
            if accepts(stream, gain - guess):
                accept_swap(latent, proposal, cluster, order, places)
    for _ in range(int(FAR_SHARE * sums + uniform(stream))):
        place = below(stream, len(order))
        places = place, place + 2 + below(stream, 1 + below(stream, FARTHEST - 1))
        if places[1] < len(order):
            gain = propose_swap(target, latent, proposal, cluster, order, places, scale, stream)
            if accepts(stream, gain):
                accept_swap(latent, proposal, cluster, order, places)
    if learning:
        passing = 0.0
        for place in range(len(order) - 1):
            passing += math.exp(min(_guess(screen, cluster, order, place), 0.0))
        screen.paces[cluster] = (len(order) - 1) / passing


@inlined
def _guess(screen: Screen, cluster: int, order: Ints, place: int) -> float:
    """Noise makes the present order look better, so a gain within its variance counts as none."""
    gain = screen.leanings[cluster, order[place]] - screen.leanings[cluster, order[place + 1]]
    size = TRUST * max(abs(gain) - screen.noises[cluster], 0.0)
    return math.copysign(min(size, BOLDEST_GUESS), gain)


@inlined
def _learn(screen: Screen, cluster: int, order: Ints, place: int, gain: float) -> None:
    leanings = screen.leanings[cluster]
    error = gain - (leanings[order[place]] - leanings[order[place + 1]])
    screen.noises[cluster] += (error * error - screen.noises[cluster]) * 2 / len(order)
    for earlier in range(place + 1):  # together, which keeps what is learnt of the other places
        leanings[order[earlier]] += LEARNING_RATE * error
