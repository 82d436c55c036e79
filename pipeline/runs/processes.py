"""Applies a function to batches of in-memory texts in worker processes."""

import gc
import itertools
import multiprocessing
import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from ..arrays.compiling import compile_all_kernels
from ..errors import CaslineError, describe
from .workers import follow_parent, results_in_order, start_method

T = TypeVar("T")
_WORKER_ADVICE = (
    "Where workers are spawned, as in Jupyter and on macOS and Windows, your own annotators must "
    "be in a module, and a script must use workers under 'if __name__ == \"__main__\":'. "
    "Or use workers=1."
)
_function: Callable[[Any], Any]
"""In a worker, the function to apply. It holds the pipeline, so it is sent only once."""


def map_in_processes(
    function: Callable[[Any], T], batches: Iterable[Any], count: int
) -> Iterator[T]:
    """Yields the function's result for each batch in order, from up to `count` processes.

    A single batch is done in this process, which is faster than starting another.
    """
    batches = iter(batches)
    first_batches = list(itertools.islice(batches, count))
    if len(first_batches) < 2:
        yield from map(function, first_batches)
        return
    compile_all_kernels()  # once, and not in each worker
    count, method = len(first_batches), start_method()
    sent = function if method == "fork" else _pickled(function)
    pool = ProcessPoolExecutor(count, multiprocessing.get_context(method), _start_worker, (sent,))
    try:
        all_batches = itertools.chain(first_batches, batches)
        yield from results_in_order(
            lambda batch: pool.submit(_apply, batch), all_batches, lambda: count
        )
    except BrokenProcessPool:
        raise CaslineError(
            f"a worker process died. If it ran out of memory, use fewer workers. {_WORKER_ADVICE}"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _pickled(function: Callable[[Any], Any]) -> bytes:
    try:
        return pickle.dumps(function)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise CaslineError(
            f"the pipeline cannot be sent to a worker ({describe(error)}). {_WORKER_ADVICE}"
        ) from None


def _start_worker(function_or_pickle: Callable[[Any], Any] | bytes) -> None:
    """Sets up a worker. A forked one shares the loaded pipeline; a spawned one loads its own."""
    global _function
    follow_parent(is_forked=not isinstance(function_or_pickle, bytes))
    if isinstance(function_or_pickle, bytes):
        _function = pickle.loads(function_or_pickle)  # from our parent, never from a file
    else:
        _function = function_or_pickle
    gc.freeze()


def _apply(batch: Any) -> Any:
    return _function(batch)
