"""Which assessed items count as liked, on any rating scale and for every kind of preference."""

import numpy as np

from mallows.data.preferences.entries import edge_entries
from mallows.data.preferences.table import NO_TIER, Preferences
from mallows.numerics.arrays import Array, Bools


def liking_threshold(ratings: Array) -> float:
    """The rating from which up lies closest to half of all ratings; NaN if there are none."""
    ratings = ratings[~np.isnan(ratings)]
    if len(ratings) == 0:
        return np.nan
    values, counts = np.unique(ratings, return_counts=True)
    share_from = np.cumsum(counts[::-1])[::-1] / len(ratings)
    return float(values[np.argmin(np.abs(share_from - 0.5))])


def liked_entries(preferences: Preferences, threshold: float) -> Bools:
    """A rating is judged by the threshold; anything else by being in the better half."""
    unrated = np.isnan(preferences.rating) | np.isnan(threshold)
    liked: Bools = preferences.rating >= threshold
    if unrated.any():
        liked |= unrated & _in_better_half(preferences)
    return liked


def _in_better_half(preferences: Preferences) -> Bools:
    known = preferences.has_known_ranks
    places = np.where(known, preferences.n_items, preferences.tier_counts).astype(np.int32)
    place = np.maximum(preferences.tier, preferences.rank - 1)
    better: Bools = place < np.repeat((places + 1) // 2, preferences.sizes)
    if len(preferences.edge):
        better &= (preferences.tier != NO_TIER) | _wins_half_its_comparisons(preferences)
    return better


def _wins_half_its_comparisons(preferences: Preferences) -> Bools:
    winner, loser = edge_entries(preferences).T
    entries = len(preferences.item)
    return np.bincount(winner, minlength=entries) >= np.bincount(loser, minlength=entries)
