"""Finding users, and making one of two."""

from typing import Self

from pydantic import Field, model_validator

from mallows_service.schemas.fields import Id, Reply, Schema


class User(Reply):
    user: str
    ratings: int
    comparisons: int
    rankings: int
    events: int


class UserPage(Reply):
    users: list[User]
    total: int


class Merge(Schema):
    source: Id = Field(alias="from", examples=["visitor-7f3a"])
    """The user who ceases to exist."""
    into: Id = Field(examples=["10"])

    @model_validator(mode="after")
    def _refuse_one_user(self) -> Self:
        if self.source == self.into:
            raise ValueError("`from` and `into` are the same user")
        return self


class Merged(Reply):
    moved: int
    """The statements that `from` had."""
    stored: int
    """Those that `into` gained. For the rest it had the same, or something newer."""
