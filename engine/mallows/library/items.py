"""Read a catalogue: plain labels, or a table with titles, tags and attributes."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_jsonable_python

from mallows.data.columns import NO_TAGS, PATTERNS
from mallows.data.content import Content
from mallows.data.labels import Label, as_label, is_blank
from mallows.errors import DataError
from mallows.library.tables import as_list, as_table, column_names, find_roles

_IDS = {"item": (*PATTERNS["item"][:-2], "id", *PATTERNS["item"][-2:])}
"""A name or a title identifies an item only if nothing else does."""


class Item(NamedTuple):
    content: Content
    attributes: dict[str, Any]


def read_items(data: Any) -> dict[Label, Item]:
    """From labels, a table with a column of items, or `{item: title}`, or `{item: {column: …}}`."""
    if isinstance(data, Mapping) and not any(map(_is_column, data.values())):
        rows = (row if isinstance(row, Mapping) else {"title": row} for row in data.values())
        data = [{**row, "item": item} for item, row in zip(data, rows, strict=True)]
    if getattr(getattr(data, "index", None), "name", None) is not None and column_names(data):
        data = data.reset_index(drop=data.index.name in data.columns)
    table = as_table(data, "items")
    if not (names := column_names(table)):
        return {as_label(item): Item(Content(), {}) for item in as_list(table, "items")}

    columns = {name: as_list(table[name], f"the column {name!r}") for name in names}
    if len({len(column) for column in columns.values()}) > 1:
        raise DataError("the columns of the items differ in length")
    if not (found := find_roles(names, ["item"], _IDS)):
        raise DataError("items have no column for the item; name the columns item, title, tags")
    labels = list(map(as_label, columns.pop(found["item"])))
    ids_are_titles = find_roles([found["item"]], ["title"], {"title": PATTERNS["title"][:2]})
    named, blank = find_roles(list(columns), ["title", "tags"]), [None] * len(labels)
    titles = columns.pop(named.get("title"), labels if ids_are_titles else blank)
    tags = _tags(columns.pop(named.get("tags"), blank))
    return {
        label: Item(
            Content(None if is_blank(titles[at]) else str(titles[at]), tags[at]),
            {
                str(name): _plain(cells[at])
                for name, cells in columns.items()
                if not is_blank(cells[at])
            },
        )
        for at, label in enumerate(labels)
    }


def _is_column(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str | Mapping)


def _tags(cells: list[Any]) -> list[list[str]]:
    """Where any cell has bars between its tags, commas are part of a tag."""
    marks = r"\|" if any(isinstance(cell, str) and "|" in cell for cell in cells) else "[,;]"

    def split(cell: Any) -> list[str]:
        parts = cell if _is_column(cell) else re.split(marks, "" if is_blank(cell) else str(cell))
        return [tag for part in parts if (tag := str(part).strip()) not in ("", NO_TAGS)]

    return list(map(split, cells))


def _plain(cell: Any) -> Any:
    value = cell.tolist() if isinstance(cell, np.generic | np.ndarray) else cell
    return to_jsonable_python(value, fallback=str)
