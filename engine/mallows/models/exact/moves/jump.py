"""A jump of the consensus to a rival order, which may lie beyond a deep valley.

The latent rankings follow by a tempered transition (Neal 1996). Their energy goes over from the
distance to one order to the distance to the other in many small steps, with a swap after each.
Metropolis judges the work that this takes, so the jump is exact at any speed. When it is slow, the
work is close to the ratio of the two orders' weights, and the jump is accepted accordingly.
"""

from typing import NamedTuple

import numpy as np

from mallows.models.exact.distances.interface import distances, swap_change
from mallows.models.exact.moves.swaps import trade
from mallows.models.exact.moves.windows import fits_swap, open_windows
from mallows.models.exact.randomness import Stream, below, exponentials
from mallows.models.exact.state.tables import tables_log_likelihood
from mallows.models.exact.state.target import Target
from mallows.models.exact.state.variables import Latent
from mallows.numerics.arrays import Ints
from mallows.numerics.compiling import hot_kernel, inlined
from mallows.numerics.vectors import floats, load, store, total, where

PICKS = 1024


class Jump(NamedTuple):
    """A few leaps, which lead from one mode to another and, when undone, back."""

    leaps: tuple[tuple[int, int], ...]
    """An item, and by how many places it moves."""
    border: float
    """Between the first item's places in the two modes."""
    rounds: int = 4
    """The length of the transition, in as many swaps as there are items."""

    def goal(self, order: Ints) -> Ints | None:
        """The other order, if there is one from which the same jump leads back."""
        items, (first, direction) = order.tolist(), self.leaps[0]
        beyond = items.index(first) > self.border
        forwards = beyond == (direction < 0)
        for item, places in self.leaps if forwards else reversed(self.leaps):
            place = items.index(item) + (places if forwards else -places)
            if not 0 <= place < len(items):
                return None
            items.remove(item)
            items.insert(place, item)
        return (
            np.array(items, order.dtype) if (items.index(first) > self.border) != beyond else None
        )


def items_to_swap(order: Ints, goal: Ints) -> Ints:
    """A list to pick from at random, in which the items that move farthest come most often."""
    shares = np.cumsum(np.abs(np.argsort(order) - np.argsort(goal)) + 0.1)
    return np.searchsorted(shares, (np.arange(PICKS) + 0.5) * shares[-1] / PICKS)


@hot_kernel
def transit(
    target: Target,
    latent: Latent,
    order: Ints,
    goal: Ints,
    picks: Ints,
    scale: float,
    rounds: int,
    stream: Stream,
) -> float:
    """Take the latent ranks to the goal, and return the log of Metropolis's ratio."""
    for place in range(len(goal)):
        store(latent.spare[0], goal[place], place)
    gain = tables_log_likelihood(target.distance, target.costs, target.pairs, goal, scale)
    gain -= tables_log_likelihood(target.distance, target.costs, target.pairs, order, scale)
    for block in range(len(latent.ranks)):
        gain -= _work(target, latent, block, order, picks, scale, rounds, stream)
    return gain


@inlined
def _work(
    target: Target,
    latent: Latent,
    block: int,
    items: Ints,
    picks: Ints,
    scale: float,
    rounds: int,
    stream: Stream,
) -> float:
    distance, ranks, n = target.distance, latent.ranks[block], len(items)
    origins, goals = latent.centres[block], latent.spare[0]
    lows, highs = latent.lows[block], latent.highs[block]
    is_user, step = load(latent.labels, block) == 0, 1 / (rounds * n + 1)
    gap = distances(distance, ranks, goals) - distances(distance, ranks, origins)
    work = total(where(is_user, gap, 0))
    for turn in range(rounds):
        open_windows(target.constraints, latent, block, below(stream, 2), stream)
        gaps = floats(0)
        for swap in range(n):
            a, b, progress = picks[below(stream, PICKS)], below(stream, n), turn * n + swap + 1
            here = swap_change(distance, ranks, origins, a, b, items)
            more = swap_change(distance, ranks, goals, a, b, items) - here
            rise = scale * (here + (progress * step) * more)
            swapped = fits_swap(ranks, lows, highs, a, b) & (rise < exponentials(stream))
            trade(ranks, a, b, swapped)
            gap += where(swapped, more, 0)
            gaps += gap
        work += total(where(is_user, gaps, 0))
    return float(scale * step * work)
