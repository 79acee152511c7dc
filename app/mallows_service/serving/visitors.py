"""What a visitor says in the request itself, which is stored nowhere."""

import math
import time
from datetime import datetime

from mallows.data.statements import Statements
from mallows_service.schemas.lists import Visitor
from mallows_service.serving.catalogue import Catalogue

VISITOR = "visitor"


def statements_in(
    request: Visitor, catalogue: Catalogue, hidden_too: bool, stored: Statements | None = None
) -> Statements:
    """The request's statements, added to the `stored` ones of the same user."""
    user = stored.users[0] if stored and stored.users else VISITOR
    # The minute's end is after all that is stored, and is the same for a list's next page.
    now = 60 * math.ceil(time.time() / 60)

    def when(timestamp: datetime | None) -> float:
        return now if timestamp is None else min(timestamp.timestamp(), now)

    def label(item: str) -> str:
        """No id has a control character, so this makes a hidden item one that no fit knows."""
        return item if hidden_too or catalogue.is_visible(item) else f"\n{item}"

    rated = [(user, label(row.item), row.rating, when(row.timestamp)) for row in request.ratings]
    compared = [
        (user, label(row.winner), label(row.loser), when(row.timestamp), row.tie)
        for row in request.comparisons
    ]
    events = [(user, label(row.item), row.type, when(row.timestamp)) for row in request.events]
    said = Statements.from_labels(
        ratings=[*zip(*rated, strict=True)],
        comparisons=[*zip(*compared, strict=True)],
        events=[*zip(*events, strict=True)],
    )
    return Statements.merge([stored, said]) if stored else said
