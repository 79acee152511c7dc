"""The linear weights from which training starts, and which serve data too few to train on."""

import numpy as np

from mallows.models.picks.scoring import signals
from mallows.numerics.arrays import Floats


def prior_weights() -> Floats:
    weights = np.zeros(signals.SIGNALS, np.float32)
    weights[signals.TASTE] = 0.3, 0.5, 1.5
    weights[signals.LINKS] = 0.8, 0.5, 0.5, 0.4, 0.3, 0.3
    weights[signals.WORDS] = 0.7, 0.5, 0.7
    weights[signals.TAGS] = 0.5, 0.5, 0.7
    weights[signals.OWN] = 0.3, 0.3, 0.5, 0.5, 0.3, 0.3, 0.3, 0.3
    weights[signals.NEARNESS] = weights[signals.AHEAD] = 0.2, 0.2, 0.2
    weights[signals.COUNTS][:4] = 0.3, 0.15, 0.1, 0.05
    weights[signals.NOVELTY][2:] = 0.4, 0.2
    return weights


def interest_weights() -> Floats:
    """For a fit of format 1, whose only signals are taste and popularity."""
    weights = prior_weights()
    weights[signals.TASTE] = 0.6, 1.2, 7.2
    weights[signals.COUNTS] *= 0.1
    return weights
