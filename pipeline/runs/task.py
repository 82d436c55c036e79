"""A share of a run, and doing it: read, annotate, write, record."""

import dataclasses
import gzip
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from .. import formats
from ..batch import batches
from ..cas.lift import View
from ..cas.output import Output
from ..engine import Pipeline
from ..errors import CaslineError, NotADocumentError, describe
from ..formats.base import Format, ReadOptions
from ..inputs.items import Item
from .folder import Entry, Store, StoreError, checksum
from .shards import SHARDS, write_shard

Heartbeat = Callable[[int | None], None]
"""Called before each piece of work: with the document's number, if it is only one."""


@dataclass
class Job:
    """What is the same for every task of a run."""

    pipeline: Pipeline
    options: ReadOptions
    to: str
    output: str | None
    pack: str | None
    force: bool
    timeout: float
    fingerprint: str

    @cached_property
    def store(self) -> Store | None:
        return Store(self.output) if self.output else None

    @property
    def format(self) -> Format:
        return formats.FORMATS[self.to]

    def __getstate__(self) -> dict[str, object]:
        return {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}

    def warm_up(self) -> None:
        # Once glibc has freed a block this large, it reuses memory instead of mapping it anew.
        np.empty(30 << 20, np.uint8)
        document = self.pipeline.warm_up()
        if self.to == "xmi":
            formats.write([document], self.format)


@dataclass
class Task:
    items: list[Item]
    names: list[str]
    """Each item's output name."""
    shard: str | None = None
    """The one file that holds them all, if they are packed together."""
    origin: str = ""
    """What that file is made from."""
    history: dict[str, list[Entry]] = field(default_factory=dict)
    careful: bool = False
    """Whether to take one document at a time, to find the one that hangs or crashes."""


@dataclass
class Outcome:
    written: int = 0
    unchanged: int = 0
    skipped: int = 0
    tokens: int = 0
    share: float = 0
    failures: list[tuple[str, str]] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)
    """The checksum of each type system that is needed, and an input that needs it."""
    printed: list[bytes] = field(default_factory=list)


@dataclass
class _Target:
    """One output file."""

    entry: Entry
    numbers: list[int]
    found: str | None
    """The checksum of what is there now."""
    staged: Path | None = None


def perform(job: Job, task: Task, heartbeat: Heartbeat) -> Outcome:
    return _Performance(job, task, heartbeat).run()


class _Performance:
    def __init__(self, job: Job, task: Task, heartbeat: Heartbeat) -> None:
        self.job, self.task, self.heartbeat = job, task, heartbeat
        self.outcome = Outcome(share=sum(item.share for item in task.items))
        self.failed: set[int] = set()

    def run(self) -> Outcome:
        numbers, store = list(range(len(self.task.items))), self.job.store
        if store is None:
            self.outcome.printed = [output.data for _, output in self._outputs(numbers)]
            self.outcome.written = len(self.outcome.printed)
            return self.outcome
        if store.is_local and not store.staging.is_dir():
            raise StoreError(
                f"a worker cannot see {store.path}. Use storage that all of them share."
            )
        shard = self.task.shard
        groups = [(shard, numbers)] if shard else [(self.task.names[n], [n]) for n in numbers]
        targets = [target for group in groups if (target := self._target(store, *group))]
        if shard and targets:
            self._stage_shard(store, targets[0])
        elif targets:
            self._stage_files(store, targets)
        self._publish(store, [target for target in targets if target.staged])
        for number in self.failed:  # what an earlier run made of it is still there
            for entry in self.task.history.get(shard or self.task.names[number], ()):
                self.outcome.types |= dict.fromkeys(entry.types.split(), "an earlier run")
        return self.outcome

    def _fail(self, number: int, error: BaseException) -> None:
        item = self.task.items[number]
        if isinstance(error, NotADocumentError) and not item.named:
            self.outcome.skipped += 1
        elif number not in self.failed:
            self.outcome.failures.append((item.place, describe(error)))
            self.failed.add(number)

    def _target(self, store: Store, name: str, numbers: list[int]) -> _Target | None:
        """None if there is nothing to do for this file."""
        contents: list[bytes] = []
        for number in numbers:
            item = self.task.items[number]
            if self.task.careful:
                self.heartbeat(number)
            try:
                contents += [item.load(), f"\0{item.name}\0".encode(errors="replace")]
                contents.append(item.declared.xml if item.declared else b"")
            except Exception as error:  # each kind of storage has errors of its own
                self._fail(number, error)
        readable = [number for number in numbers if number not in self.failed]
        if not readable:
            return None
        first = self.task.items[numbers[0]]
        content = checksum(contents)
        origin = self.task.origin or checksum([first.origin.encode(errors="replace")])
        fingerprint = checksum([(content + self.job.fingerprint).encode()])
        with store.writing():
            found = store.checksum_of(name)
        history = self.task.history.get(name, [])
        made = [entry for entry in history if entry.fingerprint == fingerprint]
        intact = [entry for entry in made if entry.checksum == found]
        edited = found and made and all(entry.checksum != found for entry in history)
        if intact or (edited and not self.job.force):
            if edited:
                self.outcome.notes.append((name, "was edited since it was written, and is kept"))
            self.outcome.unchanged += len(readable)
            self.outcome.types |= dict.fromkeys((intact or made)[0].types.split(), first.place)
            return None
        return _Target(Entry(name, "", fingerprint, content, origin), readable, found)

    def _outputs(self, numbers: list[int]) -> Iterator[tuple[int, Output]]:
        sized = ((number, self.task.items[number].size) for number in numbers)
        for batch in ([n] for n in numbers) if self.task.careful else batches(sized):
            yield from self._annotate(batch)

    def _annotate(self, numbers: list[int]) -> list[tuple[int, Output]]:
        self.heartbeat(numbers[0] if len(numbers) == 1 else None)
        job, items, documents = self.job, self.task.items, {}
        for number in numbers:
            try:
                documents[number] = items[number].read(job.options)
            except Exception as error:  # one document's fault must not stop the others
                self._fail(number, error)
        try:
            with_text = []
            for document in documents.values():
                if not isinstance(document.source, View) or document.source.has_text:
                    with_text.append(document)
                elif job.pipeline.steps:
                    document.notes.append("has no text, so it was copied without annotation")
            job.pipeline.process(with_text)
            outputs = formats.write(list(documents.values()), job.format)
        except Exception as error:
            if len(documents) > 1:
                return [result for number in documents for result in self._annotate([number])]
            for number in documents:
                self._fail(number, error)
            return []
        for number, document in documents.items():
            self.outcome.tokens += len(document.tokens)
            self.outcome.notes += [(items[number].place, note) for note in document.notes]
        return list(zip(documents, outputs))

    def _store_types(self, store: Store, number: int, output: Output) -> list[str]:
        names = []
        for piece in output.types.pieces() if output.types else ():
            if piece.types:
                names.append(piece.checksum)
                self.outcome.types.setdefault(piece.checksum, self.task.items[number].place)
                store.put_types(piece)
        return names

    def _stage_files(self, store: Store, targets: list[_Target]) -> None:
        waiting = {target.numbers[0]: target for target in targets}
        for number, output in self._outputs(list(waiting)):
            target, pieces = waiting[number], output.pieces
            if self.job.pack == "gzip":
                pieces = [gzip.compress(output.data, 1, mtime=0)]
            types = " ".join(self._store_types(store, number, output))
            target.entry = target.entry._replace(checksum=checksum(pieces), types=types)
            target.staged = store.stage(pieces)

    def _stage_shard(self, store: Store, target: _Target) -> None:
        types: set[str] = set()
        done: list[int] = []

        def members() -> Iterator[tuple[str, bytes]]:
            for number, output in self._outputs(target.numbers):
                types.update(self._store_types(store, number, output))
                done.append(number)
                yield self.task.names[number], output.data

        assert self.job.pack in SHARDS
        path = store.temporary()
        with store.writing():
            digest = write_shard(path, self.job.pack, members())
        # A shard that lacks a document is made again by the next run.
        fingerprint = "" if self.failed else target.entry.fingerprint
        target.entry = target.entry._replace(
            checksum=digest, fingerprint=fingerprint, types=" ".join(sorted(types))
        )
        target.numbers, target.staged = done, path

    def _publish(self, store: Store, targets: list[_Target]) -> None:
        self.heartbeat(None)
        allowed = []
        for target in targets:
            if refusal := self._refusal(target):
                assert target.staged
                target.staged.unlink()
                for number in target.numbers:
                    self._fail(number, CaslineError(refusal))
            else:
                allowed.append(target)
        if allowed:
            store.record([target.entry for target in allowed])
        for target in allowed:
            assert target.staged
            try:
                store.publish(target.staged, target.entry.name)
                self.outcome.written += len(target.numbers)
            except StoreError:
                raise
            except CaslineError as error:
                for number in target.numbers:
                    self._fail(number, error)

    def _refusal(self, target: _Target) -> str | None:
        new = target.entry
        if self.job.force or target.found in (None, new.checksum):
            return None
        history = self.task.history.get(new.name, [])
        ours = [entry for entry in history if entry.checksum == target.found]
        if any(new.origin == entry.origin or new.content == entry.content for entry in ours):
            return None
        reason = "was edited since it was written" if history else "was not written by casline"
        reason = "was made from another input" if ours else reason
        return f"{new.name} exists and {reason}. Move it, or overwrite it with --force."
