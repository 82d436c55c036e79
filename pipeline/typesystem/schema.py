"""Looking up and declaring a document's types, with DKPro's definitions as the fallback."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from ..errors import CaslineError, suggest
from .descriptors import dkpro_types
from .maps import NO_NAMESPACE, TypeMap, TypeMapping, built_in_maps
from .types import (
    ANNOTATION,
    ANNOTATION_BASE,
    BUILT_IN,
    DOCUMENT_ANNOTATION,
    TOP,
    Feature,
    Type,
    TypeSystem,
)

_MAX_CACHED_TYPES = 20_000
_DKPRO_PACKAGES = ("de.tudarmstadt.ukp.dkpro.", "org.dkpro.")


def dkpro_features(name: str) -> dict[str, Feature]:
    """Returns the features that DKPro Core defines for a type; none for any other type."""
    return dkpro_types().features(name) if name.startswith(_DKPRO_PACKAGES) else {}


def add_dkpro_type(types: TypeSystem, name: str) -> None:
    """Copies a missing DKPro type into `types`, with its supertypes and its features' ranges."""
    if name.startswith(_DKPRO_PACKAGES) and name not in types and name in dkpro_types().types:
        definition = dkpro_types().types[name]
        features = {
            key: replace(value, description="") for key, value in definition.features.items()
        }
        types.types[name] = Type(definition.supertype, features)
        add_dkpro_type(types, definition.supertype)
        for feature in features.values():
            add_dkpro_type(types, feature.range)
            add_dkpro_type(types, feature.element)


def add_type(types: TypeSystem, name: str, supertype: str) -> None:
    """Declares a type if it is missing: as DKPro defines it, or else with this supertype."""
    add_dkpro_type(types, name)
    if name not in types:
        types.types[name] = Type(supertype)


def add_feature(types: TypeSystem, type_name: str, name: str, feature: Feature) -> None:
    """Declares a feature on a type. Of UIMA's built-in types, only DocumentAnnotation takes it."""
    if type_name in BUILT_IN and type_name != DOCUMENT_ANNOTATION:
        return
    if type_name not in types.types:
        inherited = next(types.definitions(type_name))
        built_in_features = BUILT_IN[type_name].features if type_name in BUILT_IN else {}
        types.types[type_name] = Type(
            inherited.supertype, dict(built_in_features), inherited.description
        )
    types.types[type_name].features[name] = feature
    add_dkpro_type(types, feature.range)


class TypeInfo(NamedTuple):
    """What a schema knows of one type, including its inherited features."""

    is_declared: bool
    lineage: frozenset[str]
    """The type and all its supertypes."""
    features: dict[str, Feature]
    kind: type | None
    """The Python type of a primitive."""
    allowed: tuple[str, ...]
    """The allowed values of a string subtype."""
    id_features: frozenset[str]
    """The features that XMI writes as the ids of other feature structures."""


class Schema:
    """Answers questions on the types of documents that share a type system and a type map."""

    def __init__(self, declared: TypeSystem | None, types: TypeMap) -> None:
        self.types, self.is_strict = types, types.is_strict
        self.base = TypeSystem(declared)
        """The types that every output must declare."""
        if types.declared:
            conflicts = TypeSystem(declared).flattened().merge(types.declared)
            if conflicts and types.is_strict:
                raise CaslineError(f"type conflict with the file's own types: {conflicts[0]}.")
            added = TypeSystem()
            added.types = {
                name: definition
                for name, definition in types.declared.types.items()
                if types.is_strict or name not in self.base
            }
            self.base.merge(added)
        self._system = TypeSystem(self.base)
        self._type_infos: dict[str, TypeInfo] = {}
        self._layers: dict[str, str] = {}
        self.implied_supertypes = {
            name: layer.type
            for type_map in (*built_in_maps(), types)
            for layer in type_map.layers.values()
            for name in (*layer.also, *layer.ignore, *layer.subtypes.values())
        }

    def describe(self, name: str) -> TypeInfo:
        """Returns the cached supertypes and features of a type, which may be undeclared."""
        info = self._type_infos.get(name)
        if info is None:
            if len(self._type_infos) > _MAX_CACHED_TYPES:
                self._type_infos.clear()
            info = self._type_infos[name] = self._look_up(name)
        return info

    def _look_up(self, name: str) -> TypeInfo:
        """Builds the `TypeInfo` of a type, declaring any DKPro types that it depends on."""
        system = self._system
        add_dkpro_type(system, name)
        if name not in system:
            parent = self.implied_supertypes.get(name)
            supertypes = self.describe(parent).lineage if parent else {TOP}
            return TypeInfo(
                False, frozenset({name, *supertypes}), {}, None, (), frozenset({"sofa"})
            )
        add_dkpro_type(
            system, system.lineage(name)[-1]
        )  # the user's type may extend one of DKPro's
        features = system.features(name)
        for feature in features.values():
            add_dkpro_type(system, feature.range)
        with_ids = frozenset(key for key, value in features.items() if system.holds_ids(value))
        allowed = next(system.definitions(name)).allowed
        lineage = frozenset(system.lineage(name))
        return TypeInfo(True, lineage, features, system.kind(name), allowed, with_ids)

    def features(self, name: str) -> dict[str, Feature]:
        """Returns the type's features by name, including inherited ones."""
        return self.describe(name).features

    def lineage_of(self, structure: Any) -> frozenset[str]:
        """Returns a feature structure's type and supertypes; with offsets, Annotation is one."""
        lineage = self.describe(structure.type_name).lineage
        return lineage | {ANNOTATION, ANNOTATION_BASE} if structure._table.has_offsets else lineage

    def layer_of(self, name: str) -> str:
        """Returns the layer for new annotations of a type: its role, or its supertype's role.

        A type without a role has a layer named after it.
        """
        if (layer := self._layers.get(name)) is None:
            if len(self._layers) > _MAX_CACHED_TYPES:
                self._layers.clear()
            layer = self._layers[name] = self._find_layer(name)
        return layer

    def _find_layer(self, name: str) -> str:
        if "." not in name and self.describe(name).is_declared:
            return NO_NAMESPACE + name
        if "." not in name or (role := self.types.role_of(name)) != name:
            return self.types.role_of(name)
        lineage = self.describe(name).lineage
        for role, layer in self.types.layers.items():
            if layer.type in lineage and lineage.isdisjoint(layer.ignore) and not layer.constants:
                return role
        return name

    def subtype_mapping(self, layer: str) -> TypeMapping | None:
        """Returns the layer's mapping if values choose its subtypes, as PER chooses Person."""
        mapping = self.types.layers.get(layer)
        return mapping if mapping and mapping.subtype_by else None

    def is_users(self, name: str) -> bool:
        """Returns whether the type is declared in the type system that the user gave."""
        return self.is_strict and name in self.types.declared.types

    def is_mapped(self, name: str) -> bool:
        """Returns whether the type map assigns this type to a layer."""
        return self.types.role_of(name) != name

    def unknown_type(self, name: str) -> CaslineError:
        """Returns the error for a type that the user's type system lacks, with a suggestion."""
        names = self.types.declared.types
        close = [declared for declared in names if declared.lower() == name.lower()]
        hint = f"Did you mean '{close[0]}'?" if close else suggest(name, list(names)[:200])
        return CaslineError(f"the type system has no type '{name}'. {hint}")


@lru_cache(32)
def schema_of(declared: TypeSystem | None, types: TypeMap | None) -> Schema:
    """Returns the shared schema for a type system and a type map, by default DKPro's."""
    return Schema(declared, types or built_in_maps()[0])
