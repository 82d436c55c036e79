"""Builds or updates an index, as the last step of a corpus run."""

import contextlib
import json
import logging
import os
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...pipeline import CaslineError, Document, Pipeline
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.document import PathLike
from ...pipeline.data.roles import ROLES
from ...pipeline.files.folder import STATE_FOLDER, OutputFolder
from ...pipeline.inputs.roots import is_hidden
from ...pipeline.runs.incremental import CheckedValue
from ...pipeline.runs.record import RunRecord
from ...pipeline.runs.run import map_corpus
from ...pipeline.streams import is_data_frame
from ..extract.scopes import WHOLE_TEXT
from .column_files import FILE_NAME, ColumnFile, DamagedIndexError, FileRecord
from .extraction import extract_segment
from .index import (
    CHECKPOINT,
    MANIFEST,
    Manifest,
    is_index,
    read_segment,
    read_vocabulary,
    write_metadata,
    write_segment,
    write_vocabulary,
)
from .metadata import MetadataTable
from .needs import INDEX_NEEDS, needs_annotation
from .segment import Segment, join_segments, new_vocabulary

SEGMENT_TOKENS = 1 << 21
"""The tokens that fill a segment: few enough to buffer, and for two bytes to number its blocks."""
SEGMENT_DOCUMENTS = 200_000
CHECKPOINT_SECONDS = 5
log = logging.getLogger("casline")


class _DocumentRange(NamedTuple):
    """A range of a segment's documents."""

    segment: Segment
    start: int
    stop: int

    @property
    def tokens(self) -> int:
        return int(self.segment.documents.read("size", slice(self.start, self.stop)).sum())


@dataclass
class _Indexer:
    """The `IncrementalConsumer` that makes segments of the changed documents, in the workers."""

    folder: str
    pipeline: Pipeline
    annotates_all: bool
    known_checksums: Array

    def has_values(self, checksums: Sequence[int]) -> list[bool]:
        return list(_find_sorted(self.known_checksums, np.array(checksums, np.int64)) >= 0)

    def needs_annotation(self, document: Document) -> bool:
        return self.annotates_all or needs_annotation(document, self.pipeline, INDEX_NEEDS)

    def consume(self, documents: Sequence[Document]) -> list[_DocumentRange]:
        if not documents:
            return []
        segment, rows = extract_segment(documents)
        return [_DocumentRange(segment, *pair) for pair in zip(rows.tolist(), rows[1:].tolist())]


def _find_sorted(values: Array, wanted: Array) -> Array:
    """Returns the index of each wanted value in a sorted array, or -1."""
    if not len(values):
        return np.full(len(wanted), -1)
    indexes = values.searchsorted(wanted).clip(max=len(values) - 1)
    return np.where(values[indexes] == wanted, indexes, -1)


class _EarlierWork:
    """The undamaged parts of a folder's index and of an interrupted build, for a build to reuse."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.vocabulary = folder, new_vocabulary()
        self.files: dict[Segment, ColumnFile] = {}
        self.index, checkpoint = self._manifest(MANIFEST), self._manifest(CHECKPOINT)
        # A checkpoint also lists the segments of the index that its build started from.
        latest = checkpoint if checkpoint.vocabulary else self.index
        self.vocabulary_file = self.open(latest.vocabulary)
        if self.vocabulary_file:
            self.vocabulary = read_vocabulary(self.vocabulary_file)
            for file in filter(None, map(self.open, latest.segments)):
                self.files[read_segment(file, self.vocabulary)] = file
        self._segments = list(self.files)
        inputs = [np.zeros((0, 4), np.int64)]
        for number, segment in enumerate(self._segments):
            counts = segment.documents.read("parts")
            rows = np.flatnonzero(counts)
            checksums = segment.documents.read("checksum", rows)
            inputs.append(
                np.stack([checksums, np.full(len(rows), number), rows, counts[rows]], axis=1)
            )
        table = np.concatenate(inputs)
        self._inputs = table[table[:, 0].argsort(kind="stable")]
        """For each input: its checksum, its segment, its first row, and its number of rows."""
        self.checksums = np.ascontiguousarray(self._inputs[:, 0])

    def _manifest(self, name: str) -> Manifest:
        """Returns one of the folder's manifests, or an empty one if it is missing or damaged."""
        try:
            return Manifest.read(self._folder / name)
        except DamagedIndexError:
            if (self._folder / name).exists():
                log.warning(
                    f"{self._folder / name} is damaged, so all that it listed is made again"
                )
            return Manifest()

    def open(self, record: FileRecord | None) -> ColumnFile | None:
        """Returns a file if all of it is intact. A damaged one is noted, and gives None."""
        if record is None:
            return None
        try:
            file = ColumnFile(self._folder, record)
            file.check_all()
        except DamagedIndexError:
            log.warning(f"{self._folder / record.name} is damaged, and is made again")
            return None
        return file

    def rows_of(self, checksum: int) -> _DocumentRange:
        """Returns the documents that were made of the input with one of the `checksums`."""
        _, number, start, count = self._inputs[self.checksums.searchsorted(checksum)].tolist()
        return _DocumentRange(self._segments[number], start, start + count)


class _IndexWriter:
    """Gathers documents, in order, into segments. A segment that has not changed is kept."""

    def __init__(self, folder: OutputFolder, earlier: _EarlierWork) -> None:
        self._folder, self._earlier = folder, earlier
        self.manifest, self._names = Manifest(), Counter[str]()
        self._run: _DocumentRange | None = None
        """The latest documents, which the next ones may continue."""
        self._buffer: list[_DocumentRange] = []
        self._tokens = self._documents = 0
        self._last_checkpoint = time.monotonic()
        self._stored_vocabulary = earlier.vocabulary_file and earlier.vocabulary_file.record
        self._stored_sizes = self._vocabulary_sizes()

    def add(self, checked: CheckedValue) -> None:
        """Appends the documents of one input, which are new or else an earlier build's."""
        rows: _DocumentRange = checked.value or self._earlier.rows_of(checked.checksum)
        if checked.value:
            rows.segment.documents.numbers["checksum"][:][rows.start] = checked.checksum
        run = self._run
        if run and run.segment is rows.segment and run.stop == rows.start:
            self._run = run._replace(stop=rows.stop)
        else:
            self._buffer_run()
            self._run = rows

    def _buffer_run(self) -> None:
        """Moves the latest documents to the buffer, and first stores that if they would not fit."""
        run, self._run = self._run, None
        if run is None:
            return
        tokens, documents = run.tokens, run.stop - run.start
        if (
            self._tokens + tokens > SEGMENT_TOKENS
            or self._documents + documents > SEGMENT_DOCUMENTS
        ):
            self._store_buffer()
            if time.monotonic() - self._last_checkpoint > CHECKPOINT_SECONDS:
                self.write_checkpoint()
        run.segment.use_vocabulary(self._earlier.vocabulary)
        self._buffer.append(run)
        self._tokens, self._documents = self._tokens + tokens, self._documents + documents

    def _store_buffer(self) -> None:
        """Writes the buffered documents as a segment, unless an earlier file holds just them."""
        if not self._buffer:
            return
        old_files = [self._earlier.files.get(rows.segment) for rows in self._buffer]
        parts = [segment.excerpt(start, stop) for segment, start, stop in self._buffer]
        self._buffer, self._tokens, self._documents = [], 0, 0
        if len(parts) == 1 and parts[0] in self._earlier.files:
            segment, record = parts[0], self._earlier.files[parts[0]].record
        else:
            segment = join_segments(parts)
            parts.clear()
            record = write_segment(self._folder, segment)
        self.manifest.segments.append(record)
        self.manifest.documents.append(len(segment.documents))
        self.manifest.tokens += segment.size
        self._names += segment.name_counts()
        for file in set(filter(None, old_files)):
            file.release_memory()

    def _vocabulary_sizes(self) -> dict[str, int]:
        return {name: lexicon.size for name, lexicon in self._earlier.vocabulary.items()}

    def _store_vocabulary(self) -> FileRecord:
        """Returns the file of the vocabulary, and writes it if that has grown."""
        if not self._stored_vocabulary or self._vocabulary_sizes() != self._stored_sizes:
            self._stored_vocabulary = write_vocabulary(self._folder, self._earlier.vocabulary)
            self._stored_sizes = self._vocabulary_sizes()
        return self._stored_vocabulary

    def write_checkpoint(self) -> None:
        """Records all segments so far, old and new, for the next build to reuse after a kill."""
        old = [file.record for file in self._earlier.files.values()]
        segments = list(dict.fromkeys([*self.manifest.segments, *old]))
        checkpoint = Manifest(self._store_vocabulary(), segments)
        checkpoint.write(self._folder, CHECKPOINT)
        _remove_unlisted(self._folder, [*checkpoint.files, *self._earlier.index.files])
        self._last_checkpoint = time.monotonic()

    def finish(self) -> None:
        """Stores the last documents and the vocabulary, and completes `manifest`."""
        self._buffer_run()
        self._store_buffer()
        self.manifest.vocabulary = self._store_vocabulary()
        self.manifest.names = dict(sorted(self._names.items()))


def _remove_unlisted(folder: OutputFolder, listed: Iterable[FileRecord]) -> None:
    """Removes the folder's column files, except those listed."""
    for name in set(folder.list_names("")) - {record.name for record in listed}:
        if FILE_NAME.fullmatch(name):
            with contextlib.suppress(OSError):  # Windows keeps a file that a search has open
                Path(folder.path, name).unlink()


class BuildResult(NamedTuple):
    """What a build did, and the size of the index."""

    record: RunRecord
    documents: int
    tokens: int
    earlier_documents: int
    """How many documents the index had before."""
    lost_roles: list[str]
    """The built-in layers and features, such as `deprel`, that it had before and now lacks."""


def build_index(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    pipeline: Pipeline,
    metadata: Any = None,
    annotates_all: bool = False,
    **options: Any,
) -> BuildResult:
    """Makes `output` an index of exactly these inputs, and redoes only those that have changed.

    Unless it `annotates_all`, documents that have tags and lemmas are indexed as they are. Without
    `metadata`, a file or a data frame, an earlier table stays in use. The options are those of
    `Pipeline.run`.
    """
    table = _given_table(metadata)
    folder = _index_folder(os.fspath(output))
    path = Path(folder.path)
    indexer = _Indexer(folder.path, pipeline, annotates_all, np.zeros(0, np.int64))
    values, record = map_corpus(pipeline, inputs, indexer, **options)  # which checks the inputs
    with folder.locked():
        earlier = _EarlierWork(path)
        if earlier.index.annotates_all and not annotates_all:
            raise CaslineError(
                f"{folder.display_name} was made with a pipeline of your choice, whose annotations "
                "this command would drop. Give the same -p, --model or --replace again (in Python, "
                "the pipeline). To start over without one, delete the folder."
            )
        indexer.known_checksums = earlier.checksums
        table = table or _earlier_table(earlier, folder.display_name)
        writer = _IndexWriter(folder, earlier)
        if not (path / MANIFEST).exists():
            writer.write_checkpoint()  # which marks the folder as an unfinished index
        for checked in values:
            writer.add(checked)
        writer.finish()
        manifest = writer.manifest
        if manifest.segments:  # with no document at all, an earlier index stays
            manifest.annotates_all = annotates_all
            manifest.failures = json.loads(record.to_json())["failures"]
            if table:
                _join_table(table, folder, manifest, earlier)
            if manifest != earlier.index:
                manifest.write(folder, MANIFEST)
            (path / CHECKPOINT).unlink(missing_ok=True)
            _remove_unlisted(folder, manifest.files)
    lost = [name for name in earlier.index.names if name in ROLES and name not in manifest.names]
    return BuildResult(
        record, sum(manifest.documents), manifest.tokens, sum(earlier.index.documents), lost
    )


def _index_folder(output: str) -> OutputFolder:
    """Returns the folder for an index. Raises an error if it is remote, or holds anything else."""
    if "://" in output.removeprefix("file://"):
        raise CaslineError(f"-o {output}: an index is mapped into memory. Name a local folder.")
    folder = OutputFolder(output)
    path = Path(folder.path)
    if path.exists() and not path.is_dir():
        raise CaslineError(f"{output} is a file, but an index is a folder. Choose another -o.")
    if path.is_dir() and not is_index(path):
        names = (entry.name for entry in path.iterdir())
        if not all(
            name == STATE_FOLDER or is_hidden(name) or FILE_NAME.fullmatch(name) for name in names
        ):
            raise CaslineError(f"{output} holds other files, and is no index. Choose another -o.")
    return folder


def _given_table(metadata: Any) -> MetadataTable | None:
    """Returns the metadata table of a path or a pandas data frame, and None for None."""
    if metadata is None:
        return None
    if isinstance(metadata, str | os.PathLike):
        return MetadataTable.read(metadata)
    if not is_data_frame(metadata) or not type(metadata).__module__.startswith("pandas"):
        raise CaslineError(
            f"metadata: a {type(metadata).__name__} is no table. "
            "Give a file's path, or a pandas data frame."
        )
    return MetadataTable.of_frame(metadata)


def _earlier_table(earlier: _EarlierWork, index_name: str) -> MetadataTable | None:
    """Returns the metadata table that the index was last built with, if it had one."""
    if earlier.index.metadata is None:
        return None
    if file := earlier.open(earlier.index.metadata):
        return MetadataTable.from_array(file.array("%table")[:])
    raise CaslineError(f"the metadata in {index_name} is damaged. Give --metadata again.")


def _join_table(
    table: MetadataTable, folder: OutputFolder, manifest: Manifest, earlier: _EarlierWork
) -> None:
    """Stores the table's values for the manifest's documents, and adds that file to it."""
    files = (ColumnFile(Path(folder.path), record) for record in manifest.segments)
    fields = table.join(read_segment(file, earlier.vocabulary) for file in files)
    manifest.metadata = write_metadata(folder, fields, table.to_array())
    for name, (codes, _) in fields.items():
        manifest.names[f"{WHOLE_TEXT}.{name}"] = int(np.count_nonzero(codes[:] >= 0))
