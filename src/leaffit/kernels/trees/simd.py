"""A numba type for vectors of eight float64 values, and LLVM intrinsics.

LLVM maps the type to the processor's vector width. Each function's Python body is its specification,
and runs under NUMBA_DISABLE_JIT.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 8
MAX_TAGGED_INDICES = 2**12  # The number of indices that `tag_with_indices` can encode.
_TIE_BREAK_ULPS = 2**23  # The advantage of an index over the next, in ulps.


def pad_to_lanes(size: int) -> int:
    """Round `size` up to a multiple of the vector width."""
    return -(-size // LANES) * LANES


def allocate_aligned_zeros(*shape: int) -> np.ndarray:
    """Return zeros aligned to a 64-byte cache line, so that no vector spans two lines."""
    values = np.zeros(math.prod(shape) + LANES)
    start = -values.__array_interface__["data"][0] // 8 % LANES
    return values[start : start - LANES].reshape(shape)


def prefetch(array: np.ndarray, index: tuple[int, ...]) -> None:
    """Hint that this element will soon be read."""


def load(array: np.ndarray, index: tuple[int, ...]) -> np.ndarray:
    """Return the eight values that start at `index`, along the last axis."""
    return array[index[:-1]][index[-1] : index[-1] + LANES].copy()


def load_integers(array: np.ndarray, index: tuple[int, ...]) -> np.ndarray:
    """Like `load`, for an array of uint16."""
    return load(array, index).astype(np.float64)


def load_partial(array: np.ndarray, index: tuple[int, ...], n_values: int) -> np.ndarray:
    """Like `load`, but read at most `n_values` values. The remaining lanes are zero."""
    values = load(array, index)[:n_values]
    return np.pad(values, (0, LANES - len(values)))


def store(array: np.ndarray, index: tuple[int, ...], values: np.ndarray) -> None:
    """Write eight values starting at `index`, along the last axis."""
    array[index[:-1]][index[-1] : index[-1] + LANES] = values


def splat(value: float) -> np.ndarray:
    """Return a vector with `value` in every lane."""
    return np.full(LANES, value)


def approximate_power(values: np.ndarray, exponent: float) -> np.ndarray:
    """Approximate `values ** exponent`. Compiled, it is within 4% for exponents in [-1/4, 0]."""
    return values**exponent


def select_if_greater(
    values: np.ndarray, threshold: np.ndarray, if_true: np.ndarray, if_false: np.ndarray
) -> np.ndarray:
    """Return `if_true` in the lanes where `values > threshold`, and `if_false` in the others."""
    return np.where(values > threshold, if_true, if_false)


def tag_with_indices(values: np.ndarray, first: int) -> np.ndarray:
    """Encode the indices from `first` on in the low bits of `values`, for `find_tagged_argmax`.

    An earlier index also adds about one part in 1e9, so the first of nearly equal values is the largest.
    """
    return ((values.view(np.int64) & -MAX_TAGGED_INDICES) + _compute_tags(first + np.arange(LANES))).view(
        np.float64
    )


def _compute_tags(indices: np.ndarray) -> np.ndarray:
    return (MAX_TAGGED_INDICES - indices) * _TIE_BREAK_ULPS + indices


def find_tagged_argmax(values: np.ndarray) -> int:
    """Return the index encoded in the largest tagged value, or 0 for untagged zeros."""
    return int(values.max().view(np.int64) & (MAX_TAGGED_INDICES - 1))


def sum_lanes(values: np.ndarray) -> float:
    """Return the sum of the lanes, in unspecified order."""
    return values.sum()


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INT64 = ir.IntType(64)
_INT64_VECTOR = ir.VectorType(_INT64, LANES)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _emit_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array_type, index_type = signature.args[:2]
    index = [
        context.cast(builder, value, value_type, types.intp)
        for value, value_type in zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    ]
    array = context.make_array(array_type)(context, builder, args[0])
    first = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(first, _VECTOR.as_pointer())


def _emit_broadcast(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@lower_builtin(prefetch, types.Array, types.BaseTuple)
def _lower_prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address, flag = _emit_address(context, builder, signature, args), ir.IntType(32)
    prototype = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
    hint = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
    builder.call(hint, [address, flag(0), flag(3), flag(1)])  # Read access, all levels of the data cache.
    return context.get_dummy_value()


@lower_builtin(load, types.Array, types.BaseTuple)
def _lower_load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_emit_address(context, builder, signature, args), align=8, typ=_VECTOR)


@lower_builtin(load_integers, types.Array, types.BaseTuple)
def _lower_load_integers(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    integers = ir.VectorType(ir.IntType(16), LANES)
    address = builder.bitcast(_emit_address(context, builder, signature, args), integers.as_pointer())
    return builder.uitofp(builder.load(address, align=2, typ=integers), _VECTOR)


@lower_builtin(load_partial, types.Array, types.BaseTuple, types.int64)
def _lower_load_partial(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address, alignment = _emit_address(context, builder, signature, args), ir.IntType(32)(8)
    mask = builder.icmp_signed("<", _INT64_VECTOR(list(range(LANES))), _emit_broadcast(builder, args[2]))
    prototype = ir.FunctionType(_VECTOR, [address.type, alignment.type, mask.type, _VECTOR])
    masked_load = cgutils.get_or_insert_function(
        builder.module, prototype, f"llvm.masked.load.v{LANES}f64.p0"
    )
    return builder.call(masked_load, [address, alignment, mask, _VECTOR(None)])


@lower_builtin(store, types.Array, types.BaseTuple, _Lanes)
def _lower_store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], _emit_address(context, builder, signature, args), align=8)
    return context.get_dummy_value()


@lower_builtin(splat, types.float64)
def _lower_splat(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _emit_broadcast(builder, args[0])


@lower_builtin(approximate_power, _Lanes, types.float64)
def _lower_approximate_power(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    # The upper half of a float, read as an integer, is nearly a linear function of its logarithm.
    halves = ir.VectorType(ir.IntType(32), LANES)
    shift, exponent_bias = _INT64_VECTOR([32] * LANES), _VECTOR([(1023 - 0.045) * 2**20] * LANES)
    bits = builder.bitcast(args[0], _INT64_VECTOR)
    upper = builder.sitofp(builder.trunc(builder.lshr(bits, shift), halves), _VECTOR)
    scaled = builder.fadd(
        builder.fmul(builder.fsub(upper, exponent_bias), _emit_broadcast(builder, args[1])), exponent_bias
    )
    return builder.bitcast(
        builder.shl(builder.zext(builder.fptosi(scaled, halves), _INT64_VECTOR), shift), _VECTOR
    )


@lower_builtin(select_if_greater, _Lanes, _Lanes, _Lanes, _Lanes)
def _lower_select_if_greater(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", *args[:2]), *args[2:])


@lower_builtin(tag_with_indices, _Lanes, types.int64)
def _lower_tag_with_indices(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    tag_offset = _emit_broadcast(builder, builder.mul(args[1], _INT64(1 - _TIE_BREAK_ULPS)))
    tags = builder.add(_INT64_VECTOR(_compute_tags(np.arange(LANES)).tolist()), tag_offset)
    high_bits = builder.and_(
        builder.bitcast(args[0], _INT64_VECTOR), _INT64_VECTOR([-MAX_TAGGED_INDICES] * LANES)
    )
    return builder.bitcast(builder.add(high_bits, tags), _VECTOR)


@lower_builtin(find_tagged_argmax, _Lanes)
def _lower_find_tagged_argmax(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    prototype = ir.FunctionType(ir.DoubleType(), [_VECTOR])
    reduce = cgutils.get_or_insert_function(builder.module, prototype, f"llvm.vector.reduce.fmax.v{LANES}f64")
    bits = builder.bitcast(builder.call(reduce, args, fastmath=("nnan",)), _INT64)
    return builder.and_(bits, _INT64(MAX_TAGGED_INDICES - 1))


@lower_builtin(sum_lanes, _Lanes)
def _lower_sum_lanes(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    prototype = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), _VECTOR])
    reduce = cgutils.get_or_insert_function(builder.module, prototype, f"llvm.vector.reduce.fadd.v{LANES}f64")
    return builder.call(reduce, [ir.DoubleType()(-0.0), *args], fastmath=("reassoc",))


def _define_arithmetic(function: Callable[..., Any], instruction: str) -> None:
    type_callable(function)(lambda _: lambda left, right: _LANES if left == right == _LANES else None)
    lower_builtin(function, _Lanes, _Lanes)(
        lambda context, builder, signature, args: getattr(builder, instruction)(*args, flags=("contract",))
    )


type_callable(load)(lambda _: lambda array, index: _LANES)
type_callable(load_integers)(lambda _: lambda array, index: _LANES)
type_callable(load_partial)(lambda _: lambda array, index, n_values: _LANES)
type_callable(store)(lambda _: lambda array, index, values: types.none)
type_callable(splat)(lambda _: lambda value: _LANES)
type_callable(prefetch)(lambda _: lambda array, index: types.none)
type_callable(approximate_power)(lambda _: lambda values, exponent: _LANES)
type_callable(select_if_greater)(lambda _: lambda values, threshold, if_true, if_false: _LANES)
type_callable(tag_with_indices)(lambda _: lambda values, first: _LANES)
type_callable(find_tagged_argmax)(lambda _: lambda values: types.int64)
type_callable(sum_lanes)(lambda _: lambda values: types.float64)
_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")


def select_branchless(condition: bool, if_true: int, if_false: int) -> int:
    """Select an integer without a branch. LLVM turns a plain `if` that depends on a load into a branch."""
    return if_true if condition else if_false


@lower_builtin(select_branchless, types.boolean, types.int64, types.int64)
def _lower_select_branchless(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    selected = builder.select(*args)
    selected.set_metadata("unpredictable", builder.module.add_metadata([]))
    return selected


type_callable(select_branchless)(
    lambda _: lambda condition, if_true, if_false: types.int64(types.boolean, types.int64, types.int64)
)
