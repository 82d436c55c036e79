"""The coordinator's side of an output folder: it names the outputs, and tidies up after them."""

import posixpath
from collections.abc import Callable, Iterable, Iterator

from .. import formats
from ..batch import batches
from ..files.folder import STATE_FOLDER, OutputFolder
from ..files.journal import JournalEntry, checksum
from ..files.store import OutputStore
from ..inputs.items import InputItem
from ..inputs.scan import InputScanner
from ..typesystem.descriptors import parse_type_system
from ..typesystem.types import TypeSystem
from .job import OutputSettings, Task, TaskResult
from .ledger import Ledger
from .origins import Origins
from .stale import StaleOutputs
from .tables import remove_unused_parts

SHARD_FORMATS = ("zip", "tar")
SHARD_DOCUMENTS = 5_000
SHARD_BYTES = 2_000_000
"""The bytes of input that fill a shard. Their XMI is some sixty times as large."""
TYPE_SYSTEM = "TypeSystem.xml"
TYPE_SYSTEM_KIND = "a type system"


class OutputPlanner:
    """Makes the tasks of a run that writes to a folder, and keeps that folder consistent."""

    def __init__(
        self,
        settings: OutputSettings,
        folder: OutputFolder,
        scanner: InputScanner,
        add_note: Callable[[str, str], None],
    ) -> None:
        """Reads the journal of the folder, which must be locked."""
        self._settings, self._scanner, self._add_note = settings, scanner, add_note
        self._folder = folder
        self._store = OutputStore(folder, settings.force, scanner.inputs_in_output_folder())
        suffix = settings.format.suffixes[0]
        self._suffix = f"{suffix}.gz" if settings.pack == "gzip" else suffix
        # An input's own suffix is not repeated, and a.xml becomes a.tei.xml.
        replaced = (suffix, formats.suffix_of(f"a{suffix}"), settings.format.companion)
        self._replaced_suffixes = list(filter(None, replaced))
        self.shard_names: list[str] = []
        self._origins: Origins | None = None
        self._stale: StaleOutputs | None = None
        if settings.is_table:  # `TableOutput` keeps track of its parts' inputs
            self._ledger = Ledger(folder.entries())
        else:
            self._origins = origins = Origins(folder, scanner)
            self._ledger = Ledger(origins.entries())
            self._stale = StaleOutputs(settings, folder, self._ledger, scanner, origins.identity)
            remove_unused_parts(folder)
        self._type_system = _TypeSystemFile(self._store, self._ledger)
        if settings.format.name == "xmi":
            self._type_system.check()

    def tasks(self) -> Iterator[Task]:
        """Yields the inputs as tasks, with their outputs' names and those names' history."""
        is_sharded = self._settings.pack in SHARD_FORMATS
        sized = ((item, item.size if is_sharded else item.batch_size) for item in self._scanner)
        groups = batches(sized, SHARD_BYTES, SHARD_DOCUMENTS) if is_sharded else batches(sized)
        for items in groups:
            task = Task(
                items, self._output_names(items), has_earlier_outputs=self._ledger.has_history
            )
            if self._origins:
                urls = {item.url for item in items}
                task.journal_keys = {url: self._origins.key_of(url) for url in urls}
            if is_sharded:
                self._plan_shard(task)
            else:
                self._plan_files(task)
            yield task

    def _plan_files(self, task: Task) -> None:
        """Gives a task its files' history, and moves other documents' outputs out of their way."""
        for item, output_name in zip(task.items, task.output_names):
            for name in self._settings.file_names(output_name):
                history = self._ledger.history(name)
                if self._store.is_input(name):
                    _refuse_to_replace_input(name, [item])
                elif history and self._stale:
                    history = self._stale.free_name(name, item, history)
                if history:
                    task.history[name] = history

    def _plan_shard(self, task: Task) -> None:
        """Gives a task the name of the next shard, and that name's history."""
        title = "rows" if self._settings.is_table else self._scanner.title
        stem = f"{title}-{len(self.shard_names):05}.{self._settings.pack}"
        task.shard = name = self._ledger.claim_name(stem, "")
        task.shard_origin = self._origins.identity if self._origins else "table"
        task.history[name] = self._ledger.history(name)
        self.shard_names.append(name)
        if self._store.is_input(name):
            _refuse_to_replace_input(name, task.items)

    def _output_names(self, items: list[InputItem]) -> list[str]:
        if self._settings.is_anonymous:
            return [str(index) for index in range(len(items))]
        return [self._output_name(item) for item in items]

    def _output_name(self, item: InputItem) -> str:
        """Returns the item's name with the output format's suffix, made unique within this run."""
        old_suffix = next(filter(item.name.lower().endswith, self._replaced_suffixes), "")
        stem, suffix = item.name[: len(item.name) - len(old_suffix)], self._suffix
        name = self._ledger.claim_name(stem, suffix)
        if name != stem + suffix and not item.error:
            self._add_note(item.place, "another output has its name, so it got a number after '~'")
        return name

    def add_result(self, result: TaskResult) -> None:
        """Remembers which inputs a task has done, and which type systems its outputs need."""
        self._ledger.add_inputs(result.done_sources, is_done=True)
        self._ledger.add_inputs(result.failed_sources, is_done=False)
        if self._stale:
            self._stale.backed_up += result.backed_up_shards
        is_first = not self._type_system.needed
        self._type_system.needed = result.type_systems | self._type_system.needed
        if is_first:  # so that the outputs of a long run can be opened while it goes on
            self._type_system.write()

    def remove_stale_outputs(self, has_output: bool) -> None:
        """Removes or backs up the earlier outputs that this run has outdated, with notes."""
        if self._stale:
            for name, note in self._stale.clean_up(has_output):
                self._add_note(posixpath.join(self._folder.display_name, name), note)

    def add_stored_declarations(self, declarations: set[str]) -> None:
        """Adds the `Output.declaration`s of all the folder's files of this format to the set."""
        for entry in self._folder.entries():
            is_new = not declarations.issuperset(entry.declarations)
            is_same_format = entry.kind == self._settings.format.kind
            if is_new and is_same_format and self._folder.is_unedited(entry):
                declarations.update(entry.declarations)

    def write_type_system(self) -> None:
        """Brings the folder's `TypeSystem.xml` up to date, with notes on conflicting types."""
        for place, note in self._type_system.write():
            self._add_note(place, note)

    def close(self) -> None:
        self._ledger.close()


def _refuse_to_replace_input(name: str, items: Iterable[InputItem]) -> None:
    """Marks the items as failed, since their output file `name` is an input of the run."""
    for item in items:
        item.error = f"its output would replace the input {name}. Choose another -o."


class _TypeSystemFile:
    """The `TypeSystem.xml` of an output folder, which declares the types of every file in it."""

    def __init__(self, store: OutputStore, ledger: Ledger) -> None:
        self._store, self._ledger = store, ledger
        self._history = ledger.history(TYPE_SYSTEM)
        self.needed: dict[str, str] = {}
        """The checksum of each stored type system that this run needs, and an input that does."""

    def check(self) -> None:
        """Raises an error if the folder has a `TypeSystem.xml` that may not be overwritten."""
        destination = self._store.destination(TYPE_SYSTEM, self._history)
        self._store.check(destination, JournalEntry(TYPE_SYSTEM, "", kind=TYPE_SYSTEM_KIND))

    def write(self) -> list[tuple[str, str]]:
        """Writes the merged types of all outputs. Returns an input and a note for each conflict."""
        if not self.needed:
            return []
        folder = self._store.folder
        merged, notes = TypeSystem(), []
        # Sorted, so that the result does not depend on the order of runs or tasks.
        for name in sorted({*self.needed, *self._needed_by_other_files()}):
            path = f"{STATE_FOLDER}/types/{name}.xml"
            with folder.reporting_errors():
                conflicts = merged.merge(parse_type_system(folder.read(path)))
            for conflict in conflicts:
                note = f"type conflict with another input: {conflict}; its own types are in {path}"
                notes.append((self.needed.get(name, "an earlier run"), note))
        data = merged.without_inherited_guesses().xml
        entry = JournalEntry(TYPE_SYSTEM, checksum([data]), kind=TYPE_SYSTEM_KIND)
        if all(old.checksum != entry.checksum for old in self._history):
            folder.write_journal([entry])
            self._history.append(entry)
        if folder.checksum_of(TYPE_SYSTEM) != entry.checksum:
            folder.publish(folder.stage(TYPE_SYSTEM, data), TYPE_SYSTEM)
        return notes

    def _needed_by_other_files(self) -> Iterator[str]:
        """Yields the checksums of the type systems of the files that this run does not write."""
        for history in self._ledger.other_files():
            for entry in history:
                yield from entry.type_systems.split()
