"""A method for each operation, named as in the OpenAPI document."""

import time
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, Unpack

from mallows.options import FitOptions
from mallows_service.client.connection import Connection, about
from mallows_service.client.options import (
    Filters,
    Page,
    Paging,
    RecommendOptions,
    Selection,
    checked,
)
from mallows_service.schemas import kinds, lists, statements
from mallows_service.schemas.fits import Fit, FitList, FitTraces
from mallows_service.schemas.imports import ImportOptions, ImportReport
from mallows_service.schemas.items import Item, ItemPage, NewItem, NewItems
from mallows_service.schemas.statements import Removed, Stored
from mallows_service.schemas.tokens import NewToken, Token

Row = TypeVar("Row")
Rows = Iterable[Row | Mapping[str, Any]]
"""Instances of a schema, or mappings with its fields."""

POLL_SECONDS = 0.25


class Client(Connection):
    """Use it in a `with`, or call `close`. Threads may share one."""

    # Lists

    def recommend(self, user: str, **options: Unpack[RecommendOptions]) -> lists.Recommendations:
        """Items that the user has not assessed, the best first."""
        query = checked(options, RecommendOptions)
        return self._get(lists.Recommendations, about("/recommend", user), **query)

    def recommend_for(
        self,
        *,
        ratings: Rows[statements.AnonymousRating] = (),
        comparisons: Rows[statements.AnonymousComparison] = (),
        users: Sequence[str] | None = None,
        **options: Unpack[RecommendOptions],
    ) -> lists.Recommendations:
        """The same for a visitor, whose statements are stored nowhere, or for a group."""
        fields: dict[str, Any] = {"ratings": ratings, "comparisons": comparisons, **options}
        if users is not None:
            fields["users"] = users
        return self._post(lists.Recommendations, "/recommend", lists.RecommendRequest, **fields)

    def ask(self, user: str, **filters: Unpack[Filters]) -> lists.Questions:
        """The comparisons whose answers would teach the most."""
        return self._get(lists.Questions, about("/ask", user), **checked(filters, Filters))

    def ask_for(
        self,
        *,
        ratings: Rows[statements.AnonymousRating] = (),
        comparisons: Rows[statements.AnonymousComparison] = (),
        **filters: Unpack[Filters],
    ) -> lists.Questions:
        """The same for a visitor."""
        fields: dict[str, Any] = {"ratings": ratings, "comparisons": comparisons, **filters}
        return self._post(lists.Questions, "/ask", lists.AskRequest, **fields)

    def get_ranking(self, user: str, **page: Unpack[Page]) -> lists.UserRanking:
        """The pure CP ranking, with assessed items left in."""
        return self._get(lists.UserRanking, about("/ranking", user), **checked(page, Page))

    def compare(self, user: str, a: str, b: str) -> lists.Probability:
        """The probability that the user ranks a above b."""
        return self._get(lists.Probability, about("/compare", user), a=a, b=b)

    def get_similar(self, item: str, /, **filters: Unpack[Filters]) -> lists.Similar:
        return self._get(lists.Similar, about("/similar", item), **checked(filters, Filters))

    def get_consensus(self, **page: Unpack[Page]) -> lists.Consensus:
        return self._get(lists.Consensus, "/consensus", **checked(page, Page))

    def get_preferences(self, user: str, **paging: Unpack[Paging]) -> lists.Preferences:
        query = checked(paging, Paging)
        return self._get(lists.Preferences, about("/preferences", user), **query)

    # What users say

    def add_ratings(self, ratings: Rows[statements.NewRating]) -> Stored:
        return self._post(Stored, "/ratings", kinds.RATINGS.batch, ratings=ratings)

    def add_comparisons(self, comparisons: Rows[statements.NewComparison]) -> Stored:
        return self._post(Stored, "/comparisons", kinds.COMPARISONS.batch, comparisons=comparisons)

    def add_rankings(self, rankings: Rows[statements.NewRanking]) -> Stored:
        return self._post(Stored, "/rankings", kinds.RANKINGS.batch, rankings=rankings)

    def list_ratings(self, **which: Unpack[Selection]) -> statements.RatingPage:
        return self._get(statements.RatingPage, "/ratings", **checked(which, Selection))

    def list_comparisons(self, **which: Unpack[Selection]) -> statements.ComparisonPage:
        return self._get(statements.ComparisonPage, "/comparisons", **checked(which, Selection))

    def list_rankings(self, **which: Unpack[Selection]) -> statements.RankingPage:
        return self._get(statements.RankingPage, "/rankings", **checked(which, Selection))

    def delete_ratings(self, user: str, item: str | None = None) -> Removed:
        """With no item, all of the user's."""
        return self._delete(Removed, "/ratings", user=user, item=item)

    def delete_comparisons(self, user: str, item: str | None = None) -> Removed:
        """With no item, all of the user's."""
        return self._delete(Removed, "/comparisons", user=user, item=item)

    def delete_rankings(self, user: str, item: str | None = None) -> Removed:
        """Remove the user's ranking, or take one item out of it."""
        return self._delete(Removed, "/rankings", user=user, item=item)

    def delete_user(self, user: str) -> Removed:
        return self._delete(Removed, about("/users", user))

    def create_token(self, user: str, expires_in: int | None = None) -> Token:
        """A credential for that user's browser, for so many seconds or else an hour."""
        life = {} if expires_in is None else {"expires_in": expires_in}
        return self._post(Token, "/tokens", NewToken, user=user, **life)

    # Items

    def add_items(self, items: Rows[NewItem]) -> Stored:
        """Create items, or change the fields that are given."""
        return self._post(Stored, "/items", NewItems, items=items)

    def list_items(
        self, q: str | None = None, tag: list[str] | None = None, **paging: Unpack[Paging]
    ) -> ItemPage:
        return self._get(ItemPage, "/items", q=q, tag=tag, **checked(paging, Paging))

    def get_item(self, item: str) -> Item:
        return self._get(Item, about("/items", item))

    def delete_item(self, item: str) -> Removed:
        """Remove the item and all that was said of it."""
        return self._delete(Removed, about("/items", item))

    # With the admin key

    def get_stats(self) -> statements.Stats:
        return self._get(statements.Stats, "/admin/stats")

    def import_file(
        self, path: str | PathLike[str], options: ImportOptions | None = None
    ) -> ImportReport:
        """Stream a file to the server, and wait for as long as the import takes."""
        query = options.model_dump(exclude_unset=True) if options else {}
        with Path(path).open("rb") as file:
            return self._call(
                ImportReport, "POST", "/admin/imports", query, content=file, timeout=None
            )

    def create_fit(self, options: FitOptions | None = None) -> Fit:
        """Queue a fit, and return at once."""
        given = options.model_dump(exclude_unset=True) if options else {}
        return self._post(Fit, "/admin/fits", FitOptions, **given)

    def wait_for_fit(self, fit: int, timeout: float | None = None) -> Fit:
        """The fit once it has ended, well or not. A `TimeoutError` leaves it running."""
        started = time.monotonic()
        while not (latest := self.get_fit(fit)).finished:
            if timeout is not None and time.monotonic() - started >= timeout:
                raise TimeoutError(f"fit {fit} is still {latest.status} after {timeout} s")
            time.sleep(POLL_SECONDS)
        return latest

    def list_fits(self) -> FitList:
        return self._get(FitList, "/admin/fits")

    def get_fit(self, fit: int) -> Fit:
        return self._get(Fit, f"/admin/fits/{fit:d}")

    def cancel_fit(self, fit: int) -> Fit:
        return self._call(Fit, "POST", f"/admin/fits/{fit:d}/cancel", {})

    def activate_fit(self, fit: int, *, pin: bool = True) -> Fit:
        """Serve this fit. While it is pinned, no other replaces it."""
        return self._call(Fit, "POST", f"/admin/fits/{fit:d}/activate", {"pin": pin})

    def release_fit(self, fit: int) -> Fit:
        return self._call(Fit, "POST", f"/admin/fits/{fit:d}/release", {})

    def get_fit_traces(self, fit: int, points: int | None = None) -> FitTraces:
        return self._get(FitTraces, f"/admin/fits/{fit:d}/traces", points=points)

    def get_fit_draws(self, fit: int) -> bytes:
        """The contents of an `.npz` file."""
        return self._send("GET", f"/admin/fits/{fit:d}/draws")
