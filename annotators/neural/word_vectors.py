"""Pretrained word vectors as a frozen input of the encoder, and vectors stored in eight bits."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.index import hash_strings
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.column import Column
from ...pipeline.model import Part
from ..learning.words import tagged_words

_LEVELS = 63
"""Seven bits would do. The unused bit is what lets the model file compress them."""


def pack_vectors(name: str, vectors: Array) -> Part:
    """Returns a matrix as entries of a model part: a byte for each value, and a scale a row."""
    scales = np.maximum(np.abs(vectors).max(axis=1, keepdims=True) / _LEVELS, 1e-4)
    scales = scales.astype(np.float16)
    return {name: np.rint(vectors / scales).astype(np.int8), f"{name}.scales": scales}


def unpack_vectors(part: Part, name: str) -> Array:
    """Returns the float32 matrix that `pack_vectors` stored."""
    vectors: Array = part[name].astype(np.float32) * part[f"{name}.scales"].astype(np.float32)
    if vectors.ndim != 2 or not np.isfinite(vectors).all():
        raise ValueError(f"the vectors '{name}' do not fit")
    return vectors


def _keys_of(words: list[str]) -> Array:
    """Returns a 32-bit hash of each word, which takes less room in a model than the word."""
    return (hash_strings(words).view(np.uint64) >> np.uint64(32)).astype(np.uint32)


class WordIndex:
    """Finds the row of each word's vector. Many words may share one, and 0 is an unknown word's."""

    def __init__(self, keys: Array, rows: Array) -> None:
        if not 0 < len(keys) == len(rows):
            raise ValueError("the index of word vectors does not fit")
        self.keys, self.rows = keys, rows

    def rows_of(self, words: Column) -> Array:
        """Returns the row of each token's vector."""
        [rows_by_code] = tagged_words(words.strings).arrays(self, self._look_up)
        return np.asarray(rows_by_code[words.codes])

    def _look_up(self, words: list[str]) -> tuple[Array]:
        """Returns each word's row, or else that of the word in title case or in lower case."""
        rows = self._exact_rows(words)
        for recase in (_title_if_upper, str.lower, _last_part):
            missing = np.flatnonzero(rows == 0)
            rows[missing] = self._exact_rows([recase(words[at]) for at in missing.tolist()])
        return (rows,)

    def _exact_rows(self, words: list[str]) -> Array:
        keys = _keys_of(words)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.rows[places], 0).astype(np.int32)


def _title_if_upper(word: str) -> str:
    return word.title() if word.isupper() else word


def _last_part(word: str) -> str:
    """Returns what follows the last hyphen, which is the head of a compound."""
    return word.rpartition("-")[2]


class WordVectors(NamedTuple):
    """A table of word vectors, whose first row is zero and stands for unknown words."""

    word_index: WordIndex
    table: Array

    @staticmethod
    def of(rows_by_word: Mapping[str, int], vectors: Array) -> "WordVectors":
        """Returns the table for words that each name a row of `vectors`."""
        keys, firsts = np.unique(_keys_of(list(rows_by_word)), return_index=True)
        rows = np.fromiter(rows_by_word.values(), np.int64)[firsts] + 1
        index = WordIndex(keys, rows.astype(np.min_scalar_type(len(vectors))))
        return WordVectors(index, np.vstack([np.zeros_like(vectors[:1]), vectors]))

    def save(self) -> Part:
        """Returns the entries of a model part that hold the table."""
        index = {"word_keys": self.word_index.keys, "word_rows": self.word_index.rows}
        return pack_vectors("word_vectors", self.table) | index

    @staticmethod
    def load(part: Part) -> "WordVectors":
        """Returns the table that `save` stored."""
        index = WordIndex(part["word_keys"], part["word_rows"])
        table = unpack_vectors(part, "word_vectors")
        if not 0 <= index.rows.min() <= index.rows.max() < len(table):
            raise ValueError("the word vectors do not fit")
        return WordVectors(index, table)
