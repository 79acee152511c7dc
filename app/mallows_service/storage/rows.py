"""Rows of numbers as structured arrays, whose fields are named after a table's columns."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, Boolean, ColumnElement, Double, Integer, Table

Rows = NDArray[Any]
Indexes = NDArray[np.int64]
Mask = NDArray[np.bool_]

FEW = 1_000
_TYPES = {BigInteger: np.int64, Integer: np.int32, Double: np.float64, Boolean: np.bool_}


def type_of(columns: Iterable[ColumnElement[Any]]) -> np.dtype[Any]:
    return np.dtype([(column.name, _TYPES[type(column.type)]) for column in columns])


@cache
def row_type(table: Table) -> np.dtype[Any]:
    return type_of(table.c)


def table_of(**columns: NDArray[Any]) -> Rows:
    size = len(next(iter(columns.values())))
    rows = np.empty(size, [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        rows[name] = column
    return rows


def order_by(rows: Rows, *fields: str) -> Indexes:
    """A stable order, in which a row with no time is the newest."""
    if len(rows) < 2:
        return np.arange(len(rows))
    keys = [rows[field] for field in fields]
    while len(rows) > FEW and len(keys) > 1 and (both := _packed(*keys[:2])) is not None:
        keys[:2] = [both]  # each key costs a sort
    return np.lexsort(keys[::-1])


def _packed(high: NDArray[Any], low: NDArray[Any]) -> NDArray[np.int64] | None:
    """One key that sorts as two do, if they are whole numbers from 0 and small enough."""
    if "f" in (high.dtype.kind, low.dtype.kind) or min(high.min(), low.min()) < 0:
        return None
    span = int(low.max()) + 1
    return high.astype(np.int64) * span + low if int(high.max()) < 2**62 // span else None


def sorted_by(rows: Rows, *fields: str) -> Rows:
    return rows.take(order_by(rows, *fields))


def ends_run(rows: Rows, *fields: str) -> Mask:
    """Which of the sorted rows is the last of those that agree in these fields."""
    ends = np.zeros(len(rows), bool)
    ends[-1:] = True
    for field in fields if len(rows) > 1 else ():
        ends[:-1] |= rows[field][:-1] != rows[field][1:]
    return ends


def run_numbers(ends: Mask) -> Indexes:
    """For each row, how many runs come before its own."""
    numbers: Indexes = np.cumsum(ends) - ends
    return numbers


def run_starts(ends: Mask) -> Indexes:
    """For each row, where its run starts."""
    starts = np.zeros(len(ends), np.int64)
    starts[1:] = np.arange(1, len(ends)) * ends[:-1]
    return np.maximum.accumulate(starts)


def distinct(rows: Rows, *fields: str) -> Rows:
    """One row for each value of these fields, in their order."""
    if len(rows) < 2:
        return rows
    rows = sorted_by(rows, *fields)
    return rows[ends_run(rows, *fields)]


def copy_numbers(rows: Rows, *fields: str) -> Indexes:
    """For each row, how many before it agree with it in these fields."""
    numbers = np.zeros(len(rows), np.int64)
    if len(rows) > 1:
        order = order_by(rows, *fields)
        numbers[order] = np.arange(len(rows)) - run_starts(ends_run(rows.take(order), *fields))
    return numbers


def count_alike(rows: Rows, others: Rows, fields: Sequence[str]) -> Indexes:
    """For each row, how many of the others agree with it in these fields."""
    both = _joined(rows, others, fields)
    order, run = order_by(both, *fields), np.empty(len(both), np.int64)
    run[order] = run_numbers(ends_run(both.take(order), *fields))
    return np.bincount(run[len(rows) :], minlength=len(both))[run[: len(rows)]]


def pair_off(new: Rows, old: Rows, fields: Sequence[str]) -> Indexes:
    """For each new row, an old one that agrees with it in these fields, or -1.

    No old row is used twice. Rows that are alike pair off in their order, and if there are more
    old ones than new, the first of the old are left over.
    """
    partners = np.full(len(new), -1)
    if not len(new) or not len(old):
        return partners
    both = _joined(old, new, fields)
    order = order_by(both, *fields)
    run = run_starts(ends_run(both.take(order), *fields))
    [places] = np.nonzero(order >= len(old))  # in each run, the new follow the old
    n_new = np.bincount(run[places], minlength=len(both))[run[places]]
    n_old = np.bincount(run)[run[places]] - n_new
    paired = places - run[places] < 2 * n_old
    partners[order[places[paired]] - len(old)] = order[(places - np.minimum(n_old, n_new))[paired]]
    return partners


def _joined(first: Rows, second: Rows, fields: Sequence[str]) -> Rows:
    return table_of(**{field: np.concatenate((first[field], second[field])) for field in fields})
