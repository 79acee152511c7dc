"""What one person said in one row: a ranking in one of three shapes, or a rating of each item.

A ranking becomes a list of items, the best first. None stands at a place that is not known, and
tied items make a list of their own, which takes a place for each.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import Any

from mallows_service.imports.reader.cells.labels import EXACT, Labels
from mallows_service.imports.reader.cells.lists import bracketed, entries_of, mark_of
from mallows_service.imports.reader.cells.memo import Memo, Parser
from mallows_service.imports.reader.cells.numbers import Numbers, is_missing
from mallows_service.imports.reader.fields.field import parsed
from mallows_service.imports.reader.layouts.layout import Layout
from mallows_service.imports.reader.table import Row
from mallows_service.imports.report import shown

Ranking = list[str | list[str] | None]
FROM_ZERO = "ranks count from 1, but these seem to count from 0; if 0 is unranked, use `missing=0`"


def ratings_parser(layout: Layout, labels: Labels, numbers: Numbers) -> Parser:
    items, rating = _items(layout, labels), Memo(numbers.rating)

    def parse(row: Row) -> list[tuple[str, float]]:
        given = (
            (item, parsed(rating, row[place], f"under {shown(item)}, the rating"))
            for place, item in items.items()
            if not is_missing(row[place])
        )
        return [(item, value) for item, value in given if value is not None]

    return parse


def ranks_parser(layout: Layout, sample: list[Row], labels: Labels, numbers: Numbers) -> Parser:
    items, rank_of = _items(layout, labels), Memo(numbers.shared_rank)
    names, every_rank = list(items.values()), set(range(1, len(items) + 1))
    refuse_ranks_from_zero([[row[p] for p in items if p < len(row)] for row in sample], numbers)

    def ranks_in(row: Row) -> list[float]:
        with suppress(ValueError):
            return rank_of.parse_all([row[place] for place in items])
        return [
            parsed(rank_of, row[p], f"under {shown(item)}, the rank") for p, item in items.items()
        ]

    def parse(row: Row) -> Ranking:
        ranks = ranks_in(row)
        if (by_rank := dict(zip(ranks, names, strict=True))).keys() == every_rank:
            return [by_rank[rank] for rank in range(1, len(names) + 1)]  # the usual row, quickly
        ranked = sorted(filter(itemgetter(0), zip(ranks, names, strict=True)))
        if ranked and ranked[-1][0] > len(names):
            worst, item = ranked[-1]
            raise ValueError(
                f"under {shown(item)}, the rank {worst:g} is past the number of items, "
                f"{len(names)}; if some columns are no items, name the others with `item_columns`"
            )
        return _in_order(ranked, len(names))

    return parse


def choices_parser(layout: Layout, item: Parser, numbers: Numbers) -> Parser:
    columns = sorted(layout.labelled, key=lambda place: int(str(layout.labelled[place])))

    def parse(row: Row) -> Ranking:
        cells = [None if numbers.is_absent(row[place]) else row[place] for place in columns]
        while cells and cells[-1] is None:
            cells.pop()
        return [None if cell is None else parsed(item, cell, "the choice") for cell in cells]

    return parse


def list_parser(sample: Sequence[Any], labels: Labels) -> Parser:
    mark = mark_of(sample)

    def parse(cell: Any) -> Ranking:
        item = labels.id if bracketed(cell) is None else EXACT.id
        try:
            return [] if is_missing(cell) else [_place(e, item) for e in entries_of(cell, mark)]
        except ValueError:
            raise ValueError("holds an entry that is no valid id") from None

    return parse


def refuse_ranks_from_zero(rankings: list[Row], numbers: Numbers) -> None:
    """Read as unranked, each 0 would drop someone's favourite."""

    def counts_from_zero(cells: Row) -> bool:
        with suppress(ValueError):
            ranks = sorted(numbers.parse(cell) for cell in cells if not numbers.is_absent(cell))
            return len(ranks) > 1 and ranks == list(range(len(ranks)))
        return False

    if len(rankings) > 1 and all(map(counts_from_zero, rankings)):
        raise ValueError(FROM_ZERO)


def _place(entry: Any, item: Parser) -> str | list[str] | None:
    if type(entry) is list and entry:
        return list(map(item, entry))
    return None if entry is None else str(item(entry))


def _items(layout: Layout, labels: Labels) -> dict[int, str]:
    named = layout.labelled.items()
    items = {place: parsed(labels.id, name, f"column {place + 1}'s name") for place, name in named}
    for item, count in Counter(items.values()).most_common(1):
        if count > 1:
            raise ValueError(f"two columns are named {shown(item)}")
    return items


def _in_order(ranked: list[tuple[float, str]], n_items: int) -> Ranking:
    """Ties may be written as 1, 1, 2 or as 1, 1, 3 or as 1.5, 1.5, 3."""
    ranking: Ranking = []
    taken = 0
    for rank, tied in groupby(ranked, itemgetter(0)):
        tier = [item for _, item in tied]
        is_average = rank == taken + (len(tier) + 1) / 2
        if rank % 1 and not is_average:
            raise ValueError(f"under {shown(tier[0])}, the rank {rank:g} is not a whole number")
        unknown = 0 if is_average else max(0, int(rank) - 1 - taken)
        ranking += [*[None] * unknown, tier if len(tier) > 1 else tier[0]]
        taken += unknown + len(tier)
    return ranking if taken <= n_items else [entry for entry in ranking if entry]
