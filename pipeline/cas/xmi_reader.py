"""XMI and XCAS files to structures."""

import re
from typing import Any

from lxml import etree

from ..errors import CaslineError
from ..files.xml import XMI_NAMESPACE, XmlFile, type_of_tag
from ..typesystem.types import ARRAYS, SOFA, TypeSystem
from .collections import inline_collections, set_items
from .store import NULL, VIEW, Cas, Child, Shape, Structure, shape_of

_NAME = re.compile(r"[^\W\d][\w.-]*")


def read_xmi(file: XmlFile, declared: TypeSystem) -> Cas:
    cas = Cas(declared=declared, xml_version=file.version)
    xmi = file.root_tag.removesuffix("XMI")
    if xmi and "XMI" not in xmi:
        raise CaslineError(f"the root's namespace is {xmi}, not {XMI_NAMESPACE}. Correct it.")
    kinds: dict[tuple[str, ...], tuple[str, int | None, Shape]] = {}
    for element in file.elements():
        names, values = (element.tag, *element.keys()), element.values()
        if file.marked:
            values = list(map(file.restore, values))
        if names not in kinds:
            if (xmi and element.tag.startswith(xmi)) or element.tag == file.root_tag:
                _read_frame(cas, element, values, file)
                continue
            kinds[names] = _kind(names, f"{xmi}id")
        type_name, id_place, shape = kinds[names]
        id = "" if id_place is None else values.pop(id_place).strip()
        children = tuple([_child(child, file) for child in element]) if len(element) else ()
        structure = Structure(type_name, id, shape, values, children, element.sourceline)
        if type_name == VIEW:
            cas.views.append(structure)
        elif type_name != NULL:
            cas.structures.append(structure)
    return cas


def _kind(names: tuple[str, ...], id_name: str) -> tuple[str, int | None, Shape]:
    """From an element's name and its attributes': its type, the place of its id, and its shape."""
    tag, *keys = names
    id_place = keys.index(id_name) if id_name in keys else None
    return type_of_tag(tag), id_place, shape_of(tuple(key for key in keys if key != id_name))


def _read_frame(cas: Cas, element: Any, values: list[str], file: XmlFile) -> None:
    """The root, or another element of XMI itself."""
    if element.getparent() is not None:
        cas.extensions.append(_markup(element, file) + "\n")
        return
    xmi, ours = file.root_tag.removesuffix("XMI"), f"{{{XMI_NAMESPACE}}}"
    cas.prefixes = {uri: prefix for prefix, uri in element.nsmap.items() if prefix}
    cas.prefixes.pop(xmi.strip("{}"), None)
    cas.root_attributes = {k.replace(xmi or ours, ours): v for k, v in zip(element.attrib, values)}


def _child(element: Any, file: XmlFile) -> Child:
    target = element.get("href", "")
    if re.fullmatch(r"#\d+", target) and len(element.attrib) == 1 and "}" not in element.tag:
        return Child(element.tag, target[1:], True)
    plain = not len(element) and not element.attrib and "}" not in element.tag
    text = file.restore(element.text or "")
    return Child(element.tag, text, False, "" if plain else _markup(element, file))


def _markup(element: Any, file: XmlFile) -> str:
    markup = file.restore(etree.tostring(element, encoding="unicode", with_tail=False))
    return re.sub(
        "[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028]", lambda c: f"&#{ord(c[0])};", markup
    )


def read_xcas(file: XmlFile, declared: TypeSystem) -> Cas:
    cas = Cas(declared=declared, xml_version=file.version)
    members: dict[str, list[Structure]] = {}
    text = None
    for element in file.elements():
        if element.getparent() is None:
            continue
        attributes = {name: file.restore(value) for name, value in element.items()}
        content = file.restore(element.text or "")
        if element.tag == "uima.tcas.Document":  # before UIMA had sofas
            text = content
            continue
        id, indexed = attributes.pop("_id", ""), attributes.pop("_indexed", "0")
        if name := attributes.pop("_content", None):
            attributes[name] = content
        attributes = {key.removeprefix("_ref_"): v for key, v in attributes.items()}
        structure = Structure.of(element.tag, id, attributes, element.sourceline)
        for number in indexed.replace("true", "1").split():
            members.setdefault(number, []).append(structure)
        if not all(map(_NAME.fullmatch, [structure.type, *attributes])):
            raise CaslineError(f"{structure.place}: not a type or feature of XCAS. Correct it.")
        if structure.type in ARRAYS:
            structure.set("size", None)
            items = [file.restore(item.text or "") for item in element]
            set_items(structure, "elements", structure.type, items)
        cas.structures.append(structure)
    _complete_xcas(cas, members, text)
    inline_collections(cas)
    return cas


def _complete_xcas(cas: Cas, members: dict[str, list[Structure]], text: str | None) -> None:
    """XCAS may leave out ids and the sofa, and names a view by its sofa's number."""
    free = 1 + max((int(s.id) for s in cas.structures if s.id.isdecimal()), default=0)
    if text is not None:
        attributes = {"sofaNum": "1", "sofaID": "_InitialView", "sofaString": text}
        cas.structures.append(Structure.of(SOFA, "", attributes))
    for structure in cas.structures:
        if not structure.id:
            structure.id, free = str(free), free + 1
    sofas = {each.get("sofaNum") or "1": each.id for each in cas.structures if each.type == SOFA}
    for structure in cas.structures:
        if text is not None and structure.get("end") is not None:
            structure.set("sofa", sofas["1"])
    for number, sofa in sofas.items():
        listed = " ".join(each.id for each in members.get(number, ()))
        cas.views.append(Structure.of(VIEW, "", {"sofa": sofa, "members": listed}))
