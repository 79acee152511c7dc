"""log Φ from a table: a list needs it for every item, and SciPy's takes ten times as long."""

import numpy as np
from scipy.special import log_ndtr

from mallows.arrays import Floats
from mallows.compiling import kernel

LOWEST, HIGHEST, STEPS = -16, 9, 128
_TABLE = log_ndtr(np.arange(LOWEST * STEPS, HIGHEST * STEPS + 2) / STEPS)


def log_exceedances(means: Floats, spreads: Floats, levels: Floats) -> Floats:
    """log P(a normal score exceeds a level), a row a score and a column a level."""
    return _look_up(_TABLE, means, spreads, levels)


@kernel
def _look_up(table: Floats, means: Floats, spreads: Floats, levels: Floats) -> Floats:
    """Below the table its first slope runs on, which keeps the order."""
    logs = np.empty((len(means), len(levels)))
    for row in range(len(means)):
        scale = STEPS / spreads[row]
        for column in range(len(levels)):
            position = min((means[row] - levels[column]) * scale - LOWEST * STEPS, len(table) - 2)
            below = int(max(position, 0))
            logs[row, column] = table[below] + (position - below) * (
                table[below + 1] - table[below]
            )
    return logs
