"""Examples for the OpenAPI document, where one made up field by field would be wrong or bare."""

from http import HTTPStatus
from typing import Any

_FIRST = {
    "item": "858",
    "title": "The Godfather",
    "tags": ["Crime", "Drama"],
    "attributes": {},
    "rank": 1,
}
_LISTED = _FIRST | {
    "p_pick": 0.012,
    "p_like": 0.91,
    "score": 0.104,
    "p_top": 0.21,
    "mean_rank": 44.6,
    "rank_interval": [2, 127],
    "because": [],
    "in_fit": True,
}
_RANKED = _LISTED | dict.fromkeys(["p_pick", "p_like", "score"])
_CLUSTER = {"weight": 1.0, "alpha": {"mean": 2.4, "interval": [2.3, 2.5]}, "items": [_RANKED]}
_LIST = {"fit": 1, "user": "10", "source": "posterior"}
_QUESTION = {"a": "858", "b": "1", "a_title": "The Godfather", "b_title": "Toy Story"}
_RATINGS = [{"item": "858", "rating": 5}, {"item": "1", "rating": 2}]

BODIES: dict[str, dict[str, Any]] = {
    "RecommendRequest": {"ratings": _RATINGS, "n": 5},
    "AskRequest": {"ratings": _RATINGS, "n": 1},
    "FitOptions": {"max_items": 150, "max_seconds": 60},
    "Recommendations": _LIST | {"items": [_LISTED | {"because": ["318"]}]},
    "UserRanking": _LIST | {"items": [_RANKED], "memberships": [1.0]},
    "Consensus": {"fit": 1, "clusters": [_CLUSTER], "mistake_rate": None},
    "Trending": {"fit": 1, "items": [_FIRST | {"score": 0.008}]},
    "Probability": {"fit": 1, "user": "10", "a": "858", "b": "1", "probability": 0.71},
    "Questions": {"fit": 1, "user": "10", "questions": [_QUESTION | {"probability": 0.52}]},
    "Stored": {"received": 2, "stored": 2},
}
"""By the name of their schema."""

PARAMETERS = {"user": "10", "item": "858", "a": "858", "b": "1", "id": 1}
"""For those that a route needs, by name. Like all the examples, they are ids of the demo."""

_DETAILS = {
    401: "the token has expired",
    403: "this token opens only the data of user '10'",
    422: "n: Input should be greater than or equal to 1",
    429: "too many requests: a user may have 64 requests in progress",
}


def refusal_example(status: int) -> dict[str, Any]:
    known = HTTPStatus(status)
    detail = _DETAILS.get(status, known.description)
    return {"type": "about:blank", "title": known.phrase, "status": status, "detail": detail}
