"""The spans that relations may link, and the relations between them, as a graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...pipeline import Annotation, Document, Layer
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.column import Column

_TOKEN_LABELS = ("upos", "pos")
_BOOKKEEPING = ("id", "fragments", "roles", "rule")
"""Features that say where an annotation came from, and not what it is."""
_MAX_CATEGORIES = 50
"""A feature with more values than this, such as a concept's code, is no label."""


class Relation(NamedTuple):
    """A directed edge between two spans, given by their indexes in a `SpanGraph`."""

    source: int
    target: int
    label: str
    """Empty for a relation without a label."""
    confidence: float = 1.0


@dataclass
class SpanGraph:
    """The spans of some layers in text order, and the relations that are known between them."""

    document: Document
    """It has the tokens, the sentences and any dependency trees."""
    spans: list[Annotation]
    layers: list[str]
    """Each span's layer."""
    values: list[dict[str, str]]
    """Each span's strings and booleans, by feature."""
    relations: list[Relation] = field(default_factory=list)

    @staticmethod
    def of(document: Document, layer_names: Iterable[str]) -> "SpanGraph":
        """Returns the graph of the document's spans in these layers, without relations."""
        rows: list[tuple[Annotation, str, dict[str, str]]] = []
        for name in layer_names:
            layer = document.select(name)
            values = categorical_values(layer, _TOKEN_LABELS if name == "token" else None)
            rows += [(span, name, span_values) for span, span_values in zip(layer, values)]
        rows.sort(key=lambda row: (row[0].begin, -row[0].end))
        return SpanGraph(
            document, [row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows]
        )

    def offsets(self) -> Array:
        """Returns a row with the begin and the end of each span."""
        return np.array([(span.begin, span.end) for span in self.spans], np.int64).reshape(-1, 2)

    def labels(self, features: Sequence[str]) -> list[str]:
        """Returns each span's value of the first of these features that it has, else its layer."""
        return [
            next((values[name] for name in features if name in values), layer)
            for layer, values in zip(self.layers, self.values)
        ]


def categorical_values(layer: Layer, features: Sequence[str] | None = None) -> list[dict[str, str]]:
    """Returns each annotation's strings and true booleans by feature; of all features by default.

    A false boolean is left out, since that is how UIMA stores one that was never set.
    """
    rows: list[dict[str, str]] = [{} for _ in range(len(layer))]
    for name in layer.features if features is None else features:
        column = layer.any_column(name)
        if name in _BOOKKEEPING or not isinstance(column, Column) or column.kind not in (str, bool):
            continue
        for row, text in zip(rows, column.texts()):
            if text and (column.kind is str or text == "true"):
                row[name] = text
    return rows


def label_features(rows: Iterable[Mapping[str, str]]) -> list[str]:
    """Returns the features that label these annotations, the main one first.

    That is `value` if there is one, and otherwise the feature that is set most often.
    """
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        for name, value in row.items():
            counts[name][value] += 1
    names = [name for name in counts if name == "value" or len(counts[name]) <= _MAX_CATEGORIES]
    return sorted(names, key=lambda name: (name != "value", -counts[name].total()))
