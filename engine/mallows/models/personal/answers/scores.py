"""The joint posterior of the scores that one ranking gives to all items."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from mallows.models.personal.answers.item_scores import Tiles
from mallows.models.personal.answers.taste import Taste
from mallows.models.personal.summary import Summary
from mallows.numerics.arrays import Floats, Ints


@dataclass
class Scores:
    """Items that the user gave evidence of have draws, which obey it. The others are normal."""

    taste: Taste
    deviations: Floats
    """Draws of the user's row, less its mean."""
    drawn_items: Ints
    drawn: Floats
    """A row for each row of `deviations`, and a column for each of `drawn_items`."""
    bars: Floats
    """The bar in each draw."""
    is_sorted: bool
    """Whether each of `drawn_items` is likelier than the next to exceed any level."""
    seed: int

    @classmethod
    def of_consensus(cls, summary: Summary, tiles: Tiles) -> "Scores":
        average = np.eye(summary.means.shape[1], dtype=np.float32)[0]
        certain = np.zeros(2 * summary.loadings.shape[1:])
        summary = summary._replace(noise=summary.consensus_sd.astype(np.float32))
        taste = Taste(summary, tiles, average, certain[0], certain)
        return cls(taste, certain[:1], np.zeros(0, int), np.zeros((1, 0)), np.zeros(1), True, 0)

    def __post_init__(self) -> None:
        self.columns = np.full(self.n_items, -1, np.int32)
        """Each item's column in `drawn`, or -1."""
        self.columns[self.drawn_items] = np.arange(len(self.drawn_items))

    @property
    def n_items(self) -> int:
        return len(self.taste.summary.noise)

    def p_like(self, items: Ints) -> Floats | None:
        if not self.taste.summary.has_bar:
            return None
        chances, columns = self.taste.p_like(items), self.columns[items]
        if (is_drawn := columns >= 0).any():
            chances[is_drawn] = np.mean(self.drawn[:, columns[is_drawn]] > self.bars[:, None], 0)
        return chances

    def above(self, first: int, second: int) -> float:
        centres, noise = self._given_each_draw(np.array([first, second]))
        gaps, spread = centres[:, 0] - centres[:, 1], np.hypot(*noise)
        return float(np.mean(ndtr(gaps / spread) if spread else (1 + np.sign(gaps)) / 2))

    def sample(self, items: Ints, draws: int) -> Floats:
        rng, kept = np.random.default_rng(self.seed), len(self.drawn)
        centres, noise = self._given_each_draw(items, rng.permutation(kept)[:draws])
        rows = np.arange(draws) % kept
        sample: Floats = centres[rows] + noise * rng.standard_normal((draws, len(items)))
        return sample

    def _given_each_draw(
        self, items: Ints, draws: Ints | slice = slice(None)
    ) -> tuple[Floats, Floats]:
        """The items' means in each draw, and their standard deviations about those."""
        summary, columns = self.taste.summary, self.columns[items]
        centres = np.einsum("dr,ir->di", self.deviations[draws], summary.loadings[items])
        centres += self.taste.scores(items)[0]
        centres[:, columns >= 0] = self.drawn[draws][:, columns[columns >= 0]]
        return centres, np.where(columns >= 0, 0, summary.noise[items])
