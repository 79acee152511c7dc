"""Items as vectors no longer than 1, and their products with a history."""

from typing import NamedTuple, Self

import numpy as np

from mallows.models.picks.history.pulls import Pulls
from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.numerics.compiling import inlined, kernel

UNIT = 32000
"""Vectors are kept as int16, since a request is as slow as reading them."""
NEGLIGIBLE = 1e-4


class Vectors(NamedTuple):
    row: Ints
    """Where each item's vector is, or -1 if it has none."""
    table: Ints

    @classmethod
    def of(cls, vectors: Floats, present: Bools) -> Self:
        """From the vectors of the items that are marked."""
        row = np.where(present, np.cumsum(present) - 1, -1).astype(np.int32)
        return cls(row, np.ascontiguousarray(np.rint(vectors * UNIT), np.int16))

    def extended(self, vectors: Floats, present: Bools) -> Self:
        added = self.of(vectors, present)
        row = np.append(self.row, np.where(present, added.row + len(self.table), -1))
        return type(self)(row, np.vstack((self.table, added.table)) if len(vectors) else self.table)

    def squares(self) -> Floats:
        """The squared length of each item's vector."""
        squares = np.einsum("ir,ir->i", self.table, self.table, dtype=np.int64) / UNIT**2
        return np.append(squares, 0).astype(np.float32)[self.row]


@kernel
def products(
    sources: Vectors, targets: Vectors, pulls: Pulls, candidates: Ints, cosine: bool, out: Floats
) -> None:
    """Of each candidate's target with the weighted sum of a query's sources, or its direction."""
    table, rank = targets.table, targets.table.shape[1]
    total, rounded = np.empty(rank, np.float32), np.empty((1, rank), np.int16)
    for query in range(len(candidates)):
        for view in range(len(out)):
            for column in range(rank):
                total[column] = 0
            for entry in range(pulls.start[query], pulls.start[query + 1]):
                row, weight = sources.row[pulls.item[entry]], pulls.weight[entry, view]
                if row >= 0 and weight > NEGLIGIBLE:
                    for column in range(rank):
                        total[column] += weight * np.float32(sources.table[row, column])
            squares = 1.0
            for column in range(rank):
                squares += total[column] * total[column]
            scale = np.float32(UNIT / np.sqrt(squares))
            for column in range(rank):
                rounded[0, column] = np.rint(total[column] * scale)
            unit = np.float32((1 if cosine else 1 / scale) / UNIT**2)
            for at in range(candidates.shape[1]):
                row = targets.row[np.uint32(candidates[query, at])]
                product = _dot(table, np.uint32(row), rounded, 0) if row >= 0 else 0
                out[view, query, at] = unit * np.float32(product)


@inlined
def _dot(first: Ints, row: np.uint32, second: Ints, second_row: int) -> np.int32:
    """No row is much longer than `UNIT`, so 32 bits hold the sum, which is alike everywhere."""
    total = np.int32(0)
    for column in range(first.shape[1]):
        total = np.int32(total + np.int32(first[row, column]) * second[second_row, column])
    return total
