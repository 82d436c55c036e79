"""Turns a batch of annotated documents into a segment."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from ...pipeline import Document, Layer
from ...pipeline.arrays.kernels import Array, ranges, starts_of
from ...pipeline.data.by_type import of_type
from ...pipeline.data.column import Column, concatenate
from ...pipeline.data.heads import head_indexes
from ..extract.cql.lexicon import Lexicon, distinct_codes, strings_at
from ..extract.cql.sources import MARKUP, heads_in_sentence, metadata_of, overlapped_tokens
from ..extract.scopes import WHOLE_TEXT
from .segment import (
    BREAKS,
    NAMES,
    Feature,
    LayerColumns,
    Segment,
    markup_name,
    narrowed,
    new_vocabulary,
)
from .text import Text

_UNSEARCHED_LAYERS = ("enhanced", "empty_node", "empty_edge", "inner_word")
"""These only preserve a file's details."""
_NEW_DOCUMENT = re.compile(r"(?m)^#\s*newdoc(?:\s+id)?\s*(?:=\s*(.*?))?\s*$")
LayerParts = dict[int, Layer]
"""One layer of a batch, by the numbers of the documents that have it."""


class _TreebankDocument(NamedTuple):
    """A document, or one of those that `# newdoc` marks in a treebank's file."""

    name: str
    begin: int
    end: int


def extract_segment(
    documents: Sequence[Document], types: Collection[str] = (), titles: Sequence[str] = ()
) -> tuple[Segment, Array]:
    """Returns the documents as a segment with a vocabulary of its own, and their rows in it.

    Document `n` has the rows from `rows[n]` to `rows[n + 1]`. `types` are UIMA types to extract as
    layers, beside those that the documents have under their own names. `titles`, if given, stand in
    for the documents' names.
    """
    offsets = starts_of([len(document.text) + 1 for document in documents])
    by_name: dict[str, LayerParts] = defaultdict(dict, token={})
    names = []
    for number, document in enumerate(documents):
        document_layers = _layers_of(document, types)
        for name, layer in document_layers.items():
            by_name[name][number] = layer
        names.append(_names_of(document, document_layers))
    token_parts = by_name.pop("token")
    begin, end = _joined_offsets(token_parts, offsets)
    words = [documents[number].words for number in token_parts]
    tokens = LayerColumns({}, {"word": _feature(words)} | _features(token_parts, ("word", "head")))
    layers = {name: _span_columns(parts, offsets, begin, end) for name, parts in by_name.items()}
    titles = titles or [document.name for document in documents]
    layers[WHOLE_TEXT], rows = _document_columns(documents, titles, names, offsets, begin)
    starts = _sentence_starts(by_name["sentence"], offsets, begin, layers[WHOLE_TEXT].read("first"))
    layers[BREAKS] = LayerColumns({"first": narrowed(starts[:-1])})
    if any("head" in layer.features for layer in token_parts.values()):
        tokens.numbers["head"] = _head_distances(token_parts, starts)
    text = Text.of([piece for document in documents for piece in (document.text, "\n")])
    if multiwords := layers.get("multiword"):
        surface = text.slices(*multiwords.bounds(np.arange(len(multiwords))))
        multiwords.features["word"] = _feature([Column.of_text(surface)])
        _widen_to_multiwords(begin, end, multiwords, tokens)
    tokens.numbers |= {"begin": narrowed(begin), "length": narrowed(end - begin)}
    return Segment(text, {"token": tokens, **layers}, new_vocabulary()), rows


def _layers_of(document: Document, types: Collection[str]) -> dict[str, Layer]:
    """Returns a document's searchable layers. That of a UIMA type includes its subtypes."""
    layers, type_names = {}, list(types)
    for name, layer in document.layers.items():
        if name in _UNSEARCHED_LAYERS or name == WHOLE_TEXT or not layer.tables[0].has_offsets:
            continue
        layers[name] = layer
        if "." in name:
            lineage = (name, *document.schema.describe(name).lineage)
            type_names += [parent for parent in lineage if not parent.startswith("uima.")]
    for name in dict.fromkeys(type_names):
        if len(layer := of_type(document, name)):
            layers[name] = layer
    return layers


def _names_of(document: Document, layers: dict[str, Layer]) -> str:
    """Returns the value of `NAMES`: all that a query could ask this document for."""
    names = {"word", *layers, *document.pipeline_layers}
    names.update(f"{WHOLE_TEXT}.{key}" for key in metadata_of(document))
    for name, layer in layers.items():
        features = layer.features
        names.update(features if name == "token" else (f"{name}.{key}" for key in features))
        if name in MARKUP:
            names.update(map(markup_name, layer.column("name").distinct()))
    return "\t".join(sorted(names))


def _joined_offsets(parts: LayerParts, offsets: Array) -> tuple[Array, Array]:
    """Returns a layer's begins and ends in the batch's text, where documents are at `offsets`."""
    shifts = offsets[list(parts)].repeat([len(layer) for layer in parts.values()])
    begin = np.concatenate([shifts[:0], *(layer.begin for layer in parts.values())])
    end = np.concatenate([shifts[:0], *(layer.end for layer in parts.values())])
    return begin + shifts, end + shifts


def _feature(columns: Sequence[Column], rows: Array | slice = slice(None)) -> Feature:
    """Returns some rows of the joined columns, with a lexicon that may repeat a string."""
    column = concatenate(columns or [Column.unset(0)])
    assert isinstance(column, Column)
    used, codes = distinct_codes(column.codes[rows])
    # A file may spell an accent as a character of its own, and that makes no other word.
    values = [normalize("NFC", value) for value in strings_at(column.strings, used)]
    return Feature(narrowed(codes), Lexicon.of(values, column.kind))


def _features(
    parts: LayerParts, left_out: Collection[str] = (), rows: Array | slice = slice(None)
) -> dict[str, Feature]:
    """Returns those features of a layer that are set in any of these rows."""
    names = dict.fromkeys(name for layer in parts.values() for name in layer.features)
    features = {
        name: _feature([layer.column(name) for layer in parts.values()], rows)
        for name in names
        if name not in left_out
    }
    return {name: feature for name, feature in features.items() if feature.lexicon.size}


def _span_columns(
    parts: LayerParts, offsets: Array, token_begin: Array, token_end: Array
) -> LayerColumns:
    """Returns the columns of those annotations of a layer that overlap a token."""
    begin, end = _joined_offsets(parts, offsets)
    first, stop = overlapped_tokens(token_begin, token_end, begin, end)
    rows = np.flatnonzero(first < stop)
    numbers = {"first": first, "size": stop - first, "begin": begin, "length": end - begin}
    return LayerColumns(
        {name: narrowed(values[rows]) for name, values in numbers.items()},
        _features(parts, rows=rows),
    )


def _parts_of(document: Document, title: str) -> list[_TreebankDocument]:
    """Returns the documents that `# newdoc` marks in a treebank, or else the whole document."""
    whole, sentences = [_TreebankDocument(title, 0, len(document.text))], document.sentences
    if "comments" not in sentences.features:
        return whole
    marks = [_NEW_DOCUMENT.search(text or "") for text in sentences.column("comments").texts()]
    rows = [row for row, mark in enumerate(marks) if mark or not row]
    if len(rows) < 2:
        return whole
    folder, parts = posixpath.splitext(title)[0], []
    for number, (row, stop) in enumerate(zip(rows, [*rows[1:], len(sentences)]), 1):
        mark, begin = marks[row], int(sentences.begin[row]) if row else 0
        end = int(sentences.end[stop - 1]) if stop < len(sentences) else len(document.text)
        parts.append(_TreebankDocument(f"{folder}/{(mark and mark[1]) or number}", begin, end))
    return parts


def _document_columns(
    documents: Sequence[Document],
    titles: Sequence[str],
    names: list[str],
    offsets: Array,
    token_begin: Array,
) -> tuple[LayerColumns, Array]:
    """Returns the layer of the documents, and each one's first row followed by the total."""
    parts = list(map(_parts_of, documents, titles))
    counts = list(map(len, parts))
    rows = starts_of(counts)
    begin, end = np.array([part[1:] for group in parts for part in group]).T
    shifted = begin + offsets[:-1].repeat(counts)
    first = token_begin.searchsorted(shifted)
    part_counts = np.zeros(rows[-1], np.int64)
    part_counts[rows[:-1]] = counts
    numbers = {
        "first": first,
        "size": np.diff(first, append=len(token_begin)),
        "begin": shifted,
        "length": end - begin,
        "offset": begin,
        "parts": part_counts,
        "checksum": np.zeros(rows[-1], np.int64),
    }
    records = [
        metadata_of(document) | {"document": part.name, NAMES: document_names}
        for document, document_names, group in zip(documents, names, parts)
        for part in group
    ]
    features = {
        key: _feature([Column.of([record.get(key) for record in records])])
        for key in dict.fromkeys(key for record in records for key in record)
    }
    return LayerColumns(dict(numbers), features), rows


def _sentence_starts(
    sentences: LayerParts, offsets: Array, token_begin: Array, document_firsts: Array
) -> Array:
    """Returns the batch's sentence starts, as `Document.sentence_starts` does a document's."""
    is_start = np.zeros(len(token_begin) + 1, np.bool_)
    is_start[document_firsts] = is_start[-1] = True
    for edges in _joined_offsets(sentences, offsets):
        is_start[token_begin.searchsorted(edges)] = True
    return np.flatnonzero(is_start)


def _head_distances(tokens: LayerParts, sentence_starts: Array) -> Array:
    """Returns the signed distance from each token to its head, or 0 if it has none."""
    firsts = starts_of([len(layer) for layer in tokens.values()])
    local = [head_indexes(layer.document) for layer in tokens.values()]
    heads = np.concatenate(
        [np.where(part < 0, -1, part + first) for part, first in zip(local, firsts)]
    )
    heads = heads_in_sentence(heads, sentence_starts)
    return narrowed(np.where(heads < 0, 0, heads - np.arange(len(heads))))


def _widen_to_multiwords(
    begin: Array, end: Array, multiwords: LayerColumns, tokens: LayerColumns
) -> None:
    """Gives the words of a token that its letters misspell, such as `zum`, that token's offsets."""
    if "form" not in tokens.features:
        return
    first, sizes = multiwords.read("first"), multiwords.read("size")
    forms_before = starts_of(tokens.features["form"].codes[:] >= 0)
    rows = np.flatnonzero((forms_before[first + sizes] > forms_before[first]) & (sizes > 1))
    words = ranges(first[rows], sizes[rows])
    begin[words], end[words] = (edge.repeat(sizes[rows]) for edge in multiwords.bounds(rows))
