"""Matrix products of 16-bit integers with 32-bit sums.

They are exact, so a row's result does not depend on the other rows, as it does in BLAS. They are
also faster than float32: one instruction, such as x86's `pmaddwd`, multiplies pairs of neighbouring
integers and adds up each pair. LLVM chooses the instructions, so the code runs on any processor.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from ...pipeline.arrays.kernels import Array, bare_kernel
from ...pipeline.arrays.simd import aligned_zeros, operation

TILE_ROWS, TILE_COLUMNS = 4, 16
"""A tile is the part of a product that is summed at once. It fills 8 of AVX2's 16 registers."""
_INT16, _INT32 = ir.IntType(16), ir.IntType(32)
_SUMS = ir.VectorType(_INT32, TILE_COLUMNS)


class _SumsType(types.Type):  # type: ignore[misc]
    """Numba's type of the running sums of one row of a tile."""


_ROW_SUMS = _SumsType("casline.RowSums")
register_model(_SumsType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _SUMS))


def pack_weights(weights: Array) -> Array:
    """Returns an (outputs, inputs) matrix of integers in the order in which `multiply` reads it.

    The axes are a tile's outputs, a pair of inputs, an output of the tile, and an input of the
    pair. Zeros fill up the last tile and the last pair.
    """
    padded = np.pad(weights, [(0, -len(weights) % TILE_COLUMNS), (0, weights.shape[1] % 2)])
    tiles = padded.reshape(-1, TILE_COLUMNS, padded.shape[1] // 2, 2).swapaxes(1, 2)
    packed = aligned_zeros(tiles.size // 2).view(np.int16).reshape(tiles.shape)
    packed[:] = tiles
    return packed


def _address(builder: Any, array: Any, kind: Any, number: Any) -> Any:
    """Returns the address of an item in an array that is read as items of this LLVM type."""
    return builder.gep(builder.bitcast(array, kind.as_pointer()), [number])


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    """Returns a vector of the elements in these lanes."""
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(lanes))(lanes))


@operation(_ROW_SUMS)
def _zero_sums(builder: Any) -> Any:
    """Returns a sum of zero for each column of a tile."""
    return _SUMS(None)


@operation(_ROW_SUMS, _ROW_SUMS, types.Array, types.Array, types.int64)
def _add_products(builder: Any, sums: Any, inputs: Any, weights: Any, pair: Any) -> Any:
    """Returns `sums + weights[pair] @ inputs[2 * pair : 2 * pair + 2]`."""
    narrow, wide = (ir.VectorType(kind, 2 * TILE_COLUMNS) for kind in (_INT16, _INT32))
    # As one 32-bit number, the two inputs are loaded and repeated by a single instruction.
    both = builder.load(_address(builder, inputs, _INT32, pair), align=2)
    repeated = _pick(
        builder, builder.insert_element(_SUMS(None), both, _INT32(0)), [0] * _SUMS.count
    )
    factors = builder.load(_address(builder, weights, narrow, pair), align=2)
    products = builder.mul(
        builder.sext(builder.bitcast(repeated, narrow), wide), builder.sext(factors, wide)
    )
    even, odd = (_pick(builder, products, list(range(first, wide.count, 2))) for first in (0, 1))
    return builder.add(sums, builder.add(even, odd))


@operation(types.void, types.Array, types.int64, _ROW_SUMS)
def _store_sums(builder: Any, row: Any, tile: Any, sums: Any) -> None:
    """Writes the sums to the columns of the row that belong to the tile with this number."""
    builder.store(sums, _address(builder, row, _SUMS, tile), align=4)


@bare_kernel
def multiply(inputs: Array, count: int, weights: Array, sums: Array) -> None:
    """Writes the products of the first `count` rows of `inputs` with packed weights to `sums`.

    `inputs` is int16 and `sums` int32. Both are C-contiguous, have as many columns as the weights
    with their padding, and have rows up to a multiple of `TILE_ROWS`.
    """
    for tile in range(len(weights)):
        tile_weights = weights[tile]  # they stay in the fastest cache for all the rows
        for row in range(0, count, TILE_ROWS):
            first = second = third = fourth = _zero_sums()
            for pair in range(len(tile_weights)):
                first = _add_products(first, inputs[row], tile_weights, pair)
                second = _add_products(second, inputs[row + 1], tile_weights, pair)
                third = _add_products(third, inputs[row + 2], tile_weights, pair)
                fourth = _add_products(fourth, inputs[row + 3], tile_weights, pair)
            _store_sums(sums[row], tile, first)
            _store_sums(sums[row + 1], tile, second)
            _store_sums(sums[row + 2], tile, third)
            _store_sums(sums[row + 3], tile, fourth)
