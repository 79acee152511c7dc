"""A map of the catalogue, on which items lie close if they are picked near each other in time."""

import numpy as np
from scipy import sparse

from mallows.models.picks.sequences import Links
from mallows.numerics.arrays import Floats
from mallows.numerics.spectrum import leading_spectrum

MAX_RANK = 96
MAX_CELLS = 3_200_000
SELF = 0.05
POWER = 0.5


def positions(links: Links) -> Floats:
    """Rows of length 1, or 0 for an item with no links."""
    matrix = links.symmetric()
    linked = np.flatnonzero(np.diff(matrix.indptr))
    matrix = matrix[linked][:, linked]
    # The diagonal makes linked items close, and not only those that share their neighbours.
    matrix += sparse.diags_array(np.sqrt(matrix.sum(axis=1) * SELF), dtype=np.float32)
    rank = min(MAX_RANK, max(MAX_CELLS // len(links.start), 16), len(linked) // 4 + 2)
    values, vectors = leading_spectrum(matrix, rank)
    placed = np.zeros((len(links.start) - 1, len(values)), np.float32)
    placed[linked] = unit(vectors * (values**POWER).astype(np.float32))
    return placed


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-4)
    return scaled
