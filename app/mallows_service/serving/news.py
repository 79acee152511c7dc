"""The latest changes to the catalogue, which tell whether an earlier reply still holds."""

from collections.abc import Container, Iterable
from itertools import chain, islice, repeat, takewhile
from typing import NamedTuple

from pydantic_core import to_json

from mallows.data.labels import Label

REMEMBERED = 1000


class Change(NamedTuple):
    version: int
    item: str
    quoted: bytes
    """The id as a reply spells it."""
    may_enter: bool
    """Whether the item now passes some filter that it did not pass before."""


class News(NamedTuple):
    since: int = 0
    """No change after this version is missing."""
    changes: tuple[Change, ...] = ()
    """The newest first."""

    def after(
        self, version: int, removed: Iterable[str], changed: Iterable[tuple[str, bool]]
    ) -> "News":
        """Each changed item comes with whether it may enter a list."""
        told = islice(chain(zip(removed, repeat(False)), changed), REMEMBERED + 1)
        known = (*(Change(version, item, to_json(item), may) for item, may in told), *self.changes)
        since = known[REMEMBERED].version if len(known) > REMEMBERED else self.since
        return News(since, known[:REMEMBERED])

    def spare(self, reply: bytes, version: int, fitted: Container[Label]) -> bool:
        """Whether a full first page of fitted items, made at this version, would come out alike.

        Filters never reorder. So it does, unless it names a changed item or another may enter it.
        """
        return version >= self.since and not any(
            change.quoted in reply or (change.may_enter and change.item in fitted)
            for change in takewhile(lambda change: change.version > version, self.changes)
        )
