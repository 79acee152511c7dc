"""Finding the rows of each user or item."""

import numpy as np

from mallows.numerics.arrays import Ints
from mallows.numerics.compiling import kernel


@kernel
def group(owner: Ints, n_owners: int) -> tuple[Ints, Ints]:
    """A stable counting sort: owner j has rows[start[j]:start[j + 1]]."""
    start = np.zeros(n_owners + 2, np.int64)
    for j in owner:
        start[j + 2] += 1
    for j in range(n_owners):
        start[j + 2] += start[j + 1]
    rows = np.empty(len(owner), np.int32)
    for row, j in enumerate(owner):
        rows[start[j + 1]] = row
        start[j + 1] += 1
    return start[:-1], rows
