"""A finished fit, with the data that it was fitted to."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from mallows.data.content import Content
from mallows.data.kinds import NO_VOTER
from mallows.data.labels import Label
from mallows.data.statements import Statements
from mallows.errors import DataError, OptionError
from mallows.library.filters import Catalogue, Filters
from mallows.library.inputs import Item, read_items, read_one_user
from mallows.library.tables import as_list
from mallows.library.views import ClusterView, UserView
from mallows.models.interface import Estimate
from mallows.models.picks import Accuracy
from mallows.numerics.arrays import Array, Floats
from mallows.recommend import archive, stored_form
from mallows.recommend.entries import Entry
from mallows.recommend.recommender import Recommender
from mallows.recommend.user import User


class Fit:
    """Posterior draws, and the summaries and recommendations that follow from them."""

    def __init__(
        self, recommender: Recommender, statements: Statements, described: Mapping[Label, Item]
    ) -> None:
        self.recommender, self._statements = recommender, statements
        self._catalogue = Catalogue(recommender, described)
        self.model, self.items = recommender.model.name, recommender.items
        self.users = [user for user in statements.users if user != NO_VOTER]
        self.options, self.diagnostics = recommender.options, recommender.diagnostics

    def __repr__(self) -> str:
        counts, checks = self.recommender.counts, self.diagnostics
        state = "no order in the data"
        if self.recommender.has_order:
            state = "converged" if checks.converged else "not converged"
            state += f" (R-hat {checks.max_rhat:.3f}, ESS {checks.min_ess:.0f})"
        if counts.overruled:
            state += f", {counts.overruled:,} statements overruled"
        return (
            f"<Fit of model {self.model}: {counts.assessors:,} users, {counts.items:,} items, "
            f"{state}>"
        )

    @property
    def accuracy(self) -> Accuracy | None:
        """How often the pick model's top 10 held the newest picks, beside trending."""
        return self.recommender.picks.accuracy

    @property
    def overruled(self) -> int:
        """How many statements did not count, because newer ones contradict them."""
        return self.recommender.counts.overruled

    @property
    def mistake_rate(self) -> Estimate | None:
        """The share of comparisons that are mistakes, if the fit allowed for them."""
        return self.recommender.model.mistake_rate

    @property
    def weights(self) -> list[float]:
        """Each cluster's share of the users. Clusters count from 0, the heaviest."""
        return [float(cluster.weight) for cluster in self.recommender.clusters]

    def cluster(self, index: int = 0) -> ClusterView:
        """The posterior of one cluster's consensus ranking."""
        clusters = self.recommender.clusters
        if index not in range(len(clusters)):
            raise OptionError(f"this fit has clusters 0 to {len(clusters) - 1}, and not {index!r}")
        return ClusterView(self.recommender, self._catalogue, clusters[index])

    def consensus(self, n: int | None = None, *, cluster: int = 0, top: int = 10) -> list[Entry]:
        """A cluster's CP consensus: all of it, or the first `n` entries."""
        return self.cluster(cluster).ranking(n, top=top)

    def user(self, user: Label) -> UserView:
        """A user whose data were given to the fit."""
        return UserView(self.recommender, self._catalogue, self._stored_user(user))

    def new_user(
        self,
        *,
        ratings: Mapping[Label, float] | None = None,
        comparisons: Iterable[tuple[Label, Label]] | None = None,
        ranks: Mapping[Label, int] | None = None,
        top_list: Iterable[Label | None] | None = None,
        subset: Iterable[Label] | None = None,
        events: Any = None,
    ) -> UserView:
        """Anybody, from what they say now, with no refit.

        Comparisons are (winner, loser). Events are items, or rows of (item, type, time).
        """
        statements = read_one_user(ratings, comparisons, ranks, top_list, subset, events)
        if statements.items and not self.recommender.mask(statements.items).any():
            raise DataError(
                f"none of this user's items, such as {statements.items[0]!r}, is in the fit, "
                f"whose items look like {self.items[0]!r}"
            )
        return UserView(self.recommender, self._catalogue, self.recommender.user(statements))

    def recommend(self, user: Label, n: int = 10, **choices: Any) -> list[Entry]:
        """Short for `fit.user(user).recommend(n, ...)`."""
        return self.user(user).recommend(n, **choices)

    def ranking(self, user: Label, n: int | None = None, **choices: Any) -> list[Entry]:
        """Short for `fit.user(user).ranking(n, ...)`."""
        return self.user(user).ranking(n, **choices)

    def memberships(self) -> dict[Label, list[float]]:
        """Every user's probability of belonging to each cluster."""
        return {user: self._stored_user(user).memberships() for user in self.users}

    def group(
        self,
        users: Iterable[Label | UserView],
        n: int = 10,
        *,
        offset: int = 0,
        top: int = 10,
        interest: float | None = None,
        repeats: bool | None = None,
        variety: float = 0.0,
        **filters: Unpack[Filters],
    ) -> list[Entry]:
        """Picks for a group; `p_top` is the probability of being in every member's `top`."""
        members = [
            user.user if isinstance(user, UserView) else self._stored_user(user)
            for user in dict.fromkeys(as_list(users, "users"))
        ]
        allowed, families = self._catalogue.rules(filters)
        group = self.recommender.group(members)
        return group.recommend(n, offset, top, interest, allowed, repeats, variety, families)

    def trending(
        self, n: int = 10, *, offset: int = 0, variety: float = 0.0, **filters: Unpack[Filters]
    ) -> list[Entry]:
        """What was picked most at the end of the data."""
        return self.recommender.trending(n, offset, *self._catalogue.rules(filters), variety)

    def similar(
        self, item: Label, n: int = 10, *, variety: float = 0.0, **filters: Unpack[Filters]
    ) -> list[tuple[Label, float]]:
        """Items that people pick together with this one, or that read alike, and how strongly."""
        if item not in self.recommender.index:
            raise DataError(f"item {item!r} is not in the fit")
        return self.recommender.similar(item, n, *self._catalogue.rules(filters), variety)

    def with_items(self, items: Any) -> "Fit":
        """A copy whose lists also hold these new items, placed by their titles and tags."""
        new = read_items(items)
        recommender = self.recommender.updated({label: item.content for label, item in new.items()})
        return Fit(recommender, self._statements, {**self._catalogue.described, **new})

    def draws(self) -> dict[str, Array]:
        """`items`, and the model's arrays: for `mallows`, `alpha`, `weight` and `rho`."""
        return self.recommender.draws()

    def traces(self) -> dict[str, Floats]:
        """A few named series, (chain, draw), by which to judge the mixing."""
        return self.recommender.model.traces()

    def save(self, path: str | PathLike[str], *, users: bool = True) -> None:
        """Write the fit to a file; with `users=False`, without anything that a user said."""
        header, sections = stored_form.to_parts(self.recommender)
        header["described"] = [
            [label, *item.content, item.attributes]
            for label, item in self._catalogue.described.items()
        ]
        if users:
            header["statements"], rows = self._statements.parts()
            sections |= rows
        archive.write(Path(path), archive.pack(header, sections))

    def _stored_user(self, user: Label) -> User:
        if user not in self._user_index:
            like = f", whose users look like {self.users[0]!r}" if self.users else ""
            raise DataError(f"user {user!r} is not in the fit{like}; new_user() takes anybody")
        return self.recommender.user(self._statements.of_user(self._user_index[user]))

    @cached_property
    def _user_index(self) -> dict[Label, int]:
        return {label: position for position, label in enumerate(self._statements.users)}


def load(path: str | PathLike[str]) -> Fit:
    """Read a saved fit. The file holds plain arrays and no pickles."""
    with archive.unpack(Path(path).read_bytes()) as (header, sections):
        described = {
            label: Item(Content(title, tags), attributes)
            for label, title, tags, attributes in header.get("described", [])
        }
        statements = Statements.from_parts(header.get("statements", {}), sections)
        fit = stored_form.from_parts(Recommender, header, sections)
        return Fit(fit, statements, described)
