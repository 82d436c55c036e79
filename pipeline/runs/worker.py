"""A process that does tasks, watched so that a hang or a crash costs one document."""

import contextlib
import gc
import multiprocessing
import multiprocessing.connection
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from ..errors import CaslineError, describe
from .job import Job, Outcome, Task
from .task import perform

Connection = multiprocessing.connection.Connection


def start_method() -> str:
    """Forking shares the loaded models, but is safe only while no other thread runs."""
    chosen = os.environ.get("CASLINE_START_METHOD") or multiprocessing.get_start_method(True)
    alone = threading.active_count() == 1 and "torch" not in sys.modules
    if chosen and chosen != "fork":
        return chosen
    return "fork" if sys.platform == "linux" and alone else "spawn"


def _serve(connection: Connection, source: Job | bytes, is_forked: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    parent = multiprocessing.parent_process()
    assert parent

    def leave_with_parent() -> None:
        # A forked sibling keeps the parent's end of any pipe open, so ask the system too.
        while parent.is_alive() and (not is_forked or os.getppid() == parent.pid):
            parent.join(0.1)
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()
    try:
        # The bytes come from this run's own coordinator, never from a file.
        job: Job = pickle.loads(source) if isinstance(source, bytes) else source
        job.warm_up()
        gc.freeze()
        connection.send("ready")
        while True:
            connection.send(perform(job, connection.recv(), connection.send))
    except (EOFError, ConnectionError):
        pass
    except Exception as error:
        connection.send(error if isinstance(error, CaslineError) else CaslineError(describe(error)))


class _LostError(Exception):
    pass


class Worker:
    def __init__(self, packed_job: Callable[[], bytes], timeout: float, job: Job | None = None):
        self._packed_job, self._timeout = packed_job, timeout
        self._closed = False
        self._start(job)

    def _start(self, job: Job | None = None) -> None:
        method = start_method()
        context: Any = multiprocessing.get_context(method)
        self._connection, theirs = context.Pipe()
        source = job if job and method == "fork" else self._packed_job()
        arguments = (theirs, source, method == "fork")
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        self._process.start()
        theirs.close()
        self._ready = False

    def _receive(self, timeout: float | None) -> Any:
        try:
            if not self._connection.poll(timeout):
                raise _LostError(f"took over {timeout:g} s. Split it, or raise --timeout.")
            message = self._connection.recv()
        except (EOFError, OSError):
            self._process.join(1)
            raise _LostError(
                f"the worker process died (exit code {self._process.exitcode}). "
                "If it ran out of memory, split the document or use fewer --workers."
            ) from None
        if isinstance(message, CaslineError):
            raise message
        return message

    def run(self, task: Task) -> Outcome:
        while True:
            if not self._ready:
                try:
                    self._ready = bool(self._receive(None))
                except _LostError as error:
                    raise CaslineError(f"a worker could not start: {error}") from None
            current = None
            try:
                with contextlib.suppress(OSError):  # then receiving tells what became of it
                    self._connection.send(task)
                while not isinstance(message := self._receive(self._timeout), Outcome):
                    current = message
                return message
            except _LostError as error:
                self._stop()
                if self._closed:
                    raise CaslineError("the run was stopped") from None
                if current is not None and not task.items[current].error:
                    task.items[current].error = str(error)
                elif task.careful:
                    raise CaslineError(f"while storing results: {error}") from None
                task.careful = True
                self._start()

    def _stop(self) -> None:
        self._process.kill()
        self._process.join()

    def close(self) -> None:
        self._closed = True
        self._stop()


class Workers:
    """Lends each thread an idle worker, and starts one when there is none."""

    def __init__(self, packed_job: Callable[[], bytes], timeout: float) -> None:
        self._packed_job, self._timeout = packed_job, timeout
        self._all: list[Worker] = []
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()

    def add(self, job: Job | None = None) -> None:
        self._all.append(worker := Worker(self._packed_job, self._timeout, job))
        self._idle.put(worker)

    def run(self, task: Task) -> Outcome:
        if self._idle.empty():
            self.add()
        worker = self._idle.get()
        try:
            return worker.run(task)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._all:
            worker.close()
