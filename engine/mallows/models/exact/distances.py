"""The three distances, and how a swap or a leap changes them, for 32 rankings at once.

`ranks` and `centres` are (item, lane): where a lane's user ranks an item, and where that user's
consensus does. Both count from 0.
"""

import math

from mallows.numerics.arrays import Ints
from mallows.numerics.compiling import inlined, subroutine
from mallows.numerics.vector_math import magnitude
from mallows.numerics.vectors import Lanes, floats, load, shorts, where
from mallows.options import Distance

FOOTRULE, SPEARMAN, KENDALL = range(3)
CODES: dict[Distance, int] = {"footrule": FOOTRULE, "spearman": SPEARMAN, "kendall": KENDALL}


@subroutine
def distances(distance: int, ranks: Ints, centres: Ints) -> Lanes:
    result = floats(0)
    for item in range(len(ranks)):
        rank, centre = load(ranks, item), load(centres, item)
        if distance == KENDALL:
            discordant = shorts(0)
            for other in range(item):
                differs = (load(ranks, other) < rank) ^ (load(centres, other) < centre)
                discordant += where(differs, 1, 0)
            result += floats(discordant)
        else:
            result += gap_cost(distance, rank - centre)
    return result


@inlined
def swap_change(distance: int, ranks: Ints, centres: Ints, a: int, b: int, between: Ints) -> Lanes:
    """The change if items a and b trade ranks, which is also the change if they trade centres.

    `between` lists at least the items whose centres lie between theirs; only Kendall needs it.
    """
    rank_a, rank_b = load(ranks, a), load(ranks, b)
    centre_a, centre_b = load(centres, a), load(centres, b)
    if distance == FOOTRULE:
        after = magnitude(rank_b - centre_a) + magnitude(rank_a - centre_b)
        return floats(after - magnitude(rank_a - centre_a) - magnitude(rank_b - centre_b))
    if distance == SPEARMAN:
        return 2 * floats(rank_a - rank_b) * floats(centre_a - centre_b)
    crossed = shorts(0)
    for index in range(len(between)):
        item = between[index]
        rank, centre = load(ranks, item), load(centres, item)
        inside = _leads(centre, item, centre_a, a) ^ _leads(centre, item, centre_b, b)
        crossed += where(inside & _strictly_between(rank, rank_a, rank_b), 1, 0)
    change = 2 * crossed + 1
    return floats(where((rank_a < rank_b) ^ _leads(centre_a, a, centre_b, b), 0 - change, change))


@inlined
def leap_change(
    distance: int, ranks: Ints, centres: Ints, source: Lanes, target: Lanes, centre: Lanes
) -> Lanes:
    """The change if the item at rank `source`, whose centre is given, leaps to rank `target`."""
    first, last, step = shifted_range(source, target)
    if distance == SPEARMAN:
        gaps = floats(0)
        for item in range(len(ranks)):
            rank = load(ranks, item)
            gaps += floats(where((first <= rank) & (rank <= last), rank - load(centres, item), 0))
        others = 2 * gaps * floats(step) + floats(last - first + 1)
    else:
        # Each shifted item adds or removes 1, so count those for which a shift down adds.
        behind = shorts(0)
        for item in range(len(ranks)):
            rank = load(ranks, item)
            mark = centre if distance == KENDALL else rank + where(step > 0, 1, 0)
            behind += where((first <= rank) & (rank <= last) & (load(centres, item) < mark), 1, 0)
        others = floats((2 * behind - (last - first + 1)) * step)
    if distance == KENDALL:
        return others
    return others + gap_cost(distance, target - centre) - gap_cost(distance, source - centre)


@inlined
def spread(distance: int, scale: float) -> float:
    """About how far an item strays from its centre."""
    return 1 / math.sqrt(scale) if distance == SPEARMAN else 1 / scale


@inlined
def shifted_range(source: Lanes, target: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The first and last rank that a leap shifts, and the step that it adds to them."""
    up = target < source
    return where(up, target, source + 1), where(up, source - 1, target), where(up, 1, -1)


@inlined
def gap_cost(distance: int, gap: Lanes) -> Lanes:
    size = floats(magnitude(gap))
    return size * size if distance == SPEARMAN else size


@inlined
def _leads(centre: Lanes, item: int, other_centre: Lanes, other: int) -> Lanes:
    """Centres can tie during a slide. The later item then leads, as it does in `distances`."""
    return centre < other_centre + int(item > other)


@inlined
def _strictly_between(value: Lanes, one: Lanes, other: Lanes) -> Lanes:
    return ((one < value) & (value < other)) | ((other < value) & (value < one))
