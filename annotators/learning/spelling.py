"""What a word's spelling, and the known words that resemble it, say about its tag.

Model files hold these features' hashes. Changing one needs a new model format.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...pipeline.arrays.index import SEED, Index, hash_span, hash_spans, hash_strings, lookup, mix
from ...pipeline.arrays.kernels import Array, inline, kernel, packed
from ...pipeline.model import Part
from .words import OTHER, UPPER, characters

WIDTH = 48
HINTS = 3
_MAX_CUT = 4
_MIN_STEM = 3
SHAPE, CAPITAL, SUFFIX_2, SUFFIX_3, HINT = 1, 4, 6, 7, 38
"""Columns that other features are built from."""


@kernel
def _stems(lowered: Array, starts: Array) -> Array:
    """Each word's hash without its last 0, 1, ... characters; 0 where too little is left."""
    stems = np.zeros((len(starts) - 1, _MAX_CUT + 1), np.int64)
    for word in range(len(stems)):
        begin, end = starts[word], starts[word + 1]
        state = np.int64(SEED)
        for position in range(begin, end):
            state = mix(state, lowered[position])
            cut = end - 1 - position
            if cut == 0 or (cut <= _MAX_CUT and position - begin + 1 >= _MIN_STEM):
                stems[word, cut] = state
    return stems


@inline
def _shape(points: Array, kinds: Array, begin: int, end: int) -> Any:
    """`Xx-d` for `Covid-19`."""
    state, last, runs = np.int64(SEED), np.int64(-1), 0
    for position in range(begin, end):
        kind = np.int64(points[position] + 8 if kinds[position] == OTHER else kinds[position])
        if kind != last and runs < 6:
            state, last, runs = mix(state, kind), kind, runs + 1
    return state


@kernel
def shapes(points: Array, kinds: Array, starts: Array) -> Array:
    out = np.empty(len(starts) - 1, np.int64)
    for word in range(len(out)):
        out[word] = _shape(points, kinds, starts[word], starts[word + 1])
    return out


@kernel
def _features(
    text: tuple[Array, Array, Array, Array],
    stems: Array,
    initial: Array,
    known: tuple[Array, Array, Array, Array, Array],
    hints: tuple[Array, Array],
) -> Array:
    points, lowered, kinds, starts = text
    exact, signatures, stem_slots, relatives, endings = known
    hint_slots, hint_values = hints
    out = np.zeros((len(stems), WIDTH), np.int64)
    for word in range(len(stems)):
        begin, end = starts[word], starts[word + 1]
        length, own = end - begin, hash_span(points, begin, end)
        capital = (1 + initial[word]) if length and kinds[begin] == UPPER else 0
        shape = _shape(points, kinds, begin, end)
        out[word, 0], out[word, 1], out[word, 2] = 1, shape, mix(shape, 1 + capital)
        out[word, 3], out[word, 4] = mix(mix(shape, min(length, 9)), 1), 1 + capital
        state = np.int64(SEED)
        for size in range(1, min(length, 6) + 1):
            state = mix(state, lowered[end - size])
            out[word, 4 + size] = state
            if size <= 3:
                out[word, 10 + size] = mix(state, 1 + capital)
        state = np.int64(SEED)
        for size in range(1, min(length - 1, 4) + 1):
            state = mix(state, lowered[begin + size - 1])
            out[word, 13 + size] = state
        if length > 4:
            out[word, 18] = mix(mix(out[word, 15], 2), out[word, 6])
        # Known words that share the longest stems: first the same word in another case.
        column = 19
        for cut in range(_MAX_CUT + 1):
            stem = lookup(stem_slots, stems[word, cut]) if stems[word, cut] else -1
            ending = out[word, 4 + cut] if cut else np.int64(3)
            for place in range(relatives.shape[1] if stem >= 0 else 0):
                other, other_cut = divmod(relatives[stem, place], _MAX_CUT + 1)
                if other < 0 or exact[other] == own or column > 31:
                    continue
                if cut and other_cut == cut and endings[other, cut] == ending:
                    continue
                if cut == 0 and other_cut == 0:
                    casing = mix(mix(capital, 4), signatures[other, 3])
                    for kind in range(3):
                        if not out[word, 34 + kind] and signatures[other, kind]:
                            out[word, 34 + kind] = mix(casing, signatures[other, kind])
                    continue
                both = mix(mix(ending, 5), endings[other, other_cut])
                out[word, column] = mix(both, signatures[other, 0])
                out[word, column + 1] = mix(mix(ending, 6 + capital), signatures[other, 0])
                out[word, column + 2] = mix(mix(both, 9 + capital), signatures[other, 2])
                column += 3
        # A known word at its end: "re|build", "well-|known".
        for start in range(max(begin + 1, end - 16), end - 2):
            joined = kinds[start - 1] == OTHER
            if joined or (end - start > 3 and start - begin > 1):
                stem = lookup(stem_slots, hash_span(lowered, start, end))
                if stem >= 0 and relatives[stem, 0] % (_MAX_CUT + 1) == 0:
                    tag = signatures[relatives[stem, 0] // (_MAX_CUT + 1), 0]
                    out[word, 37] = mix(mix(2 * capital + joined, 12), tag)
                    break
        for variant in range(2 + 2 * _MAX_CUT if len(hint_values) else 0):
            cut = variant // 2
            key = own if variant == 0 else stems[word, cut]
            if variant == 1 and key == own:
                continue
            hint = lookup(hint_slots, key)
            if hint < 0 and cut and variant % 2 == 0:
                continue
            if cut and variant % 2 and key:
                hint = lookup(hint_slots, mix(key, 101))  # with an e: "bak|ing"
            for kind in range(HINTS if hint >= 0 else 0):
                column = HINT + HINTS * min(variant, 2) + kind
                if hint_values[hint, kind] and not out[word, column]:
                    ending = out[word, 4 + cut] if cut else np.int64(3)
                    out[word, column] = mix(mix(ending, 1 + capital), hint_values[hint, kind])
        for column in range(WIDTH):
            if out[word, column]:
                # The slots for relatives are one feature, whichever of them a relative lands in.
                kind = 19 if 19 <= column < 34 else column
                out[word, column] = mix(mix(SEED, kind), out[word, column])
    return out


class Hints:
    """Up to three labels for each word from outside the corpus, such as its WordNet classes."""

    def __init__(self, keys: Array, values: Array) -> None:
        self.keys, self.values = keys, values.reshape(len(keys), HINTS)
        self.index = Index(keys)

    @staticmethod
    def of(labels: Mapping[str, Sequence[str]]) -> "Hints":
        words = sorted(labels)
        rows = [[*labels[word], *[""] * HINTS][:HINTS] for word in words]
        codes = {label: n for n, label in enumerate(sorted({"", *(v for r in rows for v in r)}))}
        values = np.array([[codes[label] for label in row] for row in rows], np.uint16)
        return Hints(hash_strings(words), values)

    def save(self) -> Part:
        return {"hint_keys": self.keys, "hint_values": self.values}

    @staticmethod
    def load(part: Part) -> "Hints":
        return Hints(part["hint_keys"], part["hint_values"])


class Spelling:
    """Features of any word, given the tags that a corpus gave to its words."""

    def __init__(
        self, words: Sequence[str], word: Array, tag: Array, count: Array, hints: Hints
    ) -> None:
        """Each word is listed once in `words`, and each pair of `word` and `tag` once."""
        self.hints = hints
        points, starts = packed(words)
        lowered, kinds = characters(points)
        totals = np.bincount(word, count, len(words))
        signatures = np.zeros((len(words), 4), np.int64)
        order = np.lexsort((-count, word))
        order = order[count[order] >= 0.1 * totals[word[order]]]
        rank = np.arange(len(order)) - np.searchsorted(word[order], word[order])
        for place in (0, 1):
            signatures[word[order[rank == place]], place] = tag[order[rank == place]] + 1
        np.add.at(signatures[:, 2], word[order], (tag[order].astype(np.int64) + 1000) ** 5)
        signatures[:, 3] = kinds.take(starts[:-1], mode="clip") if len(kinds) else 0
        # For each stem, the likeliest relatives: the least cut first, then the most frequent.
        stems = _stems(lowered, starts)
        by_frequency = np.argsort(-totals, kind="stable")
        candidates = (by_frequency * (_MAX_CUT + 1) + np.arange(_MAX_CUT + 1)[:, None]).ravel()
        candidates = candidates[stems.ravel()[candidates] != 0]
        index = Index()
        numbers, _ = index.add(stems.ravel()[candidates])
        exact = hash_spans(points, starts[:-1], starts[1:])
        relatives = _first_few(numbers, candidates, index.size)
        self._known = (exact, signatures, index.slots, relatives, _endings(lowered, starts))

    def features(self, words: Sequence[str], initial: Array) -> Array:
        """A row of hashes for each word. `initial` marks capitals that start a sentence."""
        points, starts = packed(words)
        lowered, kinds = characters(points)
        hints = (self.hints.index.slots, self.hints.values)
        text = (points, lowered, kinds, starts)
        return _features(
            text, _stems(lowered, starts), initial.astype(np.int64), self._known, hints
        )


@kernel
def _first_few(groups: Array, values: Array, size: int) -> Array:
    table = np.full((size, 3), -1, np.int64)
    for at in range(len(groups)):
        for place in range(3):
            if table[groups[at], place] < 0:
                table[groups[at], place] = values[at]
                break
    return table


@kernel
def _endings(lowered: Array, starts: Array) -> Array:
    endings = np.full((len(starts) - 1, _MAX_CUT + 1), 3, np.int64)
    for word in range(len(endings)):
        state = np.int64(SEED)
        for size in range(1, min(starts[word + 1] - starts[word], _MAX_CUT) + 1):
            state = endings[word, size] = mix(state, lowered[starts[word + 1] - size])
    return endings
