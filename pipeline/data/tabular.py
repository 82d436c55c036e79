"""A layer as the columns of a table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .annotation import Annotation
from .column import Column
from .layer import Layer

if TYPE_CHECKING:
    from .document import Document

Columns = dict[str, list[Any]]


def columns_of(document: "Document", name: str, with_sentence: bool = False) -> Columns:
    """`document`, `begin`, `end`, `text`, the features, the sentence, then the metadata."""
    layer = document.select(name)
    columns: Columns = {"document": [document.name] * len(layer)}
    for key, values in layer.as_columns().items():
        columns[f"{key}_feature" if key in columns else key] = values
        if key in layer.features and not isinstance(layer.any_column(key), Column):
            columns |= _target_offsets(key, layer.values(key))
    if with_sentence and "begin" in columns:
        columns["sentence_text" if "sentence" in columns else "sentence"] = _sentences(layer)
    for key, value in document.metadata.items():
        columns[f"{key}_metadata" if key in columns else key] = [value] * len(layer)
    return columns


def _target_offsets(feature: str, values: list[Any]) -> Columns:
    if not any(isinstance(value, Annotation) for value in values):
        return {}
    return {
        f"{feature}_{edge}": [
            getattr(v, edge) if isinstance(v, Annotation) else None for v in values
        ]
        for edge in ("begin", "end")
    }


def _sentences(layer: Layer) -> list[str | None]:
    """The one in which each annotation begins."""
    sentences = layer.document.sentences
    found = np.searchsorted(sentences.begin, layer.begin, "right") - 1
    is_within = np.append(sentences.end, -1)[found] >= layer.begin
    texts = [*sentences.texts(), None]
    return [texts[row] for row in np.where(is_within, found, -1).tolist()]
