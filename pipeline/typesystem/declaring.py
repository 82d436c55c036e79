"""Adding types and features to a type system."""

from dataclasses import replace

from .types import BUILT_IN, DOCUMENT_ANNOTATION, Feature, Type, TypeSystem
from .xml_form import dkpro_types

_DKPRO_PACKAGES = ("de.tudarmstadt.ukp.dkpro.", "org.dkpro.")


def dkpro_features(name: str) -> dict[str, Feature]:
    return dkpro_types().features(name) if name.startswith(_DKPRO_PACKAGES) else {}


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


def add_type(types: TypeSystem, name: str, supertype: str) -> None:
    adopt(types, name)
    if name not in types:
        types.types[name] = Type(supertype)


def add_feature(types: TypeSystem, type_name: str, name: str, feature: Feature) -> None:
    if type_name in BUILT_IN and type_name != DOCUMENT_ANNOTATION:
        return
    if type_name not in types.types:
        first = next(types.definitions(type_name))
        inherent = BUILT_IN[type_name].features if type_name in BUILT_IN else {}
        types.types[type_name] = Type(first.supertype, dict(inherent), first.description)
    types.types[type_name].features[name] = feature
    adopt(types, feature.range)
