"""Votes as arenas keep them: the two sides, and which of them won."""

from mallows.data.columns import side_named
from mallows_service.imports.reader.cells.memo import Memo, Parser
from mallows_service.imports.reader.fields.field import parsed
from mallows_service.imports.reader.layouts.layout import Layout
from mallows_service.imports.reader.table import Row
from mallows_service.imports.report import shown


def vote_parser(layout: Layout, item: Parser) -> Parser:
    """From a row to its winner, its loser, and whether they tied."""
    left, right, winner = (layout.places[name] for name in ("left", "right", "winner"))
    names = (layout.header[left], layout.header[right]) if layout.header else ("a", "b")
    side_of = Memo(lambda outcome: side_named(outcome, *names))

    def parse(row: Row) -> tuple[str, str, bool]:
        first = parsed(item, row[left], "the first side")
        second = parsed(item, row[right], "the second side")
        outcome = parsed(item, row[winner], "the winner")
        side = {first: "left", second: "right"}.get(outcome) or side_of(outcome)
        if side is None:
            raise ValueError(
                f"the winner {shown(outcome)} is neither a side nor a side's column, nor 'tie'"
            )
        return (second, first, False) if side == "right" else (first, second, side == "tie")

    return parse
