"""Types and features that a file uses, and no type system declares."""

import re

import numpy as np

from ..typesystem.declaring import add_feature, adopt, dkpro_features
from ..typesystem.schema import Schema
from ..typesystem.types import (
    ANNOTATION,
    ANNOTATION_BASE,
    BUILT_IN,
    FS_ARRAY,
    INFERRED,
    SOFA,
    STRING,
    STRING_ARRAY,
    TOP,
    Feature,
    Type,
    TypeSystem,
)
from .structures import PLAIN_ID, Structures

_INTEGER = re.compile("0|-?[1-9][0-9]{0,8}")
_DOUBLE = re.compile(r"-?(0|[1-9][0-9]{0,6})\.(0|[0-9]{0,7}[1-9])")


def infer(types: TypeSystem, structures: Structures, schema: Schema) -> None:
    """Declares, marked as inferred, each type and feature of a file that `types` lacks."""
    used = structures.used
    for name in used:
        adopt(types, name)
    missing = [name for name in used if name not in types]
    supertypes = _supertypes_from_references(structures, schema) if missing else {}
    supertypes |= schema.implied_supertypes
    for name in missing:
        parent = ANNOTATION if used[name] & {"begin", "end"} else ANNOTATION_BASE
        parent = parent if "sofa" in used[name] else TOP
        adopt(types, supertypes.get(name, ""))
        if supertypes.get(name, "") in types:
            parent = supertypes[name]
        types.types[name] = Type(parent, description=INFERRED)
    incomplete = [name for name in used if not used[name] <= schema.features(name).keys()]
    for name in sorted(incomplete, key=lambda name: len(types.lineage(name))):
        for feature in sorted(used[name] - types.features(name).keys()):
            add_feature(types, name, feature, guessed_feature(structures, name, feature))


def guessed_feature(structures: Structures, type_name: str, name: str) -> Feature:
    known = dkpro_features(type_name).get(name)
    return known or Feature(_range(structures, type_name, name), description=INFERRED)


def _supertypes_from_references(structures: Structures, schema: Schema) -> dict[str, str]:
    """A structure that a declared feature points to is of that feature's range."""
    found: dict[str, str] = {}
    for type_name, used in structures.used.items():
        known = schema.describe(type_name)
        for name in sorted(used & known.id_features & known.features.keys()):
            feature = known.features[name]
            wanted = feature.range if feature.shared else feature.element or feature.range
            if wanted not in BUILT_IN:
                column = structures.column(structures.of_types([type_name]), name).compacted()
                ids = np.array(" ".join(column.strings.values).split(), np.int64)
                found |= dict.fromkeys(structures.types_among(structures.with_ids(ids)), wanted)
    return found


def _range(structures: Structures, type_name: str, name: str) -> str:
    numbers = structures.of_types([type_name])
    entries = structures.find(numbers, name)
    children = entries[entries >= 0][structures.is_child(entries[entries >= 0])]
    if any(not structures.child(entry)[1] for entry in children.tolist()):
        return STRING_ARRAY
    values = set(structures.column(numbers, name).compacted().strings.values)
    ids = {id for value in values for id in value.split()}
    if ids and all(map(PLAIN_ID.fullmatch, ids)):
        targets = structures.with_ids(np.array(list(ids), np.int64))
        if (targets >= 0).all() and SOFA not in structures.types_among(targets):
            return TOP if values == ids else FS_ARRAY
    if values <= {"true", "false"}:
        return "uima.cas.Boolean"
    if all(map(_INTEGER.fullmatch, values)):
        return "uima.cas.Integer"
    return "uima.cas.Double" if all(map(_DOUBLE.fullmatch, values)) else STRING
