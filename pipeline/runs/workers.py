"""Runs tasks in worker processes, which are watched so that a hang or crash fails one document."""

import contextlib
import gc
import math
import multiprocessing
import multiprocessing.connection
import os
import pickle
import queue
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from ..arrays.compiling import compile_all_kernels
from ..errors import CaslineError, describe
from .job import Job, Task, TaskResult
from .task import run_task

Connection = multiprocessing.connection.Connection
_QUEUED_PER_WORKER = 4


def run_in_workers(job: Job, tasks: Iterable[Task], count: int) -> Iterator[TaskResult]:
    """Yields the tasks' results in order, from `count` local worker processes."""
    compile_all_kernels()  # here, where its progress is logged and Ctrl-C stops it
    pool = WorkerPool(cache(lambda: pickle.dumps(job)), job.timeout)
    threads = ThreadPoolExecutor(count)
    try:
        for _ in range(count):
            pool.add(job)
        yield from results_in_order(
            lambda task: threads.submit(pool.run, task), tasks, lambda: count
        )
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()
        threads.shutdown()


def results_in_order(
    submit: Callable[[Any], Any], tasks: Iterable[Any], count_workers: Callable[[], int]
) -> Iterator[Any]:
    """Submits the tasks, a few for each worker at a time, and yields their results in order."""
    futures: deque[Any] = deque()
    for task in tasks:
        futures.append(submit(task))
        while futures and (
            len(futures) >= _QUEUED_PER_WORKER * count_workers() or futures[0].done()
        ):
            yield futures.popleft().result()
    while futures:
        yield futures.popleft().result()


def usable_cores() -> int:
    """Returns the number of cores that this process may use, within any container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return cores or 1


def start_method() -> str:
    """Returns how multiprocessing is to start a worker: as configured, or else by fork or spawn."""
    # Forking shares the loaded models, but is safe only while no other thread runs.
    configured = os.environ.get("CASLINE_START_METHOD") or multiprocessing.get_start_method(True)
    is_single_threaded = threading.active_count() == 1 and "torch" not in sys.modules
    if configured and configured != "fork":
        return configured
    return "fork" if sys.platform == "linux" and is_single_threaded else "spawn"


def follow_parent(is_forked: bool) -> None:
    """Makes this worker process ignore Ctrl-C, and end when its parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    parent = multiprocessing.parent_process()
    assert parent

    def exit_with_parent() -> None:
        # A forked sibling keeps the parent's end of any pipe open, so ask the system too.
        while parent.is_alive() and (not is_forked or os.getppid() == parent.pid):
            parent.join(0.1)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


def _serve(connection: Connection, job_or_pickle: Job | bytes, is_forked: bool) -> None:
    """Runs in a worker: receives tasks and sends heartbeats and results, until the parent ends."""
    follow_parent(is_forked)
    try:
        # The bytes come from this run's own coordinator, never from a file.
        job: Job = (
            pickle.loads(job_or_pickle) if isinstance(job_or_pickle, bytes) else job_or_pickle
        )
        job.warm_up()
        gc.freeze()
        connection.send("ready")
        while True:
            connection.send(run_task(job, connection.recv(), connection.send))
    except (EOFError, ConnectionError):
        pass
    except Exception as error:
        connection.send(error if isinstance(error, CaslineError) else CaslineError(describe(error)))


class _WorkerLostError(Exception):
    """A worker process died, or exceeded the time limit."""


class Worker:
    """The coordinator's handle on one worker process, which it restarts after a hang or crash."""

    def __init__(self, pickled_job: Callable[[], bytes], timeout: float, job: Job | None = None):
        self._pickled_job, self._timeout = pickled_job, timeout
        self._closed = False
        self._start(job)

    def _start(self, job: Job | None = None) -> None:
        method = start_method()
        context: Any = multiprocessing.get_context(method)
        self._connection, child_connection = context.Pipe()
        job_or_pickle = job if job and method == "fork" else self._pickled_job()
        arguments = (child_connection, job_or_pickle, method == "fork")
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        self._process.start()
        child_connection.close()
        self._ready = False

    def _receive(self, timeout: float | None) -> Any:
        """Returns the worker's next message. Raises if it is an error, or if none comes in time."""
        try:
            if not self._connection.poll(timeout):
                raise _WorkerLostError(f"took over {timeout:g} s. Split it, or raise --timeout.")
            message = self._connection.recv()
        except (EOFError, OSError):
            self._process.join(1)
            raise _WorkerLostError(
                f"the worker process died (exit code {self._process.exitcode}). "
                "If it ran out of memory, split the document or use fewer --workers."
            ) from None
        if isinstance(message, CaslineError):
            raise message
        return message

    def run(self, task: Task) -> TaskResult:
        """Returns a task's result from the worker process.

        After a hang or crash the task is repeated in a new process, one document at a time, and
        with the document that was in progress marked as failed.
        """
        while True:
            if not self._ready:
                try:
                    self._ready = bool(self._receive(None))
                except _WorkerLostError as error:
                    raise CaslineError(f"a worker could not start: {error}") from None
            current_index = None
            try:
                with contextlib.suppress(OSError):  # then receiving tells what became of it
                    self._connection.send(task)
                while not isinstance(message := self._receive(self._timeout), TaskResult):
                    current_index = message
                return message
            except _WorkerLostError as error:
                self._stop()
                if self._closed:
                    raise CaslineError("the run was stopped") from None
                if current_index is not None and not task.items[current_index].error:
                    task.items[current_index].error = str(error)
                elif task.one_at_a_time:
                    raise CaslineError(f"while storing results: {error}") from None
                task.one_at_a_time = True
                self._start()

    def _stop(self) -> None:
        self._process.kill()
        self._process.join()

    def close(self) -> None:
        self._closed = True
        self._stop()


class WorkerPool:
    """Lends each thread an idle worker, and starts one when there is none."""

    def __init__(self, pickled_job: Callable[[], bytes], timeout: float) -> None:
        self._pickled_job, self._timeout = pickled_job, timeout
        self._workers: list[Worker] = []
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()

    def add(self, job: Job | None = None) -> None:
        """Starts one more worker. If it is forked, it shares `job` instead of unpickling a copy."""
        self._workers.append(worker := Worker(self._pickled_job, self._timeout, job))
        self._idle.put(worker)

    def run(self, task: Task) -> TaskResult:
        if self._idle.empty():
            self.add()
        worker = self._idle.get()
        try:
            return worker.run(task)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
