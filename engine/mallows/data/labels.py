"""People's own names for users and items, and the indexes that stand for them.

Labels are always kept sorted, so an index does not depend on the order in which rows arrived.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from math import isnan
from numbers import Integral, Real
from typing import Any

import numpy as np

from mallows.errors import DataError
from mallows.numerics.arrays import Array, Ints

Label = str | int
Column = Sequence[Any] | Array


def is_blank(value: object) -> bool:
    """None, or what NumPy and pandas put in an empty cell."""
    if isinstance(value, float | np.floating):
        return isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_label(value: object) -> Label:
    """Text, or a whole number of any numeric type."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and abs(number := float(value)) <= 2**53 and number.is_integer():
        return int(number)  # larger ones may have lost digits
    if is_blank(value):
        raise DataError(f"a row has {value} where its user or item should be")
    raise DataError(f"users and items are named by text or whole numbers, and {value!r} is neither")


def distinct_values(values: Iterable[object]) -> set[Any]:
    try:
        return set(values)
    except TypeError as error:
        raise DataError(f"users and items are named by text or whole numbers: {error}") from None


def sort_labels(values: Iterable[object]) -> list[Label]:
    """The distinct labels in order, numbers before text."""
    distinct = distinct_values(values)
    if set(map(type, distinct)) in ({str}, {int}):
        return sorted(distinct)
    return sorted(map(as_label, distinct), key=lambda label: (isinstance(label, str), label))


def encode(columns: Sequence[Column]) -> tuple[list[Label], list[Ints]]:
    """The sorted labels of all columns together, and each column as indexes into them."""
    parts = [_factor(column) for column in columns]
    labels = sort_labels(chain.from_iterable(values for values, _ in parts))
    if len(labels) == 1:  # such as the user of a request
        return labels, [np.zeros(len(column), np.int32) for column in columns]
    index, codes = dict(zip(labels, range(len(labels)), strict=True)), []
    for values, inverse in parts:
        found = np.fromiter(map(index.__getitem__, values), np.int32, len(values))
        codes.append(found if inverse is None else found[inverse])
    return labels, codes


def _factor(column: Column) -> tuple[Sequence[Any], Ints | None]:
    """Shorten a numeric array to its distinct values, and where each row is among them."""
    if not isinstance(column, np.ndarray):
        return column, None
    if column.dtype.kind not in "iuf" or not len(column):
        return column.tolist(), None
    if column.dtype.kind in "iu" and 0 <= column.min() <= column.max() < len(column):
        present = np.zeros(len(column), np.bool_)  # dense ids need no sort
        present[column] = True
        values = np.flatnonzero(present)
        position = np.empty(values[-1] + 1, np.int32)
        position[values] = np.arange(len(values))
        return values.tolist(), position[column]
    values = np.unique(column)
    return values.tolist(), np.searchsorted(values, column)
