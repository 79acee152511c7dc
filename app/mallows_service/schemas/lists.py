"""Ranked lists, and the other answers that a fit gives."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from mallows_service.schemas.fields import Id, Reply, Schema
from mallows_service.schemas.limits import MAX_BATCH, MAX_GROUP
from mallows_service.schemas.list_options import AskOptions, RecommendOptions
from mallows_service.schemas.statements import AnonymousComparison, AnonymousEvent, AnonymousRating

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
    events: list[AnonymousEvent] = Field([], max_length=MAX_BATCH, fail_fast=True)

    @property
    def longest(self) -> int:
        """The number of rows of the kind that has most."""
        return max(len(self.ratings), len(self.comparisons), len(self.events))


class AskRequest(Visitor, AskOptions):
    """A visitor's statements, which are stored nowhere."""


class RecommendRequest(Visitor, RecommendOptions):
    """A visitor's statements, which are stored nowhere; or a stored user, or both; or a group."""

    users: list[Id] = Field([], min_length=1, max_length=MAX_GROUP, fail_fast=True)
    """One user, to whose statements those of the request are added, as for a cart. Or a group, for
    which `p_top` is the probability that the item is in every member's top."""

    @model_validator(mode="after")
    def _refuse_statements_of_a_group(self) -> Self:
        if self.longest and len(set(self.users)) > 1:
            raise ValueError("ratings, comparisons and events go with one user, not with a group")
        return self


class Described(Reply):
    item: str
    title: str | None
    tags: list[str]
    attributes: dict[str, Any]


class ListedItem(Described):
    rank: int
    """The place in this list, from 1."""
    p_pick: float | None = None
    """The probability that this is the next item that the user picks."""
    p_like: float | None = None
    """The probability that they would like it; null where the data say nothing of liking."""
    score: float | None = None
    """What orders the list, so it never rises down it; null in a CP ranking."""
    p_top: float | None = None
    """The probability of being among the `top` best: of the items that the user has not assessed
    in recommendations, and of all items elsewhere. Null if the data hold no order."""
    mean_rank: float | None = None
    """The expected rank among all the fit's items."""
    rank_interval: tuple[int, int] | None = None
    """The central 90% of that rank."""
    because: list[str] = Field([])
    """The user's own items that raised this one."""
    in_fit: bool = False
    """False for an item that is newer than the fit or below its cut-off, whose posterior fields
    are null. New items are placed by title and tags; the others fill a list that runs short."""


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


class Estimate(Reply):
    mean: float
    interval: tuple[float, float]
    """The central 90%."""


class Cluster(Reply):
    weight: float
    alpha: Estimate | None = None
    """How closely its members agree with its consensus; null under the personal model, and if
    the data hold no order."""
    items: list[ListedItem]


class Consensus(Answer):
    clusters: list[Cluster]
    """The heaviest first; none before the first fit."""
    mistake_rate: Estimate | None = None
    """The share of comparisons that are mistakes, if the fit allowed for them."""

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
    """That the user will prefer a; null before the first fit, and if the data hold no order."""


class Questions(Answer):
    user: str | None
    questions: list[Question]
    """The most informative first."""


class SimilarItem(Described):
    rank: int
    score: float
    """How alike the two items are, in who picks them and in their titles and tags."""


class Similar(Answer):
    item: str
    items: list[SimilarItem]


class TrendingItem(Described):
    rank: int
    score: float
    """Its share of what is being picked, to which one person alone adds next to nothing."""


class Trending(Answer):
    items: list[TrendingItem]


class Preference(Reply):
    winner: str
    loser: str


class Votes(Reply):
    a: str
    b: str
    for_a: int
    for_b: int
    ties: int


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


class Preferences(Answer):
    user: str
    preferences: list[Preference]
    total: int
    overruled: list[Overruled]
    """Stored statements that do not count, the newest first. `n` and `offset` page these too."""
    total_overruled: int
    votes: list[Votes] = Field([])
    """The comparisons of each pair, if the fit allows for mistakes. They then imply no preference,
    and none is overruled."""
    total_votes: int = 0
