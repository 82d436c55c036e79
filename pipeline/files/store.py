"""The output store, which alone decides what may be overwritten.

Without `--force`, a file may replace only casline's own unedited output of the same kind, made from
the same input, and with no layer that the new file lacks. An input is never replaced.
"""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..errors import CaslineError
from .folder import OutputFolder, StagedFile
from .journal import JournalEntry, checksum

_FORCE_ADVICE = "Move it, or overwrite it with --force (in Python, force=True)."


@dataclass
class Destination:
    """What is at an output's name before it is written."""

    checksum: str | None
    """The checksum of the file that is there; None if there is none."""
    history: Sequence[JournalEntry]
    """The journal's entries for that name."""

    @property
    def matching_entries(self) -> list[JournalEntry]:
        """The entries of the file that is there; none if it is edited or someone else's."""
        return [entry for entry in self.history if entry.checksum == self.checksum]


class OutputStore:
    """Checks each write to an output folder against the folder's journal, and records it there."""

    def __init__(
        self, folder: OutputFolder, force: bool = False, input_names: Collection[str] = ()
    ) -> None:
        """`input_names` are the input files and folders that lie inside the output folder."""
        self.folder = folder
        self.force = force
        self._input_names = input_names

    def destination(self, name: str, history: Sequence[JournalEntry]) -> Destination:
        """Returns the present state of the output `name`, given its entries in the journal."""
        with self.folder.reporting_errors():
            return Destination(self.folder.checksum_of(name), history)

    def is_input(self, name: str) -> bool:
        """Returns whether an output name is an input of the run, or lies in an input folder."""
        if not self._input_names:
            return False
        path = PurePosixPath(name)
        return any(str(place) in self._input_names for place in (path, *path.parents))

    def up_to_date_entry(self, destination: Destination, fingerprint: str) -> JournalEntry | None:
        """Returns the entry of an existing output of the same input and settings, or else None.

        That output need not be made again. One that was edited since counts too, unless `force`.
        """
        is_edited = destination.checksum is not None and not destination.matching_entries
        keeps_edits = is_edited and not self.force
        entries = destination.history if keeps_edits else destination.matching_entries
        return next((entry for entry in entries if entry.fingerprint == fingerprint), None)

    def refusal_reason(self, destination: Destination, new: JournalEntry) -> str | None:
        """Returns why only `force` lets the new file replace the existing one; None if it may."""
        if destination.checksum in (None, new.checksum):
            return None
        reasons = [_mismatch(new, old) for old in destination.matching_entries]
        if reasons:
            return None if None in reasons else reasons[0]
        if destination.history:
            return "was edited since it was written"
        return "was not written by casline"

    def check(self, destination: Destination, new: JournalEntry, display_name: str = "") -> None:
        """Raises an error unless the new file may be written at its destination."""
        if not self.force and (reason := self.refusal_reason(destination, new)):
            path = display_name or posixpath.join(self.folder.display_name, new.name)
            raise CaslineError(f"{path} exists and {reason}. {_FORCE_ADVICE}")

    def replace(self, destination: Destination, new: JournalEntry, staged: StagedFile) -> None:
        """Records a checked file on its own page of the journal, and then gives it its name."""
        # The old file stays recorded too, since the process may be killed before the renaming.
        old = [entry._replace(documents=()) for entry in destination.matching_entries[:1]]
        self.folder.write_journal([*old, new], _page_name(new.name))
        self.folder.publish(staged, new.name)


def _page_name(file_name: str) -> str:
    """Returns the name of the journal page for a file that has a page to itself."""
    return checksum([os.fsencode(file_name)])


def _mismatch(new: JournalEntry, old: JournalEntry) -> str | None:
    """Returns why `new` is not a newer version of `old`, as part of a message; None if it is."""
    if old.kind and old.kind != new.kind:
        return f"holds {old.kind}"
    has_same_input = new.origin == old.origin or (
        new.input_checksum
        and (new.input_checksum == old.input_checksum or _has_same_documents(new, old))
    )
    is_made_from_old = new.input_checksum == old.checksum
    if not has_same_input and not is_made_from_old:
        return "was made from another input"
    if new.origin and (lost_layers := sorted(set(old.layers) - set(new.layers))):
        return f"has annotations that this command does not give ({', '.join(lost_layers)})"
    return None


def _has_same_documents(new: JournalEntry, old: JournalEntry) -> bool:
    """Returns whether both list the same inputs. Unlike `origin`, this survives moving them."""
    new_sources = [(source.url, source.name) for source in new.documents]
    old_sources = [(source.url, source.name) for source in old.documents]
    return bool(new_sources) and new_sources == old_sources


class GuardedFile:
    """One local file, such as a report or a model, that is written through the output store."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        kind: str,
        force: bool = False,
        made_from: str = "",
        kind_in: Callable[[Path], str | None] | None = None,
    ) -> None:
        """`kind` says what the file holds, and `made_from` is the checksum of its input.

        `kind_in` reads the kind from an existing file, for a format that so needs no journal.
        """
        self._display_name = os.fspath(path)
        self.path = Path(path).resolve()
        self.folder = OutputFolder(str(self.path.parent))
        self.folder.staging = self.path.parent
        self._store = OutputStore(self.folder, force)
        self._kind_in = kind_in
        self._entry = JournalEntry(self.path.name, "", input_checksum=made_from, kind=kind)

    def check(self, inputs: Iterable[str] = ()) -> "GuardedFile":
        """Returns this file, or raises if it is one of the inputs or may not be overwritten.

        Call it before the work, so that none is wasted.
        """
        input_paths = [Path(name).resolve() for name in inputs]
        is_in_input_folder = any(map(self.path.is_relative_to, input_paths))
        if self.path in input_paths or (is_in_input_folder and self.needs_force()):
            raise CaslineError(f"{self._display_name} is an input too. Name another output.")
        self._checked_destination(self._entry)
        return self

    def needs_force(self) -> bool:
        """Returns whether a file is in the way that only `force` would overwrite."""
        return self._store.refusal_reason(self._destination(), self._entry) is not None

    def write(self, data: bytes) -> None:
        with self.open() as staged:
            staged.write(data)

    @contextmanager
    def open(self, type_systems: str = "") -> Iterator[StagedFile]:
        """Yields a stream that replaces the file after the block, if the output store allows it."""
        name = self.path.name
        with self.folder.reporting_errors():
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as cleanup:
            with self.folder.stage_stream(name) as staged:
                cleanup.callback(staged.discard)
                yield staged
            entry = self._entry._replace(checksum=staged.checksum, type_systems=type_systems)
            destination = self._checked_destination(entry)
            if self._kind_in:
                self.folder.publish(staged, name)
            else:
                self._store.replace(destination, entry, staged)

    def _checked_destination(self, entry: JournalEntry) -> Destination:
        """Returns what is at the path now, and raises if the entry's file may not replace it."""
        if self.path.exists() and not self.path.is_file():
            raise CaslineError(f"{self._display_name} is a folder or a device. Name a file.")
        destination = self._destination()
        self._store.check(destination, entry, self._display_name)
        return destination

    def _destination(self) -> Destination:
        name = self.path.name
        existing = self.folder.checksum_of(name)
        if existing is None:
            return Destination(None, [])
        if self._kind_in:
            kind = self._kind_in(self.path)
            history = [] if kind is None else [JournalEntry(name, existing, kind=kind)]
            return Destination(existing, history)
        _, history = self.folder.read_page(_page_name(name))
        # The file's own page spares a loop of writes from reading the whole journal each time.
        if all(entry.checksum != existing for entry in history):
            history = [entry for entry in self.folder.entries() if entry.name == name]
        return Destination(existing, history)
