"""What is known of a document's types: from its file, from the user, and else from DKPro."""

from functools import lru_cache
from typing import Any, NamedTuple

from ..errors import CaslineError, suggest
from .declaring import adopt
from .maps import NO_NAMESPACE, TypeMap, built_in_maps
from .types import ANNOTATION, ANNOTATION_BASE, TOP, Feature, TypeSystem

_REMEMBERED = 20_000


class Known(NamedTuple):
    is_declared: bool
    lineage: frozenset[str]
    features: dict[str, Feature]
    kind: type | None
    """The Python type of a primitive."""
    allowed: tuple[str, ...]
    id_features: frozenset[str]


class Schema:
    """Shared by the documents of one type system and map, so each type is looked up once."""

    def __init__(self, declared: TypeSystem | None, types: TypeMap) -> None:
        self.types, self.is_strict = types, types.is_strict
        self.base = TypeSystem(declared)
        """What any output must declare."""
        if types.declared:
            conflicts = TypeSystem(declared).flattened().merge(types.declared)
            if conflicts and types.is_strict:
                raise CaslineError(f"type conflict with the file's own types: {conflicts[0]}.")
            own = TypeSystem()
            own.types = {
                name: found
                for name, found in types.declared.types.items()
                if types.is_strict or name not in self.base
            }
            self.base.merge(own)
        self._system = TypeSystem(self.base)
        self._known: dict[str, Known] = {}
        self.implied_supertypes = {
            name: layer.type
            for each in (*built_in_maps(), types)
            for layer in each.layers.values()
            for name in (*layer.also, *layer.ignore)
        }

    def describe(self, name: str) -> Known:
        known = self._known.get(name)
        if known is None:
            if len(self._known) > _REMEMBERED:
                self._known.clear()
            known = self._known[name] = self._look_up(name)
        return known

    def _look_up(self, name: str) -> Known:
        system = self._system
        adopt(system, name)
        if name not in system:
            parent = self.implied_supertypes.get(name)
            above = self.describe(parent).lineage if parent else {TOP}
            return Known(False, frozenset({name, *above}), {}, None, (), frozenset({"sofa"}))
        adopt(system, system.lineage(name)[-1])  # the user's type may extend one of DKPro's
        features = system.features(name)
        for feature in features.values():
            adopt(system, feature.range)
        with_ids = frozenset(key for key, value in features.items() if system.holds_ids(value))
        allowed = next(system.definitions(name)).allowed
        lineage = frozenset(system.lineage(name))
        return Known(True, lineage, features, system.kind(name), allowed, with_ids)

    def features(self, name: str) -> dict[str, Feature]:
        return self.describe(name).features

    def lineage_of(self, structure: Any) -> frozenset[str]:
        """An annotation is one, even if its type is not declared."""
        lineage = self.describe(structure.type_name).lineage
        return lineage | {ANNOTATION, ANNOTATION_BASE} if structure._table.has_offsets else lineage

    def layer_of(self, name: str) -> str:
        """The table that new annotations of a type go to: its role's, also for a subtype."""
        if "." not in name and self.describe(name).is_declared:
            return NO_NAMESPACE + name
        if "." not in name or (role := self.types.role_of(name)) != name:
            return self.types.role_of(name)
        lineage = self.describe(name).lineage
        for role, layer in self.types.layers.items():
            if layer.type in lineage and lineage.isdisjoint(layer.ignore) and not layer.constants:
                return role
        return name

    def is_users(self, name: str) -> bool:
        """Whether the user's own type system declares it, and so has the last word."""
        return self.is_strict and name in self.types.declared.types

    def is_mapped(self, name: str) -> bool:
        return self.types.role_of(name) != name

    def unknown_type(self, name: str) -> CaslineError:
        known = self.types.declared.types
        close = [each for each in known if each.lower() == name.lower()]
        hint = f"Did you mean '{close[0]}'?" if close else suggest(name, list(known)[:200])
        return CaslineError(f"the type system has no type '{name}'. {hint}")


@lru_cache(32)
def schema_of(declared: TypeSystem | None, types: TypeMap | None) -> Schema:
    return Schema(declared, types or built_in_maps()[0])
