"""The pairs that one user's preferences imply: counted, paged and looked up, but never built."""

import numpy as np

from mallows.data.preferences.graphs import Graph, components, order_graph
from mallows.data.preferences.table import Preferences
from mallows.numerics.arrays import Bools, Ints
from mallows.numerics.compiling import inlined, kernel

WORDS = 16
"""Entries are counted in blocks of this many words, a bit each."""


def implied_pairs(user: Preferences, offset: int, limit: int) -> tuple[int, list[tuple[int, int]]]:
    """The number of pairs (item above, item below), and `limit` of them from `offset` on."""
    graph, size = order_graph(user), len(user.item)
    counts = _count_below(graph, size)
    ends, total = np.cumsum(counts), int(counts.sum())
    seen_from, queue = np.full((2, len(graph.first)), -1, np.int32)
    page: list[tuple[int, int]] = []
    while (position := offset + len(page)) < min(total, offset + limit):
        entry = int(ends.searchsorted(position, "right"))
        reached = queue[: _search(graph, entry, seen_from, queue)]
        rest = np.sort(reached[reached < size])[position - ends[entry] :][: limit - len(page)]
        page += [(int(user.item[entry]), item) for item in user.item[rest].tolist()]
    return total, page


def are_ordered(user: Preferences, pairs: Ints) -> Bools:
    """Whether the preferences order each pair of entries, one way or the other."""
    graph, both_ways = order_graph(user), np.concatenate((pairs, pairs[:, ::-1]))
    seen_from, queue = np.full((2, len(graph.first)), -1, np.int32)
    found = np.zeros(len(both_ways), np.bool_)
    for entry in np.unique(pairs).tolist():
        _search(graph, entry, seen_from, queue)
        own = both_ways[:, 0] == entry
        found[own] = seen_from[both_ways[own, 1]] == entry
    return found[: len(pairs)] | found[len(pairs) :]


@kernel
def _search(graph: Graph, source: int, seen_from: Ints, queue: Ints) -> int:
    """Mark the nodes below the source, put them in the queue, and count them."""
    done = found = 0
    node = source
    while True:
        for child in graph.child[graph.first[node] : graph.first[node + 1]]:
            if seen_from[child] != source:
                seen_from[child], queue[found] = source, child
                found += 1
        if done == found:
            return found
        node, done = queue[done], done + 1


@kernel
def _count_below(graph: Graph, size: int) -> Ints:
    """For each block of nodes in topological order, pass sets of them up to the earlier nodes."""
    order = components(graph)[1]
    n, place = len(order), np.empty_like(order)
    for at, node in enumerate(order):
        place[node] = at
    first, child = np.zeros(n + 1, np.int32), np.empty_like(graph.child)
    for at, node in enumerate(order):
        first[at + 1] = first[at] + graph.first[node + 1] - graph.first[node]
        for arc in range(first[at + 1] - first[at]):
            child[first[at] + arc] = place[graph.child[graph.first[node] + arc]]

    # Set 0 is empty. A node that adds nothing to a child's set shares it, so chains cost little.
    sets, members = np.zeros((n + 1, WORDS), np.uint64), np.zeros(n + 1, np.int64)
    set_of, counts = np.empty(n, np.int32), np.full(n, -1)  # each is in its own set
    for low in range(0, n, 64 * WORDS):
        high, fresh = min(low + 64 * WORDS, n), 1
        for at in range(high - 1, -1, -1):
            own = 0
            for arc in range(first[at], first[at + 1]):
                other = set_of[child[arc]] if child[arc] < high else 0
                if own == 0 or other == 0 or other == own:
                    own = max(own, other)
                    continue
                for word in range(WORDS):
                    sets[fresh, word] = sets[own, word] | sets[other, word]
                own = fresh
            if at >= low and order[at] < size:
                for word in range(WORDS):
                    sets[fresh, word] = sets[own, word]
                sets[fresh, (at - low) // 64] |= np.uint64(1) << np.uint64((at - low) % 64)
                own = fresh
            if own == fresh:
                count = 0
                for word in range(WORDS):
                    count += _bits(sets[fresh, word])
                members[fresh] = count
                fresh += 1
            set_of[at] = own
            counts[at] += members[own]
    return counts[place[:size]]


@inlined
def _bits(word: np.uint64) -> int:
    """The compiler knows this loop, and makes it one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count
