"""Orthographic features: what a word's spelling, and known words like it, say about its tag.

Model files hold these features' hashes. Changing one needs a new model format.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...pipeline.arrays.index import (
    SEED,
    Index,
    hash_span,
    hash_spans,
    hash_strings,
    lookup,
    mix,
    prefetch_key,
)
from ...pipeline.arrays.kernels import Array, bare_kernel, inline, kernel, pack_strings
from ...pipeline.cache import cached_tables
from ...pipeline.model import Part
from .words import OTHER, UPPER, characters

WIDTH = 48
"""How many features a word has."""
HINTS = 3
"""How many labels a word can have in an external lexicon."""
_MAX_CUT = 4
_MIN_STEM = 3
SHAPE, CAPITAL, SUFFIX_2, SUFFIX_3, HINT = 1, 4, 6, 7, 38
"""Columns that other features are built from."""
_SUFFIXES, _CASED_SUFFIXES, _PREFIXES = 4, 10, 13
"""An affix's column is one of these plus its length."""
_BOTH_ENDS, _RELATIVES, _OTHER_CASE, _LAST_PART = 18, 19, 34, 37
_NO_ENDING = 3
WORD_ONLY_COLUMNS = [2, 3, 5, 6, 7, 8, 9, 15, 16, 17, *range(HINT, HINT + 3 * HINTS)]
"""The columns of shapes, affixes and lexicon features, which don't depend on a corpus's words."""


@kernel
def _stems(lowered: Array, starts: Array) -> Array:
    """Returns the hashes of each word without its last 0 to 4 characters; 0 for too
    short a stem.
    """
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
    """Returns the hash of a word's shape, such as `Xx-d` for `Covid-19`."""
    state, last, runs = np.int64(SEED), np.int64(-1), 0
    for position in range(begin, end):
        kind = np.int64(points[position] + 8 if kinds[position] == OTHER else kinds[position])
        if kind != last and runs < 6:
            state, last, runs = mix(state, kind), kind, runs + 1
    return state


@kernel
def shapes(points: Array, kinds: Array, starts: Array) -> Array:
    """Returns the hash of the shape of each word of a packed list."""
    out = np.empty(len(starts) - 1, np.int64)
    for word in range(len(out)):
        out[word] = _shape(points, kinds, starts[word], starts[word + 1])
    return out


class _PackedWords(NamedTuple):
    """The code points of a list of words end to end, with their lower case and character kinds."""

    points: Array
    lowered: Array
    kinds: Array
    starts: Array


class _KnownWords(NamedTuple):
    """The words of the training corpus, indexed by their stems."""

    exact: Array
    signatures: Array
    """Each word's two likeliest tags, a hash of all its tags, and its first character's kind."""
    stem_slots: Array
    relatives: Array
    """For each stem, up to three words that have it, each packed with the length of its suffix."""
    endings: Array


@inline
def _suffix_hash(out: Array, cut: Any) -> Any:
    """Returns the hash of the word's last `cut` characters, from its row of features."""
    return out[_SUFFIXES + cut] if cut else np.int64(_NO_ENDING)


@inline
def _add_shape_and_affixes(
    out: Array, text: _PackedWords, begin: Any, end: Any, capital: Any
) -> None:
    """Writes the features for a word's shape, capitalization, suffixes and prefixes into `out`."""
    length, shape = end - begin, _shape(text.points, text.kinds, begin, end)
    out[0], out[SHAPE], out[2] = 1, shape, mix(shape, 1 + capital)
    out[3], out[CAPITAL] = mix(mix(shape, min(length, 9)), 1), 1 + capital
    state = np.int64(SEED)
    for size in range(1, min(length, 6) + 1):
        state = mix(state, text.lowered[end - size])
        out[_SUFFIXES + size] = state
        if size <= 3:
            out[_CASED_SUFFIXES + size] = mix(state, 1 + capital)
    state = np.int64(SEED)
    for size in range(1, min(length - 1, 4) + 1):
        state = mix(state, text.lowered[begin + size - 1])
        out[_PREFIXES + size] = state
    if length > 4:
        out[_BOTH_ENDS] = mix(mix(out[_PREFIXES + 2], 2), out[SUFFIX_2])


@inline
def _add_relatives(
    out: Array, stems: Array, known: _KnownWords, word_hash: Any, capital: Any
) -> None:
    """Writes features for the tags of known words that share a stem with the word into `out`.

    The longest stems come first, starting with the same word in another case.
    """
    column, signatures = _RELATIVES, known.signatures
    for cut in range(_MAX_CUT + 1):
        stem = lookup(known.stem_slots, stems[cut]) if stems[cut] else -1
        if stem < 0:
            continue
        ending = _suffix_hash(out, cut)
        for place in range(known.relatives.shape[1]):
            other, other_cut = divmod(known.relatives[stem, place], _MAX_CUT + 1)
            if other < 0 or known.exact[other] == word_hash or column + 3 > _OTHER_CASE:
                continue
            if cut and other_cut == cut and known.endings[other, cut] == ending:
                continue
            if cut == 0 and other_cut == 0:
                casing = mix(mix(capital, 4), signatures[other, 3])
                for kind in range(3):
                    if not out[_OTHER_CASE + kind] and signatures[other, kind]:
                        out[_OTHER_CASE + kind] = mix(casing, signatures[other, kind])
                continue
            both = mix(mix(ending, 5), known.endings[other, other_cut])
            out[column] = mix(both, signatures[other, 0])
            out[column + 1] = mix(mix(ending, 6 + capital), signatures[other, 0])
            out[column + 2] = mix(mix(both, 9 + capital), signatures[other, 2])
            column += 3


@inline
def _add_compound_head(
    out: Array, text: _PackedWords, begin: Any, end: Any, known: _KnownWords, capital: Any
) -> None:
    """Writes a feature for the tag of a known word that ends this one, as "build" ends
    "rebuild".
    """
    for start in range(max(begin + 1, end - 16), end - 2):
        after_mark = text.kinds[start - 1] == OTHER
        if after_mark or (end - start > 3 and start - begin > 1):
            stem = lookup(known.stem_slots, hash_span(text.lowered, start, end))
            if stem >= 0 and known.relatives[stem, 0] % (_MAX_CUT + 1) == 0:
                tag = known.signatures[known.relatives[stem, 0] // (_MAX_CUT + 1), 0]
                out[_LAST_PART] = mix(mix(2 * capital + (1 if after_mark else 0), 12), tag)
                break


@inline
def _add_hints(out: Array, stems: Array, hints: Any, word_hash: Any, capital: Any) -> None:
    """Writes the external lexicon's labels for the word, its lower case and its stems into `out`.

    Each stem is also looked up with an "e" added, so that "baking" finds "bake".
    """
    slots, values = hints
    for variant in range(2 + 2 * _MAX_CUT):
        cut = variant // 2
        key = word_hash if variant == 0 else stems[cut]
        if variant == 1 and key == word_hash:
            continue
        hint = lookup(slots, mix(key, ord("e")) if cut and variant % 2 and key else key)
        if hint < 0:
            continue
        for kind in range(HINTS):
            column = HINT + HINTS * min(variant, 2) + kind
            if values[hint, kind] and not out[column]:
                out[column] = mix(mix(_suffix_hash(out, cut), 1 + capital), values[hint, kind])


@bare_kernel
def _fill_features(
    features: Array,
    text: _PackedWords,
    stems: Array,
    initial: Array,
    known: _KnownWords,
    hints: Any,
) -> None:
    """Writes each word's feature hashes into its row of zeros, in which absent ones stay 0."""
    for word in range(len(stems)):
        for stem in stems[min(word + 1, len(stems) - 1)]:
            prefetch_key(known.stem_slots, stem)
            prefetch_key(hints[0], stem)
            prefetch_key(hints[0], mix(stem, ord("e")))
        out, begin, end = features[word], text.starts[word], text.starts[word + 1]
        word_hash = hash_span(text.points, begin, end)
        capital = 1 + initial[word] if begin < end and text.kinds[begin] == UPPER else 0
        _add_shape_and_affixes(out, text, begin, end, capital)
        _add_relatives(out, stems[word], known, word_hash, capital)
        _add_compound_head(out, text, begin, end, known, capital)
        _add_hints(out, stems[word], hints, word_hash, capital)
        for column in range(WIDTH):
            if out[column]:
                # The slots for relatives are one feature, whichever of them a relative lands in.
                kind = _RELATIVES if _RELATIVES <= column < _OTHER_CASE else column
                out[column] = mix(mix(SEED, kind), out[column])


class LexiconFeatures:
    """Features from an external lexicon: up to three labels a word, such as its WordNet classes."""

    def __init__(self, keys: Array, values: Array) -> None:
        self.keys, self.values = keys, values.reshape(len(keys), HINTS)

    @cached_property
    def index(self) -> Index:
        return Index(self.keys)

    @staticmethod
    def of(labels: Mapping[str, Sequence[str]]) -> "LexiconFeatures":
        """Builds the lexicon from a mapping of words to their labels."""
        words = sorted(labels)
        rows = [[*labels[word], *[""] * HINTS][:HINTS] for word in words]
        codes = {label: n for n, label in enumerate(sorted({"", *(v for r in rows for v in r)}))}
        values = np.array([[codes[label] for label in row] for row in rows], np.uint16)
        keys = hash_strings(words)
        order = np.argsort(keys)  # in which they pack better
        return LexiconFeatures(keys[order], values[order])

    def save(self) -> Part:
        return {"hint_keys": self.keys, "hint_values": self.values}

    @staticmethod
    def load(part: Part) -> "LexiconFeatures":
        return LexiconFeatures(part["hint_keys"], part["hint_values"])


def _index_by_stems(words: Sequence[str], word: Array, tag: Array, count: Array) -> _KnownWords:
    """Indexes the distinct `words`, of which `word[n]` had `tag[n]` in `count[n]` tokens."""
    points, starts = pack_strings(words)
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
    relatives = _first_three_per_group(numbers, candidates, index.size)
    return _KnownWords(exact, signatures, index.slots, relatives, _endings(lowered, starts))


class OrthographicFeatures:
    """Computes the spelling features of any word, using the tags of a corpus's similar words."""

    def __init__(
        self,
        words: Sequence[str],
        word: Array,
        tag: Array,
        count: Array,
        hints: LexiconFeatures,
        cache_key: str | None = None,
    ) -> None:
        """Takes the distinct `words`, of which `word[n]` had `tag[n]` in `count[n]` tokens."""
        self.hints = hints
        tables = cached_tables(
            "relatives", cache_key, lambda: _index_by_stems(words, word, tag, count)._asdict()
        )
        self._known = _KnownWords(**tables)

    def features(self, words: Sequence[str], initial: Array) -> Array:
        """Returns a row of feature hashes for each word. `initial` marks
        sentence-initial capitals.
        """
        points, starts = pack_strings(words)
        lowered, kinds = characters(points)
        hints = (self.hints.index.slots, self.hints.values)
        text, stems = _PackedWords(points, lowered, kinds, starts), _stems(lowered, starts)
        features = np.zeros((len(words), WIDTH), np.int64)
        _fill_features(features, text, stems, initial.astype(np.int64), self._known, hints)
        return features


@kernel
def _first_three_per_group(groups: Array, values: Array, size: int) -> Array:
    """Returns a table of the first three values of each of `size` groups, padded with -1."""
    table = np.full((size, 3), -1, np.int64)
    for at in range(len(groups)):
        for place in range(3):
            if table[groups[at], place] < 0:
                table[groups[at], place] = values[at]
                break
    return table


@kernel
def _endings(lowered: Array, starts: Array) -> Array:
    """Returns the hashes of each word's suffixes of 0 to 4 characters."""
    endings = np.full((len(starts) - 1, _MAX_CUT + 1), _NO_ENDING, np.int64)
    for word in range(len(endings)):
        state = np.int64(SEED)
        for size in range(1, min(starts[word + 1] - starts[word], _MAX_CUT) + 1):
            state = endings[word, size] = mix(state, lowered[starts[word + 1] - size])
    return endings
