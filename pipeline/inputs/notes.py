"""Collects the notes on many documents, so that each is reported once for all of them."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ..data.document import Document
from ..wording import counted, listed

_MAX_LINES, _PLACES_NAMED = 30, 3
_NUMBER = re.compile(r"U\+[0-9A-F]+|\b0x[0-9A-Fa-f]+|(?<![\w-])\d+(,\d{3})*\b")
"""A count, offset or code point. The digits in a name such as `windows-1252` are none."""


@dataclass
class _NoteGroup:
    """Notes that differ in their numbers at most."""

    first_note: str
    places: list[str] = field(default_factory=list)
    count: int = 0
    is_uniform: bool = True

    def line(self) -> str:
        """Returns the group's line in the log: its first places, and the note."""
        if not self.is_uniform:
            return f"{self.places[0]}: {self.first_note} (and {self.count - 1:,} more like it)"
        return f"{listed(self.places, self.count)}: {self.first_note}"


class NoteCollector:
    """The notes of one command, and the sum of the words that its readers left out."""

    def __init__(self) -> None:
        self.omitted: Counter[str] = Counter()
        """The number of words that were left out, by kind."""
        self._omitting_documents = 0
        self._first_omitting_place = ""
        self._groups: dict[str, _NoteGroup] = {}
        self._overflow = 0

    def add(self, place: str, note: str) -> None:
        """Adds a note on the file or document that messages call `place`."""
        key = _NUMBER.sub("0", note)
        if key not in self._groups and len(self._groups) >= _MAX_LINES:
            self._overflow += 1
            return
        group = self._groups.setdefault(key, _NoteGroup(note))
        if place in group.places and note == group.first_note:
            return
        group.count += 1
        group.is_uniform &= note == group.first_note
        if len(group.places) < _PLACES_NAMED:
            group.places.append(place)

    def add_omitted(self, place: str, omitted: Mapping[str, int]) -> None:
        """Adds the numbers of words, by kind, that a reader left out of one document."""
        if any(omitted.values()):
            self.omitted += Counter(omitted)
            self._omitting_documents += 1
            self._first_omitting_place = self._first_omitting_place or place

    def log(self) -> None:
        """Logs a warning for each distinct note, and one for all that was left out."""
        lines = [group.line() for group in self._groups.values()]
        if self._overflow:
            lines.append(f"and {counted(self._overflow, 'other note')}")
        if self._omitting_documents == 1:
            lines.append(f"{self._first_omitting_place}: {omission_note(self.omitted)}")
        elif self._omitting_documents:
            lines.append(omission_note(self.omitted, self._omitting_documents))
        for line in lines:
            logging.getLogger("casline").warning(line)


def log_notes(documents: Iterable[tuple[str, Document]]) -> None:
    """Logs the notes and omissions of documents that were just read, each given with its place."""
    notes = NoteCollector()
    for place, document in documents:
        for note in document.notes:
            notes.add(place, note)
        notes.add_omitted(place, document.omitted)
    notes.log()


def omission_note(omitted: Counter[str], documents: int = 1) -> str:
    """Returns a line such as `left out 12 words in 2 documents: navigation (9), footers (3)`."""
    ranked = sorted((+omitted).items(), key=lambda pair: (-pair[1], pair[0]))
    kinds = ", ".join(f"{kind} ({words:,})" for kind, words in ranked)
    where = f" in {documents:,} documents" if documents > 1 else ""
    return f"left out {counted(omitted.total(), 'word')}{where}: {kinds}"
