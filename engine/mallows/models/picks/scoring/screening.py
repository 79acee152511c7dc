"""A quick linear score over a large catalogue, which chooses the items worth the network's time."""

import numpy as np

from mallows.models.picks.history.pulls import VIEWS, Pulls
from mallows.models.picks.items.links import reach
from mallows.models.picks.items.terms import term_sums
from mallows.models.picks.items.vectors import products
from mallows.models.picks.scoring import signals as named
from mallows.models.picks.scoring.habits import LAST_KIND
from mallows.models.picks.scoring.signals import Signals
from mallows.numerics.arrays import Floats

ROOTED = named.TASTE, named.LINKS, named.WORDS, named.TAGS
NEARNESS, OWN, FIRST_FIXED = range(len(ROOTED), len(ROOTED) + 3)
EVEN = np.full((VIEWS, 1), 1 / VIEWS, np.float32)


def condensed(signals: Floats) -> Floats:
    """The screen's signals from the network's: it takes the views as one."""
    rooted = [np.sqrt(np.square(signals[group]).sum(axis=0) / VIEWS) for group in ROOTED]
    nearness, own = signals[named.NEARNESS].mean(axis=0), signals[named.OWN][LAST_KIND] > 0
    return np.concatenate(([*rooted, nearness, own], signals[named.FIXED]))


def condensed_weights(weights: Floats) -> Floats:
    sums = [weights[group].sum() for group in (*ROOTED, named.NEARNESS)]
    sums[NEARNESS] += weights[named.AHEAD].sum()
    return np.array([*sums, weights[named.OWN].sum() / 2, *weights[named.FIXED]], np.float32)


class Screen:
    def __init__(self, signals: Signals, weights: Floats) -> None:
        self._signals, self._weights = signals, weights
        self._fixed = np.einsum("is,s->i", signals.fixed, weights[FIRST_FIXED:]) + signals.offsets
        self._inverted = [terms.inverted() for terms in signals.catalogue.texts]
        self._everything = np.arange(len(self._fixed), dtype=np.int32)[None]

    def scores(self, pulls: Pulls) -> Floats:
        """Of every item, for one query."""
        catalogue, weights = self._signals.catalogue, self._weights
        pulls = pulls._replace(weight=pulls.weight @ EVEN)
        out = np.zeros((OWN, 1, *self._everything.shape), np.float32)
        products(catalogue.taste, catalogue.taste, pulls, self._everything, False, out[0])
        products(catalogue.places, catalogue.places, pulls, self._everything, True, out[NEARNESS])
        taste, links, *content, _ = rows = out[:, 0, 0]
        np.maximum(taste * self._signals.taste_gain, 0, out=taste)
        reach(catalogue.links, pulls, links)
        links *= named.GAIN
        for row, terms, inverted in zip(content, catalogue.texts, self._inverted, strict=True):
            profile = term_sums(terms, pulls.item, pulls.weight.ravel(), True)
            used = np.flatnonzero(profile > 0).astype(np.int32)
            row[:] = term_sums(inverted, used, profile[used], True)
        np.sqrt(rows[:NEARNESS], out=rows[:NEARNESS])
        scores: Floats = weights[:OWN] @ rows + self._fixed
        scores[pulls.item] += weights[OWN]
        return scores
