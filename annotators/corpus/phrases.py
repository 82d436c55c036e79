"""Sequences of codes, such as the lemmas of each hit: sorting them, and writing them as text."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.kernels import Array, bare_kernel, ranges, starts_of, windows
from ..extract.cql.lexicon import Lexicon, distinct_codes
from .ordering import rank_sequences, sequence_keys

_ROWS_AT_ONCE = 1 << 13
_U = np.uint64  # an unsigned index spares Numba the check for a negative one


class Phrases(NamedTuple):
    """A column of texts, each a sequence of codes into a lexicon that is spelled with spaces."""

    codes: Array
    starts: Array
    """Where each phrase starts in `codes`, and then the total."""
    lexicon: Lexicon

    @staticmethod
    def of_codes(codes: Array, lexicon: Lexicon) -> "Phrases":
        """Returns a phrase of one word for each code."""
        return Phrases(codes, np.arange(len(codes) + 1), lexicon)

    def take(self, rows: Array | slice) -> "Phrases":
        """Returns the phrases of these rows."""
        lengths = np.diff(self.starts)
        if len(self.codes) and lengths.min() == (width := lengths.max()):  # as n-grams are
            codes = self.codes.reshape(-1, width)
            codes = codes[rows] if isinstance(rows, slice) else codes.take(rows, axis=0)
            return Phrases(codes.ravel(), np.arange(0, codes.size + 1, width), self.lexicon)
        first, stop = self.starts[:-1][rows], self.starts[1:][rows]
        return Phrases(
            self.codes[ranges(first, stop - first)], starts_of(stop - first), self.lexicon
        )

    def compacted(self) -> "Phrases":
        """Returns the same phrases with a lexicon of only their own words."""
        used, indexes = distinct_codes(self.codes)
        data, lengths = self.lexicon.bytes_at(used)
        return Phrases(indexes, self.starts, Lexicon(data, starts_of(lengths)))

    def with_words(self, words: Sequence[str]) -> "Phrases":
        """Returns the phrases with another spelling for each of their lexicon's words."""
        return self._replace(lexicon=Lexicon.of(words))

    def sort_keys(self, key: Callable[[str], str] | None = None) -> Array:
        """Returns integers that sort as the phrases do, word by word, and by `key` if given."""
        phrases = self.compacted()
        if key:
            phrases = phrases.with_words(list(map(key, phrases.lexicon.values)))
        word_ranks = rank_sequences(*phrases.lexicon.packed()).astype(np.int32)
        return sequence_keys(word_ranks.take(phrases.codes), self.starts)

    def sums(self, word_values: Array) -> Array:
        """Returns each phrase's sum of its words' values, given one for each in the lexicon."""
        return np.diff(starts_of(word_values.take(self.codes))[self.starts])

    def texts(self) -> list[str]:
        """Returns the phrases as strings."""
        data = b"".join(spell_rows([self.compacted()], end=b"\0"))
        return data.decode("utf-8", "surrogatepass").split("\0")[:-1]


@bare_kernel
def _measure(offsets: Array, codes: Array, starts: Array, sizes: Array) -> None:
    """Adds the number of bytes of each phrase to its row's size."""
    for row in range(len(sizes)):
        size = 0
        for index in range(starts[row], starts[row + 1]):
            size += offsets[_U(codes[_U(index)] + 1)] - offsets[_U(codes[_U(index)])]
        sizes[row] += max(size - 1, 0)  # each word's NUL stands for a space, but for the last


@bare_kernel
def _spell(
    data: Array, offsets: Array, codes: Array, starts: Array, cursors: Array, output: Array
) -> None:
    """Copies each phrase into `output` at its row's cursor, and moves that on."""
    for row in range(len(cursors)):
        cursor = cursors[row]
        for index in range(starts[row], starts[row + 1]):
            code = codes[_U(index)]
            if index > starts[row]:
                output[_U(cursor)] = ord(" ")
                cursor += 1
            for offset in range(offsets[_U(code)], offsets[_U(code + 1)] - 1):
                output[_U(cursor)] = data[_U(offset)]
                cursor += 1
        cursors[row] = cursor


def spell_rows(columns: Sequence[Phrases], end: bytes) -> Iterator[bytes]:
    """Yields, in blocks, each row's phrases as UTF-8 one after the other, followed by `end`."""
    arrays = [
        (*column.lexicon.packed(), column.codes.astype(np.int32, copy=False), column.starts)
        for column in columns
    ]
    for rows in windows(len(columns[0].starts) - 1, _ROWS_AT_ONCE):
        sizes = np.full(rows.stop - rows.start, len(end))
        for _, offsets, codes, starts in arrays:
            _measure(offsets, codes, starts[rows.start :], sizes)
        cursors = starts_of(sizes)
        output, cursors = np.empty(cursors[-1], np.uint8), cursors[:-1]
        for data, offsets, codes, starts in arrays:
            _spell(data, offsets, codes, starts[rows.start :], cursors, output)
        for offset, byte in enumerate(end):
            output[cursors + offset] = byte
        yield output.tobytes()
