"""Draws of rows of factors from their conjugate normals, for many rows at once.

The mean of y is u·v + leniency + μ. Either side keeps its rows as (factors, bias, 1) and shows the
other side a design of (factors, 1, bias), so one regression serves users and items alike.

A system holds the regressions of `LANES` rows, a lane each: the upper triangle of the precision
matrix A, row by row, each row followed by its element of b. The normal has mean A⁻¹·b.
"""

import math

import numpy as np

from mallows.models.personal.padded_rows import padded_copy, padded_rows
from mallows.numerics.arrays import Floats
from mallows.numerics.compiling import inlined, subroutine
from mallows.numerics.vector_math import maximum
from mallows.numerics.vectors import (
    LANES,
    SPAN,
    floats,
    lane_array,
    load,
    load_span,
    store,
    store_span,
)

REBOUND = 0.75


def rows_of(unknowns: Floats) -> Floats:
    rows = padded_rows(len(unknowns), unknowns.shape[1] + 1)
    rows[:, : unknowns.shape[1]], rows[:, unknowns.shape[1]] = unknowns, 1
    return rows


def design_of(rows: Floats, size: int) -> Floats:
    """`size` counts the unknowns of a row: its factors and its bias."""
    design = padded_copy(rows)
    design[:, size - 1], design[:, size] = 1, rows[:, size - 1]
    return design


def empty_systems(rows: int, size: int) -> Floats:
    return lane_array((-(-rows // LANES), size * (size + 3) // 2), np.float32)


@inlined
def observe(seen: Floats, at: int, design: Floats, row: int) -> None:
    """Copy a row of the other side's design, so that `add_up` finds all of them side by side."""
    store_span(seen, at, 0, load_span(design, row, 0))
    if design.shape[1] > SPAN:  # most rows are one span, and faster with no loop
        for column in range(SPAN, design.shape[1], SPAN):
            store_span(seen, at, column, load_span(design, row, column))


@subroutine
def add_up(
    seen: Floats, scores: Floats, size: int, gram: Floats, system: Floats, lane: int
) -> None:
    """Fill a lane with the regression of these scores on the first rows of `seen`.

    This spoils `seen`, and `gram` is scratch. Four rows of sums at a time stay in registers.
    """
    for at in range(len(scores)):
        seen[at, np.uintp(size)] = scores[at] - seen[at, np.uintp(size)]
    for top in range(0, size, 4):
        for column in range(top - top % SPAN, seen.shape[1], SPAN):
            a = b = c = d = 0 * load_span(seen, 0, column)
            for at in range(len(scores)):
                values = load_span(seen, at, column)
                a += seen[at, np.uintp(top)] * values
                b += seen[at, np.uintp(top + 1)] * values
                c += seen[at, np.uintp(top + 2)] * values
                d += seen[at, np.uintp(top + 3)] * values
            store_span(gram, top, column, a)
            store_span(gram, top + 1, column, b)
            store_span(gram, top + 2, column, c)
            store_span(gram, top + 3, column, d)
    cell = 0
    for row in range(size):
        for column in range(row, size + 1):
            system[np.uintp(cell), np.uintp(lane)] = gram[row, np.uintp(column)]
            cell += 1


@subroutine
def redraw_rows(
    system: Floats, prior_means: Floats, precision: Floats, rows: Floats, rng: np.random.Generator
) -> None:
    """Move up to `LANES` rows under their system and prior. This uses up the system.

    The step is over-relaxed (Adler 1981): it lands, on average, `REBOUND` times as far beyond the
    mean as it started short of it. That stops the sampler retracing its steps, and errors cancel
    in an average of draws.
    """
    size = len(precision)
    for pivot in range(size):
        diagonal, last = cell_of(pivot, pivot, size), cell_of(pivot, size, size)
        # The data's share of a pivot is never negative, except by rounding.
        weight = maximum(load(system, diagonal), floats(0)) + precision[pivot]
        store(system, diagonal, weight)
        for lane in range(len(rows)):
            system[last, lane] += precision[pivot] * prior_means[lane, pivot]
        for below in range(pivot + 1, size):
            share = load(system, cell_of(pivot, below, size)) / weight
            for column in range(below, size + 1):
                cell, source = cell_of(below, column, size), cell_of(pivot, column, size)
                store(system, cell, load(system, cell) - share * load(system, source))
    for pivot in range(size - 1, -1, -1):
        diagonal, last = cell_of(pivot, pivot, size), cell_of(pivot, size, size)
        step = (1 + REBOUND) * load(system, last)
        for later in range(pivot + 1, size):
            step -= load(system, cell_of(pivot, later, size)) * load(
                system, cell_of(later, size, size)
            )
        store(system, last, step / load(system, diagonal))
        for lane in range(len(rows)):
            spread = math.sqrt(np.float32(1 - REBOUND**2) / system[diagonal, lane])
            system[last, lane] += spread * rng.standard_normal()
            rows[lane, pivot] = system[last, lane] - REBOUND * rows[lane, pivot]


@inlined
def cell_of(row: int, column: int, size: int) -> int:
    return row * size - (row * (row - 1) >> 1) + column
