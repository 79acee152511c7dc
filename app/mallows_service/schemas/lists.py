"""Ranked lists, and the other answers that a fit gives."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from mallows_service.schemas.fields import Id, Reply, Schema
from mallows_service.schemas.limits import MAX_BATCH, MAX_GROUP
from mallows_service.schemas.list_options import AskOptions, RecommendOptions
from mallows_service.schemas.statements import AnonymousComparison, AnonymousRating

Source = Literal["posterior", "consensus", "popular"]


class Visitor(Schema):
    """What an anonymous visitor says, which is stored nowhere."""

    ratings: list[AnonymousRating] = Field(
        [],
        max_length=MAX_BATCH,
        fail_fast=True,
        examples=[[{"item": "858", "rating": 5}, {"item": "1", "rating": 2}]],
    )
    comparisons: list[AnonymousComparison] = Field([], max_length=MAX_BATCH, fail_fast=True)


class AskRequest(Visitor, AskOptions):
    """A visitor's statements, which are stored nowhere."""


class RecommendRequest(Visitor, RecommendOptions):
    """A visitor's statements, which are stored nowhere, or a group of stored users."""

    users: list[Id] = Field([], min_length=1, max_length=MAX_GROUP, fail_fast=True)
    """For a group, `p_top` is the probability that the item is in every member's top."""

    @model_validator(mode="after")
    def _refuse_both(self) -> Self:
        if self.users and (self.ratings or self.comparisons):
            raise ValueError("give either users, or ratings and comparisons")
        return self


class Described(Reply):
    item: str
    title: str | None
    tags: list[str]
    attributes: dict[str, Any]


class ListedItem(Described):
    rank: int
    """The place in this list, from 1."""
    p_top: float | None = None
    """The probability of being among the `top` best: of the items that the user has not assessed
    in recommendations, and of all items elsewhere."""
    mean_rank: float | None = None
    """The expected rank among all the fit's items."""
    rank_interval: tuple[int, int] | None = None
    """The central 90% of that rank."""
    because: list[str] = Field([])
    """Items that the user assessed and that led to this one."""
    in_fit: bool = False
    """False for an item that is newer than the fit or below its cut-off. Such items fill a list
    that would run short, and their posterior fields are null."""


class Answer(Reply):
    fit: int | None
    """The fit that answered, or null if there is none yet."""

    def described(self) -> Sequence[Described]:
        """The entries that carry an item's attributes."""
        return getattr(self, "items", ())


class Recommendations(Answer):
    user: str | None
    source: Source
    """`consensus` if nothing usable is known of the user; `popular` if there is no fit yet."""
    items: list[ListedItem]


class UserRanking(Recommendations):
    memberships: list[float] = Field([])
    """The probability that the user belongs to each cluster of /consensus."""


class Cluster(Reply):
    weight: float
    items: list[ListedItem]


class Consensus(Answer):
    clusters: list[Cluster]
    """The heaviest first; none before the first fit."""

    def described(self) -> Sequence[Described]:
        return [entry for cluster in self.clusters for entry in cluster.items]


class Probability(Answer):
    user: str
    a: str
    b: str
    probability: float | None
    """That the user ranks a above b; null unless both are in the fit."""


class Question(Reply):
    a: str
    b: str
    a_title: str | None
    b_title: str | None
    probability: float | None
    """That the user will prefer a; null before the first fit."""


class Questions(Answer):
    user: str | None
    questions: list[Question]
    """The most informative first."""


class SimilarItem(Described):
    rank: int
    score: float
    """How much an interest in the given item raises the interest in this one."""


class Similar(Answer):
    item: str
    items: list[SimilarItem]


class Preference(Reply):
    winner: str
    loser: str


class Overruled(Reply):
    kind: Literal["rating", "comparison", "ranking"]
    item: str | None = None
    rating: float | None = None
    place: int | None = None
    winner: str | None = None
    loser: str | None = None
    timestamp: datetime
    reason: Literal["cycle", "known_ranks"]
    """`cycle`: newer statements contradict it. `known_ranks`: a top list stands in for it."""


class Preferences(Reply):
    user: str
    preferences: list[Preference]
    total: int
    overruled: list[Overruled]
    """Stored statements that do not count, the newest first. `n` and `offset` page these too."""
    total_overruled: int
