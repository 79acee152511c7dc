"""Read comparisons: a winner and a loser, or an arena's two sides and its outcome."""

from typing import Any

import numpy as np

from mallows.data.columns import side_named
from mallows.data.labels import Column, Label, is_blank
from mallows.data.statements import NO_VOTER, Statements
from mallows.errors import DataError
from mallows.library.tables import as_list, as_table, as_times, column_names, find_roles, read_long
from mallows.numerics.arrays import Bools

_DETAILS = ["time", "tie"]


def read_votes(data: Any, voter: Label | None = None) -> Statements:
    """With `voter`, the votes are all theirs, and rows begin with the winner."""
    table = as_table(data, "comparisons")
    if column_names(table):
        user, winner, loser, time, tie = _named_columns(table, voter is None)
    elif voter is None and not _are_pairs(table):
        roles = ["user", "winner", "loser"]
        user, winner, loser, time, tie = read_long(table, "comparisons", roles, _DETAILS)
    else:
        user = None
        winner, loser, time, tie = read_long(table, "comparisons", ["winner", "loser"], _DETAILS)
    if user is None or voter is not None:
        user = [NO_VOTER if voter is None else voter] * len(winner)
    elif not isinstance(user, np.ndarray) or user.dtype.kind not in "iu":
        user = [NO_VOTER if is_blank(cell) else cell for cell in as_list(user, "users")]
    said = Statements.from_labels(comparisons=(user, winner, loser, as_times(time), _flags(tie)))
    if (same := said.comparisons.winner == said.comparisons.loser).any():
        item = said.items[said.comparisons.winner[same.argmax()]]
        raise DataError(f"item {item!r} is compared with itself")
    return said


def _are_pairs(rows: Any) -> bool:
    return len(rows) > 0 and isinstance(rows[0], tuple | list | np.ndarray) and len(rows[0]) == 2


def _named_columns(table: Any, needs_voters: bool) -> tuple[Any, ...]:
    names = column_names(table)
    sides = {} if find_roles(names, ["loser"]) else find_roles(names, ["left", "right"])
    if len(sides) == 2:
        roles = ["left", "right", "winner"]
        *cells, user, time = read_long(table, "comparisons", roles, ["user", "time"])
        rows = zip(*(as_list(column, "comparisons") for column in cells), strict=True)
        votes = [_vote(left, right, outcome, sides) for left, right, outcome in rows]
        winner, loser, tie = zip(*votes, strict=True) if votes else ((), (), ())
        return user, winner, loser, time, tie
    columns = read_long(table, "comparisons", ["winner", "loser"], ["user", *_DETAILS])
    winner, loser, user, time, tie = columns
    if needs_voters and user is None and len(names) > sum(each is not None for each in columns):
        raise DataError(
            "none of the comparisons' columns is named user; rename one, or for votes with no "
            "voter give only winner, loser, time and tie"
        )
    return user, winner, loser, time, tie


def _vote(left: Any, right: Any, outcome: Any, names: dict[str, Any]) -> tuple[Any, Any, bool]:
    """The winner, the loser, and whether they tied."""
    side = {left: "left", right: "right"}.get(outcome) or side_named(outcome, **names)
    if side is None:
        raise DataError(f"the winner {outcome!r} is neither a side nor a side's column, nor 'tie'")
    return (right, left, False) if side == "right" else (left, right, side == "tie")


def _flags(column: Column | None) -> Bools | None:
    if column is None:
        return None
    cells = [False if is_blank(cell) else cell for cell in as_list(column, "ties")]
    if wrong := [cell for cell in cells if cell not in (True, False)]:
        raise DataError(f"a tie is true or false, and not {wrong[0]!r:.60}")
    return np.array(cells, np.bool_)
