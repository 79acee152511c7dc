"""Storing, listing and removing statements, users and items."""

from datetime import UTC, datetime
from typing import Any, Unpack

from mallows_service.client.connection import Connection, Rows, about
from mallows_service.client.options import Paging, Selection, checked
from mallows_service.schemas import statements
from mallows_service.schemas.items import Item, ItemChanges, ItemPage, NewItem, NewItems
from mallows_service.schemas.kinds import COMPARISONS, EVENTS, RANKINGS, RATINGS, Kind
from mallows_service.schemas.statements import Removed, Stored
from mallows_service.schemas.tokens import NewToken, Token
from mallows_service.schemas.users import Merge, Merged, UserPage


class StoreCalls(Connection):
    def add_ratings(self, ratings: Rows[statements.NewRating]) -> Stored:
        return self._add(RATINGS, ratings)

    def add_comparisons(self, comparisons: Rows[statements.NewComparison]) -> Stored:
        """Each row is a vote, with or without a voter, and may be a tie."""
        return self._add(COMPARISONS, comparisons)

    def add_rankings(self, rankings: Rows[statements.NewRanking]) -> Stored:
        return self._add(RANKINGS, rankings)

    def add_events(self, events: Rows[statements.NewEvent]) -> Stored:
        """Those with no time are given the present one, so that no retry counts them twice."""
        return self._add(EVENTS, events)

    def list_ratings(self, **which: Unpack[Selection]) -> statements.RatingPage:
        return self._get(statements.RatingPage, "/ratings", **checked(which, Selection))

    def list_comparisons(self, **which: Unpack[Selection]) -> statements.ComparisonPage:
        return self._get(statements.ComparisonPage, "/comparisons", **checked(which, Selection))

    def list_rankings(self, **which: Unpack[Selection]) -> statements.RankingPage:
        return self._get(statements.RankingPage, "/rankings", **checked(which, Selection))

    def list_events(self, **which: Unpack[Selection]) -> statements.EventPage:
        return self._get(statements.EventPage, "/events", **checked(which, Selection))

    def delete_ratings(self, user: str, item: str | None = None) -> Removed:
        """With no item, all of the user's. The other kinds are removed in the same way."""
        return self._delete(Removed, "/ratings", user=user, item=item)

    def delete_comparisons(
        self, user: str | None = None, item: str | None = None, *, voterless: bool = False
    ) -> Removed:
        """Name a user, or ask for the votes that have no voter."""
        return self._delete(Removed, "/comparisons", user=user, item=item, voterless=voterless)

    def delete_rankings(self, user: str, item: str | None = None) -> Removed:
        """Remove the user's ranking, or take one item out of it."""
        return self._delete(Removed, "/rankings", user=user, item=item)

    def delete_events(self, user: str, item: str | None = None) -> Removed:
        return self._delete(Removed, "/events", user=user, item=item)

    # Users

    def list_users(self, q: str | None = None, **paging: Unpack[Paging]) -> UserPage:
        return self._get(UserPage, "/users", q=q, **checked(paging, Paging))

    def merge_users(self, source: str, into: str) -> Merged:
        """Move all that one user said to another, as when a visitor signs in."""
        return self._post(Merged, "/merges", Merge.model_validate({"from": source, "into": into}))

    def delete_user(self, user: str) -> Removed:
        return self._delete(Removed, about("/users", user))

    def create_token(self, user: str, expires_in: int | None = None) -> Token:
        """A credential for that user's browser, for so many seconds or else an hour."""
        life = {} if expires_in is None else {"expires_in": expires_in}
        return self._post(Token, "/tokens", NewToken.model_validate({"user": user, **life}))

    # Items

    def add_items(self, items: Rows[NewItem]) -> Stored:
        """Create items, or change the fields that are given."""
        return self._post(Stored, "/items", NewItems.model_validate({"items": items}))

    def change_items(self, items: Rows[NewItem]) -> Stored:
        """The same, but only the attributes that are named change, and None removes one."""
        return self._post(Stored, "/items", ItemChanges.model_validate({"items": items}), "PATCH")

    def list_items(
        self, q: str | None = None, tag: list[str] | None = None, **paging: Unpack[Paging]
    ) -> ItemPage:
        return self._get(ItemPage, "/items", q=q, tag=tag, **checked(paging, Paging))

    def get_item(self, item: str) -> Item:
        return self._get(Item, about("/items", item))

    def delete_item(self, item: str) -> Removed:
        """Remove the item and all that was said of it."""
        return self._delete(Removed, about("/items", item))

    def _add(self, kind: Kind, given: Rows[Any]) -> Stored:
        body = kind.batch.model_validate({kind.name: given})
        rows = getattr(body, kind.name)
        # Without a time, the server could not tell that it has had one of these before.
        if kind is EVENTS or (kind is COMPARISONS and len(rows) == 1 and not rows[0].user):
            now = {"timestamp": datetime.now(UTC)}
            rows[:] = [row if row.timestamp else row.model_copy(update=now) for row in rows]
        return self._post(Stored, f"/{kind.name}", body)
