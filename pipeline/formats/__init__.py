"""File formats: finding the right one, and reading and writing by it."""

import posixpath
from collections.abc import Sequence
from functools import cache

from ..cas.output import Output
from ..data.document import Document
from ..errors import CaslineError, NotADocumentError, suggest
from ..files.decoding import JAVA_SERIALIZATION
from ..plugins import installed
from .base import Format, Input, Likeness, WriteOptions, check_tokens, losses

_ASKED_FIRST = ("xmi", "pdf", "vrt", "tei", "slash")
"""The bytes of two are not to be decoded, a vertical file can pass for markup, and lines of
word/TAG for columns."""


@cache
def installed_formats() -> dict[str, Format]:
    return {name: point.load() for name, point in installed("formats").items()}


def format_named(name: str, writing: bool) -> Format:
    usable = [f for f in installed_formats().values() if (f.write if writing else f.is_readable)]
    for format in usable:
        if name.lower() in (format.name, *format.aliases):
            return format
    verb, names = "write" if writing else "read", [format.name for format in usable]
    raise CaslineError(f"cannot {verb} the format '{name}'. {suggest(name, names)}")


def suffix_of(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def format_of_name(name: str) -> Format | None:
    by_suffix, suffix = _by_suffix(), suffix_of(name)
    longer = suffix_of(name[: len(name) - len(suffix)]) + suffix  # as in .tei.xml
    return by_suffix.get(longer) or by_suffix.get(suffix)


@cache
def _by_suffix() -> dict[str, Format]:
    return {suffix: f for f in reversed(installed_formats().values()) for suffix in f.suffixes}


def writer_named(name: str | Format, options: WriteOptions) -> Format:
    format = format_named(name, writing=True) if isinstance(name, str) else name
    for option in [key for key, value in vars(options).items() if value]:
        if option not in format.options:
            heeding = [f.name for f in installed_formats().values() if option in f.options]
            flag = option.replace("_", "-")
            raise CaslineError(f"--{flag} is for --to {' or '.join(heeding)}, not {format.name}.")
    return format.configured(options) if format.configured else format


def format_of(source: Input) -> Format:
    """By option, else by a suffix that settles it, else by content."""
    if source.data.startswith(JAVA_SERIALIZATION) or suffix_of(source.name) == ".ser":
        raise CaslineError(
            "a Java-serialized file, which only Java can read. Export it as UIMA CAS XMI; "
            "for an INCEpTION project, choose that as the secondary format."
        )
    if source.options.format:
        return format_named(source.options.format, writing=False)
    named, text = format_of_name(source.name), installed_formats()["text"]
    is_any_xml = suffix_of(source.name) == ".xml"
    if named and named.read and named.trusts_suffix and not is_any_xml:
        return named
    is_tagged = named is not None and named.read is not None and named is not text
    enough = Likeness.POSSIBLE if is_tagged or source.options.tagged else Likeness.PLAIN
    if found := _recognized(source, enough):
        return found
    if named and is_tagged:
        return named
    if source.options.tagged:
        raise NotADocumentError(
            "holds no tags in a form that casline knows (CoNLL-U, XMI, word/TAG, word_TAG, "
            "columns). Name its format with --from."
        )
    return text


def _recognized(source: Input, enough: Likeness) -> Format | None:
    best, highest = None, Likeness.NONE
    for name in dict.fromkeys([*_ASKED_FIRST, *installed_formats()]):
        format = installed_formats()[name]
        likeness = format.recognize(source)
        if likeness == Likeness.CERTAIN:
            return format
        if likeness > highest:
            best, highest = format, likeness
    return best if highest >= enough else None


def read(source: Input) -> Document:
    format = format_of(source)
    if format.read is None:
        raise CaslineError(f"{format.name} holds many documents. Read it with casline run.")
    document = format.read(source)
    document.notes += source.notes
    return document


def write(documents: Sequence[Document], format: Format) -> list[Output]:
    """Each document's file, with notes on what the format cannot hold."""
    assert format.write
    if format.holds is None:
        return format.write(documents)
    for document in documents if "token" in format.holds else ():
        check_tokens(document, format.name)
    outputs = format.write(documents)
    for document, output in zip(documents, outputs):
        output.notes += losses(document, format.name, format.holds)
    return outputs
