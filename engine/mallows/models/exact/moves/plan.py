"""Which moves make up one iteration, and what that costs.

The tuned amounts change the speed only, never the posterior. They were chosen by effective samples
per second on sparse and dense ratings, comparisons and lists.
"""

from typing import NamedTuple

import numpy as np

from mallows.models.exact.moves.leaps import USUAL_WIDTH
from mallows.models.exact.state.constraints import FREE, KNOWN, Constraints
from mallows.models.exact.state.target import Target
from mallows.numerics.arrays import Floats, Ints
from mallows.options import FitOptions


class LabelPlan(NamedTuple):
    """The moves between clusters."""

    carry_rates: Floats
    """The chance that a block tries to carry its free items to another cluster."""
    slid_items: Floats
    """About how many items must follow a slide to another cluster, which sets its steps."""
    slide_effort: float
    """The steps that an iteration spends on slides, on average."""


class LatentPlan(NamedTuple):
    """How often each block makes each move."""

    swap_sweeps: Ints
    leaps: Ints
    free_leaps: Ints
    shuffles: Ints
    leap_width: float
    """The cell of a leap, in typical distances of an item from its centre."""
    labels: LabelPlan | None
    """None with one cluster, which leaves all the code of mixtures uncompiled."""


class SharedPlan(NamedTuple):
    """How often each cluster's parameters make each move; by default, never."""

    collapse_rate: float = 0.0
    """The chance of a sweep with the labels summed out. The warm-up always makes it."""
    relabelling_sweeps: int = 0
    noisy_share: float = 0.0
    """About what share of the users a swap cannot relabel, though their ranks can be summed out."""
    leaps: int = 0
    leap_size: int = 1
    redraw_alpha: bool = False
    reflection: float = 0.0
    walk_every: int = 1
    walk_sd: float = 0.0


class Plan(NamedTuple):
    latent: LatentPlan
    shared: SharedPlan
    warm_up: int = 0
    """Its length. The consensus is annealed, by a coolness that rises to 1, and tuned."""
    first_coolness: float = 1.0


def choose_plan(target: Target, clusters: int, options: FitOptions) -> Plan:
    constraints = target.constraints
    if options.moves == "thesis":
        return _thesis_plan(constraints, clusters, options)
    blocks, n, _ = constraints.tiers.shape
    latent = tuned_latent_plan(constraints, clusters)
    if clusters > 1 and not target.distance.swap_cost_per_item:  # cheap beside moves of labels
        latent = latent._replace(swap_sweeps=latent.swap_sweeps * np.where(latent.leaps, 2, 1))
    # Free items echo their consensus, and hold it still unless they are relabelled with it.
    mostly_assessed = np.count_nonzero(constraints.tiers == FREE) < constraints.tiers.size / 2
    collapse = clusters > 1 and mostly_assessed
    shared = SharedPlan(
        collapse_rate=0.25 if collapse else 0.0,
        relabelling_sweeps=2
        if latent.leaps.any() or len(constraints.link_item)
        else int(not collapse or latent.swap_sweeps.any()),
        noisy_share=_noisy_share(constraints) if n > 1 and blocks else 0.0,
        leaps=int(n > 1 and clusters == 1),
        leap_size=5,
        redraw_alpha=True,
        reflection=0.8 if blocks else 0.5,
        # A wide walk now and then, for the tails that a fitted normal misses.
        walk_every=4,
        walk_sd=1.0,
    )
    return Plan(latent, shared)


def tuned_latent_plan(
    constraints: Constraints, clusters: int, slide_effort: float = 0.25
) -> LatentPlan:
    """Swaps do for users who ordered few items. The more they ordered, the more leaps it takes."""
    blocks, n, _ = constraints.tiers.shape
    leaping = constraints.tier_counts != KNOWN
    free = np.count_nonzero(constraints.tiers == FREE, axis=1)
    lanes = np.maximum(leaping.sum(axis=1), 1)
    ordered = (n - free).sum(axis=1, where=leaping) / lanes
    tiers_per_item = constraints.tier_counts.sum(axis=1, where=leaping) / lanes / n
    links = np.append(0, np.bitwise_count(constraints.link_lanes[:, 0]).cumsum(dtype=int))
    links = np.diff(links[constraints.link_start[:, [0, -1]]])[:, 0] / lanes
    labels = LabelPlan(
        carry_rates=np.where((free > 1).any(axis=1), 0.5, 0.0),
        slid_items=ordered * (1 - ordered / (n + 1)),
        slide_effort=slide_effort,
    )
    return LatentPlan(
        swap_sweeps=np.where(((free > 1) | leaping).any(axis=1), 2, 0),
        leaps=np.ceil(0.2 * ordered * tiers_per_item + np.minimum(0.6 * links, n)).astype(np.int64),
        free_leaps=np.ceil(ordered * (1 - ordered / n) * (0.15 + tiers_per_item)).astype(np.int64),
        shuffles=np.zeros(blocks, np.int64),
        leap_width=USUAL_WIDTH,
        labels=labels if clusters > 1 else None,
    )


def _noisy_share(constraints: Constraints) -> float:
    free = np.mean(constraints.tiers == FREE, axis=1)
    return float(np.mean((1 - free**2) * (constraints.tier_counts != KNOWN)))


def _thesis_plan(constraints: Constraints, clusters: int, options: FitOptions) -> Plan:
    known = constraints.tier_counts == KNOWN
    has_unknown_ranks = known & (constraints.tiers == FREE).any(axis=1)
    never = np.zeros(len(known), np.int64)
    latent = LatentPlan(
        swap_sweeps=never,
        leaps=(~known).any(axis=1).astype(np.int64),
        free_leaps=never,
        shuffles=has_unknown_ranks.any(axis=1).astype(np.int64),
        leap_width=np.inf,
        labels=LabelPlan(never * 0.0, never * 0.0, 0.0) if clusters > 1 else None,
    )
    shared = SharedPlan(
        leaps=int(constraints.tiers.shape[1] > 1),
        leap_size=options.leap_size,
        walk_every=options.alpha_jump,
        walk_sd=float(options.alpha_sd),
    )
    return Plan(latent, shared)


def iteration_seconds(target: Target, clusters: int, plan: Plan) -> float:
    """A rough estimate. Runs are cut into tasks by it, and never by a clock, to be repeatable."""
    (blocks, n, _), latent, shared = target.constraints.tiers.shape, plan.latent, plan.shared
    per_item, links = 1 + n * target.distance.swap_cost_per_item, len(target.constraints.link_item)
    nanoseconds = (
        9 * per_item * latent.swap_sweeps.sum()
        + 3 * (latent.leaps.sum() + latent.free_leaps.sum())
        + 150 * latent.shuffles.sum()
        + blocks * (5 + 2 * clusters * per_item)
        + clusters * shared.relabelling_sweeps * (15 + 4 * blocks) * per_item
        + clusters * shared.collapse_rate * blocks * (15 + clusters) * per_item
    )
    if labels := latent.labels:
        nanoseconds += 80 * labels.carry_rates.sum()
        nanoseconds += 50 * per_item * labels.slide_effort * np.count_nonzero(labels.slid_items)
    if target.votes is not None:
        nanoseconds += 3 * min(links, blocks * n) + 10 * links / n
    if target.pairs is not None:
        nanoseconds += 15 * n + 200
    return float(n * nanoseconds + 300 * (clusters + blocks)) * 1e-9
