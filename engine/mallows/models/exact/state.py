"""What a chain holds. Ranks and places count from 0, and a scale is θ = α / n.

Users sit in blocks of 32 lanes, so an array of (block, item, lane) holds a ranking for each.
"""

from typing import NamedTuple

import numpy as np

from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import inlined
from mallows.numerics.vectors import Lanes, lane_array, load, store, where

NOBODY = -1
"""The label of a lane that only fills up the last block."""


class Latent(NamedTuple):
    """Each user's complete ranking and cluster."""

    ranks: Ints
    centres: Ints
    """The consensus of the user's cluster, kept beside the ranks."""
    lows: Ints
    highs: Ints
    """With `lows`, the window of ranks that an item may be swapped to."""
    labels: Ints
    """(block, lane)."""
    scores: Floats
    """(block, 3, lane): room for the terms of each user's likelihood."""
    spare: Ints
    """(3, item, lane): room to build a proposal in."""
    ends: Ints
    """(2, lane): room for the labels that a proposal goes from and to."""
    scratch: Ints
    envelopes: Floats
    """Room for one whole number, and two real ones, for each item."""

    @staticmethod
    def allocate(blocks: int, n_items: int) -> "Latent":
        ranks, centres, lows, highs = (lane_array((blocks, n_items), np.int16) for _ in range(4))
        labels = lane_array((blocks,), np.int16, NOBODY)
        scores = lane_array((blocks, 3), np.float32)
        spare, scratch = lane_array((3, n_items), np.int16), np.zeros(n_items + 1, np.int16)
        ends, envelopes = lane_array((2,), np.int16), np.zeros((2, n_items))
        return Latent(ranks, centres, lows, highs, labels, scores, spare, ends, scratch, envelopes)


class Clusters(NamedTuple):
    """The parameters that all users share, a row a cluster."""

    orders: Ints
    """The consensus, as the item in each place."""
    log_scales: Floats
    weights: Floats
    sizes: Ints
    distances: Floats
    """Between the consensus and all its members."""
    reaches: Floats
    """How far apart the places of a consensus swap may be; tuned in the warm-up."""


class Mixture(NamedTuple):
    """The clusters as one block sees them, with a last axis of lanes.

    In a fit all lanes see the same. For a single user, each lane sees another posterior draw.
    """

    places: Ints
    """ρ: the place of each item."""
    orders: Ints
    scales: Floats
    log_priors: Floats
    """log τ − log Z, up to a constant."""

    @staticmethod
    def allocate(clusters: int, n_items: int, *blocks: int) -> "Mixture":
        """With a number of blocks, each array gets a first axis of that length."""
        places, orders = (lane_array((*blocks, clusters, n_items), np.int16) for _ in range(2))
        scales, log_priors = (lane_array((*blocks, clusters), np.float32) for _ in range(2))
        return Mixture(places, orders, scales, log_priors)


@inlined
def own(values: Floats, label: Lanes) -> Lanes:
    """From a value for each (cluster, lane), that of the lane's own cluster."""
    result = load(values, 0)
    for cluster in range(1, len(values)):
        result = where(label == cluster, load(values, cluster), result)
    return result


@inlined
def copy_centres(mixture: Mixture, label: Lanes, centres: Ints) -> None:
    """Fill `centres` with the consensus of each lane's cluster."""
    for item in range(len(centres)):
        centre = load(mixture.places, (0, item))
        for cluster in range(1, len(mixture.places)):
            centre = where(label == cluster, load(mixture.places, (cluster, item)), centre)
        store(centres, item, centre)
