"""The set-up of Numba and BLAS, and the array helpers that kernels and their callers share."""

import contextlib
import os
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from .compiling import enable_cache

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])
WINDOW = 1 << 17
"""The default number of rows in one of the `windows`."""


def _compile(function: F, **options: bool) -> F:
    """Returns the function as a Numba kernel that releases the GIL and is cached on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    enable_cache(compiled)
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Decorates a function to be compiled by Numba on first use, and cached on disk."""
    return _compile(function)


def bare_kernel(function: F) -> F:
    """Decorates a kernel that allocates no arrays, and so runs without reference counting."""
    return _compile(function, _nrt=False)


def inline(function: F) -> F:
    """Decorates a helper to be inlined into the kernels that call it."""
    return cast(F, numba.njit(inline="always", error_model="numpy")(function))


@partial(_compile, fastmath=True, _nrt=False)
def dot(first: Array, second: Array) -> Any:
    """Returns the dot product of two vectors, summed in any order so that it can use SIMD."""
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


class _SingleThreadedBlas(contextlib.ContextDecorator):
    """Counts the threads that are in its block, and limits BLAS for as long as there are any."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._earlier_limits: list[tuple[Any, int]] = []

    @cached_property
    def _libraries(self) -> list[Any]:
        """The controllers of the loaded BLAS libraries. Their `limit` is too slow for each text."""
        from threadpoolctl import ThreadpoolController

        return list(ThreadpoolController().select(user_api="blas").lib_controllers)

    def __enter__(self) -> None:
        with self._lock:
            if not self._users and "OPENBLAS_NUM_THREADS" not in os.environ:
                self._earlier_limits = [(blas, blas.get_num_threads()) for blas in self._libraries]
                for blas in self._libraries:
                    blas.set_num_threads(1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            while self._earlier_limits and not self._users:
                blas, limit = self._earlier_limits.pop()
                blas.set_num_threads(limit)


_blas_limit = _SingleThreadedBlas()


def single_threaded_blas() -> _SingleThreadedBlas:
    """Returns a context manager and decorator that limits BLAS to one thread.

    Our matrices are small, and idle BLAS threads spin. The limit is the whole process's, so it
    lasts until the last thread leaves the block. It does nothing where `OPENBLAS_NUM_THREADS` is
    set, as the command line sets it.
    """
    return _blas_limit


class GrowingArray:
    """An array with amortized appending. `array` is a view of the rows so far."""

    def __init__(self, start: Array) -> None:
        self.array = self._buffer = start.copy()  # it may be read-only

    def extend(self, rows: Array) -> None:
        size, total = len(self.array), len(self.array) + len(rows)
        if total > len(self._buffer):
            self._buffer = np.empty((total + total // 2, *rows.shape[1:]), self._buffer.dtype)
            self._buffer[:size] = self.array
        self._buffer[size:total] = rows
        self.array = self._buffer[:total]

    def cut(self, size: int) -> None:
        """Truncates the array to its first `size` rows."""
        self.array = self._buffer[:size]


def starts_of(lengths: Array | Sequence[int]) -> Array:
    """Returns the offset at which each run of these lengths starts, followed by the total."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    starts[1:] = lengths
    return np.add.accumulate(starts, out=starts)  # `cumsum` adds microseconds to each call


def windows(size: int, length: int | None = None) -> list[slice]:
    """Returns consecutive slices of at most `length` rows that cover `size` rows.

    Working window by window bounds the memory that a long text needs.
    """
    length = length or WINDOW
    if 0 < size <= length:
        return [slice(0, size)]
    return [slice(start, min(start + length, size)) for start in range(0, size, length)]


def run_of_each_item(starts: Array) -> Array:
    """Returns the number of the run that each item is in: `[0, 2, 3]` gives `[0, 0, 1]`."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


@kernel
def _fill_ranges(first: Array, lengths: Array, size: int) -> Array:
    numbers, filled = np.empty(size, np.int64), 0
    for run in range(len(first)):
        for step in range(lengths[run]):
            numbers[np.uint64(filled + step)] = first[run] + step
        filled += lengths[run]
    return numbers


def ranges(first: Array, lengths: Array) -> Array:
    """Returns the concatenation of `range(first[i], first[i] + lengths[i])` for every i."""
    return _fill_ranges(np.array(first, np.int64), np.array(lengths, np.int64), int(lengths.sum()))


def code_points(text: str) -> Array:
    """Returns the text's Unicode code points as a read-only array."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def starts_of_strings(strings: Sequence[str]) -> Array:
    """Returns the offset at which each string starts if they are joined, followed by the total."""
    starts = np.fromiter(chain((0,), map(len, strings)), np.int64, len(strings) + 1)
    return np.add.accumulate(starts, out=starts)


def pack_strings(strings: Sequence[str]) -> tuple[Array, Array]:
    """Returns the strings' concatenated code points, and their start offsets with the total."""
    return code_points("".join(strings)), starts_of_strings(strings)
