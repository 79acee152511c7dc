"""The joint posterior of the scores that one ranking gives to all items."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from mallows.numerics.arrays import Floats, Ints


@dataclass(frozen=True)
class Scores:
    """Items that the user put in order have draws, which obey that order. The others are normal."""

    mean: Floats
    spread: Floats
    """The standard deviation: `noise`, and what the uncertainty in taste adds."""
    noise: Floats
    loadings: Floats
    tastes: Floats
    """Draws of the taste z, less its mean."""
    drawn_items: Ints
    drawn: Floats
    """A row for each row of `tastes`, and a column for each of `drawn_items`."""
    is_sorted: bool
    """Whether each of `drawn_items` is likelier than the next to exceed any level."""
    seed: int

    @classmethod
    def independent(cls, mean: Floats, spread: Floats) -> "Scores":
        no_loadings, nothing = np.zeros((len(mean), 0)), np.zeros((1, 0))
        return cls(mean, spread, spread, no_loadings, nothing, np.zeros(0, int), nothing, True, 0)

    def above(self, first: int, second: int) -> float:
        centres, noise = self._given_each_draw(np.array([first, second]))
        gaps, spread = centres[:, 0] - centres[:, 1], np.hypot(*noise)
        return float(np.mean(ndtr(gaps / spread) if spread else gaps > 0))

    def sample(self, items: Ints, draws: int) -> Floats:
        centres, noise = self._given_each_draw(items)
        rng = np.random.default_rng(self.seed)
        rows = rng.permutation(max(draws, len(centres)))[:draws] % len(centres)
        sample: Floats = centres[rows] + noise * rng.standard_normal((draws, len(items)))
        return sample

    def _given_each_draw(self, items: Ints) -> tuple[Floats, Floats]:
        """The items' means in each draw, and their standard deviations about those."""
        centres = self.mean[items] + np.einsum("dr,ir->di", self.tastes, self.loadings[items])
        column = np.full(len(self.mean), -1)
        column[self.drawn_items] = np.arange(len(self.drawn_items))
        is_drawn = column[items] >= 0
        centres[:, is_drawn] = self.drawn[:, column[items][is_drawn]]
        return centres, np.where(is_drawn, 0, self.noise[items])
