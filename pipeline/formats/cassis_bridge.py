"""To and from dkpro-cassis, by way of JSON CAS, which cassis reads more faithfully than XMI."""

import json
from typing import Any

import numpy as np

from ..annotator import Annotator
from ..cas.cas import open_cas
from ..cas.json_reader import read_json
from ..cas.json_writer import write_json
from ..data.document import Document
from ..data.repeats import drop_repeats
from ..typesystem.maps import TypeMap, built_in_maps

_STRUCTURES = "%FEATURE_STRUCTURES"


def to_cas(document: Document) -> Any:
    return _load(write_json([document])[0].data.decode(), document)


def _load(text: str, document: Document) -> Any:
    import cassis

    cas = cassis.load_cas_from_json(text)
    name = document.source.name if document.source else None
    return cas.get_view(name) if name in [sofa.sofaID for sofa in cas.sofas] else cas


def from_cas(cas: Any, name: str = "document", types: str | None = None) -> Document:
    maps = [TypeMap.load(types)] if types else built_in_maps()[:1]
    structures, declared = read_json(cas.to_json(), None, maps[0])
    return open_cas(structures, name, declared, maps, cas.get_sofa().sofaID)


class CassisAnnotator(Annotator):
    """Base class for annotators written against the cassis API. Slower, since it builds objects."""

    def process_cas(self, cas: Any) -> None:
        raise NotImplementedError

    def process(self, document: Document) -> None:
        text = write_json([document])[0].data.decode()
        cas, original = _load(text, document), json.loads(text)[_STRUCTURES]
        seen = {structure["%ID"] for structure in json.loads(cas.to_json())[_STRUCTURES]}
        self.process_cas(cas)
        result = json.loads(cas.to_json())
        old_ids = [structure["%ID"] for structure in original]
        # cassis drops what no view reaches. The annotator never saw that, so it goes back in.
        present = seen | {structure["%ID"] for structure in result[_STRUCTURES]}
        result[_STRUCTURES] += [each for each in original if each["%ID"] not in present]
        maps = [document.schema.types, *(document.source.cas.maps if document.source else ())]
        structures, declared = read_json(json.dumps(result), None, maps[0])
        view = document.source.name if document.source else None
        open_cas(structures, document.name, declared, list(dict.fromkeys(maps)), view, document)
        document.types = maps[0]
        _ = document.layers  # reads them all
        is_new = ~np.isin(structures.ids, old_ids)
        drop_repeats(document, lambda table: is_new[table.origins])
