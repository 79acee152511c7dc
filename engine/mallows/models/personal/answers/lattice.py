"""How many of a large set of items are expected to score above any level.

Normal scores are dropped on a lattice by mean and standard deviation, and each row of the lattice
is blurred once. That costs O(n), where summing n distribution functions at each level would not.
"""

import math
from functools import lru_cache

import numpy as np
from numpy import fft
from scipy.fft import next_fast_len

from mallows.models.personal.answers.scores import Scores
from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.numerics.compiling import hot_kernel

STEPS_PER_SD = 12
MOST_LEVELS = 4096
SD_RATIO = 1.1
MANY_ITEMS = 2000
REACH = 5.5
"""Standard deviations of room at either end, so that no blur comes round to the other."""
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(12) / np.sqrt([[1.0], [math.tau]])


class Lattice:
    """A mass says how many items are expected at each level."""

    def __init__(self, scores: Scores) -> None:
        self._taste = scores.taste
        self._exact: Floats = np.zeros((2, 0))
        means, variances = scores.taste.rough_scores()
        narrowest, widest = math.sqrt(variances.min()), math.sqrt(variances.max())
        lowest = float(scores.drawn.min(initial=means.min())) - REACH * widest
        highest = float(scores.drawn.max(initial=means.max())) + REACH * widest
        self._step = max(narrowest / STEPS_PER_SD, (highest - lowest) / MOST_LEVELS)
        count = next_fast_len(int((highest - lowest) / self._step) + 3, real=True)
        self.levels = lowest + self._step * np.arange(-1, count - 1)
        self._rows = np.log(variances / variances.min()) * (0.5 / math.log(SD_RATIO))
        self._columns = self._column_of(means)
        steps_per_sd = round(narrowest / self._step, 2)
        self._blurs = _blurs(steps_per_sd, int(self._rows.max()) + 2, count)
        self._last: tuple[Bools, Floats] | None = None

    def scores(self, items: Ints) -> Floats:
        """These items' exact means and spreads. Who asks for many will ask again."""
        if not self._exact.size and len(items) > MANY_ITEMS:
            self._exact = self._taste.scores(np.arange(len(self._rows)))
        return self._exact.take(items, axis=1) if self._exact.size else self._taste.scores(items)

    def normal_mass(self, marked: Bools) -> Floats:
        """Of the marked items. A list asks twice for the same ones, so the last answer is kept."""
        last = self._last
        if last is None or not np.array_equal(last[0], marked):
            table = np.zeros((len(self._blurs), len(self.levels)))
            _deposit(table, self._rows, self._columns, marked)
            spectrum = (fft.rfft(table) * self._blurs).sum(axis=0)
            last = self._last = marked, np.maximum(fft.irfft(spectrum, len(self.levels)), 0)
        return last[1]

    def drawn_mass(self, drawn: Floats) -> Floats:
        """Of a row of scores, on average."""
        nearest = (self._column_of(drawn.ravel()) + 0.5).astype(np.intp)
        return np.bincount(nearest, minlength=len(self.levels)) / len(drawn)

    def expect(self, values: Floats, items: Ints) -> Floats:
        """The expectation of a function of each item's score, which is given at each level."""
        (means, spreads), expected = self.scores(items), np.zeros(len(items))
        _integrate(values, self._column_of(means), spreads / self._step, expected)
        return expected

    def exceeded_by(self, places: Ints, above: Floats, size: int) -> Floats:
        """For each place k, the level that k of `size` items exceed, given the counts `above`."""
        levels: Floats = np.interp(places, above[::-1], self.levels[::-1])
        levels[places < 1], levels[places >= size] = np.inf, -np.inf
        return levels

    def _column_of(self, scores: Floats) -> Floats:
        return (scores - float(self.levels[0])) * (1 / self._step)


def count_above(mass: Floats) -> Floats:
    """Half of the mass at a level counts as above it."""
    above: Floats = mass[::-1].cumsum()[::-1] - mass / 2
    return above


@lru_cache(16)
def _blurs(narrowest: float, rows: int, levels: int) -> Floats:
    """The spectrum of each row's normal density. Most users share a few."""
    widths = narrowest * SD_RATIO ** np.arange(rows)
    spectra: Floats = np.exp(-2 * np.square(np.pi * np.outer(widths, fft.rfftfreq(levels))))
    return spectra


@hot_kernel
def _integrate(values: Floats, centres: Floats, widths: Floats, expected: Floats) -> None:
    """Gauss-Hermite quadrature, with the normals measured in levels."""
    for item in range(len(expected)):
        for node in range(len(_NODES)):
            level = min(max(centres[item] + widths[item] * _NODES[node], 0.0), len(values) - 2.0)
            below = np.uint32(level)
            rise = (level - below) * (values[below + 1] - values[below])
            expected[item] += _WEIGHTS[node] * (values[below] + rise)


@hot_kernel
def _deposit(table: Floats, rows: Floats, columns: Floats, marked: Bools) -> None:
    for item in range(len(marked)):
        if marked[item]:
            row, column = np.uint32(rows[item]), np.uint32(columns[item])
            down, right = rows[item] - row, columns[item] - column
            table[row, column] += (1 - down) * (1 - right)
            table[row, column + 1] += (1 - down) * right
            table[row + 1, column] += down * (1 - right)
            table[row + 1, column + 1] += down * right
