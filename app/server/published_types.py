"""The type system that covers all that a pipeline writes, which Java needs before any document.

It is that of a sample document with one value of each layer and feature, so the XMI writer alone
decides what the types are called.
"""

from collections import defaultdict
from typing import Any

from ...annotators.segment.multiwords import INNER_FEATURES
from ...pipeline import Annotator, Document, Layer, Pipeline
from ...pipeline.cas.xmi_writer import write_xmi
from ...pipeline.data.roles import LAYERS, ROLES, SEGMENTS, is_feature_of
from ...pipeline.typesystem.types import TypeSystem

FeatureTypes = dict[str, dict[str, type]]
_LANGUAGE_FEATURES: FeatureTypes = {
    "token": {"form": str, "morph": str},
    "multiword": {"value": str},
    "inner_word": dict.fromkeys(INNER_FEATURES, str),
}
"""What a pipeline that tokenizes adds in some languages, and not in others."""
_SPANS = [(0, 1), (0, 1)]
"""Annotations that share their offsets need the most features."""


def published_types(pipeline: Pipeline) -> TypeSystem:
    """Returns the types of all that the pipeline can write, in any of its languages."""
    types = TypeSystem()
    for language_pipeline in pipeline.distinct_languages():
        [output] = write_xmi([_sample(language_pipeline)])
        assert output.types
        types.merge(output.types.flattened())
    return types


def _feature_types(annotators: list[Annotator]) -> FeatureTypes:
    """Returns the layers that the annotators write, each with the types of its features."""
    layers: FeatureTypes = defaultdict(dict)
    for annotator in annotators:
        declared = annotator.feature_types()
        declared = _LANGUAGE_FEATURES | declared if "token" in annotator.provides else declared
        for layer, features in declared.items():
            layers[layer] = features | layers[layer]
        for role in [role for role in annotator.provides if role not in declared]:
            if is_feature_of("token", role):
                layers["token"][role] = ROLES[role].kind
            elif role in SEGMENTS or "." in role:
                layers.setdefault(role, {})
            else:
                layers[role].setdefault("value", str)
                if role not in LAYERS:  # `provides` does not say if it is a layer or a feature
                    layers["token"].setdefault(role, float if "confidence" in role else str)
    return layers


def _sample(pipeline: Pipeline) -> Document:
    """Returns a document with a value of each layer and feature that the pipeline writes."""
    document = Document("a")
    document.types, document.language = pipeline.types, pipeline.language
    schema = document.schema
    for name, features in _feature_types(pipeline.annotators).items():
        type_name = schema.types.type_of(name)
        if schema.is_users(type_name) and name not in schema.types.layers:
            continue  # annotators can add no feature to it
        layer = document.add(name, _SPANS)
        for feature, kind in features.items():
            if feature not in schema.features(type_name):
                layer.put(feature, _sample_values(layer, kind))
    return document


def _sample_values(layer: Layer, kind: type) -> Any:
    """Returns a value for each annotation: of this type, or a reference, or an array of them."""
    if kind is list:
        return [[annotation] for annotation in layer]
    return list(layer) if kind is object else kind(1)
