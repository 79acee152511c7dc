"""What one user may pick next, and which of their items say so."""

import numpy as np

from mallows.data.history import FIRST_EVENT_TYPE, History
from mallows.models.picks.answers.similarity import similarity
from mallows.models.picks.answers.themes import Theme
from mallows.models.picks.history.pulls import Queries, pulls_of
from mallows.models.picks.scoring.scorer import Scorer
from mallows.numerics.arrays import Bools, Floats, Ints

HEDGE = 0.12
"""The odds that a pick follows trending and not the history. The future is less like the past than
the rows that the weights were learnt on, and without this the top of a list promises too much."""
MOST_REASONS = 3
MOST_SUSPECTS = 40
FEWEST_TRIALS, MOST_TRIALS, TRIAL_ROWS = 5, 30, 1000
REFERENCES = 64
LEAST_GAIN = 0.01
"""In log probability, beyond the error of its estimate."""


class UserPicks:
    log_pick: Floats
    """log P(the next pick is this item), or -inf if they cannot pick it."""

    def __init__(self, scorer: Scorer, history: History, repeats: bool) -> None:
        self._scorer, self._history = scorer, history
        query = Queries(history, np.zeros(1, np.int64), np.array([len(history.item)]))
        self._pulls = pulls = pulls_of(query, scorer.signals.kinds.strength)
        barred = history.item[history.kind < FIRST_EVENT_TYPE] if repeats else history.item
        scores = scorer.of_all(query, pulls, barred)
        self._chances = chances = _softmax(scores)
        self._theme = Theme.of(scorer.signals.catalogue.texts.tags, pulls)
        if self._theme:
            held = chances.sum(where=self._theme.members, keepdims=True)
            chances = _softmax(scores + self._theme.members * self._theme.boosts(pulls, held))
        chances = chances + HEDGE * scorer.stranger_shares
        chances[barred] = 0
        with np.errstate(divide="ignore"):
            self.log_pick = np.log(chances / (chances.sum() or 1)).astype(np.float64)

    def because(self, items: Ints) -> list[list[int]]:
        """For each item, up to three related ones without which it would be less probable."""
        items = np.asarray(items, np.int32)
        if len(items) == 0 or len(self._pulls.item) == 0 or not self._chances.any():
            return [[] for _ in items]
        causes, related = self._suspects(items)
        gains = np.where(related, self._gains(causes, items), 0).T
        strongest = np.argsort(-gains, axis=1)[:, :MOST_REASONS]
        named = np.where(
            np.take_along_axis(gains, strongest, 1) > LEAST_GAIN, causes[strongest], -1
        )
        return [[cause for cause in row if cause >= 0] for row in named.tolist()]

    def _suspects(self, items: Ints) -> tuple[Ints, Bools]:
        """The user's items that are worth a trial, and whether each is related to each item."""
        weight = self._pulls.weight.sum(axis=1)
        heaviest = np.argsort(-weight, kind="stable")[:MOST_SUSPECTS]
        sources = self._pulls.item[heaviest]
        pull = similarity(self._scorer.signals, sources, items) * np.sqrt(weight[heaviest, None])
        # Every item's likeliest cause comes before any item's second.
        ranked = np.argsort(-pull, axis=0, kind="stable")[:MOST_REASONS].ravel()
        affordable = min(TRIAL_ROWS // len(self._history.item), len(items), MOST_TRIALS)
        tried = list(dict.fromkeys(ranked.tolist()))[: max(affordable, FEWEST_TRIALS)]
        return sources[tried], pull[tried] > pull.max(axis=0) / 4

    def _gains(self, causes: Ints, items: Ints) -> Floats:
        """By how much each item's log probability falls, at least, without each cause."""
        scorer, listed = self._scorer, slice(len(items))
        if len(self._pulls.item) == 1:
            return (self.log_pick[items] - scorer.strangers[items])[None]
        queries = _without_each(self._history, np.append(-1, causes))
        pulls = pulls_of(queries, scorer.signals.kinds.strength)
        # A sample of likely picks tells how the sum over the whole catalogue changes.
        reached = self._chances.cumsum(dtype=np.float64)
        sample = reached.searchsorted((np.arange(REFERENCES) + 0.5) * reached[-1] / REFERENCES)
        asked = np.concatenate((items, sample, causes), dtype=np.int32)
        candidates, at = np.unique(asked, return_inverse=True)
        scores = scorer.of(queries, pulls, np.tile(candidates, (len(causes) + 1, 1)))[:, at]
        scores, freed = scores[:, : -len(causes)], np.diagonal(scores[1:, -len(causes) :])
        changes = scores - scores[0]
        if self._theme:
            members = self._theme.members[asked[: -len(causes)]]
            held = self._chances.sum(where=self._theme.members)
            boosts = self._theme.boosts(pulls, np.full(len(scores), held))
            changes += members * boosts[:, None]
        ratios = np.exp(changes[:, listed.stop :])
        totals = ratios.mean(axis=1)
        errors = (ratios[1:] - ratios[0]).std(axis=1) / np.sqrt(REFERENCES)
        # A cause that leaves the history can itself be picked, which takes from all the others.
        likeliest = self._chances[sample].argmax()
        others = self._chances[sample[likeliest]] * np.exp(
            freed - scores[0, listed.stop + likeliest]
        )
        others *= np.isinf(self.log_pick[causes])
        totals = np.maximum(totals[1:] + others - errors, 1e-9) / totals[0]
        gains: Floats = np.log(totals)[:, None] - (changes[1:, listed] - changes[0, listed])
        return gains


def _softmax(scores: Floats) -> Floats:
    best = scores.max()
    if best == -np.inf:
        return np.zeros(len(scores))
    chances: Floats = np.exp(scores - best, dtype=np.float32)
    chances /= chances.sum()
    return chances


def _without_each(history: History, items: Ints) -> Queries:
    query, rows = np.nonzero(history.item != items[:, None])
    start = np.searchsorted(query, np.arange(len(items) + 1))
    columns = history.item[rows], history.time[rows], history.kind[rows]
    return Queries(History(history.n_items, start, *columns), start[:-1], start[1:])
