"""Sequences of codes, such as the lemmas of each hit: reading, ranking and spelling them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...pipeline import CaslineError
from ...pipeline.arrays.kernels import Array, bare_kernel, ranges, starts_of, windows
from ..extract.cql.lexicon import Lexicon, distinct_codes
from ..extract.cql.sources import Tokens, attribute_column, enclosing_layer
from .ordering import rank_sequences, sequence_keys
from .segment import Segment
from .subcorpus import TokenRanges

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


class AttributeReader:
    """Reads an attribute such as `lemma` or `name.value` as codes that hold for all segments."""

    def __init__(self, attribute: str) -> None:
        if not attribute or "," in attribute:
            raise CaslineError(f"--count '{attribute}': name one feature, such as lemma.")
        self.attribute = attribute
        self.lexicon = Lexicon.of()
        """The corpus's own lexicon for a token feature, and else one that grows with the values."""

    def codes(self, segment: Segment, tokens: Tokens) -> Array:
        """Returns each token's code, or -1 where the attribute is unset."""
        column = attribute_column(segment, self.attribute, tokens)
        if not self.lexicon.size and any(
            column.strings is shared for shared in segment.vocabulary.values()
        ):
            assert isinstance(column.strings, Lexicon)
            self.lexicon = column.strings
        return self.lexicon.recode(column)

    def phrases(self, segment: Segment, first: Array, stop: Array) -> Phrases:
        """Returns the values in each range of tokens. An annotation gives its value only once."""
        tokens, starts = ranges(first, stop - first), starts_of(stop - first)
        codes = self.codes(segment, tokens)
        is_kept = codes >= 0
        if enclosing := enclosing_layer(segment, self.attribute):
            is_new = np.diff(segment.spans(enclosing[0]).innermost_at(tokens), prepend=-1) != 0
            is_new[starts[:-1][stop > first]] = True
            is_kept &= is_new
        if not is_kept.all():
            codes, starts = codes[is_kept], starts_of(is_kept)[starts]
        return Phrases(codes, starts, self.lexicon)


class WordCounts:
    """The frequency of each value of an attribute, added up over parts of segments."""

    def __init__(self, reader: AttributeReader) -> None:
        self._reader, self._counts = reader, np.zeros(0, np.int64)
        self.tokens = 0
        """The number of tokens counted, with those that have no value."""

    @property
    def counts(self) -> Array:
        """The frequencies, by code in the reader's lexicon."""
        size = self._reader.lexicon.size
        if len(self._counts) < size:
            self._counts = np.append(self._counts, np.zeros(2 * size - len(self._counts), np.int64))
        return self._counts[:size]

    def add(self, segment: Segment, part: TokenRanges | None = None) -> None:
        """Counts the tokens of a part of a segment, or all, for which an index has the numbers."""
        size = segment.size if part is None else part.size
        self.tokens += size
        postings = segment.postings.get(self._reader.attribute)
        if not size:
            return
        if postings and size == segment.size:
            self._reader.codes(segment, np.zeros(0, np.int64))  # so that it has its lexicon
            self.counts[postings.codes[:].astype(np.intp)] += postings.frequencies[:]
            return
        tokens = slice(None) if part is None else ranges(part.first, part.stop - part.first)
        codes = self._reader.codes(segment, tokens)
        np.add.at(self.counts, codes[codes >= 0], 1)
