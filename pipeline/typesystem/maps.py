"""Type maps, which say which UIMA types and features hold each layer and role."""

import keyword
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints, ValidationInfo, field_validator

from ..config.resources import Resources
from ..config.settings import StrictSettings, parse_yaml, validate
from ..errors import CaslineError
from .types import DOCUMENT_ANNOTATION, TypeSystem

CASLINE_PACKAGE = "casline"
"""The UIMA package for layers and features that a type map lacks, so that none is lost."""
NO_NAMESPACE = "uima.noNamespace."
"""Keeps the table of a type with no package apart from any layer of that name."""
OWNER_FEATURE = "of"
"""The feature by which an unmapped feature's annotation refers to the one it describes."""
TypeName = Annotated[str, StringConstraints(pattern=r"^[^\W\d]\w*(\.[^\W\d]\w*)*$")]
FeatureName = Annotated[str, StringConstraints(pattern=r"^[^\W\d]\w*$")]


class TypeMapping(StrictSettings):
    """Maps the features of a layer to the features of one UIMA type."""

    type: TypeName
    features: dict[str, FeatureName] = Field(default={})
    link: FeatureName | None = None
    subtype_by: str | None = None
    """The role whose value chooses the subtype of a new annotation."""
    subtypes: dict[str, TypeName] = Field(default={})
    """The subtype for each value. One without a package lies in the package of `type`."""
    constants: dict[FeatureName, str] = Field(default={})
    governor: FeatureName | None = None
    dependent: FeatureName | None = None
    itemized: str | None = None
    """A role like `Case=Nom|Number=Sing`, whose items are also features of their own."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    @field_validator("subtypes")
    @classmethod
    def _add_package(cls, subtypes: dict[str, str], fields: ValidationInfo) -> dict[str, str]:
        """Returns the subtypes with their full names."""
        package, dot, _ = fields.data.get("type", "").rpartition(".")
        return {
            value: name if "." in name else package + dot + name for value, name in subtypes.items()
        }

    def subtype_for(self, value: object) -> str:
        """Returns the type of a new annotation with this value, such as POS_NOUN for NOUN.

        An unlisted value such as `nsubj:outer` is looked up without its part from the colon on.
        """
        label = str(value)
        return self.subtypes.get(label) or self.subtypes.get(label.partition(":")[0], self.type)

    @cached_property
    def roles(self) -> dict[str, str]:
        """The UIMA feature's name for each role, including `head` for a relation's governor."""
        return self.features | ({"head": self.governor} if self.governor else {})

    def role_of(self, feature: str) -> str:
        """Returns the role that a UIMA feature holds, or the feature's name if it holds none."""
        return self._roles_by_name.get(feature, feature)

    @cached_property
    def _roles_by_name(self) -> dict[str, str]:
        """Each role, by its own name and by that of its UIMA feature."""
        by_feature = {name: role for role, name in reversed(self.roles.items())}
        return by_feature | {role: role for role in self.roles}


class LayerMap(TypeMapping):
    """Maps a layer to its main UIMA type, and to types attached to it, such as DKPro's POS."""

    also: list[TypeName] = Field(default=[])
    ignore: list[TypeName] = Field(default=[])
    attached: list[TypeMapping] = Field(default=[])


class TypeMap(StrictSettings):
    """Maps all layers to the types of one type system, such as DKPro Core's or cTAKES's."""

    layers: dict[str, LayerMap]
    zones: list[TypeName] = Field(default=[])
    document: TypeName = DOCUMENT_ANNOTATION
    metadata: TypeName = f"{CASLINE_PACKAGE}.Metadata"
    trim: bool = False
    description: str = ""
    name: str = ""
    declared: Any = None
    """The TypeSystem that came with the map."""
    is_strict: bool = False
    """Whether the user declared their types, so that any other is a mistake."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    @staticmethod
    def load(name: Any, resources: Resources | None = None, base: Path | None = None) -> "TypeMap":
        """Loads a built-in type map by its name, or a YAML file by its path relative to `base`."""
        resources = resources or Resources()
        path = resources.find(name, base, "typemaps")
        if path.suffix.lower() == ".xml":
            raise CaslineError(f"{name} is no type map. Name a type system with --type-system.")
        return _parse_type_map(resources.text(path), path)

    def role_of(self, type_name: str) -> str:
        """Returns the layer that a UIMA type is mapped to, or the type's name if there is none."""
        for role, layer in self.layers.items():
            if layer.type == type_name and not layer.constants:
                return role
        if type_name.startswith(f"{CASLINE_PACKAGE}.layer."):
            return role_of_fallback_type(type_name)
        return type_name

    def type_of(self, layer: str) -> str:
        """Returns the UIMA type that a layer is written as; `casline.layer.*` if unmapped."""
        if layer in self.layers:
            return self.layers[layer].type
        return (
            layer.removeprefix(NO_NAMESPACE) if "." in layer else fallback_type_name("layer", layer)
        )


@lru_cache(16)
def with_type_system(types: TypeMap | None, declared: TypeSystem | None) -> TypeMap | None:
    """Returns the type map, by default DKPro's, with the user's type system made binding.

    If `declared` is None, `types` is returned unchanged.
    """
    if declared is None:
        return types
    types, merged = types or built_in_maps()[0], TypeSystem()
    if types.is_strict and types.declared.checksum == declared.checksum:
        return types
    for system in filter(None, (declared, types.declared)):
        merged.merge(system)
    return types.model_copy(update={"declared": merged, "is_strict": True})


def with_type_map(old: TypeMap | None, new: TypeMap) -> TypeMap:
    """Returns the type map `new`, carrying over any user's type system that `old` has."""
    if old is None or not old.is_strict or old is new:
        return new
    return with_type_system(new, old.declared) or new


@cache
def fallback_mapping(layer: str, feature: str) -> TypeMapping:
    """Returns the mapping for an unmapped feature: a separate annotation at the same offsets."""
    type_name = fallback_type_name(layer, feature)
    return TypeMapping(type=type_name, features={feature: "value"}, dependent=OWNER_FEATURE)


@cache
def keyword_features() -> dict[str, str]:
    """Returns a safe UIMA name for each feature name that cassis cannot load, such as `class`."""
    cassis_members = ("xmiID", "get", "set", "get_covered_text")
    return {name: f"{name}_" for name in (*keyword.kwlist, *cassis_members)}


def fallback_type_name(package: str, role: str) -> str:
    """Returns the type name `casline.PACKAGE.Role` for an unmapped layer or feature."""
    return f"{CASLINE_PACKAGE}.{package}.{role[0].upper()}{role[1:]}"


def role_of_fallback_type(type_name: str) -> str:
    """Returns the role that a type name from `fallback_type_name` stands for."""
    short = type_name.rpartition(".")[2]
    return short[:1].lower() + short[1:]


@cache
def _parse_type_map(text: str, path: Path) -> TypeMap:
    content = parse_yaml(text, path)
    for internal in content.keys() & {"name", "declared", "is_strict"}:
        raise CaslineError(f"{content.places[internal]}: unknown setting '{internal}'. Remove it.")
    return validate(TypeMap, content, content.place).model_copy(update={"name": path.stem})


@cache
def built_in_maps() -> list[TypeMap]:
    """Returns the type maps for DKPro Core (the default), UIMA's examples and cTAKES."""
    return [TypeMap.load(name) for name in ("dkpro", "uima", "ctakes")]
