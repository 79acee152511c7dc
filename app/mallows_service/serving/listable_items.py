"""A fit beside today's catalogue, which has gained and lost items since."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from mallows.data.labels import Label
from mallows.data.statements import Statements
from mallows.numerics.arrays import Bools
from mallows.recommend.entries import Entry
from mallows.recommend.user import Person
from mallows_service.fits.loading import LoadedFit
from mallows_service.schemas.list_options import Page
from mallows_service.schemas.lists import ListedItem
from mallows_service.serving.catalogue import Catalogue

_LISTED = TypeAdapter(list[ListedItem])
_EDITIONS = count()


class ListableItems:
    """Turns masks over the catalogue into masks over the fit, and the fit's lists into replies."""

    def __init__(
        self, catalogue: Catalogue, fit: LoadedFit | None, preferred: Sequence[Label]
    ) -> None:
        """Items outside the fit fill lists: the `preferred` in their order, then the newest."""
        self.catalogue, self.fit, self.preferred = catalogue, fit, preferred
        self.edition, self._described_at = next(_EDITIONS), catalogue.described_at
        self.fit_id = fit.id if fit else None
        self._positions = catalogue.locate(fit.recommender.items if fit else [])
        self._stranger: Person | None = None
        first = catalogue.locate(preferred)
        first, rest = first[first >= 0], np.ones(len(catalogue.entries), np.bool_)
        rest[first] = rest[self._positions[self._positions >= 0]] = False
        self._reserve = np.concatenate((first, np.flatnonzero(rest)[::-1]))

    def is_of(self, catalogue: Catalogue, fit: LoadedFit | None) -> bool:
        same_items = catalogue is self.catalogue and catalogue.described_at == self._described_at
        return same_items and fit is self.fit

    def person(self, said: Statements) -> Person:
        """What the fit makes of these statements. All who said nothing share one posterior."""
        assert self.fit is not None
        if said.users:
            return self.fit.recommender.person(said)
        self._stranger = self._stranger or self.fit.recommender.person()
        return self._stranger

    def over_fit(self, mask: Bools) -> Bools:
        """A deleted item is at position -1, where this finds False."""
        return np.append(mask, False)[self._positions]

    def listed(self, entries: Iterable[Entry]) -> list[ListedItem]:
        return _LISTED.validate_python(
            {
                **self.described(item),
                "rank": rank,
                "p_top": p_top,
                "mean_rank": mean_rank,
                "rank_interval": interval,
                "because": [*filter(self.catalogue.is_visible, because)],
                "in_fit": True,
            }
            for item, rank, p_top, mean_rank, interval, because in entries
        )

    def fillers(self, allowed: Bools, page: Page) -> list[ListedItem]:
        """The part of a page that lies past the last allowed item of the fit."""
        fitted = int(np.count_nonzero(self.over_fit(allowed)))
        start, stop = max(page.offset - fitted, 0), page.offset + page.n - fitted
        if stop <= 0:
            return []
        chosen = self._reserve[allowed[self._reserve]][start:stop]
        return [
            ListedItem(**self.described(self.catalogue.entries[position].item), rank=rank)
            for rank, position in enumerate(chosen.tolist(), fitted + start + 1)
        ]

    def described(self, item: Label) -> dict[str, Any]:
        entry = self.catalogue.find(item)
        return {
            "item": item,
            "title": entry.title,
            "tags": entry.tags,
            "attributes": entry.attributes,
        }
