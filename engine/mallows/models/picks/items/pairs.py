"""Counting the items that people pick within a few steps of each other."""

from typing import NamedTuple

import numpy as np

from mallows.data.grouping import group
from mallows.data.history import OTHER_ITEM, History
from mallows.models.picks.history.rows import moments
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import kernel, subroutine
from mallows.numerics.runtime import Runtime

WINDOW, DECAY = 10, 0.75
SHRINKAGE = 10.0
"""Added to an item's total, so that a few chance meetings make no strong link."""
UNLIKED_WEIGHT = 0.7
SHARD_ROWS = 2_500_000
SAME_TIME, LATER, NEXT_USER = range(3)

Pairs = tuple[Ints, Ints, Floats]
"""How many partners each item has, which they are, and their strengths after it and before."""


class Stream(NamedTuple):
    """All users' rows, one after another, and a last row that closes them."""

    item: Ints
    weight: Floats
    gap: Ints
    """How each row differs from the one before."""
    scale: Floats
    """One over the root of each item's total."""


def strongest_pairs(history: History, width: int, runtime: Runtime) -> list[Pairs]:
    """In shards of items, whose counts are whole, so that no weak pair has to be kept."""
    stream = _stream(history)
    rows = np.bincount(history.item, minlength=history.n_items)
    shard = (rows.cumsum() - rows) // SHARD_ROWS
    firsts = np.flatnonzero(np.diff(shard, prepend=-1)).tolist() or [0]
    bounds = zip(firsts, [*firsts[1:], history.n_items], strict=True)
    return runtime.map(_count_shard, [(stream, first, stop, width) for first, stop in bounds])


def _stream(history: History) -> Stream:
    moment = moments(history)
    gap = (np.diff(moment, prepend=-1, append=-1) != 0).astype(np.int8)
    gap[history.start] = NEXT_USER
    item = history.item.copy()
    weight = np.where(history.kind == OTHER_ITEM, np.float32(UNLIKED_WEIGHT), np.float32(1))
    # Rows of equal time are shuffled, so that their order in a file means nothing.
    tied = np.flatnonzero((gap[:-1] == SAME_TIME) | (gap[1:] == SAME_TIME))
    shuffled = tied[np.argsort(moment[tied] + np.random.default_rng(0).random(len(tied)))]
    item[tied], weight[tied] = item[shuffled], weight[shuffled]
    # A row's total is about that of the middle of a history as long as its own.
    sizes = np.diff(history.start)
    totals = 2 * (1 - DECAY ** np.minimum((sizes - 1) / 2, WINDOW)) / (1 - DECAY)
    shares = weight * np.repeat(totals.astype(np.float32), sizes)
    scale = (np.bincount(item, shares, history.n_items) + SHRINKAGE) ** -0.5
    return Stream(item, weight, gap, scale.astype(np.float32))


def _count_shard(task: tuple[Stream, int, int, int]) -> Pairs:
    stream, first, stop, width = task
    rows = np.flatnonzero((stream.item >= first) & (stream.item < stop))
    start, order = group(stream.item[rows] - np.int32(first), stop - first)
    return _count(stream, first, start, rows[order], width)


@kernel
def _count(stream: Stream, first: int, start: Ints, rows: Ints, width: int) -> Pairs:
    n, sizes = len(stream.scale), np.zeros(len(start) - 1, np.int32)
    items, strengths = (
        np.zeros(len(sizes) * width, np.int32),
        np.zeros((len(sizes) * width, 2), np.float32),
    )
    counts, met, totals = np.zeros((n, 2), np.float32), np.zeros(n, np.int32), np.zeros(n)
    filled = 0
    for at in range(len(sizes)):
        found = 0
        for row in rows[start[at] : start[at + 1]]:
            for way in range(2):
                found = _walk(stream, row, way, counts, met, found)
        for place in range(found):
            totals[place] = (counts[met[place], 0] + counts[met[place], 1]) * stream.scale[
                met[place]
            ]
        bar = _bar(totals[:found], width)
        for place, other in enumerate(met[:found]):
            if totals[place] >= bar:
                scale = stream.scale[first + at] * stream.scale[other]
                strengths[filled, 0] = scale * counts[other, 0]
                strengths[filled, 1] = scale * counts[other, 1]
                items[filled] = other
                sizes[at] += 1
                filled += 1
            counts[other, 0] = counts[other, 1] = 0
    return sizes, items[:filled], strengths[:filled]


@subroutine
def _walk(stream: Stream, row: int, way: int, counts: Floats, met: Ints, found: int) -> int:
    """Counts the rows after this one, or before it. Those of its own time count half each way."""
    item, weight, own_way = stream.item[row], stream.weight[row], 0.5
    for _ in range(WINDOW):
        gap = stream.gap[row + 1 - way]
        if gap == NEXT_USER:
            break
        own_way = 1.0 if gap == LATER else own_way
        row += 1 - 2 * way
        other = stream.item[row]
        if other != item:
            if counts[other, 0] + counts[other, 1] == 0:
                met[found] = other
                found += 1
            counts[other, way] += weight * stream.weight[row] * own_way
            counts[other, 1 - way] += weight * stream.weight[row] * (1 - own_way)
        weight *= DECAY
    return found


@subroutine
def _bar(values: Floats, count: int) -> float:
    """The lowest value that no more than `count` of these reach, by bisection of its log."""
    if len(values) <= count:
        return 0.0
    low, high = 1e-7, 1e5
    for _ in range(20):
        middle, reaching = np.sqrt(low * high), 0
        for at in range(len(values)):
            reaching += values[at] >= middle
        low, high = (middle, high) if reaching > count else (low, middle)
    return high
