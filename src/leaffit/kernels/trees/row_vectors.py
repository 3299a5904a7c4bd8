"""LLVM intrinsics that treat several rows as one vector, for prediction.

As in `simd`, each function's Python body is its specification, and runs under NUMBA_DISABLE_JIT.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from leaffit.kernels.trees.simd import _LANES, _VECTOR, LANES, _emit_address, _emit_broadcast

TILE_ROW_COUNT = 128  # The length of a byte vector: four AVX2 registers. Eight would spill.
ALL_LANES = 2**LANES - 1
# For each bit mask, its lanes and then the others.
_PERMUTATIONS = np.argsort(~np.arange(ALL_LANES + 1)[:, None] >> np.arange(LANES) & 1, kind="stable")


def load_indices(array: np.ndarray, start: int) -> tuple[int, ...]:
    """Return the eight elements of a uint32 array from `start` on."""
    return tuple(array[start + np.arange(LANES)].tolist())


def gather(X: np.ndarray, rows: tuple[int, ...], feature: int | np.uint64) -> np.ndarray:
    """Return column `feature` of eight rows."""
    return X[list(rows), feature]


def scatter(array: np.ndarray, indices: tuple[int, ...], values: np.ndarray) -> None:
    """Write `values` at eight indices."""
    array[list(indices)] = values


def compare_greater(left: np.ndarray, right: np.ndarray) -> int:
    """Return the bit mask of the lanes where `left > right`."""
    return int(np.packbits(left > right, bitorder="little")[0])


def copy_selected(source: np.ndarray, start: int, mask: int, target: np.ndarray, position: int) -> int:
    """Copy the lanes in `mask` of eight uint32 from `start` on to `position`, and return the next position.

    Eight elements are always written: the other lanes follow the selected ones.
    """
    target[position : position + LANES] = source[start + _PERMUTATIONS[mask]]
    return position + int(mask).bit_count()


def copy_range(source: np.ndarray, start: int, count: int, target: np.ndarray, position: int) -> None:
    """Copy `count` elements between distinct arrays. Slice assignment is slow to compile and to run."""
    target[position : position + count] = source[start : start + count]


def add_product(total: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return `total + left * right`, never fused, so that it rounds as scalar code does."""
    return total + left * right


def splat_byte(value: int) -> np.ndarray:
    """Return a byte vector with `value` in every lane."""
    return np.full(TILE_ROW_COUNT, value, np.uint8)


def load_bytes(array: np.ndarray, index: tuple[int, ...]) -> np.ndarray:
    """Return the byte vector at `index`, whose last element is 0."""
    return array[index[:-1]]


def store_widened(array: np.ndarray, start: int, values: np.ndarray) -> None:
    """Write a byte vector to a uint32 array from `start` on."""
    array[start : start + TILE_ROW_COUNT] = values


def replace_if_less(current: np.ndarray, old: int, new: int, values: np.ndarray, operand: int) -> np.ndarray:
    """Replace `old` by `new` in the lanes of `current` where `values < operand`, as signed bytes."""
    return np.where((current == old) & (values.view(np.int8) < np.uint8(operand).view(np.int8)), new, current)


def replace_if_any_bit(
    current: np.ndarray, old: int, new: int, values: np.ndarray, operand: int
) -> np.ndarray:
    """Replace `old` by `new` in the lanes of `current` where `values` has a bit of `operand`."""
    return np.where((current == old) & (values & operand != 0), new, current)


class _Bytes(types.Type):
    pass


_BYTES = _Bytes("bytes")
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_INDEX_VECTOR = ir.VectorType(_INT32, LANES)
_BYTE_VECTOR = ir.VectorType(ir.IntType(8), TILE_ROW_COUNT)


@register_model(_Bytes)
class _BytesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _BYTE_VECTOR)


def _emit_pointer(context: Any, builder: Any, array_type: Any, array: Any, *index: Any) -> Any:
    view = context.make_array(array_type)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, array_type, view, index)


def _emit_byte_splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_BYTE_VECTOR(ir.Undefined), value, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, TILE_ROW_COUNT)(None))


def _emit_replacement(builder: Any, args: Any, condition: Any) -> Any:
    is_old = builder.icmp_unsigned("==", args[0], _emit_byte_splat(builder, args[1]))
    return builder.select(builder.and_(is_old, condition), _emit_byte_splat(builder, args[2]), args[0])


@lower_builtin(load_indices, types.Array, types.Integer)
def _lower_load_indices(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    first = _emit_pointer(context, builder, signature.args[0], *args)
    indices = [builder.load(builder.gep(first, [_INT64(lane)])) for lane in range(LANES)]
    return cgutils.pack_array(builder, [builder.zext(index, _INT64) for index in indices])


@lower_builtin(gather, types.Array, types.UniTuple, types.uint64)
def _lower_gather(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    # Scalar loads, because gather instructions are slower on most processors.
    values = _VECTOR(ir.Undefined)
    for lane, row in enumerate(cgutils.unpack_tuple(builder, args[1])):
        value = builder.load(_emit_pointer(context, builder, signature.args[0], args[0], row, args[2]))
        values = builder.insert_element(values, value, _INT32(lane))
    return values


@lower_builtin(scatter, types.Array, types.UniTuple, _LANES)
def _lower_scatter(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    for lane, index in enumerate(cgutils.unpack_tuple(builder, args[1])):
        address = _emit_pointer(context, builder, signature.args[0], args[0], index)
        builder.store(builder.extract_element(args[2], _INT32(lane)), address)
    return context.get_dummy_value()


@lower_builtin(compare_greater, _LANES, _LANES)
def _lower_compare_greater(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES)), _INT64)


@lower_builtin(copy_selected, types.Array, types.Integer, types.Integer, types.Array, types.Integer)
def _lower_copy_selected(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    source, start, mask, target, position = args

    def emit_vector_pointer(argument: int, array: Any, index: Any) -> Any:
        first = _emit_pointer(context, builder, signature.args[argument], array, index)
        return builder.bitcast(first, _INDEX_VECTOR.as_pointer())

    # Four bits per lane. LLVM would split a vector load into scalar loads, and miss the pattern below.
    shifts, table_type = 4 * np.arange(LANES), types.Array(types.uint32, 1, "C")
    table = context.make_constant_array(builder, table_type, (_PERMUTATIONS << shifts).sum(1, np.uint32))
    packed = _emit_broadcast(builder, builder.load(_emit_pointer(context, builder, table_type, table, mask)))
    permutation = builder.and_(
        builder.lshr(packed, _INDEX_VECTOR(shifts.tolist())), _INDEX_VECTOR([LANES - 1] * LANES)
    )
    values = builder.load(emit_vector_pointer(0, source, start), align=4, typ=_INDEX_VECTOR)
    # LLVM compiles this pattern to one permutation instruction.
    permuted = _INDEX_VECTOR(ir.Undefined)
    for lane in map(_INT32, range(LANES)):
        value = builder.extract_element(values, builder.extract_element(permutation, lane))
        permuted = builder.insert_element(permuted, value, lane)
    builder.store(permuted, emit_vector_pointer(3, target, position), align=4)
    return builder.add(position, builder.ctpop(mask))


@lower_builtin(copy_range, types.Array, types.Integer, types.Integer, types.Array, types.Integer)
def _lower_copy_range(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    source = _emit_pointer(context, builder, signature.args[0], *args[:2])
    target = _emit_pointer(context, builder, signature.args[3], *args[3:])
    cgutils.raw_memcpy(builder, target, source, args[2], signature.args[0].dtype.bitwidth // 8)
    return context.get_dummy_value()


@lower_builtin(add_product, _LANES, _LANES, _LANES)
def _lower_add_product(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.fadd(args[0], builder.fmul(*args[1:]))


@lower_builtin(splat_byte, types.uint8)
def _lower_splat_byte(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _emit_byte_splat(builder, args[0])


@lower_builtin(load_bytes, types.Array, types.BaseTuple)
def _lower_load_bytes(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = builder.bitcast(_emit_address(context, builder, signature, args), _BYTE_VECTOR.as_pointer())
    return builder.load(address, align=1, typ=_BYTE_VECTOR)


@lower_builtin(store_widened, types.Array, types.Integer, _Bytes)
def _lower_store_widened(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    wide = builder.zext(args[2], ir.VectorType(_INT32, TILE_ROW_COUNT))
    address = _emit_pointer(context, builder, signature.args[0], *args[:2])
    builder.store(wide, builder.bitcast(address, wide.type.as_pointer()), align=4)
    return context.get_dummy_value()


@lower_builtin(replace_if_less, _Bytes, types.uint8, types.uint8, _Bytes, types.uint8)
def _lower_replace_if_less(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    is_less = builder.icmp_signed("<", args[3], _emit_byte_splat(builder, args[4]))
    return _emit_replacement(builder, args, is_less)


@lower_builtin(replace_if_any_bit, _Bytes, types.uint8, types.uint8, _Bytes, types.uint8)
def _lower_replace_if_any_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    common_bits = builder.and_(args[3], _emit_byte_splat(builder, args[4]))
    return _emit_replacement(builder, args, builder.icmp_unsigned("!=", common_bits, _BYTE_VECTOR(None)))


type_callable(load_indices)(lambda _: lambda array, start: types.UniTuple(types.uint64, LANES))
type_callable(gather)(lambda _: lambda X, rows, feature: _LANES)
type_callable(scatter)(lambda _: lambda array, indices, values: types.none)
type_callable(compare_greater)(lambda _: lambda left, right: types.int64)
type_callable(copy_selected)(lambda _: lambda source, start, mask, target, position: types.int64)
type_callable(copy_range)(lambda _: lambda source, start, count, target, position: types.none)
type_callable(add_product)(lambda _: lambda total, left, right: _LANES)
type_callable(splat_byte)(lambda _: lambda value: _BYTES(types.uint8))
type_callable(load_bytes)(lambda _: lambda array, index: _BYTES)
type_callable(store_widened)(lambda _: lambda array, start, values: types.none)
type_callable(replace_if_less)(lambda _: lambda current, old, new, values, operand: _BYTES)
type_callable(replace_if_any_bit)(lambda _: lambda current, old, new, values, operand: _BYTES)
