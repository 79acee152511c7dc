"""Ranked lists, and the other answers that a fit gives."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, WithJsonSchema, field_validator, model_validator

from mallows_service.schemas.fields import ID_SCHEMA, Id, Reply, Schema
from mallows_service.schemas.limits import (
    MAX_BATCH,
    MAX_FILTER,
    MAX_GROUP,
    MAX_OFFSET,
    MAX_PAGE,
    MAX_QUESTIONS,
)
from mallows_service.schemas.statements import AnonymousComparison, AnonymousRating

Source = Literal["posterior", "consensus", "popular"]
# No URL could hold that many, so the schema does not promise it.
Ids = Annotated[
    list[Id],
    Field(max_length=MAX_FILTER, fail_fast=True),
    WithJsonSchema({"type": "array", "items": ID_SCHEMA}),
]


class Filters(Schema):
    """Filters only remove entries from a list; they never reorder it."""

    model_config = ConfigDict(extra="ignore")  # as is usual for a URL's query

    n: int = Field(10, ge=1, le=MAX_PAGE)
    """The most entries to return."""
    tag: Ids = Field([])
    """Only items that have all of these tags."""
    exclude: Ids = Field([])
    """None of these items."""
    item: Ids | None = None
    """Only these items. An empty list, which a URL spells `item=`, allows none."""

    @field_validator("item", mode="before")
    @classmethod
    def _read_empty_list(cls, value: object) -> object:
        return [] if value == [""] else value


class AskOptions(Filters):
    n: int = Field(10, ge=1, le=MAX_QUESTIONS)
    """The most questions to return."""


class Page(Filters):
    offset: int = Field(0, ge=0, le=MAX_OFFSET)
    """Entries to skip."""
    top: int = Field(10, ge=1, le=10**9)
    """`p_top` is the probability of being among this many best."""


class RecommendOptions(Page):
    interest: float | None = Field(None, ge=0, le=1, allow_inf_nan=False)
    """The weight of "would they pick it up?" against "how would they rank it?". 0 is the pure
    CP ranking; the default suits the model."""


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

    model_config = ConfigDict(extra="forbid")


class RecommendRequest(Visitor, RecommendOptions):
    """A visitor's statements, which are stored nowhere, or a group of stored users."""

    model_config = ConfigDict(extra="forbid")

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
