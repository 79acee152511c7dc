"""The personal model alone, without a recommender around it."""

from mallows.data.liking import Liking
from mallows.data.preferences.combine import combine
from mallows.data.statements import Statements
from mallows.models.personal import PersonalModel
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions


def preferences_of(mistakes=False, **said):
    """Four stars and up are liked."""
    liking = Liking(4, None, True) if "ratings" in said else None
    return combine(Statements.from_labels(**said), mistakes=mistakes).preferences(liking=liking)


def rater(stars, n_items):
    """One user, from their stars by item."""
    columns = [0] * len(stars), list(stars), list(stars.values()), None
    return preferences_of(ratings=columns, items=range(n_items))


def fit(preferences, runtime=None, start=None, **options):
    return PersonalModel.fit(preferences, FitOptions(**options), runtime or Runtime(), start)
