"""Find the statements that contradict newer ones.

A user's statements are arcs of one graph, added from the newest to the oldest while a topological
order is kept (Marchetti-Spaccamela, Nanni and Rohnert, 1996). Besides items, the graph has a chain
of nodes for the gaps between rating values, and one for the gaps between places in the list. A
rating or a place is then just two arcs: from the gap above it, and to the gap below.
"""

from typing import NamedTuple

import numpy as np

from mallows.numerics.arrays import Bools, Ints
from mallows.numerics.compiling import hot_kernel, kernel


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


class Graph(NamedTuple):
    first_arc: Ints
    next_arc: Ints
    target: Ints
    position: Ints
    """Of each node in the topological order."""
    node_at: Ints
    parent: Ints
    """During a search, the node from which each was reached; otherwise -1."""
    reached: Ints


@kernel
def find_overruled(claims: Claims, n_items: int, stop: bool) -> tuple[Bools, Ints]:
    """Mark each claim that would close a cycle.

    With `stop`, end at the first, and return its cycle too: items, each above the one before.
    """
    overruled = np.zeros(len(claims.item), np.bool_)
    node_of = np.full(n_items, -1, np.int32)
    for j in range(len(claims.start) - 1):
        first, last = claims.start[j], claims.start[j + 1]
        if first == last:
            continue
        graph, item_of, gap, arcs = _lay_out(claims, first, last, node_of)
        for at in range(first, last):
            node = node_of[claims.item[at]]
            if claims.loser[at] >= 0:
                source, target = node, node_of[claims.loser[at]]
                added = _add_arc(graph, arcs, source, target, stop)
            else:
                above = claims.scale[at], claims.level[at]
                source, target = gap[above], node
                added = _add_arc(graph, arcs, source, target, stop)
                if added:
                    source, target = node, gap[above[0], above[1] + 1]
                    added = _add_arc(graph, arcs + 1, source, target, stop)
                    if not added:
                        graph.first_arc[gap[above]] = graph.next_arc[arcs]
            arcs += 2
            overruled[at] = not added
            if stop and not added:
                return overruled, graph.reached[: _trace_back(graph, item_of, source, target)]
        for item in item_of:
            if item >= 0:
                node_of[item] = -1
    return overruled, node_of[:0]


@kernel
def _lay_out(claims: Claims, first: int, last: int, node_of: Ints) -> tuple[Graph, Ints, Ints, int]:
    """Number one user's nodes and chain the gaps. Also returns how many arcs that used."""
    levels = 0
    for at in range(first, last):
        levels = max(levels, claims.level[at] + 2)
    size = 2 * (levels + last - first)
    space = np.full((10, size), -1, np.int32)
    graph = Graph(space[0], space[1], space[2], space[3], space[4], space[5], space[6])
    item_of, gap = space[7], space[8:]
    nodes = 0
    for scale in range(2):
        for level in range(levels):
            gap[scale, level] = nodes
            if level:
                graph.first_arc[nodes - 1], graph.target[nodes] = nodes, nodes
            nodes += 1
    arcs = nodes
    for at in range(first, last):
        for item in (claims.item[at], claims.loser[at]):
            if item >= 0 and node_of[item] < 0:
                node_of[item], item_of[nodes] = nodes, item
                nodes += 1
    for node in range(nodes):
        graph.position[node] = graph.node_at[node] = node
    return graph, item_of, gap, arcs


@hot_kernel
def _add_arc(graph: Graph, arc: int, source: int, target: int, keep_trail: bool) -> bool:
    """Add an arc and mend the order, unless the target already leads to the source."""
    low, high = graph.position[target], graph.position[source]
    if low <= high:
        graph.reached[0], graph.parent[target] = target, target
        done, found = 0, 1
        while done < found and graph.parent[source] < 0:
            node = graph.reached[done]
            done += 1
            out = graph.first_arc[node]
            while out >= 0:
                child = graph.target[out]
                if graph.parent[child] < 0 and graph.position[child] <= high:
                    graph.reached[found], graph.parent[child] = child, node
                    found += 1
                out = graph.next_arc[out]
        if graph.parent[source] >= 0:
            for at in range(0 if keep_trail else found):
                graph.parent[graph.reached[at]] = -1
            return False
        _move_reached_last(graph, low, high)
    graph.target[arc], graph.next_arc[arc] = target, graph.first_arc[source]
    graph.first_arc[source] = arc
    return True


@hot_kernel
def _move_reached_last(graph: Graph, low: int, high: int) -> None:
    moved = 0
    for at in range(low, high + 1):
        node = graph.node_at[at]
        if graph.parent[node] >= 0:
            graph.reached[moved], graph.parent[node] = node, -1
            moved += 1
        else:
            graph.node_at[at - moved], graph.position[node] = node, at - moved
    for count in range(moved):
        node, at = graph.reached[count], high + 1 - moved + count
        graph.node_at[at], graph.position[node] = node, at


@hot_kernel
def _trace_back(graph: Graph, item_of: Ints, node: int, end: int) -> int:
    """Put the items on the last search's trail into `reached`, and count them."""
    count = 0
    while True:
        if item_of[node] >= 0:
            graph.reached[count] = item_of[node]
            count += 1
        if node == end:
            return count
        node = graph.parent[node]
