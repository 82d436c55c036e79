"""Finds layers and features by the names that users give them, whatever format they came from."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import CaslineError
from .annotation import Structure
from .by_type import of_type
from .document import Document
from .layer import Layer
from .roles import SEGMENTS, is_shown

_TYPED_LAYERS = ("name", "relation", "event")
"""The layers in which brat's entities, relations and events have their type as `value`."""
ATTRIBUTE_LAYERS = ("attribute", "normalization")
"""The layers whose annotations each give a `name` and a `value` to their `target`, as in brat."""


def name_key(name: str) -> str:
    """Returns a name without package, case and punctuation: `sideeffect` for `my.Side_Effect`."""
    return re.sub(r"[\W_]+", "", name.rpartition(".")[2]).casefold()


def names_like(name: str, known: Iterable[str]) -> list[str]:
    """Returns the name if it is known, or else the known ones with the same `name_key`.

    Two full type names must be equal, since their packages tell them apart.
    """
    names = list(dict.fromkeys(known))
    if name in names:
        return [name]
    comparable = (other for other in names if "." not in name or "." not in other)
    return [other for other in comparable if name_key(other) == name_key(name)]


def find_layer(document: Document, name: str) -> Layer:
    """Returns the annotations of a layer, a UIMA type (full or short) or a brat type.

    The layer is empty if the document has none. Raises an error if the name fits several types.
    """
    if name in document.tables and len(layer := document.select(name)):
        return layer
    if "." in name and len(layer := of_type(document, name)):
        return layer
    layers = document.layers
    matches = names_like(name, layers) or names_like(name, _type_names(document))
    if len(matches) > 1:
        raise CaslineError(f"'{name}' may mean {' or '.join(sorted(matches))}. Name one in full.")
    if matches:
        return document.select(matches[0])
    for layer in (layers[typed] for typed in _TYPED_LAYERS if typed in layers):
        values = layer.column("value").texts()
        if types := set(names_like(name, filter(None, values))):
            return layer.take(np.array([value in types for value in values]))
    return Layer.of(document, [])


def is_found_by_value(layer: Layer, name: str) -> bool:
    """Returns whether `find_layer` took the name for a brat type, so that `value` repeats it."""
    table_names = [table.name for table in layer.tables]
    is_typed = set(table_names) <= set(_TYPED_LAYERS) and not names_like(name, table_names)
    return is_typed and bool(names_like(name, layer.column("value").distinct()))


def _type_names(document: Document) -> list[str]:
    """Returns the UIMA types of a document's annotations, with their supertypes."""
    used = {
        type_name
        for name, layer in document.layers.items()
        if name not in SEGMENTS
        for type_name in layer.type_names()
    }
    lineages = (document.schema.describe(type_name).lineage for type_name in used)
    return sorted({name for names in lineages for name in names if not name.startswith("uima.")})


def layer_names(document: Document) -> set[str]:
    """Returns the layers and brat types of a document, to offer in a message."""
    layers = document.layers
    names = {name for name in layers if is_shown(name)} - {*SEGMENTS, *ATTRIBUTE_LAYERS}
    for typed in layers.keys() & _TYPED_LAYERS:
        names.update(layers[typed].column("value").distinct())
    return names


def feature_names(layer: Layer) -> list[str]:
    """Returns the features of a layer's annotations, and the names of their brat attributes."""
    attributes = _attributes(layer.document)
    names = (name for annotation in layer for name in attributes.get(annotation, ()))
    return list(dict.fromkeys([*layer.features, *(names if attributes else ())]))


def feature_values(layer: Layer, name: str) -> list[Any]:
    """Returns each annotation's value of a feature or brat attribute, named in any case.

    An attribute without a value is True, and an annotation that lacks the feature gives None.
    """
    spelling = next(iter(names_like(name, layer.features)), name)
    values = layer.values(spelling)
    if attributes := _attributes(layer.document):
        for row, annotation in enumerate(layer):
            by_name = attributes.get(annotation, {})
            for attribute in names_like(name, by_name)[:1]:
                values[row] = by_name[attribute]
    return values


def _attributes(document: Document) -> dict[Structure, dict[str, Any]]:
    """Returns the values of brat's attributes and normalizations, by annotation and name.

    Those of an event also hold for its trigger.
    """
    attributes: dict[Structure, dict[str, Any]] = {}
    for layer in (document.select(name) for name in ATTRIBUTE_LAYERS if name in document.tables):
        for name, target, value in zip(*map(layer.values, ("name", "target", "value"))):
            if name and isinstance(target, Structure):
                for holder in filter(None, (target, target["trigger"])):
                    attributes.setdefault(holder, {})[name] = True if value is None else value
    return attributes
