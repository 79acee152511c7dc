"""Which moves make up one iteration, and what that costs."""

from typing import NamedTuple

import numpy as np

from mallows.arrays import Ints
from mallows.exact.constraints import FREE, KNOWN, Constraints
from mallows.exact.distances import KENDALL
from mallows.options import FitOptions

SW, LP, FL, CR, LW, SWW, RS, RL, RF = 4, 1.0, 0.3, 0.5, 4.0, 1.5, 2, 1, 0.8


class LatentPlan(NamedTuple):
    """How often each block makes each latent move."""

    swap_sweeps: Ints
    leaps: Ints
    free_leaps: Ints
    shuffles: Ints
    carry_rate: float
    """The chance that a block with free items tries to carry them to another cluster."""
    leap_width: float
    """The cell of a leap, in typical distances of an item from its centre."""
    swap_width: float


class SharedPlan(NamedTuple):
    """How often each cluster's parameters make each move."""

    relabelling_sweeps: int
    leaps: int
    leap_size: int
    redraw_alpha: bool
    reflection: float
    walk_every: int
    walk_sd: float


def choose_plans(
    distance: int, constraints: Constraints, clusters: int, options: FitOptions
) -> tuple[LatentPlan, SharedPlan]:
    if options.moves == "thesis":
        return _thesis_plans(constraints, options)
    return tuned_latent_plan(distance, constraints), tuned_shared_plan(constraints, clusters)


def _thesis_plans(constraints: Constraints, options: FitOptions) -> tuple[LatentPlan, SharedPlan]:
    known = constraints.tier_counts == KNOWN
    leaps, shuffles = (lanes.any(axis=1).astype(np.int64) for lanes in (~known, known))
    never = np.zeros_like(leaps)
    return (
        LatentPlan(never, leaps, never, shuffles, 0.0, np.inf, 1.0),
        SharedPlan(
            0,
            int(constraints.tiers.shape[1] > 1),
            options.leap_size,
            False,
            0.0,
            options.alpha_jump,
            options.alpha_sd,
        ),
    )


def tuned_latent_plan(distance: int, constraints: Constraints) -> LatentPlan:
    blocks, n, _ = constraints.tiers.shape
    known = constraints.tier_counts == KNOWN
    free = np.count_nonzero(constraints.tiers == FREE, axis=1)
    ordered = np.where(known, 0, n - free)
    links = constraints.link_start[:, -1] - constraints.link_start[:, 0]
    movable = ((free > 1) | ~known).any(axis=1)
    density = ordered.mean(axis=1) / n
    fine = np.minimum(np.maximum(constraints.tier_counts.mean(axis=1), 0) / n + links / n**2, 1)
    return LatentPlan(
        swap_sweeps=np.where(movable, SW, 0),
        leaps=np.ceil(LP * n * fine * density).astype(np.int64),
        free_leaps=np.ceil(FL * n * density * (1 - density)).astype(np.int64),
        shuffles=np.zeros(blocks, np.int64),
        carry_rate=CR if free.any() else 0.0,
        leap_width=LW,
        swap_width=SWW,
    )


def tuned_shared_plan(constraints: Constraints, clusters: int) -> SharedPlan:
    blocks = len(constraints.tiers)
    return SharedPlan(
        RS if blocks else 1,
        RL * (constraints.tiers.shape[1] > 1),
        5,
        True,
        RF if blocks else 0.0,
        4,
        1.0,
    )


def iteration_seconds(
    distance: int, n: int, clusters: int, latent: LatentPlan, shared: SharedPlan
) -> float:
    """A rough estimate. Runs are cut into tasks by it, and never by a clock, to be repeatable."""
    blocks = len(latent.leaps)
    per_item = n / 4 if distance == KENDALL else 1
    nanoseconds = n * (
        6 * per_item * latent.swap_sweeps.sum()
        + 2 * (latent.leaps.sum() + latent.free_leaps.sum())
        + 200 * latent.shuffles.sum()
        + blocks * (10 + 2 * clusters * per_item + (80 * latent.carry_rate if clusters > 1 else 0))
        + clusters * shared.relabelling_sweeps * (10 + 3 * blocks) * max(1, per_item / 4)
    )
    return float(nanoseconds + 200) * 1e-9
