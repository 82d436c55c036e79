"""UIMA JSON CAS 0.4 to structures."""

import base64
import itertools
import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays.characters import NOT_XML_1_1, fits_xml
from ..arrays.kernels import starts_of
from ..arrays.strings import Vocabulary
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
    LISTS,
    SOFA,
    TOP,
    Feature,
    Type,
    TypeSystem,
)
from . import json_scanner
from .elements import Element, PlainFile, with_collections_in_place
from .json_scanner import OUT_END, OUT_START, TYPE_END, TYPE_START
from .splices import spliced
from .structures import VIEW, Structures

_FAULTS = (AttributeError, LookupError, TypeError, ValueError, RecursionError)
_ELEMENT_ARRAYS = {element: array for array, element in ARRAYS.items()}
_UNITS = {"UTF-8": lambda character: len(character.encode()), "UTF-32": lambda _: 1}
"""How many of each other kind of offset a character takes."""


def read_json(
    text: str, declared: TypeSystem | None, types: TypeMap
) -> tuple[Structures, TypeSystem]:
    """With the types that the file declares, and `declared` for those that it does not."""
    data = text.encode(errors="replace")
    if objects := json_scanner.scan(data):
        try:
            return _read_scanned(data, objects, declared, types)
        except (CaslineError, *_FAULTS):
            pass  # it is unusual or damaged, and reading all of it as JSON will tell
    content = _parse(text)
    try:
        own = _type_system(json.dumps(content.get("%TYPES") or {}), declared)
        schema, elements = schema_of(own, types), _elements(content)
        _to_utf_16(elements, _offset_encoding(content), schema)
        return _plain(with_collections_in_place(elements, schema)).structures(), own
    except _FAULTS as error:
        raise CaslineError(f"not a valid JSON CAS ({error!r}). Export it again.") from None


def _parse(text: str) -> dict[str, Any]:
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


def _read_scanned(
    data: bytes, objects: json_scanner.Objects, declared: TypeSystem | None, types: TypeMap
) -> tuple[Structures, TypeSystem]:
    content = _parse((data[: objects.start] + data[objects.end :]).decode())
    if content["%FEATURE_STRUCTURES"] or _offset_encoding(content) != "UTF-16":
        raise ValueError("the scan does not apply")
    own = _type_system(json.dumps(content.get("%TYPES") or {}), declared)
    schema, rows, strings = schema_of(own, types), objects.rows, Vocabulary()
    begin, end = rows[:, TYPE_START].copy(), rows[:, TYPE_END].copy()
    codes = strings.intern(data, np.frombuffer(data, np.uint8), begin, end, bytes.decode)
    is_simple = [_needs_no_others(name, schema) for name in strings.values]
    is_flat = np.array(is_simple, np.bool_)[codes]
    rest = b",".join(data[start:stop] for start, stop in rows[~is_flat, :2].tolist())
    content["%FEATURE_STRUCTURES"] = json.loads(f"[{rest.decode()}]")
    elements = with_collections_in_place(_elements(content), schema)
    plain = _plain([each for each in elements if each.type != VIEW])
    tags = [
        f"/>\n<{plain.namespaces.tag(_named(name))}".encode() if is_used else b""
        for name, is_used in zip(strings.values, is_simple)
    ]
    # A flat one gets its tag, and the attributes of any other are cut.
    edges, start = starts_of(list(map(len, tags))), rows[:, OUT_START]
    stop = np.where(is_flat, start, rows[:, OUT_END])
    splices = np.stack([start, stop, edges[codes], edges[codes + 1]], axis=1)
    pool = np.frombuffer(b"".join(tags), np.uint8)
    if is_flat.any():
        markup = spliced(objects.attributes, 0, len(objects.attributes), splices, pool)
        plain.add_lines([markup.data[3:], b"/>\n"], int(is_flat.sum()))
    plain.add_all(each for each in elements if each.type == VIEW)  # Java wants them last
    return plain.structures(is_judged=False), own


def _needs_no_others(type_name: str, schema: Schema) -> bool:
    """Whether its structures can neither be nor refer to an array that XMI writes in place."""
    known = schema.describe(type_name)
    ranges = [known.features[name].range for name in known.features.keys() - {"sofa"}]
    is_open = not known.is_declared or type_name.startswith("uima.cas.")
    return not is_open and not any(
        each in ARRAYS or each in LISTS or each == TOP for each in ranges
    )


def _plain(elements: list[Element]) -> PlainFile:
    has_controls = not all(fits_xml(each.text(name)) for each in elements for name in each.values)
    plain = PlainFile("1.1" if has_controls else "1.0")
    plain.add_all(elements)
    return plain


def _offset_encoding(content: dict[str, Any]) -> str:
    name: str = (content.get("%HEADER") or {}).get("offset-encoding") or "UTF-16"
    return name.upper().replace("_", "-")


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


def _to_utf_16(elements: list[Element], name: str, schema: Schema) -> None:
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
