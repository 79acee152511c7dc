"""The names that people give their columns, in files and in data frames alike."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal

_PERSON = (
    "user|customer|person|member|assessor|reviewer|rater|respondent|participant|subject|voter"
    "|judge|visitor|account|client|viewer|reader"
)
_THING = "item|movie|film|product|book|article|song|track|game|anime|business|recipe|video|show"
_ID = "(id|no|nr|number|key|code)"
_SIDE = "(item|model|player|team|option|candidate|system|product|movie)"
_OCCASION = "(event|invoice|order|purchase|transaction|view|click|vote)"

EVENT_TYPE = "(event|action|interaction|behaviou?r|activity)(type|name)?"
_TIE = re.compile("tie|tied|draw|equal|both(bad|good)?|neither")
NO_TAGS = "(no genres listed)"


def _names_for(noun: str, *others: str) -> tuple[str, ...]:
    return (f"({noun}){_ID}", noun, *others, f"({noun})(name|title)")


# Each field's patterns, best first: `movieId` is the item if there is a `movie` column too.
PATTERNS: dict[str, tuple[str, ...]] = {
    "user": (*_names_for(_PERSON, "uid|users"), "email(address)?", "session(id)?"),
    "item": (*_names_for(_THING, "iid|sku|asin|parentasin|isbn|stockcode"), "title"),
    "rating": ("rating", f"({_THING}|user|star|review)?(ratings?|scores?)|stars|overall", "value"),
    "rank": ("rank", "ranking|position|place|order"),
    "winner": (
        *_names_for("winner|winneritem|preferred|preferreditem|better|chosen|topitem"),
        "outcome|result",
    ),
    "loser": _names_for("loser|loseritem|worse|rejected|bottomitem"),
    "tie": ("(is)?(tie|tied|draw)",),
    "left": (f"{_SIDE}?a|{_SIDE}1|left{_SIDE}?|home(team)?",),
    "right": (f"{_SIDE}?b|{_SIDE}2|right{_SIDE}?|away(team)?",),
    "type": (EVENT_TYPE, "type"),
    "timestamp": (
        "timestamp",
        "timestamp(ms|utc)|datetime|ts|unix(review)?time(stamp)?|epoch",
        "(rated|created|updated)(at|on)?|(rating|review|created)?(date|time)",
        f"{_OCCASION}(date|time|timestamp)|tstamp",
    ),
    "title": ("title", f"({_THING})?(title|name)|label", _THING),
    "tags": ("tags", "tag|genres?|categor(y|ies)|labels"),
}

# Where columns may be named after items, `judge` or `book` could be one. These could not.
SURE_PATTERNS: dict[str, tuple[str, ...]] = {
    "user": (PATTERNS["user"][0], "user|assessor|customer|person"),
    "item": (PATTERNS["item"][0], "item"),
    "rank": ("rank",),
}


def plain(name: object) -> str:
    """A name without its case, its punctuation, or a unit or type such as `(1-5)` or `:token`."""
    return re.sub(r"\(.*|:(token|float).*|[\W_]", "", str(name)[:200].casefold())


def best_fitting(patterns: Iterable[str], names: Mapping[int, str]) -> list[int]:
    """The places of the plain names that fit the first pattern that any of them fits."""
    for pattern in patterns:
        fits = re.compile(pattern).fullmatch
        if places := [place for place, name in names.items() if fits(name)]:
            return places
    return []


def side_named(
    outcome: object, left: object, right: object
) -> Literal["left", "right", "tie"] | None:
    """Which side a vote's outcome names, where the sides' columns have these names."""
    word = plain(outcome)
    if _TIE.fullmatch(word):
        return "tie"
    if word in ("a", "left", plain(left)):
        return "left"
    return "right" if word in ("b", "right", plain(right)) else None
