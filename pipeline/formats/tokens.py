"""Helpers for token-based formats: sentences as token ranges, BIO labels, multiword tokens."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..arrays.characters import NOT_XML
from ..arrays.kernels import Array, starts_of
from ..data.annotation import Annotation
from ..data.column import Column
from ..data.document import Document
from ..data.layer import Layer
from ..data.roles import ROLES, is_feature_of
from ..errors import CaslineError, suggest
from .head_numbers import NUMBER_FIELDS, number_column

UNIVERSAL_TAGS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"}
    | {"PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"}
)
BLANK_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)[^\S\r\n]*[\r\n]")
_LONGEST_PREPOSITION = 3
"""In a contraction. A longer first word is a verb, whose pronouns keep their letters."""
_BIO_LABEL = re.compile(r"[Oo]|[BI]|[BIESLUbieslu][-_]\S+")
_COMMON_TAG = re.compile(r"(NN|VB|JJ|RB|PRP|VV|VA|APPR|ADJ)[A-Z$]*|DT|IN|CC|ART|NE|UH|SENT|\$?[.,]")
"""Frequent tags of the Penn, Brown and STTS tagsets."""


def is_bio_label(value: str) -> bool:
    """Returns whether a value is a span label such as `B-PER` or `O`, in BIO, IOBES or BILOU."""
    return bool(_BIO_LABEL.fullmatch(value))


def is_plainly_tagged(words: Sequence[str], labels: Sequence[str]) -> bool:
    """Returns whether words and labels clearly come from a tagged corpus, and not from prose."""
    if len(words) < 2:
        return False
    if 10 * sum(map(is_bio_label, labels)) >= 8 * len(labels):
        return any(len(label) > 2 for label in labels) or set(labels) == {"O"}
    known_tags = [tag for tag in labels if tag in UNIVERSAL_TAGS or _COMMON_TAG.fullmatch(tag)]
    if 2 * len(known_tags) > len(labels) and len(set(known_tags)) > 1:
        return True
    punctuation = sum(word in (".", ",", "?", "!") for word in words)
    return len(words) > 10 and punctuation >= 2 and 40 * punctuation > len(words)


def from_words(
    name: str, words: Sequence[str], lengths: Sequence[int], **features: Sequence[str | None]
) -> Document:
    """Builds a document from words, sentence lengths and token features.

    Spaces join the words, and each sentence is one line. Universal tags in `pos` also fill `upos`.
    """
    starts = starts_of(lengths).tolist()
    columns = {role: Column.of_text(values) for role, values in features.items()}
    if "upos" in columns:  # Universal Dependencies 1 wrote CONJ for CCONJ
        columns["upos"] = Column.of_text(
            ["CCONJ" if tag == "CONJ" else tag for tag in features["upos"]]
        )
    elif "pos" in columns and UNIVERSAL_TAGS.issuperset(columns["pos"].strings.values):
        columns["upos"] = columns["pos"]
    nonempty = {role: column for role, column in columns.items() if column.strings.values}
    return Document.from_words(
        [words[start:stop] for start, stop in itertools.pairwise(starts)], name, **nonempty
    )


def multiword_tokens(document: Document) -> Iterator[tuple[Annotation, range]]:
    """Yields each multiword token, such as `zum`, with the token indexes of its words."""
    multiwords = document.select("multiword")
    pairs = zip(multiwords, token_rows(document.tokens, multiwords))
    return ((multiword, rows) for multiword, rows in pairs if len(rows) > 1)


def keyword_in_context(
    document: Document, start: int, begin: int, end: int, stop: int
) -> tuple[str, str, str]:
    """Returns a KWIC line: the left context from `start`, the match, and the right up to `stop`.

    A multiword token that `begin` or `end` cuts is spelled as its words: `zu dem`, not `zu m`.
    """
    words = sorted({word for edge in (begin, end) for word in _words_around(document, edge)})
    parts = ["", "", ""]
    edges = [min([start, *(w[0] for w in words)]), begin, end, max([stop, *(w[1] for w in words)])]
    for part, (position, limit) in enumerate(itertools.pairwise(edges)):
        for word_begin, word_end, word, separator in words:
            if position <= word_begin and word_end <= limit:
                parts[part] += document.text[position:word_begin]
                parts[0 if word_begin == begin else part] += separator
                parts[part] += word
                position = word_end
        parts[part] += document.text[position:limit]
    return parts[0], parts[1], parts[2]


def _words_around(document: Document, offset: int) -> list[tuple[int, int, str, str]]:
    """Returns the words of the multiword token that `offset` cuts, if its letters misspell them.

    Each is a begin, an end, the word, and the separator to put before it.
    """
    multiwords = document.select("multiword")
    row = int(np.searchsorted(multiwords.begin, offset)) - 1
    if row < 0 or multiwords.end[row] <= offset:
        return []
    words = document.tokens.covered_by(multiwords[row])
    if not any(word["form"] for word in words):
        return []
    inner_ends = {word.end for word in words}
    return [
        (word.begin, word.end, word["form"] or word.text, " " if word.begin in inner_ends else "")
        for word in words
    ]


def word_offsets(surface: str, forms: Sequence[str]) -> list[tuple[int, int]]:
    """Divides a multiword token's characters among its words, and returns each word's offsets.

    INCEpTION refuses tokens that overlap, so the words of `du` get `d` and `u`. Where there are
    more words than letters, the last ones share a letter. Hyphens that set the words off, as in
    `deu-se-lhe`, go with the word after them.
    """
    hyphens = [at for at, character in enumerate(surface[:-1]) if at and character in "-‐‑"]
    if 0 < len(forms) - 1 <= len(hyphens) and "-" not in "".join(forms):
        return list(itertools.pairwise([0, *hyphens[: len(forms) - 1], len(surface)]))
    if len(forms) > 1 and len(forms[0]) > _LONGEST_PREPOSITION:  # `vámonos` is `vamos nos`
        host = surface.removesuffix("".join(forms[1:]))
        forms = [host, *forms[1:]] if host and host != surface else forms
    spans, start = [], 0
    for number, form in enumerate(forms, 1):
        remaining = len(forms) - number
        end = (
            max(min(start + len(form), len(surface) - remaining), start + 1)
            if remaining
            else len(surface)
        )
        spans.append((start, end))
        start = min(end, len(surface) - 1)
    return spans


def sentence_rows(document: Document) -> Iterator[range]:
    """Yields the range of token indexes of each sentence."""
    starts = document.sentence_starts().tolist()
    return map(range, starts, starts[1:])


def paragraphs_of(document: Document) -> Iterator[tuple[int, int, bool]]:
    """Yields the begin and end of each block of text, and whether it is a heading.

    Blocks are cut at blank lines, paragraphs and headings, but never inside a sentence.
    """
    text, sentences = document.text, document.sentences
    layers = [document.select("paragraph"), document.select("heading")]
    edges = [np.array([match.end() for match in BLANK_LINE.finditer(text)], np.int64)]
    cuts = np.unique(
        np.concatenate(
            edges + [offsets for layer in layers for offsets in (layer.begin, layer.end)]
        )
    )
    sentence_ends = np.append(np.maximum.accumulate(sentences.end), 0)
    cuts = cuts[sentence_ends[np.searchsorted(sentences.begin, cuts) - 1] <= cuts]
    heading_begins = set(layers[1].begin.tolist())
    for begin, end in itertools.pairwise([0, *cuts.tolist(), len(text)]):
        piece = text[begin:end]
        if piece.strip():
            start = end - len(piece.lstrip())
            yield start, begin + len(piece.rstrip()), start in heading_begins


def token_fields(document: Document, fields: Sequence[str]) -> list[str]:
    """Returns the names from --fields, with `xpos` as `pos`. Raises if tokens lack one of them."""
    known = {
        "word",
        *NUMBER_FIELDS,
        *document.tokens.features,
        *(role for role in ROLES if is_feature_of("token", role)),
    }
    chosen = ["pos" if field == "xpos" else field for field in fields]
    for field in chosen:
        if field not in known and len(document.tokens):
            raise CaslineError(f"--fields: tokens have no '{field}'. {suggest(field, known)}")
    return chosen


def relation_ends(layer: Layer) -> tuple[str, str] | None:
    """Returns the names of a relation layer's source and target features; None for other layers.

    A layer is a relation if exactly two of its features each refer to one annotation.
    """
    ends = []
    for name in layer.features:
        column = layer.any_column(name)
        values = [] if isinstance(column, Column) else list(filter(None, column.values()))
        if values and all(isinstance(value, Annotation) for value in values):
            ends.append(name)
    ends.sort(key=lambda name: name.lower() in ("dependent", "target", "to", "arg2"))
    return (ends[0], ends[1]) if len(ends) == 2 else None


def cells(document: Document, role: str, spaces: str = "_") -> list[str]:
    """Returns a feature's value for each token as a table cell; the role `word` gives the word.

    `spaces` replaces white space in a value, and a missing value is `_`.
    """
    if role in NUMBER_FIELDS and role not in document.tokens.features:
        column = number_column(document, role)
    else:
        column = document.words if role == "word" else document.tokens.column(role)
    values = column.texts()
    cell_of = {value: _as_cell(value, spaces) for value in set(values)}
    return [cell_of[value] for value in values]


def _as_cell(value: str | None, spaces: str) -> str:
    return spaces.join(NOT_XML.sub(" ", value or "").split()) or "_"


def token_rows(tokens: Layer, spans: Layer) -> Iterator[range]:
    """Yields, for each span, the range of indexes of the tokens that it overlaps."""
    first = np.searchsorted(tokens.end, spans.begin, "right").tolist()
    return map(range, first, np.searchsorted(tokens.begin, spans.end).tolist())


def bio_labels(
    document: Document, layer: str, feature: str = "value", as_cells: bool = False
) -> list[str]:
    """Returns one BIO label a token for a span layer. Of overlapping spans, the first wins.

    With `as_cells`, white space in a label becomes single spaces, so that it fits in a table cell.
    """
    tokens, spans = document.tokens, document.select(layer)
    labels = ["O"] * len(tokens)
    for rows, value in zip(token_rows(tokens, spans), spans.column(feature).texts()):
        start, stop = rows.start, rows.stop
        if start < stop and labels[start] == "O":
            label = _as_cell(value, " ") if as_cells else value or "_"
            labels[start:stop] = [f"B-{label}"] + [f"I-{label}"] * (stop - start - 1)
    return labels


def bio_spans(labels: Sequence[str | None], starts: Array) -> list[tuple[int, int, str]]:
    """Decodes IOB1, IOB2, IOBES or BILOU labels to spans: first token, last token and value.

    `starts` lists the first token of each sentence. No span crosses a sentence boundary.
    """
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


def nested_span_notes(document: Document, format: str, layers: Iterable[str]) -> list[str]:
    """Returns a note for each of these layers whose spans BIO labels cannot give back exactly."""
    tokens, notes = document.tokens, []
    for layer in layers:
        if not len(spans := document.select(layer)):
            continue
        is_on_tokens = np.isin(spans.begin, tokens.begin) & np.isin(spans.end, tokens.end)
        is_apart = (spans.end[:-1] <= spans.begin[1:]).all() and (spans.begin < spans.end).all()
        if not (is_apart and is_on_tokens.all()):
            notes.append(f"{format} cannot hold a {layer} inside another, or inside a token")
    return notes


def add_spans(
    document: Document, layer: str, labels: Sequence[str | None], feature: str = "value"
) -> None:
    """Adds the spans that one BIO label a token describes to a layer of the document."""
    tokens, spans = document.tokens, bio_spans(labels, document.sentence_starts())
    offsets = [(tokens.begin[first], tokens.end[last]) for first, last, _ in spans]
    values = [None if value == "_" else value for *_, value in spans]
    document.add(layer, offsets, **{feature: values})
