"""Answers about one ranking of all the fitted items, be it a user's or a consensus."""

from collections.abc import Callable

import numpy as np

from mallows.data.labels import Label
from mallows.errors import DataError
from mallows.models.interface import RankPosterior
from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.recommend import orders
from mallows.recommend.cp_ranking import CPRanking
from mallows.recommend.entries import Chances, Entry, check_page, describe
from mallows.recommend.fitted import Fitted


def ranked_entries(
    fit: Fitted,
    posterior: RankPosterior,
    n: int,
    offset: int,
    top: int,
    allowed: Bools | None,
    families: Ints | None = None,
    p_like: Callable[[Ints], Floats | None] = lambda items: None,
) -> list[Entry]:
    """A page of the CP ranking. If the data hold no order, the most assessed items come first."""
    check_page(n, offset, top)
    wanted = np.ones(fit.n_fitted, np.bool_) if allowed is None else allowed[: fit.n_fitted]
    if fit.has_order:
        order = orders.by_place(CPRanking(posterior, wanted).first)
    else:
        order = orders.by_score(wanted, np.log1p(fit.assessors))
    items = orders.page(order, wanted, n, offset, families).items
    if not len(items):
        return []
    chances = Chances(p_like=p_like(items))
    return describe(fit, items, offset, chances, posterior if fit.has_order else None, top)


def probability_above(fit: Fitted, posterior: RankPosterior, a: Label, b: Label) -> float:
    first, second = fit.require([a, b]).tolist()
    if first == second:
        raise DataError(f"item {a!r} cannot be compared with itself")
    return float(posterior.above(first, second))
