"""Numba set-up, and the array helpers that kernels and their callers share."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])
WINDOW = 1 << 17


def _load_quickly(compiled: Any) -> None:
    """Numba readies its whole compiler before it loads machine code, which needs only the runtime.

    Skipping that takes a third off the start-up time. It needs private parts, which may go.
    """
    try:
        from numba.core.runtime import rtsys

        cache, initialize = compiled._cache, rtsys.initialize
        load, guard = cache._load_overload, cache._guard_against_spurious_io_errors
    except (ImportError, AttributeError):
        return

    def load_overload(signature: Any, context: Any) -> Any:
        initialize(context)
        with guard():
            return load(signature, context)

    cache.load_overload = load_overload


def _compiled(function: F, **options: bool) -> F:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable, so each process compiles
        compiled.enable_caching()
    _load_quickly(compiled)
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compiles on first use, and keeps the machine code wherever Numba may write."""
    return _compiled(function)


def bare_kernel(function: F) -> F:
    """A kernel that makes no arrays, and so is spared counting references to those it is given."""
    return _compiled(function, _nrt=False)


def inline(function: F) -> F:
    """A helper that becomes part of the kernels that call it."""
    return cast(F, numba.njit(inline="always", error_model="numpy")(function))


@partial(_compiled, fastmath=True, _nrt=False)
def dot(first: Array, second: Array) -> Any:
    """For kernels. The sum may be taken in any order, and so in vector registers."""
    total = np.float32(0)
    for at in range(len(first)):
        total += first[at] * second[at]
    return total


class _FirstRunNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, compilation: Any) -> None:
        ours = compilation.data["dispatcher"].py_func.__module__.startswith("casline.")
        if ours and not self.said:
            self.said = True
            logging.getLogger("casline").info("compiling for this machine; only a first run does")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())


class Growing:
    """An array that is appended to without being copied each time."""

    def __init__(self, start: Array) -> None:
        self.array = self._room = start.copy()  # it may be read-only

    def extend(self, more: Array) -> None:
        size, total = len(self.array), len(self.array) + len(more)
        if total > len(self._room):
            self._room = np.empty((total + total // 2, *more.shape[1:]), self._room.dtype)
            self._room[:size] = self.array
        self._room[size:total] = more
        self.array = self._room[:total]

    def cut(self, size: int) -> None:
        self.array = self._room[:size]


def starts_of(lengths: Array | Sequence[int]) -> Array:
    """Where each run of these lengths starts, then the total."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def windows(size: int, length: int | None = None) -> list[slice]:
    """Runs of rows, so that what is derived from a long text is never in memory all at once."""
    length = length or WINDOW
    return [slice(start, min(start + length, size)) for start in range(0, size, length)]


def owners(starts: Array) -> Array:
    """For each item, the number of its run."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


@kernel
def _ranges(first: Array, lengths: Array, size: int) -> Array:
    numbers, at = np.empty(size, np.int64), 0
    for run in range(len(first)):
        for step in range(lengths[run]):
            numbers[np.uint64(at + step)] = first[run] + step
        at += lengths[run]
    return numbers


def ranges(first: Array, lengths: Array) -> Array:
    """`first[i]` up to `first[i] + lengths[i]` for each i, in one array."""
    return _ranges(np.array(first, np.int64), np.array(lengths, np.int64), int(lengths.sum()))


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def packed(strings: Sequence[str]) -> tuple[Array, Array]:
    """The code points of all the strings, and where each starts."""
    return code_points("".join(strings)), starts_of(list(map(len, strings)))
