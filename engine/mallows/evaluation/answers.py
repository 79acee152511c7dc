"""The answers of a fit, by the code that serves requests, and of any table of scores."""

from collections.abc import Mapping, Sequence

import numpy as np

from mallows.data.labels import Label
from mallows.evaluation.cases import NO_ITEMS, Case
from mallows.evaluation.metrics import Answer
from mallows.evaluation.trial import Trial
from mallows.numerics.arrays import Floats, Ints
from mallows.recommend.recommender import Recommender

PAIRS_COMPARED = 20
"""Of each user, for calibration."""


def served_answers(
    fit: Recommender, trial: Trial, case: Case, top: int, weights: Sequence[float]
) -> list[Answer]:
    """An answer for each weight of interest, which changes only the list."""
    user, labels, answer = fit.user(case.history), trial.whole.items, Answer(NO_ITEMS)
    if len(case.pairs) and fit.has_order:
        items, where = np.unique(case.pairs.ravel(), return_inverse=True)
        ranks = user.posterior.mean_rank_of(fit.locate(labels[item] for item in items))
        first = case.pairs[:PAIRS_COMPARED].tolist()
        chances = [user.compare(labels[a], labels[b]) for a, b in first]
        if (rate := fit.model.mistake_rate) and case.are_votes:
            chances = [rate.mean + (1 - 2 * rate.mean) * chance for chance in chances]
        answer = Answer(NO_ITEMS, -ranks[where].reshape(-1, 2), chances)
    judged = fit.locate(labels[item] for item in (*case.liked, *case.disliked))
    is_fitted = (judged >= 0) & (judged < fit.n_fitted)
    if is_fitted.any() and (known := user.p_like(judged[is_fitted])) is not None:
        p_like = np.full(len(judged), np.nan)
        p_like[is_fitted] = known
        answer = answer._replace(p_like=p_like)
    if not case.needs_list:
        return [answer] * len(weights)
    lists = (user.recommend(top, interest=weight) for weight in weights)
    return [
        answer._replace(
            listed=locate(trial.index, [entry.item for entry in entries]),
            p_pick=sum(entry.p_pick or 0 for entry in entries),
        )
        for entries in lists
    ]


def scored_answer(scores: Floats, trial: Trial, case: Case, top: int, repeats: bool) -> Answer:
    """List the items with the highest scores, of those that a fit could list for this user."""
    said, listable = case.history, trial.fitted.copy()
    own = locate(trial.index, said.items)
    listable[own] |= trial.catalogue[own]  # they can return to an item that is newer than the fit
    listable[own[said.assessed() if repeats else said.mentioned()]] = False
    items = np.flatnonzero(listable) if case.needs_list else NO_ITEMS
    if len(items) > top:
        items = items[np.argpartition(-scores[items], top)[:top]]
    return Answer(items[np.argsort(-scores[items], kind="stable")], scores[case.pairs])


def locate(index: Mapping[Label, int], labels: Sequence[Label]) -> Ints:
    """-1 for an item that no statement names."""
    return np.array([index.get(label, -1) for label in labels], np.int32)
