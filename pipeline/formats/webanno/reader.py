"""Reads WebAnno TSV 3.

A parsed file is converted to XMI and read as that, so that there is only one way to build a CAS.
"""

import dataclasses
from typing import Any

from ...data.document import Document
from ...errors import CaslineError
from ...files.xml import Namespaces, escape, is_name, is_type_name
from ...typesystem.maps import built_in_maps
from ...typesystem.schema import add_feature, add_type
from ...typesystem.types import (
    ANNOTATION,
    ANNOTATION_BASE,
    FS_ARRAY,
    RELATION_ENDS,
    STRING,
    TOP,
    Feature,
    TypeSystem,
)
from ..base import Input
from ..uima import read_xmi
from .parser import TsvParser
from .syntax import CHAINS, RELATIONS, LayerDeclaration, Slot, chain_type

_SOFA = 1


def read_webanno(source: Input) -> Document:
    """Reads WebAnno TSV 3 as a document, with the types that its header declares."""
    if not source.text.lstrip().startswith("#FORMAT=WebAnno TSV 3"):
        raise CaslineError("line 1: expected '#FORMAT=WebAnno TSV 3'. Export it as TSV 3 or XMI.")
    parser = TsvParser(source.text)
    types = TypeSystem()
    for given in filter(None, (source.options.type_system, source.declared)):
        types.merge(given)
    for layer in parser.layers:
        _declare(types, layer)
    _link_tokens(parser)
    options = dataclasses.replace(source.options, encoding=None)
    return read_xmi(Input(_as_xmi(parser).encode(errors="replace"), source.name, options, types))


def _declare(types: TypeSystem, layer: LayerDeclaration) -> None:
    """Adds a layer's types to the type system. A feature that it does not know becomes a string."""

    def declare(name: str, supertype: str, features: dict[str, Feature]) -> None:
        are_names = is_type_name(name) and all(map(is_name, features))
        if not are_names or features.keys() & {"begin", "end", "sofa"}:
            raise CaslineError(f"the header's '{name}' has a faulty name or feature. Correct it.")
        add_type(types, name, supertype)
        for key in [key for key in features if key not in types.features(name)]:
            add_feature(types, name, key, features[key])

    features = {}
    for feature in layer.features:
        if isinstance(feature, Slot):
            link_features = {"role": Feature(STRING), "target": Feature(ANNOTATION)}
            declare(feature.link_type, TOP, link_features)
            features[feature.name] = Feature(FS_ARRAY, feature.link_type)
        else:
            features[feature] = Feature(STRING)
    if layer.kind == RELATIONS:
        features |= dict.fromkeys(RELATION_ENDS, Feature(ANNOTATION))
    if layer.kind == CHAINS:
        features["next"] = Feature(layer.type)
    declare(layer.type, ANNOTATION, features)
    if layer.kind == CHAINS:
        declare(chain_type(layer.type), ANNOTATION_BASE, {"first": Feature(layer.type)})


def _link_tokens(parser: TsvParser) -> None:
    """Links each token to its POS, lemma and similar annotations, as DKPro's Token does."""
    links = {
        attached.type: attached.link for attached in built_in_maps()[0].layers["token"].attached
    }
    for structure in parser.structures:
        if (link := links.get(structure.type)) and structure.span in parser.tokens:
            parser.tokens[structure.span].features.setdefault(link, structure)


def _as_xmi(parser: TsvParser) -> str:
    """Returns the parsed text and structures as an XMI document."""
    ids = {structure: str(id) for id, structure in enumerate(parser.structures, _SOFA + 1)}
    namespaces, elements, members = Namespaces(), [], []

    def attribute_value(value: Any) -> str:
        if isinstance(value, str):
            return escape(value)
        return " ".join(map(ids.__getitem__, value)) if isinstance(value, list) else ids[value]

    for structure, id in ids.items():
        element = f'<{namespaces.tag(structure.type)} xmi:id="{id}"'
        if span := structure.span:
            element += f' begin="{span[0]}" end="{span[1]}"'
        for name, value in structure.features.items():
            if value is not None:
                element += f' {name}="{attribute_value(value)}"'
        if span or "first" in structure.features:
            element += f' sofa="{_SOFA}"'
            members.append(id)
        elements.append(element + "/>\n")
    sofa, view = namespaces.tag("uima.cas.Sofa"), namespaces.tag("uima.cas.View")
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<xmi:XMI{namespaces.declarations()} xmi:version="2.0">\n'
        f'{"".join(elements)}<{sofa} xmi:id="{_SOFA}" sofaNum="1" sofaID="_InitialView" '
        f'mimeType="text" sofaString="{escape(parser.text)}"/>\n'
        f'<{view} sofa="{_SOFA}" members="{" ".join(members)}"/>\n</xmi:XMI>\n'
    )
