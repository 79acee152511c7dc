"""The numbers by which the network judges a candidate, given a history."""

from itertools import accumulate

import numpy as np

from mallows.models.picks.history.pulls import VIEWS, Pulls, Queries, weighted_sums
from mallows.models.picks.items.knowledge import PROMISES, Catalogue
from mallows.models.picks.items.links import linked
from mallows.models.picks.items.terms import matches
from mallows.models.picks.items.traits import TRAITS
from mallows.models.picks.items.trends import Trends, tie_breaks
from mallows.models.picks.items.vectors import products
from mallows.models.picks.scoring.habits import DAY, HABITS, habits
from mallows.models.picks.scoring.kinds import Kinds
from mallows.numerics.arrays import Bools, Floats, Ints

SPANS = np.array([[2], [6], [30]])
"""The context tells how long the user took over this many rows."""
COUNT_FLOORS = np.array([[1], [0.3], [0.1], [0.05]], np.float32)
"""Added to the counts of each half-life before their logs are taken."""
GAIN = 10
"""Brings taste and links to the scale of the other signals."""
FEWEST_NEWCOMERS = 50
LIFT = 0.5
"""What each of its first people adds to a new item's chances, which start at 1."""

_SIZES = {
    "taste": VIEWS,
    "links": 2 * VIEWS,
    "words": VIEWS,
    "tags": VIEWS,
    "rare_tags": VIEWS,
    "own": HABITS,
    "nearness": VIEWS,
    "ahead": VIEWS,
    "counts": 2 * len(COUNT_FLOORS),
    "novelty": 2 + PROMISES,
    "sort": len(TRAITS),
    "gaps": 2 * len(TRAITS),
    "context": 4 + len(SPANS),
}
_ENDS = list(accumulate(_SIZES.values()))
_GROUPS = list(map(slice, [0, *_ENDS], _ENDS))
TASTE, LINKS, WORDS, TAGS, RARE_TAGS, OWN, NEARNESS, AHEAD = _GROUPS[:8]
COUNTS, NOVELTY, SORT, GAPS, CONTEXT = _GROUPS[8:]
SIGNALS = _ENDS[-1]
ROOTED = slice(OWN.stop)
"""These are mostly near 0, and fit better as square roots."""
FIXED = slice(COUNTS.start, SORT.stop)
"""These are the same for every user."""


class Signals:
    """`trends` may count rows that came after the catalogue was learnt."""

    def __init__(
        self, catalogue: Catalogue, kinds: Kinds, newcomers: int, trends: Trends | None = None
    ) -> None:
        self.catalogue, self.kinds = catalogue, kinds
        self.trends = trends = trends or catalogue.trends
        self.taste_gain = GAIN / (1 - np.minimum(catalogue.taste.squares(), 0.9))
        self._rare_tags = catalogue.texts.tags.sharpened()
        self.is_new = is_new = catalogue.trends.touched[0] == 0
        # New items share what `newcomers` of them usually get, so a dormant stock takes no more.
        share = newcomers / max(int(is_new.sum()), newcomers)
        lift = np.log(share + LIFT * trends.touched[1])
        self.offsets: Floats = (tie_breaks(len(is_new)) + lift * is_new).astype(np.float32)
        counts = [_log_counts(own, is_new) for own in (trends.picked, trends.touched)]
        novelty = is_new, catalogue.taste.row < 0, *catalogue.promise.T
        self.fixed = np.vstack((*counts, *novelty, catalogue.traits.T), dtype=np.float32).T.copy()

    def of(self, queries: Queries, pulls: Pulls, candidates: Ints) -> Floats:
        """Indexed by signal, query and candidate."""
        catalogue, taste, places = self.catalogue, self.catalogue.taste, self.catalogue.places
        out = np.zeros((SIGNALS, *candidates.shape), np.float32)
        products(taste, taste, pulls, candidates, False, out[TASTE])
        np.maximum(out[TASTE] * self.taste_gain[candidates], 0, out=out[TASTE])
        linked(catalogue.links, pulls, candidates, out[LINKS])
        out[LINKS] *= GAIN
        matches(catalogue.texts.words, pulls, candidates, out[WORDS])
        matches(catalogue.texts.tags, pulls, candidates, out[TAGS])
        matches(self._rare_tags, pulls, candidates, out[RARE_TAGS])
        habits(queries, self.kinds, float(catalogue.now), candidates, out[OWN])
        np.sqrt(out[ROOTED], out=out[ROOTED])
        products(places, places, pulls, candidates, True, out[NEARNESS])
        products(catalogue.ahead, places, pulls, candidates, True, out[AHEAD])
        out[FIXED] = self.fixed.take(candidates, axis=0).transpose(2, 0, 1)
        gaps = out[GAPS].reshape(2, len(TRAITS), *candidates.shape)
        np.subtract(out[SORT], weighted_sums(pulls, catalogue.traits)[:2, ..., None], out=gaps)
        np.abs(gaps, out=gaps)
        out[CONTEXT] = self._context(queries, pulls)[..., None]
        return out

    def _context(self, queries: Queries, pulls: Pulls) -> Floats:
        """The history's length, the user's absence and pace, and how far one item stands out."""
        time, first, stop = queries.history.time, queries.first, queries.stop
        last, entries = time[stop - 1], pulls.start[1:] - pulls.start[:-1]
        # Rows with no time are taken to be of just now.
        days = np.maximum(self.catalogue.now - last, 0) * (last != 0) / DAY
        minutes = (last - time[np.maximum(stop - SPANS, first)]) / 60
        context = np.empty((_SIZES["context"], len(last)))
        context[:2] = np.log1p((stop - first, entries)) / 2
        context[2] = np.log1p(np.minimum(days, 1000)) / 3
        context[3] = np.sqrt(np.append(pulls.weight[:, 0], 0)[pulls.start[:-1]])
        context[4:] = np.log1p(np.minimum(minutes, 10**6)) / 5
        return context


def _log_counts(counts: Floats, is_new: Bools) -> Floats:
    """A new item stands with the modest ones, since a store may have had none to learn from."""
    known = counts[:, ~is_new]
    modest = np.quantile(known, 0.1, axis=1, keepdims=True, method="lower") if known.size else 0
    logs: Floats = np.log(np.where(is_new, modest, counts) + COUNT_FLOORS)
    return logs
