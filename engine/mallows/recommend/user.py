"""Everything that a fit can say about one user, from their statements as they are now."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from mallows.data.labels import Label
from mallows.data.preferences.combine import combine
from mallows.data.statements import Statements
from mallows.errors import DataError
from mallows.models.interface import RankPosterior
from mallows.numerics.arrays import Bools, Floats
from mallows.recommend.cp_ranking import CPRanking
from mallows.recommend.entries import Entry, check_page, describe
from mallows.recommend.questions import Question, choose_questions

if TYPE_CHECKING:
    from mallows.recommend.recommender import Recommender


class Person:
    """`allowed` masks over the fit's items only remove entries from a list; they never reorder."""

    def __init__(self, recommender: "Recommender", statements: Statements, strict: bool) -> None:
        if len(statements.users) > 1:
            raise DataError(f"expected one user's data, and got {len(statements.users)} users'")
        if not statements.users:
            statements = Statements([""], [])
        self._recommender = recommender
        self._posterior: RankPosterior | None = None
        n_items, index = len(recommender.items), recommender.locate(statements.items)
        self.preferences = combine(statements, strict=strict).preferences(index, n_items)
        # From the statements, since a list with known ranks sets the user's ratings aside.
        self.unassessed: Bools = np.ones(n_items, np.bool_)
        assessed = index[statements.mentioned()]
        self.unassessed[assessed[assessed >= 0]] = False

    @property
    def posterior(self) -> RankPosterior:
        # Before Python 3.12, functools.cached_property would make all users share one lock.
        if self._posterior is None:
            self._posterior = self._recommender.model.user(self.preferences)
        return self._posterior

    def log_interest(self) -> Floats:
        return np.log(self._recommender.interest.scores(self.preferences))

    def source(self, interest: float | None = None) -> Literal["posterior", "consensus"]:
        """`consensus` if nothing that this user said bears on the list."""
        if not len(self.preferences.item):
            return "consensus"
        fit = self._recommender
        # Interest and the personal model also learn from which items were assessed at all.
        choices_count = fit.interest_weight(interest) > 0 or fit.model.name == "personal"
        return "posterior" if choices_count or self.preferences.informative[0] else "consensus"

    def recommend(
        self,
        n: int = 10,
        offset: int = 0,
        top: int = 10,
        interest: float | None = None,
        allowed: Bools | None = None,
    ) -> list[Entry]:
        """The user's CP ranking, weighted by interest, without the items that they assessed."""
        check_page(n, offset, top)
        fit = self._recommender
        weight = fit.interest_weight(interest)
        order = CPRanking(self.posterior, self.log_interest() if weight else None, weight)
        wanted = self.unassessed if allowed is None else self.unassessed & allowed
        items = order.page(wanted, n, offset)
        because = fit.interest.because(self.preferences, items) if weight and len(items) else None
        return describe(self.posterior, fit.items, items, offset, top, self.unassessed, because)

    def ranking(
        self, n: int = 10, offset: int = 0, top: int = 10, allowed: Bools | None = None
    ) -> list[Entry]:
        """The user's pure CP ranking, with the items that they assessed left in."""
        return self._recommender.cp_list(self.posterior, n, offset, top, allowed)

    def compare(self, a: Label, b: Label) -> float:
        """The probability that this user ranks `a` above `b`."""
        return self._recommender.probability_above(self.posterior, a, b)

    def memberships(self) -> list[float]:
        """The probability that this user belongs to each cluster, the heaviest first."""
        return [float(share) for share in self._recommender.model.memberships(self.preferences)]

    def ask(self, n: int = 10, allowed: Bools | None = None) -> list[Question]:
        """The comparisons whose answers would teach the most, of items that the user may know."""
        check_page(n)
        labels, assessors = self._recommender.items, self._recommender.assessors
        pairs = choose_questions(
            self.posterior, self.log_interest(), assessors, self.unassessed, n, allowed
        )
        return [Question(labels[a], labels[b], float(self.posterior.above(a, b))) for a, b in pairs]
