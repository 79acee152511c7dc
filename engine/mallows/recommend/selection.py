"""Which items a fit covers, and which model suits them."""

from importlib import import_module

import numpy as np

from mallows.data.preferences.table import Preferences
from mallows.errors import DataError
from mallows.models.interface import Model
from mallows.numerics.arrays import Bools, Ints
from mallows.options import FitOptions, ModelName

LARGEST_EXACT_FIT = 150_000
"""Users × items up to which `model=auto` takes the thesis's model."""


def choose_items(assessors: Ints, options: FitOptions, keep_unassessed: bool) -> Bools:
    """Apply `min_item_ratings` and `max_items`. Equally assessed items go by label."""
    if not assessors.any():
        raise DataError("there are no ratings, comparisons or rankings to fit")
    least = 0 if keep_unassessed and options.min_item_ratings == 1 else options.min_item_ratings
    kept = assessors >= least
    if not kept.any():
        raise DataError(
            f"min_item_ratings={least} leaves no item; the most assessed has {assessors.max()}"
        )
    if options.max_items is not None:
        kept[np.argsort(-assessors, kind="stable")[options.max_items :]] = False
    return kept


def choose_model(preferences: Preferences, options: FitOptions) -> ModelName:
    if options.chosen_model is not None:
        return options.chosen_model
    small = preferences.n_users * preferences.n_items <= LARGEST_EXACT_FIT
    return "mallows" if small or preferences.complete.all() else "personal"


def model_class(name: ModelName) -> type[Model]:
    """Import a model only when it is used."""
    module, member = {
        "mallows": ("mallows.models.exact", "MallowsModel"),
        "personal": ("mallows.models.personal", "PersonalModel"),
    }[name]
    found: type[Model] = getattr(import_module(module), member)
    return found
