"""How closely items go together, by what people pick and by content."""

import numpy as np

from mallows.models.picks.history.pulls import VIEWS, alone
from mallows.models.picks.items.links import linked
from mallows.models.picks.items.terms import matches
from mallows.models.picks.items.vectors import products
from mallows.models.picks.scoring.signals import Signals
from mallows.numerics.arrays import Floats, Ints

TASTE_GAIN, LINK_GAIN = 0.3, 3.0
NEARNESS, WORDS, TAGS = 0.4, 0.6, 0.2
"""The most that each can give alone."""
NOISE = 0.003


def similarity(signals: Signals, sources: Ints, among: Ints) -> Floats:
    """From 0 to 1, a row a source. Each kind of evidence closes a share of the gap to 1."""
    catalogue, pulls = signals.catalogue, alone(sources)
    candidates = np.tile(among.astype(np.int32), (len(sources), 1))
    taste, nearness, words, tags, *_ = out = np.empty((6, VIEWS, *candidates.shape), np.float32)
    products(catalogue.taste, catalogue.taste, pulls, candidates, False, taste[:1])
    products(catalogue.places, catalogue.places, pulls, candidates, True, nearness[:1])
    matches(catalogue.texts.words, pulls, candidates, words)
    matches(catalogue.texts.tags, pulls, candidates, tags)
    linked(catalogue.links, pulls, candidates, out[4:].reshape(2 * VIEWS, *candidates.shape))
    gain = np.sqrt(signals.taste_gain[sources, None] * signals.taste_gain[among])
    picked = TASTE_GAIN * np.maximum(taste[0], 0) * gain + LINK_GAIN * out[4:, 0].sum(axis=0)
    gap = (1 - NEARNESS * np.maximum(nearness[0], 0) ** 3) / (1 + picked)
    gap *= (1 - WORDS * words[0]) * (1 - TAGS * tags[0] ** 2)
    return np.where((gap < 1 - NOISE) & (candidates != sources[:, None]), 1 - gap, 0.0)
