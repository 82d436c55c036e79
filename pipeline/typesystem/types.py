"""Type systems as plain data: read, merged, and written."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import xxhash

from ..errors import CaslineError
from ..files.xml import escape

TOP = "uima.cas.TOP"
SOFA = "uima.cas.Sofa"
STRING = "uima.cas.String"
FS_ARRAY = "uima.cas.FSArray"
BYTE_ARRAY = "uima.cas.ByteArray"
STRING_ARRAY = "uima.cas.StringArray"
ANNOTATION_BASE = "uima.cas.AnnotationBase"
ANNOTATION = "uima.tcas.Annotation"
RELATION_ENDS = ("Governor", "Dependent")
"""INCEpTION and DKPro Core give every relation these two features, and nothing else has them."""
DOCUMENT_ANNOTATION = "uima.tcas.DocumentAnnotation"
PRIMITIVE_TYPES: dict[str, type] = {
    STRING: str,
    "uima.cas.Integer": int,
    "uima.cas.Double": float,
    "uima.cas.Boolean": bool,
    "uima.cas.Long": int,
    "uima.cas.Short": int,
    "uima.cas.Byte": int,
    "uima.cas.Float": float,
}
ARRAYS = {f"{name}Array": name for name in PRIMITIVE_TYPES} | {FS_ARRAY: TOP}
LISTS = {f"uima.cas.{name}List": f"uima.cas.{name}" for name in ("String", "Integer", "Float")}
LISTS["uima.cas.FSList"] = TOP
MAX_DEPTH = 100
INFERRED = "Inferred by casline from the documents; no type system declared it."


@dataclass(frozen=True)
class Feature:
    """A UIMA feature's definition: its range type and, for a collection, its element type."""

    range: str
    element: str = ""
    shared: bool = False
    """multipleReferencesAllowed: the array or list is a structure of its own in XMI."""
    description: str = ""


@dataclass
class Type:
    """A UIMA type's definition, without its inherited features."""

    supertype: str
    features: dict[str, Feature] = field(default_factory=dict)
    description: str = ""
    allowed: tuple[str, ...] = ()


def element_range(feature: Feature) -> str | None:
    """Returns the type of the items of an array or list feature; None for any other feature."""
    element = ARRAYS.get(feature.range) or LISTS.get(feature.range)
    return feature.element if element == TOP and feature.element else element


def _built_in_types() -> dict[str, Type]:
    """Returns the types that UIMA predefines, by name."""
    integer, string = Feature("uima.cas.Integer"), Feature(STRING)
    types = {name: Type(TOP) for name in (*PRIMITIVE_TYPES, *LISTS)}
    types |= {name: Type(TOP, {"elements": Feature(name)}) for name in ARRAYS}
    for name, element in LISTS.items():
        node = {"head": Feature(element), "tail": Feature(name, shared=True)}
        types[name.replace("cas.", "cas.NonEmpty")] = Type(name, node)
        types[name.replace("cas.", "cas.Empty")] = Type(name)
    sofa = dict.fromkeys(("sofaID", "mimeType", "sofaString", "sofaURI"), string)
    return types | {
        TOP: Type(""),
        SOFA: Type(TOP, sofa | {"sofaNum": integer, "sofaArray": Feature(TOP)}),
        ANNOTATION_BASE: Type(TOP, {"sofa": Feature(SOFA)}),
        ANNOTATION: Type(ANNOTATION_BASE, {"begin": integer, "end": integer}),
        DOCUMENT_ANNOTATION: Type(ANNOTATION, {"language": string}),
    }


BUILT_IN = _built_in_types()


class TypeSystem:
    """UIMA types by name. A missing type is looked up in `base`, which is never changed."""

    def __init__(self, base: "TypeSystem | None" = None) -> None:
        self.types: dict[str, Type] = {}
        self.base = base

    def definitions(self, name: str) -> Iterator[Type]:
        """Yields each definition of the type: this system's, its bases', then UIMA's own."""
        system: TypeSystem | None = self
        while system:
            if name in system.types:
                yield system.types[name]
            system = system.base
        if name in BUILT_IN:
            yield BUILT_IN[name]

    def definition(self, name: str) -> Type | None:
        """Returns the first of the type's `definitions`, or None."""
        system: TypeSystem | None = self
        while system:
            if name in system.types:
                return system.types[name]
            system = system.base
        return BUILT_IN.get(name)

    def __contains__(self, name: str) -> bool:
        return self.definition(name) is not None

    def lineage(self, name: str) -> list[str]:
        """Returns the type's name followed by those of its supertypes, the nearest first."""
        names: list[str] = []
        while name and name not in names:
            if len(names) == MAX_DEPTH:
                raise CaslineError(f"{names[0]} has over {MAX_DEPTH} supertypes. Flatten them.")
            names.append(name)
            definition = self.definition(name)
            name = definition.supertype if definition else ""
        return names

    def features(self, name: str) -> dict[str, Feature]:
        """Returns the type's features by name, including inherited ones."""
        features: dict[str, Feature] = {}
        for type_name in self.lineage(name):
            for definition in self.definitions(type_name):
                features |= definition.features
        return features

    def kind(self, range_name: str) -> type | None:
        """Returns the Python type of a primitive range, or None if it is not primitive."""
        return next(
            (PRIMITIVE_TYPES[name] for name in self.lineage(range_name) if name in PRIMITIVE_TYPES),
            None,
        )

    def holds_ids(self, feature: Feature) -> bool:
        """Returns whether XMI writes this feature as the ids of other feature structures."""
        collection = ARRAYS.get(feature.range) or LISTS.get(feature.range)
        if collection:
            return feature.shared or collection == TOP
        return feature.range in self and self.kind(feature.range) is None

    def merge(self, other: "TypeSystem") -> list[str]:
        """Adds the other's types and features. Returns the conflicts, in which this one wins."""
        conflicts = []
        for name, new in other.types.items():
            old = self.types.setdefault(name, replace(new, features={}))
            is_more_specific = new.supertype != old.supertype and old.supertype in other.lineage(
                name
            )
            if old.description == INFERRED != new.description:
                old.supertype, old.description = new.supertype, new.description
            elif is_more_specific:
                old.supertype = new.supertype
            elif new.supertype not in self.lineage(name) and new.description != INFERRED:
                conflicts.append(f"{name} extends both {old.supertype} and {new.supertype}")
            old.allowed = tuple(dict.fromkeys(old.allowed + new.allowed))
            for key, feature in new.features.items():
                existing = old.features.setdefault(key, feature)
                if existing.description == INFERRED:
                    is_inferred = feature.description == INFERRED
                    old.features[key] = widen_feature(existing, feature) if is_inferred else feature
                elif feature.description != INFERRED:
                    old_range, new_range = _describe_range(existing), _describe_range(feature)
                    if old_range != new_range:
                        conflicts.append(f"{name}:{key} is both {old_range} and {new_range}")
        return conflicts

    def without_inherited_guesses(self) -> "TypeSystem":
        """Removes inferred features that a supertype already has, and returns `self`.

        Java UIMA refuses a subtype that gives an inherited feature another range.
        """
        for definition in self.types.values():
            inherited = self.features(definition.supertype)
            definition.features = {
                key: feature
                for key, feature in definition.features.items()
                if feature.description != INFERRED or key not in inherited
            }
        return self

    def declarations(self) -> set[tuple[str, str]]:
        """Returns a (type, feature) pair for each feature of each type, and (type, "") too."""
        return {(name, key) for name in self.types for key in ("", *self.features(name))}

    def pieces(self) -> "list[TypeSystem]":
        """Returns the chain of base type systems, the deepest first, ending with this one."""
        return [*(self.base.pieces() if self.base else ()), self]

    def flattened(self) -> "TypeSystem":
        """Returns a new type system that merges this one with all its bases."""
        merged = TypeSystem()
        for piece in self.pieces():
            merged.merge(piece)
        return merged.without_inherited_guesses()

    @cached_property
    def xml(self) -> bytes:
        """The XML descriptor of the types, without the bases'. It is cached, so ask last."""
        body = "".join(_type_xml(name, self.types[name]) for name in sorted(self.types))
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<typeSystemDescription xmlns="http://uima.apache.org/resourceSpecifier">\n'
            f"<types>\n{body}</types>\n</typeSystemDescription>\n"
        ).encode()

    @cached_property
    def checksum(self) -> str:
        """The hash of `xml`."""
        return xxhash.xxh3_128_hexdigest(self.xml)


def widen_feature(first: Feature, second: Feature) -> Feature:
    """Returns an inferred feature whose range can load the values of both features."""
    ranges = {first.range, second.range}
    if len(ranges) == 1:
        return first
    if ranges == {TOP, FS_ARRAY}:
        return Feature(FS_ARRAY, description=INFERRED)
    return Feature(STRING_ARRAY if STRING_ARRAY in ranges else STRING, description=INFERRED)


def _describe_range(feature: Feature) -> str:
    """Returns the feature's range for a message, marked if it is a shared collection."""
    is_collection = feature.range in ARRAYS or feature.range in LISTS
    return f"shared {feature.range}" if feature.shared and is_collection else feature.range


def _element(name: str, value: str) -> str:
    """Returns an XML element with this text, or an empty string if there is no text."""
    return f"<{name}>{escape(value)}</{name}>" if value else ""


def _type_xml(name: str, definition: Type) -> str:
    """Returns the `<typeDescription>` element of a type."""
    features = "".join(
        f"\n    <featureDescription>{_element('name', key)}"
        f"{_element('description', feature.description)}{_element('rangeTypeName', feature.range)}"
        f"{_element('elementType', feature.element)}"
        f"{_element('multipleReferencesAllowed', 'true' if feature.shared else '')}"
        "</featureDescription>"
        for key, feature in definition.features.items()
    )
    allowed = "".join(
        f"<value><string>{escape(value)}</string></value>" for value in definition.allowed
    )
    if features:
        features = f"<features>{features}</features>"
    if allowed:
        allowed = f"<allowedValues>{allowed}</allowedValues>"
    return (
        f"  <typeDescription>{_element('name', name)}"
        f"{_element('description', definition.description)}"
        f"{_element('supertypeName', definition.supertype)}"
        f"{features}{allowed}</typeDescription>\n"
    )
