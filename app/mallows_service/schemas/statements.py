"""What users say: ratings, comparisons and rankings."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import ConfigDict, Field, StrictBool, model_validator

from mallows_service.schemas.fields import Id, Reply, Schema, Score, TextId, Timestamp
from mallows_service.schemas.limits import MAX_BATCH, MAX_OFFSET, MAX_PAGE, MAX_RANKING_LENGTH


class AnonymousRating(Schema):
    user: Id | None = None
    """Ignored here, so that rows meant for /ratings can be sent as they are."""
    item: Id
    rating: Score
    """On any finite scale; higher is better."""
    timestamp: Timestamp | None = None
    """By default, now."""


class NewRating(AnonymousRating):
    user: Id


class AnonymousComparison(Schema):
    user: Id | None = None
    """Ignored here, so that rows meant for /comparisons can be sent as they are."""
    winner: Id
    loser: Id
    timestamp: Timestamp | None = None
    """By default, now."""

    @model_validator(mode="after")
    def _refuse_one_item(self) -> Self:
        if self.winner == self.loser:
            raise ValueError("the winner and the loser are the same item")
        return self


class NewComparison(AnonymousComparison):
    user: Id


class NewRanking(Schema):
    user: Id
    items: list[Id | None] = Field(min_length=1, max_length=MAX_RANKING_LENGTH, fail_fast=True)
    """The best first."""
    top: StrictBool = False
    """If true, places in the list are ranks in the whole catalogue, `null` marks a place that is
    not known, and the list stands in for the user's other statements. If not, only order counts."""
    timestamp: Timestamp | None = None
    """By default, now."""

    @model_validator(mode="after")
    def _check_places(self) -> Self:
        seen: set[str] = set()
        for item in self.items:
            if item is None:
                if not self.top:
                    raise ValueError("null marks an unknown rank, so it needs top=true")
            elif item in seen:
                raise ValueError(f"item {item!r} is listed twice")
            else:
                seen.add(item)
        if not seen:
            raise ValueError("the list names no item")
        return self


ROWS = Field(max_length=MAX_BATCH, fail_fast=True)


class NewRatings(Schema):
    ratings: Annotated[list[NewRating], ROWS] = Field(
        examples=[[{"user": "10", "item": "858", "rating": 4.5}]]
    )


class NewComparisons(Schema):
    comparisons: Annotated[list[NewComparison], ROWS] = Field(
        examples=[[{"user": "10", "winner": "858", "loser": "318"}]]
    )


class NewRankings(Schema):
    rankings: Annotated[list[NewRanking], ROWS] = Field(
        examples=[[{"user": "10", "items": ["858", "318", "50"], "top": True}]]
    )


class Stored(Reply):
    received: int
    stored: int
    """Rows that were new or changed. The rest repeat stored ones, or are older than them."""


class Selection(Schema):
    model_config = ConfigDict(extra="ignore")  # as is usual for a URL's query

    user: TextId | None = None
    """Only this user's. A token must name its own."""
    item: TextId | None = None
    """Only those that mention this item."""
    n: int = Field(100, ge=1, le=MAX_PAGE)
    """The most entries to return."""
    offset: int = Field(0, ge=0, le=MAX_OFFSET)
    """Entries to skip."""


class Removal(Schema):
    """An unknown parameter is refused, as a misspelt `item` would otherwise remove everything."""

    user: TextId
    item: TextId | None = None
    """Only what mentions this item."""


class Removed(Reply):
    removed: int
    """How many ratings, comparisons and rankings, or places in rankings, are gone."""


class Rating(Reply):
    user: str
    item: str
    title: str | None
    rating: float
    timestamp: datetime


class Comparison(Reply):
    user: str
    winner: str
    loser: str
    timestamp: datetime


class Ranking(Reply):
    user: str
    items: list[str | None]
    top: bool
    timestamp: datetime


class RatingPage(Reply):
    ratings: list[Rating]
    total: int


class ComparisonPage(Reply):
    comparisons: list[Comparison]
    total: int


class RankingPage(Reply):
    rankings: list[Ranking]
    total: int


class Stats(Reply):
    users: int
    items: int
    hidden_items: int
    ratings: int
    comparisons: int
    rankings: int
    changes: int
    """Statements ever stored, replaced or removed."""
