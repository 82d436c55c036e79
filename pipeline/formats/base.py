"""What a format is. A package registers its own in the entry point group `casline.formats`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import IO, NamedTuple

from ..cas.output import Output
from ..data.document import Document
from ..files.decoding import decode, lines
from ..typesystem.maps import TypeMap
from ..typesystem.types import TypeSystem

_START_CHARACTERS, _START_LINES = 30_000, 300


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str | None = None
    view: str | None = None
    maps: tuple[TypeMap, ...] = ()
    """Type maps to try before the built-in ones."""
    type_system: TypeSystem | None = None
    columns: tuple[str, ...] = ()
    text_field: str | None = None
    id_field: str | None = None
    users: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    """With `users`: which versions of an INCEpTION export's documents to read."""
    tagged: bool = False
    """Whether the files should hold tags, so that none is plain text."""

    @property
    def is_filtered(self) -> bool:
        return bool(self.users or self.states)


@dataclass
class Input:
    data: bytes
    name: str
    options: ReadOptions = field(default_factory=ReadOptions)
    declared: TypeSystem | None = None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        text, notes = decode(self.data, self.options.encoding)
        self.notes += notes
        return text

    @cached_property
    def first_lines(self) -> list[str]:
        found = lines(self.text[:_START_CHARACTERS])
        if len(self.text) > _START_CHARACTERS and found[1:]:
            found.pop()  # which was cut
        return found[:_START_LINES]


class TextRow(NamedTuple):
    """One of the texts in a file that holds many."""

    line: int
    text: str = ""
    id: str | None = None
    metadata: dict[str, str] | None = None
    error: str | None = None
    notes: Sequence[str] = ()


class Likeness(IntEnum):
    """How sure a format is that some bytes are its own."""

    NONE = 0
    POSSIBLE = 1
    """Enough where the file is known to hold tags."""
    PLAIN = 2
    CERTAIN = 3


@dataclass(frozen=True)
class Format:
    name: str
    description: str
    suffixes: tuple[str, ...]
    """The first is given to outputs."""
    read: Callable[[Input], Document] | None = None
    write: Callable[[Sequence[Document]], list[Output]] | None = None
    holds: Collection[str] | None = None
    """The layers and token features that it can write; None for all."""
    recognize: Callable[[Input], Likeness] = lambda _: Likeness.NONE
    trusts_suffix: bool = True
    """False if people give its suffixes to files of other formats too."""
    split: Callable[[IO[bytes], ReadOptions], Iterator[TextRow]] | None = None
    """In place of `read`, for a file of many texts that may be too large to hold."""
    aliases: tuple[str, ...] = ()

    @property
    def is_readable(self) -> bool:
        return bool(self.read or self.split)

    @property
    def kind(self) -> str:
        """For the guard, which lets no format replace another."""
        return f"documents as {self.name}"


def losses(document: Document, format: str, held: Collection[str]) -> list[str]:
    """A note on all that the user brought or asked for, beyond what is `held`."""
    parts = [*document.layers, *document.tokens.features]
    if document.source:
        parts += [*document.source.unlifted_types(), *document.source.unlifted_features()]
        parts += ["other views"] if len(document.views) > 1 else []
    parts += ["metadata"] if document.metadata else []
    unmissed = {*held, *document.incidental, "zone"}
    lost = [part for part in dict.fromkeys(parts) if part not in unmissed]
    return [f"{format} cannot hold: {', '.join(lost)}"] if lost else []


def each(write: Callable[[Document], Output]) -> Callable[[Sequence[Document]], list[Output]]:
    """A batch writer, from one that writes one document."""
    return lambda documents: list(map(write, documents))


def as_output(text: str, notes: Sequence[str] = ()) -> Output:
    return Output([text.encode(errors="replace")], notes=list(notes))
