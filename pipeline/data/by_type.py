"""Selecting a document's feature structures by UIMA type, and checking the names asked for."""

import difflib
from typing import TYPE_CHECKING

import numpy as np

from ..errors import CaslineError
from ..typesystem.maps import TypeMapping
from ..typesystem.types import ANNOTATION
from .layer import Layer, row_types
from .roles import LAYERS, ROLES
from .table import Attachment, Order, Table

if TYPE_CHECKING:
    from .document import Document


def attachment(document: "Document", owner: Table, mapping: TypeMapping) -> Attachment:
    """Returns the table for a type that holds features of `owner`, creating it on first use."""
    if mapping.type not in owner.attachments:
        owner.attachments[mapping.type] = Attachment(owner, mapping, document)
    return owner.attachments[mapping.type]


def of_type(document: "Document", name: str) -> Layer:
    """Returns a document's structures of a UIMA type and its subtypes, from whichever tables hold
    them.
    """
    if document.source:
        document.source.load(name)
    parts = []
    for table in _with_attachments(document):
        if not _may_hold(document, table, name):
            continue
        layer = Layer(document, [table], table.order())
        matches = layer.take(_is_of_type(layer, name))
        if len(matches):
            parts.append((table, Order(matches.rows, matches.begin, matches.end)))
    return Layer.of(document, parts)


def _with_attachments(document: "Document") -> list[Table]:
    """Returns all of a document's tables, including those of attached types such as POS."""
    tables = list(document.tables.values())
    for table in document.tables.values():
        if layer_map := document.schema.types.layers.get(table.name):
            for part in layer_map.attached:
                if not part.roles.keys().isdisjoint(table.changed):
                    attachment(document, table, part)
        tables += table.attachments.values()
    return tables


def _may_hold(document: "Document", table: Table, name: str) -> bool:
    """Returns False for an attachment that cannot have rows of this type, without reading its
    columns.
    """
    table_type, describe = document.type_of(table), document.schema.describe
    is_related = name in describe(table_type).lineage or table_type in describe(name).lineage
    return (
        is_related or name == ANNOTATION or not isinstance(table, Attachment) or bool(table.reader)
    )


def _is_of_type(layer: Layer, name: str) -> np.ndarray:
    """Returns for each annotation of a one-table layer whether it is of this type or a subtype."""
    [table], schema = layer.tables, layer.document.schema
    if name == ANNOTATION:  # undeclared types too
        return np.full(len(layer), table.has_offsets)
    types = row_types(layer.document, table, layer.rows).compacted()
    names = [*types.strings.values, layer.document.type_of(table)]  # the last, for the code -1
    return np.array([name in schema.describe(type_name).lineage for type_name in names])[
        types.codes
    ]


def check_name(document: "Document", name: str) -> None:
    """Raises an error if the name of an empty layer looks like a typo, a feature or an unknown
    type.
    """
    schema = document.schema
    if name in document.pipeline_layers or schema.describe(name).is_declared:
        return
    if "." in name:
        if schema.is_strict and not schema.is_mapped(name):
            raise schema.unknown_type(name)
        return
    if name in ROLES and ROLES[name].layer:
        layer = ROLES[name].layer
        raise CaslineError(f"'{name}' is no layer but a feature: use {layer}.{name}.")
    known = [*LAYERS, *document.tables, *document.pipeline_layers]
    singular = name.lower().removesuffix("s")
    suggestions = (
        [singular] if singular in known else difflib.get_close_matches(name, known, 1, 0.88)
    )
    if suggestions:
        raise CaslineError(f"there is no layer '{name}'. Did you mean '{suggestions[0]}'?")
