"""Where a task stores its outputs: in a file each, in one shard, or in its result.

A sink is a context manager. On entry it finds the documents that are not up to date. Their outputs
are staged, and on exit they are checked by the output store, recorded, and given their final names.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Protocol, Self

from ..cas.output import Output
from ..errors import CaslineError
from ..files.archives import Archive, archive_writer
from ..files.folder import OutputError, OutputFolder, StagedFile
from ..files.journal import JournalEntry, SourceDocument, checksum
from ..files.store import Destination
from ..typesystem.types import TypeSystem
from .job import Job, OutputSettings, Task, TaskResult

Heartbeat = Callable[[int | None], None]
"""Restarts the time limit before a piece of work, with the document's index if it is only one."""


class Sink(Protocol):
    pending: list[int]
    """The positions in `Task.items` of the documents that must be processed."""

    def store(self, index: int, output: Any) -> None:
        """Takes the consumer's value for one of the pending documents."""


def open_sink(
    job: Job, task: Task, result: TaskResult, heartbeat: Heartbeat
) -> AbstractContextManager[Sink]:
    """Returns the sink for a task, which adds what it stores to `result`."""
    if job.output is None:
        return nullcontext(_ResultSink(task, result))
    sink_class = _ShardSink if task.shard else _FileSink
    return sink_class(job.output, task, result, heartbeat).opened()


def store_type_system(
    folder: OutputFolder, types: TypeSystem | None, already_stored: set[str]
) -> list[str]:
    """Writes the pieces of a type system to `.casline/types`, and returns their checksums.

    Any later run merges the folder's `TypeSystem.xml` from these pieces.
    """
    pieces = [piece for piece in types.pieces() if piece.types] if types else []
    for piece in pieces:
        if piece.checksum not in already_stored:
            folder.write_state(f"types/{piece.checksum}.xml", piece.xml)
            already_stored.add(piece.checksum)
    return [piece.checksum for piece in pieces]


def _report_output(output: Output, place: str, result: TaskResult) -> None:
    """Adds an output's notes and its declaration to the result."""
    for note in output.notes:
        result.notes.append((place, note))
    if output.declaration:
        result.declarations.add(output.declaration)


class _ResultSink:
    """Puts the consumer's values into the result, for the coordinator to print or to yield."""

    def __init__(self, task: Task, result: TaskResult) -> None:
        self.task, self.result = task, result
        self.pending = list(range(len(task.items)))

    def store(self, index: int, output: Any) -> None:
        if isinstance(output, Output):
            _report_output(output, self.task.items[index].place, self.result)
            output = output.data
        self.result.values.append(output)
        self.result.written += 1


@dataclass
class _PlannedFile:
    """An output file that the task is to write."""

    entry: JournalEntry
    destination: Destination
    indexes: list[int]
    """The positions in `Task.items` of the documents that the file holds."""
    is_companion: bool
    """Whether it is the second file of a format that has two."""
    staged: StagedFile | None = None


class _FolderSink:
    """What sinks of files and of shards share: skipping what is up to date, and publishing."""

    def __init__(
        self, settings: OutputSettings, task: Task, result: TaskResult, heartbeat: Heartbeat
    ) -> None:
        self.settings, self.task, self.result, self.heartbeat = settings, task, result, heartbeat
        self.folder = settings.store.folder
        self.sources = [SourceDocument(item.url, item.name, "") for item in task.items]
        self._last_types: tuple[TypeSystem | None, list[str]] = None, []
        """The type system that was stored last, which most outputs share, and its checksums."""
        self.pending: list[int] = []
        if self.folder.is_local and not self.folder.staging.is_dir():
            raise OutputError(
                f"a worker cannot see {self.folder.path}. Use storage that all of them share."
            )

    def _load_input(self, index: int) -> list[bytes]:
        """Returns all of an input that its output depends on; nothing if it fails to load."""
        item = self.task.items[index]
        if self.task.one_at_a_time:
            self.heartbeat(index)
        try:
            data = item.load()
        except Exception as error:  # each kind of storage has errors of its own
            self.result.add_failure(self.task, index, error)
            return []
        self.sources[index] = SourceDocument(item.url, item.name, checksum([data]))
        name = f"\0{item.name}\0".encode(errors="replace")
        return [data, name, item.type_system_xml, item.companion or b""]

    def _plan_file(
        self, name: str, indexes: list[int], input_checksum: str, is_companion: bool = False
    ) -> _PlannedFile | None:
        """Returns the plan for an output file; None if it is up to date or its inputs failed."""
        settings, result = self.settings, self.result
        readable = [index for index in indexes if index not in result.failed_indexes]
        if not readable and not settings.is_table:
            return None
        first_item = self.task.items[indexes[0]]
        fingerprint = checksum([(input_checksum + settings.fingerprint).encode()])
        destination = settings.store.destination(name, self.task.history.get(name, []))
        if existing := settings.store.up_to_date_entry(destination, fingerprint):
            if existing.checksum != destination.checksum:
                result.notes.append((name, "was edited since it was written, and is kept"))
            result.unchanged += 0 if is_companion else len(readable)
            result.type_systems |= dict.fromkeys(existing.type_systems.split(), first_item.place)
            return None
        entry = JournalEntry(
            name,
            checksum="",
            fingerprint=fingerprint,
            input_checksum=input_checksum,
            origin=self.task.shard_origin or checksum([first_item.url.encode(errors="replace")]),
            kind=settings.format.kind,
            layers=settings.layers,
        )
        return _PlannedFile(entry, destination, readable, is_companion)

    def _store_type_system(self, index: int, output: Output) -> list[str]:
        """Stores the type system that an output needs, and returns the checksums of its pieces."""
        types, checksums = self._last_types
        if output.types is not types:
            stored = self.settings.stored_type_systems
            checksums = store_type_system(self.folder, output.types, stored)
            for piece in checksums:
                self.result.type_systems.setdefault(piece, self.task.items[index].place)
            self._last_types = output.types, checksums
        return checksums

    def _commit(self, files: list[_PlannedFile]) -> None:
        """Records the staged files that may be written, and then gives them their final names."""
        allowed = [file for file in files if self._passes_check(file)]
        self.heartbeat(None)
        if allowed:
            self.folder.write_journal([self._with_journal_keys(file.entry) for file in allowed])
        for file in allowed:
            self._publish(file)
        if self.task.has_earlier_outputs:
            self._report_sources()

    def _passes_check(self, file: _PlannedFile) -> bool:
        """Returns whether a file is staged and may be written. A refusal fails its documents."""
        if file.staged is None:
            return False
        try:
            self.settings.store.check(file.destination, file.entry, file.entry.name)
        except CaslineError as error:
            file.staged.discard()
            self._fail_documents(file, error)
            return False
        return True

    def _with_journal_keys(self, entry: JournalEntry) -> JournalEntry:
        """Returns the entry with the journal's keys in place of its inputs' URLs."""
        keys = self.task.journal_keys
        documents = [SourceDocument(keys[url], *rest) for url, *rest in entry.documents]
        return entry._replace(documents=documents)

    def _publish(self, file: _PlannedFile) -> None:
        """Gives a staged file its final name. An unusable name fails its documents."""
        assert file.staged
        try:
            self.folder.publish(file.staged, file.entry.name)
            self.result.written += 0 if file.is_companion else len(file.indexes)
        except OutputError:
            raise
        except CaslineError as error:
            self._fail_documents(file, error)

    def _fail_documents(self, file: _PlannedFile, error: CaslineError) -> None:
        for index in file.indexes:
            self.result.add_failure(self.task, index, error)

    def _report_sources(self) -> None:
        """Adds each input to the result as done or as failed, to find outdated outputs by."""
        task, result = self.task, self.result
        for index, source in enumerate(self.sources):
            if index not in result.failed_indexes:
                result.done_sources.append(source)
                continue
            result.failed_sources.append(source)
            # What an earlier run made of it is still there, and still needs its types.
            for entry in task.history.get(task.shard or task.output_names[index], ()):
                result.type_systems |= dict.fromkeys(entry.type_systems.split(), "an earlier run")


class _FileSink(_FolderSink):
    """Stores each document in a file of its own, or in two if its format has two."""

    @contextmanager
    def opened(self) -> Iterator[Self]:
        """Plans the files before the block, and commits them after it."""
        self._files = [self._plan_document(index) for index in range(len(self.task.items))]
        self.pending = [index for index, files in enumerate(self._files) if files]
        yield self
        self._commit([file for files in self._files for file in files])

    def _plan_document(self, index: int) -> list[_PlannedFile]:
        """Returns those of a document's output files that are not up to date."""
        input_checksum = checksum(self._load_input(index))
        main_name = self.task.output_names[index]
        files = [
            self._plan_file(name, [index], input_checksum, is_companion=name != main_name)
            for name in self.settings.file_names(main_name)
        ]
        return [file for file in files if file]

    def store(self, index: int, output: Output) -> None:
        """Writes a document's output to staged files."""
        _report_output(output, self.task.items[index].place, self.result)
        for file in self._files[index]:
            content = Output([output.companion]) if file.is_companion else output
            with self.folder.stage_stream(file.entry.name) as file.staged:
                content.write_to(file.staged, self.settings.pack == "gzip")
            file.entry = file.entry._replace(
                checksum=file.staged.checksum,
                type_systems=" ".join(self._store_type_system(index, content)),
                documents=[self.sources[index]],
                declarations=[content.declaration] if content.declaration else [],
            )


class _ShardSink(_FolderSink):
    """Stores all the documents of a task in one zip or tar file."""

    @contextmanager
    def opened(self) -> Iterator[Self]:
        """Plans the shard and opens its archive before the block, and commits it after."""
        assert self.task.shard and self.settings.pack
        indexes = list(range(len(self.task.items)))
        input_checksum = checksum(piece for index in indexes for piece in self._load_input(index))
        shard = self._plan_file(self.task.shard, indexes, input_checksum)
        if shard is None:
            yield self
            self._commit([])
            return
        self.pending = shard.indexes
        self._stored: list[int] = []
        self._type_systems: set[str] = set()
        self._declarations: set[str] = set()
        with ExitStack() as stack:
            staged = stack.enter_context(self.folder.stage_stream(shard.entry.name))
            self._add_member = stack.enter_context(archive_writer(staged, self.settings.pack))
            yield self
            copied = self._copy_earlier_outputs(shard)
        # A table's old shard cannot stay as it is: its documents may be in other shards by now.
        if self._stored or self.settings.is_table:
            shard.entry = self._completed_entry(shard.entry, staged, self._stored + copied)
            shard.indexes, shard.staged = self._stored, staged
        else:
            staged.discard()
        self._commit([shard])

    def store(self, index: int, output: Output) -> None:
        """Adds a document's output to the staged archive."""
        _report_output(output, self.task.items[index].place, self.result)
        self._type_systems.update(self._store_type_system(index, output))
        if output.declaration:
            self._declarations.add(output.declaration)
        names = self.settings.file_names(self.task.output_names[index])
        for name, data in zip(names, (output.data, output.companion)):
            self._add_member(name, data)
        self._stored.append(index)

    def _copy_earlier_outputs(self, shard: _PlannedFile) -> list[int]:
        """Copies failed documents' outputs from the old shard, and returns their indexes."""
        old_entries = shard.destination.matching_entries
        if not self.result.failed_indexes or not old_entries or self.settings.is_anonymous:
            return []
        self._type_systems.update(old_entries[0].type_systems.split())
        self._declarations.update(old_entries[0].declarations)
        copied = []
        with self.folder.open(shard.entry.name) as stream:
            old_shard = Archive(stream, None)
            for index in sorted(self.result.failed_indexes):
                name = self.task.output_names[index]
                if (data := old_shard.find(name)) is not None:
                    self._add_member(name, data)
                    copied.append(index)
        return copied

    def _completed_entry(
        self, entry: JournalEntry, staged: StagedFile, indexes: list[int]
    ) -> JournalEntry:
        """Returns the shard's journal entry with the checksum and contents of the staged file."""
        return entry._replace(
            checksum=staged.checksum,
            # A shard that lacks a document is made again by the next run.
            fingerprint="" if self.result.failed_indexes else entry.fingerprint,
            type_systems=" ".join(sorted(self._type_systems)),
            declarations=sorted(self._declarations),
            documents=[] if self.settings.is_table else [self.sources[index] for index in indexes],
        )

    def _publish(self, file: _PlannedFile) -> None:
        """Gives the shard its name, after backing up an old one that has other documents too."""
        name = file.entry.name
        new_documents = {source.name for source in file.entry.documents}
        old = next(iter(file.destination.matching_entries), None)
        if old and any(source.name not in new_documents for source in old.documents):
            self.folder.move(name, self.settings.backup_name(name))
            self.result.backed_up_shards.append(old)
        super()._publish(file)
