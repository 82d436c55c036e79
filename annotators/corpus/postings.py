"""The inverted index of a token feature in one segment: for each value, where it occurs."""

from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.kernels import Array, kernel, ranges, starts_of
from ..extract.cql.lexicon import ArrayLike

BLOCK_TOKENS = 32
"""Postings name blocks of tokens, so that two bytes hold one. It is part of the index format."""


@kernel
def _invert(codes: Array, size: int) -> tuple[Array, Array, Array]:
    """Returns each code's frequency, its number of blocks, and all those blocks in code order."""
    frequencies, block_counts = np.zeros(size, np.int32), np.zeros(size, np.int32)
    last_block = np.full(size, -1, np.int32)
    is_first = np.zeros(len(codes), np.bool_)
    for token in range(len(codes)):
        if codes[token] >= 0:
            code, block = np.uint64(codes[token]), token // BLOCK_TOKENS
            is_first[token] = last_block[code] != block
            last_block[code] = block
            frequencies[code] += 1
            block_counts[code] += is_first[token]
    cursors, total = np.empty(size, np.int32), 0
    for value in range(size):
        cursors[value] = total
        total += block_counts[value]
    blocks = np.empty(total + 1, np.int32)
    for token in range(len(codes)):
        # A repeat goes to the spare last place, since a branch here would be mispredicted.
        code = np.uint64(max(codes[token], 0))
        blocks[np.uint64(cursors[code] if is_first[token] else total)] = token // BLOCK_TOKENS
        cursors[code] += is_first[token]
    return frequencies, block_counts, blocks[:total]


class Postings(NamedTuple):
    """The values that occur in a segment, with their frequencies and their blocks of tokens."""

    codes: ArrayLike
    """In rising order."""
    frequencies: ArrayLike
    starts: ArrayLike
    """Where each code's blocks start in `blocks`, and then the total."""
    blocks: ArrayLike

    @staticmethod
    def of(codes: Array) -> "Postings":
        """Returns the postings of a column of codes."""
        size = int(codes.max(initial=0)) + 1
        frequencies, block_counts, blocks = _invert(codes.astype(np.int32), size)
        used = np.flatnonzero(frequencies)
        return Postings(used, frequencies[used], starts_of(block_counts[used]), blocks)

    def entries_of(self, codes: Array) -> Array:
        """Returns the indexes in `self.codes` of those codes that occur in the segment."""
        present = self.codes[:]
        if not len(present):
            return codes[:0]
        codes = codes[codes <= present[-1]].astype(present.dtype)  # or NumPy would widen them all
        entries = present.searchsorted(codes)
        return np.asarray(entries[present[entries] == codes])

    def tokens_near(self, entries: Array, size: int) -> Array:
        """Returns, in order, all tokens of the blocks in which these entries occur.

        `size` is the number of tokens in the segment.
        """
        first = self.starts[entries].astype(np.int64)
        blocks = self.blocks[ranges(first, self.starts[entries + 1] - first)].astype(np.int64)
        blocks = np.unique(blocks) if len(entries) > 1 else blocks
        tokens = (blocks[:, None] * BLOCK_TOKENS + np.arange(BLOCK_TOKENS)).ravel()
        return np.asarray(tokens[: tokens.searchsorted(size)])
