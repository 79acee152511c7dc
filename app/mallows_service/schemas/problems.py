"""Error replies."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from mallows_service.schemas.fields import Reply

MAX_CAUSES = 10


class Cause(Reply):
    field: str
    """Where the fault is, such as `ratings[3].rating`."""
    message: str


class Problem(Reply):
    """RFC 9457 problem details."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Cause] = Field([])


def causes_of(errors: Sequence[Mapping[str, Any]]) -> list[Cause]:
    """Pydantic's first few errors, in our words. They never echo the input."""
    return [Cause(field=_path(e["loc"]), message=_message(e)) for e in errors[:MAX_CAUSES]]


def summarise(causes: Sequence[Cause]) -> str:
    return "; ".join(f"{c.field}: {c.message}" if c.field else c.message for c in causes)


def _path(location: Sequence[int | str]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in location)
    return "".join(steps).removeprefix(".")


def _message(error: Mapping[str, Any]) -> str:
    if error["type"] == "string_pattern_mismatch":
        return "must not contain control characters"
    if error["type"] == "extra_forbidden":
        return "is not a known field"
    return str(error["msg"]).removeprefix("Value error, ")
