"""The kernel that turns columns into lines of XMI."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..arrays.kernels import Array, bare_kernel, inline, starts_of
from ..data.column import Column
from ..files.xml import escape

Field = tuple[str, Array | Column]
"""Text, then a number or string for each row. A row that has none skips the text too."""
_BLOCK, _MOST_DIGITS = 32, 12
_U = np.uint64  # an unsigned index spares the test for a negative one
_DIGITS = (
    (48 + np.arange(10_000 + _BLOCK)[:, None] // [1000, 100, 10, 1] % 10).astype(np.uint8).ravel()
)


@intrinsic  # type: ignore[untyped-decorator]
def _copy_block(_: Any, target: Any, at: Any, source: Any, start: Any) -> Any:
    """One unaligned vector move. Numba has no spelling for it, and byte loops are slow."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        to, of = (
            builder.gep(
                context.make_array(signature.args[n])(context, builder, values[n]).data,
                [values[n + 1]],
            )
            for n in (0, 2)
        )
        cgutils.raw_memcpy(builder, to, of, ir.Constant(ir.IntType(64), _BLOCK), 1)

    return types.void(target, types.int64, source, types.int64), generate


@inline
def _put(out: Array, at: Any, pool: Array, start: Any, end: Any) -> Any:
    """Copies whole blocks; both arrays have a block to spare at the end."""
    _copy_block(out, at, pool, start)
    for done in range(_BLOCK, end - start, _BLOCK):
        _copy_block(out, at + done, pool, start + done)
    return at + end - start


@inline
def _put_digits(out: Array, at: Any, value: Any, digits: Array) -> Any:
    zeros = (value < _U(10)) + (value < _U(100)) + (value < _U(1000))
    _copy_block(out, at, digits, 4 * np.int64(value) + zeros)
    return at + 4 - zeros


@inline
def _put_number(out: Array, at: Any, value: Any, digits: Array) -> Any:
    """Four digits at a time, from the table."""
    if value >= _U(10**4):
        high, rest = value // _U(10**4), value % _U(10**4)
        if high >= _U(10**4):
            at = _put_digits(out, at, high // _U(10**4), digits)
            _copy_block(out, at, digits, 4 * np.int64(high % _U(10**4)))
            at += 4
        else:
            at = _put_digits(out, at, high, digits)
        _copy_block(out, at, digits, 4 * np.int64(rest))
        return at + 4
    return _put_digits(out, at, value, digits)


@bare_kernel
def _render(
    cells: Array, bases: Array, pool: Array, starts: Array, digits: Array, results: Any
) -> None:
    """String f leads field f, whose own strings begin at `bases[f]` if it has any."""
    out, row_starts = results
    fields, rows = cells.shape
    at = 0
    for row in range(rows):
        row_starts[row] = at
        for field in range(fields):
            value = cells[field, row]
            if value >= 0:
                at = _put(out, at, pool, starts[field], starts[_U(field + 1)])
                if bases[field] >= 0:
                    string = bases[field] + value
                    at = _put(out, at, pool, starts[_U(string)], starts[_U(string + 1)])
                else:
                    at = _put_number(out, at, _U(value), digits)
        at = _put(out, at, pool, starts[_U(fields)], starts[_U(fields + 1)])
    row_starts[rows] = at


def _encoded(strings: Sequence[str]) -> tuple[Array, Array]:
    pieces = list(map(str.encode, strings))
    return np.frombuffer(b"".join(pieces), np.uint8), np.array(list(map(len, pieces)), np.int64)


def _escaped(strings: list[str]) -> tuple[Array, Array]:
    return _encoded([string if string.isalnum() else escape(string) for string in strings])


def render(fields: Sequence[Field], ending: str) -> tuple[memoryview, Array]:
    """The bytes of all the rows, and where each row starts."""
    pools = [_encoded([*(text for text, _ in fields), ending])]
    rows = len(fields[0][1])
    cells, bases = np.empty((len(fields), rows), np.int64), np.full(len(fields), -1)
    size = rows * len(pools[0][0]) + _BLOCK
    for number, (_, values) in enumerate(fields):
        if isinstance(values, Column):
            cells[number] = values.codes
            bases[number] = sum(len(lengths) for _, lengths in pools)
            pool, lengths = values.table.arrays(_escaped, _escaped)
            pools.append((pool, lengths))
            size += int(lengths[values.codes].sum()) if len(lengths) else 0
        else:
            cells[number] = values
            size += rows * _MOST_DIGITS
    pool = np.concatenate([*(pool for pool, _ in pools), np.zeros(_BLOCK, np.uint8)])
    starts = starts_of(np.concatenate([lengths for _, lengths in pools]))
    out, row_starts = np.empty(size, np.uint8), np.empty(rows + 1, np.int64)
    _render(cells, bases, pool, starts, _DIGITS, (out, row_starts))
    return out.data, row_starts
