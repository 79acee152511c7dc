"""The entries of a ranked list, and the checks on how one is asked for."""

from collections.abc import Iterable, Sequence
from itertools import compress
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from mallows.data.labels import Label
from mallows.errors import OptionError
from mallows.models.interface import Estimate, RankSummaries
from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.recommend.fitted import Fitted

INTERVAL_MASS = 0.9


class Entry(NamedTuple):
    """The posterior's fields are None if the data hold no order, or the item was not fitted."""

    item: Label
    rank: int
    """The place in this list, from 1."""
    p_top: float | None
    """The probability of being among the `top` best; in recommendations, of unassessed items."""
    mean_rank: float | None
    """Expected rank in the whole catalogue."""
    rank_interval: tuple[int, int] | None
    """The central 90% of that rank."""
    because: list[Label]
    """The user's own items that raised this one."""
    p_pick: float | None
    """The probability that this is the next item that the user picks."""
    p_like: float | None
    """The probability that they would like it."""
    score: float | None
    """What orders the list; None in a CP ranking."""
    in_fit: bool
    """False for an item that only the pick model knows, by its title and tags."""


class Consensus(NamedTuple):
    weight: float
    items: list[Entry]
    alpha: Estimate | None


class Chances(NamedTuple):
    """What a page says of its items beside their ranks."""

    p_pick: Floats | None = None
    p_like: Floats | None = None
    score: Floats | None = None
    because: Sequence[Sequence[int]] | None = None


def describe(
    fit: Fitted,
    items: Ints,
    offset: int,
    chances: Chances,
    posterior: RankSummaries | None = None,
    top: int = 10,
    among: Bools | None = None,
) -> list[Entry]:
    """The entries of a page of items that starts at `offset`."""
    in_fit, blank = items < fit.n_fitted, [None] * len(items)
    p_top: Sequence[Any] = blank
    mean_rank, interval = p_top, p_top
    if posterior is not None and len(fitted := items[in_fit]):
        tops = posterior.top_probability(fitted, min(top, fit.n_fitted), among)
        p_top = _spread(_rounded(tops), in_fit)
        mean_rank = _spread(_rounded(posterior.mean_rank_of(fitted)), in_fit)
        interval = _spread(map(tuple, posterior.interval(fitted, INTERVAL_MASS).tolist()), in_fit)
    p_pick, p_like, score = (blank if each is None else _rounded(each) for each in chances[:3])
    columns = zip(
        [fit.items[item] for item in items.tolist()],
        range(offset + 1, offset + 1 + len(items)),
        p_top,
        mean_rank,
        interval,
        [[fit.items[cause] for cause in row] for row in chances.because or [()] * len(items)],
        p_pick,
        _spread(compress(p_like, in_fit), in_fit),
        score,
        in_fit.tolist(),
        strict=True,
    )
    return list(map(Entry._make, columns))


def _spread(values: Iterable[Any], marked: Bools) -> list[Any]:
    """The values at the marked places, and None at the others."""
    remaining = iter(values)
    return [next(remaining) if has_one else None for has_one in marked.tolist()]


def _rounded(values: Floats) -> list[float]:
    """Later digits are noise, and would vary with the page's size and the machine's BLAS."""
    return [float(f"{value:.7g}") for value in np.asarray(values).tolist()]


def check_page(n: int, offset: int = 0, top: int = 1) -> None:
    for name, value, least in ("n", n, 0), ("offset", offset, 0), ("top", top, 1):
        if not isinstance(value, int | Integral) or value < least:
            raise OptionError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_share(name: str, value: float) -> float:
    if not isinstance(value, Real) or not 0 <= value <= 1:
        raise OptionError(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)
