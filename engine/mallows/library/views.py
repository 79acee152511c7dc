"""One ranking's posterior, be it a consensus or a user's, in the caller's own labels."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Unpack

import numpy as np

from mallows.data.labels import Label
from mallows.errors import OptionError
from mallows.library.filters import Catalogue, Filters
from mallows.library.tables import as_list
from mallows.models.interface import Cluster, RankPosterior
from mallows.numerics.arrays import Floats, Ints
from mallows.recommend.entries import INTERVAL_MASS, Entry, check_page
from mallows.recommend.questions import Question, best_known
from mallows.recommend.rankings import probability_above, ranked_entries
from mallows.recommend.recommender import Recommender
from mallows.recommend.user import User

Labels = Iterable[Label] | None


class RankingView(ABC):
    """What the posterior says about one ranking of all the fit's items."""

    def __init__(self, recommender: Recommender, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._recommender, self._labels = recommender, recommender.items[: recommender.n_fitted]
        self._all = np.arange(recommender.n_fitted)

    @property
    @abstractmethod
    def _posterior(self) -> RankPosterior: ...

    def ranking(
        self, n: int | None = None, *, offset: int = 0, top: int = 10, **filters: Unpack[Filters]
    ) -> list[Entry]:
        """The CP ranking: all of it, or `n` entries, or just those that pass the filters."""
        n = len(self._labels) if n is None else n
        page = n, offset, top, *self._catalogue.rules(filters)
        return ranked_entries(self._recommender, self._posterior, *page, p_like=self._p_like)

    def _p_like(self, items: Ints) -> Floats | None:
        return None

    def mean_ranks(self) -> dict[Label, float]:
        return dict(
            zip(self._labels, self._posterior.mean_rank_of(self._all).tolist(), strict=True)
        )

    def p_top(self, k: int) -> dict[Label, float]:
        """Each item's probability of a rank from 1 to k."""
        check_page(0, top=k)
        chances = self._posterior.top_probability(self._all, min(k, len(self._all)))
        return dict(zip(self._labels, chances.tolist(), strict=True))

    def intervals(self, mass: float = INTERVAL_MASS) -> dict[Label, tuple[int, int]]:
        """Each item's central credible interval, as its best and worst rank."""
        if not isinstance(mass, Real) or not 0 < mass < 1:
            raise OptionError(f"mass must lie between 0 and 1, not {mass!r}")
        ends = self._posterior.interval(self._all, mass).tolist()
        return dict(zip(self._labels, map(tuple, ends), strict=True))

    def rank_probabilities(self, items: Labels = None, ranks: int | None = None) -> Floats:
        """P(rank = k), a row for each item and a column for each k up to `ranks`."""
        if ranks is not None and (not isinstance(ranks, Integral) or ranks < 1):
            raise OptionError(f"ranks must be how many ranks to give, from 1 up, not {ranks!r}")
        rows = self._all if items is None else self._recommender.require(as_list(items, "items"))
        at_most = np.exp(self._posterior.log_at_most(rows, self._all[:ranks] + 1))
        return np.diff(at_most, axis=1, prepend=0)

    def compare(self, a: Label, b: Label) -> float:
        """The probability that `a` is ranked above `b`."""
        return probability_above(self._recommender, self._posterior, a, b)


class ClusterView(RankingView):
    """A cluster's consensus, with its `weight` and, in the Mallows model, its `alpha`."""

    def __init__(self, recommender: Recommender, catalogue: Catalogue, cluster: Cluster) -> None:
        super().__init__(recommender, catalogue)
        self.weight, self._consensus, self.alpha = cluster

    @property
    def _posterior(self) -> RankPosterior:
        return self._consensus


class UserView(RankingView):
    """One user's ranking, and what to recommend to them or ask them."""

    def __init__(self, recommender: Recommender, catalogue: Catalogue, user: User) -> None:
        super().__init__(recommender, catalogue)
        self.user = user

    @property
    def _posterior(self) -> RankPosterior:
        return self.user.posterior

    def _p_like(self, items: Ints) -> Floats | None:
        return self.user.p_like(items)

    def recommend(
        self,
        n: int = 10,
        *,
        offset: int = 0,
        top: int = 10,
        interest: float | None = None,
        repeats: bool | None = None,
        variety: float = 0.0,
        **filters: Unpack[Filters],
    ) -> list[Entry]:
        """The best items that the user has not assessed. `interest=0` is the CP ranking."""
        allowed, families = self._catalogue.rules(filters)
        return self.user.recommend(n, offset, top, interest, allowed, repeats, variety, families)

    def p_like(self) -> dict[Label, float] | None:
        """Each item's probability of being liked; None if the data say nothing of liking."""
        chances = self.user.p_like(self._all)
        return None if chances is None else dict(zip(self._labels, chances.tolist(), strict=True))

    def memberships(self) -> list[float]:
        """The probability of belonging to each cluster, the heaviest first."""
        return self.user.memberships()

    def ask(self, n: int = 10, **filters: Unpack[Filters]) -> list[Question]:
        """The comparisons whose answers would teach the most about this user."""
        rules = self._catalogue.rules(filters)
        return self.user.ask(n, best_known(self._recommender.assessors, *rules))
