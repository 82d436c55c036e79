"""To and from dkpro-cassis, by way of JSON CAS, which cassis reads more faithfully than XMI."""

from typing import Any

from ..annotator import Annotator
from ..cas.json_cas import read_json_cas
from ..cas.lift import lift
from ..cas.reread import as_structures, reload, view_name
from ..cas.store import Cas
from ..data.document import Document
from ..typesystem.maps import TypeMap
from ..typesystem.types import TypeSystem
from .uima import as_json_cas


def to_cas(document: Document) -> Any:
    import cassis

    cas = cassis.load_cas_from_json(as_json_cas(document).decode())
    name = view_name(document)
    return cas.get_view(name) if name in [sofa.sofaID for sofa in cas.sofas] else cas


def from_cas(cas: Any, name: str = "document", types: str | None = None) -> Document:
    maps = [TypeMap.load(types)] if types else []
    return lift(_structures(cas), name, maps, cas.get_sofa().sofaID)


def _structures(cas: Any) -> Cas:
    return read_json_cas(cas.to_json(), TypeSystem())


class CassisAnnotator(Annotator):
    """Base class for annotators written against the cassis API. Slower, since it builds objects."""

    def process_cas(self, cas: Any) -> None:
        raise NotImplementedError

    def process(self, document: Document) -> None:
        original, _ = as_structures(document)
        cas = to_cas(document)
        seen = {structure.id for structure in _structures(cas).structures}
        self.process_cas(cas)
        result = _structures(cas)
        # cassis drops what no view reaches. The annotator never saw that, so it goes back in.
        seen |= {structure.id for structure in result.structures}
        result.structures += [each for each in original.structures if each.id not in seen]
        reload(document, result)
