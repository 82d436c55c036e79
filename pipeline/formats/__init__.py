"""File formats. A new one is a file that defines a `Format`, and its entry in `FORMATS`."""

import posixpath
from collections.abc import Sequence

from ..cas.output import Output
from ..data.document import Document
from ..errors import CaslineError, NotADocumentError, suggest
from ..files.decoding import lines
from ..model import JAVA_SERIALIZATION
from . import conllu, jsonl, page, slash, text, uima
from . import terminal as table
from . import text_rows as records
from . import token_lines as columns
from .base import Format, Input, note_losses

FORMATS = {
    format.name: format
    for format in (
        text.TEXT,
        uima.XMI,
        uima.XCAS,
        uima.JSON_CAS,
        conllu.CONLLU,
        slash.SLASH,
        columns.COLUMNS,
        jsonl.JSON_LINES,
        records.CSV,
        table.TABLE,
        page.HTML,
    )
}
_ALIASES = {"treetagger": "columns", "tsv": "csv", "txt": "text", "wordtag": "slash"}


def format_named(name: str, writing: bool) -> Format:
    readable = [name for name, f in FORMATS.items() if f.read or name in records.READERS]
    usable = [name for name, f in FORMATS.items() if f.write] if writing else readable
    chosen = _ALIASES.get(name.lower(), name.lower())
    if chosen not in usable:
        verb = "write" if writing else "read"
        raise CaslineError(f"cannot {verb} the format '{name}'. {suggest(name, usable)}")
    return FORMATS[chosen]


def suffix_of(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def format_of_name(name: str) -> Format | None:
    return next((f for f in FORMATS.values() if suffix_of(name) in f.suffixes), None)


def format_of(source: Input) -> Format:
    """By option, else by name; a tagged corpus whose name says nothing, by its content."""
    if source.data.startswith(JAVA_SERIALIZATION) or suffix_of(source.name) == ".ser":
        raise CaslineError(
            "a Java-serialized file, which only Java can read. Export it as UIMA CAS XMI; "
            "for an INCEpTION project, choose that as the secondary format."
        )
    if source.options.format:
        return format_named(source.options.format, writing=False)
    found = format_of_name(source.name)
    if found and found.read and found is not text.TEXT and suffix_of(source.name) != ".conll":
        return found
    if uima.looks_like_cas(source.data):
        return uima.XMI
    if not source.options.tagged and found is not columns.COLUMNS:
        return text.TEXT
    start = [line for line in lines(source.text[:30_000])[:300] if line.strip()]
    for format in FORMATS.values():
        if format.looks_like and format.looks_like(start):
            return format
    raise NotADocumentError(
        "holds no tags in a form that casline knows (CoNLL-U, XMI, word/TAG, word_TAG, columns). "
        "Name its format with --from."
    )


def read(source: Input) -> Document:
    format = format_of(source)
    if format.read is None:
        raise CaslineError(f"{format.name} holds many documents. Read it with casline run.")
    return format.read(source)


def write(documents: Sequence[Document], format: Format) -> list[Output]:
    """Each document's file. What the format cannot hold is named in the document's notes."""
    assert format.write
    for document in documents if format.holds is not None else ():
        note_losses(document, format.name, format.holds or ())
    return format.write(documents)
