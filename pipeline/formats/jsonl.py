"""JSON Lines: one object for each document, with its layers as lists.

A reference is `{"layer": NAME, "index": N}`, or `{"structure": N}` for what is in no layer.
"""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..arrays.kernels import windows
from ..cas.output import Output, Piece, in_pieces
from ..data.adding import add_rows, offsets_of
from ..data.annotation import Annotation, Structure, is_removed_structure
from ..data.column import SCALARS, Column, as_text, kind_of
from ..data.document import Document
from ..data.layer import Layer
from ..data.table import HIDDEN, TYPE, Table
from ..errors import CaslineError
from ..files.xml import is_type_name
from ..typesystem.maps import NO_NAMESPACE
from .base import Format, TextRow, each, unread_features
from .text import text_document
from .text_rows import json_lines

_ROWS_AT_ONCE = 20_000
_ARRAY_TYPES = {str: "String", int: "Long", float: "Double", bool: "Boolean"}
_SPAN_KEYS = ("begin", "end", "text")
_dumps = json.JSONEncoder(ensure_ascii=False).encode


class _Writer:
    """Serializes one document as a JSON object, numbering the targets of references on the way."""

    def __init__(self, document: Document) -> None:
        self.document = document
        all_layers = document.layers
        self.layers = {n: layer for n, layer in all_layers.items() if layer.tables[0].has_offsets}
        self._indexes: dict[Table, list[int]] = {}
        self._names = {layer.tables[0]: name for name, layer in self.layers.items()}
        self._structure_numbers: dict[Structure, int] = {}
        self._structures: list[Structure] = []
        for layer in [layer for name, layer in all_layers.items() if name not in self.layers]:
            for structure in layer:
                self._value(structure)

    def pieces(self) -> Iterator[str]:
        """Yields the document's line of JSON in pieces, so that a long one is never held whole."""
        document = self.document
        yield f'{{"id": {_dumps(document.name)}, "language": {_dumps(document.language)}, "text": "'
        yield from (_dumps(piece)[1:-1] for piece in in_pieces(document.text))
        yield f'", "metadata": {_dumps(document.metadata)}, "layers": {{'
        for number, (name, layer) in enumerate(self.layers.items()):
            yield f"{', ' if number else ''}{_dumps(name)}: ["
            for window in windows(len(layer), _ROWS_AT_ONCE):
                rows = self._rows(layer.take(window))
                yield (", " if window.start else "") + _dumps(rows)[1:-1]
            yield "]"
        # The list grows while it is read, as one structure leads to another.
        others = [self._structure(structure) for structure in self._structures]
        yield f'}}, "structures": {_dumps(others)}}}\n' if others else "}}\n"

    def _rows(self, layer: Layer) -> list[dict[str, Any]]:
        """Returns a JSON object for each annotation of the layer, without its unset features."""
        spans = zip(layer.begin.tolist(), layer.end.tolist(), layer.texts())
        rows: list[dict[str, Any]] = [{"begin": b, "end": e, "text": text} for b, e, text in spans]
        default_type = self.document.type_of(layer.tables[0])
        for row, type_name in zip(rows, layer.column(TYPE).texts()):
            if type_name not in (None, default_type):
                row[TYPE] = type_name
        for name in layer.features:
            column, key = layer.any_column(name), _key(name)
            is_json_ready = isinstance(column, Column) and column.kind is not float
            values = column.values() if is_json_ready else map(self._value, column.values())
            for row, value in zip(rows, values):
                if value is not None:
                    row[key] = value
        return rows

    def _structure(self, structure: Structure) -> dict[str, Any]:
        """Returns the JSON object for a feature structure that is in no layer."""
        row: dict[str, Any] = {TYPE: structure.type_name}
        if isinstance(structure, Annotation):
            row |= {"begin": structure.begin, "end": structure.end, "text": structure.text}
        values = {
            _key(name): self._value(structure[name]) for name in structure._table.feature_names()
        }
        return row | {key: value for key, value in values.items() if value is not None}

    def _value(self, value: Any) -> Any:
        """Converts a feature value to JSON: references, NaN and infinity become small objects."""
        if isinstance(value, list):
            return [self._value(item) for item in value if not is_removed_structure(item)]
        if isinstance(value, Structure):
            return None if is_removed_structure(value) else self._reference(value)
        if isinstance(value, float) and not math.isfinite(value):
            return {"number": as_text(value)}
        return value.item() if isinstance(value, np.generic) else value

    def _reference(self, structure: Structure) -> dict[str, Any]:
        """Returns the JSON reference to a structure, which is queued if it is in no layer."""
        table = structure._table
        if table in self._names and table not in self._indexes:
            layer, indexes = self.layers[self._names[table]], np.full(len(table), -1)
            indexes[layer.rows] = np.arange(len(layer))
            self._indexes[table] = indexes.tolist()
        if table in self._indexes and (index := self._indexes[table][structure._row]) >= 0:
            return {"layer": self._names[table], "index": index}
        if structure not in self._structure_numbers:
            self._structure_numbers[structure] = len(self._structures)
            self._structures.append(structure)
        return {"structure": self._structure_numbers[structure]}


def _key(feature: str) -> str:
    """Returns a feature's JSON key, which must differ from `begin`, `end` and `text`."""
    return f"{feature}_feature" if feature in _SPAN_KEYS else feature


def write_object(document: Document) -> Output:
    """Serializes a document as one line of JSON, with a note on anything that is lost."""
    writer = _Writer(document)
    lost = [name for layer in writer.layers.values() for name in unread_features(layer)]
    lost += ["other views"] if len(document.views) > 1 else []
    pieces: Iterator[Piece] = (piece.encode(errors="replace") for piece in writer.pieces())
    return Output(pieces, notes=[f"jsonl cannot hold: {', '.join(lost)}"] if lost else [])


def document_of(row: TextRow, name: str) -> Document:
    """Builds the document for one record, with its metadata and any annotations that it has."""
    document = text_document(row.text, name, dict(row.metadata or {}))
    document.language = row.language
    document.notes += row.notes
    if row.omitted:
        document.omitted.update(row.omitted)
    if row.annotated:
        try:
            _restore(document, row.annotated)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise CaslineError(f"its layers are damaged ({error!r}). Write it again.") from None
    return document


def _restore(document: Document, content: dict[str, Any]) -> None:
    """Adds the layers and structures of a parsed JSON object to the document."""
    document.language = content.get("language") and str(content["language"])
    layers = {
        name: _add(document, name, [(row["begin"], row["end"]) for row in rows])
        for name, rows in content["layers"].items()
    }
    structures = [_add_unindexed(document, row) for row in content.get("structures", ())]

    def resolved(value: Any) -> Any:
        """Converts a JSON value back to a feature value, following references."""
        if isinstance(value, list):
            items = map(resolved, value)
            return [_array(document, item) if isinstance(item, list) else item for item in items]
        if not isinstance(value, dict):
            return value
        if "number" in value:
            return float(value["number"])
        if "structure" in value:
            return structures[value["structure"]]
        return layers[value["layer"]][value["index"]]

    for name, rows in content["layers"].items():
        for key in dict.fromkeys(key for row in rows for key in row if key not in _SPAN_KEYS):
            values = [resolved(row.get(key)) for row in rows]
            if key == TYPE:
                layers[name].tables[0].put(TYPE, layers[name].rows, Column.of_text(values))
            else:
                layers[name].put(_feature(key), values)
    for structure, row in zip(structures, content.get("structures", ())):
        for key in row.keys() - {TYPE, *_SPAN_KEYS}:
            structure[_feature(key)] = resolved(row[key])


def _feature(key: str) -> str:
    """Returns the feature name that a JSON key stands for; the inverse of `_key`."""
    return next((name for name in _SPAN_KEYS if key == _key(name)), key)


def _array(document: Document, items: list[Any]) -> Structure:
    """Adds a UIMA array with these items and returns it, for an array nested in another."""
    are_scalars = bool(items) and all(isinstance(item, SCALARS) for item in items)
    name = _ARRAY_TYPES[kind_of(items)] if are_scalars else "FS"
    return add_rows(document, f"uima.cas.{name}Array", None, {"elements": [items]})[0]


def _add(document: Document, name: str, spans: list[Any] | None) -> Layer:
    """Adds annotations at the spans, or one structure if `spans` is None, and returns them.

    It also accepts types that `Document.add` refuses: UIMA's own, and those with no namespace.
    """
    if not is_type_name(name.removeprefix(NO_NAMESPACE)):
        raise ValueError(f"'{name}' cannot name a layer")
    offsets = None if spans is None else offsets_of(spans, name, len(document.text))
    return add_rows(document, name, offsets, {})


def _add_unindexed(document: Document, row: dict[str, Any]) -> Structure:
    """Adds an entry of `structures` as a structure that no layer lists, and returns it."""
    if "begin" not in row:
        return _add(document, row[TYPE], None)[0]
    offsets = [min(max(row[key], 0), len(document.text)) for key in ("begin", "end")]
    added = _add(document, row[TYPE], [sorted(offsets)])
    added.tables[0].flag(added.rows, HIDDEN)
    return added[0]


JSON_LINES = Format(
    "jsonl",
    "JSON Lines",
    (".jsonl", ".ndjson"),
    write=each(write_object),
    split=json_lines,
)
