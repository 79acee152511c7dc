"""How well a method's answers match what was held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mallows.evaluation.trial import Case
from mallows.numerics.arrays import Floats, Ints

CALIBRATION_BINS = 10


class Answer(NamedTuple):
    """What a method says about one case."""

    listed: Ints
    """Its recommendations, best first."""
    merits: Floats
    """Shaped like the case's pairs: higher is better."""
    probabilities: Sequence[float] = ()
    """For the first few pairs, P(the item above is above)."""


@dataclass(frozen=True)
class Metrics:
    """A measure is None if the held-out data, or the method, give no way to take it."""

    pair_accuracy: float | None
    """The share of a user's held-out pairs in the right order, a tie counting half; averaged."""
    ndcg: float | None
    recall: float | None
    """The share of a user's liked held-out items that are in their list; averaged."""
    coverage: float
    """The share of the catalogue that is in somebody's list."""
    calibration_error: float | None
    """The mean gap between stated probabilities of pairs and how often they hold, in tenths."""


def measure(cases: Sequence[Case], answers: Sequence[Answer], top: int, n_items: int) -> Metrics:
    discounts = 1 / np.log2(np.arange(min(top, n_items)) + 2)
    accuracy, ndcg, recall = [], [], []
    for case, answer in zip(cases, answers, strict=True):
        if len(case.pairs):
            accuracy.append((1 + np.sign(answer.merits[:, 0] - answer.merits[:, 1]).mean()) / 2)
        if len(case.relevant):
            hits = np.flatnonzero(np.isin(answer.listed, case.relevant))
            ndcg.append(discounts[hits].sum() / discounts[: len(case.relevant)].sum())
            recall.append(len(hits) / len(case.relevant))
    covered = len(np.unique(np.concatenate([answer.listed for answer in answers])))
    error = calibration_error(np.concatenate([answer.probabilities for answer in answers]))
    return Metrics(_mean(accuracy), _mean(ndcg), _mean(recall), covered / n_items, error)


def calibration_error(probabilities: Floats) -> float | None:
    """Each probability is of an order that held. The reverse order, which did not, counts too."""
    if len(probabilities) == 0:
        return None
    stated = np.concatenate((probabilities, 1 - probabilities))
    held = np.arange(len(stated)) < len(probabilities)
    bins = np.minimum(stated * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)
    return float(np.abs(np.bincount(bins, stated - held)).sum() / len(stated))


def _mean(values: list[float]) -> float | None:
    return float(np.mean(values)) if values else None
