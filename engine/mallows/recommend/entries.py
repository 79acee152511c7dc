"""The entries of a ranked list, and the checks on how one is asked for."""

from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

from mallows.data.labels import Label
from mallows.errors import OptionError
from mallows.models.interface import RankPosterior
from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.recommend.group import GroupPosterior

INTERVAL_MASS = 0.9


class Entry(NamedTuple):
    item: Label
    rank: int
    """The place in this list, from 1."""
    p_top: float
    """The probability of being among the `top` best; in recommendations, of unassessed items."""
    mean_rank: float
    """Expected rank in the whole catalogue."""
    rank_interval: tuple[int, int]
    """The central 90% of that rank."""
    because: list[Label]
    """Assessed items that raised the interest in this one."""


class Consensus(NamedTuple):
    weight: float
    items: list[Entry]


def describe(
    posterior: RankPosterior | GroupPosterior,
    labels: Sequence[Label],
    items: Ints,
    offset: int,
    top: int,
    among: Bools | None = None,
    because: Sequence[Sequence[int]] | None = None,
) -> list[Entry]:
    """The entries of a page of items that starts at `offset`."""
    if not len(items):
        return []
    columns = zip(
        items.tolist(),
        _rounded(posterior.top_probability(items, min(top, len(labels)), among)),
        _rounded(posterior.mean_rank[items]),
        posterior.interval(items, INTERVAL_MASS).tolist(),
        because or [()] * len(items),
        strict=True,
    )
    return [
        Entry(labels[item], rank, p_top, mean, (best, worst), [labels[cause] for cause in causes])
        for rank, (item, p_top, mean, (best, worst), causes) in enumerate(columns, offset + 1)
    ]


def _rounded(values: Floats) -> list[float]:
    """Later digits are noise, and would vary with the page's size and the machine's BLAS."""
    return [float(f"{value:.7g}") for value in values.tolist()]


def check_page(n: int, offset: int = 0, top: int = 1) -> None:
    for name, value, least in ("n", n, 0), ("offset", offset, 0), ("top", top, 1):
        if not isinstance(value, int | Integral) or value < least:
            raise OptionError(f"{name} must be a whole number of at least {least}, not {value!r}")
