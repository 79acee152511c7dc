"""Known ranks with ties, put in forms that the models read: tiers, or ranks that all differ."""

import numpy as np

from mallows.data.preferences.entries import entry_users
from mallows.data.preferences.table import UNJUDGED, Preferences

MOST_SPELLED_OUT = 500
"""In a larger catalogue, a tier of all the unlisted items would cost more than a tie is worth."""


def settle_tied_ranks(table: Preferences) -> Preferences:
    """Take entries whose ranks differ but whose tiers may be shared.

    A list that is complete, or fills the top of a small catalogue, becomes tiers above one of the
    unlisted items. Any other keeps its ranks, and its ties are broken at random.
    """
    if not table.rank.any():
        return table
    sizes, n_items = table.sizes, table.n_items
    tied = table.has_known_ranks & (table.tier_counts < sizes)
    if not tied.any():
        return table
    on_top = tied & (table.rank[table.start[1:] - 1] == sizes)
    as_tiers = on_top & ((sizes == n_items) | (n_items <= MOST_SPELLED_OUT))
    user = entry_users(table)

    broken = np.flatnonzero((tied & ~as_tiers)[user])
    draws = np.random.default_rng(0).random(len(broken))
    rows, tier = np.arange(len(user)), table.tier.copy()
    rows[broken] = broken[np.lexsort((draws, tier[broken], user[broken]))]
    tier[broken] = broken - table.start[user[broken]]

    short = as_tiers & (sizes < n_items)
    unlisted = np.ones((np.count_nonzero(short), n_items), np.bool_)
    unlisted[(np.cumsum(short) - 1)[user[short[user]]], table.item[short[user]]] = False
    added = np.where(short, n_items - sizes, 0)
    at = np.repeat(table.start[1:], added)
    return table._replace(
        start=np.concatenate(([0], np.cumsum(sizes + added))),
        item=np.insert(table.item[rows], at, np.nonzero(unlisted)[1]),
        tier=np.insert(tier, at, np.repeat(table.tier_counts, added)),
        rank=np.insert(np.where(as_tiers[user], np.int32(0), table.rank), at, 0),
        rating=np.insert(table.rating, at, np.nan),
        liking=np.insert(table.liking[rows], at, UNJUDGED) if len(table.liking) else table.liking,
    )
