"""Each method's metrics on one split."""

from dataclasses import replace

import numpy as np

from mallows.data.statements import Statements, take
from mallows.evaluation.answers import most_liked, scored_answer, served_answers
from mallows.evaluation.metrics import Answer, measure
from mallows.evaluation.report import fit_trial
from mallows.evaluation.trial import Trial
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions

TOP = 10
FOLDS = 5


def trial_of(ratings, seed, max_users=None):
    statements = Statements.from_labels((ratings.user, ratings.item, ratings.rating, None))
    return Trial.of(statements, "random", 0.2, max_users, seed)


def metrics_of(trial, answers):
    return measure(trial.cases, answers, TOP, trial.preferences.n_items)


def popularity(trial):
    likes = most_liked(trial)
    return metrics_of(trial, [scored_answer(likes, case, TOP) for case in trial.cases])


def peer(trial, score_tables):
    """The metrics of each of its settings."""
    return [
        metrics_of(trial, [scored_answer(table[case.user], case, TOP) for case in trial.cases])
        for table in score_tables(trial)
    ]


def fitted(trial, model, **options):
    return fit_trial(trial, FitOptions(model=model, **options), Runtime())


def by_weight(trial, fit, weights):
    answers = [served_answers(fit, case, TOP, weights) for case in trial.cases]
    columns = zip(weights, zip(*answers, strict=True), strict=True)
    return {weight: metrics_of(trial, column) for weight, column in columns}


def list_order_accuracy(trial, fit):
    """Pair accuracy by the order of the default recommendations, not by mean rank."""
    answers = []
    for case in trial.cases:
        allowed, place = np.zeros(len(fit.items), bool), np.zeros(len(fit.items))
        allowed[case.pairs] = True
        for entry in fit.person(case.history).recommend(len(allowed), allowed=allowed):
            place[fit.index[entry.item]] = entry.rank
        answers.append(Answer(case.relevant[:0], -place[case.pairs]))
    return metrics_of(trial, answers).pair_accuracy


def left_out_ndcg(trial, fit, turn):
    """A fifth of the users, in turn: their NDCG from a fit without them, and from `fit`."""
    cases, ratings = trial.cases[turn % FOLDS :: FOLDS], trial.training.ratings
    others = take(ratings, ~np.isin(ratings.user, [case.user for case in cases]))
    without = replace(trial, training=replace(trial.training, ratings=others), cases=cases)
    weight = fit.default_interest
    fits = fitted(without, fit.model.name), fit
    return [by_weight(without, one, [weight])[weight].ndcg for one in fits]
