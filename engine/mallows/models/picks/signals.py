"""The numbers by which the network judges a candidate, given a history."""

from itertools import accumulate

import numpy as np

from mallows.models.picks.catalogue import Catalogue
from mallows.models.picks.habits import DAY, HABITS, habits
from mallows.models.picks.kinds import Kinds
from mallows.models.picks.pulls import VIEWS, Pulls, Queries
from mallows.models.picks.sequences import linked
from mallows.models.picks.terms import matches
from mallows.models.picks.traits import TRAITS
from mallows.models.picks.trends import tie_breaks
from mallows.models.picks.vectors import products
from mallows.numerics.arrays import Floats, Ints

_SIZES = VIEWS, 2 * VIEWS, VIEWS, VIEWS, HABITS, VIEWS, 8, 4, len(TRAITS), 2 * len(TRAITS), 7
_ENDS = list(accumulate(_SIZES))
TASTE, LINKS, WORDS, TAGS, OWN, NEARNESS, COUNTS, NOVELTY, SORT, GAPS, CONTEXT = map(
    slice, [0, *_ENDS], _ENDS
)
SIGNALS = _ENDS[-1]
ROOTED = slice(OWN.stop)
"""These are mostly near 0, and fit better as square roots."""
FIXED = slice(COUNTS.start, SORT.stop)
"""These are the same for every user."""
FEWEST_NEWCOMERS = 50
COUNT_FLOORS = np.array([[1], [0.3], [0.1], [0.05]], np.float32)


class Signals:
    def __init__(self, catalogue: Catalogue, kinds: Kinds, newcomers: int) -> None:
        self.catalogue, self.kinds = catalogue, kinds
        trends = catalogue.trends
        self.leverage = np.minimum(catalogue.taste.squares(), 0.9)
        untouched = trends.touched[0] == 0
        # Untouched items share what newcomers usually get, so a dormant catalogue takes no more.
        crowding = np.log(max(untouched.sum() / newcomers, 1))
        self.offsets = (tie_breaks(len(untouched)) - crowding * untouched).astype(np.float32)
        counts = [np.log(counts + COUNT_FLOORS) for counts in (trends.picked, trends.touched)]
        untied = catalogue.taste.row < 0
        novelty = untouched, untied, *catalogue.promise.T
        self._fixed = np.vstack((*counts, *novelty, catalogue.traits.T), dtype=np.float32)

    def of(self, queries: Queries, pulls: Pulls, candidates: Ints) -> Floats:
        """Indexed by signal, query and candidate."""
        catalogue = self.catalogue
        out = np.empty((SIGNALS, *candidates.shape), np.float32)
        products(catalogue.taste, pulls, candidates, False, out[TASTE])
        out[TASTE] *= 10 / (1 - self.leverage[candidates])
        np.maximum(out[TASTE], 0, out=out[TASTE])
        linked(catalogue.links, pulls, candidates, out[LINKS])
        out[LINKS] *= 10
        matches(catalogue.texts.words, pulls, candidates, out[WORDS])
        matches(catalogue.texts.tags, pulls, candidates, out[TAGS])
        out[OWN] = 0
        habits(queries, self.kinds, float(catalogue.now), candidates, out[OWN])
        np.sqrt(out[ROOTED], out=out[ROOTED])
        products(catalogue.places, pulls, candidates, True, out[NEARNESS])
        self._fixed.take(candidates, axis=1, out=out[FIXED], mode="wrap")
        gaps = out[GAPS].reshape(2, len(TRAITS), *candidates.shape)
        np.subtract(out[SORT], self._usual_traits(pulls)[:2, ..., None], out=gaps)
        np.abs(gaps, out=gaps)
        out[CONTEXT] = self._context(queries, pulls)[..., None]
        return out

    def _usual_traits(self, pulls: Pulls) -> Floats:
        """Indexed by view, trait and query."""
        parts = pulls.weight[:, :2, None] * self.catalogue.traits[pulls.item, None]
        sums = np.zeros((len(parts) + 1, *parts.shape[1:]))
        np.cumsum(parts, axis=0, out=sums[1:], dtype=np.float64)
        return np.diff(sums[pulls.start], axis=0).transpose(1, 2, 0).astype(np.float32)

    def _context(self, queries: Queries, pulls: Pulls) -> Floats:
        time, first, stop = queries.history.time, queries.first, queries.stop
        last = time[stop - 1]
        absence = np.where(last == 0, 0, np.maximum(self.catalogue.now - last, 0))
        spans = [last - time[np.maximum(stop - back, first)] for back in (2, 6, 30)]
        lengths = np.log1p([stop - first, np.diff(pulls.start)]) / 2
        days = np.log1p(np.minimum(absence / DAY, 1000)) / 3
        hours = np.log1p(np.minimum(np.array(spans) / 60, 10**6)) / 5
        newest = np.append(pulls.weight[:, 0], 0)[pulls.start[:-1]]
        return np.vstack((lengths, days, hours, np.sqrt(newest)))
