"""Completing a type system, so that it declares all that a file uses and all that is written."""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from ..data.annotation import Structure
from ..data.column import AnyColumn, Column, kind_of
from ..data.references import ReferenceArrays, References
from ..errors import CaslineError
from ..typesystem.maps import TypeMapping
from ..typesystem.schema import Schema, add_dkpro_type, add_feature, add_type, dkpro_features
from ..typesystem.types import (
    ANNOTATION,
    ANNOTATION_BASE,
    BUILT_IN,
    DOCUMENT_ANNOTATION,
    FS_ARRAY,
    INFERRED,
    PRIMITIVE_TYPES,
    SOFA,
    STRING,
    STRING_ARRAY,
    TOP,
    Feature,
    Type,
    TypeSystem,
    element_range,
)
from .structures import PLAIN_ID, Structures

_RANGES = {kind: name for name, kind in reversed(PRIMITIVE_TYPES.items())}
_INTEGERS = range(-(2**31), 2**31)


@lru_cache(16)
def mapped_types(schema: Schema) -> TypeSystem:
    """Returns the document's type system, extended by the types and features of its type map."""
    system, types = TypeSystem(schema.base), schema.types
    for name in schema.base.types:
        add_type(system, schema.base.lineage(name)[-1], TOP)  # it may extend one of DKPro's
    add_type(system, types.document, DOCUMENT_ANNOTATION)
    for layer in types.layers.values():
        for part in (layer, *layer.attached):
            declare_types(system, part)
            links = {name: layer.type for name in (part.governor, part.dependent) if name}
            for name in (*part.roles.values(), *part.constants, *links):
                if name not in system.features(part.type):
                    add_feature(system, part.type, name, Feature(links.get(name, STRING)))
            if part.link and part.link not in system.features(layer.type):
                add_feature(system, layer.type, part.link, Feature(part.type))
    return system


def declare_types(system: TypeSystem, mapping: TypeMapping, has_offsets: bool = True) -> None:
    """Adds a mapped type and its subtypes to a type system, if they are missing."""
    add_type(system, mapping.type, ANNOTATION if has_offsets else TOP)
    for name in mapping.subtypes.values():
        add_type(system, name, mapping.type)


def feature_for(column: AnyColumn, name: str) -> Feature:
    """Returns a feature declaration whose range can hold the column's values.

    It is marked as inferred if the column has none, and mixed kinds raise an error.
    """
    if isinstance(column, Column):
        if not column.strings.values or not column.is_set().any():
            return Feature(STRING, description=INFERRED)
        return Feature(_scalar_range(column.kind, column.distinct() if column.kind is int else []))
    if isinstance(column, References) and column.is_set().any():
        are_annotations = all(target.table.has_offsets for target in column.used_targets())
        return Feature(ANNOTATION if are_annotations else TOP)
    if isinstance(column, ReferenceArrays) and len(column.items):
        return Feature(FS_ARRAY)
    values = [value for value in column.values() if value is not None]
    lists = [value for value in values if isinstance(value, list)]
    items = [item for array in lists for item in array] if lists else values
    references = [item for item in items if item is None or isinstance(item, Structure)]
    if len(lists) not in (0, len(values)) or len(references) not in (0, len(items)):
        raise CaslineError(f"feature '{name}' holds values of different kinds. Give it one kind.")
    if not items:
        return Feature(f"{STRING}Array" if lists else ANNOTATION, description=INFERRED)
    kind = kind_of(items)
    return Feature(_scalar_range(kind, items if kind is int else []) + ("Array" if lists else ""))


def _scalar_range(kind: type, integers: list[Any]) -> str:
    """Returns the UIMA range for a Python type; integers that need it get Long, or even String."""
    if all(int(integer) in _INTEGERS for integer in integers):
        return _RANGES[kind]
    fits_long = all(-(2**63) <= int(integer) < 2**63 for integer in integers)
    return "uima.cas.Long" if fits_long else _RANGES[str]


def check_fit(system: TypeSystem, place: str, declared: Feature, needed: Feature) -> None:
    """Raises an error if the declared feature cannot hold the values that are about to be written.

    They were checked when they were set, but the type map may have changed since.
    """
    if needed.description == INFERRED or declared == needed:
        return
    needed_range, declared_range = (
        element_range(feature) or feature.range for feature in (needed, declared)
    )
    kind, declared_kind = system.kind(needed_range), system.kind(declared_range)
    is_same_shape = (element_range(needed) is None) == (element_range(declared) is None)
    if kind is None:
        fits = declared_kind is None and (
            needed_range in (ANNOTATION, TOP) or declared_range in system.lineage(needed_range)
        )
    else:
        fits = declared_kind in (kind, str) or (kind, declared_kind) == (int, float)
    if not fits or not is_same_shape:
        raise CaslineError(
            f"type conflict: the type system declares {place} as {declared.range}, but "
            f"{needed.range} would be written there. Choose another type map with --types."
        )


_INTEGER = re.compile("0|-?[1-9][0-9]{0,8}")
_DOUBLE = re.compile(r"-?(0|[1-9][0-9]{0,6})\.(0|[0-9]{0,7}[1-9])")


def infer(types: TypeSystem, structures: Structures, schema: Schema) -> None:
    """Declares, marked as inferred, each type and feature of a file that `types` lacks."""
    used = structures.used
    for name in used:
        add_dkpro_type(types, name)
    missing = [name for name in used if name not in types]
    supertypes = _supertypes_from_references(structures, schema) if missing else {}
    supertypes |= schema.implied_supertypes
    for name in missing:
        parent = ANNOTATION if used[name] & {"begin", "end"} else ANNOTATION_BASE
        parent = parent if "sofa" in used[name] else TOP
        add_dkpro_type(types, supertypes.get(name, ""))
        if supertypes.get(name, "") in types:
            parent = supertypes[name]
        types.types[name] = Type(parent, description=INFERRED)
    incomplete = [name for name in used if not used[name] <= schema.features(name).keys()]
    for name in sorted(incomplete, key=lambda name: len(types.lineage(name))):
        for feature in sorted(used[name] - types.features(name).keys()):
            add_feature(types, name, feature, guessed_feature(structures, name, feature))


def guessed_feature(structures: Structures, type_name: str, name: str) -> Feature:
    """Returns a declaration for an undeclared feature: DKPro's, or one inferred from its values."""
    declared = dkpro_features(type_name).get(name)
    return declared or Feature(_range(structures, type_name, name), description=INFERRED)


def _supertypes_from_references(structures: Structures, schema: Schema) -> dict[str, str]:
    """Maps each type that a declared feature refers to to that feature's range, its supertype."""
    supertypes: dict[str, str] = {}
    for type_name, used in structures.used.items():
        type_info = schema.describe(type_name)
        for name in sorted(used & type_info.id_features & type_info.features.keys()):
            feature = type_info.features[name]
            target_type = feature.range if feature.shared else feature.element or feature.range
            if target_type not in BUILT_IN:
                column = structures.column(structures.of_types([type_name]), name).compacted()
                ids = np.array(" ".join(column.strings.values).split(), np.int64)
                supertypes |= dict.fromkeys(
                    structures.types_among(structures.with_ids(ids)), target_type
                )
    return supertypes


def _range(structures: Structures, type_name: str, name: str) -> str:
    """Infers the UIMA range of an undeclared feature from its values in the file."""
    numbers = structures.of_types([type_name])
    entries = structures.find(numbers, name)
    children = entries[entries >= 0][structures.is_child(entries[entries >= 0])]
    if any(not structures.child(entry)[1] for entry in children.tolist()):
        return STRING_ARRAY
    values = set(structures.column(numbers, name).compacted().strings.values)
    ids = {id for value in values for id in value.split()}
    # Nothing but 1 is a flag far more often than a reference to the file's first structure.
    if ids - {"1"} and all(map(PLAIN_ID.fullmatch, ids)):
        targets = structures.with_ids(np.array(list(ids), np.int64))
        if (targets >= 0).all() and SOFA not in structures.types_among(targets):
            return TOP if values == ids else FS_ARRAY
    if values <= {"true", "false"}:
        return "uima.cas.Boolean"
    if all(map(_INTEGER.fullmatch, values)):
        return "uima.cas.Integer"
    return "uima.cas.Double" if all(map(_DOUBLE.fullmatch, values)) else STRING
