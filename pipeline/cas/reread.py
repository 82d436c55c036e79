"""A document as its XMI would be read, for when columns must become structures."""

from ..data.document import Document
from ..data.layer import TOKEN_ROLES, Layer
from ..files.xml import XmlFile
from ..typesystem.maps import built_in_maps
from ..typesystem.types import ANNOTATION, TypeSystem
from .lift import View, lift
from .store import Cas
from .xmi_reader import read_xmi
from .xmi_writer import write_xmi


def as_structures(document: Document) -> tuple[Cas, TypeSystem]:
    """All that the document's XMI would hold, and the types that declare it."""
    [output] = write_xmi([document])
    assert output.types
    types = output.types.flattened()
    cas = read_xmi(XmlFile(output.data), types)
    cas.index()
    return cas, types


def view_name(document: Document) -> str | None:
    return document.source.sofa.get("sofaID") if isinstance(document.source, View) else None


def _lifted(document: Document, cas: Cas) -> View:
    maps = [document.types] if document.types else []
    maps += document.source.views.maps if isinstance(document.source, View) else []
    view = lift(cas, document.name, list(dict.fromkeys(maps)), view_name(document)).source
    assert isinstance(view, View)
    return view


def reload(document: Document, cas: Cas) -> None:
    """Gives a document the layers of a CAS that was made from it."""
    view = _lifted(document, cas)
    document.layers, document.source = view.document.layers, view
    view.document = document


def adopt_waiting(document: Document) -> None:
    """Gives new tokens the tags, lemmas and the like that stood at their offsets before them."""
    view = document.source
    if isinstance(view, View) and view.awaits_tokens():
        reload(document, as_structures(document)[0])
        for role in view.replaced.intersection(TOKEN_ROLES):
            document.remove(role)


def select_written(document: Document, name: str) -> Layer | None:
    """For a type whose structures only writing would make, such as new tags': a copy of them."""
    parts = [
        part
        for layer in (document.types or built_in_maps()[0]).layers.values()
        for part in layer.attached
    ]
    implied = {ANNOTATION, *(each for p in parts for each in (p.type, *p.subtypes.values()))}
    view = document.source
    if name not in implied or (isinstance(view, View) and not view.has_grown()):
        return None
    return _lifted(document, as_structures(document)[0]).select(name)
