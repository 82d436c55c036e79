"""Completing a type system, so that it declares all that is written."""

import re
from dataclasses import replace

from ..errors import CaslineError
from ..typesystem.maps import Spelling
from ..typesystem.types import (
    ANNOTATION,
    ANNOTATION_BASE,
    BUILT_IN,
    DOCUMENT_ANNOTATION,
    FS_ARRAY,
    INFERRED,
    KINDS,
    SOFA,
    STRING,
    STRING_ARRAY,
    TOP,
    Feature,
    Type,
    TypeSystem,
    dkpro_types,
)
from .store import Cas, Structure

_DKPRO_PACKAGES = ("de.tudarmstadt.ukp.dkpro.", "org.dkpro.")
_INTEGER = re.compile("0|-?[1-9][0-9]{0,8}")
_DOUBLE = re.compile(r"-?(0|[1-9][0-9]{0,6})\.(0|[0-9]{0,7}[1-9])")


def adopt(types: TypeSystem, name: str) -> None:
    """Declares a DKPro type that `types` lacks, with the types that it is built on."""
    if name.startswith(_DKPRO_PACKAGES) and name not in types and name in dkpro_types().types:
        known = dkpro_types().types[name]
        features = {key: replace(value, description="") for key, value in known.features.items()}
        types.types[name] = Type(known.supertype, features)
        adopt(types, known.supertype)
        for feature in features.values():
            adopt(types, feature.range)
            adopt(types, feature.element)


def known_types(cas: Cas) -> TypeSystem:
    """What is certain about a CAS's types: its own type system, then DKPro's."""
    types = TypeSystem(cas.declared)
    for name in cas.by_type:
        adopt(types, name)
    return types


def _add_feature(types: TypeSystem, type_name: str, name: str, feature: Feature) -> None:
    if type_name in BUILT_IN and type_name != DOCUMENT_ANNOTATION:
        return
    if type_name not in types.types:
        first = next(types.definitions(type_name))
        inherent = BUILT_IN[type_name].features if type_name in BUILT_IN else {}
        types.types[type_name] = Type(first.supertype, dict(inherent), first.description)
    types.types[type_name].features[name] = feature
    adopt(types, feature.range)


def declare(types: TypeSystem, spelling: Spelling, kinds: dict[str, type]) -> None:
    """Declares a spelling's types and features. `kinds` has the roles that are being written."""
    for name in (spelling.type, *spelling.subtypes.values()):
        adopt(types, name)
        if name not in types:
            types.types[name] = Type(ANNOTATION if name == spelling.type else spelling.type)
    features = types.features(spelling.type)
    wanted = [(name, kinds.get(role)) for role, name in spelling.features.items()]
    for name, kind in [*wanted, *((name, None) for name in spelling.constants)]:
        if name not in features:
            range_name = next(key for key, value in KINDS.items() if value is (kind or str))
            _add_feature(types, spelling.type, name, Feature(range_name))
        elif kind and types.kind(features[name].range) not in (
            kind,
            str,
            float if kind is int else str,
        ):
            raise _conflict(spelling.type, name, features[name], f"{kind.__name__} values")


def declare_link(types: TypeSystem, type_name: str, name: str, target: str, used: bool) -> None:
    feature = types.features(type_name).get(name)
    if feature is None:
        _add_feature(types, type_name, name, Feature(target))
    elif used and feature.range not in types.lineage(target):
        raise _conflict(type_name, name, feature, f"a {target}")


def _conflict(type_name: str, name: str, feature: Feature, ours: str) -> CaslineError:
    return CaslineError(
        f"type conflict: the type system declares {type_name}:{name} as {feature.range}, but "
        f"{ours} would be written there. Choose another type map with --types."
    )


def infer(types: TypeSystem, cas: Cas, supertypes: dict[str, str]) -> None:
    """Declares, marked as inferred, each type and feature of a CAS that `types` lacks."""
    for name in cas.by_type:
        adopt(types, name)
    missing = [name for name in cas.by_type if name not in types]
    if missing:
        supertypes = _supertypes_from_references(types, cas) | supertypes
    for name in missing:
        used = cas.used[name]
        parent = ANNOTATION if used & {"begin", "end"} else ANNOTATION_BASE
        parent = parent if "sofa" in used else TOP
        if supertypes.get(name, "") in types:
            parent = supertypes[name]
        types.types[name] = Type(parent, description=INFERRED)
    for name in sorted(cas.by_type, key=lambda name: len(types.lineage(name))):
        structures = cas.by_type[name]
        undeclared = sorted(cas.used[name] - types.features(name).keys())
        for feature in [each for each in undeclared if not each.startswith("{")]:
            known = dkpro_types().features(name) if name.startswith(_DKPRO_PACKAGES) else {}
            guess = Feature(_range(structures, feature, cas), description=INFERRED)
            _add_feature(types, name, feature, known.get(feature, guess))


def _supertypes_from_references(types: TypeSystem, cas: Cas) -> dict[str, str]:
    """A structure that a declared feature points to is of that feature's range."""
    found: dict[str, str] = {}
    features = {name: types.features(name) for name in cas.by_type}
    for structure, name, ids in cas.references(types):
        feature = features[structure.type][name]
        wanted = feature.range if feature.shared else feature.element or feature.range
        if wanted not in BUILT_IN:
            found.update({cas.by_id[id].type: wanted for id in ids if id in cas.by_id})
    return found


def _range(structures: list[Structure], name: str, cas: Cas) -> str:
    children = [c for structure in structures for c in structure.children if c.name == name]
    if any(not child.is_reference for child in children):
        return STRING_ARRAY
    values = {value for structure in structures if (value := structure.get(name)) is not None}
    ids = {id for value in values for id in value.split()}
    if ids and all(id in cas.by_id and cas.by_id[id].type != SOFA for id in ids):
        return TOP if values == ids else FS_ARRAY
    if values <= {"true", "false"}:
        return "uima.cas.Boolean"
    if all(map(_INTEGER.fullmatch, values)):
        return "uima.cas.Integer"
    return "uima.cas.Double" if all(map(_DOUBLE.fullmatch, values)) else STRING
