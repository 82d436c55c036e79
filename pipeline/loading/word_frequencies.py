"""How frequent words are in each bundled language: the quickest evidence of a text's language."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..arrays.index import SEED, hash_strings, mix
from ..arrays.kernels import Array, bare_kernel, code_points, inline, starts_of
from ..config.resources import BUILT_IN

TABLE_PATH = BUILT_IN / "detection" / "word_frequencies.npz"
"""The word frequencies that `tools/build_word_frequencies.py` counts."""
UNITS_PER_NAT = 8
"""The table holds log frequency ratios as bytes, in this unit."""
WORD = re.compile(r"[^\W\d_]+")
_HASH_MASK = 0xFFFFFFFF
_BUCKET_SHIFT = 16
"""The bits of a hash above this one select the few rows that a look-up searches."""


def word_hashes(words: Sequence[str]) -> Array:
    """Returns the 32-bit hash by which the table lists each word."""
    return (hash_strings(words) & _HASH_MASK).astype(np.uint32)


class WordEvidence(NamedTuple):
    """What the table says of a text's words. The lists have an item for each bundled language."""

    words: int
    unlisted: int
    """How many of the words no language lists."""
    listed: list[int]
    """How many of them each language lists."""
    scores: list[float]
    """How much likelier they are than unseen words, as a natural logarithm."""


@inline
def _row_of(hashes: Array, buckets: Array, key: Any) -> Any:
    """Returns the row of a key among the sorted hashes, or -1."""
    bucket = key >> _BUCKET_SHIFT
    for row in range(buckets[bucket], buckets[bucket + 1]):
        if hashes[row] == key:
            return row
    return -1


@bare_kernel
def _sum_weights(
    points: Array, table: tuple[Array, Array, Array, Array], keys: Array, sums: Array
) -> tuple[int, int]:
    """Counts each language's words in row 0 of `sums`, and adds up their weights in row 1.

    Returns the numbers of all words and of the unlisted ones. `keys` is room for their hashes.
    """
    is_letter, hashes, buckets, weights = table
    words, state, in_word = 0, np.int64(SEED), False
    for point in points:
        # Always written, and kept by moving on: a branch here would be mispredicted.
        was_in_word, in_word = in_word, is_letter[min(point, np.uint32(0xFFFF))]
        keys[np.uint64(words)] = state & _HASH_MASK
        words += was_in_word & ~in_word
        state = mix(state, point) if in_word else np.int64(SEED)
    keys[words] = state & _HASH_MASK
    words += in_word
    unlisted = 0
    for word in range(words):
        row = _row_of(hashes, buckets, keys[word])
        unlisted += row < 0
        for language in range(weights.shape[1] if row >= 0 else 0):
            sums[0, language] += weights[row, language] > 0
            sums[1, language] += weights[row, language]
    return words, unlisted


class WordFrequencies:
    """The commonest words of some languages, in lower case."""

    def __init__(self, languages: list[str], hashes: Array, weights: Array) -> None:
        """For each of the sorted `hashes`, `weights` has a log frequency ratio by language."""
        self.languages = languages
        characters = np.arange(0x10000, dtype=np.uint32).view("U1")
        is_letter = np.char.isalnum(characters) & ~np.char.isdecimal(characters)  # as in `WORD`
        sizes = np.bincount(hashes >> _BUCKET_SHIFT, minlength=(_HASH_MASK >> _BUCKET_SHIFT) + 1)
        self._table = is_letter, hashes, starts_of(sizes).astype(np.int32), weights

    def evidence(self, text: str) -> WordEvidence:
        """Looks up the words of a text."""
        points, sums = code_points(text.lower()), np.zeros((2, len(self.languages)), np.int64)
        keys = np.empty(len(points) // 2 + 1, np.int64)
        words, unlisted = _sum_weights(points, self._table, keys, sums)
        listed, weights = sums.tolist()
        return WordEvidence(words, unlisted, listed, [total / UNITS_PER_NAT for total in weights])


@cache
def word_frequencies() -> WordFrequencies:
    """Loads the bundled table."""
    with np.load(TABLE_PATH, allow_pickle=False) as table:
        return WordFrequencies(table["languages"].tolist(), table["hashes"], table["weights"])
