"""Drawing rankings from a Mallows model or a mixture of them."""

import math
from typing import Any

import numpy as np

from mallows.errors import OptionError
from mallows.models.exact.distances import CODES, SPEARMAN
from mallows.models.exact.moves.swaps import swap_sweep
from mallows.models.exact.partition.footrule import sum_paths
from mallows.models.exact.randomness import Stream, below, new_stream, uniform
from mallows.models.exact.state import Latent
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import kernel
from mallows.numerics.vectors import LANES, floats
from mallows.options import Distance

SPEARMAN_SWEEPS = 200


def sample_rankings(
    rho: Any,
    alpha: Any,
    size: int,
    *,
    distance: Distance = "footrule",
    weights: Any = None,
    seed: int | np.random.Generator | None = None,
    return_labels: bool = False,
) -> Any:
    """Draw `size` rankings, a row each, that give every item a rank from 1.

    For a mixture, `rho` has a row and `alpha` and `weights` have a value for each cluster, and
    `return_labels` adds the cluster that each ranking came from. Footrule and Kendall draws are
    exact. A Spearman draw is the end of a Markov chain of its own.
    """
    rhos = np.atleast_2d(rho)
    count, n = len(rhos), rhos.shape[-1]
    if rhos.ndim != 2 or n == 0 or (np.sort(rhos, axis=1) != np.arange(1, n + 1)).any():
        raise OptionError("each consensus in rho must hold the ranks 1 to n once each")
    if distance not in CODES:
        raise OptionError(f"distance must be one of {', '.join(CODES)}, not {distance!r}")
    if size < 0:
        raise OptionError(f"size must be at least 0, not {size}")
    alphas = _for_each_cluster("alpha", alpha, count)
    shares = _for_each_cluster("weights", 1 if weights is None else weights, count)
    if not shares.any():
        raise OptionError("weights must not all be 0")

    rng = np.random.default_rng(seed)
    labels = rng.choice(count, size, p=shares / shares.sum())
    rankings = np.empty((size, n), np.int64)
    for cluster in range(count):
        members = labels == cluster
        by_place = _DRAW[distance](n, alphas[cluster] / n, int(members.sum()), new_stream(rng))
        rankings[members] = by_place[:, rhos[cluster].astype(int) - 1] + 1
    return (rankings, labels) if return_labels else rankings


def _for_each_cluster(name: str, given: Any, count: int) -> Floats:
    values = np.asarray(given, float)
    if values.shape not in ((), (count,)) or not (np.isfinite(values) & (values >= 0)).all():
        raise OptionError(f"{name} must be one number of at least 0, or one for each consensus")
    return np.broadcast_to(values, count)


@kernel
def _footrule(n: int, scale: float, size: int, stream: Stream) -> Ints:
    """Walk a path of `partition.footrule` backwards, matching items and ranks as it goes."""
    ratios = np.zeros((n + 1, n // 2 + 3))
    sum_paths(n, scale, ratios)
    ranks = np.empty((size, n), np.int32)
    items, free = np.empty(n, np.int32), np.empty(n, np.int32)  # later ones, still unmatched
    for row in range(size):
        h = 0
        for k in range(n - 1, -1, -1):
            stay = ratios[k, h] * (2 * h + 1)
            fell = ratios[k, h] * ratios[k, h + 1] * (h + 1) ** 2
            pick = uniform(stream) * ((h > 0) + stay + fell)
            items[h], free[h] = k, k
            if pick < fell:
                h += 1
            elif pick < fell + stay:
                # Item k takes rank k or a waiting rank, or else a waiting item takes rank k.
                way = below(stream, 2 * h + 1)
                item, rank = (h, way) if way <= h else (way - h - 1, h)
                ranks[row, items[item]] = free[rank]
                items[item], free[rank] = k, k
            else:
                item, rank = below(stream, h), below(stream, h)
                ranks[row, k], ranks[row, items[item]] = free[rank], k
                h -= 1
                items[item], free[rank] = items[h], free[h]
    return ranks


@kernel
def _kendall(n: int, scale: float, size: int, stream: Stream) -> Ints:
    """Insert the items in turn; the number that each one passes is a truncated geometric."""
    ranks, scale = np.empty((size, n), np.int32), max(scale, 1e-12)
    for row in range(size):
        for item in range(n):
            passed = -math.log1p(uniform(stream) * math.expm1(-scale * (item + 1))) / scale
            rank = ranks[row, item] = item - min(int(passed), item)
            for earlier in range(item):
                ranks[row, earlier] += ranks[row, earlier] >= rank
    return ranks


def _spearman(n: int, scale: float, size: int, stream: Stream) -> Ints:
    """Start from independent footrule draws of a like spread, and swap under the true distance."""
    latent = Latent.allocate(-(-size // LANES), n)
    starts = _footrule(n, 1.3 * math.sqrt(scale), latent.labels.size, stream)
    latent.ranks[...] = starts.reshape(-1, LANES, n).transpose(0, 2, 1)
    latent.centres[...], latent.highs[...] = np.arange(n)[:, None], n - 1
    _mix_lanes(latent, np.arange(n), scale, stream)
    return latent.ranks.transpose(0, 2, 1).reshape(-1, n)[:size]


@kernel
def _mix_lanes(latent: Latent, order: Ints, scale: float, stream: Stream) -> None:
    n = len(order)
    reach = int(min(1 + 2 / math.sqrt(scale), n - 1))
    for block in range(len(latent.ranks)):
        for _ in range(SPEARMAN_SWEEPS):
            swap_sweep(SPEARMAN, latent, block, floats(scale), order, reach, stream)


_DRAW = {"footrule": _footrule, "spearman": _spearman, "kendall": _kendall}
