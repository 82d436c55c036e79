"""Reading UIMA's type system descriptors."""

import importlib.util
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import CaslineError
from ..files.xml import parse_tree
from .types import BUILT_IN, DOCUMENT_ANNOTATION, STRING, Feature, Type, TypeSystem


def parse_type_system(data: bytes) -> TypeSystem:
    """The types that one descriptor declares itself."""
    return declared_in(description_in(parse_tree(data)))


def child_text(element: Any, name: str) -> str:
    return str(element.findtext("{*}" + name) or "").strip()


def description_in(root: Any) -> Any:
    description = next(root.iter("{*}typeSystemDescription"), None)
    if description is None:
        raise CaslineError("holds no <typeSystemDescription>. Name a UIMA type system.")
    return description


def declared_in(description: Any) -> TypeSystem:
    system = TypeSystem()
    for element in description.iter("{*}typeDescription"):
        name, supertype = child_text(element, "name"), child_text(element, "supertypeName")
        if name in BUILT_IN and name != DOCUMENT_ANNOTATION:
            continue
        if not name or not supertype:
            raise CaslineError(f"line {element.sourceline}: give the type a name and a supertype.")
        definition = system.types.setdefault(name, Type(supertype))
        definition.description = child_text(element, "description")
        definition.allowed = tuple(value.text or "" for value in element.iter("{*}string"))
        for feature in element.iter("{*}featureDescription"):
            fields = {child.tag.rpartition("}")[2]: (child.text or "").strip() for child in feature}
            definition.features[fields.get("name", "")] = Feature(
                fields.get("rangeTypeName", ""),
                fields.get("elementType", ""),
                fields.get("multipleReferencesAllowed", "").lower() == "true",
                fields.get("description", ""),
            )
    return system


@cache
def dkpro_types() -> TypeSystem:
    """DKPro Core's types, from the file that cassis ships, without the cost of importing it."""
    spec = importlib.util.find_spec("cassis")
    assert spec and spec.origin
    path = Path(spec.origin).parent / "resources" / "dkpro-core-types.xml"
    system = parse_type_system(path.read_bytes())
    system.types.pop(DOCUMENT_ANNOTATION, None)
    strings = ("documentTitle", "documentId", "documentUri", "collectionId", "documentBaseUri")
    features = dict.fromkeys(strings, Feature(STRING))
    system.types["de.tudarmstadt.ukp.dkpro.core.api.metadata.type.DocumentMetaData"] = Type(
        DOCUMENT_ANNOTATION, features | {"isLastSegment": Feature("uima.cas.Boolean")}
    )
    return system
