"""Whether a column of numbers for each item holds ranks or ratings.

The two run in opposite directions, so a table that could be either is refused.
"""

import re
from itertools import groupby
from statistics import fmean

from mallows_service.imports.reader.cells.numbers import is_missing, is_number, ordinal
from mallows_service.imports.reader.layouts.layout import width_of
from mallows_service.imports.reader.layouts.names import Expected, Vocabulary
from mallows_service.imports.reader.layouts.surveys import Heading
from mallows_service.imports.reader.table import Row
from mallows_service.schemas.imports import Kind

ID_COLUMN = re.compile(r".*([ _][iI][dD]|[a-z]I[dD])")
LARGEST_USUAL_RATING, LARGEST_RATING = 10, 100
"""Larger numbers are likelier to be ids or amounts."""
NEARLY_ALL = 0.9
"""Of the rows, so that a slip in one is named as a bad row."""
ENOUGH_ROWS = 5
"""So many rows of ratings do not all look like rankings by chance."""
ALL_RANKINGS = "every row ranks the columns from 1, as rankings do; use `kind=rankings`"


def kind_of_numbers(
    columns: list[int], sample: list[Row], user: int | None, heading: Heading, expected: Expected
) -> Kind | None:
    """None if the columns are no items at all."""
    names = [heading.names[place] for place in columns]
    fields = Vocabulary("rankings", expected.options).candidates(names)
    is_field = "rank" in fields or ("item" in fields and len(names) == 1)
    if is_field and not expected.options.item_columns:
        return None  # a row for each statement, with a column missing
    if expected.kind == "rankings":
        return "rankings"
    rows = [numbers_in([row[p] for p in columns if p < len(row)]) for row in sample]
    if not all(_has_numbers([row[p] for row in sample if p < len(row)]) for p in columns):
        return None
    are_orders = sum(map(is_order, rows)) > NEARLY_ALL * len(rows) and max(map(len, rows)) > 1
    if are_orders and expected.kind is None and (len(rows) >= ENOUGH_ROWS or len(names) > 2):
        return "rankings"
    if not expected.options.item_columns:
        if are_orders and len(rows) >= ENOUGH_ROWS:
            raise ValueError(ALL_RANKINGS)
        largest = LARGEST_RATING if expected.kind else LARGEST_USUAL_RATING
        is_scale = all(abs(number) <= largest for row in rows for number in row)
        if not (is_scale and _are_items(names, sample, user, heading, expected)):
            return None
    if expected.kind:
        return "ratings"
    # The ranks of more items than there are columns look like ratings, but for having no ties.
    is_untied = len(rows) >= ENOUGH_ROWS and all(len(set(row)) == len(row) for row in rows)
    are_ranks = 2 * sum(could_be_ranks(row, len(names)) for row in rows) > len(rows)
    if are_ranks or is_untied or heading.is_survey:
        raise ValueError("these may be ranks or ratings; use `kind=rankings` or `kind=ratings`")
    return "ratings"


def _are_items(
    names: Row, sample: list[Row], user: int | None, heading: Heading, expected: Expected
) -> bool:
    """Rather than fields by names that we do not know, or facts about the items in the rows."""
    known = Vocabulary("ratings", expected.options).candidates(heading.names).keys()
    has_ids = any(ID_COLUMN.fullmatch(str(name)) for name in names)
    if len(names) < 2 or known & {"item", "rating"} or has_ids:
        return False
    if user is None:  # four columns could be those of a rating
        return heading.is_survey or len(names) == width_of(heading.names) > 4
    users = [str(cell) for row in sample for cell in row[user : user + 1]]
    has_no_title = heading.is_survey or "user" in known or len(names) + 1 == width_of(heading.names)
    return has_no_title and len(set(users)) > NEARLY_ALL * len(users)


def _has_numbers(column: Row) -> bool:
    numbers = numbers_in(column)
    return not numbers or any(numbers) or any(map(is_number, column))


def could_be_ranks(numbers: list[float], n_items: int) -> bool:
    """Ranks with ties leave no gaps but those of the ties: 1, 1, 2 or 1, 1, 3 or 1.5, 1.5, 3."""
    ranks = sorted(number for number in numbers if number)
    if len(set(ranks)) == len(ranks):
        return all(1 <= rank <= n_items and rank.is_integer() for rank in ranks)
    tiers = groupby(enumerate(ranks, 1), key=lambda placed: placed[1])
    return all(1 <= rank <= fmean(place for place, _ in tier) for rank, tier in tiers)


def is_order(numbers: list[float]) -> bool:
    """Whether the numbers, without zeros, are 1, 2, 3 and so on in some order."""
    ranks = sorted(number for number in numbers if number)
    return ranks == list(range(1, len(ranks) + 1))


def numbers_in(cells: Row) -> list[float]:
    known = (cell for cell in cells if not is_missing(cell))
    return [float(str(c).replace(",", ".") if is_number(c) else ordinal(c) or 0) for c in known]
