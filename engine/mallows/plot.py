"""Plots of a fit. They need matplotlib, which the `plot` extra installs."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from mallows.errors import OptionError
from mallows.library.result import Fit
from mallows.library.views import RankingView
from mallows.numerics.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def trace(fit: Fit) -> "Figure":
    """A panel for each of the fit's traces, with a line for each chain."""
    traces = fit.traces()
    figure, panels = _figure(8, 0.6 + 1.6 * len(traces), len(traces))
    for panel, (name, chains) in zip(panels, traces.items(), strict=True):
        panel.plot(chains.T, linewidth=0.6, alpha=0.8)
        panel.set_title(name, loc="left", fontsize="medium")
    panels[-1].set_xlabel("stored draw")
    return figure


def ranks(source: Fit | RankingView, n: int = 30) -> "Figure":
    """A heat map of P(rank) for the first `n` items of a consensus, a cluster or a user."""
    ranking = source.cluster() if isinstance(source, Fit) else source
    entries = ranking.ranking(max(n, 1))
    items = [entry.item for entry in entries]
    last = max(1, len(items), *(entry.rank_interval[1] for entry in entries if entry.rank_interval))
    figure, (panel,) = _figure(8, 1.2 + 0.22 * len(items))
    image = panel.imshow(
        ranking.rank_probabilities(items, last),
        cmap="Blues",
        vmin=0,
        aspect="auto",
        interpolation="nearest",
        extent=(0.5, last + 0.5, len(items) - 0.5, -0.5),
    )
    panel.set_yticks(range(len(items)), [str(item) for item in items], parse_math=False)
    panel.locator_params("x", integer=True)
    panel.set_xlabel("rank")
    figure.colorbar(image, label="posterior probability")
    return figure


def elbow(source: Fit | Mapping[int, Floats]) -> "Figure":
    """Within-cluster distance by number of clusters, from `mallows.elbow` or `clusters="auto"`."""
    if isinstance(source, Fit):
        source = {count: np.array([mean]) for count, mean in enumerate(source.diagnostics.elbow, 1)}
    if not source:
        raise OptionError('an elbow plot needs mallows.elbow(), or a fit with clusters="auto"')
    means = np.array([draws.mean() for draws in source.values()])
    low, high = np.transpose([np.quantile(draws, [0.05, 0.95]) for draws in source.values()])
    figure, (panel,) = _figure(6, 4)
    panel.plot(list(source), means, marker="o")
    panel.vlines(list(source), low, high)
    panel.set(xlabel="clusters", ylabel="within-cluster distance", xticks=list(source))
    return figure


def _figure(width: float, height: float, rows: int = 1) -> tuple["Figure", Any]:
    try:
        from matplotlib import pyplot
    except ModuleNotFoundError as error:
        advice = "plots need matplotlib: pip install 'mallows-recommender[plot]'"
        raise ModuleNotFoundError(advice) from error
    figure, panels = pyplot.subplots(
        rows, figsize=(width, height), sharex=True, squeeze=False, layout="constrained"
    )
    return figure, panels[:, 0]
