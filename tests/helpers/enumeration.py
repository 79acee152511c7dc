"""The posterior of a small problem by brute force, written with nothing from the sampler."""

from dataclasses import dataclass, field
from itertools import combinations, pairwise, permutations, product

import numpy as np

from mallows.data.kinds import NO_VOTER
from mallows.data.preferences.combine import combine
from mallows.data.statements import Statements

STANDARD_ERRORS = 5


@dataclass
class Said:
    """What one user said about the items 0, 1, …"""

    ratings: dict = field(default_factory=dict)
    pairs: tuple = ()
    order: tuple = ()
    ranks: dict = field(default_factory=dict)
    votes: tuple = ()
    """Like the pairs, but each may be a mistake."""

    def likelihood(self, rankings, rate):
        wrong = sum(rankings[:, winner] > rankings[:, loser] for winner, loser in self.votes)
        return self.allows(rankings) * rate**wrong * (1 - rate) ** (len(self.votes) - wrong)

    def allows(self, rankings):
        rated = permutations(self.ratings, 2)
        pairs = [(a, b) for a, b in rated if self.ratings[a] > self.ratings[b]]
        allowed = np.ones(len(rankings), bool)
        for above, below in *pairs, *self.pairs, *pairwise(self.order):
            allowed &= rankings[:, above] < rankings[:, below]
        for item, rank in self.ranks.items():
            allowed &= rankings[:, item] == rank
        return allowed


def preferences_of(users, n, voterless=(), ties=()):
    """`ties` are rows of (user, item, item)."""
    ratings, places = [], []
    pairs = [(NO_VOTER, *pair, 0, False) for pair in voterless] + [
        (f"{u:06}", a, b, 0, True) for u, a, b in ties
    ]
    for number, said in enumerate(users):
        user = f"{number:06}"
        ratings += [(user, item, value, 0) for item, value in said.ratings.items()]
        pairs += [(user, *pair, 0, False) for pair in said.pairs + said.votes]
        places += [(user, item, place, False, 0) for place, item in enumerate(said.order, 1)]
        places += [(user, item, rank, True, 0) for item, rank in said.ranks.items()]
    columns = (tuple(zip(*rows, strict=True)) for rows in (ratings, pairs, places))
    mistakes = bool(voterless or ties) or any(said.votes for said in users)
    statements = Statements.from_labels(*columns, items=range(n))
    return combine(statements, mistakes=mistakes).preferences()


def all_rankings(n):
    return np.array(list(permutations(range(1, n + 1))))


def distance_between(left, right, distance):
    if distance == "kendall":
        pairs = combinations(range(left.shape[-1]), 2)
        return sum(
            (left[..., a] < left[..., b]) != (right[..., a] < right[..., b]) for a, b in pairs
        )
    return (np.abs(left - right) ** (2 if distance == "spearman" else 1)).sum(axis=-1)


def rank_indicators(rankings):
    """(…, item, rank)."""
    return rankings[..., None] == np.arange(1, rankings.shape[-1] + 1)


class Enumeration:
    """Sums over all rankings, and integrates alpha and the weights by Gaussian quadrature."""

    def __init__(self, users, n, distance, alpha_rate, nodes=60, rate=0.0):
        """`rate` is that of mistakes."""
        self.rankings = all_rankings(n)
        apart = distance_between(self.rankings[:, None], self.rankings, distance)
        self.levels = apart == np.arange(apart.max() + 1)[:, None, None]  # (distance, rho, ranking)
        roots, weights = np.polynomial.legendre.leggauss(nodes)
        self.alpha = 16 / alpha_rate * ((roots + 1) / 2) ** 2
        self.prior = weights * (roots + 1) * np.exp(-alpha_rate * self.alpha)
        chances = np.exp(-np.outer(self.alpha / n, np.arange(len(self.levels))))
        self.chances = chances / (chances @ self.levels[:, 0].sum(axis=1))[:, None]
        self.allowed = [said.likelihood(self.rankings, rate) for said in users]
        # (user, alpha, rho)
        self.likelihoods = np.array([self.chances @ (self.levels @ a) for a in self.allowed])

    def one_cluster(self):
        """P(alpha, rho | data)."""
        joint = self.masses()
        return joint / joint.sum()

    def masses(self, concentration=None):
        """P(alpha, rho, data), up to a constant: of the one cluster or, given its prior, of two."""
        if not concentration:
            return self.prior[:, None] * self.likelihoods.prod(axis=0)
        labellings = self._labellings(concentration)
        return sum(mass * parts[0] / parts[0].sum() for _, mass, parts in labellings)

    def two_clusters(self, concentration):
        """P(alpha, rho | data) of either cluster, and the mean of τ₁τ₂."""
        joint, weight_product = 0, 0
        for labels, mass, parts in self._labellings(concentration):
            joint = joint + mass * parts[0] / parts[0].sum()
            a, b = concentration + labels.sum(), concentration + (~labels).sum()
            weight_product += mass * a * b / ((a + b) * (a + b + 1))
        return joint / joint.sum(), weight_product / joint.sum()

    def latent_ranks(self, user, concentration=None):
        """P(item has rank | data) for this user, with one cluster or, given its prior, two."""
        joint = self.one_cluster()
        if concentration is not None:
            own = (
                mass * parts[0] / parts[0].sum()
                for labels, mass, parts in self._labellings(concentration)
                if labels[user]
            )
            joint = sum(own)
        by_level = self.chances.T @ (joint / self.likelihoods[user])
        chances = np.einsum("dp,dpr->r", by_level, self.levels) * self.allowed[user]
        return np.tensordot(chances / chances.sum(), rank_indicators(self.rankings), 1)

    def _labellings(self, concentration):
        for labels in map(np.array, product([True, False], repeat=len(self.allowed))):
            sides = labels, ~labels
            parts = [self.prior[:, None] * self.likelihoods[side].prod(axis=0) for side in sides]
            prior = np.prod([np.prod(concentration + np.arange(side.sum())) for side in sides])
            yield labels, prior * parts[0].sum() * parts[1].sum(), parts


def worst_error(draws, expected, batches=25):
    """The largest gap between a mean of (chain, draw, …) and its true value, in standard errors.

    The errors come from the means of batches. A rare event may be missed by all of them, so the
    error of that many independent draws is the least that is assumed.
    """
    chains, length = draws.shape[:2]
    means = draws[:, : length // batches * batches].reshape(chains * batches, length // batches, -1)
    means = means.mean(axis=1)
    expected = np.ravel(expected)
    floor = (np.abs(expected * (1 - expected)) * (draws.dtype == bool) + 1e-4) / (chains * length)
    variance = np.maximum(means.var(axis=0, ddof=1) / len(means), floor)
    return np.max(np.abs(means.mean(axis=0) - expected) / np.sqrt(variance))
