"""Documents to XMI: what was read goes back as it was, and what is new follows it."""

import posixpath
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..data.document import Document
from ..files.xml import Namespaces, escape
from ..typesystem.maps import Spelling, TypeMap, built_in_maps
from ..typesystem.types import DOCUMENT_ANNOTATION, SOFA, Type, TypeSystem
from .additions import Additions
from .declare import adopt, declare, declare_link, infer
from .edits import Edits, LayerEdits
from .lift import View
from .output import Output
from .store import NULL, VIEW, Cas, Child, Shape, Structure

_NO_TYPES = TypeSystem()
_FOOTER = b"</xmi:XMI>\n"


def write_xmi(documents: Sequence[Document]) -> list[Output]:
    results: dict[int, Output] = {}
    alike: dict[object, list[int]] = {}
    for number, document in enumerate(documents):
        if isinstance(document.source, View):
            results[number] = _rewrite(document, document.source)
        else:
            # Documents of one shape share a kernel call, and still get the bytes they would alone.
            shape = [
                (name, *[(role, column.table.kind) for role, column in layer.features.items()])
                for name, layer in document.layers.items()
            ]
            alike.setdefault((id(document.types), bool(document.metadata), *shape), []).append(
                number
            )
    for numbers in alike.values():
        results.update(zip(numbers, _write_new([documents[number] for number in numbers])))
    return [results[number] for number in range(len(documents))]


def _layer_names(document: Document) -> list[str]:
    return sorted(name for name in document.layers if name != "zone")


def _write_new(documents: list[Document]) -> list[Output]:
    types = documents[0].types or built_in_maps()[0]
    namespaces, system = Namespaces(), TypeSystem(_type_system(types, _NO_TYPES))
    null, sofa, view = (namespaces.tag(name) for name in (NULL, SOFA, VIEW))
    additions = Additions(documents, types, np.full(len(documents), 2))
    headers = [
        _header(additions, number, "1", namespaces, system) for number in range(len(documents))
    ]
    for name in _layer_names(documents[0]):
        additions.write(additions.gather(name, as_new=True), "1", namespaces, system)
    opening = f'{_opening(Cas(), namespaces)}<{null} xmi:id="0"/>\n<{sofa} xmi:id="1" sofaNum="1" '
    opening += 'sofaID="_InitialView" mimeType="text" sofaString="'
    listing, closing = f'<{view} sofa="1" members="'.encode(), b'"/>\n' + _FOOTER
    return [
        Output([start.encode(), *pieces, listing, members[1:], closing], system)
        for document, header, pieces, members in zip(
            documents, headers, additions.pieces, additions.members()
        )
        for start in [f'{opening}{escape(document.text)}"/>\n{header}']
    ]


def _header(
    additions: Additions, number: int, sofa: str, namespaces: Namespaces, system: TypeSystem
) -> str:
    """The document annotation and the metadata, where the document does not have them yet."""
    document, types = additions.documents[number], additions.types
    source = document.source if isinstance(document.source, View) else None
    lines = []
    if source is None or (not source.headers and not all(document.tokens.row_origins())):
        names = ""
        if types.document.endswith(".DocumentMetaData"):
            title, name = escape(posixpath.basename(document.name)), escape(document.name)
            names = f' documentTitle="{title}" documentId="{name}" isLastSegment="false"'
        language = escape(document.language or "x-unspecified")
        lines.append((types.document, f'{additions.lengths[number]}" language="{language}"{names}'))
    for key, value in document.metadata.items():
        if source is None or key not in source.metadata_keys:
            lines.append((types.metadata, f'0" key="{escape(key)}" value="{escape(value)}"'))
    if document.metadata and types.metadata not in system:
        features = {"key": "key", "value": "value"}
        declare(system, Spelling(type=types.metadata, features=features), {})
    first = int(additions.next_ids[number])
    additions.next_ids[number] = first + len(lines)
    return "".join(
        f'<{namespaces.tag(type_name)} xmi:id="{id}" sofa="{sofa}" begin="0" end="{rest}/>\n'
        for id, (type_name, rest) in enumerate(lines, first)
    )


@lru_cache(16)
def _type_system(types: TypeMap, declared: TypeSystem) -> TypeSystem:
    """The map's types, on top of those that came with the document."""
    system = TypeSystem(declared)
    if types.declared:
        own = TypeSystem()
        own.types = {n: found for n, found in types.declared.types.items() if n not in system}
        system.merge(own)
    adopt(system, types.document)
    if types.document not in system:
        system.types[types.document] = Type(DOCUMENT_ANNOTATION)
    for layer in types.layers.values():
        declare(system, layer, {})
        for part in layer.attached:
            declare(system, part, {})
            if part.link:
                declare_link(system, layer.type, part.link, part.type, False)
    return system


def _rewrite(document: Document, source: View) -> Output:
    cas, types = source.cas, document.types or built_in_maps()[0]
    namespaces, system = Namespaces(cas.prefixes), TypeSystem(_type_system(types, cas.declared))
    edits, next_id = Edits(cas), cas.free_id()
    new: list[bytes | memoryview] = []
    joining: dict[str, str] = {}
    for view in source.views.opened.values():
        additions = Additions([view.document], types, np.array([next_id]))
        new.append(_header(additions, 0, view.sofa.id, namespaces, system).encode())
        for name in _layer_names(view.document):
            lifted = view.lifted.get(name)
            # A layer that was read by another map is written anew, beside the original.
            if lifted and lifted.spelling.type != types.spell(name, []).type:
                lifted = None
            rows = additions.gather(name, as_new=lifted is None)
            changes = lifted and LayerEdits(edits, view, lifted, rows)
            additions.write(rows, view.sofa.id, namespaces, system)
            if changes:
                changes.apply(system)
        new += additions.pieces[0]
        joining[view.sofa.id] = bytes(additions.members()[0]).decode()
        next_id = int(additions.next_ids[0])
    supertypes = {
        name: layer.type
        for each in source.views.maps
        for layer in each.layers.values()
        for name in (*layer.also, *layer.ignore)
    }
    infer(system, cas, supertypes)
    document.notes += [note for note in edits.drop_dangling(system) if note not in document.notes]
    old = _markup(edits.result(), cas.xml_version, namespaces)
    views = _markup(_views(edits, joining), cas.xml_version, namespaces)
    null = f'<{namespaces.tag(NULL)} xmi:id="0"/>\n{"".join(cas.extensions)}'
    start = _opening(cas, namespaces) + null
    return Output([start.encode(), old, *new, views, _FOOTER], system)


def _views(edits: Edits, joining: dict[str, str]) -> list[Structure]:
    cas = edits.cas
    views = {view: view.copy() for view in cas.views}
    for sofa, new in joining.items():
        if new := " ".join([*edits.indexed.get(sofa, ()), new.strip()]).strip():
            found = cas.view_of(cas.by_id[sofa]) or Structure.of(VIEW, "", {"sofa": sofa})
            view = views.setdefault(found, found)
            view.set("members", f"{view.get('members') or ''} {new}".strip())
    gone = edits.deleted | edits.unlisted
    for view in views.values() if gone else ():
        view.set("members", " ".join(id for id in view.items("members") if id not in gone))
    return list(views.values())


def _opening(cas: Cas, namespaces: Namespaces) -> str:
    attributes = {namespaces.qualified(k): v for k, v in cas.root_attributes.items()}
    attributes.setdefault("xmi:version", "2.0")
    rest = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    declaration = f'<?xml version="{cas.xml_version}" encoding="UTF-8"?>'
    return f"{declaration}\n<xmi:XMI{namespaces.declarations()}{rest}>\n"


def _markup(structures: list[Structure], version: str, namespaces: Namespaces) -> bytes:
    templates: dict[tuple[str, Shape], str] = {}
    lines = []
    for structure in structures:
        kind, values = (structure.type, structure.shape), structure.values
        if kind not in templates:
            tag = namespaces.tag(structure.type)
            names = "".join(f' {namespaces.qualified(n)}="%s"' for n in structure.shape.places)
            templates[kind] = f'<{tag} xmi:id="%s"{names}/>\n'
        if not "".join(values).isalnum():
            values = [value if value.isalnum() else escape(value, version) for value in values]
        line = templates[kind] % (structure.id, *values)
        if not structure.id:
            line = line.replace(' xmi:id=""', "", 1)
        if structure.children:
            inside = "".join([_child_markup(child, version) for child in structure.children])
            line = f"{line[:-3]}>{inside}</{namespaces.tag(structure.type)}>\n"
        lines.append(line)
    return "".join(lines).encode()


def _child_markup(child: Child, version: str) -> str:
    if child.is_reference:
        return f'<{child.name} href="#{child.text}"/>'
    return child.markup or f"<{child.name}>{escape(child.text, version)}</{child.name}>"
