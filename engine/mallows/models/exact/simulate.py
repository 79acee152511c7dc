"""Drawing rankings from a Mallows model or a mixture of them."""

from typing import Any

import numpy as np

from mallows import options
from mallows.errors import OptionError
from mallows.models.exact.distances import DISTANCES
from mallows.models.exact.distances.interface import Distance
from mallows.models.exact.moves.swaps import settle
from mallows.models.exact.randomness import Stream, new_stream
from mallows.models.exact.state.variables import Latent
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.vectors import LANES


def sample_rankings(
    rho: Any,
    alpha: Any,
    size: int,
    *,
    distance: options.Distance = "footrule",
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
    if distance not in DISTANCES:
        raise OptionError(f"distance must be one of {', '.join(DISTANCES)}, not {distance!r}")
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
        scale, drawn = alphas[cluster] / n, int(members.sum())
        by_place = _draw(DISTANCES[distance], n, scale, drawn, new_stream(rng))
        rankings[members] = by_place[:, rhos[cluster].astype(int) - 1] + 1
    return (rankings, labels) if return_labels else rankings


def _for_each_cluster(name: str, given: Any, count: int) -> Floats:
    values = np.asarray(given, float)
    if values.shape not in ((), (count,)) or not (np.isfinite(values) & (values >= 0)).all():
        raise OptionError(f"{name} must be one number of at least 0, or one for each consensus")
    return np.broadcast_to(values, count)


def _draw(distance: Distance, n: int, scale: float, size: int, stream: Stream) -> Ints:
    if not distance.settling_sweeps:
        return distance.draw(n, scale, size, stream)
    latent = Latent.unbound(-(-size // LANES), n)
    starts = distance.draw(n, scale, latent.labels.size, stream)
    latent.ranks[...] = starts.reshape(-1, LANES, n).transpose(0, 2, 1)
    order = np.arange(n, dtype=np.int16)
    settle(distance, latent, order, max(scale, 1e-12), distance.settling_sweeps, stream)
    return latent.ranks.transpose(0, 2, 1).reshape(-1, n)[:size]
