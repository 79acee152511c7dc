"""From a history to a score for every item."""

import numpy as np

from mallows.models.picks.history.pulls import Pulls, Queries
from mallows.models.picks.scoring.network import Network
from mallows.models.picks.scoring.screening import Screen
from mallows.models.picks.scoring.signals import Signals
from mallows.numerics.arrays import Floats, Ints

SHORTLISTS = 400, 120
"""How many of the fit's items, and of the new ones, the network judges."""
EDGE = 40
UNTRENDING_SHARE = 1e-3
"""Of a stranger's picks, for the items that do not trend at all."""


class Scorer:
    def __init__(self, signals: Signals, network: Network, screen_weights: Floats) -> None:
        self.signals, self._network = signals, network
        self._screen = Screen(signals, screen_weights)
        self._groups = [np.flatnonzero(signals.is_new == new).astype(np.int32) for new in (0, 1)]
        self.trending = signals.trends.scores
        rest = (signals.trends.picked[0] + 0.5) * np.exp(signals.offsets)
        shares = self.trending + UNTRENDING_SHARE * rest / rest.sum()
        self.stranger_shares: Floats = (shares / shares.sum()).astype(np.float32)
        self.strangers: Floats = np.log(self.stranger_shares)

    def of(self, queries: Queries, pulls: Pulls, candidates: Ints) -> Floats:
        signals = self.signals.of(queries, pulls, candidates)
        return self._network.scores(signals) + self.signals.offsets[candidates]

    def of_all(self, query: Queries, pulls: Pulls, barred: Ints) -> Floats:
        """Past the shortlists, items go on in the screen's order from where the network ends."""
        scores = self._screen.scores(pulls) if len(pulls.item) else self.strangers.copy()
        scores[barred] = -np.inf
        if len(pulls.item) == 0:
            return scores
        parts = [_best(scores, *group) for group in zip(self._groups, SHORTLISTS, strict=True)]
        shortlist = np.concatenate(parts)
        judged = np.empty_like(scores)
        judged[shortlist] = self.of(query, pulls, shortlist[None])[0]
        fitted, new = ((judged[part[:EDGE]] - scores[part[:EDGE]]).sum() / EDGE for part in parts)
        scores += fitted
        scores[self._groups[1]] += new - fitted
        scores[shortlist] = judged[shortlist]
        return scores


def _best(scores: Floats, items: Ints, count: int) -> Ints:
    """The best of these items that are not barred, rising."""
    if len(items) > count:
        items = items[np.argpartition(scores.take(items), -count)[-count:]]
    items = items[scores[items] > -np.inf]
    return items[np.argsort(scores[items])]
