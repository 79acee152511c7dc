"""Complete rankings as one n × n table, from which a consensus's total distance to them follows.

Under the footrule and Spearman, costs[i, p] is the cost of item i in place p. Under Kendall,
costs[a, b] is the cost of a above b: the number of users who disagree.
"""

import numpy as np

from mallows.models.exact.distances import FOOTRULE, KENDALL
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import hot_kernel, inlined


def cost_table(distance: int, orders: Ints) -> Floats:
    """The table of these rankings, a row of items each, best first. With none, it is empty."""
    users, n = orders.shape
    if users == 0:
        return np.zeros((0, 0))
    counts = np.zeros((n, n))
    _count(distance, np.ascontiguousarray(orders, np.int32), counts)
    if distance == KENDALL:
        return counts.T.copy()
    gaps = np.abs(np.subtract.outer(np.arange(n), np.arange(n)))
    return counts @ (gaps if distance == FOOTRULE else gaps**2)


@hot_kernel
def _count(distance: int, orders: Ints, counts: Floats) -> None:
    """How often each item is in each place or, for Kendall, above each other item."""
    users, n = orders.shape
    for user in range(users):
        for place in range(n):
            if distance == KENDALL:
                for lower in range(place + 1, n):
                    counts[orders[user, place], orders[user, lower]] += 1
            else:
                counts[orders[user, place], place] += 1


@inlined
def table_distance(distance: int, costs: Floats, order: Ints) -> float:
    result = 0.0
    for place in range(len(costs)):
        if distance == KENDALL:
            for lower in range(place + 1, len(costs)):
                result += costs[order[place], order[lower]]
        else:
            result += costs[order[place], place]
    return result


@inlined
def table_change(distance: int, costs: Floats, order: Ints, upper: int, lower: int) -> float:
    """The change if the items in two places swap."""
    a, b = order[upper], order[lower]
    if distance != KENDALL:
        return float(costs[a, lower] + costs[b, upper] - costs[a, upper] - costs[b, lower])
    change = float(costs[b, a] - costs[a, b])
    for place in range(upper + 1, lower):
        passed = order[place]
        change += costs[passed, a] - costs[a, passed] + costs[b, passed] - costs[passed, b]
    return change
