"""Rewrite the edges of users who compared items. Within a user, entries are the nodes."""

from typing import Any

import numpy as np

from mallows.data.preferences.graphs import Graph, graph_of
from mallows.data.preferences.table import NO_TIER, Preferences
from mallows.numerics.arrays import Bools, Ints
from mallows.numerics.compiling import kernel

SPARE_EDGES, SPARE_STEPS = 4096, 1_000_000
"""What a user may have, and cost, beyond a few for each of their entries and edges."""


@kernel
def bridge_edges(table: Preferences, index: Ints) -> tuple[Ints, Ints, Bools]:
    """The edges among kept items, renumbered, with one more for each path through dropped items.

    Repeated edges, and those that the tiers imply, are left out. Since n items on each side of a
    dropped one make n² paths, users who would need too many get none, and are marked.
    """
    edge_start, too_many = (
        np.zeros(len(table.start), np.int64),
        np.zeros(len(table.start), np.bool_),
    )
    ends = [np.int32(0) for _ in range(0)]
    entry_of = np.empty(table.n_items, np.int32)
    for j in range(len(table.start) - 1):
        if table.edge_start[j] < table.edge_start[j + 1]:
            own = slice(table.start[j], table.start[j + 1])
            graph = _edge_graph(table, j, entry_of)
            too_many[j] = not _bridge(index[table.item[own]], table.tier[own], graph, ends)
            while too_many[j] and len(ends) > 2 * edge_start[j]:
                ends.pop()
        edge_start[j + 1] = len(ends) // 2
    edge = np.empty((len(ends) // 2, 2), np.int32)
    for at, end in enumerate(ends):
        edge[at // 2, at % 2] = end
    return edge_start, edge, too_many


@kernel
def _bridge(item: Ints, tier: Ints, graph: Graph, ends: list[Any]) -> bool:
    """Search down from each kept entry, through dropped ones (-1), to the nearest that are kept."""
    size, (first, child) = len(item), graph
    most_ends = len(ends) + 2 * (SPARE_EDGES + 2 * (size + len(child)))
    steps_left = SPARE_STEPS + 16 * (size + len(child))
    seen_from, queue = np.full(size, -1, np.int32), np.empty(size, np.int32)
    tier_end, kept_end, next_leak = _look_ahead(item, tier, first)
    for source in range(size):
        if item[source] < 0:
            continue
        queue[0], done, found = source, 0, 1
        below = size  # entries from here on are in tiers below the source
        while done < found:
            node, done = queue[done], done + 1
            if node != source and item[node] >= 0:
                if not NO_TIER < tier[source] < tier[node]:
                    ends.append(item[source])
                    ends.append(item[node])
                continue
            for target in child[first[node] : first[node + 1]]:
                steps_left -= 1
                if seen_from[target] != source:
                    seen_from[target], queue[found] = source, target
                    found += 1
            if tier[node] == NO_TIER:
                continue
            # The first lower tier with a kept item stands for all that follow. A source that is
            # in a tier is above those anyway, and needs only the dropped ones that have edges.
            target, stop = tier_end[node], min(below, kept_end[tier_end[node]])
            below = min(below, target)
            while (target := target if tier[source] == NO_TIER else next_leak[target]) < stop:
                steps_left -= 1
                if seen_from[target] != source:
                    seen_from[target], queue[found] = source, target
                    found += 1
                target += 1
        if steps_left < 0 or len(ends) > most_ends:
            return False
    return True


@kernel
def _look_ahead(item: Ints, tier: Ints, first: Ints) -> tuple[Ints, Ints, Ints]:
    """From each entry on: where its tier ends, where the first tier with a kept entry ends, and
    the first dropped entry that has an edge down."""
    size = len(item)
    ahead = np.full((3, size + 1), size, np.int32)
    tier_end, kept_end, next_leak = ahead[0], ahead[1], ahead[2]
    for at in range(size - 1, -1, -1):
        tier_end[at] = tier_end[at + 1] if at + 1 < size and tier[at + 1] == tier[at] else at + 1
        kept_end[at] = tier_end[at] if item[at] >= 0 else kept_end[at + 1]
        next_leak[at] = at if item[at] < 0 and first[at] < first[at + 1] else next_leak[at + 1]
    return tier_end, kept_end, next_leak


@kernel
def chains_to_tiers(table: Preferences) -> int:
    """In place, give tiers instead of edges to users whose edges alone order all their items.

    The samplers move tiers faster. Returns how many edges remain.
    """
    entry_of = np.empty(table.n_items, np.int32)
    filled = 0
    for j in range(len(table.start) - 1):
        begin, end = table.start[j], table.start[j + 1]
        edges = range(table.edge_start[j], table.edge_start[j + 1])
        may_be_chain = len(edges) >= max(end - begin - 1, 1) and table.tier[end - 1] == NO_TIER
        is_chain = may_be_chain and _sort_chain(table, j, entry_of)
        table.edge_start[j] = filled
        if not is_chain:
            for at in edges:
                table.edge[filled, 0], table.edge[filled, 1] = table.edge[at, 0], table.edge[at, 1]
                filled += 1
    table.edge_start[-1] = filled
    return filled


@kernel
def _sort_chain(table: Preferences, j: int, entry_of: Ints) -> bool:
    """Sort user j's entries into a tier each, if just one topological order exists."""
    first, child = _edge_graph(table, j, entry_of)
    begin, size = table.start[j], len(first) - 1
    parents, chain = np.full(size, 0, np.int32), np.empty(size, np.int32)
    for target in child:
        parents[target] += 1
    free = node = 0
    for at in range(size):
        if parents[at] == 0:
            free, node = free + 1, at
    for place in range(size):
        if free != 1:
            return False
        chain[place], free = table.item[begin + node], 0
        for target in child[first[node] : first[node + 1]]:
            parents[target] -= 1
            if parents[target] == 0:
                free, node = free + 1, target
    for place in range(size):
        table.item[begin + place], table.tier[begin + place] = chain[place], place
    return True


@kernel
def _edge_graph(table: Preferences, j: int, entry_of: Ints) -> Graph:
    size = table.start[j + 1] - table.start[j]
    for at in range(size):
        entry_of[table.item[table.start[j] + at]] = at
    edge = table.edge[table.edge_start[j] : table.edge_start[j + 1]]
    return graph_of(entry_of[edge[:, 0]], entry_of[edge[:, 1]], size)
