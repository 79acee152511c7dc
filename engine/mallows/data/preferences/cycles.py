"""Find the statements that contradict newer ones.

A user's statements are arcs of one graph, added from the newest to the oldest while a topological
order is kept (Marchetti-Spaccamela, Nanni and Rohnert, 1996). Besides items, the graph has a chain
of nodes for the gaps between rating values, and one for the gaps between places in the list. A
rating or a place is then just two arcs: from the gap above it, and to the gap below.

Only arcs within a strong component need adding. Even so the work can be quadratic, so it is
bounded: after that the order stays as it is, and older statements hold only if they follow it.
"""

from typing import NamedTuple

import numpy as np

from mallows.data.preferences.graphs import components, graph_of
from mallows.numerics.arrays import Bools, Ints
from mallows.numerics.compiling import hot_kernel, kernel

MOST_STEPS = 20_000_000
"""For each user: enough for a few thousand statements that contradict each other at random."""


class Claims(NamedTuple):
    """Statements sorted by user, the newest first. User j has claims start[j]:start[j + 1]."""

    start: Ints
    item: Ints
    loser: Ints
    """The item that `item` beat, or -1 for a rating or a place."""
    level: Ints
    """Of a rating or a place: its tier within that scale."""
    scale: Ints
    """0 for ratings and 1 for places."""


class Arcs(NamedTuple):
    """The chains of gaps, and then the arcs of each claim in turn."""

    source: Ints
    target: Ints
    n_chained: int
    n_nodes: int


class Growing(NamedTuple):
    """The arcs added so far, in a linked list for each node."""

    first_arc: Ints
    next_arc: Ints
    position: Ints
    """Of each node in the topological order."""
    node_at: Ints
    is_reached: Bools
    reached: Ints
    steps_left: Ints


@kernel
def find_overruled(claims: Claims, n_items: int, most_steps: int) -> Bools:
    """Mark each claim that would close a cycle."""
    overruled = np.zeros(len(claims.item), np.bool_)
    node_of = np.full(n_items, -1, np.int32)
    for j in range(len(claims.start) - 1):
        first, last = claims.start[j], claims.start[j + 1]
        if first == last:
            continue
        arcs = _lay_out(claims, first, last, node_of)
        component, order = components(graph_of(arcs.source, arcs.target, arcs.n_nodes))
        graph = _start(arcs, order, most_steps)
        arc = arcs.n_chained
        for at in range(first, last):
            count, source = 1 if claims.loser[at] >= 0 else 2, arcs.source[arc]
            before = graph.first_arc[source]
            for own in range(arc, arc + count):
                on_cycle = component[arcs.source[own]] == component[arcs.target[own]]
                if on_cycle and not _add_arc(graph, arcs, own):
                    overruled[at], graph.first_arc[source] = True, before
                    break
            arc += count
    return overruled


@kernel
def _lay_out(claims: Claims, first: int, last: int, node_of: Ints) -> Arcs:
    """Number one user's nodes: the gaps of the ratings, those of the list, and then the items."""
    gaps = np.zeros(2, np.int32)
    for at in range(first, last):
        if claims.loser[at] < 0:
            gaps[claims.scale[at]] = max(gaps[claims.scale[at]], claims.level[at] + 2)
    nodes, count = gaps[0] + gaps[1], 0
    ends = np.empty((2, nodes + 2 * (last - first)), np.int32)
    for gap in range(1, nodes):
        if gap != gaps[0]:
            ends[0, count], ends[1, count] = gap - 1, gap
            count += 1
    chained = count
    for at in range(first, last):
        for item in (claims.item[at], claims.loser[at]):
            if item >= 0 and node_of[item] < 0:
                node_of[item], nodes = nodes, nodes + 1
        node = node_of[claims.item[at]]
        if claims.loser[at] >= 0:
            ends[0, count], ends[1, count] = node, node_of[claims.loser[at]]
            count += 1
        else:
            above = claims.scale[at] * gaps[0] + claims.level[at]
            ends[0, count], ends[1, count] = above, node
            ends[0, count + 1], ends[1, count + 1] = node, above + 1
            count += 2
    for at in range(first, last):
        node_of[claims.item[at]] = node_of[max(claims.loser[at], 0)] = -1
    return Arcs(ends[0, :count], ends[1, :count], chained, nodes)


@kernel
def _start(arcs: Arcs, order: Ints, most_steps: int) -> Growing:
    """A graph of the chains of gaps. Each chain's nodes trade places until they are in order."""
    n = arcs.n_nodes
    first_arc, chain = np.full(n, -1, np.int32), np.arange(n, dtype=np.int32)
    for arc in range(arcs.n_chained):
        first_arc[arcs.source[arc]], chain[arcs.target[arc]] = arc, chain[arcs.source[arc]]
    position, next_of_chain = np.empty(n, np.int32), np.arange(n, dtype=np.int32)
    for at in range(n):
        head = chain[order[at]]
        order[at], position[next_of_chain[head]] = next_of_chain[head], at
        next_of_chain[head] += 1
    next_arc, unreached = np.full(len(arcs.source), -1, np.int32), np.zeros(n, np.bool_)
    return Growing(first_arc, next_arc, position, order, unreached, chain, np.full(1, most_steps))


@hot_kernel
def _add_arc(graph: Growing, arcs: Arcs, arc: int) -> bool:
    """Add an arc and mend the order, unless the target already leads to the source."""
    source, target = arcs.source[arc], arcs.target[arc]
    low, high = graph.position[target], graph.position[source]
    if low <= high:
        if graph.steps_left[0] <= 0:
            return False
        graph.reached[0], graph.is_reached[target] = target, True
        done, found, steps = 0, 1, 0
        while done < found and not graph.is_reached[source]:
            out = graph.first_arc[graph.reached[done]]
            done += 1
            while out >= 0:
                child = arcs.target[out]
                if not graph.is_reached[child] and graph.position[child] <= high:
                    graph.reached[found], graph.is_reached[child] = child, True
                    found += 1
                out, steps = graph.next_arc[out], steps + 1
        graph.steps_left[0] -= steps + found
        if graph.is_reached[source]:
            for at in range(found):
                graph.is_reached[graph.reached[at]] = False
            return False
        graph.steps_left[0] -= high - low
        _move_reached_last(graph, low, high)
    graph.next_arc[arc], graph.first_arc[source] = graph.first_arc[source], arc
    return True


@hot_kernel
def _move_reached_last(graph: Growing, low: int, high: int) -> None:
    moved = 0
    for at in range(low, high + 1):
        node = graph.node_at[at]
        if graph.is_reached[node]:
            graph.reached[moved], graph.is_reached[node] = node, False
            moved += 1
        else:
            graph.node_at[at - moved], graph.position[node] = node, at - moved
    for count in range(moved):
        node, at = graph.reached[count], high + 1 - moved + count
        graph.node_at[at], graph.position[node] = node, at
