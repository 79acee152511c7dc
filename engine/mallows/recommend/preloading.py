"""Put every kind of request to a fit once, for every kind of user."""

from functools import cache
from typing import TYPE_CHECKING, get_args

import numba
import numpy as np

from mallows.data.statements import Statements
from mallows.options import ModelName
from mallows.recommend.selection import model_class

if TYPE_CHECKING:
    from mallows.recommend.recommender import Recommender


@cache
def prepare_to_load() -> None:
    """Start Numba and import the models, which would hold up other threads at the first fit."""
    numba.njit(lambda: None)()
    for name in get_args(ModelName):
        model_class(name)


def rehearse(fit: "Recommender") -> None:
    items = fit.items[:4]
    user, places = [0] * len(items), range(1, len(items) + 1)
    ratings = user, items, places, None
    people = [
        fit.person(Statements.from_labels(**said))
        for said in (
            {},
            {"ratings": ratings},
            {"ratings": ratings, "comparisons": ([0], items[:1], items[-1:], None)},
            {"comparisons": ([0, 0], items[:1] * 2, (items * 2)[-2:], None)},
            {"placements": ([0], items[:1], [1], [True], None)},
        )
    ]
    for person in people:
        person.recommend()
        person.ranking()
        person.memberships()
        person.posterior.sample(np.arange(len(items)), 2)  # all that questions need of it
        if len(items) > 1:
            person.compare(items[0], items[-1])
    fit.group(people[:2])
    fit.consensus()
    fit.similar(items[0])
