"""What the caller said of the items, and the filters of lists that rest on it."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, TypedDict

import numpy as np

from mallows.data.labels import Label
from mallows.errors import OptionError
from mallows.library.inputs import Item
from mallows.library.tables import as_list
from mallows.numerics.arrays import Bools, Ints
from mallows.recommend.attributes import Column, Condition
from mallows.recommend.fitted import Fitted

Texts = str | Iterable[str] | None


class Filters(TypedDict, total=False):
    items: Iterable[Label] | None
    """Only these."""
    exclude: Iterable[Label] | None
    tag: Texts
    """Only items with all of these tags."""
    any_tag: Texts
    exclude_tag: Texts
    where: Texts
    """Conditions on attributes, such as `price<=2`."""
    distinct: str | None
    """An attribute: only the best item for each of its values."""


class Catalogue:
    def __init__(self, fit: Fitted, described: Mapping[Label, Item]) -> None:
        self._fit, self.described = fit, described
        self._columns: dict[str, Column] = {}

    def rules(self, filters: Filters) -> tuple[Bools, Ints | None]:
        """The items that pass, and the family of each if only one of a family may be listed."""
        for name in filters.keys() - Filters.__annotations__.keys():
            raise OptionError(f"a list has no option {name}")
        allowed = np.ones(len(self._fit.items), np.bool_)
        if (items := filters.get("items")) is not None:
            allowed &= self._fit.mask(as_list(items, "items"))
        if (exclude := filters.get("exclude")) is not None:
            allowed &= ~self._fit.mask(as_list(exclude, "exclude"))
        for tag in _texts(filters.get("tag")):
            allowed &= self._tagged([tag])
        if tags := _texts(filters.get("any_tag")):
            allowed &= self._tagged(tags)
        if tags := _texts(filters.get("exclude_tag")):
            allowed &= ~self._tagged(tags)
        for condition in map(Condition.parse, _texts(filters.get("where"))):
            allowed &= self._column(condition.name).meeting(condition)
        distinct = filters.get("distinct")
        return allowed, None if distinct is None else self._column(distinct).codes

    def _tagged(self, tags: list[str]) -> Bools:
        return self._fit.mask(item for tag in tags for item in self._with_tag.get(tag, ()))

    @cached_property
    def _with_tag(self) -> dict[str, list[Label]]:
        found: dict[str, list[Label]] = {}
        for label, item in self.described.items():
            for tag in item.content.tags:
                found.setdefault(tag, []).append(label)
        return found

    def _column(self, name: str) -> Column:
        if name not in self._columns:
            items = map(self.described.get, self._fit.items)
            values = [item.attributes.get(name) if item else None for item in items]
            if all(value is None for value in values):
                raise OptionError(f"no item has the attribute {name!r}; give it in items=")
            self._columns[name] = Column(values)
        return self._columns[name]


def _texts(values: Any) -> list[str]:
    if values is None:
        return []
    return [values] if isinstance(values, str) else [str(value) for value in values]
