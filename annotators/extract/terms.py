"""Looking many phrases up at once. A phrase is a path of hashes, one for each piece of a word."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.index import SEED, Index, hash_strings, lookup, mix
from ...pipeline.arrays.kernels import Array, inline, kernel, owners, ranges, starts_of
from ...pipeline.data.column import Column

MAX_PIECES = 100
_HYPHENS = re.compile("[-‐‑–]")


class Pieces(NamedTuple):
    """Token t's pieces are `hashes[first[t]:last[t]]`. One without any is passed over."""

    first: Array
    last: Array
    hashes: Array


class Speller:
    """Says which words count as the same."""

    def __init__(self, fold: Callable[[str], str], is_exact: bool, ignored: Collection[str] = ()):
        self._fold, self._is_exact, self._ignored = fold, is_exact, set(map(fold, ignored))

    def _split(self, word: str) -> list[str]:
        """Neither hyphens nor the period of an abbreviation may defeat a term."""
        folded = self._fold(word)
        if folded in self._ignored:
            return []
        if self._is_exact or folded.isalnum():
            return [folded]
        return list(filter(None, _HYPHENS.split(folded.removesuffix("."))))

    def _hashed(self, words: list[str]) -> tuple[Array, Array]:
        pieces = list(map(self._split, words))
        flat = [piece for own in pieces for piece in own]
        return np.fromiter(map(len, pieces), np.int64, len(pieces)), hash_strings(flat)

    def pieces(self, words: Column) -> Pieces:
        counts, hashes = words.strings.arrays(self, self._hashed)
        starts = starts_of(counts)
        is_set, codes = words.is_set(), words.codes.clip(0)
        first = starts[codes]
        return Pieces(first, np.where(is_set, starts.take(codes + 1, mode="clip"), first), hashes)


@kernel
def _paths(pieces: Pieces, starts: Array) -> tuple[Array, Array]:
    """The hash of every start of every phrase, and how many each phrase has."""
    first, last, hashes = pieces
    paths, lengths = np.empty((last - first).sum(), np.int64), np.zeros(len(starts) - 1, np.int64)
    size = 0
    for phrase in range(len(lengths)):
        state = np.int64(SEED)
        for token in range(starts[phrase], starts[phrase + 1]):
            for at in range(first[token], last[token]):
                state = paths[size] = mix(state, hashes[at])
                size, lengths[phrase] = size + 1, lengths[phrase] + 1
    return paths, lengths


@inline
def _follow(slots: Array, state: int, pieces: Pieces, token: int) -> tuple[int, int]:
    for at in range(pieces.first[token], pieces.last[token]):
        state = mix(state, pieces.hashes[at])
    return state, lookup(slots, state)


@kernel
def _find(
    slots: Array, is_end: Array, ways: tuple[Pieces, ...], starts: Array, longest: bool
) -> Array:
    found, size = np.empty((len(ways[0].first) + 2 * MAX_PIECES, 3), np.int64), 0
    states, others = np.empty((2, 2 * MAX_PIECES), np.int64)
    for sentence in range(len(starts) - 1):
        first = starts[sentence]
        while first < starts[sentence + 1]:
            states[0], count, before, token = SEED, 1, size, first
            while count and token < min(starts[sentence + 1], first + 2 * MAX_PIECES):
                if ways[0].first[token] == ways[0].last[token]:
                    count, token = count if token > first else 0, token + 1
                    continue
                reached, is_found = 0, False
                for state in states[:count]:
                    for way in ways:
                        after, node = _follow(slots, state, way, token)
                        is_new = after != state and after not in others[:reached]
                        if node >= 0 and is_new and reached < len(others):
                            others[reached], reached = after, reached + 1
                            if is_end[node] and not is_found:
                                size, is_found = before if longest else size, True
                                found[size], size = (first, token + 1, node), size + 1
                states, others, count, token = others, states, reached, token + 1
            first = found[size - 1, 1] if longest and size > before else first + 1
            if size + 2 * MAX_PIECES > len(found):
                found = np.concatenate((found, found))
    return found[:size]


class Terms:
    def __init__(self) -> None:
        self._index, self._nodes = Index(), [np.zeros(0, np.int64)]

    def add(self, pieces: Pieces, starts: Array) -> None:
        """More phrases, each a run of tokens. One with no pieces, or too many, never matches."""
        paths, lengths = _paths(pieces, starts)
        nodes = np.append(self._index.add(paths)[0], -1)
        is_usable = (lengths > 0) & (lengths <= MAX_PIECES)
        self._nodes.append(np.where(is_usable, nodes[np.cumsum(lengths) - 1], -1))

    def close(self, kinds: Array | None = None) -> None:
        """Phrases that are spelled alike are all kept, unless they are of one kind too."""
        nodes = np.concatenate(self._nodes)
        keys = nodes if kinds is None else nodes * (int(kinds.max(initial=0)) + 1) + kinds
        distinct = Index().add(keys)[1]
        distinct = distinct[nodes[distinct] >= 0]
        self._phrases = distinct[np.argsort(nodes[distinct], kind="stable")]
        counts = np.bincount(nodes[distinct], minlength=self._index.size)
        self._starts, self._is_end, self._nodes = starts_of(counts), counts > 0, []

    def find(self, ways: list[Pieces], starts: Array, longest: bool) -> Array:
        """Rows of first token, stop and phrase. A token may fit in any of the ways."""
        found = _find(self._index.slots, self._is_end, tuple(ways), starts, longest)
        first = self._starts[found[:, 2]]
        counts = self._starts[found[:, 2] + 1] - first
        found = found[owners(starts_of(counts))]
        found[:, 2] = self._phrases[ranges(first, counts)]
        return found
