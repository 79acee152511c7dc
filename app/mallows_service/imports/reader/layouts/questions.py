"""Which columns of a table with a row for each person hold a ranking, or ratings."""

from collections import defaultdict
from typing import Literal, NamedTuple

from mallows_service.imports.reader.cells.lists import entries_of, is_list, mark_of
from mallows_service.imports.reader.cells.numbers import is_missing, is_number, ordinal
from mallows_service.imports.reader.layouts.surveys import Heading
from mallows_service.imports.reader.table import Row


class Question(NamedTuple):
    answers: Literal["choices", "full list", "list", "numbers"]
    columns: dict[int, object]
    """Each with its item or, for choices, its place in the ranking."""


def questions_among(places: list[int], heading: Heading, sample: list[Row]) -> list[Question]:
    """Those of the sort that is most surely a ranking."""
    cells = {p: [c for row in sample for c in row[p : p + 1] if not is_missing(c)] for p in places}
    numeric = [place for place in places if not _holds_words(cells[place])]
    lists = [place for place in places if _holds_lists(cells[place])]
    # Boxes to tick give lists too, but not with the same entries from everyone.
    full_lists = [place for place in lists if _same_entries(cells[place])]

    choices = [
        Question("choices", ranks)
        for columns in _by_question(places, heading)
        if len(ranks := _places_named(columns, numeric)) > 1
    ]
    grids = _by_question(numeric, heading)
    if not heading.is_survey and len(grids) > 1:  # the brackets are those of "Dune [1984]"
        grids = [{place: heading.names[place] for place in numeric}]
    grids = [grid for grid in grids if any(cells[place] for place in grid)]
    several = [grid for grid in grids if len(grid) > 1]
    asked_together = [grid for grid in several if heading.question_and_row(min(grid))[0]]
    return (
        choices
        or [Question("full list", {place: None}) for place in full_lists]
        or [Question("numbers", grid) for grid in asked_together or several]
        or [Question("list", {place: None}) for place in lists]
        or [Question("numbers", grid) for grid in grids if not heading.is_survey]
    )


def _by_question(places: list[int], heading: Heading) -> list[dict[int, object]]:
    groups: dict[str, dict[int, object]] = defaultdict(dict)
    for place in places:
        question, row = heading.question_and_row(place)
        groups[question][place] = row
    return list(groups.values())


def _places_named(columns: dict[int, object], numeric: list[int]) -> dict[int, object]:
    """The columns with names such as `2nd choice`. A bare 2 above numbers is an item's id."""
    named = {
        place: rank
        for place, name in columns.items()
        if (rank := ordinal(name)) and not (is_number(name) and place in numeric)
    }
    return dict(named) if sorted(named.values()) == list(range(1, len(named) + 1)) else {}


def _holds_words(cells: list[object]) -> bool:
    """One stray word in a column of blanks is more likely a slip, which should be named."""
    if any(is_number(cell) or ordinal(cell) for cell in cells):
        return False
    return len(cells) > 1 or any(len(str(cell)) > 2 for cell in cells)


def _holds_lists(cells: list[object]) -> bool:
    return 2 * sum(map(is_list, cells)) >= len(cells) > 0


def _same_entries(cells: list[object]) -> bool:
    mark = mark_of(cells)
    return len({frozenset(map(str, entries_of(cell, mark))) for cell in cells}) == 1 < len(cells)
