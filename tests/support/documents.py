"""Documents to and from bytes, with no files."""

import re

from casline.pipeline import Document, formats
from casline.pipeline.formats.base import Input
from casline.pipeline.typesystem.descriptors import parse_type_system


def read(data, name="a.xmi", types=None):
    return formats.read(Input(data, name, declared=types and parse_type_system(types.encode())))


def rewritten(document, format="xmi"):
    return formats.write([document], formats.format_named(format, writing=True))[0].data


PARSED_TEXT = "Ada Lovelace left the Acme in London. She smiled."
HEADS = [2, 0, 2, 4, 2, 6, 2, 2, 9, 9, 9]
RELATIONS = [
    "nsubj",
    "flat",
    "root",
    "det",
    "obj",
    "case",
    "obl:unmarked",
    "punct",
    "nsubj:outer",
    "root",
    "punct",
]
NAMES = [("Ada Lovelace", "PER"), ("Acme", "ORG"), ("London", "LOC")]
CHUNKS = [("Ada Lovelace", "NP"), ("the Acme", "NP"), ("London", "NP"), ("She", "NP")]


def parsed_document(document=None):
    """Returns `PARSED_TEXT`, or a document with that text, with trees, entities and chunks."""
    document = Document(PARSED_TEXT, "parsed") if document is None else document
    if not len(document.tokens):
        document.add("token", [word.span() for word in re.finditer(r"\w+|\.", PARSED_TEXT)])
        document.add("sentence", [(0, 37), (38, 49)])
    tokens = document.tokens
    tokens.put(
        "upos",
        [
            "PROPN",
            "PROPN",
            "VERB",
            "DET",
            "PROPN",
            "ADP",
            "PROPN",
            "PUNCT",
            "PRON",
            "VERB",
            "PUNCT",
        ],
    )
    tokens.put("head", tokens.references(HEADS))
    tokens.put("deprel", RELATIONS)
    for layer, spans in (("name", NAMES), ("chunk", CHUNKS)):
        offsets = [re.search(text, PARSED_TEXT).span() for text, _ in spans]
        document.add(layer, offsets, value=[label for _, label in spans])
    return document
