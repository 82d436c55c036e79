"""UIMA JSON CAS 0.4 to structures."""

import base64
import itertools
import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from ..arrays.characters import NOT_XML, NOT_XML_1_1
from ..data.column import as_text
from ..errors import CaslineError, NotADocumentError
from ..typesystem.maps import TypeMap
from ..typesystem.schema import Schema, schema_of
from ..typesystem.types import (
    ANNOTATION,
    ARRAYS,
    BUILT_IN,
    BYTE_ARRAY,
    FS_ARRAY,
    SOFA,
    TOP,
    Feature,
    Type,
    TypeSystem,
)
from .elements import Element, PlainFile, with_collections_in_place
from .structures import VIEW, Structures

_ELEMENT_ARRAYS = {element: array for array, element in ARRAYS.items()}
_UNITS = {"UTF-8": lambda character: len(character.encode()), "UTF-32": lambda _: 1}
"""How many of each other kind of offset a character takes."""


def parse_json(text: str) -> dict[str, Any]:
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
    return content


def read_json(
    content: dict[str, Any], declared: TypeSystem | None, types: TypeMap
) -> tuple[Structures, TypeSystem]:
    """With the types that the file declares, and `declared` for those that it does not."""
    try:
        own = _type_system(json.dumps(content.get("%TYPES") or {}), declared)
        schema, elements = schema_of(own, types), _elements(content)
        _to_utf_16(elements, (content.get("%HEADER") or {}).get("offset-encoding"), schema)
        elements = with_collections_in_place(elements, schema)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise CaslineError(f"not a valid JSON CAS ({error!r}). Export it again.") from None
    has_controls = any(NOT_XML.search(each.text(name)) for each in elements for name in each.values)
    plain = PlainFile("1.1" if has_controls else "1.0")
    plain.add_all(elements)
    return plain.structures(), own


def _named(name: Any) -> str:
    if not all(part.isidentifier() for part in name.split(".")):
        raise ValueError(f"'{name}' cannot name a type or feature")
    return str(name)


@lru_cache(8)  # the files of a corpus then share what is derived from it
def _type_system(definitions: str, declared: TypeSystem | None) -> TypeSystem:
    types = TypeSystem()
    for name, definition in json.loads(definitions).items():
        if name not in BUILT_IN or name.endswith(".DocumentAnnotation"):
            features = {_named(k): _feature(v) for k, v in definition.items() if k[0] != "%"}
            supertype = _named(definition.get("%SUPER_TYPE") or TOP)
            description = str(definition.get("%DESCRIPTION") or "")
            types.types[_named(name)] = Type(supertype, features, description)
    if declared:
        types.merge(declared)
    return types


def _feature(definition: dict[str, Any]) -> Feature:
    range_name, element = definition["%RANGE"], definition.get("%ELEMENT_TYPE") or ""
    if range_name.endswith("[]"):
        element = range_name[:-2]
        range_name = _ELEMENT_ARRAYS.get(element, FS_ARRAY)
        element = element if range_name == FS_ARRAY and element != TOP else ""
    shared = bool(definition.get("%MULTIPLE_REFERENCES_ALLOWED"))
    description = str(definition.get("%DESCRIPTION") or "")
    return Feature(_named(range_name), element and _named(element), shared, description)


def _elements(content: dict[str, Any]) -> list[Element]:
    listed = content["%FEATURE_STRUCTURES"]
    if isinstance(listed, dict):  # the other layout, keyed by id
        listed = [{"%ID": id} | values for id, values in listed.items()]
    elements = list(map(_element, listed))
    for view in (content.get("%VIEWS") or {}).values():
        sofa = {"sofa": str(view["%SOFA"])} if view.get("%SOFA") else {}
        members = " ".join(map(str, view.get("%MEMBERS") or ()))
        elements.append(Element(VIEW, "", {**sofa, "members": members}))
    return elements


def _element(values: dict[str, Any]) -> Element:
    type_name = values["%TYPE"]
    if type_name.endswith("[]"):
        type_name = _ELEMENT_ARRAYS.get(type_name[:-2], FS_ARRAY)
    element = Element(_named(type_name), str(values["%ID"]), {})
    for key, value in values.items():
        if key[0] != "%" and value is not None:
            text = as_text(float(value) if key[0] == "#" else value)
            element.values[_named(key.lstrip("@#^"))] = NOT_XML_1_1.sub(" ", text)
    if type_name in ARRAYS:
        items: Any = values.get("%ELEMENTS") or []
        items = base64.b64decode(items or "") if type_name == BYTE_ARRAY else items
        element.set_items("elements", type_name, ["" if i is None else as_text(i) for i in items])
    return element


def _to_utf_16(elements: list[Element], encoding: str | None, schema: Schema) -> None:
    name = (encoding or "UTF-16").upper().replace("_", "-")
    if name == "UTF-16":
        return
    if name not in _UNITS:
        raise CaslineError(f"unknown offset-encoding '{name[:20]}'. Export it with UTF-16.")
    units = {e.id: _units(e.text("sofaString"), _UNITS[name]) for e in elements if e.type == SOFA}
    for element in elements:
        known, own = schema.describe(element.type), units.get(element.text("sofa"))
        if own and (ANNOTATION in known.lineage or not known.is_declared):
            for edge in element.values.keys() & {"begin", "end"}:
                offset, last = int(element.text(edge)), len(own) - 1
                inside = min(max(offset, 0), last)
                element.values[edge] = str(own[inside] + offset - inside)


def _units(text: str, length_of: Callable[[str], int]) -> list[int]:
    """For each offset of the other kind, the one in UTF-16."""
    starts = list(itertools.accumulate((1 + (c > "\uffff") for c in text), initial=0))
    return [start for start, c in zip(starts, text) for _ in range(length_of(c))] + starts[-1:]
