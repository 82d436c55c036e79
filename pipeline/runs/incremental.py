"""The sink for a consumer that stores its values itself, and skips the inputs that it has done."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import xxhash

from .job import IncrementalConsumer, Job, Task, TaskResult
from .sinks import Heartbeat


class CheckedValue(NamedTuple):
    """What a run with an `IncrementalConsumer` yields for each document that did not fail."""

    checksum: int
    """A 63-bit hash of the input's name and content, the pipeline and the options."""
    value: Any
    """The consumer's value, or None if it already had one for this checksum."""


class IncrementalSink:
    """Puts a `CheckedValue` for each of a task's documents into its result, in order."""

    def __init__(self, job: Job, task: Task, result: TaskResult, heartbeat: Heartbeat) -> None:
        self._job, self._task, self._result, self._heartbeat = job, task, result, heartbeat
        self._checksums: dict[int, int] = {}
        self._values: dict[int, Any] = {}
        self.pending: list[int] = []

    @contextmanager
    def opened(self, consumer: IncrementalConsumer) -> Iterator[Self]:
        """Finds the changed documents before the block, and reports all of them after it."""
        for index in range(len(self._task.items)):
            try:
                self._checksums[index] = self._checksum(index)
            except Exception as error:  # each kind of storage has errors of its own
                self._result.add_failure(self._task, index, error)
        are_done = consumer.has_values(list(self._checksums.values()))
        for index, is_done in zip(self._checksums, are_done):
            if is_done:
                self._values[index] = None
                self._result.unchanged += 1
            else:
                self.pending.append(index)
        yield self
        self._result.values += [
            CheckedValue(self._checksums[index], self._values[index])
            for index in sorted(self._values)
        ]

    def _checksum(self, index: int) -> int:
        """Loads one of the task's inputs, and returns the hash of all that its value depends on."""
        item = self._task.items[index]
        if self._task.one_at_a_time:
            self._heartbeat(index)
        digest = xxhash.xxh3_64(f"{self._job.fingerprint}{item.name}\0".encode(errors="replace"))
        for piece in (item.load(), item.type_system_xml, item.companion or b""):
            digest.update(piece)
        return digest.intdigest() >> 1

    def store(self, index: int, output: Any) -> None:
        self._values[index] = output
        self._result.written += 1
