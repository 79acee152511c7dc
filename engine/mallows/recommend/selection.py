"""Which items a fit covers, and which model suits them."""

from contextlib import suppress
from importlib import import_module

import numpy as np

from mallows.data.preferences.table import Preferences
from mallows.errors import DataError, TooLargeError
from mallows.models.interface import Model
from mallows.numerics.arrays import Bools, Ints
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions, ModelName

EXACT_ITEMS, EXACT_RATING_CELLS, EXACT_CELLS = 500, 150_000, 5_000_000
"""`model=auto` takes the thesis's model up to this many items; this many users with ratings ×
items, past which the personal model predicts better; and this many latent ranks in all."""


def choose_items(assessors: Ints, options: FitOptions, keep_unassessed: bool) -> Bools:
    """Apply `min_item_ratings` and `max_items`. Equally assessed items go by label."""
    if not assessors.any():
        raise DataError("there are no ratings, comparisons, rankings or events to fit")
    least = 0 if keep_unassessed and options.min_item_ratings == 1 else options.min_item_ratings
    kept = assessors >= least
    if not kept.any():
        raise DataError(
            f"min_item_ratings={least} leaves no item; the most assessed has {assessors.max()}"
        )
    if options.max_items is not None:
        kept[np.argsort(-assessors, kind="stable")[options.max_items :]] = False
    return kept


def choose_model(preferences: Preferences, options: FitOptions, runtime: Runtime) -> type[Model]:
    """A model that has room for these data."""
    name = options.chosen_model
    if name is None and _suits_the_thesis(preferences):
        with suppress(TooLargeError):
            return _with_room("mallows", preferences, options, runtime)
    return _with_room(name or "personal", preferences, options, runtime)


def _suits_the_thesis(preferences: Preferences) -> bool:
    n_items = preferences.n_items
    if n_items > EXACT_ITEMS:
        return False
    rated_before = np.append(0, np.cumsum(~np.isnan(preferences.rating)))[preferences.start]
    is_latent = ~preferences.complete  # complete rankings are summed up in one table
    raters = np.count_nonzero(is_latent & (np.diff(rated_before) > 0))
    latent = np.count_nonzero(is_latent & preferences.informative)
    return bool(raters * n_items <= EXACT_RATING_CELLS and latent * n_items <= EXACT_CELLS)


def _with_room(
    name: ModelName, preferences: Preferences, options: FitOptions, runtime: Runtime
) -> type[Model]:
    model = model_class(name)
    model.require_room(preferences, options, runtime)
    return model


def model_class(name: ModelName) -> type[Model]:
    """Import a model only when it is used."""
    module, member = {
        "mallows": ("mallows.models.exact", "MallowsModel"),
        "personal": ("mallows.models.personal", "PersonalModel"),
    }[name]
    found: type[Model] = getattr(import_module(module), member)
    return found
