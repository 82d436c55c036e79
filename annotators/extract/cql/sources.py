"""The columns that a query reads, whether they are a document's or part of a corpus index."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ....pipeline import Document, Layer
from ....pipeline.arrays.kernels import Array
from ....pipeline.data.column import Column, concatenate
from ....pipeline.data.heads import head_indexes
from ....pipeline.data.roles import LAYERS, is_feature_of
from ..scopes import WHOLE_TEXT, is_whole_text, layer_of
from .lexicon import distinct_codes, strings_at
from .syntax import HEAD, LAYER_ALIASES

Tokens = Array | slice
"""The numbers of some tokens, or `ALL`."""
ALL = slice(None)
MARKUP = ("region", "element")
_ALIASES = {"xpos": "pos", "tag": "pos", "feats": "morph"}


@dataclass
class Spans:
    """Annotations in text order, each as the range of tokens that it overlaps."""

    first: Array
    stop: Array
    rows: Array
    """Each annotation's row in its layer."""
    read: Callable[[str, Array], Column]
    """Returns a feature's values for some rows of the layer."""

    @staticmethod
    def merged(parts: Sequence["Spans"]) -> "Spans":
        """Returns the annotations of several layers as one."""
        if len(parts) == 1:
            return parts[0]

        def read(feature: str, rows: Array) -> Column:
            joined = concatenate([part.column(feature) for part in parts])
            assert isinstance(joined, Column)
            return joined.take(rows)

        first = np.concatenate([part.first for part in parts])
        stop = np.concatenate([part.stop for part in parts])
        order = np.lexsort((-stop, first))
        return Spans(first[order], stop[order], order, read)

    def column(self, feature: str) -> Column:
        """Returns each annotation's value of a feature; `text` and `word` are its covered text."""
        return self.read(feature, self.rows)

    def take(self, places: Array) -> "Spans":
        """Returns the annotations at these indexes, or those that a mask marks."""
        return Spans(self.first[places], self.stop[places], self.rows[places], self.read)

    def innermost_at(self, tokens: Array) -> Array:
        """Returns for each token the index of the last annotation that covers it, or -1."""
        indexes = self.first.searchsorted(tokens, "right") - 1
        stops = np.append(self.stop, np.iinfo(np.int64).max)  # the index -1 ends every search
        unsettled = np.flatnonzero(stops[indexes] <= tokens)
        if len(unsettled):
            enclosing = _previous_greater(stops)
            while len(unsettled):
                indexes[unsettled] = enclosing[indexes[unsettled]]
                unsettled = unsettled[stops[indexes[unsettled]] <= tokens[unsettled]]
        return np.asarray(indexes)


def _previous_greater(values: Array) -> Array:
    """Returns for each value the index of the nearest greater one before it, or -1.

    The last value must be the greatest, and is only there to stand at the index -1.
    """
    previous, unsettled = np.arange(len(values)) - 1, np.arange(len(values) - 1)
    while len(unsettled := unsettled[values[previous[unsettled]] <= values[unsettled]]):
        previous[unsettled] = previous[previous[unsettled]]
    return previous


class ColumnSource(Protocol):
    """The tokens of one or more documents, numbered from 0, with their features and spans."""

    @property
    def size(self) -> int:
        """The number of tokens."""

    @property
    def sentence_starts(self) -> Array:
        """The first token of each sentence, then `size`."""

    @property
    def document_starts(self) -> Array:
        """The first token of each document that has any, then `size`."""

    def has_feature(self, name: str) -> bool:
        """Returns whether the tokens have a feature of exactly this name."""

    def has_layer(self, name: str) -> bool:
        """Returns whether there is a layer of exactly this name."""

    def column(self, feature: str, tokens: Tokens) -> Column:
        """Returns these tokens' values of a feature, or of `word`."""

    def heads(self, tokens: Tokens) -> Array:
        """Returns each of these tokens' head in its sentence, or -1. A root has none."""

    def spans(self, name: str) -> Spans:
        """Returns a layer, the markup regions of this name, or for `text` the documents."""


class DocumentSource:
    """A document as a `ColumnSource`."""

    def __init__(self, document: Document) -> None:
        self.document, self._tokens = document, document.tokens
        self.size = len(self._tokens)
        self.document_starts = np.array([0, self.size])

    @cached_property
    def sentence_starts(self) -> Array:
        return self.document.sentence_starts()

    @cached_property
    def _heads(self) -> Array:
        return heads_in_sentence(head_indexes(self.document), self.sentence_starts)

    def has_feature(self, name: str) -> bool:
        return name in self._tokens.features

    def has_layer(self, name: str) -> bool:
        return name in self.document.tables

    def column(self, feature: str, tokens: Tokens) -> Column:
        column = self.document.words if feature == "word" else _layer_column(self._tokens, feature)
        return column if tokens is ALL else column.take(tokens)

    def heads(self, tokens: Tokens) -> Array:
        return self._heads[tokens]

    def spans(self, name: str) -> Spans:
        if name == WHOLE_TEXT:
            metadata = metadata_of(self.document) | dict.fromkeys(COVERED_TEXT, self.document.text)
            first, stop = self.document_starts[:1], self.document_starts[1:]
            return Spans(
                first, stop, first, lambda key, rows: Column.of_text([metadata.get(key)]).take(rows)
            )
        return self.spans_of(spans_named(self.document, name))

    def spans_of(self, layer: Layer) -> Spans:
        """Returns any of the document's annotations as ranges of tokens."""
        first, stop = overlapped_tokens(
            self._tokens.begin, self._tokens.end, layer.begin, layer.end
        )

        def read(feature: str, rows: Array) -> Column:
            return _layer_column(layer.take(rows), feature)

        return Spans(first, stop, np.arange(len(layer)), read)


COVERED_TEXT = ("text", "word")
"""The names under which a condition reads an annotation's text."""


def _layer_column(layer: Layer, feature: str) -> Column:
    """Returns each annotation's value of a feature, or its covered text."""
    return Column.of_text(layer.texts()) if feature in COVERED_TEXT else layer.column(feature)


def overlapped_tokens(
    token_begin: Array, token_end: Array, begin: Array, end: Array
) -> tuple[Array, Array]:
    """Returns the first token and the stop of the tokens that each span of characters overlaps."""
    first = token_end.searchsorted(begin, "right")
    return first, np.maximum(token_begin.searchsorted(end), first)


def heads_in_sentence(heads: Array, sentence_starts: Array) -> Array:
    """Returns the heads with -1 for a root's, and for one that lies in another sentence."""
    lengths = np.diff(sentence_starts)
    low, high = sentence_starts[:-1].repeat(lengths), sentence_starts[1:].repeat(lengths)
    return np.where((low <= heads) & (heads < high) & (heads != np.arange(len(heads))), heads, -1)


def spans_named(document: Document, name: str) -> Layer:
    """Returns the layer of this name, or else the markup regions or elements that have it."""
    if is_whole_text(name) or name in document.tables or name in LAYERS or "." in name:
        return layer_of(document, name)
    for marked in map(document.select, MARKUP):
        if name in (names := marked.column("name").texts()):
            return marked.take(np.array(names, object) == name)
    return document.select(name)


def metadata_of(document: Document) -> dict[str, str]:
    """Returns the document's metadata, with its name and language."""
    return {"document": document.name, **document.metadata, "language": document.language or ""}


def column_of(layer: Layer, feature: str, name: str = "token") -> Column:
    """Returns the values of a CQL attribute for each annotation of the layer called `name`."""
    source = DocumentSource(layer.document)
    if name == "token":
        return attribute_column(source, feature, ALL)
    return (source.spans(name) if name == WHOLE_TEXT else source.spans_of(layer)).column(feature)


def token_role(feature: str) -> str:
    """Returns the token feature that a CQL attribute reads: `pos` for `tag`, `morph` for `Case`."""
    return "morph" if feature[:1].isupper() else _ALIASES.get(feature, feature)


def head_attribute(attribute: str) -> str | None:
    """Returns `lemma` for `head.lemma`, `word` for `head`, and None for any other attribute."""
    name, _, rest = attribute.partition(".")
    return (rest or "word") if name == HEAD else None


def enclosing_layer(source: ColumnSource, attribute: str) -> tuple[str, str] | None:
    """Returns the layer and feature that `name` or `finding.kind` means in a token's condition.

    Returns None for a feature of the token itself, or of its head.
    """
    if head_attribute(attribute):
        return None
    name, _, feature = attribute.rpartition(".")
    if name:
        return LAYER_ALIASES.get(name, name), feature
    is_layer = feature in LAYERS or source.has_layer(feature)
    return (feature, "") if is_layer and not is_feature_of("token", feature) else None


def token_numbers(source: ColumnSource, tokens: Tokens) -> Array:
    """Returns the tokens as an array of their numbers."""
    return np.arange(source.size) if isinstance(tokens, slice) else tokens


def attribute_column(source: ColumnSource, attribute: str, tokens: Tokens) -> Column:
    """Returns these tokens' values of any attribute: `lemma`, `Case`, `head.upos`, `text.year`.

    Of nested annotations, a token has the innermost one's value.
    """
    if of_head := head_attribute(attribute):
        return _column_at(source.heads(tokens), lambda at: attribute_column(source, of_head, at))
    if enclosing := enclosing_layer(source, attribute):
        spans = source.spans(enclosing[0])
        indexes = spans.innermost_at(token_numbers(source, tokens))
        used, indexes = distinct_codes(indexes)
        return _column_at(indexes, spans.take(used).column(enclosing[1] or "value").take)
    if attribute in COVERED_TEXT or source.has_feature(attribute):
        return source.column(attribute, tokens)
    column = source.column(token_role(attribute), tokens)
    if not attribute[0].isupper():
        return column
    item = re.compile(rf"(?:^|\|){re.escape(attribute)}=([^|]*)")
    used, indexes = distinct_codes(column.codes)
    values = [match and match[1] for match in map(item.search, strings_at(column.strings, used))]
    return Column.of_text([*values, None]).take(indexes)


def _column_at(rows: Array, read: Callable[[Array], Column]) -> Column:
    """Returns the values that `read` gives for the rows, and no value where a row is -1."""
    is_set = rows >= 0
    column, codes = read(rows[is_set]), np.full(len(rows), -1)
    codes[is_set] = column.codes
    return Column(codes, column.strings)
