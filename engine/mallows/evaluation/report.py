"""Fit each model on one part of the data, and measure it on the other."""

import time
from dataclasses import dataclass
from typing import get_args

from mallows.data.preferences.combine import combine
from mallows.data.statements import Statements
from mallows.errors import OptionError, TooLargeError
from mallows.evaluation.answers import most_liked, scored_answer, served_answers
from mallows.evaluation.metrics import Metrics, measure
from mallows.evaluation.splits import SplitName, only_items
from mallows.evaluation.trial import Trial
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions, ModelName
from mallows.recommend.recommender import Recommender
from mallows.recommend.selection import choose_items

UNASKED_SECONDS = 60
"""The default time limit of the thesis's model when both are tried: on large data it would take
all the time that it is given."""


@dataclass(frozen=True)
class Result:
    method: str
    """`popularity`, or a model."""
    interest: float | None
    metrics: Metrics
    converged: bool | None = None
    fit_seconds: float | None = None


@dataclass(frozen=True)
class Evaluation:
    split: SplitName
    held_out: float
    top: int
    users: int
    """Those whose held-out data were predicted."""
    items: int
    results: list[Result]
    skipped: dict[str, str]
    """Models that could not be fitted, and why."""


def evaluate(
    statements: Statements,
    options: FitOptions,
    runtime: Runtime,
    *,
    split: SplitName = "random",
    held_out: float = 0.2,
    top: int = 10,
    max_users: int = 1000,
    interest: float | None = None,
) -> Evaluation:
    """Measure popularity, and both models unless the options choose one.

    The options' limits on items apply to all the data, before the split.
    """
    if not 0 < held_out < 1:
        raise OptionError(f"held_out must be a share between 0 and 1, not {held_out}")
    runtime.report("splitting", 0.0)
    kept = choose_items(combine(statements).assessors(), options, keep_unassessed=False)
    trial = Trial.of(only_items(statements, kept), split, held_out, max_users, options.seed)
    n_items, likes = len(trial.training.items), most_liked(trial)
    popular = [scored_answer(likes, case, top) for case in trial.cases]
    results, skipped = [Result("popularity", None, measure(trial.cases, popular, top, n_items))], {}

    models = [options.chosen_model] if options.chosen_model else get_args(ModelName)
    for done, model in enumerate(models):
        part = runtime.part(done / len(models), (done + 1) / len(models))
        try:
            results += _try_model(trial, _options_for(model, options), part, top, interest)
        except TooLargeError as error:
            skipped[model] = str(error)
    return Evaluation(split, held_out, top, len(trial.cases), n_items, results, skipped)


def fit_trial(trial: Trial, options: FitOptions, runtime: Runtime) -> Recommender:
    """Fit the whole catalogue, so that the fit's items are the trial's."""
    whole = options.model_copy(update={"min_item_ratings": 1, "max_items": None})
    return Recommender.fit(trial.training, whole, runtime, keep_unassessed=True)


def _options_for(model: ModelName, options: FitOptions) -> FitOptions:
    changes: dict[str, object] = {"model": model}
    unasked = model == "mallows" and options.chosen_model is None
    if unasked and "max_seconds" not in options.model_fields_set:
        changes["max_seconds"] = UNASKED_SECONDS
    return options.model_copy(update=changes)


def _try_model(
    trial: Trial, options: FitOptions, runtime: Runtime, top: int, interest: float | None
) -> list[Result]:
    began = time.monotonic()
    fit = fit_trial(trial, options, runtime.part(0, 0.7))
    seconds = round(time.monotonic() - began, 1)
    weights = list(dict.fromkeys((fit.interest_weight(interest), 0.0)))
    answers = []
    for done, case in enumerate(trial.cases):
        runtime.report("scoring", 0.7 + 0.3 * done / len(trial.cases))
        answers.append(served_answers(fit, case, top, weights))
    return [
        Result(
            fit.model.name,
            weight,
            measure(trial.cases, column, top, len(fit.items)),
            fit.diagnostics.converged,
            seconds,
        )
        for weight, column in zip(weights, zip(*answers, strict=True), strict=True)
    ]
