"""Sequences of codes, such as the lemmas of each hit: reading, ranking and spelling them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.kernels import Array, ranges, starts_of
from ..extract.cql.lexicon import Lexicon, distinct_codes
from ..extract.cql.sources import Tokens, attribute_column, enclosing_layer
from .segment import Segment
from .subcorpus import TokenRanges

_KEY_BITS = 63


def rank_sequences(items: Array, starts: Array) -> Array:
    """Returns for each sequence of integers, none negative, how many sequences sort before it.

    Sequence `n` is `items[starts[n]:starts[n + 1]]`. Each round sorts by as many items as fit into
    one integer, and only the sequences that are still tied go on to the next.
    """
    count, padded = len(starts) - 1, np.append(items.astype(np.int64) + 1, 0)  # 0 is past the end
    bits, ranks = max(int(padded.max()).bit_length(), 1), np.zeros(count, np.int64)
    tied, positions, stops = np.arange(count), starts[:-1], starts[1:]
    free_bits = _KEY_BITS
    while len(tied) > 1 and (longest := int((stops - positions).max())) > 0:
        keys, width = ranks[tied], min(max(free_bits // bits, 1), longest)
        for step in range(width):
            keys <<= bits
            keys |= padded.take(np.where(positions + step < stops, positions + step, -1))
        order = keys.argsort()
        tied, keys = tied[order], keys[order]
        run_starts = _run_starts(keys)
        ranks[tied] += run_starts - (
            0 if free_bits == _KEY_BITS else _run_starts(keys >> width * bits)
        )
        repeats = np.append(keys[1:] == keys[:-1], False)
        is_tied = repeats | np.roll(repeats, 1)
        tied, order = tied[is_tied], order[is_tied]
        positions, stops = positions[order] + width, stops[order]
        free_bits = _KEY_BITS - count.bit_length()  # the ranks so far lead the next keys
    return ranks


def _run_starts(values: Array) -> Array:
    """Returns for each value the index at which its run of equal values starts."""
    is_new = np.append(True, values[1:] != values[:-1])
    return np.maximum.accumulate(np.arange(len(values)) * is_new)


def order_by(*keys: Array) -> Array:
    """Returns the order that sorts rows by integer keys, of which the first counts most.

    The keys must not be negative, and together must tell all rows apart.
    """
    widths = [int(key.max(initial=0)).bit_length() for key in keys]
    if sum(widths) > _KEY_BITS:
        return np.lexsort(keys[::-1])
    packed = np.zeros(len(keys[0]), np.int64)
    for key, width in zip(keys, widths):
        packed = packed << width | key if width else packed
    return packed.argsort()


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
        first, stop = self.starts[:-1][rows], self.starts[1:][rows]
        return Phrases(
            self.codes[ranges(first, stop - first)], starts_of(stop - first), self.lexicon
        )

    def words(self) -> tuple[list[str], Array]:
        """Returns the distinct words, and the index among them of each of `codes`."""
        used, indexes = distinct_codes(self.codes)
        return self.lexicon.decode(used), indexes

    def ranks(self, key: Callable[[str], str] | None = None) -> Array:
        """Returns how many phrases sort before each, word by word, and by `key` if it is given."""
        used, indexes = distinct_codes(self.codes)
        lexicon = self.lexicon
        if key:
            lexicon, used = Lexicon.of(list(map(key, lexicon.decode(used)))), np.arange(len(used))
        data, lengths = lexicon.bytes_at(used)
        word_ranks = rank_sequences(data, starts_of(lengths)).take(indexes)
        is_one_word_each = len(word_ranks) + 1 == len(self.starts) and np.diff(self.starts).all()
        return word_ranks if is_one_word_each else rank_sequences(word_ranks, self.starts)

    def sums(self, values: Array) -> Array:
        """Returns for each phrase the sum of its words' values, given one for each of `codes`."""
        return np.diff(starts_of(values)[self.starts])

    def texts(self) -> list[str]:
        """Returns the phrases as strings."""
        return self.spell(*self.words())

    def spell(self, words: Sequence[str], indexes: Array) -> list[str]:
        """Returns the phrases as strings, given what `words` returns, perhaps escaped."""
        lengths = np.diff(self.starts)
        if (lengths == 1).all():
            return list(np.array(words, object).take(indexes).tolist())
        # One string of all is made and split, which is quicker than joining each phrase.
        pieces = np.array(
            [*(f"{word} " for word in words), *(f"{word}\0" for word in words)], object
        )
        indexes = indexes.astype(np.int64)
        indexes[self.starts[1:][lengths > 0] - 1] += len(words)
        filled = "".join(pieces.take(indexes).tolist()).split("\0")[:-1]
        if lengths.all():
            return filled
        texts = np.full(len(lengths), "", object)
        texts[lengths > 0] = filled
        return list(texts.tolist())


class AttributeReader:
    """Reads an attribute such as `lemma` or `name.value` as codes that hold for all segments."""

    def __init__(self, attribute: str) -> None:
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
