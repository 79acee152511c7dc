"""What users say: ratings, comparisons, rankings and events."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, model_validator

from mallows_service.schemas.fields import Id, Reply, Schema, Score, TextId, Timestamp
from mallows_service.schemas.limits import MAX_OFFSET, MAX_PAGE, MAX_RANKING_LENGTH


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
    user: Id | Literal[""] | None = None
    """Ignored here, so that rows meant for /comparisons can be sent as they are."""
    winner: Id
    loser: Id
    tie: StrictBool = False
    """If true, neither item was preferred."""
    timestamp: Timestamp | None = None
    """By default, now."""

    @model_validator(mode="after")
    def _refuse_one_item(self) -> Self:
        if self.winner == self.loser:
            raise ValueError("the winner and the loser are the same item")
        return self


class NewComparison(AnonymousComparison):
    user: Id | Literal[""] | None = None
    """The voter. Leave it out if nobody knows who voted."""


Tier = Annotated[list[Id], Field(min_length=1, max_length=MAX_RANKING_LENGTH, fail_fast=True)]


def flattened(ranking: Sequence[str | list[str] | None]) -> Iterator[str | None]:
    for entry in ranking:
        yield from entry if isinstance(entry, list) else [entry]


class NewRanking(Schema):
    user: Id
    items: list[Id | Tier | None] = Field(
        min_length=1, max_length=MAX_RANKING_LENGTH, fail_fast=True
    )
    """The best first. A list within it holds tied items, and takes a place for each."""
    top: StrictBool = False
    """If true, places in the list are ranks in the whole catalogue, `null` marks a place that is
    not known, and the list stands in for the user's other statements. If not, only order counts."""
    timestamp: Timestamp | None = None
    """By default, now."""

    @model_validator(mode="after")
    def _check_places(self) -> Self:
        seen: set[str] = set()
        for place, item in enumerate(flattened(self.items), 1):
            if place > MAX_RANKING_LENGTH:
                raise ValueError(f"the list has more than {MAX_RANKING_LENGTH} places")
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


class AnonymousEvent(Schema):
    user: Id | None = None
    """Ignored here, so that rows meant for /events can be sent as they are."""
    item: Id
    type: Id | Literal[""] | None = ""
    """What happened, such as `view` or `purchase`."""
    timestamp: Timestamp | None = None
    """By default, now. Only an event with a time is recognised when it is sent again."""


class NewEvent(AnonymousEvent):
    user: Id


class Stored(Reply):
    received: int
    stored: int
    """Rows that were new or changed. The rest repeat stored ones, or are older than them."""


class Selection(Schema):
    user: TextId | None = None
    """Only this user's. A token must name its own."""
    item: TextId | None = None
    """Only those that mention this item."""
    n: int = Field(100, ge=1, le=MAX_PAGE)
    """The most entries to return."""
    offset: int = Field(0, ge=0, le=MAX_OFFSET)
    """Entries to skip."""


class Removal(Schema):
    user: TextId
    item: TextId | None = None
    """Only what mentions this item."""


class VoteRemoval(Removal):
    user: TextId = ""
    """Needed unless `voterless` is given."""
    voterless: bool = False
    """Remove the votes that have no voter."""

    @model_validator(mode="after")
    def _require_one(self) -> Self:
        if bool(self.user) == self.voterless:
            raise ValueError("give either user, or voterless=true")
        return self


class Removed(Reply):
    removed: int
    """How many statements, or places in rankings, are gone."""


class Rating(Reply):
    user: str
    item: str
    title: str | None
    rating: float
    timestamp: datetime


class Comparison(Reply):
    user: str
    """Empty for a vote with no voter."""
    winner: str
    loser: str
    tie: bool = False
    timestamp: datetime


class Ranking(Reply):
    user: str
    items: list[str | list[str] | None]
    top: bool
    timestamp: datetime


class Event(Reply):
    user: str
    item: str
    title: str | None
    type: str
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


class EventPage(Reply):
    events: list[Event]
    total: int


class Stats(Reply):
    users: int
    items: int
    hidden_items: int
    ratings: int
    comparisons: int
    rankings: int
    events: int
    changes: int
    """Statements ever stored, replaced or removed."""
