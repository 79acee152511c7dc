"""How many of a large set of items are expected to score above any level.

Normal scores are dropped on a lattice by mean and standard deviation, and each row of the lattice
is blurred once. That costs O(n), where summing n distribution functions at each level would not.
"""

import numpy as np

from mallows.arrays import Bools, Floats
from mallows.compiling import hot_kernel, kernel
from mallows.personal.scores import Scores

STEPS_PER_SD = 12
MOST_LEVELS = 4096
SD_RATIO = 1.1
REACH = 6
"""Standard deviations beyond which a normal is cut off."""


class Lattice:
    def __init__(self, scores: Scores) -> None:
        narrowest, widest = scores.spread.min(), scores.spread.max()
        lowest = min(scores.mean.min() - REACH * widest, scores.drawn.min(initial=np.inf))
        highest = max(scores.mean.max() + REACH * widest, scores.drawn.max(initial=-np.inf))
        self._step = max(narrowest / STEPS_PER_SD, (highest - lowest) / MOST_LEVELS)
        self.levels = lowest + self._step * np.arange(-1, (highest - lowest) / self._step + 2)
        self._rows = np.log(scores.spread / narrowest) / np.log(SD_RATIO)
        self._columns = self._position(scores.mean)
        self._widths = narrowest / self._step * SD_RATIO ** np.arange(int(self._rows.max()) + 2)

    def count_normal(self, marked: Bools) -> Floats:
        """At each level, the expected number of the marked items above it."""
        table = np.zeros((len(self._widths), len(self.levels)))
        _deposit(table, self._rows, self._columns, marked)
        return _count_above(_blur(table, self._widths).sum(axis=0))

    def count_drawn(self, drawn: Floats) -> Floats:
        """At each level, the average number of a row's scores above it."""
        nearest = (self._position(drawn).ravel() + 0.5).astype(np.intp)
        return _count_above(np.bincount(nearest, minlength=len(self.levels)) / len(drawn))

    def expect(self, values: Floats) -> Floats:
        """For each item, the expectation of a function of its score, given at each level."""
        table = _blur(np.tile(values, (len(self._widths), 1)), self._widths)
        expected = np.empty(len(self._rows))
        _read(table, self._rows, self._columns, expected)
        return expected

    def interpolate(self, values: Floats, scores: Floats) -> Floats:
        """A function that is given at each level, at these scores."""
        return _interpolate(values, self._position(scores).ravel()).reshape(scores.shape)

    def _position(self, scores: Floats) -> Floats:
        position: Floats = (scores - self.levels[0]) / self._step
        return position


def _count_above(mass: Floats) -> Floats:
    above = np.cumsum(mass[::-1])[::-1]
    return np.convolve(above, [0.5, 0.5])[1:]


@kernel
def _blur(table: Floats, widths: Floats) -> Floats:
    """Convolve each row with a normal density of its own width."""
    blurred, length = np.zeros(table.shape), table.shape[1]
    for row, width in enumerate(widths):
        reach = int(REACH * width)
        density, total = np.empty(2 * reach + 1), 0.0
        for step in range(len(density)):
            density[step] = np.exp(-0.5 * ((step - reach) / width) ** 2)
            total += density[step]
        for column in range(length):
            if table[row, column] > 0:
                first, stop = max(column - reach, 0), min(column + reach + 1, length)
                target, source = blurred[row, first:stop], density[first - column + reach :]
                scale = table[row, column] / total
                for step in range(len(target)):
                    target[step] += scale * source[step]
    return blurred


@kernel
def _interpolate(values: Floats, positions: Floats) -> Floats:
    result = np.empty(len(positions))
    for at, position in enumerate(positions):
        position = min(max(position, 0), len(values) - 1)
        below = min(int(position), len(values) - 2)
        result[at] = values[below] + (position - below) * (values[below + 1] - values[below])
    return result


@hot_kernel
def _deposit(table: Floats, rows: Floats, columns: Floats, marked: Bools) -> None:
    for item in range(len(marked)):
        if marked[item]:
            row, column = int(rows[item]), int(columns[item])
            down, right = rows[item] - row, columns[item] - column
            table[row, column] += (1 - down) * (1 - right)
            table[row, column + 1] += (1 - down) * right
            table[row + 1, column] += down * (1 - right)
            table[row + 1, column + 1] += down * right


@hot_kernel
def _read(table: Floats, rows: Floats, columns: Floats, values: Floats) -> None:
    for item in range(len(values)):
        row, column = int(rows[item]), int(columns[item])
        down, right = rows[item] - row, columns[item] - column
        upper = (1 - right) * table[row, column] + right * table[row, column + 1]
        lower = (1 - right) * table[row + 1, column] + right * table[row + 1, column + 1]
        values[item] = (1 - down) * upper + down * lower
