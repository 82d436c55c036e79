"""A hashed trie of phrases. A phrase is a path of hashes, one for each piece of a word."""

from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.index import SEED, Index, lookup, mix
from ...pipeline.arrays.kernels import (
    Array,
    bare_kernel,
    inline,
    kernel,
    ranges,
    run_of_each_item,
    starts_of,
)
from .spelling import Pieces

MAX_PIECES = 100
_MAX_TOKENS = _MAX_STATES = 2 * MAX_PIECES
_ENDS_PHRASE, _HAS_CHILDREN = 1, 2
"""The flags of a trie node."""


@kernel
def _paths(pieces: Pieces, starts: Array) -> tuple[Array, Array]:
    """Returns the hash of every prefix of every phrase, and each phrase's number of pieces."""
    first, last, hashes = pieces
    paths, lengths = np.empty((last - first).sum(), np.int64), np.zeros(len(starts) - 1, np.int64)
    size = 0
    for phrase in range(len(lengths)):
        state = np.int64(SEED)
        for token in range(starts[phrase], starts[phrase + 1]):
            for piece in range(first[token], last[token]):
                state = mix(state, hashes[piece])
                paths[size] = state
                size += 1
                lengths[phrase] += 1
    return paths, lengths


class _Trie(NamedTuple):
    slots: Array
    """The hash table from the hashes of prefixes to their nodes."""
    flags: Array
    bloom_filter: Array
    """Bits that rule out most other hashes. Unlike the table, they fit the processor's cache."""


def _bloom_filter(hashes: Array) -> Array:
    """Returns bytes in which bit `hash % size` is set for each hash. Most bits stay unset."""
    is_set = np.zeros(8 << len(hashes).bit_length(), np.bool_)
    is_set[hashes & (len(is_set) - 1)] = True
    return np.packbits(is_set, bitorder="little")


@inline
def _follow(trie: _Trie, state: int, pieces: Pieces, token: int) -> tuple[int, int]:
    """Extends a prefix hash by a token, and returns it with its trie node, or -1 for none."""
    for piece in range(pieces.first[token], pieces.last[token]):
        state = mix(state, pieces.hashes[piece])
    byte = trie.bloom_filter[(state >> 3) & (len(trie.bloom_filter) - 1)]
    return state, lookup(trie.slots, state) if byte >> (state & 7) & 1 else -1


@inline
def _is_among(states: Array, begin: int, end: int, state: int) -> bool:
    """Returns whether `state` is in `states[begin:end]`."""
    while begin < end and states[begin] != state:
        begin += 1
    return begin < end


@bare_kernel
def _find(
    trie: _Trie,
    spellings: tuple[Pieces, ...],
    starts: Array,
    states: Array,
    matches: Array,
) -> int:
    """Writes a row of (first token, stop, trie node) to `matches` for each phrase in a sentence.

    Returns the number of matches, which may be more than there was room for. The two halves of
    `states` hold, in turn, the prefix hashes that are alive before and after a token.
    """
    flags, size = trie.flags, 0
    for sentence in range(len(starts) - 1):
        for first in range(starts[sentence], starts[sentence + 1]):
            states[0], current, count = SEED, 0, 1
            for token in range(first, min(starts[sentence + 1], first + _MAX_TOKENS)):
                if spellings[0].first[token] == spellings[0].last[token]:
                    if token == first:  # a token without pieces is skipped, but starts no match
                        break
                    continue
                following = filled = _MAX_STATES - current
                token_flags = 0
                for alive in range(current, current + count):
                    for spelling in spellings:
                        state, node = _follow(trie, states[alive], spelling, token)
                        if node < 0 or state == states[alive] or filled == following + _MAX_STATES:
                            continue
                        if flags[node] & _ENDS_PHRASE and not token_flags & _ENDS_PHRASE:
                            if size < len(matches):
                                matches[size, 0], matches[size, 1] = first, token + 1
                                matches[size, 2] = node
                            size += 1
                        token_flags |= flags[node]
                        if not _is_among(states, following, filled, state):
                            states[filled], filled = state, filled + 1
                if not token_flags & _HAS_CHILDREN:
                    break
                current, count = following, filled - following
    return size


@kernel
def is_leftmost_longest(matches: Array) -> Array:
    """Marks the longest matches from the left, without overlap. They must be in `find`'s order."""
    is_chosen, row, covered_until = np.zeros(len(matches), np.bool_), 0, 0
    while row < len(matches):
        last = row
        while last + 1 < len(matches) and matches[last + 1, 0] == matches[row, 0]:
            last += 1
        if matches[row, 0] >= covered_until:
            covered_until = matches[last, 1]
            for same_start in range(row, last + 1):
                is_chosen[same_start] = matches[same_start, 1] == covered_until
        row = last + 1
    return is_chosen


class PhraseIndex:
    """An index that finds many phrases among tokens. Call `add`, `close`, then `find`."""

    def __init__(self) -> None:
        self._index, self._nodes = Index(), [np.zeros(0, np.int64)]
        self._parents = [np.zeros(0, np.int64)]

    def add(self, pieces: Pieces, starts: Array) -> None:
        """Adds phrases, which `starts` delimits. One with no pieces, or too many, never matches."""
        paths, lengths = _paths(pieces, starts)
        nodes = np.append(self._index.add(paths)[0], -1)
        is_usable = (lengths > 0) & (lengths <= MAX_PIECES)
        last_pieces = np.cumsum(lengths) - 1
        self._nodes.append(np.where(is_usable, nodes[last_pieces], -1))
        self._parents.append(np.delete(nodes[:-1], last_pieces[lengths > 0]))

    def close(self, groups: Array | None = None) -> None:
        """Finishes the index. Of phrases with the same spelling and group, only the first stays."""
        nodes = np.concatenate(self._nodes)
        keys = nodes if groups is None else nodes * (int(groups.max(initial=0)) + 1) + groups
        distinct = Index().add(keys)[1]
        distinct = distinct[nodes[distinct] >= 0]
        self._phrases = distinct[np.argsort(nodes[distinct], kind="stable")]
        counts = np.bincount(nodes[distinct], minlength=self._index.size)
        flags = np.where(counts > 0, _ENDS_PHRASE, 0).astype(np.uint8)
        flags[np.concatenate(self._parents)] |= _HAS_CHILDREN
        slots = self._index.slots
        self._trie = _Trie(slots, flags, _bloom_filter(slots[:, 0][slots[:, 1] >= 0]))
        self._starts, self._nodes, self._parents = starts_of(counts), [], []

    def find(self, spellings: list[Pieces], starts: Array) -> Array:
        """Returns sorted rows of (first token, stop, phrase) for the matches that cross no start.

        Each token may match under any of its `spellings`.
        """
        trie, states = self._trie, np.empty(2 * _MAX_STATES, np.int64)
        matches = np.empty((2 * len(spellings[0].first), 3), np.int64)
        while (size := _find(trie, tuple(spellings), starts, states, matches)) > len(matches):
            matches = np.empty((size, 3), np.int64)
        matches = matches[:size]
        first = self._starts[matches[:, 2]]
        counts = self._starts[matches[:, 2] + 1] - first
        matches = matches[run_of_each_item(starts_of(counts))]
        matches[:, 2] = self._phrases[ranges(first, counts)]
        return matches
