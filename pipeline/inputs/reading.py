"""Reading and writing documents outside a corpus run."""

import dataclasses
import gzip
import logging
import os
import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .. import formats
from ..config.resources import Resources
from ..data.document import Document, PathLike
from ..errors import CaslineError, NotADocumentError, located
from ..files.decoding import write_atomically
from ..formats.base import ReadOptions
from ..typesystem.imports import load_type_system
from ..typesystem.maps import TypeMap
from ..typesystem.types import TypeSystem
from .items import Item
from .scan import Scanner


def read_options(
    types: PathLike | None = None, type_system: PathLike | None = None, **options: Any
) -> ReadOptions:
    """Options from the names that users give: a type map's, and a type system's path."""
    resources = Resources()
    if options.get("format"):
        formats.format_named(options["format"], writing=False)
    try:
        b"a".decode(options.get("encoding") or "utf-8", "ignore")
    except LookupError:
        raise CaslineError(
            f"unknown encoding '{options['encoding']}'. Try utf-8 or cp1251."
        ) from None
    declared = load_type_system(resources.find(type_system), resources) if type_system else None
    maps = (TypeMap.load(types, resources),) if types else ()
    return ReadOptions(maps=maps, type_system=declared, **options)


def read_document(path: str, **options: Any) -> Document:
    chosen = read_options(**options)
    documents = read_documents([path], chosen)
    if len(documents) != 1:
        raise CaslineError(f"{path} holds {len(documents)} documents. Use Pipeline.run for them.")
    return documents[0]


def read_documents(inputs: Iterable[str], options: ReadOptions) -> list[Document]:
    documents = []
    for item in Scanner(inputs, options):
        with located(item.place):
            documents.append(item.read(options))
    return documents


def read_corpus(
    inputs: PathLike | Iterable[PathLike],
    options: ReadOptions | None = None,
    every_user: bool = False,
) -> list[Document]:
    """Annotated documents, to learn from or to score. In a folder, other files are passed over."""
    options = dataclasses.replace(options or ReadOptions(), tagged=True)
    found: list[tuple[Item, str]] = []
    passed: list[str] = []
    for item in Scanner(paths_of(inputs), options):
        with located(item.place):
            try:
                # Even with a format given, a folder's README is told from its corpus by content.
                asked = formats.FORMATS.get(options.format or "")
                is_told = asked and asked.looks_like and not item.named
                telling = dataclasses.replace(options, format=None) if is_told else options
                found.append((item, formats.format_of(item.input(telling)).name))
            except CaslineError:
                if item.named or item.error or formats.suffix_of(item.name) == ".ser":
                    raise
                passed.append(item.place)
    found = found if every_user else _final_versions(found)
    # A corpus's list of its files can look like a tiny corpus in columns.
    counts = Counter(format for _, format in found)
    strays = counts["columns"] * 5 < counts["slash"]
    documents: list[Document] = []
    notes: list[str] = []
    for item, format in found:
        with located(item.place):
            try:
                if strays and format == "columns" and not item.named:
                    raise NotADocumentError
                documents.append(item.read(options))
                notes += [f"{item.place}: {note}" for note in documents[-1].notes]
            except NotADocumentError:
                if item.named:
                    raise
                passed.append(item.place)
    for note in notes[:5] + [f"and {len(notes) - 5} more such notes"] * (len(notes) > 5):
        logging.getLogger("casline").warning(note)
    if passed:
        names = ", ".join(passed[:5]) + (", ..." if passed[5:] else "")
        logging.getLogger("casline").info(f"passed over {len(passed)} untagged file(s): {names}")
    return documents


def _final_versions(found: list[tuple[Item, str]]) -> list[tuple[Item, str]]:
    """Of INCEpTION's versions of a document: the curated, else the annotators', else the first."""
    rank = {"CURATION_USER.xmi": 2, "INITIAL_CAS.xmi": 0}
    places = [posixpath.split(item.name) for item, _ in found]
    best: dict[str, int] = {}
    for folder, name in places:
        best[folder] = max(best.get(folder, 0), rank.get(name, 1))
    return [
        pair for pair, (folder, name) in zip(found, places) if rank.get(name, 1) == best[folder]
    ]


def paths_of(inputs: PathLike | Iterable[PathLike]) -> Sequence[str]:
    return [
        os.fspath(each) for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    ]


def write_document(document: Document, name: str, format: str | None, types: str | None) -> None:
    plain = name.removesuffix(".gz")
    chosen = formats.format_named(format, True) if format else formats.format_of_name(plain)
    if chosen is None or chosen.write is None or not (format or formats.suffix_of(plain)):
        raise CaslineError(f"{name}: the name implies no format. Use .xmi, or give format=.")
    if types:
        document.types = TypeMap.load(types)
    [output] = formats.write([document], chosen)
    path = Path(name)
    if output.types:
        beside, merged = path.with_name("TypeSystem.xml"), TypeSystem()
        with located(beside):
            old = TypeSystem.parse(beside.read_bytes()) if beside.exists() else TypeSystem()
            merged.merge(old)
            if conflicts := merged.merge(output.types.flattened()):
                raise CaslineError(f"type conflict: {conflicts[0]}. Write to another folder.")
        if merged.types != old.types:
            write_atomically(beside, merged.without_inherited_guesses().xml)
    write_atomically(path, output.data if name == plain else gzip.compress(output.data, mtime=0))
    for note in document.notes:
        logging.getLogger("casline").warning(f"{name}: {note}")
