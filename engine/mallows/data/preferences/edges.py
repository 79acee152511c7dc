"""Rewrite the edges of users who compared items. Within a user, entries are the nodes."""

from typing import Any

import numpy as np

from mallows.data.grouping import group
from mallows.data.preferences.table import NO_TIER, Preferences
from mallows.numerics.arrays import Ints
from mallows.numerics.compiling import kernel


@kernel
def bridge_edges(table: Preferences, index: Ints) -> tuple[Ints, Ints]:
    """The edges among kept items, renumbered, with one more for each path through dropped items.

    Repeated edges, and those that the tiers imply, are left out.
    """
    edge_start = np.zeros(len(table.start), np.int64)
    ends = [np.int32(0) for _ in range(0)]
    entry_of = np.empty(table.n_items, np.int32)
    for j in range(len(table.start) - 1):
        if table.edge_start[j] < table.edge_start[j + 1]:
            own = slice(table.start[j], table.start[j + 1])
            first, child = _children(table, j, entry_of)
            _bridge(table.item[own], table.tier[own], first, child, index, ends)
        edge_start[j + 1] = len(ends) // 2
    edge = np.empty((len(ends) // 2, 2), np.int32)
    for at, end in enumerate(ends):
        edge[at // 2, at % 2] = end
    return edge_start, edge


@kernel
def _bridge(item: Ints, tier: Ints, first: Ints, child: Ints, index: Ints, ends: list[Any]) -> None:
    """Search down from each kept entry, through dropped ones, to the nearest that are kept."""
    size = len(item)
    seen_from, queue = np.full(size, -1, np.int32), np.empty(size, np.int32)
    tier_end = np.empty(size, np.int32)
    for at in range(size - 1, -1, -1):
        tier_end[at] = tier_end[at + 1] if at + 1 < size and tier[at + 1] == tier[at] else at + 1
    # If no dropped item has an edge down, a rated item reaches nothing new through the tiers.
    leaks = False
    for at in range(size):
        leaks |= index[item[at]] < 0 and first[at] < first[at + 1]

    for source in range(size):
        if index[item[source]] < 0:
            continue
        queue[0], done, found = source, 0, 1
        below = size  # entries from here on are in tiers below the source
        while done < found:
            node = queue[done]
            done += 1
            if node != source and index[item[node]] >= 0:
                if not NO_TIER < tier[source] < tier[node]:
                    ends.append(index[item[source]])
                    ends.append(index[item[node]])
                continue
            for target in child[first[node] : first[node + 1]]:
                if seen_from[target] != source:
                    seen_from[target], queue[found] = source, target
                    found += 1
            if tier[node] != NO_TIER and (leaks or tier[source] == NO_TIER):
                # The first lower tier with a kept item stands for all that follow.
                target, stop = tier_end[node], below
                below = min(below, target)
                while target < stop:
                    if index[item[target]] >= 0:
                        stop = tier_end[target]
                    if seen_from[target] != source:
                        seen_from[target], queue[found] = source, target
                        found += 1
                    target += 1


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
    first, child = _children(table, j, entry_of)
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
def _children(table: Preferences, j: int, entry_of: Ints) -> tuple[Ints, Ints]:
    """User j's entry e has edges to the entries child[first[e]:first[e + 1]]."""
    size = table.start[j + 1] - table.start[j]
    for at in range(size):
        entry_of[table.item[table.start[j] + at]] = at
    edge = table.edge[table.edge_start[j] : table.edge_start[j + 1]]
    parent = np.empty(len(edge), np.int32)
    for at in range(len(edge)):
        parent[at] = entry_of[edge[at, 0]]
    first, child = group(parent, size)
    for at in range(len(edge)):
        child[at] = entry_of[edge[child[at], 1]]
    return first, child
