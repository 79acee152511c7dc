"""A map of the catalogue, on which items lie close if they are picked near each other in time."""

import numpy as np

from mallows.models.picks.items.links import Links
from mallows.numerics.arrays import Floats
from mallows.numerics.spectrum import leading_spectrum

MAX_RANK = 96
MAX_CELLS = 3_200_000


def positions(links: Links) -> Floats:
    """From the leading directions of the links. Rows have length 1, or 0 if an item has none."""
    matrix = links.matrix(links.strength.sum(axis=1))
    linked = np.flatnonzero(np.diff(matrix.indptr))
    matrix = matrix.maximum(matrix.T)[linked][:, linked]
    rank = min(MAX_RANK, max(MAX_CELLS // len(links.start), 16), len(linked) // 4 + 2)
    values, vectors = leading_spectrum(matrix, rank)
    placed = np.zeros((len(links.start) - 1, len(values)), np.float32)
    placed[linked] = unit(vectors * np.sqrt(values, dtype=np.float32))
    return placed


def ahead(links: Links, places: Floats) -> Floats:
    """Where people go on to from each item; its own place if nobody is known to."""
    return unit(links.matrix(links.strength[:, 0].copy()) @ places + 0.01 * places)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-4)
    return scaled
