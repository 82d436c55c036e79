"""What the formats that list tokens one by one have in common."""

import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays.characters import NOT_XML
from ..arrays.kernels import Array, starts_of
from ..data.annotation import Annotation
from ..data.column import Column
from ..data.document import Document
from ..data.layer import Layer

UNIVERSAL_TAGS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"}
    | {"PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"}
)
_BIO_LABEL = re.compile(r"[Oo]|[BI]|[BIESLUbieslu][-_]\S+")
_COMMON_TAG = re.compile(r"(NN|VB|JJ|RB|PRP|VV|VA|APPR|ADJ)[A-Z$]*|DT|IN|CC|ART|NE|UH|SENT|\$?[.,]")
"""Of the Penn, Brown and STTS tagsets."""


def is_bio_label(value: str) -> bool:
    return bool(_BIO_LABEL.fullmatch(value))


def is_plainly_tagged(words: Sequence[str], labels: Sequence[str]) -> bool:
    """Whether no one would take these pairs for prose or a table of data."""
    if len(words) < 2:
        return False
    if 10 * sum(map(is_bio_label, labels)) >= 8 * len(labels):
        return any(len(label) > 2 for label in labels) or set(labels) == {"O"}
    common = [tag for tag in labels if tag in UNIVERSAL_TAGS or _COMMON_TAG.fullmatch(tag)]
    if 2 * len(common) > len(labels) and len(set(common)) > 1:
        return True
    marks = sum(word in (".", ",", "?", "!") for word in words)
    return len(words) > 10 and marks >= 2 and 40 * marks > len(words)


def from_words(
    name: str, words: Sequence[str], lengths: Sequence[int], **features: Sequence[str | None]
) -> Document:
    """A document of words joined by spaces, and sentences of these lengths, one a line."""
    edges = starts_of(lengths).tolist()
    columns = {role: Column.of_text(values) for role, values in features.items()}
    if "upos" in columns:  # the first version's name for it
        columns["upos"] = Column.of_text(["CCONJ" if t == "CONJ" else t for t in features["upos"]])
    elif "pos" in columns and UNIVERSAL_TAGS.issuperset(columns["pos"].strings.values):
        columns["upos"] = columns["pos"]
    filled = {role: column for role, column in columns.items() if column.strings.values}
    return Document.from_words([words[a:b] for a, b in itertools.pairwise(edges)], name, **filled)


def multiword_tokens(document: Document) -> Iterator[tuple[Annotation, range]]:
    """Each with the rows of its words."""
    multiwords = document.select("multiword")
    pairs = zip(multiwords, token_rows(document.tokens, multiwords))
    return ((multiword, rows) for multiword, rows in pairs if len(rows) > 1)


def sentence_rows(document: Document) -> Iterator[range]:
    starts = document.sentence_starts().tolist()
    return map(range, starts, starts[1:])


def cells(document: Document, role: str, spaces: str = "_") -> list[str]:
    """Each token's value on one line, with `_` for none. The role `word` is its text."""
    column = document.words if role == "word" else document.tokens.column(role)
    values = column.texts()
    clean = {
        value: spaces.join(NOT_XML.sub(" ", value or "").split()) or "_" for value in set(values)
    }
    return [clean[value] for value in values]


def token_rows(tokens: Layer, spans: Layer) -> Iterator[range]:
    """The tokens that each span touches."""
    first = np.searchsorted(tokens.end, spans.begin, "right").tolist()
    return map(range, first, np.searchsorted(tokens.begin, spans.end).tolist())


def bio_labels(document: Document, layer: str, feature: str = "value") -> list[str]:
    """A span layer as a label for each token. Of spans that overlap, the first and longest wins."""
    tokens, spans = document.tokens, document.select(layer)
    labels = ["O"] * len(tokens)
    for rows, value in zip(token_rows(tokens, spans), spans.column(feature).texts()):
        start, stop = rows.start, rows.stop
        if start < stop and labels[start] == "O":
            labels[start:stop] = [f"B-{value or '_'}"] + [f"I-{value or '_'}"] * (stop - start - 1)
    return labels


def bio_spans(labels: Sequence[str | None], starts: Array) -> list[tuple[int, int, str]]:
    """First token, last token and value of each span, in IOB1, IOB2, IOBES or BILOU labels."""
    spans: list[tuple[int, int, str]] = []
    sentence_starts, is_open = set(starts.tolist()), False
    for row, label in enumerate(labels):
        if label is None or label[1:2] != "-":
            is_open = False
            continue
        value = label[2:]
        if is_open and label[0] in "IEL" and spans[-1][2] == value and row not in sentence_starts:
            spans[-1] = (spans[-1][0], row, value)
        else:
            spans.append((row, row, value))
        is_open = label[0] in "BI"
    return spans


def add_spans(
    document: Document, layer: str, labels: Sequence[str | None], feature: str = "value"
) -> None:
    tokens, spans = document.tokens, bio_spans(labels, document.sentence_starts())
    offsets = [(tokens.begin[first], tokens.end[last]) for first, last, _ in spans]
    values = [None if value == "_" else value for *_, value in spans]
    document.add(layer, offsets, **{feature: values})
