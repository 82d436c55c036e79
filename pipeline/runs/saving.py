"""Writing one document outside a run."""

import logging
from pathlib import Path

from .. import formats
from ..config.resources import Resources
from ..data.document import Document
from ..errors import CaslineError, located
from ..files.guard import GuardedFile
from ..formats.base import Format
from ..inputs.type_systems import own_type_system_of
from ..typesystem.imports import load_type_system
from ..typesystem.maps import TypeMap, remapped
from ..typesystem.types import TypeSystem
from .type_files import KIND, TYPE_SYSTEM, keep_types

log = logging.getLogger("casline")


def document_file(document: Document, path: str, format: Format, force: bool) -> GuardedFile:
    return GuardedFile(path, format.kind, force, document.file_checksum)


def write_document(
    document: Document, path: str, format: str | None, types: str | None, force: bool
) -> None:
    plain = path.removesuffix(".gz")
    chosen = formats.format_named(format, True) if format else formats.format_of_name(plain)
    if chosen is None or chosen.write is None or not (format or formats.suffix_of(plain)):
        raise CaslineError(f"{path}: the name implies no format. Use .xmi, or give format=.")
    file = document_file(document, path, chosen, force)
    if types:
        document.types = remapped(document.types, TypeMap.load(types))
    [output] = formats.write([document], chosen)
    pieces = []
    if output.types:
        file.check()
        _declare_beside(Path(path), output.types.flattened(), force)
        pieces = keep_types(file.folder, output.types, set())
    if chosen.companion:
        file.check()
        GuardedFile(Path(plain).with_suffix(chosen.companion), chosen.kind, force).write(
            output.companion
        )
    with file.writing(" ".join(pieces)) as staged:
        if chosen.join:
            chosen.join(lambda: [output.data], staged, True)
        else:
            output.write_to(staged, compressed=path != plain)
    for note in [*document.notes, *output.notes]:
        log.warning(f"{path}: {note}")


def _declare_beside(path: Path, needed: TypeSystem, force: bool) -> None:
    """Adds to the folder's type system if that is ours. Anyone else's is left as it is."""
    shared, own = path.with_name(TYPE_SYSTEM), Path(own_type_system_of(str(path)))
    merged = TypeSystem()
    if shared.is_file():
        merged.merge(load_type_system(shared, Resources()))
    before = merged.declarations()
    with located(shared):
        if conflicts := merged.merge(needed):
            raise CaslineError(f"type conflict: {conflicts[0]}. Write to another folder.")
    merged.without_inherited_guesses()
    file = GuardedFile(shared, KIND)
    if not own.exists() and merged.declarations() <= before:
        return
    if own.exists() or file.objection():
        log.warning(f"{shared} is left as it is, so the types of {path.name} are in {own.name}")
        file = GuardedFile(own, KIND, force)
    file.write(merged.xml)
