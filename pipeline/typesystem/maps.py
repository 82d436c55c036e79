"""How each role is spelled in XMI."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from ..config.resources import Resources
from ..config.settings import Strict, parse_yaml, validate
from ..errors import CaslineError
from .types import DOCUMENT_ANNOTATION

OWN_PACKAGE = "casline"
"""What a map does not spell is written in this package, so that nothing is lost."""
HEAD = "head_offset"
"""The feature that holds the distance from a token to its syntactic head, in anchors."""
TypeName = Annotated[str, StringConstraints(pattern=r"^[^\W\d]\w*(\.[^\W\d]\w*)*$")]
FeatureName = Annotated[str, StringConstraints(pattern=r"^[^\W\d]\w*$")]


class Spelling(Strict):
    """One kind of structure, and the features of a layer that it holds."""

    type: TypeName
    features: dict[str, FeatureName] = Field(default={})
    link: FeatureName | None = None
    subtype_by: str | None = None
    subtypes: dict[str, TypeName] = Field(default={})
    constants: dict[FeatureName, str] = Field(default={})
    governor: FeatureName | None = None
    dependent: FeatureName | None = None

    @property
    def roles(self) -> list[str]:
        return [*self.features, *([HEAD] if self.governor else [])]


class LayerMap(Spelling):
    also: list[TypeName] = Field(default=[])
    ignore: list[TypeName] = Field(default=[])
    attached: list[Spelling] = Field(default=[])


class TypeMap(Strict):
    layers: dict[str, LayerMap]
    zones: list[TypeName] = Field(default=[])
    document: TypeName = DOCUMENT_ANNOTATION
    metadata: TypeName = f"{OWN_PACKAGE}.Metadata"
    trim: bool = False
    description: str = ""
    name: str = ""
    declared: Any = None
    """The TypeSystem that came with the map."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    @staticmethod
    def load(name: Any, resources: Resources | None = None, base: Path | None = None) -> "TypeMap":
        """A built-in map, or a YAML file."""
        resources = resources or Resources()
        path = resources.find(name, base, "typemaps")
        if path.suffix.lower() == ".xml":
            raise CaslineError(f"{name} is no type map. Name a type system with --type-system.")
        return _parse(resources.text(path), path)

    def role_of(self, type_name: str) -> str:
        """The layer of this type: its role if it has one, else the name itself."""
        for role, spelled in self.layers.items():
            if spelled.type == type_name:
                return role
        if type_name.startswith(f"{OWN_PACKAGE}.layer."):
            return own_role(type_name)
        return type_name

    def spell(self, layer: str, features: list[str]) -> LayerMap:
        """How a layer with these features is written."""
        if layer not in self.layers:
            type_name = layer if "." in layer else _own_type("layer", layer)
            return LayerMap.model_construct(type=type_name, features={f: f for f in features})
        spelled = self.layers[layer]
        mapped = {role for part in (spelled, *spelled.attached) for role in part.roles}
        extra = [
            Spelling.model_construct(type=_own_type(layer, role), features={role: "value"})
            for role in sorted(set(features) - mapped)
        ]
        return (
            spelled.model_copy(update={"attached": spelled.attached + extra}) if extra else spelled
        )


def _own_type(package: str, role: str) -> str:
    return f"{OWN_PACKAGE}.{package}.{role[0].upper()}{role[1:]}"


def own_role(type_name: str) -> str:
    short = type_name.rpartition(".")[2]
    return short[:1].lower() + short[1:]


@cache
def _parse(text: str, path: Path) -> TypeMap:
    content = parse_yaml(text, path)
    for internal in content.keys() & {"name", "declared"}:
        raise CaslineError(f"{content.places[internal]}: unknown setting '{internal}'. Remove it.")
    return validate(TypeMap, content, content.place).model_copy(update={"name": path.stem})


@cache
def built_in_maps() -> list[TypeMap]:
    return [TypeMap.load(name) for name in ("dkpro", "uima", "ctakes")]
