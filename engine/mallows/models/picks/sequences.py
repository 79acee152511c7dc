"""What people pick soon after what."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mallows.data.history import OTHER_ITEM, History
from mallows.models.picks.pulls import VIEWS, Pulls
from mallows.models.picks.rows import moments, shards
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import kernel
from mallows.numerics.runtime import Runtime
from mallows.numerics.spectrum import Sparse

WINDOW, DECAY = 10, 0.75
SHRINKAGE = 10.0
"""Added to an item's total, so that a few chance meetings make no strong link."""
UNLIKED_WEIGHT = 0.7
MOST_LINKS, MOST_CELLS = 150, 3_000_000
"""For an item, and for all."""
MOST_SOURCES = 150
"""Links are followed from this many of the latest items of a history."""
SHARD_ROWS, SHARDS_AT_ONCE = 200_000, 4


class Links(NamedTuple):
    """Item i has the entries start[i]:start[i + 1]."""

    start: Ints
    item: Ints
    strength: Floats
    """Two columns: of the other item coming after this one, and before it."""

    @classmethod
    def learn(cls, history: History, runtime: Runtime) -> Self:
        n = history.n_items
        width = min(MOST_LINKS, MOST_CELLS // max(n, 1) + 1)
        counts, totals = sparse.csr_array((n, n), dtype=np.complex64), np.zeros(n)
        parts = shards(history, SHARD_ROWS)
        for first in range(0, len(parts), SHARDS_AT_ONCE):
            for part in runtime.map(_count_pairs, parts[first : first + SHARDS_AT_ONCE]):
                totals += _both_ways(part.sum(axis=1))
                counts += part
            if counts.nnz > 2 * MOST_CELLS:
                counts = _strongest(counts, _scales(totals), 2 * width)
        scales = _scales(totals)
        counts = _strongest(counts, scales, width)
        counts.data *= np.repeat(scales, np.diff(counts.indptr)) * scales[counts.indices]
        strength = counts.data.view(np.float32).reshape(-1, 2)
        return cls(counts.indptr.astype(np.int64), counts.indices.astype(np.int32), strength)

    @classmethod
    def none(cls, n_items: int) -> Self:
        start = np.zeros(n_items + 1, np.int64)
        return cls(start, np.zeros(0, np.int32), np.zeros((0, 2), np.float32))

    def matrix(self, strength: Floats) -> Sparse:
        """With one of these values for each link."""
        return sparse.csr_array((strength, self.item, self.start), (len(self.start) - 1,) * 2)


def _count_pairs(history: History) -> Sparse:
    """Of a before b in the real part of cell (a, b), and of a after b in the imaginary part."""
    moment = moments(history)
    # Rows of equal time are shuffled, and count as much in one direction as in the other.
    noise = np.random.default_rng(0).random(len(moment))
    order = np.argsort(moment + noise)
    item = history.item[order]
    weight = np.where(history.kind[order] == OTHER_ITEM, np.float32(UNLIKED_WEIGHT), np.float32(1))
    rows_left = np.repeat(history.start[1:], np.diff(history.start)) - np.arange(len(item))
    earlier, later, counts = [], [], []
    for step in range(1, WINDOW + 1):
        rows = np.flatnonzero(rows_left > step)
        rows = rows[item[rows] != item[rows + step]]
        way = np.where(moment[rows] == moment[rows + step], np.complex64(0.5 + 0.5j), 1)
        counts.append(way * (weight[rows] * weight[rows + step] * DECAY ** (step - 1)))
        earlier.append(item[rows])
        later.append(item[rows + step])
    cells = np.concatenate(earlier), np.concatenate(later)
    pairs = sparse.csr_array((np.concatenate(counts), cells), (history.n_items,) * 2)
    return pairs + 1j * pairs.T.conj()


def _both_ways(counts: Floats) -> Floats:
    return counts.real + counts.imag


def _scales(totals: Floats) -> Floats:
    return (1 / np.sqrt(totals + SHRINKAGE)).astype(np.float32)


def _strongest(counts: Sparse, scales: Floats, width: int) -> Sparse:
    strength = _both_ways(counts.data) * scales[counts.indices]
    for item in np.flatnonzero(np.diff(counts.indptr) > width).tolist():
        own = slice(*counts.indptr[item : item + 2])
        counts.data[own][np.argpartition(strength[own], -width)[:-width]] = 0
    counts.eliminate_zeros()
    return counts


@kernel
def linked(links: Links, pulls: Pulls, candidates: Ints, out: Floats) -> None:
    """How strongly each candidate follows a query's items in each view, and then precedes them."""
    count = candidates.shape[1]
    place = np.full(len(links.start) - 1, count, np.uint32)  # the last place takes all the others
    for query in range(len(candidates)):
        totals = np.zeros((count + 1, 2 * VIEWS), np.float32)
        for at in range(count):
            place[candidates[query, at]] = at
        first = pulls.start[query]
        for entry in range(first, min(pulls.start[query + 1], first + MOST_SOURCES)):
            item = pulls.item[entry]
            for link in range(links.start[item], links.start[item + 1]):
                other = place[np.uint32(links.item[link])]
                after, before = links.strength[link, 0], links.strength[link, 1]
                for view in range(VIEWS):
                    totals[other, view] += pulls.weight[entry, view] * after
                    totals[other, VIEWS + view] += pulls.weight[entry, view] * before
        for at in range(count):
            for column in range(2 * VIEWS):
                out[column, query, at] = totals[place[candidates[query, at]], column]
        for at in range(count):
            place[candidates[query, at]] = count


@kernel
def reach(links: Links, pulls: Pulls, out: Floats) -> None:
    """Adds every item's links with one query, in its first view and in either direction."""
    for entry, item in enumerate(pulls.item[:MOST_SOURCES]):
        for link in range(links.start[item], links.start[item + 1]):
            strength = links.strength[link, 0] + links.strength[link, 1]
            out[np.uint32(links.item[link])] += pulls.weight[entry, 0] * strength
