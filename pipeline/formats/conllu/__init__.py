"""CoNLL-U. Comments, multiword tokens, empty nodes and every column come back as they were."""

import re

from ...cas.output import Output
from ...data.document import Document
from ..base import Format, Input, Likeness, each
from ..tokens import nested_span_notes
from .misc_spans import MISC_KEYS, add_misc_spans, misc_with_spans
from .plus import read_plus, recognize_plus, write_plus
from .reader import parse_conllu
from .syntax import HELD
from .writer import write_conllu


def _recognize(source: Input) -> Likeness:
    """Detects CoNLL-U by its first token line: ten columns, with a first word's ID and a HEAD."""
    if source.text.startswith("#FORMAT"):  # WebAnno TSV, whose rows can look alike
        return Likeness.NONE
    first = next((line for line in source.first_lines if line.strip() and line[0] != "#"), "")
    fields = first.strip().split("\t")
    is_conllu = len(fields) == 10 and re.fullmatch(r"1|1-\d+|0\.1", fields[0])
    return Likeness.CERTAIN if is_conllu and re.fullmatch(r"\d+|_", fields[6]) else Likeness.NONE


def _read(source: Input) -> Document:
    """Reads CoNLL-U, with the entities and chunks that MISC labels."""
    document = parse_conllu(source.text, source.name)
    add_misc_spans(document)
    return document


def _write(document: Document) -> Output:
    """Serializes a document as CoNLL-U, with its entities and chunks in MISC."""
    output = write_conllu(document, misc_with_spans(document))
    output.notes += nested_span_notes(document, "conllu", MISC_KEYS)
    return output


CONLLU = Format(
    "conllu",
    "CoNLL-U, as Universal Dependencies defines it",
    (".conllu",),
    _read,
    each(_write),
    holds=HELD,
    recognize=_recognize,
)
CONLLU_PLUS = Format(
    "conllup",
    "CoNLL-U Plus, with any further columns",
    (".conllup", ".cupt"),
    read_plus,
    each(write_plus),
    recognize=recognize_plus,
    trusts_suffix=False,
    aliases=("cupt",),
)
