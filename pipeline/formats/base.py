"""The `Format` contract. A package registers formats in the entry point group `casline.formats`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, cached_property
from importlib import import_module
from typing import IO, Any, NamedTuple

from ..cas.output import Output
from ..data.document import Document
from ..data.layer import Layer
from ..data.roles import ROLES, is_feature_of, is_shown
from ..data.table import TYPE
from ..errors import CaslineError, suggest
from ..files.decoding import decode_as, detect_encoding, encoding_warnings, lines
from ..typesystem.maps import TypeMap
from ..typesystem.types import TypeSystem

_START_CHARACTERS, _START_LINES = 30_000, 300


@dataclass(frozen=True)
class ReadOptions:
    """The user's options for reading input files."""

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
    profile: Any = None
    """A markup profile that overrides the one chosen by the root element."""
    whole: Collection[str] = ()
    """The formats whose files of several documents are read as one."""

    @property
    def is_filtered(self) -> bool:
        """Whether only some users' or states' versions of an INCEpTION export are to be read."""
        return bool(self.users or self.states)


@dataclass(frozen=True)
class WriteOptions:
    """The user's options for output formats: --layer, --fields and the like."""

    layer: str | None = None
    fields: tuple[str, ...] = ()
    with_sentence: bool = False
    tagset: tuple[str, ...] = ()


@dataclass
class Input:
    """The bytes and name of one input file, with the options for reading it."""

    data: bytes
    name: str
    options: ReadOptions = field(default_factory=ReadOptions)
    declared: TypeSystem | None = None
    notes: list[str] = field(default_factory=list)
    companion: bytes | None = None
    """The second file of a format that has two, such as brat's `.txt`."""

    @cached_property
    def encoding(self) -> str:
        """The encoding that a byte order mark or the user gives, or else the detected one."""
        return detect_encoding(self.data, self.options.encoding)

    @cached_property
    def text(self) -> str:
        """The decoded content. Decoding adds any warnings to `notes`."""
        text, notes = decode_as(self.data, self.encoding)
        self.notes += encoding_warnings(self.encoding, self.options.encoding) + notes
        return text

    @cached_property
    def starts_with_tag(self) -> bool:
        """Whether the first character after white space and any byte order mark is `<`."""
        start = self.data[:400].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        return start.startswith(b"<")

    @cached_property
    def first_lines(self) -> list[str]:
        """The first few hundred whole lines, as a sample for format detection."""
        sample = lines(self.text[:_START_CHARACTERS])
        if len(self.text) > _START_CHARACTERS and sample[1:]:
            sample.pop()  # the sample may end in the middle of this line
        return sample[:_START_LINES]


class TextRow(NamedTuple):
    """One record of a CSV, JSON Lines or similar file: a document's text, or an error message."""

    line: int
    text: str = ""
    id: str | None = None
    metadata: dict[str, str] | None = None
    error: str | None = None
    notes: Sequence[str] = ()
    annotated: dict[str, Any] | None = None
    """The whole record in the form that `--to jsonl` writes, if it has annotations."""
    language: str | None = None
    omitted: Mapping[str, int] | None = None
    """The words of the file that are in no record, by kind. Its first record carries them."""
    sheet: str = ""
    """The sheet's name, in a workbook with several tables of texts."""


class DocumentPart(NamedTuple):
    """One document of a multi-document file, as the content of a file in the same format."""

    id: str | None
    text: str
    lines_above: int = 0


class Likeness(IntEnum):
    """How confident a format is that a file is in that format."""

    NONE = 0
    POSSIBLE = 1
    """Enough where the file is known to hold tags."""
    PLAIN = 2
    CERTAIN = 3


def _no_likeness(_: Input) -> Likeness:
    return Likeness.NONE


def _never(_: object) -> bool:
    return False


def _no_parts(_: Input) -> Iterator[DocumentPart]:
    return iter(())


@dataclass(frozen=True)
class Format:
    """A file format: its name and suffixes, and the functions that detect, read and write it."""

    name: str
    description: str
    suffixes: tuple[str, ...]
    """Output files get the first suffix."""
    read: Callable[[Input], Document] | None = None
    write: Callable[[Sequence[Document]], list[Output]] | None = None
    holds: Collection[str] | None = None
    """The layers and token features that it can write; None for all."""
    recognize: Callable[[Input], Likeness] = _no_likeness
    trusts_suffix: bool = True
    """False if people give its suffixes to files of other formats too."""
    split: Callable[[IO[bytes], ReadOptions], Iterator[TextRow]] | None = None
    """In place of `read`, for a file of many texts that may be too large to hold."""
    aliases: tuple[str, ...] = ()
    has_parts: Callable[[Input], bool] = _never
    """Whether a file that starts like this may hold several documents."""
    parts: Callable[[Input], Iterator[DocumentPart]] = _no_parts
    """Yields the documents of a multi-document file; nothing if the file holds only one."""
    companion: str = ""
    """The suffix of a second file that each document has."""
    options: tuple[str, ...] = ()
    """The fields of `WriteOptions` that it accepts."""
    configured: "Callable[[WriteOptions], Format] | None" = None
    """Returns a copy of the format that writes with these options."""
    join: Callable[[Callable[[], Iterable[bytes]], Any, bool], None] | None = None
    """For a table: joins all outputs of `write` into one stream. The flag says if it is a file."""
    merge_declarations: Callable[[Collection[str]], list[str]] | None = None
    """Makes the notes for a whole run from the distinct `Output.declaration`s of its files."""

    @property
    def is_readable(self) -> bool:
        return bool(self.read or self.split)

    @property
    def kind(self) -> str:
        """The label that is recorded for its outputs, so that no other format overwrites them."""
        return f"documents as {self.name}"


def check_tokens(document: Document, format: str) -> None:
    """Raises an error if the document has text but no tokens, which this format needs."""
    if not len(document.tokens) and document.text.strip():
        raise CaslineError(
            f"has no tokens, so its {format} would be empty. Annotate it with casline run or, if "
            "it is annotated, name its format with --from or its types with --read-types."
        )


def missing_layer_notes(document: Document, name: str) -> list[str]:
    """Returns a warning if `--layer` names a layer that the document neither has nor declares."""
    is_known = (
        name in (*ROLES, *document.pipeline_layers) or document.schema.describe(name).is_declared
    )
    if is_known or len(document.select(name)):
        return []
    return [f"--layer: there is no '{name}'. {suggest(name, document.layers)}"]


def loss_notes(document: Document, format: str, written: Collection[str]) -> list[str]:
    """Returns a warning that lists the layers and features of a document that are not `written`.

    The list is empty if nothing is lost. What only helped another step does not count.
    """
    lost = []
    for name, layer in document.layers.items():
        if name not in written:
            lost.append(name)
        elif is_shown(name):
            lost += [
                feature if is_feature_of(name, feature) else f"{name}:{feature}"
                for feature in layer.features
            ]
            lost += unread_features(layer)
    if len(document.views) > 1:
        lost.append("other views")
    if document.metadata:
        lost.append("metadata")
    lost = [part for part in lost if part not in written and part not in document.unrequested_roles]
    return [f"{format} cannot hold: {', '.join(lost)}"] if lost else []


def unread_features(layer: Layer) -> list[str]:
    """Returns the UIMA features and subtypes of attached annotations that map to no feature here.

    Attached annotations are those such as DKPro's POS. Only the CAS formats can write these.
    """
    unread = []
    attachments = [attached for table in layer.tables for attached in table.attachments.values()]
    for attachment in attachments:
        short_name = attachment.name.rpartition(".")[2]
        mapped = {*attachment.mapping.roles.values(), attachment.mapping.dependent}
        names = [] if attachment.mapping.itemized else attachment.feature_names()
        unread += [f"{short_name}:{name}" for name in names if name not in mapped]
        known_types = {None, attachment.name, *attachment.mapping.subtypes.values()}
        if set(attachment.column(TYPE).texts()) - known_types:
            unread.append(f"the subtypes of {short_name}")
    return unread


def each(write: Callable[[Document], Output]) -> Callable[[Sequence[Document]], list[Output]]:
    """Turns a function that writes one document into one that writes a list of them."""
    return lambda documents: list(map(write, documents))


def deferred(package: str, function: str) -> Callable[..., Any]:
    """Returns a package's `module:function`, whose module is imported when it is first called.

    Every command loads all formats, so their declarations should import little.
    """
    module, _, name = function.partition(":")
    load = cache(lambda: getattr(import_module(f".{module}", package), name))
    return lambda *arguments, **keywords: load()(*arguments, **keywords)


def as_output(text: str, notes: Sequence[str] = ()) -> Output:
    """Returns an `Output` with this text in UTF-8, and these notes."""
    return Output([text.encode(errors="replace")], notes=list(notes))
