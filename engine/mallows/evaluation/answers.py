"""The answers of a fit, by the code that serves requests, and of any table of scores."""

from collections.abc import Sequence

import numpy as np

from mallows.evaluation.metrics import Answer
from mallows.evaluation.trial import Case, Trial
from mallows.numerics.arrays import Floats
from mallows.recommend.recommender import Recommender

PAIRS_COMPARED = 20
"""Of each user, for calibration."""


def served_answers(
    recommender: Recommender, case: Case, top: int, weights: Sequence[float]
) -> list[Answer]:
    """An answer for each weight of interest. Pairs go by mean rank, which no weight changes."""
    person, labels = recommender.person(case.history), recommender.items
    merits = -person.posterior.mean_rank[case.pairs]
    probabilities = [person.compare(labels[a], labels[b]) for a, b in case.pairs[:PAIRS_COMPARED]]
    lists = (person.recommend(top, interest=weight) for weight in weights)
    return [
        Answer(recommender.locate(entry.item for entry in entries), merits, probabilities)
        for entries in lists
    ]


def scored_answer(scores: Floats, case: Case, top: int) -> Answer:
    """Recommend the unassessed items with the highest scores."""
    order = np.argsort(-scores, kind="stable")[: top + len(case.assessed)]
    return Answer(order[~np.isin(order, case.assessed)][:top], scores[case.pairs])


def most_liked(trial: Trial) -> Floats:
    """How many users liked each item."""
    preferences = trial.preferences
    return np.bincount(preferences.item, trial.liked, preferences.n_items).astype(np.float64)
