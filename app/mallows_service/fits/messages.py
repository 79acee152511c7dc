"""What the process that computes a fit tells its worker."""

from typing import Any, NamedTuple


class Ready(NamedTuple):
    """The child has imported all that it needs."""


class Progress(NamedTuple):
    stage: str
    share: float


class Chunk(NamedTuple):
    position: int
    data: bytes


class Review(NamedTuple):
    """How the fit that is being served did on the picks since it was made."""

    fit_id: int
    accuracy: dict[str, float]


class Result(NamedTuple):
    """Every chunk is sent. These are the columns that describe the fit."""

    columns: dict[str, Any]


class Failure(NamedTuple):
    """Another attempt would fail in the same way."""

    error: str


class Crash(NamedTuple):
    """Another attempt may succeed."""

    cause: str


Message = Ready | Progress | Chunk | Review | Result | Failure | Crash
