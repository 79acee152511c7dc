"""The posterior to be sampled: the data as the kernels read it, and the priors."""

from typing import NamedTuple

import numpy as np

from mallows.data.preferences.table import Preferences
from mallows.models.exact.constraints import Constraints, lay_out
from mallows.models.exact.cost_table import cost_table
from mallows.models.exact.distances import CODES
from mallows.models.exact.partition.table import PartitionTable
from mallows.numerics.arrays import Floats
from mallows.options import FitOptions


class Target(NamedTuple):
    distance: int
    constraints: Constraints
    costs: Floats
    tabled_users: int
    """How many complete rankings `costs` stands for."""
    partition: PartitionTable
    alpha_rate: float
    weight_concentration: float


def split_users(preferences: Preferences, clusters: int) -> tuple[Preferences, Preferences]:
    """The users who need a lane, and those whom the cost table can stand for.

    Users who gave no order have a likelihood of 1, and are in neither. Similar users share a block,
    so that its moves can suit them all.
    """
    tabled = preferences.informative & preferences.complete & (clusters == 1)
    in_lanes = np.flatnonzero(preferences.informative & ~tabled)
    known = preferences.has_known_ranks | preferences.complete
    in_lanes = in_lanes[np.lexsort((preferences.sizes[in_lanes], known[in_lanes]))]
    return preferences.select(in_lanes), preferences.select(np.flatnonzero(tabled))


def build_target(
    in_lanes: Preferences, tabled: Preferences, partition: PartitionTable, options: FitOptions
) -> Target:
    distance = CODES[options.distance]
    return Target(
        distance,
        lay_out(in_lanes),
        cost_table(distance, tabled.item.reshape(-1, tabled.n_items)),
        tabled.n_users,
        partition,
        float(options.alpha_rate),
        float(options.weight_concentration),
    )
