"""UIMA's own formats: XMI, XCAS and JSON CAS."""

import re
from collections.abc import Iterator, Sequence

from ..cas.cas import open_cas
from ..cas.output import Output
from ..cas.xmi_writer import write_xmi
from ..data.document import Document
from ..typesystem.maps import TypeMap, built_in_maps, with_type_system
from ..typesystem.schema import schema_of
from .base import Format, Input, Likeness, ReadOptions

_INCEPTION_SENTENCES, _INCEPTION_TOKENS = 20_000, 2_000_000
_JSON_START = re.compile(r'\s*{\s*"%(HEADER|TYPES|FEATURE_STRUCTURES|VIEWS)"')
REFUSED_IN_NAMES = re.compile(r"""[<>:"/\\|?*#%&{}$!@+'`=\x00-\x1f\x7f]|^[-.\s]|\s$""")


def looks_like_cas(data: bytes) -> bool:
    """Returns whether bytes start like an XMI or XCAS file, in UTF-8 or UTF-16."""
    start = data[:8000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return start.startswith(b"<") and bool(re.search(rb"<(\w+:XMI|CAS)[\s>]", start))


def _recognize_xml(source: Input) -> Likeness:
    """Recognizes XMI and XCAS, and also UIMA descriptors, so that the reader can refuse those
    clearly.
    """
    is_descriptor = (
        source.starts_with_tag and b"uima.apache.org/resourceSpecifier" in source.data[:8000]
    )
    return Likeness.CERTAIN if is_descriptor or looks_like_cas(source.data) else Likeness.NONE


def _recognize_json(source: Input) -> Likeness:
    return Likeness.CERTAIN if _JSON_START.match(source.text) else Likeness.NONE


def _maps(options: ReadOptions) -> list[TypeMap]:
    """Returns the type maps to read by, with the user's own type system added to the first."""
    first, *others = options.maps or built_in_maps()[:1]
    return [with_type_system(first, options.type_system) or first, *others]


def read_xmi(source: Input) -> Document:
    from ..cas.xmi_reader import read_xml

    maps = _maps(source.options)
    structures = read_xml(source.data, schema_of(source.declared, maps[0]))
    return open_cas(structures, source.name, source.declared, maps, source.options.view)


def _read_json(source: Input) -> Document:
    from ..cas.json_reader import read_json

    maps = _maps(source.options)
    structures, declared = read_json(source.text, source.declared, maps[0])
    return open_cas(structures, source.name, declared, maps, source.options.view)


def _write_json(documents: Sequence[Document]) -> list[Output]:
    from ..cas.json_writer import write_json

    return write_json(documents)


def _write_xmi(documents: Sequence[Document]) -> list[Output]:
    """Serializes documents as XMI, with notes on any that INCEpTION would refuse."""
    outputs = write_xmi(documents)
    for document, output in zip(documents, outputs):
        if document.types and document.types.trim and not document.source:
            output.notes += inception_refusals(document)
    return outputs


def inception_refusals(document: Document) -> Iterator[str]:
    """Yields a note for each reason why INCEpTION would refuse to import the document."""
    tokens, name = document.count("token"), document.name.rpartition("/")[2]
    if not tokens:
        yield "no tokens; INCEpTION refuses such a document"
    if tokens > _INCEPTION_TOKENS or document.count("sentence") > _INCEPTION_SENTENCES:
        yield (
            f"over {_INCEPTION_SENTENCES:,} sentences or {_INCEPTION_TOKENS:,} tokens; "
            "split it, or raise INCEpTION's import limits"
        )
    features = document.tables["token"].feature_names() if tokens else []
    if "head" in features and "pos" not in features and "upos" not in features:
        yield "dependencies without POS tags; INCEpTION refuses them, so add a tagger"
    if REFUSED_IN_NAMES.search(name) or len(name) > 196:
        yield "INCEpTION refuses this file name; rename it before the import"


XMI = Format(
    "xmi",
    "UIMA CAS XMI, XML 1.0 and 1.1",
    (".xmi", ".xml"),
    read_xmi,
    _write_xmi,
    recognize=_recognize_xml,
)
XCAS = Format("xcas", "UIMA's older XML format", (".xcas",), read_xmi)
JSON_CAS = Format(
    "json", "UIMA JSON CAS", (".json",), _read_json, _write_json, recognize=_recognize_json
)
