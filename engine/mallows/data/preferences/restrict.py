"""Restrict preferences to a catalogue, losing nothing that they say about the items in it."""

import numpy as np

from mallows.data.preferences.edges import bridge_edges, chains_to_tiers
from mallows.data.preferences.entries import entry_users, find_entries
from mallows.data.preferences.graphs import depths, order_graph
from mallows.data.preferences.table import NO_TIER, Preferences
from mallows.data.preferences.tied_ranks import settle_tied_ranks
from mallows.data.preferences.votes import keep_votes
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import kernel


def restrict(table: Preferences, index: Ints, n_items: int) -> Preferences:
    """Renumber the items by `index`, which rises over those kept and is -1 for the others."""
    same_items = n_items == table.n_items and (index >= 0).all()
    if same_items and not len(table.edge) and table.rank.max(initial=0) <= n_items:
        return settle_tied_ranks(table)
    edge_start, edge = table.edge_start, table.edge
    if len(edge):
        edge_start, edge, too_many = bridge_edges(table, index)
        table = _as_tiers(table, np.flatnonzero(too_many), index) if too_many.any() else table
    kept = Preferences(n_items, *_keep_entries(table, index, n_items), edge_start, edge)
    if len(edge):
        kept = kept._replace(edge=edge[: chains_to_tiers(kept)])
    if len(table.liking):
        stays = index[table.item] >= 0
        liking = table.liking[stays]
        if len(kept.edge) < len(edge):  # the entries of chains have moved
            liking[find_entries(kept, entry_users(kept), index[table.item[stays]])] = liking.copy()
        kept = kept._replace(liking=liking)
    if len(table.vote):
        rows, vote = keep_votes(table.vote, index)
        kept = kept._replace(vote_start=np.searchsorted(rows, table.vote_start), vote=vote)
    if len(table.voterless):
        kept = kept._replace(voterless=keep_votes(table.voterless, index)[1])
    return settle_tied_ranks(kept)


def _as_tiers(table: Preferences, users: Ints, index: Ints) -> Preferences:
    """Put each item of these users in a tier just below all that they put above it.

    That keeps all that they said, but may also order items that they never compared.
    """
    rows, tier = np.arange(len(table.item)), table.tier.copy()
    for user in users:
        own, entries = table.select(user[None]), slice(*table.start[user : user + 2])
        level = depths(order_graph(own), index[own.item] >= 0)[: len(own.item)]
        if len(own.liking):
            level = level - own.liking.astype(np.int64) * len(level)
        order = np.lexsort((own.item, level))
        rows[entries] = entries.start + order
        tier[entries] = np.unique(level[order], return_inverse=True)[1]
    liking = table.liking[rows] if len(table.liking) else table.liking
    return table._replace(
        item=table.item[rows], tier=tier, rating=table.rating[rows], liking=liking
    )


@kernel
def _keep_entries(
    table: Preferences, index: Ints, n_items: int
) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    """Tiers and known ranks close up over dropped items, and ranks stay within the catalogue."""
    size = 0
    for old in table.item:
        size += index[old] >= 0
    start = np.zeros(len(table.start), np.int64)
    item, tier, rank = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int32)
    rating = np.empty(size)
    filled = 0
    for j in range(len(start) - 1):
        dropped, level, last = 0, NO_TIER, NO_TIER
        for at in range(table.start[j], table.start[j + 1]):
            if index[table.item[at]] < 0:
                dropped += 1
                continue
            level += table.tier[at] != last
            last = table.tier[at]
            item[filled], tier[filled] = index[table.item[at]], level
            rank[filled], rating[filled] = max(table.rank[at] - dropped, 0), table.rating[at]
            filled += 1
        start[j + 1] = filled
        for at in range(start[j], filled):
            rank[at] = min(rank[at], n_items - (filled - 1 - at))
    return start, item, tier, rank, rating
