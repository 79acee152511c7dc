"""Draws of one row of factors from its conjugate normal.

A system is a padded table with a row for each unknown and one more: the precision matrix A, and
under it the vector b. The normal has mean A⁻¹·b and covariance A⁻¹.
"""

import math

import numpy as np

from mallows.models.personal.padded_rows import add_scaled, padded_rows
from mallows.numerics.arrays import Floats
from mallows.numerics.compiling import inlined, subroutine

HELD = 1e16
"""A prior precision that holds an unknown at its prior mean."""
REBOUND = 0.75


def empty_system(unknowns: int) -> Floats:
    return padded_rows(unknowns + 1, unknowns)


@inlined
def start_system(system: Floats, precision: Floats, prior_means: Floats, row: int) -> None:
    size = len(precision)
    for unknown in range(size):
        for column in range(system.shape[1]):
            system[unknown, column] = 0
        system[unknown, unknown] = precision[unknown]
        system[size, unknown] = precision[unknown] * prior_means[row, unknown]


@inlined
def observe(system: Floats, table: Floats, row: int, score: float) -> None:
    """Add the observation that table[row] · unknowns is `score`, up to unit noise."""
    size = len(system) - 1
    for unknown in range(size):
        add_scaled(system, unknown, table[row, unknown], table, row)
    add_scaled(system, size, score, table, row)


@subroutine
def factorise(system: Floats, precision: Floats) -> None:
    """Eliminate in place, so that the upper triangle U has A = Uᵀ·diag(U)⁻¹·U."""
    size = len(precision)
    for pivot in range(size):
        # No pivot is below the prior's precision, except by rounding.
        system[pivot, pivot] = max(system[pivot, pivot], precision[pivot])
        inverse = np.float32(-1) / system[pivot, pivot]
        for below in range(pivot + 1, size):
            add_scaled(system, below, inverse * system[pivot, below], system, pivot)


@subroutine
def redraw_row(system: Floats, table: Floats, row: int, rng: np.random.Generator) -> None:
    """Move table[row] under a factorised system. This uses up b and leaves U.

    The step is over-relaxed (Adler 1981): it lands, on average, `REBOUND` times as far beyond the
    mean as it started short of it. That stops the sampler retracing its steps, and errors cancel
    in an average of draws.
    """
    size = len(system) - 1
    step, spread = system[size], math.sqrt(1 - REBOUND**2)
    for pivot in range(size):
        solved = step[pivot] / system[pivot, pivot]
        for later in range(pivot + 1, size):
            step[later] -= solved * system[pivot, later]
        noise = spread * rng.standard_normal() / math.sqrt(system[pivot, pivot])
        step[pivot] = (1 + REBOUND) * solved + noise
    for pivot in range(size - 1, -1, -1):
        known = np.float32(0)
        for later in range(size - 1, pivot, -1):
            known += system[pivot, later] * step[later]
        step[pivot] -= known / system[pivot, pivot]
        table[row, pivot] = step[pivot] - REBOUND * table[row, pivot]
