"""The pairs that a user's statements imply, and the statements that do not count."""

from functools import partial
from typing import Any

from mallows.data.preferences.combine import combine
from mallows.data.preferences.contradictions import Overruled
from mallows.data.statements import Statements
from mallows_service.fits.loading import LoadedFit
from mallows_service.schemas import lists
from mallows_service.schemas.list_options import PreferencesPage
from mallows_service.serving.kernel_loading import without_compiling
from mallows_service.storage.listing import moment


def preferences(
    fit: LoadedFit | None, user: str, said: Statements, page: PreferencesPage
) -> lists.Preferences:
    """If the fit allows for mistakes, comparisons are votes: all count, and none implies a pair."""
    if fit is None:  # so nothing has loaded the kernels
        work = partial(_preferences, None, user, said, page)
        return without_compiling(work, work)
    return _preferences(fit, user, said, page)


def _preferences(
    fit: LoadedFit | None, user: str, said: Statements, page: PreferencesPage
) -> lists.Preferences:
    mistakes = fit is not None and fit.recommender.model.mistake_rate is not None
    combined = combine(said if said.users else Statements([user], []), mistakes=mistakes)
    total, pairs = combined.pairs(page.offset, page.n)
    shown, votes = slice(page.offset, page.offset + page.n), combined.table.vote
    overruled = combined.overruled(page.offset, page.n)
    return lists.Preferences(
        fit=fit.id if fit else None,
        user=user,
        preferences=[lists.Preference(winner=str(a), loser=str(b)) for a, b in pairs],
        total=total,
        overruled=[_described(statement) for statement in overruled],
        total_overruled=combined.count_overruled(),
        votes=[
            lists.Votes(a=said.items[a], b=said.items[b], for_a=for_a, for_b=for_b, ties=ties)
            for a, b, for_a, for_b, ties in votes[shown].tolist()
        ],
        total_votes=len(votes),
    )


def _described(statement: Overruled) -> lists.Overruled:
    first, last = statement.items[0], statement.items[-1]
    by_kind: dict[str, dict[str, Any]] = {
        "rating": {"kind": "rating", "item": first, "rating": statement.value},
        "comparison": {"kind": "comparison", "winner": first, "loser": last},
        "placement": {"kind": "ranking", "item": first, "place": statement.value},
    }
    when = moment(statement.time)
    return lists.Overruled(**by_kind[statement.kind], timestamp=when, reason=statement.reason)
