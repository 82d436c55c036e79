"""A layer as the columns of a table, for data frames, CSV and Parquet."""

import keyword
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays.kernels import Array
from ..arrays.strings import Strings
from .annotation import Annotation, Structure
from .column import Column
from .heads import OUTSIDE, head_indexes

if TYPE_CHECKING:
    from .document import Document
    from .layer import Layer

Columns = dict[str, list[Any] | Column | Array]
"""The columns of a table, by name. An array holds offsets."""


def as_lists(columns: Columns) -> dict[str, list[Any]]:
    """Returns each column as a list of Python values."""
    lists = {}
    for name, column in columns.items():
        values = column.values() if isinstance(column, Column) else column
        lists[name] = values if isinstance(values, list) else values.tolist()
    return lists


def layer_columns(layer: "Layer", with_target_offsets: bool = False) -> Columns:
    """Returns the layer's values by name: `begin`, `end`, `text`, then the features.

    A reference is given as its target's text, and on request with its target's offsets.
    """
    columns: Columns = {}
    is_all_tokens = layer.tables == [layer.document.tables.get("token")] and (
        layer.rows is layer.tables[0].order().rows
    )
    if all(table.has_offsets for table in layer.tables):
        words = layer.document.words if is_all_tokens else _words(layer)
        columns = {"begin": layer.begin, "end": layer.end, "text": words}
    for name in layer.features:
        is_taken = name in columns or keyword.iskeyword(name)
        column = layer.any_column(name)
        key = f"{name}_feature" if is_taken else name
        if isinstance(column, Column):
            columns[key] = column
        elif is_all_tokens and name == "head" and (heads := _head_columns(layer.document)):
            columns |= heads if with_target_offsets else {"head": heads["head"]}
        else:
            values = layer.values(name)
            columns[key] = list(map(plain_value, values))
            columns |= _target_offsets(key, values) if with_target_offsets else {}
    return columns


def _head_columns(document: "Document") -> Columns | None:
    """Returns the word and offsets of each token's head, without making an object for each.

    Returns None if a head is no token of the document.
    """
    heads, tokens, words = head_indexes(document), document.tokens, document.words
    if (heads == OUTSIDE).any():
        return None
    has_head = (heads >= 0) & (heads != np.arange(len(heads)))
    columns: Columns = {"head": Column(np.where(has_head, words.codes[heads], -1), words.strings)}
    for name, offsets in (("head_begin", tokens.begin), ("head_end", tokens.end)):
        if has_head.any():
            values = offsets[heads].astype(object)
            values[~has_head] = None
            columns[name] = values.tolist()
    return columns


def _words(layer: "Layer") -> list[str]:
    """Returns each annotation's covered text, or a token's `form` where it has one."""
    texts = layer.texts()
    if "form" not in layer.features or any(table.name != "token" for table in layer.tables):
        return texts
    return [form or text for form, text in zip(layer.column("form").texts(), texts)]


def plain_value(value: Any) -> Any:
    """Returns a feature value with each reference replaced by its target's text or type."""
    if isinstance(value, list):
        return list(map(plain_value, value))
    return value._label() if isinstance(value, Structure) else value


def columns_of(document: "Document", name: str, with_sentence: bool = False) -> Columns:
    """Returns a layer as the columns of a table, by name.

    They are `document`, `begin`, `end`, `text`, the features, optionally the sentence, and the
    metadata.
    """
    layer = document.select(name)
    columns: Columns = {"document": _repeated(document.name, len(layer))}
    for key, values in layer_columns(layer, with_target_offsets=True).items():
        columns[f"{key}_feature" if key in columns else key] = values
    if with_sentence and "begin" in columns:
        columns["sentence_text" if "sentence" in columns else "sentence"] = _sentences(layer)
    for key, value in document.metadata.items():
        columns[f"{key}_metadata" if key in columns else key] = _repeated(value, len(layer))
    return columns


def _repeated(value: Any, size: int) -> Column | list[Any]:
    """Returns a column in which every row has this value."""
    if isinstance(value, str):
        return Column(np.zeros(size, np.int64), Strings([value]))
    return [value] * size


def _target_offsets(feature: str, values: list[Any]) -> Columns:
    """Returns `FEATURE_begin` and `FEATURE_end` columns if the values refer to annotations."""
    if not any(isinstance(value, Annotation) for value in values):
        return {}
    return {
        f"{feature}_{edge}": [
            getattr(v, edge) if isinstance(v, Annotation) else None for v in values
        ]
        for edge in ("begin", "end")
    }


def _sentences(layer: "Layer") -> list[str | None]:
    """Returns the text of the sentence in which each annotation begins, or None."""
    sentences = layer.document.sentences
    indexes = np.searchsorted(sentences.begin, layer.begin, "right") - 1
    is_within = np.append(sentences.end, -1)[indexes] >= layer.begin
    texts = [*sentences.texts(), None]
    return [texts[row] for row in np.where(is_within, indexes, -1).tolist()]
