"""Vector arithmetic on short rows of float32, padded to a multiple of 16.

A row of factors is too short for Numba's loop vectoriser, so two operations are spelled as LLVM
vectors, which it lowers to whatever the processor has. They serve inside kernels only.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mallows.numerics.arrays import Floats, aligned
from mallows.numerics.compiling import inlined

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_TABLE = types.float32[:, ::1]


def padded_rows(rows: int, columns: int) -> Floats:
    """Zeros, in rows that are padded to whole vectors and start on a cache line."""
    return aligned((rows, -(-columns // LANES) * LANES), np.float32)


def padded_copy(table: Floats) -> Floats:
    copy = padded_rows(*table.shape)
    copy[:, : table.shape[1]] = table
    return copy


@inlined
def add_scaled(target: Floats, row: int, scale: float, source: Floats, source_row: int) -> None:
    """target[row] += scale · source[source_row]"""
    _add_scaled(target, row, scale, source, source_row, 0)
    if target.shape[1] > LANES:
        for column in range(LANES, target.shape[1], LANES):
            _add_scaled(target, row, scale, source, source_row, column)


@inlined
def dot(first: Floats, row: int, second: Floats, second_row: int) -> float:
    """first[row] · second[second_row]"""
    total: float = _dot(first, row, second, second_row, 0)
    for column in range(LANES, first.shape[1], LANES):
        total += _dot(first, row, second, second_row, column)
    return total


def _address(context: Any, builder: Any, table: Any, row: Any, column: Any) -> Any:
    array = context.make_array(_TABLE)(context, builder, table)
    pointer = cgutils.get_item_pointer(context, builder, _TABLE, array, [row, column])
    return builder.bitcast(pointer, _VECTOR.as_pointer())


def _lanes(numbers: list[int]) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(numbers)), numbers)


def _emit_add_scaled(context: Any, builder: Any, _: Any, arguments: Any) -> None:
    target, row, scale, source, source_row, column = arguments
    to = _address(context, builder, target, row, column)
    added = builder.load(_address(context, builder, source, source_row, column), align=4)
    scales = builder.insert_element(_VECTOR(None), scale, ir.IntType(32)(0))
    scales = builder.shuffle_vector(scales, scales, _lanes([0] * LANES))
    product = builder.fmul(scales, added, flags=["contract"])
    builder.store(builder.fadd(builder.load(to, align=4), product, flags=["contract"]), to, align=4)


def _emit_dot(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
    first, row, second, second_row, column = arguments
    sums = builder.fmul(
        builder.load(_address(context, builder, first, row, column), align=4),
        builder.load(_address(context, builder, second, second_row, column), align=4),
    )
    while (half := sums.type.count // 2) > 0:
        low = builder.shuffle_vector(sums, sums, _lanes(list(range(half))))
        high = builder.shuffle_vector(sums, sums, _lanes(list(range(half, 2 * half))))
        sums = builder.fadd(low, high)
    return builder.extract_element(sums, ir.IntType(32)(0))


def _type_add_scaled(
    _: Any, target: Any, row: Any, scale: Any, source: Any, source_row: Any, column: Any
) -> Any:
    signature = types.void(_TABLE, types.intp, types.float32, _TABLE, types.intp, types.intp)
    return signature, _emit_add_scaled


def _type_dot(_: Any, first: Any, row: Any, second: Any, second_row: Any, column: Any) -> Any:
    return types.float32(_TABLE, types.intp, _TABLE, types.intp, types.intp), _emit_dot


_add_scaled = intrinsic(_type_add_scaled)
_dot = intrinsic(_type_dot)
