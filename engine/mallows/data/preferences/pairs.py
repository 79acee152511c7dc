"""Count and page through the pairs that one user's preferences imply, without building them.

Entries are sorted by tier, so what lies below an entry is every entry from some cut on, and a set
of the few that have edges. Sets are the bits of Python integers.
"""

from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np

from mallows.data.preferences.table import NO_TIER, Preferences
from mallows.numerics.arrays import Ints


def implied_pairs(user: Preferences, offset: int, limit: int) -> tuple[int, list[tuple[int, int]]]:
    """The number of pairs (item above, item below), and `limit` of them from `offset` on."""
    size = len(user.item)
    cut = np.where(user.tier == NO_TIER, size, np.searchsorted(user.tier, user.tier, "right"))
    linked, extra = _follow_edges(user, cut) if len(user.edge) else (cut[:0], [])
    counts = size - cut
    if extra:
        counts += [bits.bit_count() for bits in extra]
    ends = np.cumsum(counts)

    total = int(counts.sum())
    page: list[tuple[int, int]] = []
    while (position := offset + len(page)) < min(total, offset + limit):
        entry = np.searchsorted(ends, position, "right")
        below = np.arange(cut[entry], size)
        if extra:
            below = np.concatenate((linked[_members(extra[entry])], below))
        rest = below[position - ends[entry] :][: limit - len(page)]
        page += [(int(user.item[entry]), item) for item in user.item[rest].tolist()]
    return total, page


def _follow_edges(user: Preferences, cut: Ints) -> tuple[Ints, list[int]]:
    """Lower each entry's cut, and find which linked entries before the cut are below it."""
    entry_of = np.empty(user.n_items, np.int64)
    entry_of[user.item] = np.arange(len(user.item))
    linked, edges = np.unique(entry_of[user.edge], return_inverse=True)
    # Nodes are the linked entries, and then the gaps above each tier that has any, and the bottom.
    tiers = np.unique(user.tier[linked][user.tier[linked] != NO_TIER])
    gap_below = len(linked) + np.searchsorted(tiers, user.tier, "right")
    gap_below[user.tier == NO_TIER] = bottom = len(linked) + len(tiers)
    children: dict[int, list[int]] = {node: [] for node in range(bottom + 1)}
    for above, below in [*edges.tolist(), *pairwise(range(len(linked), bottom + 1))]:
        children[above].append(below)
    for node, gap in enumerate(gap_below[linked].tolist()):
        if user.tier[linked[node]] != NO_TIER:
            children[node].append(gap)
            children[gap - 1].append(node)

    cuts = [*cut[linked].tolist(), *[len(user.item)] * (len(tiers) + 1)]
    reach = [0] * (bottom + 1)
    for node in TopologicalSorter(children).static_order():
        for child in children[node]:
            reach[node] |= reach[child] | ((child < len(linked)) << child)
            cuts[node] = min(cuts[node], cuts[child])

    cut[linked] = cuts[: len(linked)]
    node_of = gap_below
    node_of[linked] = np.arange(len(linked))
    before_cut = np.searchsorted(linked, cut).tolist()
    return linked, [
        reach[node] & ((1 << count) - 1)
        for node, count in zip(node_of.tolist(), before_cut, strict=True)
    ]


def _members(bits: int) -> list[int]:
    return [at for at, bit in enumerate(reversed(f"{bits:b}")) if bit == "1"]
