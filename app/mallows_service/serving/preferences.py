"""The pairs that a user's statements imply, and the statements that do not count."""

from typing import Any

from mallows.data.preferences.combine import combine
from mallows.data.preferences.contradictions import Overruled
from mallows.data.statements import Statements
from mallows_service.schemas import lists
from mallows_service.storage.listing import moment


def preferences(user: str, said: Statements, n: int, offset: int) -> lists.Preferences:
    if not said.users:
        return lists.Preferences(
            user=user, preferences=[], total=0, overruled=[], total_overruled=0
        )
    combined = combine(said)
    total, pairs = combined.pairs(offset, n)
    overruled = combined.overruled()
    return lists.Preferences(
        user=user,
        preferences=[lists.Preference(winner=str(a), loser=str(b)) for a, b in pairs],
        total=total,
        overruled=[_described(statement) for statement in overruled[offset : offset + n]],
        total_overruled=len(overruled),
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
