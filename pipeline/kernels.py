"""Numba set-up, and the array helpers that kernels and their callers share."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compiles on first use, and keeps the machine code wherever Numba may write."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        logging.getLogger("casline").debug("no writable cache folder; set NUMBA_CACHE_DIR")
    return cast(F, compiled)


def inline(function: F) -> F:
    """A helper that becomes part of the kernels that call it."""
    return cast(F, numba.njit(inline="always", error_model="numpy")(function))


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


def starts_of(lengths: Array | Sequence[int]) -> Array:
    """Where each run of these lengths starts, then the total."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def owners(starts: Array) -> Array:
    """For each item, the number of its run."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def ranges(first: Array, lengths: Array) -> Array:
    """`first[i]` up to `first[i] + lengths[i]` for each i, in one array."""
    starts = starts_of(lengths)
    return cast(Array, np.repeat(first - starts[:-1], lengths) + np.arange(starts[-1]))


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def packed(strings: Sequence[str]) -> tuple[Array, Array]:
    """The code points of all the strings, and where each starts."""
    return code_points("".join(strings)), starts_of(list(map(len, strings)))
