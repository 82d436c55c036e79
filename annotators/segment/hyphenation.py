"""A word that a hyphen carries over to the next line is one token."""

import re
from collections.abc import Callable

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array, kernel

_BREAK = re.compile(r"-[ \t]*(?:\r\n?|\n)[ \t]*")


@kernel
def _line_end_hyphens(points: Array, begin: Array, end: Array) -> list[int]:
    rows = []
    for row in range(1, len(begin) - 1):
        is_hyphen = end[row] - begin[row] == 1 and points[begin[row]] == ord("-")
        if is_hyphen and end[row - 1] == begin[row] and end[row] < begin[row + 1]:
            rows.append(row)
    return rows


def rejoined(
    document: Document, spans: Array, cuts: Array, is_word: Callable[[str], bool]
) -> Array:
    """`commit-` and `tee` are joined, but not `well-` and `known`, which are no word together."""
    text, (begin, end), gone = document.text, spans.T, list[int]()
    for row in _line_end_hyphens(document.points, begin, end):
        first, second = text[begin[row - 1] : end[row - 1]], text[begin[row + 1] : end[row + 1]]
        if not (first.isalpha() and second.isalpha() and second.islower()):
            continue
        is_cut = np.searchsorted(cuts, begin[row]) < np.searchsorted(cuts, begin[row + 1], "right")
        if is_cut or (gone and gone[-1] == row - 1):
            continue
        is_known = is_word(first + second) or is_word(first + second[:-1])  # with an ending
        is_compound = is_word(first) and is_word(second) and not is_known
        if _BREAK.fullmatch(text, begin[row], begin[row + 1]) and not is_compound:
            end[row - 1] = end[row + 1]
            gone += [row, row + 1]
    return np.delete(spans, gone, axis=0) if gone else spans
