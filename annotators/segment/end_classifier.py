"""The classifier that decides the sentence ends which the rules leave uncertain."""

from typing import Any

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.index import SEED, Index, hash_spans, lookup, mix, prefetch_key
from ...pipeline.arrays.kernels import Array, bare_kernel, inline, kernel, pack_strings
from ...pipeline.cache import Tables, cached_tables
from ...pipeline.model import Part
from ..learning.loglinear import LogLinear
from ..learning.spelling import shapes
from ..learning.words import characters, tagged_words
from .boundaries import CERTAIN, LIKELY, NEVER, STARTER, UNLIKELY, BoundaryRules
from .gaps import PARAGRAPH

WIDTH = 24
_EDGE = 1
# The log odds that it takes to overrule the rules. A model of web text would cut prose too often.
_ODDS_WITHOUT_MARK, _ODDS_AGAINST_MARK = 0.7, 1.0
_Spelling = tuple[Array, Array, Array, Array]
"""Each token's word code; and by that code, the word's hash, its shape's hash and its flags."""


@inline
def _write_features(
    spelling: _Spelling, gaps: Array, verdicts: Array, row: Any, last_row: Any, out: Array
) -> None:
    """Writes the feature hashes for a sentence end after the token `row` into `out`.

    The shape of `last_row`, which ends the paragraph, tells how carefully that is written. No
    feature looks past a paragraph's edge or at line breaks. Model files hold these hashes.
    """
    codes, word, shape, flags = spelling
    ending = shape[codes[last_row]]
    back = ahead = 1
    while back < 12 and row - back >= 0 and verdicts[row - back] < LIKELY:
        back += 1
    while ahead < 12 and verdicts[row + ahead] < LIKELY:
        ahead += 1
    opens = row - back < 0 or gaps[row - back] == PARAGRAPH
    previous = previous_shape = second = second_shape = np.int64(_EDGE)
    if back > 1:
        previous, previous_shape = word[codes[row - 1]], shape[codes[row - 1]]
    if ahead > 1:
        second, second_shape = word[codes[row + 2]], shape[codes[row + 2]]
    current, following = word[codes[row]], word[codes[row + 1]]
    this_shape, next_shape = shape[codes[row]], shape[codes[row + 1]]
    is_starter = 1 if flags[codes[row + 1]] & STARTER else 0
    pair = mix(mix(this_shape, 1), next_shape)
    ends_paragraph = ahead < 12 and gaps[row + ahead] == PARAGRAPH
    bare_end = shape[codes[row + ahead]] if ends_paragraph else 0
    values = (
        np.int64(0),
        current,
        following,
        pair,
        previous,
        mix(current, next_shape),
        mix(mix(following, 1), mix(this_shape, next_shape + 1)),
        mix(mix(current, 1), following),
        mix(mix(previous, 1), current),
        mix(mix(following, 1), second),
        mix(mix(pair, previous_shape), 1),
        mix(mix(pair, second_shape), 1),
        mix(mix(mix(pair, previous_shape), 1), second_shape),
        mix(pair, 2 * min(back, 5) + opens),
        mix(mix(mix(pair, min(ahead, 5)), 1), bare_end),
        mix(current, 2 * min(back, 4) + opens),
        mix(mix(word[codes[row - back + 1]], 1), mix(min(back, 5), next_shape)),
        mix(mix(following, next_shape), min(ahead, 5)),
        ending,
        mix(mix(pair, 1), ending),
        mix(mix(pair, back // 4), ahead // 4 + 4 * (ending == shape[codes[row + ahead]])),
        mix(mix(this_shape, 1), is_starter),
        mix(mix(mix(pair, is_starter), 1), second_shape),
        mix(mix(mix(previous_shape, 1), this_shape), 8 * is_starter + min(back, 7)),
    )
    for column in range(WIDTH):
        out[column] = mix(mix(mix(SEED, column), verdicts[row]), values[column])


@kernel
def _features(spelling: _Spelling, gaps: Array, verdicts: Array, rows: Array) -> Array:
    """Returns a row of feature hashes for each of the tokens `rows`, which ascend."""
    features, last_row = np.empty((len(rows), WIDTH), np.int64), 0
    for number, row in enumerate(rows):
        while last_row < row or gaps[last_row] != PARAGRAPH:
            last_row += 1
        _write_features(spelling, gaps, verdicts, row, last_row, features[number])
    return features


@bare_kernel
def _decide(
    spelling: _Spelling,
    gaps: Array,
    verdicts: Array,
    weights: tuple[Array, Array],
    features: Array,
    ends: Array,
) -> None:
    """Sets `ends` for each token that ends a sentence. `features` is room for one row of them."""
    (slots, odds), last_row = weights, 0
    for row in range(len(gaps)):
        ends[row] = verdicts[row] == CERTAIN
        if verdicts[row] == NEVER or verdicts[row] == CERTAIN:
            continue
        while last_row < row or gaps[last_row] != PARAGRAPH:
            last_row += 1
        _write_features(spelling, gaps, verdicts, row, last_row, features)
        for column in range(WIDTH):
            prefetch_key(slots, features[column])
        total = np.float32(0)
        for column in range(WIDTH):
            total += odds[np.uint64(lookup(slots, features[column]) + 1)]
        ends[row] = total > (-_ODDS_AGAINST_MARK if verdicts[row] == LIKELY else _ODDS_WITHOUT_MARK)


def _hashes_and_shapes(words: list[str]) -> tuple[Array, Array]:
    """Returns the hash of each word in lower case, and the hash of its shape."""
    points, starts = pack_strings(words)
    lowered, kinds = characters(points)
    return hash_spans(lowered, starts[:-1], starts[1:]), shapes(points, kinds, starts)


def _spelling(document: Document, boundaries: BoundaryRules) -> _Spelling:
    """Returns what the features need to know of the document's words."""
    words = document.words
    hashes, word_shapes = tagged_words(words.strings).arrays(_hashes_and_shapes, _hashes_and_shapes)
    return words.codes, hashes, word_shapes, boundaries.word_flags(words.strings)


def boundary_features(
    document: Document, gaps: Array, verdicts: Array, boundaries: BoundaryRules
) -> tuple[Array, Array]:
    """Returns the tokens whose verdict is uncertain, and their rows of features."""
    rows = np.flatnonzero((verdicts == UNLIKELY) | (verdicts == LIKELY))
    return rows, _features(_spelling(document, boundaries), gaps, verdicts, rows)


def _odds_by_feature(part: Part) -> Tables:
    """Returns the index of a classifier's features, and their log odds after an unknown one's."""
    classifier = LogLinear.load(part, "ends")
    scores = classifier.scores(classifier.keys[:, None].copy())
    # In a sparser table, fewer look-ups collide, and a collision is a mispredicted branch.
    slots = Index(classifier.keys, expected=len(classifier.keys)).slots
    return {"slots": slots, "odds": np.append(np.float32(0), scores[:, 1] - scores[:, 0])}


class EndClassifier:
    """A model's sentence boundary classifier, as one log odds for each feature."""

    def __init__(self, part: Part, cache_key: str | None = None) -> None:
        tables = cached_tables("sentence-ends", cache_key, lambda: _odds_by_feature(part))
        self._weights = tables["slots"], tables["odds"]

    def ends(
        self, document: Document, gaps: Array, verdicts: Array, boundaries: BoundaryRules
    ) -> Array:
        """Returns a mask of the tokens that end a sentence."""
        ends, features = np.empty(len(gaps), np.bool_), np.empty(WIDTH, np.int64)
        _decide(_spelling(document, boundaries), gaps, verdicts, self._weights, features, ends)
        return ends
