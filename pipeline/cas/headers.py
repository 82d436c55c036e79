"""The document annotation and the metadata, for documents that do not have them yet."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..arrays.kernels import Array, starts_of
from ..data.adding import add_rows
from ..data.annotation import Annotation
from ..data.column import Column
from ..data.document import Document
from ..typesystem.declaring import add_feature, add_type
from ..typesystem.types import ANNOTATION, DOCUMENT_ANNOTATION, STRING, Feature, TypeSystem
from .blocks import Block, Cells
from .cas import View
from .rows import Batch


def _header_values(documents: Sequence[Document]) -> dict[str, list[str]]:
    values = {"language": [document.language or "x-unspecified" for document in documents]}
    if documents[0].schema.types.document.endswith(".DocumentMetaData"):
        values["documentTitle"] = [posixpath.basename(each.name) for each in documents]
        values["documentId"] = [document.name for document in documents]
        values["isLastSegment"] = ["false"] * len(documents)
    return values


def header_of(document: Document) -> Annotation:
    """The document annotation, for a rule to refer to. Else it is made only when it is written."""
    if len(found := document.select(DOCUMENT_ANNOTATION)):
        return found[0]
    values: dict[str, list[Any]] = _header_values([document])
    if "isLastSegment" in values:
        values["isLastSegment"] = [False]
    offsets = np.array([0]), np.array([len(document.text)])
    return add_rows(document, document.schema.types.document, offsets, values)[0]


def header_blocks(
    batch: Batch, system: TypeSystem, new_ids: Callable[[Array], Array]
) -> Iterator[Block]:
    documents, types = batch.documents, batch.documents[0].schema.types

    def block(name: str, counts: list[int], end: Array, values: dict[str, list[str]]) -> Block:
        sofa, begin = np.full(len(end), batch.sofa), np.zeros_like(end)
        fields: dict[str, Cells] = {"sofa": sofa, "begin": begin, "end": end}
        fields |= {feature: Column.of_text(texts) for feature, texts in values.items()}
        return Block(name, new_ids(np.array(counts)), fields, None, starts_of(counts).tolist())

    view, tokens = documents[0].source, documents[0].tables.get("token")
    has_new_tokens = tokens is not None and len(tokens) > len(tokens.origins)
    is_due = has_new_tokens or bool(documents[0].language)
    is_missing = not isinstance(view, View) or (is_due and not len(view.headers))
    if is_missing and types.document not in documents[0].tables:
        lengths = np.diff(batch.offsets.units(batch.starts))
        yield block(types.document, [1] * len(documents), lengths, _header_values(documents))
    known = view.metadata_keys if isinstance(view, View) else set()
    pairs = [[pair for pair in each.metadata.items() if pair[0] not in known] for each in documents]
    if flat := [pair for own in pairs for pair in own]:
        add_type(system, types.metadata, ANNOTATION)
        values = {"key": [key for key, _ in flat], "value": [str(value) for _, value in flat]}
        for feature in sorted(values.keys() - system.features(types.metadata).keys()):
            add_feature(system, types.metadata, feature, Feature(STRING))
        yield block(types.metadata, list(map(len, pairs)), np.zeros(len(flat), np.int64), values)
