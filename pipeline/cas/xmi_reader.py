"""XMI and XCAS files to structures."""

import re
from typing import Any

from lxml import etree

from ..errors import CaslineError
from .collections import inline_collections, set_items
from .store import NULL, VIEW, Cas, Child, Structure
from .typesystem import ARRAYS, SOFA, TypeSystem
from .xml import XMI_NAMESPACE, XmlFile, type_of_tag

_NAME = re.compile(r"[^\W\d][\w.-]*")


def read_xmi(file: XmlFile, declared: TypeSystem) -> Cas:
    cas = Cas(declared=declared, xml_version=file.version)
    xmi = file.root_tag.removesuffix("XMI")
    if xmi and "XMI" not in xmi:
        raise CaslineError(f"the root's namespace is {xmi}, not {XMI_NAMESPACE}. Correct it.")
    id_key = f"{xmi}id"
    for element in file.elements():
        tag, attributes = element.tag, dict(element.items())
        if file.marked:
            attributes = {name: file.restore(value) for name, value in attributes.items()}
        if (xmi and tag.startswith(xmi)) or tag == file.root_tag:
            if element.getparent() is not None:
                cas.extensions.append(_markup(element, file) + "\n")
                continue
            cas.prefixes = {uri: prefix for prefix, uri in element.nsmap.items() if prefix}
            cas.prefixes.pop(xmi.strip("{}"), None)
            ours = f"{{{XMI_NAMESPACE}}}"
            cas.root_attributes = {k.replace(xmi or ours, ours): v for k, v in attributes.items()}
            continue
        children = tuple([_child(child, file) for child in element]) if len(element) else ()
        id = attributes.pop(id_key, "").strip()
        structure = Structure(type_of_tag(tag), id, attributes, children, element.sourceline)
        if structure.type == VIEW:
            cas.views.append(structure)
        elif structure.type != NULL:
            cas.structures.append(structure)
    return cas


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
        structure = Structure(element.tag, attributes.pop("_id", ""), {}, (), element.sourceline)
        for number in attributes.pop("_indexed", "0").replace("true", "1").split():
            members.setdefault(number, []).append(structure)
        if name := attributes.pop("_content", None):
            attributes[name] = content
        structure.attributes = {key.removeprefix("_ref_"): v for key, v in attributes.items()}
        if not all(map(_NAME.fullmatch, [structure.type, *structure.attributes])):
            raise CaslineError(f"{structure.place}: not a type or feature of XCAS. Correct it.")
        if structure.type in ARRAYS:
            structure.attributes.pop("size", None)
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
        cas.structures.append(Structure(SOFA, "", attributes))
    for structure in cas.structures:
        if not structure.id:
            structure.id, free = str(free), free + 1
    sofas = {each.get("sofaNum") or "1": each.id for each in cas.structures if each.type == SOFA}
    for structure in cas.structures:
        if text is not None and "end" in structure.attributes:
            structure.attributes["sofa"] = sofas["1"]
    for number, sofa in sofas.items():
        listed = " ".join(each.id for each in members.get(number, ()))
        cas.views.append(Structure(VIEW, "", {"sofa": sofa, "members": listed}))
