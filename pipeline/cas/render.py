"""The kernel that turns columns into lines: of XMI, JSON or CoNLL-U."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..arrays.kernels import (
    Array,
    GrowingArray,
    bare_kernel,
    inline,
    starts_of,
    starts_of_strings,
    windows,
)
from ..arrays.simd import prefetch
from ..data.column import Column
from ..files.xml import escape
from .blocks import NumberLists

Field = tuple[str, Array | Column | NumberLists]
"""Text, then a value for each row. A row that has none skips the text too."""
Escape = Callable[[str], str]
_BLOCK, _MOST_DIGITS = 32, 12
_PIECE_BYTES = 1 << 19
"""Few enough that a piece is still in the processor's cache when it is hashed and stored."""
_LARGEST_PIECE = 1 << 26
_POOL_BYTES = 1 << 23
_FEW_STRINGS, _STRINGS_PER_ROW = 64, 2
"""Escaping all of a table this small costs less than finding out which strings are used."""
_NUMBER, _STRING = range(2)
_UNSET, _NOT_POOLED = -1, (1 << 63) - 1
_NO_SIZES = np.zeros(0, np.int64)
_U = np.uint64  # an unsigned index spares the test for a negative one
_PREFETCH_ROWS, _PREFETCH_BYTES = 8, 1024
"""How far ahead strings and the output buffer are fetched. Writing a file has evicted both."""
_LAYOUT = np.dtype(
    [(name, "i8") for name in ("first_field", "stop_field", "longest_row", "ending")]
)
_FIELD = np.dtype([(name, "i8") for name in ("kind", "prefix", "first_cell", "if_unset")])
"""`prefix` stands before a value, and `if_unset` in place of both. They and `ending` are spans."""


def _digit_table() -> Array:
    """Returns a row for each number below 10,000: four digits, then how many are leading zeros."""
    numbers = np.arange(10_000)[:, None]
    table = np.zeros((10_000 + _BLOCK, _DIGIT_ROW), np.uint8)
    table[:10_000, :4] = ord("0") + numbers // [1000, 100, 10, 1] % 10
    table[:10_000, 4] = (numbers < [10, 100, 1000]).sum(axis=1)
    return table.ravel()


_DIGIT_ROW = 5
_DIGITS = _digit_table()


@intrinsic  # type: ignore[untyped-decorator]
def _copy_block(_: Any, target: Any, at: Any, source: Any, start: Any) -> Any:
    """Copies 32 bytes in one unaligned vector move, since byte loops in Numba are slow."""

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
def _put(out: Array, at: Any, pool: Array, span: Any) -> Any:
    """Copies a span of a `_Pool` to `out` at `at`, and returns the offset after it.

    It copies whole blocks, so both arrays need a block to spare at the end.
    """
    start, length = span & 0xFFFFFFFF, span >> 32
    _copy_block(out, at, pool, start)
    done = _BLOCK
    while done < length:
        _copy_block(out, at + done, pool, start + done)
        done += _BLOCK
    return at + length


@inline
def _put_digits(out: Array, at: Any, value: Any, digits: Array) -> Any:
    """Writes a number below 10,000 in decimal to `out` at `at`, and returns the offset after it."""
    start = _DIGIT_ROW * np.int64(value)
    zeros = np.int64(digits[_U(start + 4)])
    _copy_block(out, at, digits, start + zeros)
    return at + 4 - zeros


@inline
def _put_number(out: Array, at: Any, value: Any, digits: Array) -> Any:
    """Writes a number of up to 12 digits to `out` at `at`, and returns the offset after it."""
    if value >= _U(10**4):
        high, rest = value // _U(10**4), value % _U(10**4)
        if high >= _U(10**4):
            at = _put_digits(out, at, high // _U(10**4), digits)
            _copy_block(out, at, digits, _DIGIT_ROW * np.int64(high % _U(10**4)))
            at += 4
        else:
            at = _put_digits(out, at, high, digits)
        _copy_block(out, at, digits, _DIGIT_ROW * np.int64(rest))
        return at + 4
    return _put_digits(out, at, value, digits)


@bare_kernel
def _render(program: Any, next_rows: Array, stops: Array, out: Array, row_sizes: Array) -> int:
    """Writes the rows of each layout from `next_rows` to `stops`, as far as `out` has room.

    Returns the number of bytes, negated if rows are left. It advances `next_rows`, and fills
    `row_sizes` unless that is empty. `Renderer` describes the program.
    """
    layouts, fields, cells, pool, digits = program
    at = 0
    for number, layout in enumerate(layouts):
        own_fields = fields[layout.first_field : layout.stop_field]
        last_start, ending = len(out) - layout.longest_row - _BLOCK, layout.ending
        for row in range(next_rows[number], stops[number]):
            if at > last_start:
                next_rows[number] = row
                return -at
            row_start = at
            for place in range(len(own_fields)):
                field = own_fields[place]
                cell = field.first_cell + row
                value = cells[_U(cell)]
                if value < 0:
                    at = _put(out, at, pool, field.if_unset)
                elif field.kind == _STRING:
                    prefetch(pool, cells[_U(cell + _PREFETCH_ROWS)] & 0xFFFFFFFF)
                    at = _put(out, _put(out, at, pool, field.prefix), pool, value)
                else:
                    at = _put_number(out, _put(out, at, pool, field.prefix), _U(value), digits)
            at = _put(out, at, pool, ending)
            prefetch(out, at + _PREFETCH_BYTES)
            prefetch(out, at + _PREFETCH_BYTES + 64)  # a row may be longer than a cache line
            if len(row_sizes):
                row_sizes[row] = at - row_start
        next_rows[number] = stops[number]
    return at


@bare_kernel
def _join_numbers(numbers: Array, separator: int, digits: Array, out: Array) -> int:
    """Writes each number after a separator byte, and returns the size. A negative one is none."""
    at = 0
    for number in numbers:
        if number >= 0:
            out[_U(at)] = separator
            at = _put_number(out, at + 1, _U(number), digits)
    return at


@bare_kernel
def _codes_to_spans(cells: Array, by_code: Array) -> int:
    """Replaces each string's code in `cells` by its span, and returns the greatest span."""
    greatest = 0
    for row in range(len(cells)):
        cells[row] = span = by_code[cells[row]]
        greatest = max(greatest, span)
    return greatest


class Markup(str):
    """The kind of a column whose strings are written as they are."""


def markup_column(texts: Sequence[str | None]) -> Column:
    """Returns a column of strings that `render` writes without escaping."""
    return Column.of_text(texts, Markup)


class _Pool:
    """The UTF-8 of the strings that a thread has written, so that each is escaped only once.

    A string is known by its span: one integer, with its length above the 32 bits of its offset.
    """

    def __init__(self) -> None:
        self.bytes = GrowingArray(np.zeros(_BLOCK, np.uint8))
        """It ends in a spare block, for `_put`."""
        self._literals: dict[str, int] = {}

    def _add(self, strings: list[str]) -> Array:
        """Appends strings, and returns their spans."""
        text, starts = "".join(strings), starts_of_strings(strings)
        data = text.encode("utf-8", "replace")
        if len(data) > len(text):
            starts_character = np.frombuffer(data + b"\0", np.uint8) & 0xC0 != 0x80
            starts = starts_character.nonzero()[0][starts]
        lengths = starts[1:] - starts[:-1]
        return np.asarray((lengths << 32) + starts[:-1] + self._append([data]))

    def _append(self, pieces: Sequence[bytes | memoryview]) -> int:
        """Appends bytes, and returns the offset at which they start."""
        size = len(self.bytes.array) - _BLOCK
        self.bytes.cut(size)
        self.bytes.extend(np.frombuffer(b"".join([*pieces, bytes(_BLOCK)]), np.uint8))
        return size

    def literal(self, text: str) -> int:
        """Returns the span of a text that is written as it is."""
        if text not in self._literals:
            self._literals[text] = self._add([text]).item()
        return self._literals[text]

    def list_spans(self, lists: NumberLists, out: Array) -> int:
        """Does as `spans` for lists of numbers, which are joined by spaces."""
        data, starts = Renderer([RowLayout([(" ", lists.numbers)], "")]).whole(len(lists.numbers))
        first, stop = starts.take(lists.bounds.T)
        first = np.minimum(first + 1, stop)  # after the first space
        spans = ((stop - first) << 32) + first + self._append([data])
        out[:] = np.where(lists.bounds[:, 0] < 0, _UNSET, spans)
        return int(out.max(initial=0))

    def spans(self, column: Column, escape: Escape, out: Array) -> int:
        """Fills `out` with each row's escaped string's span, or `_UNSET`. Returns the greatest."""
        values = column.strings.values
        by_escape: dict[Escape, Array] = column.strings.memo(self, dict)
        by_code = by_escape.get(escape, _NO_SIZES)
        if len(by_code) <= len(values):
            known, by_code = by_code[:-1], np.full(2 * len(values) + 1, _NOT_POOLED)
            by_code[: len(known)], by_code[-1] = known, _UNSET
            by_escape[escape] = by_code

        def add(codes: Array) -> None:
            new_codes = codes[by_code.take(codes) == _NOT_POOLED]
            convert = str if column.kind is Markup else escape
            if len(new_codes):
                strings = map(values.__getitem__, new_codes.tolist())
                by_code[new_codes] = self._add(list(map(convert, strings)))

        if len(values) <= max(_FEW_STRINGS, _STRINGS_PER_ROW * len(column)):
            add(np.arange(len(values)))
        out[:] = column.codes
        greatest = _codes_to_spans(out, by_code)
        if greatest == _NOT_POOLED:
            add(column.take((out == _NOT_POOLED).nonzero()[0]).used_codes())
            out[:] = column.codes
            greatest = _codes_to_spans(out, by_code)
        return greatest


_this_thread = threading.local()


def _pool() -> _Pool:
    """Returns this thread's pool, replacing it with an empty one if it is full."""
    pool: _Pool | None = getattr(_this_thread, "pool", None)
    if pool is None or len(pool.bytes.array) > _POOL_BYTES:
        pool = _this_thread.pool = _Pool()
    return pool


def _is_constant(numbers: Array) -> bool:
    """Returns whether an array is one number, broadcast to all the rows."""
    return numbers.strides == (0,) and len(numbers) > 0 and numbers.item(0) >= 0


def _fill_cells(
    cells: Array, values: Array | Column | NumberLists, pool: _Pool, escape: Escape
) -> tuple[int, int]:
    """Copies values to `cells` as numbers or spans. Returns their kind, and the longest's size."""
    if isinstance(values, Column):
        return _STRING, pool.spans(values, escape, cells) >> 32
    if isinstance(values, NumberLists):
        return _STRING, pool.list_spans(values, cells) >> 32
    cells[:] = values
    return _NUMBER, _MOST_DIGITS


class RowLayout(NamedTuple):
    """Rows that are written alike: each as its fields, and then `ending`."""

    fields: Sequence[Field]
    ending: str


class Renderer:
    """Writes any ranges of the rows of several layouts, with one kernel call for each piece.

    It copies the values, so later changes to the columns don't reach it.
    """

    def __init__(self, layouts: Sequence[RowLayout], escape: Escape = escape) -> None:
        pool = _pool()
        layout_table = []
        field_table: list[tuple[int, int, int, int]] = []
        distinct = {id(values): values for fields, _ in layouts for _, values in fields}
        cells, cell_count = np.empty(sum(map(len, distinct.values())) + _PREFETCH_ROWS, np.int64), 0
        copied: dict[int, tuple[int, int, int]] = {}  # layouts may share their values
        for fields, ending in layouts:
            first_field, longest_row, constants = len(field_table), 0, ""
            for prefix, values in fields:
                if isinstance(values, Column) and not values.strings.values:
                    continue
                if isinstance(values, np.ndarray) and _is_constant(values):
                    constants += f"{prefix}{values[0]}"  # they are written with the next field
                    continue
                if id(values) not in copied:
                    first_cell, cell_count = cell_count, cell_count + len(values)
                    kind, longest = _fill_cells(cells[first_cell:cell_count], values, pool, escape)
                    copied[id(values)] = kind, first_cell, longest
                kind, first_cell, longest = copied[id(values)]
                before_value = pool.literal(constants + prefix)
                field_table.append((kind, before_value, first_cell, pool.literal(constants)))
                longest_row, constants = longest_row + (before_value >> 32) + longest, ""
            last = pool.literal(constants + ending)
            layout_table.append((first_field, len(field_table), longest_row + (last >> 32), last))
        tables = np.array(layout_table, _LAYOUT), np.array(field_table, _FIELD)
        self._program = (*tables, cells, pool.bytes.array, _DIGITS)
        self._longest_rows = tables[0]["longest_row"]

    def parts(self, edges: Array) -> Iterator[Iterator[memoryview]]:
        """Returns an iterator of bytes for each part, such as a document, that renders on demand.

        Part `n` has the rows `edges[n, k]` to `edges[n + 1, k]` of each layout `k`.
        """
        edges = np.ascontiguousarray(edges, np.int64)
        sizes = self._buffer_sizes(edges[1:] - edges[:-1], _PIECE_BYTES).tolist()
        return map(self._pieces, edges[:-1].copy(), edges[1:], sizes)

    def whole(self, count: int) -> tuple[memoryview, Array]:
        """Returns the bytes of the only layout's `count` rows, and where each row starts."""
        stops, row_sizes = np.array([count]), np.empty(count, np.int64)
        size = int(self._buffer_sizes(stops, _LARGEST_PIECE))
        pieces = list(self._pieces(np.zeros(1, np.int64), stops, size, row_sizes))
        return memoryview(b"".join(pieces)) if pieces[1:] else pieces[0], starts_of(row_sizes)

    def _buffer_sizes(self, counts: Array, limit: int) -> Any:
        """Returns the room for these numbers of rows, or for `limit` bytes, and any one more."""
        spare = self._longest_rows.max(initial=0) + _BLOCK
        return np.minimum(counts @ self._longest_rows, limit) + spare

    def _pieces(
        self, next_rows: Array, stops: Array, size: int, row_sizes: Array = _NO_SIZES
    ) -> Iterator[memoryview]:
        """Yields the bytes of these rows. The allocator reuses a piece that the caller drops."""
        written = -1
        while written < 0:
            out = np.empty(size, np.uint8)
            written = _render(self._program, next_rows, stops, out, row_sizes)
            yield out.data[: abs(written)]


def render(
    fields: Sequence[Field], ending: str, escape: Escape = escape
) -> tuple[memoryview, Array]:
    """Writes each row's fields, then `ending`. Returns all the bytes, and where each row starts."""
    return Renderer([RowLayout(fields, ending)], escape).whole(len(fields[0][1]))


def number_list(numbers: Array | range, separator: str) -> Iterator[memoryview]:
    """Yields the numbers in decimal, joined by one ASCII character, in pieces of bytes."""
    for rows in windows(len(numbers)):
        window = np.ascontiguousarray(as_array(numbers[rows]), np.int64)
        out = np.empty(len(window) * (_MOST_DIGITS + 1) + _BLOCK, np.uint8)
        size = _join_numbers(window, ord(separator), _DIGITS, out)
        yield out.data[0 if rows.start else 1 : size]


def as_array(numbers: Array | range) -> Array:
    return np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else numbers
