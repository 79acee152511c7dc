"""The leading eigenvectors of XᵀX, for a sparse matrix X of users by items."""

from typing import Any

import numpy as np
from scipy import linalg

from mallows.numerics.arrays import Floats

Sparse = Any  # scipy.sparse.csr_array, which carries no types

_EXACT_SIDE = 1200
_BLOCK_CELLS = 1 << 20
_EXTRA_DIRECTIONS = 16
_POWER_STEPS = 4


def leading_spectrum(matrix: Sparse, count: int) -> tuple[Floats, Floats]:
    """Up to `count` positive eigenvalues, largest first, and their vectors, a row an item."""
    if matrix.nnz == 0:
        return np.zeros(0), np.zeros((matrix.shape[1], 0), np.float32)
    if matrix.shape[0] < matrix.shape[1]:
        values, user_side = leading_spectrum(matrix.T.tocsr(), count)
        vectors = matrix.T @ (user_side / np.sqrt(values)).astype(np.float32)
        return values, vectors
    if matrix.shape[1] <= _EXACT_SIDE:
        values, vectors = _leading_eigenpairs(_gram(matrix), count)
        return values, vectors.astype(np.float32)
    basis = _dominant_subspace(matrix, count + _EXTRA_DIRECTIONS)
    values, rotation = _leading_eigenpairs(basis.T @ (matrix.T @ (matrix @ basis)), count)
    return values, basis @ rotation.astype(np.float32)


def _leading_eigenpairs(symmetric: Floats, count: int) -> tuple[Floats, Floats]:
    values, vectors = linalg.eigh(symmetric.astype(np.float64), driver="evd")
    kept = np.flatnonzero(values > 1e-6 * values[-1])[::-1][:count]
    return values[kept], vectors[:, kept]


def _gram(matrix: Sparse) -> Floats:
    rows, columns = matrix.shape
    if matrix.nnz < 0.03 * rows * columns:
        return np.asarray((matrix.T @ matrix).toarray())
    gram = np.zeros((columns, columns))
    step = _BLOCK_CELLS // columns
    for first in range(0, rows, step):
        block = matrix[first : first + step].toarray()
        gram += block.T @ block
    return gram


def _dominant_subspace(matrix: Sparse, width: int) -> Floats:
    """Randomised subspace iteration (Halko, Martinsson and Tropp 2011)."""
    basis: Floats = np.random.default_rng(0).standard_normal((matrix.shape[1], width), np.float32)
    for _ in range(_POWER_STEPS):
        basis = _orthonormal(matrix.T @ (matrix @ basis))
    return basis


def _orthonormal(columns: Floats) -> Floats:
    """Through the small Gram matrix, which is several times as fast as a QR decomposition."""
    wide = columns.astype(np.float64)
    values, rotation = linalg.eigh(wide.T @ wide, driver="evd")
    kept = values > 1e-12 * values[-1]
    basis: Floats = columns @ (rotation[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    return basis
