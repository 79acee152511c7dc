"""From a history to a score for every item."""

import numpy as np

from mallows.models.picks.network import Network
from mallows.models.picks.pulls import Pulls, Queries
from mallows.models.picks.signals import Signals
from mallows.numerics.arrays import Floats, Ints

UNTRENDING_SHARE = 1e-3
"""Of a stranger's picks, for the items that do not trend at all."""


class Scorer:
    def __init__(self, signals: Signals, network: Network) -> None:
        self.signals, self._network = signals, network
        trends = signals.catalogue.trends
        self.trending = trends.scores
        rest = (trends.picked[0] + 0.5) * np.exp(signals.offsets)
        shares = self.trending + UNTRENDING_SHARE * rest / rest.sum()
        self.strangers = np.log(shares / shares.sum())
        self._everything = np.arange(len(shares), dtype=np.int32)[None]

    def of(self, queries: Queries, pulls: Pulls, candidates: Ints) -> Floats:
        signals = self.signals.of(queries, pulls, candidates)
        return self._network.scores(signals) + self.signals.offsets[candidates]

    def of_all(self, query: Queries, pulls: Pulls) -> Floats:
        if len(pulls.item) == 0:
            return self.strangers
        scores: Floats = self.of(query, pulls, self._everything)[0]
        return scores
