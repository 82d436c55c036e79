"""The coordinator of a corpus run: it hands out the tasks, and sums up their results."""

import contextlib
import dataclasses
import itertools
import re
import sqlite3
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import formats
from ..batch import batches
from ..data.document import PathLike
from ..engine import Pipeline
from ..errors import CaslineError, require, suggest
from ..files.archives import ARCHIVE_SUFFIX
from ..files.folder import OutputError, OutputFolder
from ..files.journal import checksum
from ..formats.base import ReadOptions, WriteOptions
from ..inputs.notes import NoteCollector
from ..inputs.reading import as_path_list, read_options
from ..inputs.scan import InputScanner
from .job import CasConsumer, IncrementalConsumer, Job, OutputSettings, Serializer, Task, TaskResult
from .planning import SHARD_FORMATS, OutputPlanner
from .record import RunRecord
from .tables import TableOutput
from .task import run_task
from .workers import run_in_workers, usable_cores

_TINY_JOB_BYTES = 300_000
_TINY_JOB_TASKS = 2
_MAX_DISTINCT_NOTES = 200
_COMPRESSED = re.compile(r"\.(gz|pdf|docx|odt|epub)$", re.I)
_RECORDED_READ_OPTIONS = (
    *("format", "encoding", "view", "columns"),
    *("text_field", "id_field", "users", "states"),
)
ProgressCallback = Callable[[RunRecord, float, Callable[[], int]], None]
"""Gets the record so far, the bytes of input done, and a slow function that counts them all."""


@dataclass(frozen=True)
class RunOptions:
    """The options of `casline run` other than those for reading."""

    to: str = "xmi"
    pack: str | None = None
    """gzip, zip or tar."""
    workers: int | None = None
    scheduler: str | None = None
    timeout: float = 600
    """The time limit for one document, in seconds."""
    force: bool = False
    progress: ProgressCallback | None = None
    layer: str | None = None
    fields: Sequence[str] = ()
    with_sentence: bool = False
    tagset: Sequence[str] = ()

    @property
    def write_options(self) -> WriteOptions:
        return WriteOptions(self.layer, tuple(self.fields), self.with_sentence, tuple(self.tagset))


def run_corpus(
    pipeline: Pipeline,
    inputs: PathLike | Iterable[PathLike],
    output: PathLike | None,
    **options: Any,
) -> RunRecord:
    """Annotates the inputs and writes them to `output`, or prints them. Returns the run record.

    The options are the fields of `RunOptions`, and the arguments of `read_options`.
    """
    running, reading = _split_options(pipeline, options)
    serializer = Serializer(running.to, running.write_options)
    format = serializer.format
    reading = dataclasses.replace(reading, whole=(format.name,))
    folder = as_path_list(output)[0] if output else None
    if not format.join:
        return _CorpusRun(pipeline, inputs, serializer, folder, running, reading).run()

    # A table is made in two steps, so that it can resume: its rows go to shards, which are joined.
    if running.pack:
        raise CaslineError(f"--to {format.name} writes one table. Drop --pack.")
    with TableOutput(format, running.layer, folder, running.force) as table:
        sharded = dataclasses.replace(running, pack="tar", force=True)
        run = _CorpusRun(pipeline, inputs, serializer, table.parts_folder, sharded, reading)
        assert run.job.output
        table.prepare(run.scanner, run.job.output.fingerprint)
        record = run.run()
        if run.planner and (record.written or record.unchanged):
            table.write(run.planner.shard_names)
    return record


def map_corpus(
    pipeline: Pipeline, inputs: PathLike | Iterable[PathLike], consumer: CasConsumer, **options: Any
) -> tuple[Iterator[Any], RunRecord]:
    """Returns a lazy iterator over the consumer's value for each document, and the run record.

    An `IncrementalConsumer`'s values come as `CheckedValue`s.
    The record grows as the values are taken. The options are those of `run_corpus`.
    """
    run = _CorpusRun(pipeline, inputs, consumer, None, *_split_options(pipeline, options))
    return run.values(), run.record


def _split_options(pipeline: Pipeline, options: dict[str, Any]) -> tuple[RunOptions, ReadOptions]:
    """Divides keyword options into those for running and those for reading."""
    names = {field.name for field in dataclasses.fields(RunOptions)}
    running = RunOptions(**{key: options.pop(key) for key in names & options.keys()})
    reading = read_options(**options)
    if pipeline.types:
        reading = dataclasses.replace(reading, maps=(pipeline.types, *reading.maps))
    return running, reading


def _check_output(output: str | None, pack: str | None, is_table: bool) -> None:
    """Raises an error if `--pack` is unusable, or if `-o` looks like a file instead of a folder."""
    packings = ("gzip", *SHARD_FORMATS)
    if pack not in (None, *packings):
        raise CaslineError(f"--pack {pack}: {suggest(pack, packings)}")
    if not output:
        if pack:
            raise CaslineError("--pack needs a folder to write to. Name one with -o.")
        return
    if ARCHIVE_SUFFIX.search(output):
        raise CaslineError(f"-o names a folder, not {output}. For archives, add --pack zip.")
    has_format_suffix = formats.suffix_of(output) and formats.format_of_name(output)
    if has_format_suffix and not is_table and not Path(output).is_dir():
        raise CaslineError(f"-o names a folder, not {output}. For a format, use --to.")


def _recorded_options(options: RunOptions, reading: ReadOptions, writes: bool) -> dict[str, Any]:
    """Returns the options that affect the outputs, for the run record and the fingerprint."""
    settings = {"to": options.to if writes else None, "pack": options.pack}
    settings |= {name: getattr(reading, name) for name in _RECORDED_READ_OPTIONS}
    profile = reading.profile and reading.profile.model_dump()
    optional = vars(options.write_options) | {"profile": profile}
    return settings | {name: value for name, value in optional.items() if value}


def _fingerprint(pipeline: Pipeline, record: RunRecord, reading: ReadOptions) -> str:
    """Returns a checksum of all that a run's outputs depend on, but their inputs."""
    setup = (pipeline.fingerprint(), record.versions["casline"], record.settings)
    type_system = reading.type_system.checksum if reading.type_system else ""
    type_maps = [type_map.model_dump_json(exclude={"declared"}) for type_map in reading.maps]
    return checksum([repr((setup, type_system, type_maps)).encode()])


class _CorpusRun:
    def __init__(
        self,
        pipeline: Pipeline,
        inputs: PathLike | Iterable[PathLike],
        consumer: CasConsumer,
        output: str | None,
        options: RunOptions,
        reading: ReadOptions,
    ) -> None:
        serializer = consumer if isinstance(consumer, Serializer) else None
        self.format = serializer.format if serializer else None
        _check_output(output, options.pack, is_table=bool(self.format and self.format.join))
        self.options = options
        kept_in = consumer.folder if isinstance(consumer, IncrementalConsumer) else None
        self.scanner = InputScanner(as_path_list(inputs), reading, output or kept_in)
        settings = pipeline.settings() | _recorded_options(options, reading, bool(serializer))
        self.record = RunRecord(settings=settings)
        self.job = Job(pipeline, reading, consumer, options.timeout)
        if kept_in:
            self.job.fingerprint = _fingerprint(pipeline, self.record, reading)
        self.folder = OutputFolder(output) if output else None
        if self.folder and serializer:
            self.job.output = OutputSettings(
                self.folder.url,
                serializer,
                options.pack,
                options.force,
                fingerprint=_fingerprint(pipeline, self.record, reading),
                layers=sorted(pipeline.provides),
            )
        self.planner: OutputPlanner | None = None
        self.notes = NoteCollector()
        self.declarations: set[str] = set()
        self.progress_bytes = 0.0

    def run(self) -> RunRecord:
        """Does the run and returns its record. Without an output folder, it prints the outputs."""
        for data in self.values():
            sys.stdout.buffer.write(data)
        return self.record

    def values(self) -> Iterator[Any]:
        """Does the run. Without an output folder, it yields the consumer's values in order."""
        started, folder = time.monotonic(), self.folder
        with folder.locked() if folder else contextlib.nullcontext():
            if folder and self.job.output:
                self.planner = OutputPlanner(self.job.output, folder, self.scanner, self._add_note)
            try:
                with contextlib.closing(self._execute(self._tasks())) as results:
                    for result in results:
                        self.record.seconds = time.monotonic() - started
                        self._add_result(result)
                        yield from result.values
                if self.planner:
                    has_output = bool(self.record.written or self.record.unchanged)
                    self.planner.remove_stale_outputs(has_output)
                self._note_declarations()
                self.record.finished = True
            except sqlite3.OperationalError as error:
                raise OutputError(
                    f"cannot write a temporary file: {error}. Free some space."
                ) from None
            finally:
                self.record.seconds = round(time.monotonic() - started, 3)
                self._finish()

    def _tasks(self) -> Iterator[Task]:
        if self.planner:
            return self.planner.tasks()
        return map(Task, batches((item, item.batch_size) for item in self.scanner))

    def _execute(self, tasks: Iterator[Task]) -> Generator[TaskResult, None, None]:
        """Yields each task's result in order, from a cluster, local workers or this process."""
        if self.options.scheduler:
            require("distributed", "dask")
            from .cluster import run_on_cluster

            yield from run_on_cluster(self.job, tasks, self.options.scheduler)
            return
        workers = self.options.workers or usable_cores()
        first_tasks = list(itertools.islice(tasks, max(workers, _TINY_JOB_TASKS + 1)))
        tasks = itertools.chain(first_tasks, tasks)
        if self._needs_no_worker(first_tasks):
            for task in tasks:
                yield run_task(self.job, task)
        else:
            yield from run_in_workers(self.job, tasks, min(workers, len(first_tasks)) or 1)

    def _needs_no_worker(self, first_tasks: list[Task]) -> bool:
        """Returns whether the job is tiny, and safe to run without a watched worker process."""
        items = [item for task in first_tasks for item in task.items]
        size = sum(item.size for item in items)
        is_tiny = len(first_tasks) <= _TINY_JOB_TASKS and size < _TINY_JOB_BYTES
        # Only our own annotators, on input of a known size, are trusted not to hang or crash.
        is_size_known = not any(_COMPRESSED.search(item.place) for item in items)
        return self.job.pipeline.is_built_in and is_tiny and is_size_known

    def _add_result(self, result: TaskResult) -> None:
        """Adds a task's counts, notes and failures to the record, and reports progress."""
        record = self.record
        record.written += result.written
        record.unchanged += result.unchanged
        record.tokens += result.tokens
        for language, count in result.languages.items():
            record.languages[language] = record.languages.get(language, 0) + count
        for place, reason in result.skipped:
            self.scanner.skip(place, reason)
        for place, note in result.notes:
            self._add_note(place, note)
        for place, omitted in result.omitted:
            self.notes.add_omitted(place, omitted)
        for place, error in result.failures:
            record.failures.append({"input": place, "error": error})
        self.declarations |= result.declarations
        if self.planner:
            self.planner.add_result(result)
        self.progress_bytes += result.progress_bytes
        if self.options.progress:
            self.options.progress(record, self.progress_bytes, self.scanner.total_bytes)

    def _add_note(self, place: str, note: str) -> None:
        """Collects a note on a file for the log, and counts it in the record."""
        self.notes.add(place, note)
        counts = self.record.notes
        if note not in counts and len(counts) >= _MAX_DISTINCT_NOTES:
            note = "other notes"
        counts[note] = counts.get(note, 0) + 1

    def _note_declarations(self) -> None:
        """Notes what another program must be told to read all the folder's files as one corpus."""
        if self.format is None or self.format.merge_declarations is None:
            return
        if self.planner:
            self.planner.add_stored_declarations(self.declarations)
        for note in self.format.merge_declarations(self.declarations):
            self._add_note(self.folder.display_name if self.folder else "output", note)

    def _finish(self) -> None:
        """Writes the type system and the record, and logs the notes, even after an error."""
        record = self.record
        record.skipped = self.scanner.skipped
        record.omitted = dict(self.notes.omitted)
        try:
            if self.planner and self.folder and self.job.output:
                self.planner.write_type_system()
                if self.job.output.is_anonymous:  # these name documents, and may quote them
                    record = dataclasses.replace(record, failures=[], notes={})
                self.folder.write_state("run.json", record.to_json(self.scanner.roots))
        except OutputError:
            if record.finished:  # after a failure, a second one would only hide the first
                raise
        finally:
            if self.planner:
                self.planner.close()
            self.notes.log()
