"""The dependency heads of a document's tokens as an array. A root is its own head."""

from typing import TYPE_CHECKING

import numpy as np

from ..arrays.kernels import Array
from .column import packed
from .references import References

if TYPE_CHECKING:
    from .document import Document

NO_HEAD = -1
OUTSIDE = -2
"""Stands for a head that is not among the tokens in question."""
ROOT_RELATION = "root"


def head_indexes(document: "Document") -> Array:
    """Returns the index of each token's head, or NO_HEAD, or OUTSIDE if the head is no token.

    A token with no head and the relation `root` is a root.
    """
    tokens = document.tokens
    column, indexes = packed(tokens.any_column("head")), np.arange(len(tokens))
    heads = np.where(column.is_set(), OUTSIDE, NO_HEAD)
    if isinstance(column, References):
        index_of_row = {table: np.full(len(table), OUTSIDE) for table in tokens.tables}
        for table, rows, places in tokens.parts():
            index_of_row[table][rows] = indexes[places]
        for (_, table), dependents, head_rows in column.by_target():
            if table in index_of_row:
                heads[dependents] = index_of_row[table][head_rows]
        heads[column.is_dangling()] = NO_HEAD
    relations = tokens.column("deprel")
    is_root = np.array([*(name == ROOT_RELATION for name in relations.strings.values), False])
    return np.where((heads == NO_HEAD) & is_root[relations.codes], indexes, heads)
