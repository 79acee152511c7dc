"""The keywords of the client's methods, for type checkers. The API's docs give their meaning."""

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
    any_tag: list[str]
    exclude_tag: list[str]
    where: list[str]
    exclude: list[str]
    item: list[str] | None
    distinct: str | None


class SimilarOptions(Filters, total=False):
    variety: float


class TrendingOptions(SimilarOptions, total=False):
    offset: int


class Page(Filters, total=False):
    offset: int
    top: int


class ConsensusOptions(Page, total=False):
    fit: int | None


class RecommendOptions(Page, SimilarOptions, total=False):
    interest: float | None
    repeats: bool | None


def checked(options: Mapping[str, Any], keywords: type) -> Mapping[str, Any]:
    """The options as a query. A misspelt keyword is refused as Python would refuse it."""
    if unknown := options.keys() - keywords.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    # A query would drop an empty list of candidates, and so allow every item.
    return {**options, "item": ""} if options.get("item") in ([], (), set()) else options
