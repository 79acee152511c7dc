"""Posterior draws of what all users share, and the undoing of label switching in them."""

from typing import NamedTuple

import numpy as np

from mallows.numerics.arrays import Bools, Floats, Ints

ALIGNMENT_PASSES = 4


class Draws(NamedTuple):
    """Every array starts with (chain, draw), or with (draw,) inside one chain."""

    alpha: Floats
    """(…, cluster)."""
    weight: Floats
    rho: Ints
    """(…, cluster, item); ranks from 1."""
    within_distance: Floats
    """Σ_j d(R_j, ρ_{z_j})."""
    mistake_rate: Floats
    """0 if comparisons are never mistakes."""

    @staticmethod
    def allocate(draws: int, clusters: int, n_items: int) -> "Draws":
        alpha, weight = np.empty((2, draws, clusters))
        rho = np.empty((draws, clusters, n_items), np.int16)
        return Draws(alpha, weight, rho, np.empty(draws), np.zeros(draws))

    @staticmethod
    def join(pieces: "list[Draws]") -> "Draws":
        return Draws._make(np.concatenate(parts, axis=1) for parts in zip(*pieces, strict=True))

    def select(self, kept: Bools) -> "Draws":
        return Draws._make(part[:, kept] for part in self)


def align_clusters(draws: Draws) -> Draws:
    """Renumber each draw's clusters to match across draws and chains, the heaviest first.

    Each cluster is summarised by a normal with independent coordinates. Every draw takes the
    numbering that is likeliest under those, and the normals are fitted again.
    """
    chains, length, count, n = draws.rho.shape
    if count == 1:
        return draws
    parts = draws.rho / np.float32(n), np.log(draws.alpha[..., None]), draws.weight[..., None]
    features = np.concatenate(parts, axis=-1, dtype=np.float32).reshape(chains * length, count, -1)
    mean = features[-1]
    variance = np.ones_like(mean)
    variance[:, n] = n  # until its spread is known, log α must not outweigh the ranks
    for _ in range(ALIGNMENT_PASSES):
        misfit = features**2 @ (1 / variance).T - 2 * features @ (mean / variance).T
        numbering = _best_matches(misfit + (mean**2 / variance).sum(axis=1))
        aligned = np.take_along_axis(features, numbering[..., None], axis=1)
        mean, variance = aligned.mean(axis=0), aligned.var(axis=0) + np.float32(0.01)

    numbering = numbering[:, np.argsort(-mean[:, -1])].reshape(chains, length, count)
    return draws._replace(
        alpha=np.take_along_axis(draws.alpha, numbering, axis=2),
        weight=np.take_along_axis(draws.weight, numbering, axis=2),
        rho=np.take_along_axis(draws.rho, numbering[..., None], axis=2),
    )


def _best_matches(misfit: Floats) -> Ints:
    """From costs (draw, its cluster, reference cluster), the cluster that each reference gets."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and only mixtures need it

    matches: Ints = misfit.argmin(axis=1)
    contested = (np.sort(matches, axis=1) != np.arange(misfit.shape[1])).any(axis=1)
    for draw in np.flatnonzero(contested):
        matches[draw] = linear_sum_assignment(misfit[draw].T)[1]
    return matches
