"""User tokens."""

from datetime import datetime

from pydantic import Field

from mallows_service.schemas.fields import Id, Reply, Schema
from mallows_service.schemas.limits import MAX_TOKEN_SECONDS


class NewToken(Schema):
    user: Id = Field(examples=["10"])
    expires_in: int = Field(3600, ge=1, le=MAX_TOKEN_SECONDS, strict=True)
    """Seconds."""


class Token(Reply):
    token: str
    expires_at: datetime
