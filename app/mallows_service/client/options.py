"""The keywords of the client's methods, for type checkers. `schemas.lists` gives their meaning."""

from collections.abc import Mapping
from typing import Any, TypedDict


class Paging(TypedDict, total=False):
    n: int
    offset: int


class Selection(Paging, total=False):
    user: str
    item: str


class Filters(TypedDict, total=False):
    n: int
    tag: list[str]
    exclude: list[str]
    item: list[str] | None


class Page(Filters, total=False):
    offset: int
    top: int


class RecommendOptions(Page, total=False):
    interest: float | None


def checked(options: Mapping[str, Any], keywords: type) -> Mapping[str, Any]:
    """The server passes over unknown parameters of a query, so a misspelt one is refused here."""
    if unknown := options.keys() - keywords.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    # A query would drop an empty list of candidates, and so allow every item.
    return {**options, "item": ""} if options.get("item") in ([], (), set()) else options
