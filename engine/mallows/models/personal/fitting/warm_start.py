"""Where each chain ended, so that a refit can go on from there. None of it is keyed to a user.

A chain resumes only its own state. So the chains start as far apart as they ended, and their
diagnostics mean what they do in a first fit.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mallows.models.personal.features import FEWEST_ASSESSORS
from mallows.models.personal.fitting.item_side import STARTING_RIDGE, ItemSide, Regressors
from mallows.models.personal.fitting.priors import Prior
from mallows.models.personal.fitting.regression import rows_of
from mallows.models.personal.latent.votes import VoteRates
from mallows.numerics.arrays import Floats, Ints

LEAST_SHARE_KNOWN = 0.8
"""Of the assessments, that must be of items which the earlier fit had."""


class LastState(NamedTuple):
    """Each array has a row for each chain."""

    last_items: Floats
    """The items' rows. A rare item's factors would give its assessors away, and are zero."""
    last_priors: Floats
    """The precisions of the items' rows and of the users', and the row of the average user."""
    last_rates: Floats

    @classmethod
    def of(cls, sides: Sequence[ItemSide], assessors: Ints) -> Self:
        items = np.array([side.rows[:, : side.size] for side in sides], np.float16)
        items[:, assessors < FEWEST_ASSESSORS, :-1] = 0
        priors = [(s.traits.precision, s.tastes.precision, s.tastes.coefficients[0]) for s in sides]
        return cls(items, np.array(priors), np.array([side.rates for side in sides]))

    def suits(self, chains: int, factors: int, earlier_index: Ints, counts: Ints) -> bool:
        share = counts[earlier_index >= 0].sum() / counts.sum()
        had_chains, _, size = self.last_items.shape
        return bool(had_chains >= chains and size == factors + 1 and share >= LEAST_SHARE_KNOWN)

    def resume(
        self, chain: int, earlier_index: Ints, regressors: Regressors, rng: np.random.Generator
    ) -> ItemSide:
        """The features have changed, so their coefficients are found anew."""
        rows = self.last_items[chain, earlier_index].astype(np.float32)
        known = (earlier_index >= 0) & rows[:, :-1].any(axis=1)
        item_precision, user_precision, average_user = self.last_priors[chain]
        features = regressors.item_features[known]
        gram = features.T @ features + STARTING_RIDGE * np.eye(features.shape[1])
        traits = Prior(np.linalg.solve(gram, features.T @ rows[known]), item_precision)
        guesses = traits.means(regressors.item_features[~known])
        rows[~known] = rng.normal(guesses, item_precision**-0.5)
        tastes = Prior(np.eye(len(regressors.user_gram), 1) * average_user, user_precision)
        return ItemSide(rows_of(rows), traits, tastes, VoteRates(*self.last_rates[chain]), rng)
