"""Replies of /admin/fits. The request is the engine's `FitOptions`."""

from datetime import datetime
from typing import Any, Literal

from mallows_service.schemas.fields import Reply

FitStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class FitDiagnostics(Reply):
    converged: bool
    max_rhat: float | None
    """The worst R-hat; null if it is infinite, as when chains stand still and apart."""
    min_ess: float | None
    """The smallest bulk effective sample size."""
    stopped_by: str
    """`convergence`, `iterations` or `max_seconds`."""
    iterations: int
    """Of each chain, warm-up included."""
    elbow: list[float]
    """Mean within-cluster distance with 1, 2, … clusters, if `clusters=auto` compared them."""


class Fit(Reply):
    id: int
    status: FitStatus
    progress: float
    """From 0 to 1."""
    stage: str | None
    """What a running fit is doing."""
    active: bool
    """Whether recommendations come from this fit."""
    pinned: bool
    """Whether it stays active until an admin releases it."""
    automatic: bool
    """Whether the service asked for it, because the data changed."""
    options: dict[str, Any]
    """The options that were given."""
    model: str | None
    users: int | None
    """Those who said something about the order of the fit's items."""
    items: int | None
    seconds: float | None
    """From the worker's claim to the stored result."""
    attempts: int
    """How many times a worker took it up."""
    error: str | None
    """Why it failed."""
    note: str | None
    """Anything else that an admin should know, such as why it did not become active."""
    diagnostics: FitDiagnostics | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def finished(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def converged(self) -> bool:
        return self.diagnostics is not None and self.diagnostics.converged


class FitList(Reply):
    fits: list[Fit]
    """Newest first."""


class FitTraces(Reply):
    traces: dict[str, list[list[float]]]
    """For each quantity, a series from each chain."""
    step: int
    """The series hold every `step`-th stored draw."""
    elbow: list[float]
    """As in the fit's diagnostics."""
