"""What the coordinator and its workers exchange: the job, its tasks, and their results."""

import dataclasses
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np

from .. import formats
from ..arrays.compiling import compile_all_kernels
from ..cas.output import Output
from ..data.document import Document
from ..engine import Pipeline
from ..errors import NotADocumentError, describe
from ..files.folder import STATE_FOLDER, OutputFolder
from ..files.journal import JournalEntry, SourceDocument
from ..files.store import OutputStore
from ..formats.base import Format, ReadOptions, WriteOptions
from ..inputs.items import InputItem


class CasConsumer(Protocol):
    """The last step of a run, as in UIMA: it makes a value of each annotated document.

    It is pickled to reach the workers, and its values are pickled on their way back.
    """

    def needs_annotation(self, document: Document) -> bool:
        """Returns whether the pipeline must process the document first."""

    def consume(self, documents: Sequence[Document]) -> Sequence[Any]:
        """Returns one value for each document, such as its XMI or its search hits."""


@runtime_checkable
class IncrementalConsumer(CasConsumer, Protocol):
    """A CAS consumer whose values are kept from run to run, as those in a corpus index are."""

    folder: str
    """Where they are kept, which the run must not read as input."""

    def has_values(self, checksums: Sequence[int]) -> Sequence[bool]:
        """Returns for each `CheckedValue.checksum` whether an earlier run has made its value."""


class Serializer:
    """The CAS consumer that serializes documents in an output format."""

    def __init__(self, format_name: str, options: WriteOptions) -> None:
        self.options = options
        self.format: Format = formats.writer_named(format_name, options)

    def __reduce__(self) -> tuple[Any, ...]:
        return Serializer, (self.format.name, self.options)  # a format's functions may not pickle

    def needs_annotation(self, document: Document) -> bool:
        return True

    def consume(self, documents: Sequence[Document]) -> list[Output]:
        return formats.write(documents, self.format)


def _new_run_id() -> str:
    return f"{time.strftime('%Y-%m-%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"


@dataclass
class OutputSettings:
    """Where and how a run stores its outputs."""

    url: str
    serializer: Serializer
    pack: str | None
    force: bool
    fingerprint: str
    """A checksum of the pipeline and the options: all that outputs depend on but their inputs."""
    layers: list[str]
    """The layers that the pipeline adds."""
    run_id: str = field(default_factory=_new_run_id)

    def __getstate__(self) -> dict[str, object]:
        """Returns the fields without the cached properties, which each process makes itself."""
        return {setting.name: getattr(self, setting.name) for setting in dataclasses.fields(self)}

    @cached_property
    def store(self) -> OutputStore:
        return OutputStore(OutputFolder(self.url), self.force)

    @cached_property
    def stored_type_systems(self) -> set[str]:
        """The checksums of the type systems that this process has written to the folder."""
        return set()

    @property
    def format(self) -> Format:
        return self.serializer.format

    @property
    def is_table(self) -> bool:
        """Whether the outputs are the parts of one table."""
        return self.format.join is not None

    @property
    def is_anonymous(self) -> bool:
        """Whether this is a table without the documents' names, which are then stored nowhere."""
        fields = self.serializer.options.fields
        return self.is_table and bool(fields) and "document" not in fields

    def file_names(self, name: str) -> list[str]:
        """Returns a document's output name and, if the format has two files, the second name."""
        if not self.format.companion:
            return [name]
        stem, _, gzip_suffix = name.rpartition(self.format.suffixes[0])
        return [name, stem + self.format.companion + gzip_suffix]

    def backup_name(self, name: str) -> str:
        """Returns the name, in a hidden folder, to which this run moves an outdated output."""
        return f"{STATE_FOLDER}/old/{self.run_id}/{name}"


@dataclass
class Job:
    """All that is the same for every task of a run."""

    pipeline: Pipeline
    read_options: ReadOptions
    consumer: CasConsumer
    timeout: float = 600
    output: OutputSettings | None = None
    """Without it, the consumer's values are sent back to the coordinator."""
    fingerprint: str = ""
    """For an `IncrementalConsumer`, a checksum of the pipeline and the options."""

    def warm_up(self) -> None:
        """Loads the compiled kernels, so that no document's time limit pays for that."""
        compile_all_kernels()
        # Once glibc has freed a block this large, it reuses memory instead of mapping it anew.
        np.empty(30 << 20, np.uint8)
        document = self.pipeline.warm_up()
        consumer = self.consumer
        if document.text and isinstance(consumer, Serializer) and consumer.format.name == "xmi":
            consumer.consume([document])


@dataclass
class Task:
    """The documents that a worker gets at once, and the files that they are to be stored in."""

    items: list[InputItem]
    output_names: list[str] = field(default_factory=list)
    """The name of each item's output, if the run has an output folder."""
    shard: str | None = None
    """The name of the archive that holds all those outputs, if they are packed."""
    shard_origin: str = ""
    journal_keys: dict[str, str] = field(default_factory=dict)
    """What the journal calls each input file, by its URL. Empty for the parts of a table."""
    history: dict[str, list[JournalEntry]] = field(default_factory=dict)
    """The journal's entries for the task's output files, by name."""
    has_earlier_outputs: bool = False
    """Whether the folder has any, which the sources in the result may outdate."""
    one_at_a_time: bool = False
    """Whether to process each document alone, to find the one that hangs or crashes."""


@dataclass
class TaskResult:
    """What a task did. Its lists of pairs hold how messages name an input, and what to report."""

    written: int = 0
    unchanged: int = 0
    tokens: int = 0
    languages: Counter[str] = field(default_factory=Counter)
    progress_bytes: float = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    failures: list[tuple[str, str]] = field(default_factory=list)
    failed_indexes: set[int] = field(default_factory=set)
    """The positions in `Task.items` of the documents that failed."""
    notes: list[tuple[str, str]] = field(default_factory=list)
    omitted: list[tuple[str, Counter[str]]] = field(default_factory=list)
    """For each document whose reader left words out, their number by kind."""
    type_systems: dict[str, str] = field(default_factory=dict)
    """The checksum of each type system that the outputs need, and an input that needs it."""
    declarations: set[str] = field(default_factory=set)
    """The distinct `Output.declaration`s of the documents that were processed."""
    values: list[Any] = field(default_factory=list)
    """The consumer's value for each document, if the run has no output folder."""
    done_sources: list[SourceDocument] = field(default_factory=list)
    failed_sources: list[SourceDocument] = field(default_factory=list)
    backed_up_shards: list[JournalEntry] = field(default_factory=list)
    """The old shards that were moved away, since their successors lack some of their documents."""

    def add_failure(self, task: Task, index: int, error: BaseException) -> None:
        """Counts one of the task's items as failed or, if it is no document at all, as skipped."""
        item = task.items[index]
        if isinstance(error, NotADocumentError) and not item.must_be_read:
            self.skipped.append((item.place, str(error)))
        elif index not in self.failed_indexes:
            self.failures.append((item.place, describe(error)))
            self.failed_indexes.add(index)
