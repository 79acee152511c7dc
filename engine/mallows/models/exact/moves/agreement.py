"""Moves of a cluster's agreement α, as x = log θ.

With N members at a total distance D, the conditional is ∝ exp(x − (D + λn)·θ) / Z(θ)^N, where e^x
is the Jacobian. `pull` stands for D + λn.
"""

import math

from mallows.models.exact.partition.table import STEP, PartitionTable, log_partition
from mallows.models.exact.randomness import Stream, accepts, normal
from mallows.numerics.compiling import inlined, subroutine


@subroutine
def walk(
    table: PartitionTable, members: int, pull: float, x: float, sd: float, stream: Stream
) -> float:
    """The thesis's log-normal random walk."""
    proposal = x + sd * normal(stream)
    gain = log_density(table, members, pull, proposal) - log_density(table, members, pull, x)
    return proposal if accepts(stream, gain) else x


@subroutine
def redraw(
    table: PartitionTable, members: int, pull: float, x: float, reflection: float, stream: Stream
) -> float:
    """Propose from a normal fitted to the conditional, so that nearly every proposal is accepted.

    A reflection above 0 sends the proposal to the other side of the mode (Adler's over-relaxation).
    That pays where the other parameters drag D along behind α.
    """
    mode, sd = fit_normal(table, members, pull)
    z = (x - mode) / sd
    new_z = math.sqrt(1 - reflection**2) * normal(stream) - reflection * z
    proposal = mode + sd * new_z
    gain = log_density(table, members, pull, proposal) - log_density(table, members, pull, x)
    return proposal if accepts(stream, gain + (new_z * new_z - z * z) / 2) else x


@subroutine
def fit_normal(table: PartitionTable, members: int, pull: float) -> tuple[float, float]:
    """The conditional's mode, where N·E[d] + 1/θ = D + λn, and the sd from its curvature."""
    low, high = 0, len(table.mean_distance) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if _push(table, members, middle) > pull else (low, middle)
    fall = _push(table, members, low) - _push(table, members, high)
    share = min(max((_push(table, members, low) - pull) / fall, 0.0), 1.0)
    curvature = max(fall / (STEP * table.inverse_scale[low]), 1.0)
    return table.first + (low + share) * STEP, 1 / math.sqrt(curvature)


@inlined
def _push(table: PartitionTable, members: int, point: int) -> float:
    return float(members * table.mean_distance[point] + table.inverse_scale[point])


@inlined
def log_density(table: PartitionTable, members: int, pull: float, x: float) -> float:
    if x > table.limit:
        return -math.inf
    return x - pull * math.exp(x) - members * log_partition(table, x)
