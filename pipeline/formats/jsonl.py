"""JSON Lines: one object for each document, with its layers as lists."""

import json
import math
from typing import Any

import numpy as np

from ..data.document import Document
from ..data.layer import Layer
from .base import Format, each, note_losses


def layer_rows(layer: Layer) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [
        {"begin": begin, "end": end, "text": text}
        for begin, end, text in zip(layer.begin.tolist(), layer.end.tolist(), layer.texts())
    ]
    for name, column in layer.features.items():
        for number, text in enumerate(column.texts()):
            if text is not None:
                value = text if column.table.kind is str else column[number]
                is_json = not isinstance(value, float) or math.isfinite(value)
                rows[number]["text_feature" if name == "text" else name] = (
                    value if is_json else text
                )
    return rows


def layers_of(document: Document) -> dict[str, Layer]:
    """Every annotation of the view, those of foreign types too."""
    layers = {name: layer for name, layer in document.layers.items() if name != "zone"}
    for name in document.source.unlifted_types() if document.source else ():
        layer = document.select(name)
        exact = [row for row, annotation in enumerate(layer) if annotation.type_name == name]
        if exact:
            layers[name] = layer.take(np.array(exact))
    return layers


def as_object(document: Document, format: str) -> dict[str, Any]:
    layers = layers_of(document)
    note_losses(document, format, {*layers, *document.tokens.features, "metadata"})
    return {
        "id": document.name,
        "language": document.language,
        "text": document.text,
        "metadata": document.metadata,
        "layers": {name: layer_rows(layer) for name, layer in layers.items()},
    }


def _write(document: Document) -> str:
    return json.dumps(as_object(document, "jsonl"), ensure_ascii=False) + "\n"


JSON_LINES = Format("jsonl", "JSON Lines", (".jsonl", ".ndjson"), write=each(_write))
