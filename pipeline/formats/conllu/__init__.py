"""CoNLL-U. Comments, multiword tokens, empty nodes and every column come back as they were."""

import re

from ..base import Format, Input, Likeness, each
from .reader import read_conllu
from .spelling import EDGE_LAYERS, TOKEN_COLUMNS
from .writer import write_conllu


def _recognize(source: Input) -> Likeness:
    first = next((line for line in source.first_lines if line.strip() and line[0] != "#"), "")
    fields = first.strip().split("\t")
    is_conllu = len(fields) == 10 and re.fullmatch(r"1|1-\d+|0\.1", fields[0])
    return Likeness.CERTAIN if is_conllu and re.fullmatch(r"\d+|_", fields[6]) else Likeness.NONE


CONLLU = Format(
    "conllu",
    "CoNLL-U, as Universal Dependencies defines it",
    (".conllu",),
    read_conllu,
    each(write_conllu),
    holds={
        *("token", "sentence", "paragraph", "multiword", "empty_node", *EDGE_LAYERS),
        *(*TOKEN_COLUMNS, "head", "form", "sentence:id", "paragraph:id", "comments", "token:order"),
    },
    recognize=_recognize,
)
