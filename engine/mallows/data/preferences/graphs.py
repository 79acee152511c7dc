"""Directed graphs, and the one that holds a user's preferences."""

from typing import NamedTuple

import numpy as np

from mallows.data.grouping import group
from mallows.data.preferences.entries import edge_entries
from mallows.data.preferences.table import NO_TIER, Preferences
from mallows.numerics.arrays import Bools, Ints
from mallows.numerics.compiling import kernel


class Graph(NamedTuple):
    """Node v has arcs to child[first[v]:first[v + 1]]."""

    first: Ints
    child: Ints


@kernel
def graph_of(source: Ints, target: Ints, n_nodes: int) -> Graph:
    first, child = group(source, n_nodes)
    for at, arc in enumerate(child):
        child[at] = target[arc]
    return Graph(first, child)


def order_graph(user: Preferences) -> Graph:
    """One user's entries, then a node for each gap between tiers. Arcs lead down the order."""
    size, gaps = len(user.item), int(user.tier.max(initial=0))
    upper = np.flatnonzero((user.tier != NO_TIER) & (user.tier < gaps))
    lower = np.flatnonzero(user.tier > 0)
    above, below = edge_entries(user).T
    source = np.concatenate((above, upper, size + user.tier[lower] - 1), dtype=np.int32)
    target = np.concatenate((below, size + user.tier[upper], lower), dtype=np.int32)
    return graph_of(source, target, size + gaps)


@kernel
def components(graph: Graph) -> tuple[Ints, Ints]:
    """Each node's strong component (Tarjan, 1972), and the nodes in order.

    In that order a component's nodes are together, and only arcs on cycles can lead backwards.
    """
    n = len(graph.first) - 1
    component, seen_at = np.full(n, -1, np.int32), np.full(n, -1, np.int32)
    low, path, open_nodes = np.empty(n, np.int32), np.empty(n, np.int32), np.empty(n, np.int32)
    finished, next_arc = np.empty(n, np.int32), graph.first.copy()
    seen = depth = opened = 0
    unfinished = unused = n  # both count down, since the worst nodes finish first
    for root in range(n):
        if seen_at[root] < 0:
            path[0], depth = root, 1
        while depth:
            node = path[depth - 1]
            if seen_at[node] < 0:
                seen_at[node], low[node], open_nodes[opened] = seen, seen, node
                seen, opened = seen + 1, opened + 1
            if next_arc[node] < graph.first[node + 1]:
                child = graph.child[next_arc[node]]
                if seen_at[child] < 0:
                    path[depth] = child
                    depth += 1
                else:
                    next_arc[node] += 1
                    if component[child] < 0:
                        low[node] = min(low[node], low[child])
                continue
            depth, unfinished = depth - 1, unfinished - 1
            finished[unfinished] = node
            unused -= low[node] == seen_at[node]
            while low[node] == seen_at[node] and component[node] < 0:
                opened -= 1
                component[open_nodes[opened]] = unused
    return component, finished[group(component[finished], n)[1]]


@kernel
def depths(graph: Graph, counts: Bools) -> Ints:
    """The most marked nodes that lie on any path to each node, in a graph with no cycle."""
    depth = np.zeros(len(graph.first) - 1, np.int32)
    for node in components(graph)[1]:
        step = node < len(counts) and counts[node]
        for child in graph.child[graph.first[node] : graph.first[node + 1]]:
            depth[child] = max(depth[child], depth[node] + step)
    return depth
