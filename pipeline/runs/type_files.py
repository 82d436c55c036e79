"""The `TypeSystem.xml` of an output folder, which declares the types of every file in it."""

import posixpath
from collections.abc import Iterator

from ..errors import CaslineError
from ..files.folder import STATE, OutputFolder
from ..files.guard import FORCE, objection
from ..files.journal import Entry, checksum
from ..typesystem.types import TypeSystem
from ..typesystem.xml_form import parse_type_system
from .ledger import Ledger

TYPE_SYSTEM = "TypeSystem.xml"
KIND = "a type system"


def keep_types(folder: OutputFolder, types: TypeSystem | None, stored: set[str]) -> list[str]:
    """Stores what one output needs, for any later run to merge. Returns the pieces' checksums."""
    pieces = [piece for piece in types.pieces() if piece.types] if types else []
    for piece in pieces:
        if piece.checksum not in stored:
            folder.put_state(f"types/{piece.checksum}.xml", piece.xml)
            stored.add(piece.checksum)
    return [piece.checksum for piece in pieces]


class TypeFile:
    def __init__(self, folder: OutputFolder, ledger: Ledger) -> None:
        self.folder, self.ledger = folder, ledger
        self.history = ledger.history(TYPE_SYSTEM)
        self.needed: dict[str, str] = {}
        """The checksum of each piece that this run needs, and an input that needs it."""

    def check(self) -> None:
        found = self.folder.checksum_of(TYPE_SYSTEM)
        if reason := objection(Entry(TYPE_SYSTEM, "", kind=KIND), found, self.history):
            path = posixpath.join(self.folder.typed, TYPE_SYSTEM)
            raise CaslineError(f"{path} exists and {reason}. {FORCE}")

    def write(self) -> list[tuple[str, str]]:
        """Merges in an order that no run's history can change. Returns notes on conflicts."""
        if not self.needed:
            return []
        merged, notes = TypeSystem(), []
        for name in sorted({*self.needed, *self._needed_by_other_files()}):
            path = f"{STATE}/types/{name}.xml"
            with self.folder.writing():
                conflicts = merged.merge(parse_type_system(self.folder.read(path)))
            for conflict in conflicts:
                note = f"type conflict with another input: {conflict}; its own types are in {path}"
                notes.append((self.needed.get(name, "an earlier run"), note))
        data = merged.without_inherited_guesses().xml
        entry = Entry(TYPE_SYSTEM, checksum([data]), kind=KIND)
        if all(old.checksum != entry.checksum for old in self.history):
            self.folder.record([entry])
            self.history.append(entry)
        if self.folder.checksum_of(TYPE_SYSTEM) != entry.checksum:
            self.folder.publish(self.folder.stage(TYPE_SYSTEM, data), TYPE_SYSTEM)
        return notes

    def _needed_by_other_files(self) -> Iterator[str]:
        for history in self.ledger.other_files():
            for entry in history:
                yield from entry.types.split()
