"""How well a method's answers match what was held out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from mallows.evaluation.cases import Case
from mallows.numerics.arrays import Floats, Ints

CALIBRATION_BINS = 10
RESAMPLES = 200

Figure = Callable[[Floats], float]
"""A measure, given how many times each case counts. NaN if there is no way to take it."""


class Answer(NamedTuple):
    """What a method says about one case."""

    listed: Ints
    """Its recommendations, best first."""
    merits: Floats | None = None
    """Shaped like the case's pairs: higher is better."""
    probabilities: Sequence[float] = ()
    """For the first few pairs, P(the item above is above)."""
    p_like: Floats | None = None
    """Of the liked items and then the disliked; NaN where unknown."""
    p_pick: float | None = None
    """The sum over the list."""


@dataclass(frozen=True)
class Metrics:
    """A measure is None if the held-out data, or the method, give no way to take it."""

    pair_accuracy: float | None
    """The share of a user's held-out pairs in the right order, a tie counting half; averaged."""
    ndcg: float | None
    recall: float | None
    """The share of a case's picks that are in its list; averaged."""
    coverage: float | None
    """The share of the catalogue that is in somebody's list."""
    calibration_error: float | None
    """The mean gap between stated probabilities of pairs and how often they hold, in tenths."""
    disliked_hits: float | None
    """Of the listed items that the user went on to like or dislike, the share disliked."""
    like_auc: float | None
    """How often a liked item has a higher `p_like` than a disliked one, over all users."""
    like_calibration_error: float | None
    listed_like_calibration_error: float | None
    """The same among the items that lists showed."""
    expected_hits: float | None
    """In a replay, the sum of `p_pick` over the lists, divided by their real hits."""


def measure(
    cases: Sequence[Case], answers: Sequence[Answer], top: int, n_items: int
) -> tuple[Metrics, Metrics]:
    """The measures, and their standard errors from resampling the users."""
    figures = (
        _of_pairs(answers) | _of_lists(cases, answers, top, n_items) | _of_likes(cases, answers)
    )
    users, owner = np.unique([case.user for case in cases], return_inverse=True)
    rng = np.random.default_rng(0)
    draws = rng.multinomial(len(users), np.full(len(users), 1 / len(users)), RESAMPLES)
    values, errors = [], []
    with np.errstate(invalid="ignore", divide="ignore"):
        for figure in (figures[field.name] for field in fields(Metrics)):
            value = float(figure(np.ones(len(cases))))
            again = np.array([figure(draw[owner]) for draw in draws] if np.isfinite(value) else [])
            again = again[np.isfinite(again)]
            values.append(value if np.isfinite(value) else None)
            errors.append(float(again.std()) if len(again) and len(users) > 1 else None)
    return Metrics(*values), Metrics(*errors)


def _of_pairs(answers: Sequence[Answer]) -> dict[str, Figure]:
    right = np.full(len(answers), np.nan)
    for at, (_, merits, *_) in enumerate(answers):
        if merits is not None and len(merits):
            right[at] = (1 + np.sign(merits[:, 0] - merits[:, 1]).mean()) / 2
    # Each probability is of an order that held. The reverse order, which did not, counts too.
    case, stated = _flattened([answer.probabilities for answer in answers])
    held = np.repeat([1.0, 0.0], len(case))
    calibration = _calibration(np.tile(case, 2), np.concatenate((stated, 1 - stated)), held)
    return {"pair_accuracy": _mean(right), "calibration_error": calibration}


def _of_lists(
    cases: Sequence[Case], answers: Sequence[Answer], top: int, n_items: int
) -> dict[str, Figure]:
    discounts = 1 / np.log2(np.arange(top) + 2)
    ndcg, recall, expected = np.full((3, len(cases)), np.nan)
    liked, disliked = np.zeros((2, len(cases)))
    for at, (case, answer) in enumerate(zip(cases, answers, strict=True)):
        liked[at], disliked[at] = (
            np.isin(answer.listed, own).sum() for own in (case.liked, case.disliked)
        )
        if len(case.picked):
            hits = np.flatnonzero(np.isin(answer.listed, case.picked))
            ndcg[at] = discounts[hits].sum() / discounts[: len(case.picked)].sum()
            recall[at] = len(hits) / len(case.picked)
            expected[at] = answer.p_pick if case.is_next and answer.p_pick else np.nan
    lister, listed = _flattened([answer.listed for answer in answers])
    lister, listed = lister[listed >= 0], listed[listed >= 0]
    judges = any(len(case.disliked) for case in cases)
    return {
        "ndcg": _mean(ndcg),
        "recall": _mean(recall),
        "coverage": lambda times: len(np.unique(listed[times[lister] > 0])) / n_items or np.nan,
        "disliked_hits": _ratio(disliked, liked + disliked if judges else liked * np.nan),
        "expected_hits": _ratio(expected, recall),
    }


def _of_likes(cases: Sequence[Case], answers: Sequence[Answer]) -> dict[str, Figure]:
    rows = [np.zeros((4, 0))]
    for at, (case, answer) in enumerate(zip(cases, answers, strict=True)):
        if answer.p_like is not None:
            items = np.concatenate((case.liked, case.disliked))
            was_liked, shown = (
                np.arange(len(items)) < len(case.liked),
                np.isin(items, answer.listed),
            )
            rows.append(np.stack((np.full(len(items), at), answer.p_like, was_liked, shown)))
    table = np.hstack(rows)
    owner, stated, held, is_shown = table[:, ~np.isnan(table[1])]
    of_case, listed = owner.astype(np.intp), is_shown > 0
    return {
        "like_auc": _auc(of_case, stated, held),
        "like_calibration_error": _calibration(of_case, stated, held),
        "listed_like_calibration_error": _calibration(
            of_case[listed], stated[listed], held[listed]
        ),
    }


def _flattened(rows: Sequence[Sequence[float] | Ints]) -> tuple[Ints, Floats]:
    return np.repeat(np.arange(len(rows)), list(map(len, rows))), np.concatenate(rows)


def _mean(values: Floats) -> Figure:
    return _ratio(values, np.ones(len(values)))


def _ratio(above: Floats, below: Floats) -> Figure:
    known = ~np.isnan(above + below)
    return lambda times: float(times[known] @ above[known] / (times[known] @ below[known]))


def _calibration(case: Ints, stated: Floats, held: Floats) -> Figure:
    bins = np.minimum(stated * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)
    return lambda times: (
        np.abs(np.bincount(bins, times[case] * (stated - held))).sum() / times[case].sum()
    )


def _auc(case: Ints, stated: Floats, held: Floats) -> Figure:
    level = np.unique(stated, return_inverse=True)[1]

    def figure(times: Floats) -> float:
        yes, no = (
            np.bincount(level, times[case] * held),
            np.bincount(level, times[case] * (1 - held)),
        )
        return float(yes @ (np.cumsum(no) - no / 2) / (yes.sum() * no.sum()))

    return figure
