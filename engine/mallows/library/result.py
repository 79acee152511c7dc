"""A finished fit, with the data that it was fitted to."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from mallows.data.labels import Label
from mallows.data.statements import KINDS, Statements
from mallows.errors import DataError, OptionError
from mallows.library.inputs import read_statements
from mallows.library.tables import as_list, read_long
from mallows.library.views import Labels, Ranking, User, allowed_items
from mallows.numerics.arrays import Array, Floats
from mallows.recommend import archive
from mallows.recommend.entries import Entry
from mallows.recommend.recommender import Recommender
from mallows.recommend.user import Person

_PAIR = ("winner", "loser")


class Fit:
    """Posterior draws, and the summaries and recommendations that follow from them."""

    def __init__(self, recommender: Recommender, statements: Statements) -> None:
        self.recommender, self._statements = recommender, statements
        self.model = recommender.model.name
        self.items, self.users = recommender.items, statements.users
        self.options, self.diagnostics = recommender.options, recommender.diagnostics

    def __repr__(self) -> str:
        counts, checks = self.recommender.counts, self.diagnostics
        return (
            f"<Fit of model {self.model}: {counts.assessors:,} users, {counts.items:,} items, "
            f"{'converged' if checks.converged else 'not converged'} "
            f"(R-hat {checks.max_rhat:.3f}, ESS {checks.min_ess:.0f})>"
        )

    @property
    def weights(self) -> list[float]:
        """Each cluster's share of the users. Clusters count from 0, the heaviest."""
        return [float(cluster.weight) for cluster in self.recommender.clusters]

    def cluster(self, index: int = 0) -> Ranking:
        """The posterior of one cluster's consensus ranking."""
        clusters = self.recommender.clusters
        if index not in range(len(clusters)):
            raise OptionError(f"this fit has clusters 0 to {len(clusters) - 1}, and not {index!r}")
        return Ranking(self.recommender, clusters[index].consensus)

    def consensus(self, n: int | None = None, *, cluster: int = 0, top: int = 10) -> list[Entry]:
        """A cluster's CP consensus: all of it, or the first `n` entries."""
        return self.cluster(cluster).ranking(n, top=top)

    def user(self, user: Label) -> User:
        """A user whose data were given to the fit."""
        return User(self.recommender, self._person(user))

    def new_user(
        self,
        *,
        ratings: Mapping[Label, float] | None = None,
        comparisons: Iterable[tuple[Label, Label]] | None = None,
        ranks: Mapping[Label, int] | None = None,
        top_list: Iterable[Label | None] | None = None,
        subset: Iterable[Label] | None = None,
    ) -> User:
        """Anybody, from what they say now, with no refit. Comparisons are (winner, loser)."""

        def own(said: Any) -> Any:
            return None if said is None else {"new": said}

        pairs = read_long([] if comparisons is None else comparisons, "comparisons", _PAIR)
        statements = read_statements(
            own(_by_item(ratings, "ratings")),
            {"user": ["new"] * len(pairs[0]), **dict(zip(_PAIR, pairs, strict=True))},
            own(_by_item(ranks, "ranks")),
            own(top_list),
            own(subset),
        )
        if statements.items and not self.recommender.mask(statements.items).any():
            raise DataError(
                f"none of this user's items, such as {statements.items[0]!r}, is in the fit, "
                f"whose items look like {self.items[0]!r}"
            )
        return User(self.recommender, self.recommender.person(statements, strict=True))

    def recommend(self, user: Label, n: int = 10, **choices: Any) -> list[Entry]:
        """Short for `fit.user(user).recommend(n, ...)`."""
        return self.user(user).recommend(n, **choices)

    def ranking(self, user: Label, n: int | None = None, **choices: Any) -> list[Entry]:
        """Short for `fit.user(user).ranking(n, ...)`."""
        return self.user(user).ranking(n, **choices)

    def memberships(self) -> dict[Label, list[float]]:
        """Every user's probability of belonging to each cluster."""
        return {user: self._person(user).memberships() for user in self.users}

    def group(
        self,
        users: Iterable[Label | User],
        n: int = 10,
        *,
        offset: int = 0,
        top: int = 10,
        interest: float | None = None,
        items: Labels = None,
        exclude: Labels = None,
    ) -> list[Entry]:
        """Picks for a group; `p_top` is the probability of being in every member's `top`."""
        members = [
            user.person if isinstance(user, User) else self._person(user)
            for user in dict.fromkeys(as_list(users, "users"))
        ]
        allowed = allowed_items(self.recommender, items, exclude)
        return self.recommender.group(members, n, offset, top, interest, allowed)

    def similar(self, item: Label, n: int = 10) -> list[tuple[Label, float]]:
        """Items that people assess together with this one, and how strongly."""
        self.recommender.require([item])
        return self.recommender.similar(item, n)

    def draws(self) -> dict[str, Array]:
        """`items`, and the model's arrays: for `mallows`, `alpha`, `weight` and `rho`."""
        return self.recommender.draws()

    def traces(self) -> dict[str, Floats]:
        """A few named series, (chain, draw), by which to judge the mixing."""
        return self.recommender.model.traces()

    def save(self, path: str | PathLike[str], *, users: bool = True) -> None:
        """Write the fit to a file; with `users=False`, without anything that a user said."""
        header, sections = self.recommender.parts()
        if users:
            header["statements"] = {"users": self.users, "items": self._statements.items}
            sections |= {kind: getattr(self._statements, kind)._asdict() for kind in KINDS}
        archive.write(Path(path), archive.pack(header, sections))

    def _person(self, user: Label) -> Person:
        if user not in self._user_index:
            like = f", whose users look like {self.users[0]!r}" if self.users else ""
            raise DataError(f"user {user!r} is not in the fit{like}; new_user() takes anybody")
        return self.recommender.person(self._statements.of_user(self._user_index[user]))

    @cached_property
    def _user_index(self) -> dict[Label, int]:
        return {label: position for position, label in enumerate(self.users)}


def load(path: str | PathLike[str]) -> Fit:
    """Read a saved fit. The file holds plain arrays and no pickles."""
    with archive.unpack(Path(path).read_bytes()) as (header, sections):
        labels = header.get("statements", {"users": [], "items": []})
        rows = {name: kind(**sections[name]) for name, kind in KINDS.items() if name in sections}
        return Fit(Recommender.from_parts(header, sections), Statements(**labels, **rows))


def _by_item(values: Any, what: str) -> dict[Label, Any] | None:
    try:
        return None if values is None else dict(values)
    except (TypeError, ValueError):
        raise DataError(f"one user's {what} must map each item to a number") from None
