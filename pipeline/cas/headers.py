"""The document annotation and the metadata: new ones, and edits of those that a file has."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..arrays.kernels import Array, starts_of
from ..data.adding import add_rows
from ..data.annotation import Annotation
from ..data.column import AnyColumn, Column
from ..data.document import Document
from ..data.layer import Layer
from ..typesystem.schema import add_feature, add_type
from ..typesystem.types import ANNOTATION, DOCUMENT_ANNOTATION, STRING, Feature, TypeSystem
from .blocks import Cells, Patch, StructureBlock
from .rows import WriteBatch
from .view import View

_NO_LANGUAGE = "x-unspecified"
_OLD_LOCATION = ("documentUri", "documentBaseUri", "collectionId")


def _header_values(documents: Sequence[Document]) -> dict[str, list[str]]:
    """Returns the features of new document annotations, with a value for each document."""
    values = {"language": [document.language or _NO_LANGUAGE for document in documents]}
    if documents[0].schema.types.document.endswith(".DocumentMetaData"):
        values["documentTitle"] = [document.name.rpartition("/")[2] for document in documents]
        values["documentId"] = [document.name for document in documents]
        values["isLastSegment"] = ["false"] * len(documents)
    return values


def header_of(document: Document) -> Annotation:
    """Returns the document annotation, adding it if there is none, for a rule to refer to."""
    if len(headers := document.select(DOCUMENT_ANNOTATION)):
        return headers[0]
    return _add_headers(document, [document], np.array([0]))[0]


def header_references(document: Document, offsets: Array) -> AnyColumn:
    """Returns a reference to the document annotation for each offset, adding it if there is none.

    In a batch, that is the annotation of the member in which the offset lies.
    """
    if not document.batch_members:
        return Layer.of_one(header_of(document)).references(np.zeros_like(offsets))
    starts = np.append(0, document.batch_boundaries)
    numbers = np.unique(np.searchsorted(starts, offsets, "right") - 1)
    lacking = numbers[~np.isin(starts[numbers], document.select(DOCUMENT_ANNOTATION).begin)]
    if len(lacking):
        members = [document.batch_members[number] for number in lacking.tolist()]
        _add_headers(document, members, starts[lacking])
    headers = document.select(DOCUMENT_ANNOTATION)
    return headers.references(np.searchsorted(headers.begin, offsets, "right") - 1)


def _add_headers(document: Document, members: Sequence[Document], starts: Array) -> Layer:
    """Adds to `document` a document annotation for each member, whose text begins at `starts`."""
    values: dict[str, list[Any]] = _header_values(members)
    if "isLastSegment" in values:
        values["isLastSegment"] = [False] * len(members)
    ends = starts + [len(member.text) for member in members]
    return add_rows(document, document.schema.types.document, (starts, ends), values)


def header_blocks(
    batch: WriteBatch, system: TypeSystem, new_ids: Callable[[Array], Array]
) -> Iterator[StructureBlock]:
    """Yields the document annotations and metadata entries that the documents' files still lack."""
    documents, types = batch.documents, batch.documents[0].schema.types

    def block(
        name: str, counts: list[int], end: Array, values: dict[str, list[str]]
    ) -> StructureBlock:
        sofa, begin = np.full(len(end), batch.sofa), np.zeros_like(end)
        fields: dict[str, Cells] = {"sofa": sofa, "begin": begin, "end": end}
        fields |= {feature: Column.of_text(texts) for feature, texts in values.items()}
        return StructureBlock(
            name, new_ids(np.array(counts)), fields, None, starts_of(counts).tolist()
        )

    view, tokens = documents[0].source, documents[0].tables.get("token")
    has_new_tokens = tokens is not None and len(tokens) > len(tokens.origins)
    is_due = has_new_tokens or bool(documents[0].language)
    is_due |= isinstance(view, View) and view.read_name != documents[0].name
    is_missing = not isinstance(view, View) or (is_due and not len(view.headers))
    if is_missing and types.document not in documents[0].tables:
        lengths = np.diff(batch.offsets.units(batch.starts))
        yield block(types.document, [1] * len(documents), lengths, _header_values(documents))
    read_metadata = view.read_metadata if isinstance(view, View) else {}
    pairs = [
        [pair for pair in document.metadata.items() if pair[0] not in read_metadata]
        for document in (documents if documents[0].metadata else ())  # all have some, or none
    ]
    if all_pairs := [pair for document_pairs in pairs for pair in document_pairs]:
        add_type(system, types.metadata, ANNOTATION)
        values = {
            "key": [key for key, _ in all_pairs],
            "value": [str(value) for _, value in all_pairs],
        }
        for feature in sorted(values.keys() - system.features(types.metadata).keys()):
            add_feature(system, types.metadata, feature, Feature(STRING))
        yield block(
            types.metadata, list(map(len, pairs)), np.zeros(len(all_pairs), np.int64), values
        )


def header_patches(view: View) -> Iterator[Patch]:
    """Yields the edits of a document's language, name and metadata values."""
    document, cas = view.document, view.cas

    def patch(numbers: Array, feature: str, value: str | None) -> Patch:
        return Patch(numbers, feature, Column.of_text([value] * len(numbers)))

    if document.declared_language != view.read_language and len(view.headers):
        yield patch(view.headers, "language", document.declared_language or _NO_LANGUAGE)
    if document.name != view.read_name:
        types = [name for name in cas.structures.used if "documentId" in cas.schema.features(name)]
        named = np.intersect1d(view.headers, cas.structures.of_types(types))
        yield patch(named, "documentId", document.name)
        yield patch(named, "documentTitle", document.name.rpartition("/")[2])
        yield from (patch(named, feature, None) for feature in _OLD_LOCATION)
    for key, old in view.read_metadata.items():
        if (new := str(document.metadata.get(key, old))) != old:
            yield patch(np.array(view.metadata_entries[key][-1:]), "value", new)


def stale_metadata(view: View) -> list[int]:
    """Returns the structures of deleted keys, and the earlier ones of keys with a new value."""
    metadata, stale = view.document.metadata, []
    for key, entries in view.metadata_entries.items():
        if key not in metadata:
            stale += entries
        elif str(metadata[key]) != view.read_metadata[key]:
            stale += entries[:-1]
    return stale
