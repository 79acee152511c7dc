"""What one user may pick next, and which of their items say so."""

import numpy as np

from mallows.data.history import FIRST_EVENT_TYPE, History
from mallows.models.picks.pulls import Queries, pulls_of
from mallows.models.picks.scoring import Scorer
from mallows.models.picks.similarity import similarity
from mallows.numerics.arrays import Floats, Ints

MOST_REASONS = 3
MOST_SUSPECTS, FEWEST_TRIALS, MOST_TRIALS, TRIAL_ROWS = 64, 4, 24, 1500
REFERENCES = 96
LEAST_GAIN = 0.03
"""In log probability."""


class UserPicks:
    log_pick: Floats
    """log P(the next pick is this item), or -inf if they cannot pick it."""

    def __init__(self, scorer: Scorer, history: History, repeats: bool) -> None:
        self._scorer, self._history = scorer, history
        query = Queries(history, np.zeros(1, np.int64), np.array([len(history.item)]))
        self._pulls = pulls_of(query, scorer.signals.kinds.strength)
        self._scores = scorer.of_all(query, self._pulls)
        scores = self._scores.astype(np.float64)
        scores[history.item[history.kind < FIRST_EVENT_TYPE] if repeats else history.item] = -np.inf
        best = scores.max(initial=-np.inf)
        if best > -np.inf:
            scores -= best
            self._chances = np.exp(scores, dtype=np.float32)
            scores -= np.log(self._chances.sum(dtype=np.float64))
        self.log_pick = scores

    def because(self, items: Ints) -> list[list[int]]:
        """For each item, up to three related ones without which it would be less probable."""
        items = np.asarray(items, np.int32)
        if len(items) == 0 or len(self._pulls.item) == 0 or self.log_pick.max() == -np.inf:
            return [[] for _ in items]
        causes, related = self._suspects(items)
        gains = np.where(related, self._gains(causes, items), 0).T
        strongest = np.argsort(-gains, axis=1)[:, :MOST_REASONS]
        return [
            causes[order[own[order] > LEAST_GAIN]].tolist()
            for own, order in zip(gains, strongest, strict=True)
        ]

    def _suspects(self, items: Ints) -> tuple[Ints, Floats]:
        """The user's items that are worth a trial, and whether each is related to each item."""
        weight = self._pulls.weight.mean(axis=1)
        heaviest = np.argsort(-weight, kind="stable")[:MOST_SUSPECTS]
        sources = self._pulls.item[heaviest]
        pull = similarity(self._scorer.signals, sources, items) * np.sqrt(weight[heaviest, None])
        # Every item's likeliest cause comes before any item's second.
        ranked = np.argsort(-pull, axis=0, kind="stable")[:MOST_REASONS].ravel()
        trials = min(max(TRIAL_ROWS // len(self._history.item), FEWEST_TRIALS), MOST_TRIALS)
        tried = list(dict.fromkeys(ranked.tolist()))[:trials]
        return sources[tried], pull[tried] > pull.max(axis=0) / 4

    def _gains(self, causes: Ints, items: Ints) -> Floats:
        """By how much each item's log probability falls when a cause leaves the history."""
        history, scorer = self._history, self._scorer
        trial, rows = np.nonzero(history.item != causes[:, None])
        start = np.searchsorted(trial, np.arange(len(causes) + 1))
        columns = history.item[rows], history.time[rows], history.kind[rows]
        queries = Queries(History(history.n_items, start, *columns), start[:-1], start[1:].copy())
        pulls = pulls_of(queries, scorer.signals.kinds.strength)
        if len(pulls.item) == 0:
            return (self.log_pick[items] - scorer.strangers[items])[None]
        # A sample of likely picks tells how the sum over the whole catalogue changes.
        reached = self._chances.cumsum(dtype=np.float64)
        sample = reached.searchsorted((np.arange(REFERENCES) + 0.5) * reached[-1] / REFERENCES)
        candidates, at = np.unique(np.append(items, sample).astype(np.int32), return_inverse=True)
        changes = scorer.of(queries, pulls, np.tile(candidates, (len(causes), 1)))
        changes = (changes - self._scores[candidates])[:, at]
        total = np.log(np.exp(changes[:, len(items) :]).mean(axis=1, keepdims=True))
        gains: Floats = total - changes[:, : len(items)]
        return gains
