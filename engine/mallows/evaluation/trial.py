"""A split, turned into the data to fit and the cases to answer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from mallows.data.content import Content
from mallows.data.labels import Label
from mallows.data.liking import Liking
from mallows.data.preferences.combine import combine
from mallows.data.preferences.entries import find_entries
from mallows.data.preferences.votes import allows_mistakes
from mallows.data.statements import Statements
from mallows.errors import DataError
from mallows.evaluation.cases import Case, Outcomes, open_pairs, replay
from mallows.evaluation.splits import DEFAULT_SHARE, SplitName, hold_out
from mallows.numerics.arrays import Bools, Ints
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions
from mallows.recommend.recommender import Recommender
from mallows.recommend.selection import choose_items

MOST_VOTERLESS = 2000
"""Held-out votes with no voter are a case each, up to this many."""


@dataclass(frozen=True)
class Trial:
    """Both parts keep all the labels. Of `options`, those that say what the data mean count."""

    whole: Statements
    held: list[Bools]
    """The held-out rows of each kind."""
    options: FitOptions
    is_replay: bool
    """Whether each held-out row is predicted from its user's earlier rows, held out or not."""

    @classmethod
    def of(
        cls, statements: Statements, how: SplitName, options: FitOptions, share: float | None = None
    ) -> "Trial":
        statements = statements.without_unmentioned_items()
        rng = np.random.default_rng(options.seed)
        held = hold_out(statements, how, share or DEFAULT_SHARE[how], rng)
        if np.concatenate(held).all() or not np.concatenate(held).any():
            raise DataError("there are too few statements to hold some out")
        return cls(statements, held, options, how == "future")

    @cached_property
    def training(self) -> Statements:
        return self.whole.where(~mark for mark in self.held)

    @cached_property
    def liking(self) -> Liking:
        return Liking.learn(self.whole, self.options.liked_from)

    @cached_property
    def mistakes(self) -> bool:
        return allows_mistakes(self.whole, self.options.mistakes)

    @cached_property
    def catalogue(self) -> Bools:
        """The items that the options' limits leave of all the data."""
        assessors = combine(self.whole, mistakes=self.mistakes).assessors()
        return choose_items(assessors, self.options, keep_unassessed=False)

    @cached_property
    def fitted(self) -> Bools:
        """As many of the items that are most assessed in training. A replay fits no later item."""
        assessors = combine(self.training, mistakes=self.mistakes).assessors()
        return choose_items(assessors, self._limited(self.options), not self.is_replay)

    @cached_property
    def index(self) -> dict[Label, int]:
        return {label: at for at, label in enumerate(self.whole.items)}

    def fit(
        self, options: FitOptions, runtime: Runtime, contents: Mapping[Label, Content] | None = None
    ) -> Recommender:
        """A fit of the training part, to which later items are added as the service adds them."""
        contents, unassessed = contents or {}, not self.is_replay
        fit = Recommender.fit(
            self.training, self._limited(options), runtime, contents, keep_unassessed=unassessed
        )
        later = list(compress(self.whole.items, self.catalogue & ~self.fitted))
        if self.is_replay:  # or else being new would give away that an item is going to be picked
            later += [item for item in contents if item not in self.index]
        return fit.updated({item: contents.get(item, Content()) for item in later})

    def cases(self, max_users: int | None = None, max_picks: int | None = None) -> list[Case]:
        """For a sample of the users and, in a replay, a sample of their rows."""
        rng, held_out = np.random.default_rng(self.options.seed), self.whole.where(self.held)
        outcomes, held = (
            Outcomes.of(part, self.liking, self.mistakes, self.options.goal)
            for part in (self.whole, held_out)
        )
        users = np.sort(rng.permutation(np.unique(held.user))[:max_users])
        rows = np.flatnonzero(self._are_asked(outcomes, held) & np.isin(outcomes.user, users))
        cases = []
        if self.is_replay:
            rows = rng.permutation(rows[outcomes.follows_another[rows]])[:max_picks]
            cases, rows = list(replay(self.whole, outcomes, np.sort(rows))), rows[:0]
        rows_of = np.split(rows, np.searchsorted(outcomes.user[rows], users[1:]))
        pairs_of, voters = self._pairs(held_out, users, rng), set(held_out.comparisons.user)
        for user, own, pairs in zip(users.tolist(), rows_of, pairs_of, strict=False):
            if len(own) or len(pairs):
                case = outcomes.case(user, self.training.of_user(user), own)
                cases.append(case._replace(pairs=pairs, are_votes=self.mistakes and user in voters))
        cases += self._voterless(held_out, rng)
        if not cases:
            raise DataError("there are too few statements to hold out any that can be predicted")
        return cases

    def _limited(self, options: FitOptions) -> FitOptions:
        most = None if self.catalogue.all() else int(self.catalogue.sum())
        changes = {"min_item_ratings": 1, "max_items": most, "mistakes": self.mistakes}
        return options.model_copy(update=changes)

    def _are_asked(self, outcomes: Outcomes, held: Outcomes) -> Bools:
        """Which outcomes are held out, and of an item that the user did not assess in training."""
        known = combine(self.training, mistakes=self.mistakes).table
        first = np.full(len(self.whole.users), np.inf)
        np.minimum.at(first, held.user, held.time)
        keys = [rows.user * np.int64(known.n_items) + rows.item for rows in (outcomes, held)]
        asked: Bools = np.isin(keys[0], keys[1]) & (outcomes.time >= first[outcomes.user])
        asked &= find_entries(known, outcomes.user, outcomes.item) < 0
        asked &= outcomes.is_pick | outcomes.is_liked | outcomes.is_disliked
        return asked & self.catalogue[outcomes.item]

    def _pairs(self, held_out: Statements, users: Ints, rng: np.random.Generator) -> Iterator[Ints]:
        """Each user's pairs among the fitted items, which are cut as a fit cuts them."""
        items = np.flatnonzero(self.fitted)
        index = np.where(self.fitted, np.cumsum(self.fitted) - 1, -1).astype(np.int32)
        held, known = (
            combine(part, mistakes=self.mistakes).preferences(index, len(items))
            for part in (held_out, self.training)
        )
        for user in users[:, None]:
            yield items[open_pairs(held.select(user), known.select(user), rng)]

    def _voterless(self, held_out: Statements, rng: np.random.Generator) -> list[Case]:
        votes = held_out.comparisons
        pairs = np.stack((votes.winner, votes.loser), axis=1)[held_out.voterless & ~votes.tie]
        pairs = rng.permutation(pairs[self.fitted[pairs].all(axis=1)])[:MOST_VOTERLESS]
        nobody = Statements([], [])
        return [
            Case(-1 - at, nobody, pairs=pair[None], are_votes=True) for at, pair in enumerate(pairs)
        ]
