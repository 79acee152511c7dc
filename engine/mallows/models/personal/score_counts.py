"""How many of a large set of items are expected to score above any level.

Normal scores are dropped on a lattice by mean and standard deviation, and each row of the lattice
is blurred once. That costs O(n), where summing n distribution functions at each level would not.
"""

import numpy as np

from mallows.models.personal.scores import Scores
from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.numerics.compiling import hot_kernel, kernel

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
        step = max(narrowest / STEPS_PER_SD, (highest - lowest) / MOST_LEVELS)
        self.levels = lowest + step * np.arange(-1, (highest - lowest) / step + 2)
        self._rows = np.log(scores.spread * (1 / narrowest))
        self._rows *= 1 / np.log(SD_RATIO)
        self._origin, self._density = self.levels[0], 1 / step
        self._columns = (scores.mean - self._origin) * self._density
        self._widths = narrowest / step * SD_RATIO ** np.arange(int(self._rows.max()) + 2)

    def count_normal(self, marked: Bools) -> Floats:
        """At each level, the expected number of the marked items above it."""
        table = np.zeros((len(self._widths), len(self.levels)))
        _deposit(table, self._rows, self._columns, marked)
        return _count_above(_blur(table, self._widths).sum(axis=0))

    def count_drawn(self, drawn: Floats) -> Floats:
        """At each level, the average number of a row's scores above it."""
        counts = np.zeros(len(self.levels))
        _tally(counts, drawn.ravel(), self._origin, self._density)
        return _count_above(counts / len(drawn))

    def expect(self, values: Floats) -> Floats:
        """For each item, the expectation of a function of its score, given at each level."""
        table = _blur(values[None].repeat(len(self._widths), axis=0), self._widths)
        expected = np.empty(len(self._rows))
        _read(table, self._rows, self._columns, expected)
        return expected

    def interpolate(self, values: Floats, scores: Floats) -> Floats:
        """A function that is given at each level, at these scores."""
        found = _interpolate(values, scores.ravel(), self._origin, self._density)
        return found.reshape(scores.shape)

    def exceeded_by(self, places: Ints, above: Floats, size: int) -> Floats:
        """For each place k, the level that k of `size` items exceed, given the counts `above`."""
        return _levels_of(places, above, self.levels, size)


@kernel
def _levels_of(places: Ints, above: Floats, levels: Floats, size: int) -> Floats:
    found = np.empty(len(places))
    for at, place in enumerate(places):
        low, high = 0, len(above) - 1
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if above[middle] > place else (low, middle)
        share = min(max((above[low] - place) / (above[low] - above[high]), 0), 1)
        level = levels[low] + share * (levels[high] - levels[low])
        found[at] = -np.inf if place >= size else np.inf if place < 1 else level
    return found


@kernel
def _count_above(mass: Floats) -> Floats:
    """Half of the mass at a level counts as above it."""
    above, total = np.empty(len(mass)), 0.0
    for level in range(len(mass) - 1, -1, -1):
        above[level] = total + mass[level] / 2
        total += mass[level]
    return above


@hot_kernel
def _tally(counts: Floats, scores: Floats, origin: float, density: float) -> None:
    for score in scores:
        counts[np.uint32((score - origin) * density + 0.5)] += 1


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
def _interpolate(values: Floats, scores: Floats, origin: float, density: float) -> Floats:
    result = np.empty(len(scores))
    for at, score in enumerate(scores):
        position = min(max((score - origin) * density, 0), len(values) - 1)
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
