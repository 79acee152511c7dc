"""Score the models and a popularity baseline on a held-out part of the data."""

from mallows.evaluation.report import Evaluation, Result, evaluate

__all__ = ["Evaluation", "Result", "evaluate"]
