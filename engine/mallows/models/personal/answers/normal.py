"""log Φ from a table: a list needs it for every item, and SciPy's takes ten times as long."""

import numpy as np
from scipy.special import log_ndtr

from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import kernel

LOWEST, HIGHEST, STEPS = -16, 9, 128
_TABLE = log_ndtr(np.arange(LOWEST * STEPS, HIGHEST * STEPS + 2) / STEPS)


@kernel
def log_exceedances(means: Floats, spreads: Floats, items: Ints, levels: Floats) -> Floats:
    """log P(a normal score exceeds a level), a row an item and a column a level.

    Below the table its first slope runs on, which keeps the order.
    """
    logs = np.empty((len(items), len(levels)))
    for row in range(len(items)):
        mean, scale = means[np.uintp(items[row])], STEPS / spreads[np.uintp(items[row])]
        for column in range(len(levels)):
            position = min((mean - levels[column]) * scale - LOWEST * STEPS, len(_TABLE) - 2)
            below = np.uint32(max(position, 0))
            low, high = _TABLE[below], _TABLE[below + np.uint32(1)]
            logs[row, column] = low + (position - below) * (high - low)
    return logs
