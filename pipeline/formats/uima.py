"""UIMA's own formats: XMI, XCAS and JSON CAS."""

import re
from collections.abc import Iterator, Sequence

from ..cas.json_cas import read_json_cas, write_json_cas
from ..cas.lift import lift
from ..cas.output import Output
from ..cas.reread import as_structures
from ..cas.xmi_reader import read_xcas, read_xmi
from ..cas.xmi_writer import write_xmi
from ..data.document import Document
from ..errors import NotADocumentError
from ..files.xml import XmlFile
from ..typesystem.types import TypeSystem
from .base import Format, Input, Likeness

_INCEPTION_SENTENCES, _INCEPTION_TOKENS = 20_000, 2_000_000
_JSON_START = re.compile(r'\s*{\s*"%(HEADER|TYPES|FEATURE_STRUCTURES|VIEWS)"')
REFUSED_IN_NAMES = re.compile(r"""[<>:"/\\|?*#%&{}$!@+'`=\x00-\x1f\x7f]|^[-.\s]|\s$""")


def looks_like_cas(data: bytes) -> bool:
    start = data[:8000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return start.startswith(b"<") and bool(re.search(rb"<(\w+:XMI|CAS)[\s>]", start))


def _recognize_xml(source: Input) -> Likeness:
    return Likeness.CERTAIN if looks_like_cas(source.data) else Likeness.NONE


def _recognize_json(source: Input) -> Likeness:
    return Likeness.CERTAIN if _JSON_START.match(source.text) else Likeness.NONE


def read_xml(source: Input) -> Document:
    file, declared = XmlFile(source.data), source.declared or TypeSystem()
    root = file.root_tag.rpartition("}")[2]
    if root not in ("XMI", "CAS"):
        raise NotADocumentError(
            f"XML whose root is <{root}>, so neither XMI nor XCAS. "
            "To annotate it as it stands, use --from text."
        )
    cas = read_xmi(file, declared) if root == "XMI" else read_xcas(file, declared)
    return lift(cas, source.name, source.options.maps, source.options.view)


def _read_json(source: Input) -> Document:
    cas = read_json_cas(source.text, source.declared or TypeSystem())
    return lift(cas, source.name, source.options.maps, source.options.view)


def _write_xmi(documents: Sequence[Document]) -> list[Output]:
    outputs = write_xmi(documents)
    for document, output in zip(documents, outputs):
        if document.types and document.types.trim and not document.source:
            output.notes += _inception_refusals(document)
    return outputs


def _inception_refusals(document: Document) -> Iterator[str]:
    tokens, name = len(document.tokens), document.name.rpartition("/")[2]
    if not tokens:
        yield "no tokens; INCEpTION refuses such a document"
    if tokens > _INCEPTION_TOKENS or len(document.sentences) > _INCEPTION_SENTENCES:
        yield (
            f"over {_INCEPTION_SENTENCES:,} sentences or {_INCEPTION_TOKENS:,} tokens; "
            "split it, or raise INCEpTION's import limits"
        )
    if REFUSED_IN_NAMES.search(name) or len(name) > 196:
        yield "INCEpTION refuses this file name; rename it before the import"


def as_json_cas(document: Document) -> bytes:
    return write_json_cas(*as_structures(document))


def _write_json(documents: Sequence[Document]) -> list[Output]:
    return [Output([as_json_cas(document)]) for document in documents]


XMI = Format(
    "xmi",
    "UIMA CAS XMI, XML 1.0 and 1.1",
    (".xmi", ".xml"),
    read_xml,
    _write_xmi,
    recognize=_recognize_xml,
)
XCAS = Format("xcas", "UIMA's older XML format", (".xcas",), read_xml)
JSON_CAS = Format(
    "json", "UIMA JSON CAS", (".json",), _read_json, _write_json, recognize=_recognize_json
)
