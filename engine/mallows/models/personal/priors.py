"""The prior of one side's factors: each column is a Bayesian linear regression on features.

precision ~ Gamma(SHAPE, RATE)
coefficients ~ N(0, 1 / (RIDGE · precision))
column ~ N(features · coefficients, 1 / precision)
"""

from typing import NamedTuple

import numpy as np

from mallows.numerics.arrays import Floats

SHAPE = 1.0
RATE = 0.5
RIDGE = 30.0


class Prior(NamedTuple):
    coefficients: Floats
    """A row a feature, and a column a factor."""
    precision: Floats


def draw_prior(features: Floats, rows: Floats, rng: np.random.Generator) -> Prior:
    """Draw from the normal-gamma conditional, given the factors of every row."""
    rows = np.ascontiguousarray(rows)
    gram = features.T @ features + RIDGE * np.eye(features.shape[1])
    root = np.linalg.inv(np.linalg.cholesky(gram))
    explained = root @ (features.T @ rows)
    residual = np.maximum(np.diag(rows.T @ rows) - np.square(explained).sum(axis=0), 0)
    precision = rng.gamma(SHAPE + len(rows) / 2, 1 / (RATE + residual / 2))
    noise = rng.standard_normal(explained.shape) / np.sqrt(precision)
    return Prior(root.T @ (explained + noise), precision)
