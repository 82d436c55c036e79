"""Table columns such as `drug.code` and `section.value`: a feature of a related annotation."""

from typing import Any, NamedTuple

import numpy as np

from .annotation import Annotation, Structure
from .layer import Layer
from .lookup import feature_names, feature_values, find_layer, names_like
from .roles import LAYERS
from .table import Order
from .tabular import plain_value

_OFFSETS = ("begin", "end")


class PathValues(NamedTuple):
    """The outcome of following a path from each annotation of a layer."""

    values: list[Any]
    is_possible: bool
    """False if the path has a name that is no feature of what it reached, and no layer."""
    alternatives: list[str]
    """The paths that could be meant instead, if it is not possible."""


def follow_path(layer: Layer, path: str) -> PathValues:
    """Returns each annotation's value at a path such as `drug.section.value`.

    Each name but the last is a feature that holds references, or else a layer, of which the
    innermost annotation around the current one is taken. An array gives a list.
    """
    document, names = layer.document, path.split(".")
    reached: list[Any] = list(layer)
    done = 0
    while True:
        structures = _distinct(reached)
        features = _features(structures)
        is_last = done == len(names) - 1
        name, size = names[done], 1
        if is_last and (name in ("text", *_OFFSETS) or names_like(name, features)):
            step = _feature_step(structures, name)
            return PathValues([plain_value(_mapped(value, step)) for value in reached], True, [])
        if names_like(name, features) and not is_last:
            step = _feature_step(structures, name)
        elif not is_last and (size := _layer_name_size(layer, names[done:-1])):
            enclosing = find_layer(document, ".".join(names[done : done + size]))
            step = _innermost(enclosing, structures)
        else:
            prefix = "".join(f"{name}." for name in names[:done])
            options = [*features, "text"] if is_last else [f"{n}.text" for n in document.layers]
            alternatives = [prefix + option for option in options] if structures else []
            return PathValues([None] * len(layer), not structures, alternatives)
        reached, done = [_mapped(value, step) for value in reached], done + size
        if not _distinct(reached) and any(value not in (None, []) for value in reached):
            return PathValues([None] * len(layer), False, [".".join(names[:done])])


def _distinct(values: list[Any]) -> list[Structure]:
    """Returns each feature structure among the values, or in their lists, once."""
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return list(dict.fromkeys(item for item in items if isinstance(item, Structure)))


def _mapped(value: Any, step: dict[Structure, Any]) -> Any:
    """Returns where a step leads from a structure; from a list, all those values in one list."""
    if not isinstance(value, list):
        return step.get(value)
    results = (result for result in map(step.get, value) if result is not None)
    return [
        item for result in results for item in (result if isinstance(result, list) else [result])
    ]


def _features(structures: list[Structure]) -> list[str]:
    """Returns the features and brat attributes that any of these structures has."""
    return list(
        dict.fromkeys(name for layer in _layers(structures) for name in feature_names(layer))
    )


def _layers(structures: list[Structure]) -> list[Layer]:
    """Returns the structures as one layer for each of their tables."""
    by_table: dict[Any, list[Structure]] = {}
    for structure in structures:
        by_table.setdefault(structure._table, []).append(structure)
    layers = []
    for table, members in by_table.items():
        rows = np.array([member._row for member in members])
        order = Order(rows, table.begin[rows], table.end[rows])
        layers.append(Layer(members[0]._document, [table], order))
    return layers


def _feature_step(structures: list[Structure], name: str) -> dict[Structure, Any]:
    """Returns each structure's value of a feature, or an annotation's `text`, `begin` or `end`."""
    step: dict[Structure, Any] = {}
    for layer in _layers(structures):
        if layer.tables[0].has_offsets and name in ("text", *_OFFSETS):
            step |= {span: span if name == "text" else getattr(span, name) for span in layer}
        else:
            step |= zip(layer, feature_values(layer, name))
    return step


def _layer_name_size(layer: Layer, names: list[str]) -> int:
    """Returns how many of the first names spell a layer or a UIMA type, or 0 if none do."""
    document = layer.document
    for size in range(1, len(names) + 1):
        name = ".".join(names[:size])
        is_known = name in LAYERS or names_like(name, document.pipeline_layers) == [name]
        if is_known or document.schema.describe(name).is_declared:
            return size
        if len(find_layer(document, name)):
            return size
    return 0


def _innermost(layer: Layer, structures: list[Structure]) -> dict[Structure, Any]:
    """Returns for each annotation the one of `layer` that covers it and begins last."""
    annotations = [structure for structure in structures if isinstance(structure, Annotation)]
    begins, ends = layer.begin.tolist(), layer.end.tolist()
    enclosing: dict[Structure, Any] = {}
    open_rows, next_row = list[int](), 0
    for annotation in sorted(annotations, key=lambda annotation: annotation.begin):
        while next_row < len(begins) and begins[next_row] <= annotation.begin:
            open_rows.append(next_row)
            next_row += 1
        open_rows = [row for row in open_rows if ends[row] >= annotation.begin]
        covering = (layer[row] for row in reversed(open_rows) if ends[row] >= annotation.end)
        enclosing[annotation] = next((other for other in covering if other != annotation), None)
    return enclosing
