"""Each kind of statement, described once. Routes, storage, files and the client follow from this.

A new kind needs its models in `statements`, an entry here, a table in `storage.tables`, its
rule in `storage.writing.write`, and its columns for the engine in `storage.reading`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import Field, create_model

from mallows_service.schemas import statements
from mallows_service.schemas.fields import Reply, Schema
from mallows_service.schemas.limits import MAX_BATCH


@dataclass(frozen=True, eq=False)
class Kind:
    name: Literal["ratings", "comparisons", "rankings", "events"]
    """Of its routes, its table, and the list in a body."""
    new: type[Schema]
    """A row as it is sent."""
    stored: type[Reply]
    """A row as it is listed."""
    page: type[Reply]
    item_fields: tuple[str, ...]
    rule: str
    """What becomes of a row, for the API's docs."""
    example: dict[str, Any]
    removal: type[statements.Removal] = statements.Removal

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The fields of a row, in the order of an export."""
        return tuple(self.new.model_fields)

    @cached_property
    def batch(self) -> type[Schema]:
        """The body of a request that stores rows."""
        rows = Field(max_length=MAX_BATCH, fail_fast=True, examples=[[self.example]])
        fields: dict[str, Any] = {self.name: (list[self.new], rows)}  # type: ignore[name-defined]
        return create_model(f"New{self.name.title()}", __base__=Schema, **fields)


RATINGS = Kind(
    "ratings",
    statements.NewRating,
    statements.Rating,
    statements.RatingPage,
    item_fields=("item",),
    rule="A user's newest rating of an item wins.",
    example={"user": "10", "item": "858", "rating": 4.5},
)
COMPARISONS = Kind(
    "comparisons",
    statements.NewComparison,
    statements.Comparison,
    statements.ComparisonPage,
    item_fields=("winner", "loser"),
    rule="Every row is a vote. Sending the same votes again changes nothing, except that a lone "
    "vote with neither voter nor time always counts.",
    example={"user": "10", "winner": "858", "loser": "318"},
    removal=statements.VoteRemoval,
)
RANKINGS = Kind(
    "rankings",
    statements.NewRanking,
    statements.Ranking,
    statements.RankingPage,
    item_fields=("items",),
    rule="A user has one ranking, the newest.",
    example={"user": "10", "items": ["858", ["318", "50"], "1"], "top": True},
)
EVENTS = Kind(
    "events",
    statements.NewEvent,
    statements.Event,
    statements.EventPage,
    item_fields=("item",),
    rule="Every row is an event. Sending events again changes nothing if they have times.",
    example={"user": "10", "item": "858", "type": "view"},
)

KINDS: dict[str, Kind] = {kind.name: kind for kind in (RATINGS, COMPARISONS, RANKINGS, EVENTS)}
