"""Users who need no latent ranking, when there is one cluster. Two tables stand for any number.

- Complete rankings are in the distance's cost table.
- Whoever compared just two items is in a table of wins. The chance of such a vote depends only on
  θ, ε and the two items' places in the consensus.
"""

import math
from typing import NamedTuple

from mallows.models.exact.distances.interface import Distance, table_change, table_distance
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import inlined, subroutine
from mallows.numerics.vector_math import decay, logarithm, magnitude
from mallows.numerics.vectors import LANES, floats, load, store, total, where

NODE_STEP = 0.3
"""Between the values of log θ at which the odds are known."""


class Pairs(NamedTuple):
    """An axis of lanes and the one before it together run over the places."""

    wins: Floats
    """(winner, loser)."""
    slopes: Floats
    """(node, place, …, lane): the log odds, over θ, that the first place's item is above."""
    first_node: float
    wins_by_place: Floats
    log_chances: Floats
    """(place, …, lane): of a vote, at the chain's θ and ε. These two are the chain's own."""


@inlined
def swap_gain(
    distance: Distance,
    costs: Floats,
    pairs: Pairs | None,
    order: Ints,
    places: tuple[int, int],
    scale: float,
) -> float:
    """What the tables' log likelihood gains if the items in two places swap."""
    upper, lower = places
    gain = -scale * table_change(distance, costs, order, upper, lower) if len(costs) else 0.0
    if pairs is not None:
        a, b, wins = order[upper], order[lower], pairs.wins
        gain += (wins[a, b] - wins[b, a]) * (_at(pairs, lower, upper) - _at(pairs, upper, lower))
        for place in range(len(order)):
            if place != upper and place != lower:
                other = order[place]
                winning = _at(pairs, lower, place) - _at(pairs, upper, place)
                losing = _at(pairs, place, lower) - _at(pairs, place, upper)
                gain += (wins[a, other] - wins[b, other]) * winning
                gain += (wins[other, a] - wins[other, b]) * losing
    return gain


@inlined
def tables_log_likelihood(
    distance: Distance, costs: Floats, pairs: Pairs | None, order: Ints, scale: float
) -> float:
    """Of a consensus, up to what does not depend on it."""
    result = -scale * table_distance(distance, costs, order)
    if pairs is not None:
        for place in range(len(order)):
            for other in range(len(order)):
                result += pairs.wins[order[place], order[other]] * _at(pairs, place, other)
    return result


@subroutine
def place_wins(pairs: Pairs, order: Ints) -> None:
    for place in range(len(order)):
        for other in range(len(order)):
            wins = pairs.wins[order[place], order[other]]
            pairs.wins_by_place[place, other // LANES, other % LANES] = wins


@subroutine
def weigh_pairs(pairs: Pairs, x: float, mistake_rate: float) -> float:
    """Fill in the chances at x = log θ, and return the log likelihood of the placed wins."""
    slopes, result = pairs.slopes, 0.0
    # Cubic interpolation. Beyond the nodes, the log odds are in proportion to θ.
    position = min(max((x - pairs.first_node) / NODE_STEP, 1.0), len(slopes) - 2.001)
    node, scale = int(position), math.exp(x)
    t = position - node
    before, here = -t * (t - 1) * (t - 2) / 6, (t + 1) * (t - 1) * (t - 2) / 2
    after, beyond = -(t + 1) * t * (t - 2) / 2, (t + 1) * t * (t - 1) / 6
    for place in range(slopes.shape[1]):
        sums = floats(0)
        for part in range(slopes.shape[2]):
            slope = before * load(slopes, (node - 1, place, part))
            slope += here * load(slopes, (node, place, part))
            slope += after * load(slopes, (node + 1, place, part))
            slope += beyond * load(slopes, (node + 2, place, part))
            odds = decay(magnitude(scale * slope)) + 1e-18
            chance = where(slope > 0, 1, odds) / (1 + odds)
            log_chance = logarithm(mistake_rate + (1 - 2 * mistake_rate) * chance)
            store(pairs.log_chances, (place, part), log_chance)
            sums += log_chance * load(pairs.wins_by_place, (place, part))
        result += total(sums)
    return result


@inlined
def _at(pairs: Pairs, winner: int, loser: int) -> float:
    log_chance: float = pairs.log_chances[winner, loser // LANES, loser % LANES]
    return log_chance
