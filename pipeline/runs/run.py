"""A corpus run, from the inputs to the record."""

import contextlib
import dataclasses
import itertools
import logging
import posixpath
import sqlite3
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from .. import formats
from ..batch import batches
from ..data.document import PathLike
from ..engine import Pipeline
from ..errors import CaslineError, suggest
from ..formats.base import ReadOptions
from ..inputs.archives import SUFFIX
from ..inputs.items import Item
from ..inputs.reading import paths_of, read_options
from ..inputs.scan import Scanner
from ..typesystem.types import TypeSystem
from . import executors
from .folder import STATE, Entry, Store, StoreError, checksum
from .ledger import Ledger
from .record import Record
from .shards import SHARD_BYTES, SHARD_DOCUMENTS, SHARDS
from .task import Job, Outcome, Task

log = logging.getLogger("casline")
TYPE_SYSTEM = "TypeSystem.xml"
_TINY_BYTES = 300_000
_DISTINCT_NOTES = 200
Progress = Callable[[Record, float, Callable[[], int]], None]
"""Gets the record so far, the bytes of input done, and a slow function that counts them all."""


@dataclass(frozen=True)
class RunOptions:
    to: str = "xmi"
    pack: str | None = None
    """gzip, zip or tar."""
    workers: int | None = None
    scheduler: str | None = None
    timeout: float = 600
    """Seconds for one document."""
    force: bool = False
    progress: Progress | None = None


def run_corpus(
    pipeline: Pipeline,
    inputs: PathLike | Iterable[PathLike],
    output: PathLike | None,
    **options: Any,
) -> Record:
    """The options are the fields of `RunOptions`, and the arguments of `read_options`."""
    names = {field.name for field in dataclasses.fields(RunOptions)}
    running = RunOptions(**{key: options.pop(key) for key in names & options.keys()})
    reading = read_options(**options)
    if pipeline.types:
        reading = dataclasses.replace(reading, maps=(pipeline.types, *reading.maps))
    folder = paths_of(output)[0] if output else None
    return _Run(pipeline, paths_of(inputs), folder, running, reading).run()


class _Run:
    def __init__(
        self,
        pipeline: Pipeline,
        inputs: Iterable[str],
        output: str | None,
        options: RunOptions,
        reading: ReadOptions,
    ) -> None:
        self.options, self.format = options, formats.format_named(options.to, writing=True)
        if options.pack not in (None, "gzip", *SHARDS):
            raise CaslineError(f"--pack {options.pack}: {suggest(options.pack, ('gzip', *SHARDS))}")
        if output and SUFFIX.search(output):
            raise CaslineError(f"-o names a folder, not {output}. For archives, add --pack zip.")
        named = formats.format_of_name(output) if output and formats.suffix_of(output) else None
        if output and named and not Path(output).is_dir():
            raise CaslineError(f"-o names a folder, not {output}. For a format, use --to.")
        if options.pack and not output:
            raise CaslineError("--pack needs a folder to write to. Name one with -o.")
        self.scanner = Scanner(inputs, reading, output)
        self.store = Store(output) if output else None
        self.record = Record(settings=pipeline.settings() | _settings(options, reading))
        declared = reading.type_system.checksum if reading.type_system else ""
        maps = [each.model_dump_json(exclude={"declared"}) for each in reading.maps]
        facts = (pipeline.fingerprint(), self.record.versions["casline"], self.record.settings)
        self.job = Job(
            pipeline,
            reading,
            self.format.name,
            self.store.url if self.store else None,
            options.pack,
            options.force,
            options.timeout,
            checksum([repr((facts, declared, maps)).encode()]),
        )
        self.types: dict[str, str] = {}
        self.share = 0.0
        self.shards = 0

    def run(self) -> Record:
        started = time.monotonic()
        with self.store.reserved() if self.store else contextlib.nullcontext():
            self.ledger = Ledger(self.store.entries() if self.store else ())
            self.own_types = {entry.checksum for entry in self.ledger.history(TYPE_SYSTEM)}
            self._check_type_system()
            try:
                with contextlib.closing(self._outcomes()) as outcomes:
                    for outcome in outcomes:
                        self.record.seconds = time.monotonic() - started
                        self._count(outcome)
                self._drop_stale_shards()
                self.record.finished = True
            except sqlite3.OperationalError as error:
                raise StoreError(
                    f"cannot write a temporary file: {error}. Free some space."
                ) from None
            finally:
                self.record.seconds = round(time.monotonic() - started, 3)
                self.record.skipped += self.scanner.skipped
                # After a failure, a second one here would only hide the first.
                with contextlib.suppress(*() if self.record.finished else (StoreError,)):
                    self._write_types(final=True)
                    if self.store:
                        self.store.put(f"{STATE}/run.json", self.record.to_json())
                self.ledger.close()
        return self.record

    def _outcomes(self) -> Generator[Outcome, None, None]:
        options, tasks = self.options, self._tasks()
        if options.scheduler:
            yield from executors.on_cluster(self.job, tasks, options.scheduler)
            return
        count = options.workers or executors.usable_cores()
        first = list(itertools.islice(tasks, max(count, 3)))
        tasks = itertools.chain(first, tasks)
        items = [item for task in first for item in task.items]
        is_tiny = len(first) < 3 and sum(item.size for item in items) < _TINY_BYTES
        # Only our own annotators, on input of a known size, are trusted not to hang or crash.
        trusted = self.job.pipeline.is_built_in and not any(i.place.endswith(".gz") for i in items)
        if is_tiny and trusted:
            yield from executors.in_process(self.job, tasks)
        else:
            yield from executors.in_workers(self.job, tasks, min(count, len(first)) or 1)

    def _tasks(self) -> Iterator[Task]:
        sharded = self.options.pack in SHARDS
        protected = self.scanner.protected() if self.store else set()
        sized = ((item, item.size) for item in self.scanner)
        groups = batches(sized, SHARD_BYTES, SHARD_DOCUMENTS) if sharded else batches(sized)
        for number, items in enumerate(groups):
            task = Task(items, [self._name(item) for item in items] if self.store else [])
            if sharded:
                self.shards, task.origin = number + 1, self.scanner.identity
                task.shard = self.ledger.claim(self._shard_name(number), "")
            for at, name in enumerate([task.shard] if task.shard else task.names):
                if history := self.ledger.history(name):
                    task.history[name] = history
                if protected and not protected.isdisjoint(
                    [name, *map(str, PurePosixPath(name).parents)]
                ):
                    for item in items if task.shard else [items[at]]:
                        item.error = (
                            f"its output would replace the input {name}. Choose another -o."
                        )
            yield task

    def _shard_name(self, number: int) -> str:
        return f"{self.scanner.title}-{number:05}.{self.options.pack}"

    def _name(self, item: Item) -> str:
        suffix = self.format.suffixes[0]
        stem = item.name[: -len(suffix)] if item.name.lower().endswith(suffix) else item.name
        suffix += ".gz" if self.options.pack == "gzip" else ""
        name = self.ledger.claim(stem, suffix)
        if name != stem + suffix and not item.error:
            self._note(item.place, "another output has its name, so it got a number after '~'")
        return name

    def _note(self, place: str, note: str) -> None:
        notes = self.record.notes
        if note not in notes and len(notes) >= _DISTINCT_NOTES:
            note = "other notes"
        notes[note] = notes.get(note, 0) + 1
        if notes[note] <= 3 and note != "other notes":
            log.warning(f"{place}: {note}")

    def _count(self, outcome: Outcome) -> None:
        record = self.record
        record.written += outcome.written
        record.unchanged += outcome.unchanged
        record.skipped += outcome.skipped
        record.tokens += outcome.tokens
        for place, note in outcome.notes:
            self._note(place, note)
        for place, error in outcome.failures:
            record.failures.append({"input": place, "error": error})
        for data in outcome.printed:
            sys.stdout.buffer.write(data)
        is_first = not self.types
        self.types = outcome.types | self.types
        if is_first:  # so that the outputs of a long run can be opened while it goes on
            self._write_types(final=False)
        self.share += outcome.share
        if self.options.progress:
            self.options.progress(record, self.share, self.scanner.total_bytes)

    def _check_type_system(self) -> None:
        if self.store and self.format.name == "xmi":
            found = self.store.checksum_of(TYPE_SYSTEM)
            if found and found not in self.own_types and not self.options.force:
                raise CaslineError(
                    f"{posixpath.join(self.store.typed, TYPE_SYSTEM)} was edited, or not written "
                    "by casline. Choose another -o, or overwrite it with --force."
                )

    def _write_types(self, final: bool) -> None:
        """Merges what each output needs, in an order that no run's history can change."""
        store = self.store
        if not store or not self.types:
            return
        merged = TypeSystem()
        for name in sorted({*self.types, *self.ledger.types_of_other_runs()}):
            path = f"{STATE}/types/{name}.xml"
            with store.writing():
                conflicts = merged.merge(TypeSystem.parse(store.read(path)))
            for conflict in conflicts if final else ():
                note = f"type conflict with another input: {conflict}; its own types are in {path}"
                self._note(self.types.get(name, "an earlier run"), note)
        data = merged.without_inherited_guesses().xml
        if (digest := checksum([data])) not in self.own_types:
            store.record([Entry(TYPE_SYSTEM, digest)])
            self.own_types.add(digest)
        if store.checksum_of(TYPE_SYSTEM) != digest:
            store.put(TYPE_SYSTEM, data)

    def _drop_stale_shards(self) -> None:
        """When the corpus has shrunk, its old last shards would repeat documents."""
        if self.store and self.shards:
            for name in map(self._shard_name, itertools.count(self.shards)):
                found = self.store.checksum_of(name)
                ours = [entry for entry in self.ledger.history(name) if entry.checksum == found]
                if not any(entry.origin == self.scanner.identity for entry in ours):
                    return
                self.store.remove(name)


def _settings(options: RunOptions, reading: ReadOptions) -> dict[str, Any]:
    plain = ("format", "encoding", "view", "columns", "text_field", "id_field")
    return {"to": options.to, "pack": options.pack} | {k: getattr(reading, k) for k in plain}
