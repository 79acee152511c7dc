"""One ranking's posterior, be it a consensus or a user's, in the caller's own labels."""

from collections.abc import Iterable

import numpy as np

from mallows.data.labels import Label
from mallows.errors import OptionError
from mallows.library.tables import as_list
from mallows.models.interface import RankPosterior
from mallows.numerics.arrays import Bools, Floats
from mallows.recommend.entries import INTERVAL_MASS, Entry, check_page
from mallows.recommend.questions import Question
from mallows.recommend.recommender import Recommender
from mallows.recommend.user import Person

Labels = Iterable[Label] | None


class Ranking:
    """What the posterior says about one ranking of all the fit's items."""

    def __init__(self, recommender: Recommender, posterior: RankPosterior) -> None:
        self._recommender, self._posterior = recommender, posterior
        self._labels, self._all = recommender.items, np.arange(len(recommender.items))

    def ranking(
        self, n: int | None = None, *, offset: int = 0, top: int = 10, items: Labels = None
    ) -> list[Entry]:
        """The CP ranking: all of it, or `n` entries, or just where it puts these `items`."""
        n = len(self._labels) if n is None else n
        allowed = allowed_items(self._recommender, items)
        return self._recommender.cp_list(self._posterior, n, offset, top, allowed)

    def mean_ranks(self) -> dict[Label, float]:
        return dict(zip(self._labels, self._posterior.mean_rank.tolist(), strict=True))

    def p_top(self, k: int) -> dict[Label, float]:
        """Each item's probability of a rank from 1 to k."""
        check_page(0, top=k)
        chances = self._posterior.top_probability(self._all, min(k, len(self._all)))
        return dict(zip(self._labels, chances.tolist(), strict=True))

    def intervals(self, mass: float = INTERVAL_MASS) -> dict[Label, tuple[int, int]]:
        """Each item's central credible interval, as its best and worst rank."""
        if not 0 < mass < 1:
            raise OptionError(f"mass must lie between 0 and 1, not {mass!r}")
        ends = self._posterior.interval(self._all, mass).tolist()
        return dict(zip(self._labels, map(tuple, ends), strict=True))

    def rank_probabilities(self, items: Labels = None, ranks: int | None = None) -> Floats:
        """P(rank = k), a row for each item and a column for each k up to `ranks`."""
        rows = self._all if items is None else self._recommender.require(as_list(items, "items"))
        at_most = np.exp(self._posterior.log_at_most(rows, self._all[:ranks] + 1))
        return np.diff(at_most, axis=1, prepend=0)

    def compare(self, a: Label, b: Label) -> float:
        """The probability that `a` is ranked above `b`."""
        return self._recommender.probability_above(self._posterior, a, b)


class User(Ranking):
    """One user's ranking, and what to recommend to them or ask them."""

    def __init__(self, recommender: Recommender, person: Person) -> None:
        super().__init__(recommender, person.posterior)
        self.person = person

    def recommend(
        self,
        n: int = 10,
        *,
        offset: int = 0,
        top: int = 10,
        interest: float | None = None,
        items: Labels = None,
        exclude: Labels = None,
    ) -> list[Entry]:
        """The best items that the user has not assessed. `interest=0` is the pure CP ranking."""
        allowed = allowed_items(self._recommender, items, exclude)
        return self.person.recommend(n, offset, top, interest, allowed)

    def memberships(self) -> list[float]:
        """The probability of belonging to each cluster, the heaviest first."""
        return self.person.memberships()

    def ask(self, n: int = 10, *, items: Labels = None, exclude: Labels = None) -> list[Question]:
        """The comparisons whose answers would teach the most about this user."""
        return self.person.ask(n, allowed_items(self._recommender, items, exclude))


def allowed_items(recommender: Recommender, items: Labels, exclude: Labels = None) -> Bools | None:
    allowed = None if items is None else recommender.mask(as_list(items, "items"))
    if exclude is None:
        return allowed
    others = ~recommender.mask(as_list(exclude, "exclude"))
    return others if allowed is None else allowed & others
