"""What is kept of the draws, in memory that does not grow with the run."""

from dataclasses import dataclass, field

import numpy as np

from mallows.models.personal.fitting.moments import Moments, pool
from mallows.numerics.arrays import Floats, Ints

BLOCK_GROWTH = 1.25
MOST_TRACED_ROUNDS = 400


@dataclass
class _Block:
    """Consecutive rounds of all chains, which are kept or dropped as one."""

    start: int
    moments: list[Moments] = field(default_factory=list)
    series: list[Floats] = field(default_factory=list)
    rounds: int = 0
    stride: int = 1


class Records:
    def __init__(self, rank: int, weights: Ints, may_discard: bool) -> None:
        """`weights` say how much each item matters, and lastly the bar."""
        self._rank, self._weights, self._may_discard = rank, weights, may_discard
        self._blocks: list[_Block] = []

    def pool(self, parts: list[Moments]) -> Moments:
        return pool(parts, self._rank, self._weights)

    def add(self, start: int, moments: list[Moments], series: Floats) -> None:
        """A round that began at this sweep. A long run keeps the series of evenly spaced ones."""
        if not self._blocks or (
            self._may_discard and start >= BLOCK_GROWTH * self._blocks[-1].start
        ):
            self._blocks.append(_Block(start))
        block = self._blocks[-1]
        block.moments = [self.pool(block.moments + moments)]
        if block.rounds % block.stride == 0:
            block.series.append(series)
        block.rounds += 1
        if len(block.series) > MOST_TRACED_ROUNDS:
            block.series, block.stride = block.series[::2], 2 * block.stride

    def discard_before(self, sweep: int) -> None:
        self._blocks[:-1] = [block for block in self._blocks[:-1] if block.start >= sweep]

    def moments(self) -> Moments:
        return self.pool([part for block in self._blocks for part in block.moments])

    def series(self) -> Floats:
        """(chain, draw, quantity)."""
        return np.concatenate([part for block in self._blocks for part in block.series], axis=1)
