"""Reads documents outside a corpus run."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from .. import formats
from ..config.resources import Resources
from ..data.document import Document, PathLike
from ..errors import CaslineError, located, suggest
from ..files.journal import checksum
from ..formats.base import ReadOptions
from ..typesystem.descriptors import load_type_system
from ..typesystem.maps import TypeMap
from .exports import STATES, normalize_state
from .notes import NoteCollector
from .scan import InputScanner


def read_options(
    types: PathLike | None = None,
    type_system: PathLike | None = None,
    profile: PathLike | None = None,
    **options: Any,
) -> ReadOptions:
    """Returns checked `ReadOptions`, with the named type map, type system and profile loaded."""
    resources = Resources()
    if options.get("format"):
        formats.format_named(options["format"], writing=False)
    try:
        b"a".decode(options.get("encoding") or "utf-8", "ignore")
    except LookupError:
        raise CaslineError(
            f"unknown encoding '{options['encoding']}'. Try utf-8 or cp1251."
        ) from None
    options["states"] = tuple(map(normalize_state, options.get("states", ())))
    for state in options["states"]:
        if state not in STATES:
            raise CaslineError(f"--state {state}: {suggest(state, STATES)}")
    declared_types = (
        load_type_system(resources.find(type_system), resources) if type_system else None
    )
    maps = (TypeMap.load(types, resources),) if types else ()
    markup_profile = None
    if profile:
        from ..formats.markup.profile import load_profile

        markup_profile = load_profile(os.fspath(profile))
    return ReadOptions(maps=maps, type_system=declared_types, profile=markup_profile, **options)


def read_document(path: str, **options: Any) -> Document:
    """Returns the one document in a file, and raises an error if it has several or none."""
    reading = read_options(whole=tuple(formats.installed_formats()), **options)
    documents = read_documents([path], reading)
    if len(documents) != 1:
        raise CaslineError(f"{path} holds {len(documents)} documents. Use Pipeline.run for them.")
    return documents[0]


def read_documents(inputs: Iterable[str], options: ReadOptions) -> list[Document]:
    """Returns all documents in the files, folders or archives. The first failure is raised."""
    documents, notes = [], NoteCollector()
    for item in InputScanner(inputs, options):
        with located(item.place):
            documents.append(item.read(options))
            documents[-1].file_checksum = checksum([item.load()])
        notes.add_omitted(item.place, documents[-1].omitted)
    notes.log()
    return documents


def as_path_list(inputs: PathLike | Iterable[PathLike]) -> Sequence[str]:
    """Returns one path or several as a list of strings."""
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return [os.fspath(path) for path in paths]
