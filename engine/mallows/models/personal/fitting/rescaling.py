"""Multiply each column of the items' rows, and its prior, by a number of its own.

Where items have few assessors, their rows and their spread pin each other down, and a Gibbs step
of either barely moves. With the rows held in units of their spread, the spreads are the
coefficients of a regression, which moves them freely (interweaving: Yu and Meng 2011).
"""

import numpy as np

from mallows.models.personal.fitting.priors import LEAST_SPREAD, Prior, spread_scales
from mallows.models.personal.fitting.regression import REBOUND, cell_of
from mallows.numerics.arrays import Floats
from mallows.numerics.compiling import hot_kernel
from mallows.numerics.vectors import LANES, lane_array, load, store


def rescale(rows: Floats, prior: Prior, systems: Floats, rng: np.random.Generator) -> Prior:
    """Change the rows in place, and return their new prior."""
    size = len(prior.precision)
    sums, columns = lane_array(systems.shape[1:2], np.float32), lane_array((size + 1,), np.float32)
    _add_weighted(systems, rows, columns, sums)
    table = np.zeros((size, size + 1))
    table[~np.tri(size, size + 1, -1, np.bool_)] = sums.sum(axis=1, dtype=float)
    gram = table[:, :-1] + table[:, :-1].T
    np.fill_diagonal(gram, table.diagonal() + 1 / (prior.precision * spread_scales(size) ** 2))

    root = np.linalg.inv(np.linalg.cholesky(gram))
    noise = np.sqrt(1 - REBOUND**2) * rng.standard_normal(size)
    factors = root.T @ ((1 + REBOUND) * root @ table[:, -1] + noise) - REBOUND
    precision = prior.precision / factors**2
    if precision.max() >= LEAST_SPREAD**-2:
        return prior
    rows *= np.append(factors, np.ones(rows.shape[1] - size)).astype(np.float32)
    return Prior(prior.coefficients * factors, precision)


@hot_kernel
def _add_weighted(systems: Floats, rows: Floats, columns: Floats, sums: Floats) -> None:
    """Sum the systems, with each cell weighted by the two unknowns that it joins."""
    size = len(columns) - 1
    for block in range(len(systems)):
        for lane in range(min(LANES, len(rows) - block * LANES)):
            for column in range(size + 1):
                columns[column, lane] = rows[np.uintp(block * LANES + lane), column]
        for row in range(size):
            for column in range(row, size + 1):
                cell, weight = (
                    cell_of(row, column, size),
                    load(columns, row) * load(columns, column),
                )
                store(sums, cell, load(sums, cell) + weight * load(systems, (block, cell)))
