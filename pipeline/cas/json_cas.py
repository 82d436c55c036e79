"""UIMA JSON CAS 0.4, to and from structures."""

import base64
import json
import math
from typing import Any

from ..arrays.characters import NOT_XML, NOT_XML_1_1
from ..data.column import as_text
from ..errors import CaslineError, NotADocumentError
from ..typesystem.types import ARRAYS, BUILT_IN, FS_ARRAY, LISTS, TOP, Feature, Type, TypeSystem
from .collections import BYTE_ARRAY, inline_collections, items_of, set_items
from .store import VIEW, Cas, Structure

_ELEMENT_ARRAYS = {element: array for array, element in ARRAYS.items()}


def read_json_cas(text: str, declared: TypeSystem) -> Cas:
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise CaslineError(f"line {error.lineno}: not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise CaslineError("the JSON is nested too deeply, or a number is too long.") from None
    if not isinstance(content, dict) or "%FEATURE_STRUCTURES" not in content:
        raise NotADocumentError(
            "JSON, but not a UIMA JSON CAS. For records of text, use JSON Lines and --text-field."
        )
    try:
        cas = _cas(content, declared)
        inline_collections(cas)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise CaslineError(f"not a valid JSON CAS ({error!r}). Export it again.") from None
    values = [v for s in cas.structures for v in (*s.values, *(c.text for c in s.children))]
    if NOT_XML.search("".join(values)):
        cas.xml_version = "1.1"
    return cas


def _named(name: Any) -> str:
    if not all(part.isidentifier() for part in name.split(".")):
        raise ValueError(f"'{name}' cannot name a type or feature")
    return str(name)


def _cas(content: dict[str, Any], declared: TypeSystem) -> Cas:
    own = TypeSystem()
    for name, definition in (content.get("%TYPES") or {}).items():
        if name not in BUILT_IN or name.endswith(".DocumentAnnotation"):
            features = {_named(k): _feature(v) for k, v in definition.items() if k[0] != "%"}
            description = str(definition.get("%DESCRIPTION") or "")
            own.types[_named(name)] = Type(_named(definition["%SUPER_TYPE"]), features, description)
    own.merge(declared)
    cas = Cas(declared=own)
    listed = content["%FEATURE_STRUCTURES"]
    if isinstance(listed, dict):  # the other layout, keyed by id
        listed = [{"%ID": id} | values for id, values in listed.items()]
    cas.structures = [_structure(values) for values in listed]
    for view in (content.get("%VIEWS") or {}).values():
        members = " ".join(map(str, view.get("%MEMBERS") or ()))
        cas.views.append(Structure.of(VIEW, "", {"sofa": str(view["%SOFA"]), "members": members}))
    return cas


def _feature(definition: dict[str, Any]) -> Feature:
    range_name, element = definition["%RANGE"], definition.get("%ELEMENT_TYPE") or ""
    if range_name.endswith("[]"):
        element = range_name[:-2]
        range_name = _ELEMENT_ARRAYS.get(element, FS_ARRAY)
        element = element if range_name == FS_ARRAY and element != TOP else ""
    shared = bool(definition.get("%MULTIPLE_REFERENCES_ALLOWED"))
    description = str(definition.get("%DESCRIPTION") or "")
    return Feature(_named(range_name), element and _named(element), shared, description)


def _structure(values: dict[str, Any]) -> Structure:
    type_name = values["%TYPE"]
    if type_name.endswith("[]"):
        type_name = _ELEMENT_ARRAYS.get(type_name[:-2], FS_ARRAY)
    attributes = {}
    for key, value in values.items():
        if key[0] != "%" and value is not None:
            text = as_text(float(value) if key[0] == "#" else value)
            attributes[_named(key.lstrip("@#^"))] = NOT_XML_1_1.sub(" ", text)
    structure = Structure.of(_named(type_name), str(values["%ID"]), attributes)
    if type_name in ARRAYS:
        items: Any = values.get("%ELEMENTS") or []
        items = base64.b64decode(items or "") if type_name == BYTE_ARRAY else items
        set_items(
            structure, "elements", type_name, ["" if i is None else as_text(i) for i in items]
        )
    return structure


def write_json_cas(cas: Cas, types: TypeSystem) -> bytes:
    """`types` declares all that the CAS holds."""
    writer = _Writer(cas, types)
    for structure in cas.structures:
        try:
            writer.add(structure)
        except ValueError:
            raise CaslineError(
                f"{structure.place}: a value does not fit its declared range. "
                "Give the right --type-system."
            ) from None
    views = {
        sofa.get("sofaID"): {"%SOFA": int(sofa.id), "%MEMBERS": list(map(int, cas.members(sofa)))}
        for sofa in cas.sofas
    }
    definitions = {name: _type_json(name, found) for name, found in sorted(types.types.items())}
    content = {"%TYPES": definitions, "%FEATURE_STRUCTURES": writer.written, "%VIEWS": views}
    return json.dumps(content, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def _type_json(name: str, definition: Type) -> dict[str, Any]:
    result: dict[str, Any] = {"%NAME": name, "%SUPER_TYPE": definition.supertype}
    if definition.description:
        result["%DESCRIPTION"] = definition.description
    for key, feature in definition.features.items():
        entry: dict[str, Any] = {"%NAME": key, "%RANGE": feature.range}
        if feature.range in ARRAYS:
            entry["%RANGE"] = f"{feature.element or ARRAYS[feature.range]}[]"
        elif feature.element:
            entry["%ELEMENT_TYPE"] = feature.element
        if feature.shared:
            entry["%MULTIPLE_REFERENCES_ALLOWED"] = True
        if feature.description:
            entry["%DESCRIPTION"] = feature.description
        result[key] = entry
    return result


class _Writer:
    def __init__(self, cas: Cas, types: TypeSystem) -> None:
        self.types, self.next_id = types, cas.free_id()
        self.features = {name: types.features(name) for name in cas.by_type}
        self.kinds: dict[str, type | None] = {}
        self.written: list[dict[str, Any]] = []

    def add(self, structure: Structure) -> None:
        if structure.type in ARRAYS:
            items = items_of(structure, "elements", structure.type)
            self._array(structure.type, items, int(structure.id or 0))
            return
        values = self._new(structure.type, int(structure.id or 0))
        for name in structure.names():
            feature = self.features[structure.type].get(name)
            if feature and not feature.shared and feature.range in ARRAYS:
                values[f"@{name}"] = self._array(
                    feature.range, items_of(structure, name, feature.range)
                )
            elif feature and not feature.shared and feature.range in LISTS:
                values[f"@{name}"] = self._list(feature.range, structure.items(name))
            elif feature:
                self._put(values, name, feature.range, structure.get(name) or "")

    def _new(self, type_name: str, id: int = 0) -> dict[str, Any]:
        if not id:
            id, self.next_id = self.next_id, self.next_id + 1
        self.written.append({"%ID": id, "%TYPE": type_name})
        return self.written[-1]

    def _value(self, range_name: str, text: str) -> Any:
        if range_name not in self.kinds:
            self.kinds[range_name] = self.types.kind(range_name)
        kind = self.kinds[range_name]
        if kind is None:
            return int(text or 0) or None
        value = text.strip().lower() == "true" if kind is bool else kind(text)
        return as_text(value) if kind is float and not math.isfinite(value) else value

    def _put(self, values: dict[str, Any], name: str, range_name: str, text: str) -> None:
        value, kind = self._value(range_name, text), self.kinds[range_name]
        sign = "@" if kind is None else "#" if kind is float and isinstance(value, str) else ""
        if value is not None:
            values[sign + name] = value

    def _array(self, type_name: str, items: list[str], id: int = 0) -> Any:
        values = self._new(type_name, id)
        if type_name == BYTE_ARRAY:
            values["%ELEMENTS"] = base64.b64encode(bytes(map(int, items))).decode()
        else:
            values["%ELEMENTS"] = [self._value(ARRAYS[type_name], item) for item in items]
        return values["%ID"]

    def _list(self, type_name: str, items: list[str]) -> Any:
        node = self._new(type_name.replace("cas.", "cas.Empty"))
        for item in reversed(items):
            tail, node = node["%ID"], self._new(type_name.replace("cas.", "cas.NonEmpty"))
            self._put(node, "head", LISTS[type_name], item)
            node["@tail"] = tail
        return node["%ID"]
