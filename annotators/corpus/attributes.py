"""Reading and counting the values of an attribute, such as `lemma`, across segments."""

import numpy as np

from ...pipeline import CaslineError
from ...pipeline.arrays.kernels import Array, ranges, starts_of
from ..extract.cql.lexicon import Lexicon
from ..extract.cql.sources import Tokens, attribute_column, enclosing_layer
from .phrases import Phrases
from .segment import Segment
from .subcorpus import TokenRanges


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
