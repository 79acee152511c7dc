"""Score the models, beside simple baselines, on data that they have not seen."""

from mallows.evaluation.in_service import HitRates, score_since
from mallows.evaluation.report import Evaluation, Result, evaluate

__all__ = ["Evaluation", "HitRates", "Result", "evaluate", "score_since"]
