"""Find the columns in a data frame, a mapping, an array or a list of rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mallows.data.columns import PATTERNS, SURE_PATTERNS, best_fitting, plain
from mallows.data.kinds import NO_TIME
from mallows.data.labels import Column, encode, is_blank
from mallows.data.times import TimeReader, in_seconds
from mallows.errors import DataError
from mallows.numerics.arrays import Array, Floats


@dataclass(frozen=True)
class Wide:
    """A matrix or data frame with a row a user, a column an item, and NaN for a blank.

    Labels default to a data frame's own, and otherwise count from 0.
    """

    cells: Any
    users: Iterable[Any] | None = None
    items: Iterable[Any] | None = None

    def read(self, what: str) -> tuple[Column, Column, Floats]:
        """The user labels, the item labels and the cells."""
        cells, users, items = self.cells, self.users, self.items
        if names := column_names(cells):
            if users is None and (named := find_roles(names, ["user"], SURE_PATTERNS)):
                users = cells[named["user"]]
                names.remove(named["user"])
            elif users is None:
                users = getattr(cells, "index", None)
            items = names if items is None else items
            cells = _numeric_columns(cells, names, what)
        if type(cells) is not np.ndarray or cells.dtype.kind not in "iuf":
            cells = as_numbers(cells, what)
        if cells.ndim != 2:
            raise DataError(f"{what} must have a row for each user and a column for each item")
        return (
            _axis_labels(users, cells.shape[0], "user", what),
            _axis_labels(items, cells.shape[1], "item", what),
            cells,
        )


def column_names(data: Any) -> list[Any]:
    """The column names of a data frame, a structured array or a mapping; otherwise none."""
    if isinstance(data, np.ndarray):
        return list(data.dtype.names or ())
    return list(data if isinstance(data, Mapping) else getattr(data, "columns", ()))


def find_roles(
    names: Sequence[Any], roles: Sequence[str], known: Mapping[str, Sequence[str]] = PATTERNS
) -> dict[str, Any]:
    """The name of the column that plays each role, whatever its case and punctuation."""
    found, plain_names = {}, dict(enumerate(map(plain, names)))
    for role in roles:
        patterns = known["timestamp" if role == "time" else role]
        match [names[place] for place in best_fitting(patterns, plain_names)]:
            case [name]:
                found[role] = name
            case [first, second, *_]:
                raise DataError(f"columns {first!r} and {second!r} could both be the {role}")
    return found


def as_table(data: Any, what: str) -> Any:
    """Named columns, or else rows in a list or an array."""
    if _is_nested(data):
        return [(user, *cell) for user, cells in data.items() for cell in dict(cells).items()]
    if column_names(data) or isinstance(data, np.ndarray):
        return data
    return _from_records(as_list(data, what))


def read_long(data: Any, what: str, needed: Sequence[str], optional: Sequence[str] = ()) -> Any:
    """The columns for these roles, by name or else by position; None for a missing optional one."""
    roles = [*needed, *optional]
    data = as_table(data, what)
    if names := column_names(data):
        found = find_roles(names, roles)
        if missing := [role for role in needed if role not in found]:
            raise DataError(
                f"{what} have no column for the {missing[0]}, only {_some(names)}; "
                f"name the columns {', '.join(roles)}"
            )
        columns = [as_column(data[found[role]], what) if role in found else None for role in roles]
        if len({len(column) for column in columns if column is not None}) > 1:
            raise DataError(f"the columns of the {what} differ in length")
        return columns
    columns = _transpose(data, what) if len(data) else [()] * len(needed)
    if not len(needed) <= len(columns) <= len(roles):
        shape = ", ".join([*needed, *(f"[{role}]" for role in optional)])
        raise DataError(f"each row of {what} must be ({shape}); these have {len(columns)} cells")
    return columns + [None] * (len(roles) - len(columns))


def is_long(data: Any) -> bool:
    """Whether a table of ranks has one row for each rank, and not one for each user."""
    if isinstance(data, list) and data and isinstance(data[0], Mapping):
        data = data[0]
    elif _is_nested(data):
        return True
    names = dict(enumerate(map(plain, column_names(data))))
    likely = [role for role in SURE_PATTERNS if best_fitting(PATTERNS[role], names)]
    sure = [role for role in likely if best_fitting(SURE_PATTERNS[role], names)]
    return len(likely) == len(SURE_PATTERNS) or len(sure) > 1  # with two, a column is missing


def as_list(values: Any, what: str) -> list[Any]:
    if isinstance(values, str | bytes) or not np.iterable(values):
        raise DataError(f"{what} must be a list or a table, not {values!r:.60}")
    return list(values.tolist() if type(values) is np.ndarray else values)


def as_column(values: Any, what: str) -> Column:
    """An array, unless NumPy would have to guess a type and so turn 7 into '7'."""
    if hasattr(values, "__array__") and (column := np.asarray(values)).ndim == 1:
        return column
    return as_list(values, what)


def as_numbers(values: Any, what: str) -> Floats:
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.where(values.mask, np.nan, values.data)
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"{what} must be numbers, in rows of one length: {error}") from None


def as_times(values: Column | None) -> Floats | None:
    """Unix seconds, as a file's times are read. A missing time counts as the oldest."""
    if values is None:
        return None
    times: Floats
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        times = (values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    elif isinstance(values, np.ndarray) and _are_unix_times(values):
        times = in_seconds(values.astype(np.float64))
    else:
        times = _read_times(as_list(values, "times"))
    missing = np.isnan(times)
    return np.where(missing, times.min(initial=NO_TIME, where=~missing), times)


def _are_unix_times(values: Array) -> bool:
    if values.dtype.kind not in "iuf" or np.isinf(values).any():
        return False
    return TimeReader(_sample(values[~np.isnan(values)]).tolist()).reads_unix


def _read_times(cells: list[Any]) -> Floats:
    cells = [
        cell.astype("M8[us]").item() if isinstance(cell, np.datetime64) else cell for cell in cells
    ]
    given = [at for at, cell in enumerate(cells) if not is_blank(cell) and cell != ""]
    reader, times = TimeReader([cells[at] for at in _sample(given)]), np.full(len(cells), np.nan)
    for at in given:
        try:
            times[at] = reader.read(cells[at])
        except ValueError as error:
            raise DataError(
                f"the time {cells[at]!r:.60} {error}; give datetimes, ISO 8601 text or Unix seconds"
            ) from None
    return times


def _sample(rows: Any) -> Any:
    return rows[:: len(rows) // 1000 + 1]


def _is_nested(data: Any) -> bool:
    return isinstance(data, Mapping) and all(isinstance(row, Mapping) for row in data.values())


def _from_records(rows: list[Any]) -> Any:
    """Turn a list of mappings into a mapping of columns, and leave other rows as they are."""
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        return rows
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def _transpose(rows: Any, what: str) -> list[Any]:
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        return list(rows.T)
    lengths = {len(row) if isinstance(row, tuple | list | np.ndarray) else 0 for row in rows}
    if len(lengths) > 1 or 0 in lengths:
        raise DataError(f"the rows of {what} must be tuples or lists of one length")
    return [[row[at] for row in rows] for at in range(lengths.pop())]


def _numeric_columns(frame: Any, names: list[Any], what: str) -> Floats:
    _axis_labels(names, len(names), "item", what)
    columns = [as_numbers(frame[name], f"the {what} in column {name!r}") for name in names]
    return as_numbers(columns, what).T


def _axis_labels(labels: Iterable[Any] | None, count: int, noun: str, what: str) -> Column:
    if labels is None:
        return np.arange(count)
    column = as_column(labels, f"the {noun} labels")
    if len(column) != count:
        raise DataError(f"{what} are of {count} {noun}s, and there are {len(column)} {noun} labels")
    distinct, (codes,) = encode([column])
    if len(distinct) < count:
        raise DataError(f"{noun} {distinct[np.bincount(codes).argmax()]!r} is in the {what} twice")
    return column


def _some(names: list[Any]) -> str:
    return ", ".join(map(repr, names[:8])) + (", …" if len(names) > 8 else "")
