"""Replies of /admin/fits. The request is the engine's `FitOptions`."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from mallows_service.schemas.fields import Reply
from mallows_service.schemas.lists import Estimate

FitStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class FitDiagnostics(Reply):
    converged: bool
    max_rhat: float | None
    """The worst R-hat; null if it is infinite, as when chains stand still and apart."""
    min_ess: float | None
    """The smallest bulk effective sample size."""
    min_tail_ess: float | None = None
    """The same for the ends of the intervals."""
    stopped_by: str
    """`convergence`, `iterations`, `max_seconds`, `stalled`, or `no_order` if nobody put one item
    above another, so that no chain was run."""
    advice: str | None = None
    """Why the fit falls short, if it does, and what would help."""
    iterations: int
    """Of each chain, warm-up included."""
    elbow: list[float]
    """Mean within-cluster distance with 1, 2, … clusters, if `clusters=auto` compared them."""


class Accuracy(Reply):
    picks: int
    """How many were predicted."""
    hit_rate: float
    """The share of them that were in the user's top 10."""
    trending_hit_rate: float
    """The share that were among the 10 most trending items."""


class ClusterSummary(Reply):
    weight: float
    alpha: Estimate | None
    """How closely its users agree; null in the personal model."""


class FitResults(Reply):
    clusters: list[ClusterSummary] = Field([])
    """The heaviest first."""
    mistake_rate: Estimate | None = None
    """The share of comparisons that are mistakes, if the fit allowed for them."""
    overruled: int = 0
    """Statements that did not count, because newer ones contradict them."""
    events: int = 0
    accuracy: Accuracy | None = None
    """On the newest of its own data, from the rows before them; null if there were too few."""
    live_accuracy: Accuracy | None = None
    """On the picks that arrived while it was served. Each later fit measures this as it starts."""


class Fit(FitResults):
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

    @property
    def has_order(self) -> bool:
        """Whether anybody put one item above another. Votes may have no user."""
        return self.users != 0 or self.mistake_rate is not None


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
