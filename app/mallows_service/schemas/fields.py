"""Ids, text and times, checked at the edge so that both databases can hold whatever passes."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    WithJsonSchema,
)

from mallows.data.times import read_time
from mallows_service.schemas.limits import MAX_ID_LENGTH, MAX_TITLE_LENGTH

NO_CONTROLS = r"^[^\x00-\x1f\x7f-\x9f]*$"
NO_NUL = r"^[^\x00]*$"
UNIX_TIME = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?")

ID_PLACEHOLDER, ID_IN_QUERY = "-", "id"
"""`/users/-?id=ann` means `/users/ann`, and carries any id safely through a proxy."""


class Schema(BaseModel):
    """A misspelt field is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Reply(BaseModel):
    """Unknown fields are ignored, so that a client outlives additions to the API."""

    model_config = ConfigDict(
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,  # the server sends every field
    )


def _integer_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _as_moment(value: Any) -> datetime:
    """Files may also hold "13/1/2024". A program that sent that would fail on 1 February."""
    if isinstance(value, str) and not UNIX_TIME.fullmatch(value):
        try:
            value = datetime.fromisoformat(value.upper())
        except ValueError:
            raise ValueError("must be a time in ISO 8601, or Unix time") from None
    return datetime.fromtimestamp(read_time(value), UTC)


_ID_TEXT = {"type": "string", "minLength": 1, "maxLength": MAX_ID_LENGTH, "pattern": NO_CONTROLS}
ID_SCHEMA = {"anyOf": [_ID_TEXT, {"type": "integer"}]}

TextId = Annotated[
    str, StringConstraints(min_length=1, max_length=MAX_ID_LENGTH, pattern=NO_CONTROLS)
]
"""An id in a path, a query or a file."""

Id = Annotated[
    TextId,
    BeforeValidator(_integer_as_text),
    WithJsonSchema(ID_SCHEMA, mode="validation"),
]
"""An id in JSON, where an integer means its decimal string."""

Text = Annotated[str, StringConstraints(max_length=MAX_TITLE_LENGTH, pattern=NO_NUL)]

Score = Annotated[float, Field(strict=True, allow_inf_nan=False)]

Timestamp = Annotated[
    datetime,
    BeforeValidator(_as_moment),
    WithJsonSchema(
        {"anyOf": [{"type": "string", "format": "date-time"}, {"type": "number"}]},
        mode="validation",
    ),
]
"""ISO 8601, in UTC unless it names a zone, or Unix time."""
