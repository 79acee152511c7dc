"""Fit each model on one part of the data, and measure it on the other."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from mallows.data.content import Content
from mallows.data.labels import Label
from mallows.data.statements import Statements
from mallows.errors import DataError, OptionError, TooLargeError
from mallows.evaluation.answers import served_answers
from mallows.evaluation.baselines import baseline_answers
from mallows.evaluation.cases import Case
from mallows.evaluation.metrics import Metrics, measure
from mallows.evaluation.splits import DEFAULT_SHARE, SplitName, usual_split
from mallows.evaluation.trial import Trial
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions, ModelName
from mallows.recommend.audience import interest_weight
from mallows.recommend.recommender import Recommender

UNASKED_SECONDS = 60
"""The default time limit of the thesis's model when both are tried: on large data it would take
all the time that it is given."""


@dataclass(frozen=True)
class Result:
    method: str
    """A baseline, a model, or `picks` where the data hold no order for a model to learn."""
    interest: float | None
    metrics: Metrics
    standard_errors: Metrics
    converged: bool | None = None
    fit_seconds: float | None = None


@dataclass(frozen=True)
class Evaluation:
    split: SplitName
    held_out: float
    top: int
    users: int
    """Those whose held-out data were predicted."""
    picks: int
    """The held-out items that their lists should have held."""
    items: int
    results: list[Result]
    skipped: dict[str, str]
    """Models that could not be fitted, and why."""


def evaluate(
    statements: Statements,
    options: FitOptions,
    runtime: Runtime,
    contents: Mapping[Label, Content] | None = None,
    *,
    split: SplitName | None = None,
    held_out: float | None = None,
    top: int = 10,
    max_users: int = 1000,
    max_picks: int = 3000,
    interest: float | None = None,
) -> Evaluation:
    """Measure the baselines, and both models unless the options choose one."""
    if held_out is not None and not 0 < held_out < 1:
        raise OptionError(f"held_out must be a share between 0 and 1, not {held_out}")
    if not len(statements.mentioned()):
        raise DataError("there are no ratings, comparisons, rankings or events to evaluate")
    runtime.report("splitting", 0.0)
    split = split or usual_split(statements, held_out)
    trial = Trial.of(statements, split, options, held_out)
    cases, n_items = trial.cases(max_users, max_picks), int(trial.catalogue.sum())
    results = [
        Result(name, None, *measure(cases, answers, top, n_items))
        for name, answers in baseline_answers(trial, cases, top).items()
    ]
    skipped, weights = {}, list(dict.fromkeys((interest_weight(interest), 0.0)))
    models = [options.chosen_model] if options.chosen_model else get_args(ModelName)
    for done, model in enumerate(models):
        part, began = runtime.part(done / len(models), (done + 1) / len(models)), time.monotonic()
        try:
            fit = trial.fit(_options_for(model, options), part.part(0, 0.6), contents)
        except TooLargeError as error:
            skipped[model] = str(error)
            continue
        seconds, scoring = round(time.monotonic() - began, 1), part.part(0.6, 1)
        if not fit.has_order:
            (found,) = measure_fit(fit, trial, cases, top, [1], scoring)
            results.append(Result("picks", None, *found, None, seconds))
            break
        measured = zip(weights, measure_fit(fit, trial, cases, top, weights, scoring), strict=True)
        converged = fit.diagnostics.converged
        results += [Result(model, weight, *found, converged, seconds) for weight, found in measured]
    users, picks = len({case.user for case in cases}), sum(len(case.picked) for case in cases)
    share = held_out or DEFAULT_SHARE[split]
    return Evaluation(split, share, top, users, picks, n_items, results, skipped)


def measure_fit(
    fit: Recommender,
    trial: Trial,
    cases: Sequence[Case],
    top: int,
    weights: Sequence[float],
    runtime: Runtime,
) -> list[tuple[Metrics, Metrics]]:
    """The measures and their standard errors at each weight of interest."""
    answers, n_items = [], int(trial.catalogue.sum())
    for done, case in enumerate(cases):
        runtime.report("scoring", done / len(cases))
        answers.append(served_answers(fit, trial, case, top, weights))
    return [measure(cases, column, top, n_items) for column in zip(*answers, strict=True)]


def _options_for(model: ModelName, options: FitOptions) -> FitOptions:
    changes: dict[str, object] = {"model": model}
    unasked = model == "mallows" and options.chosen_model is None
    if unasked and "max_seconds" not in options.model_fields_set:
        changes["max_seconds"] = UNASKED_SECONDS
    return options.model_copy(update=changes)
