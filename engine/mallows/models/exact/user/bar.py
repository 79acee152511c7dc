"""The bar: a user likes the b best items of their ranking, and no others.

The thesis's posterior knows nothing of it. It belongs to a request, with a prior that is learnt
from all users, and is then held between the user's liked and disliked items in each draw.
"""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from mallows.data.preferences.entries import entry_users
from mallows.data.preferences.table import DISLIKED, LIKED, Preferences
from mallows.numerics.arrays import Floats, Ints

PASSES = 40
MOST_CELLS = 300_000
"""Users × items that the prior is learnt from."""
LEAST_CHANCE = 1e-3


def learn_prior(preferences: Preferences, at_most: Floats) -> Floats | None:
    """P(b) for b = 0, …, n, by EM; None if nobody liked or disliked anything.

    `at_most` is (item, k): P(rank ≤ k) for a stranger. Given b, a user's items are taken to be
    liked independently at those chances.
    """
    n, judged = preferences.n_items, np.flatnonzero(preferences.liking)
    if not len(judged):
        return None
    columns = preferences.item[judged] + n * (preferences.liking[judged] == DISLIKED)
    cells = np.ones(len(judged)), (entry_users(preferences)[judged], columns)
    said = sparse.csr_array(cells, (preferences.n_users, 2 * n))
    users = np.flatnonzero(np.diff(said.indptr))
    users = np.random.default_rng(0).permutation(users)[: max(MOST_CELLS // n, 300)]

    liked = np.pad(at_most, ((0, 0), (1, 0))).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    likelihoods = softmax(said[users] @ np.log(np.concatenate((liked, 1 - liked))), axis=1)
    prior = np.full(n + 1, 1 / (n + 1))
    for _ in range(PASSES):  # as if one more user had a bar that could be anywhere
        counts = prior * ((1 / (likelihoods @ prior)) @ likelihoods) + 1 / (n + 1)
        prior = counts / counts.sum()
    return prior


def bar_posterior(prior: Floats, ranks: Ints, items: Ints, liking: Ints) -> Floats:
    """P(b) for one user, from draws of their ranks, which are (item, draw) and from 0."""
    n = len(ranks)
    least = ranks[items[liking == LIKED]].max(axis=0, initial=-1) + 1
    most = ranks[items[liking == DISLIKED]].min(axis=0, initial=n)
    # A vote that a draw takes for a mistake can put a liked item below a disliked one.
    least, most = np.minimum(least, most), np.maximum(least, most)
    opened = np.bincount(least, minlength=n + 2) - np.bincount(most + 1, minlength=n + 2)
    weights: Floats = prior * opened.cumsum()[:-1]
    weights /= weights.sum()
    return weights
