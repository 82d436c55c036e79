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
DOCUMENT_ANNOTATION = "uima.tcas.DocumentAnnotation"
KINDS: dict[str, type] = {
    STRING: str,
    "uima.cas.Integer": int,
    "uima.cas.Double": float,
    "uima.cas.Boolean": bool,
    "uima.cas.Long": int,
    "uima.cas.Short": int,
    "uima.cas.Byte": int,
    "uima.cas.Float": float,
}
ARRAYS = {f"{name}Array": name for name in KINDS} | {FS_ARRAY: TOP}
LISTS = {f"uima.cas.{name}List": f"uima.cas.{name}" for name in ("String", "Integer", "Float")}
LISTS["uima.cas.FSList"] = TOP
MAX_DEPTH = 100
INFERRED = "Inferred by casline from the documents; no type system declared it."


@dataclass(frozen=True)
class Feature:
    range: str
    element: str = ""
    shared: bool = False
    """multipleReferencesAllowed: the array or list is a structure of its own in XMI."""
    description: str = ""


@dataclass
class Type:
    supertype: str
    features: dict[str, Feature] = field(default_factory=dict)
    description: str = ""
    allowed: tuple[str, ...] = ()


def element_range(feature: Feature) -> str | None:
    """Of an array's or a list's items; None for any other feature."""
    element = ARRAYS.get(feature.range) or LISTS.get(feature.range)
    return feature.element if element == TOP and feature.element else element


def _built_in() -> dict[str, Type]:
    integer, string = Feature("uima.cas.Integer"), Feature(STRING)
    types = {name: Type(TOP) for name in (*KINDS, *LISTS)}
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


BUILT_IN = _built_in()


class TypeSystem:
    """Types by name. What this one lacks is looked up in `base`, which it never changes."""

    def __init__(self, base: "TypeSystem | None" = None) -> None:
        self.types: dict[str, Type] = {}
        self.base = base

    def definitions(self, name: str) -> Iterator[Type]:
        if name in self.types:
            yield self.types[name]
        if self.base:
            yield from self.base.definitions(name)
        elif name in BUILT_IN:
            yield BUILT_IN[name]

    def __contains__(self, name: str) -> bool:
        return any(self.definitions(name))

    def lineage(self, name: str) -> list[str]:
        """The type, then its supertypes."""
        names: list[str] = []
        while name and name not in names:
            if len(names) == MAX_DEPTH:
                raise CaslineError(f"{names[0]} has over {MAX_DEPTH} supertypes. Flatten them.")
            names.append(name)
            name = next((found.supertype for found in self.definitions(name)), "")
        return names

    def features(self, name: str) -> dict[str, Feature]:
        """Inherited ones too."""
        definitions = [found for each in self.lineage(name) for found in self.definitions(each)]
        return {key: value for found in definitions for key, value in found.features.items()}

    def kind(self, range_name: str) -> type | None:
        """The Python type of a primitive range."""
        return next((KINDS[name] for name in self.lineage(range_name) if name in KINDS), None)

    def holds_ids(self, feature: Feature) -> bool:
        """Whether XMI writes this feature as the ids of other structures."""
        collection = ARRAYS.get(feature.range) or LISTS.get(feature.range)
        if collection:
            return feature.shared or collection == TOP
        return feature.range in self and self.kind(feature.range) is None

    def merge(self, other: "TypeSystem") -> list[str]:
        """Adds the other's types and features. Returns the conflicts, in which this one wins."""
        conflicts = []
        for name, new in other.types.items():
            old = self.types.setdefault(name, replace(new, features={}))
            deeper = new.supertype != old.supertype and old.supertype in other.lineage(name)
            if old.description == INFERRED != new.description:
                old.supertype, old.description = new.supertype, new.description
            elif deeper:
                old.supertype = new.supertype
            elif new.supertype not in self.lineage(name) and new.description != INFERRED:
                conflicts.append(f"{name} extends both {old.supertype} and {new.supertype}")
            old.allowed = tuple(dict.fromkeys(old.allowed + new.allowed))
            for key, feature in new.features.items():
                known = old.features.setdefault(key, feature)
                if known.description == INFERRED:
                    guess = feature.description == INFERRED
                    old.features[key] = widened(known, feature) if guess else feature
                elif feature.description != INFERRED and _named(known) != _named(feature):
                    conflicts.append(f"{name}:{key} is both {_named(known)} and {_named(feature)}")
        return conflicts

    def without_inherited_guesses(self) -> "TypeSystem":
        """Java refuses a subtype that gives an inherited feature another range."""
        for definition in self.types.values():
            inherited = self.features(definition.supertype)
            definition.features = {
                key: feature
                for key, feature in definition.features.items()
                if feature.description != INFERRED or key not in inherited
            }
        return self

    def declarations(self) -> set[tuple[str, str]]:
        """Each of its own types with each feature that it has, and once with none."""
        return {(name, key) for name in self.types for key in ("", *self.features(name))}

    def pieces(self) -> "list[TypeSystem]":
        """Its bases, then itself."""
        return [*(self.base.pieces() if self.base else ()), self]

    def flattened(self) -> "TypeSystem":
        whole = TypeSystem()
        for piece in self.pieces():
            whole.merge(piece)
        return whole.without_inherited_guesses()

    @cached_property
    def xml(self) -> bytes:
        """The descriptor of this one's own types. Ask only once they are complete."""
        body = "".join(_type_xml(name, self.types[name]) for name in sorted(self.types))
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<typeSystemDescription xmlns="http://uima.apache.org/resourceSpecifier">\n'
            f"<types>\n{body}</types>\n</typeSystemDescription>\n"
        ).encode()

    @cached_property
    def checksum(self) -> str:
        return xxhash.xxh3_128_hexdigest(self.xml)


def widened(first: Feature, second: Feature) -> Feature:
    """An inferred range that loads what both of these load."""
    ranges = {first.range, second.range}
    if len(ranges) == 1:
        return first
    if ranges == {TOP, FS_ARRAY}:
        return Feature(FS_ARRAY, description=INFERRED)
    return Feature(STRING_ARRAY if STRING_ARRAY in ranges else STRING, description=INFERRED)


def _named(feature: Feature) -> str:
    is_collection = feature.range in ARRAYS or feature.range in LISTS
    return f"shared {feature.range}" if feature.shared and is_collection else feature.range


def _element(name: str, value: str) -> str:
    return f"<{name}>{escape(value)}</{name}>" if value else ""


def _type_xml(name: str, definition: Type) -> str:
    features = "".join(
        f"\n    <featureDescription>{_element('name', key)}"
        f"{_element('description', feature.description)}{_element('rangeTypeName', feature.range)}"
        f"{_element('elementType', feature.element)}"
        f"{_element('multipleReferencesAllowed', 'true' if feature.shared else '')}"
        "</featureDescription>"
        for key, feature in definition.features.items()
    )
    allowed = "".join(f"<value><string>{escape(v)}</string></value>" for v in definition.allowed)
    return (
        f"  <typeDescription>{_element('name', name)}"
        f"{_element('description', definition.description)}"
        f"{_element('supertypeName', definition.supertype)}"
        f"{features and f'<features>{features}</features>'}"
        f"{allowed and f'<allowedValues>{allowed}</allowedValues>'}</typeDescription>\n"
    )
