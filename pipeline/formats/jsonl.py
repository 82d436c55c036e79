"""JSON Lines: one object for each document, with its layers as lists."""

import json
import math
from typing import Any

import numpy as np

from ..cas.output import Output
from ..data.document import Document
from ..data.layer import Layer
from .base import Format, as_output, each, losses
from .text_rows import json_lines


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


def as_object(document: Document, format: str) -> tuple[dict[str, Any], list[str]]:
    layers = layers_of(document)
    notes = losses(document, format, {*layers, *document.tokens.features, "metadata"})
    return {
        "id": document.name,
        "language": document.language,
        "text": document.text,
        "metadata": document.metadata,
        "layers": {name: layer_rows(layer) for name, layer in layers.items()},
    }, notes


def _write(document: Document) -> Output:
    content, notes = as_object(document, "jsonl")
    return as_output(json.dumps(content, ensure_ascii=False) + "\n", notes)


JSON_LINES = Format(
    "jsonl", "JSON Lines", (".jsonl", ".ndjson"), write=each(_write), split=json_lines
)
