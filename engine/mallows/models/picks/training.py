"""Rehearsing the future: hold back the newest rows, and learn to predict them from the others."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from mallows.data.history import History
from mallows.models.picks.accuracy import Accuracy
from mallows.models.picks.catalogue import Catalogue
from mallows.models.picks.cuts import cut_newest
from mallows.models.picks.kinds import Kinds
from mallows.models.picks.network import Batch, Network, train
from mallows.models.picks.prior import prior_weights
from mallows.models.picks.pulls import Queries, pulls_of
from mallows.models.picks.rivals import draw_rivals
from mallows.models.picks.scoring import Scorer
from mallows.models.picks.signals import FEWEST_NEWCOMERS, Signals
from mallows.models.picks.terms import Texts
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.runtime import Runtime

FEWEST_ROWS = 500
FEWEST_PICKS, MOST_PICKS, MOST_CUTS = 100, 16_000, 4
"""While picks are wanting, the rows before a cut are cut again."""
FEWEST_TESTS, MOST_TESTS = 50, 500
BATCH, CANDIDATES = 64, 48


class Lessons(NamedTuple):
    network: Network
    kinds: Kinds
    newcomers: Ints
    """One number: how many items nobody had touched before the newest cut."""
    accuracy: Floats

    @classmethod
    def untrained(cls, kinds: Kinds) -> Self:
        return cls(Network.linear(prior_weights()), kinds, np.array(FEWEST_NEWCOMERS), np.zeros(3))


def rehearse(
    history: History, texts: Texts, kinds: Kinds, runtime: Runtime, rng: np.random.Generator
) -> Lessons:
    if len(history.item) < FEWEST_ROWS:
        return Lessons.untrained(kinds)
    past, queries, picked = cut_newest(history, kinds.is_pick, rng)
    if len(picked) < FEWEST_PICKS:
        return Lessons.untrained(kinds)
    catalogue = Catalogue.learn(past, texts, kinds.is_pick, runtime)
    kinds = kinds.weighed(
        queries.part(slice(MOST_PICKS // 4)), picked[: MOST_PICKS // 4], catalogue.places
    )
    newcomers = max(int(np.sum(catalogue.trends.touched[0] == 0)), FEWEST_NEWCOMERS)
    newest = Signals(catalogue, kinds, newcomers)
    tested = slice(min(max(len(picked) // 5, FEWEST_TESTS), MOST_TESTS))
    tests = queries.part(tested), picked[tested]
    taught = slice(tested.stop, tested.stop + MOST_PICKS)
    examples = list(batches(newest, queries.part(taught), picked[taught], rng))
    for cuts in range(1, MOST_CUTS):
        runtime.report("picks", cuts / (MOST_CUTS + 1))
        wanting = MOST_PICKS - BATCH * len(examples)
        if wanting < MOST_PICKS // 8:
            break
        past, queries, picked = cut_newest(past, kinds.is_pick, rng)
        signals = Signals(Catalogue.learn(past, texts, kinds.is_pick, runtime), kinds, newcomers)
        examples += batches(signals, queries.part(slice(wanting)), picked[:wanting], rng)
    network = train(examples, prior_weights(), rng)
    accuracy = Accuracy.of(Scorer(newest, network), *tests)
    return Lessons(network, kinds, np.array(newcomers), np.array(accuracy, np.float64))


def batches(
    signals: Signals, queries: Queries, picked: Ints, rng: np.random.Generator
) -> Iterator[Batch]:
    trends, links = signals.catalogue.trends, signals.catalogue.links
    fame = trends.picked[0] / (trends.picked[0].sum() + 1)
    shares = 0.3 / len(fame) + 0.5 * trends.scores + 0.2 * fame
    for first in range(0, len(picked), BATCH):
        some = queries.part(slice(first, first + BATCH))
        pulls = pulls_of(some, signals.kinds.strength)
        candidates = np.repeat(picked[first : first + BATCH, None], CANDIDATES, axis=1)
        starts, repeats = rng.random(len(candidates)), bool(signals.kinds.repeats)
        chances = draw_rivals(some, pulls, links, shares, repeats, starts, candidates)
        # A pick that no list could have held, or that nothing pulls on, is left without rivals.
        chances[(chances[:, 0] == 0) | (np.diff(pulls.start) == 0)] = np.arange(CANDIDATES) == 0
        offsets = signals.offsets[candidates] - np.log(chances + 1e-30)
        offsets[chances == 0] = -np.inf
        yield Batch(signals.of(some, pulls, candidates), offsets)
