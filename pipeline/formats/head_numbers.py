"""Dependency heads as column formats give them: by their number in the sentence, 0 for a root."""

from collections.abc import Sequence

import numpy as np

from ..arrays.kernels import Array, run_of_each_item
from ..data.column import Column
from ..data.document import Document
from ..data.heads import NO_HEAD, head_indexes

NUMBER_FIELDS = ("ref", "dephead")
"""The columns for a token's number and its head's, as Korp names them. In CWB, `head` is a tag."""


def _first_of_sentence(document: Document) -> Array:
    """Returns for each token the index of the first token of its sentence."""
    starts = document.sentence_starts()
    return np.asarray(starts[run_of_each_item(starts)])


def number_column(document: Document, field: str) -> Column:
    """Returns the column `ref` or `dephead`. A head outside its token's sentence is unset."""
    first = _first_of_sentence(document)
    indexes = np.arange(len(first))
    numbers = indexes - first + 1
    if field == "dephead":
        heads = head_indexes(document)
        is_within = (heads >= 0) & (first[heads.clip(0)] == first)
        numbers = np.where(is_within, np.where(heads == indexes, 0, heads - first + 1), NO_HEAD)
    return Column.of_text([str(number) if number >= 0 else None for number in numbers.tolist()])


def add_heads(document: Document, dephead: Sequence[str | None]) -> bool:
    """Sets the tokens' heads from their numbers.

    Returns False, and sets none, if a value is not the number of a token of its sentence.
    """
    if not all(text is None or (text.isdecimal() and len(text) < 10) for text in dephead):
        return False
    first = _first_of_sentence(document)
    numbers = np.array([NO_HEAD if text is None else int(text) for text in dephead], np.int64)
    heads = np.where(numbers > 0, first + numbers - 1, np.arange(len(first)))
    if (heads >= len(first)).any() or (first[heads] != first).any():
        return False
    if (numbers >= 0).any():
        tokens = document.tokens
        tokens.put("head", tokens.references(np.where(numbers < 0, NO_HEAD, heads)))
    return True
