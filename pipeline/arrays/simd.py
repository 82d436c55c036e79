"""Operations for kernels on vectors of floats that stay in the processor's registers.

Numba vectorizes a loop over an array, but stores the array after each pass. A matrix product is
several times as fast if its running sums never leave the registers. LLVM maps these operations to
the instructions that the processor has. They take C-contiguous arrays, and check no bounds.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from .kernels import Array

LANES = 96
"""How many floats a vector has. They fill 12 of AVX2's 16 registers."""
HALF = LANES // 2
_CACHE_LINE = 64
LINE_FLOATS = _CACHE_LINE // 4
_FLOAT, _INT32, _INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_LINE = ir.VectorType(_FLOAT, LINE_FLOATS)
_LINES = ir.ArrayType(_LINE, LANES // LINE_FLOATS)
"""A vector as LLVM sees it. One of 96 floats, which is no power of two, would be split up badly."""


class _VectorType(types.Type):  # type: ignore[misc]
    """Numba's type of a vector."""


_VECTOR = _VectorType("casline.Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LINES))


def aligned_zeros(*shape: int) -> Array:
    """Returns floats that start at a cache line, since a load across two takes twice as long."""
    room = np.zeros(math.prod(shape) + LINE_FLOATS, np.float32)
    first = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[first : first + math.prod(shape)].reshape(shape)


def operation(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Decorates a function that emits LLVM code, so that kernels can call it without `builder`.

    `result` and `parameters` are Numba types. For `types.Array`, it gets the array's address.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            arguments = []
            values = cgutils.unpack_tuple(builder, packed[0])
            for wanted, given, value in zip(parameters, signature.args[0], values, strict=True):
                if wanted is types.Array:
                    arguments.append(context.make_array(given)(context, builder, value).data)
                else:
                    arguments.append(context.cast(builder, value, given, wanted))
            return emit(builder, *arguments)

        def declare(_: Any, *given: Any) -> Any:
            return result(types.StarArgTuple.from_types(given)), generate

        return intrinsic(declare)

    return decorate


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    """Emits a call of one of LLVM's built-in functions."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, arguments, **options)


def _lines(builder: Any, vector: Any) -> list[Any]:
    """Returns the parts of a vector, each the size of a cache line."""
    return [builder.extract_value(vector, line) for line in range(_LINES.count)]


def _addresses(builder: Any, array: Any, number: Any) -> list[Any]:
    """Returns the address of each line of the array's vector with this number."""
    vectors = builder.bitcast(array, _LINES.as_pointer())
    return [builder.gep(vectors, [number, _INT32(line)]) for line in range(_LINES.count)]


def _multiply_add(builder: Any, total: Any, first: Any, second: Any) -> Any:
    """Emits `total + first * second` for lines."""
    return _call(builder, f"fmuladd.v{LINE_FLOATS}f32", _LINE, first, second, total)


@operation(_VECTOR)
def zeros(builder: Any) -> Any:
    """Returns a vector of zeros."""
    return _LINES(None)


@operation(_VECTOR, types.Array, types.int64)
def load(builder: Any, array: Any, number: Any) -> Any:
    """Returns the floats from `number * LANES` of the flattened array, as a vector."""
    lines = [builder.load(address, align=4) for address in _addresses(builder, array, number)]
    return cgutils.pack_array(builder, lines)


@operation(types.void, types.Array, types.int64, _VECTOR)
def store(builder: Any, array: Any, number: Any, vector: Any) -> None:
    """Writes a vector to where `load` would read it."""
    for line, address in zip(_lines(builder, vector), _addresses(builder, array, number)):
        builder.store(line, address, align=4)


@operation(_VECTOR, _VECTOR, _VECTOR)
def add(builder: Any, first: Any, second: Any) -> Any:
    """Returns the sum of two vectors."""
    lines = map(builder.fadd, _lines(builder, first), _lines(builder, second))
    return cgutils.pack_array(builder, list(lines))


@operation(_VECTOR, _VECTOR, types.float32, _VECTOR)
def add_scaled(builder: Any, total: Any, factor: Any, vector: Any) -> Any:
    """Returns `total + factor * vector`."""
    in_first_lane = builder.insert_element(_LINE(None), factor, _INT32(0))
    first_lanes = ir.VectorType(_INT32, LINE_FLOATS)(None)
    factors = builder.shuffle_vector(in_first_lane, in_first_lane, first_lanes)
    pairs = zip(_lines(builder, total), _lines(builder, vector))
    lines = [_multiply_add(builder, sums, factors, line) for sums, line in pairs]
    return cgutils.pack_array(builder, lines)


@operation(types.float32, _VECTOR, _VECTOR)
def dot(builder: Any, first: Any, second: Any) -> Any:
    """Returns the dot product of two vectors."""
    pairs = zip(_lines(builder, first), _lines(builder, second))
    sums = reduce(lambda sums, pair: _multiply_add(builder, sums, *pair), pairs, _LINE(None))
    name = f"vector.reduce.fadd.v{LINE_FLOATS}f32"
    return _call(builder, name, _FLOAT, _FLOAT(-0.0), sums, fastmath=["reassoc"])


@operation(_VECTOR, _VECTOR)
def relu(builder: Any, vector: Any) -> Any:
    """Returns the vector with zeros for its negative elements."""
    zero = _LINE(None)
    lines = [
        builder.select(builder.fcmp_ordered(">", line, zero), line, zero)
        for line in _lines(builder, vector)
    ]
    return cgutils.pack_array(builder, lines)


@operation(types.UniTuple(types.int64, 2), _VECTOR)
def positive_lanes(builder: Any, vector: Any) -> Any:
    """Returns a bit mask of the positive elements in each `HALF` of a vector."""
    masks = [_INT64(0), _INT64(0)]
    for number, line in enumerate(_lines(builder, vector)):
        is_positive = builder.fcmp_ordered(">", line, _LINE(None))
        bits = builder.zext(builder.bitcast(is_positive, ir.IntType(LINE_FLOATS)), _INT64)
        half, shift = divmod(number * LINE_FLOATS, HALF)
        masks[half] = builder.or_(masks[half], builder.shl(bits, _INT64(shift)))
    return cgutils.pack_array(builder, masks)


@operation(types.int64, types.int64)
def lowest_bit(builder: Any, mask: Any) -> Any:
    """Returns the position of the lowest bit that is set in a mask, which must not be 0."""
    return builder.cttz(mask, cgutils.true_bit)


@operation(types.void, types.Array, types.int64)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    """Starts to fetch an element of a flattened array into the processor's cache.

    It does not wait, and is safe with any index.
    """
    address = builder.bitcast(builder.gep(array, [index]), cgutils.voidptr_t)
    for_reading, keep_close, is_data = _INT32(0), _INT32(3), _INT32(1)
    _call(builder, "prefetch.p0", ir.VoidType(), address, for_reading, keep_close, is_data)
