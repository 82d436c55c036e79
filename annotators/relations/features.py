"""The pairs of spans that may be related, and their features for a log-linear model.

Model files hold the features' hashes, so a change to one needs a new model format.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.index import hash_strings
from ...pipeline.arrays.kernels import Array, run_of_each_item
from ...pipeline.data.heads import head_indexes
from ..learning.loglinear import combine_hashes
from ..learning.words import Sequences
from .graph import SpanGraph

MAX_SPANS_APART = 30
"""Spans further apart in text order are never paired, which keeps time and memory linear."""
_WORDS_BETWEEN = 5
"""So many words are read from each end of the stretch between two spans."""
_PATH_STEPS = 6
"""So many arcs are followed upwards from each span, to find their lowest common ancestor."""
_DISTANCE_BINS = np.array([1, 2, 3, 4, 6, 9, 14, 25])
_STEM_LETTERS = 5
_MARKERS = ("case", "mark", "cc")
"""The dependents, such as prepositions, that say how their head relates to the rest."""
_NOTHING = 1
"""Stands in for the hash of a word or a label where there is none."""

Template = tuple[Array, ...]
"""The values whose conjunction is one feature, each with an item for every pair."""


class Pairs(NamedTuple):
    """Ordered pairs of spans, as indexes into a `SpanGraph`."""

    sources: Array
    targets: Array

    def take(self, rows: Array | slice) -> "Pairs":
        """Returns the pairs in these rows."""
        return Pairs(self.sources[rows], self.targets[rows])


class PairFeatures:
    """Lists the candidate pairs of one document that has tokens, and computes their features."""

    def __init__(self, graph: SpanGraph, label_features: Sequence[str]) -> None:
        self._document = document = graph.document
        tokens, offsets = document.tokens, graph.offsets()
        self._first = np.searchsorted(tokens.end, offsets[:, 0], "right").clip(max=len(tokens) - 1)
        self._last = np.maximum(np.searchsorted(tokens.begin, offsets[:, 1]) - 1, self._first)
        self._sentence_of_token = run_of_each_item(document.sentence_starts())
        self.sentences = self._sentence_of_token[self._first]
        """The number of the sentence in which each span begins."""
        words = [word.lower() for word in Sequences.of(document).strings()]
        self._words = hash_strings(words)
        self._stems = hash_strings([word[:_STEM_LETTERS] for word in words])
        self._labels = hash_strings(graph.labels(label_features))
        self._attributes = hash_strings(
            ["\t".join(values.get(name, "") for name in label_features) for values in graph.values]
        )
        self._heads = head_indexes(document)

    def candidates(self, sentences_apart: int, with_loops: bool) -> Pairs:
        """Returns, in both directions, the pairs that are at most so many sentences apart.

        `with_loops` also pairs each span with itself, as the root of a dependency tree is.
        """
        spans = np.arange(len(self.sentences))
        sources, targets = (
            [spans if with_loops else spans[:0]],
            [spans if with_loops else spans[:0]],
        )
        for gap in range(1, min(MAX_SPANS_APART + 1, len(spans))):
            left = np.flatnonzero(self.sentences[gap:] - self.sentences[:-gap] <= sentences_apart)
            sources += [left, left + gap]
            targets += [left + gap, left]
        return Pairs(np.concatenate(sources), np.concatenate(targets))

    def is_parsed(self, pairs: Pairs) -> Array:
        """Returns a mask of the pairs whose spans are both part of a dependency tree."""
        has_head = self._heads[self._last] >= 0
        return np.asarray(has_head[pairs.sources] & has_head[pairs.targets])

    def hashes(self, pairs: Pairs, with_paths: bool) -> Array:
        """Returns a row of feature hashes for each pair, in which 0 stands for no feature."""
        direction = np.sign(pairs.targets - pairs.sources)
        templates = self._span_templates(pairs) + (
            self._path_templates(pairs) if with_paths else []
        )
        columns = [
            combine_hashes(direction + 3 * number + 2, *template)
            for number, template in enumerate(templates)
        ]
        # The words between the spans are a bag, so all their columns share one template.
        label_pair = combine_hashes(self._labels[pairs.sources], self._labels[pairs.targets])
        for words in self._words_between(pairs):
            hashes = combine_hashes(direction - 2, label_pair, words)
            columns.append(np.where(words == _NOTHING, 0, hashes))
        return np.stack(columns, axis=1)

    def _span_templates(self, pairs: Pairs) -> list[Template]:
        """Returns the features of the spans' labels and words, their distance and their context."""
        sources, targets = pairs
        left, right = np.minimum(sources, targets), np.maximum(sources, targets)
        source_label, target_label = self._labels[sources], self._labels[targets]
        labels = combine_hashes(source_label, target_label)
        source_word, target_word = (self._words[self._last[spans]] for spans in pairs)
        tokens_apart = np.digitize(self._first[right] - self._last[left], _DISTANCE_BINS)
        sentences_apart = self.sentences[right] - self.sentences[left]
        like_source, like_target = (self._count_between(left, right, spans) for spans in pairs)
        before_source, before_target = (self._word_beside(spans, -1) for spans in pairs)
        after_source, after_target = (self._word_beside(spans, 1) for spans in pairs)
        between = self._words_between(pairs)
        from_left, from_right = between[:_WORDS_BETWEEN], between[_WORDS_BETWEEN:]
        return [
            (),
            (labels,),
            (source_label,),
            (target_label,),
            (self._attributes[sources], self._attributes[targets]),
            (self._attributes[sources],),
            (self._attributes[targets],),
            (tokens_apart,),
            (labels, tokens_apart),
            (labels, (right - left).clip(max=6)),
            (labels, like_source, like_target),
            (sentences_apart, like_source),
            (sentences_apart, source_word == target_word, source_label == target_label),
            (source_word, target_label),
            (target_word, source_label),
            (source_word, target_word),
            (before_source, source_label),
            (before_target, target_label),
            (after_source, source_label),
            (after_target, target_label),
            (before_source, self._word_beside(sources, -2)),
            (before_target, self._word_beside(targets, -2)),
            (before_source, before_target),
            (after_source, before_target),
            (labels, before_target, like_source),
            (labels, before_source, like_target),
            (from_left[0], from_left[1]),
            (from_left[0], from_right[0]),
            (labels, *between),
        ]

    def _word_beside(self, spans: Array, offset: int) -> Array:
        """Returns the hash of the word `offset` tokens before or after a span in its sentence."""
        edge = self._first[spans] if offset < 0 else self._last[spans]
        token = edge + offset
        is_inside = (token >= 0) & (token < len(self._words))
        is_inside &= (
            self._sentence_of_token.take(token, mode="clip") == self._sentence_of_token[edge]
        )
        return np.where(is_inside, self._words.take(token, mode="clip"), _NOTHING)

    @cached_property
    def _label_ranks(self) -> tuple[Array, Array]:
        """A key for each span's label; and the keys plus the spans' indexes, sorted."""
        keys = np.unique(self._labels, return_inverse=True)[1] * len(self._labels)
        return keys, np.sort(keys + np.arange(len(keys)))

    def _count_between(self, left: Array, right: Array, ends: Array) -> Array:
        """Counts, up to 2, the spans between each pair that are labelled like one of its `ends`."""
        keys, ranks = self._label_ranks  # in which one label's spans are adjacent, in text order
        count = ranks.searchsorted(keys[ends] + right) - ranks.searchsorted(keys[ends] + left + 1)
        return np.asarray(count.clip(0, 2))

    @cached_property
    def _masked_text(self) -> tuple[Array, Array]:
        """The words' stems with one label in place of each span; and each token's index in them."""
        hashes, is_kept = self._stems.copy(), np.ones(len(self._stems), np.bool_)
        for first, last, label in zip(self._first.tolist(), self._last.tolist(), self._labels):
            hashes[first], is_kept[first + 1 : last + 1] = label, False
        return hashes[is_kept], np.cumsum(is_kept) - 1

    def _words_between(self, pairs: Pairs) -> list[Array]:
        """Returns the words between each pair: first from the left, then from the right.

        Other spans appear as their labels, so that a pattern holds for any names.
        """
        text, index_of_token = self._masked_text
        start = index_of_token[self._last[np.minimum(*pairs)]] + 1
        stop = index_of_token[self._first[np.maximum(*pairs)]]
        indexes = [start + step for step in range(_WORDS_BETWEEN)]
        indexes += [stop - 1 - step for step in range(_WORDS_BETWEEN)]
        return [
            np.where((start <= index) & (index < stop), text.take(index, mode="clip"), _NOTHING)
            for index in indexes
        ]

    @cached_property
    def _ancestors(self) -> Array:
        """A row for each span: its syntactic head token, then that token's ancestors in order."""
        parents = np.where(self._heads < 0, np.arange(len(self._heads)), self._heads)
        tokens = self._last
        for _ in range(_PATH_STEPS):  # climbs while the parent is still within the span
            parent = parents[tokens]
            tokens = np.where((self._first <= parent) & (parent <= self._last), parent, tokens)
        columns = [tokens]
        for _ in range(_PATH_STEPS):
            columns.append(parents[columns[-1]])
        return np.stack(columns, axis=1)

    @cached_property
    def _arc_labels(self) -> tuple[Array, Array]:
        """The hash of each token's dependency relation, and of its preposition or conjunction."""
        names = [name or "" for name in self._document.tokens.column("deprel").texts()]
        is_marker = np.array([name.partition(":")[0] in _MARKERS for name in names], np.bool_)
        is_marker &= self._heads >= 0
        markers = np.full(len(names), _NOTHING)
        markers[self._heads[is_marker]] = self._words[is_marker]
        return hash_strings(names), markers

    def _path_templates(self, pairs: Pairs) -> list[Template]:
        """Returns the features of the dependency path between the spans' heads."""
        relations, markers = self._arc_labels
        source_line, target_line = (self._ancestors[spans] for spans in pairs)
        steps = np.arange(_PATH_STEPS + 1)
        no_path = 2 * len(steps)
        lengths = np.where(
            source_line[:, :, None] == target_line[:, None, :], steps[:, None] + steps, no_path
        ).reshape(len(source_line), len(steps) ** 2)
        up, down = np.divmod(lengths.argmin(axis=1), len(steps))
        length, rows = lengths.min(axis=1), np.arange(len(source_line))
        top = np.where(length < no_path, self._stems[source_line[rows, up]], _NOTHING)

        def arcs(line: Array, count: Array) -> Array:
            """Returns one hash for the relations of the first `count` tokens of each line."""
            return combine_hashes(count, *np.where(steps < count[:, None], relations[line], 0).T)

        up_arcs, down_arcs = arcs(source_line, up), arcs(target_line, down)
        path = combine_hashes(length, up_arcs, down_arcs)
        source, target = source_line[:, 0], target_line[:, 0]
        labels = combine_hashes(self._labels[pairs.sources], self._labels[pairs.targets])
        return [
            (path,),
            (path, labels),
            (path, top),
            (path, markers[source], markers[target]),
            (length,),
            (labels, up, down),
            (labels, top),
            (up_arcs, top),
            (down_arcs, top),
            (up_arcs, down, markers[source]),
            (down_arcs, up, markers[target]),
            (relations[source], relations[target]),
            (self._stems[source], self._labels[pairs.targets], path),
            (self._stems[target], self._labels[pairs.sources], path),
        ]
