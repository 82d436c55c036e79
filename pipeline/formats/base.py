"""What a format is."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..cas.output import Output
from ..data.document import Document
from ..files.decoding import decode
from ..typesystem.maps import TypeMap
from ..typesystem.types import TypeSystem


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
    tagged: bool = False
    """Whether the files should hold tags, so that a `.txt` is not plain text."""


@dataclass
class Input:
    data: bytes
    name: str
    options: ReadOptions = field(default_factory=ReadOptions)
    declared: TypeSystem | None = None

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.options.encoding)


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
    looks_like: Callable[[list[str]], bool] | None = None
    """Recognizes a tagged corpus by its first lines."""


def note_losses(document: Document, format: str, held: Collection[str]) -> None:
    """Names all that the document has beyond the layers, features and types that are `held`."""
    parts = [*document.layers, *document.tokens.features]
    if document.source:
        parts += [*document.source.unlifted_types(), *document.source.unlifted_features()]
        parts += ["other views"] if len(document.views) > 1 else []
    parts += ["metadata"] if document.metadata else []
    if lost := [part for part in dict.fromkeys(parts) if part not in held and part != "zone"]:
        document.notes.append(f"{format} cannot hold: {', '.join(lost)}")


def each(write: Callable[[Document], str]) -> Callable[[Sequence[Document]], list[Output]]:
    """A batch writer, from one that writes a document as text."""
    return lambda documents: [Output([write(d).encode(errors="replace")]) for d in documents]
