"""A small network that labels a token by the three words to each side of it.

A word is the sum of vectors for itself, its affixes, its shape, its hints and its context label.
One layer reads five such sums, and a residual one reads three outputs of the first.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.index import Index, hash_strings
from ...pipeline.arrays.kernels import Array, Growing, dot, kernel, owners, windows
from ...pipeline.model import Part
from .loglinear import joined
from .spelling import OWN_COLUMNS, Hints, Spelling
from .words import Sequences, tagged_words

WORD_REACH, LAYER_REACH = 2, 1
_ROWS_AT_ONCE = 1024
"""Few enough for the processor's cache."""


class Weights(NamedTuple):
    first: Array
    first_bias: Array
    second: Array
    second_bias: Array
    output: Array
    """A row for each label."""
    output_bias: Array


class WordFeatures:
    """Model files hold these features' hashes. Changing one needs a new model format."""

    def __init__(self, hints: Hints) -> None:
        nothing = np.zeros(0, np.int64)
        self._spelling = Spelling([], nothing, nothing, np.zeros(0), hints)

    def of_words(self, words: list[str], initial: Array) -> Array:
        """A row for each word, which starts with the two features that name it."""
        exact, lowered = hash_strings(words), hash_strings([word.lower() for word in words])
        names = [np.where(exact == lowered, 0, joined(exact, 1)), joined(lowered, 2)]
        return np.column_stack([*names, self._spelling.features(words, initial)[:, OWN_COLUMNS]])

    @staticmethod
    def of_contexts(labels: list[str]) -> Array:
        """A label whole, and its last part, which is the universal tag of a pair."""
        broad = [label.rpartition("\t")[2] for label in labels]
        return np.column_stack([joined(hash_strings(labels), 3), joined(hash_strings(broad), 4)])


@kernel
def summed(rows: Array, table: Array, scales: Array) -> Array:
    """For each item, the sum of its rows of the table. The row -1 is none."""
    sums = np.zeros((len(rows), table.shape[1]), np.float32)
    for item in range(len(rows)):
        out = sums[item]
        for row in rows[item]:
            if row >= 0:
                own, scale = table[row], scales[row]
                for at in range(len(out)):
                    out[at] += scale * np.float32(own[at])
    return sums


def neighbours(rows: Array, sentence_of: Array, reach: int) -> Array:
    """For each row, those within reach of it; -1 beyond its sentence."""
    near = rows[:, None] + np.arange(-reach, reach + 1)
    is_inside = sentence_of.take(near, mode="clip") == sentence_of[rows, None]
    return np.where(is_inside & (near >= 0) & (near < len(sentence_of)), near, -1)


def side_by_side(vectors: Array, places: Array) -> Array:
    """The last of `vectors` must be zero, since it stands for the place -1."""
    return vectors.take(places, axis=0).reshape(len(places), -1)


def layer(inputs: Array, weights: Array, bias: Array) -> Array:
    """With a last row of zeros, for `side_by_side`."""
    outputs = np.zeros((len(inputs) + 1, len(bias)), np.float32)
    np.matmul(inputs, weights, out=outputs[:-1])
    outputs[:-1] += bias
    return np.maximum(outputs, 0, out=outputs)


@kernel
def _dots(hidden: Array, starts: Array, labels: Array, output: Array, bias: Array) -> Array:
    scores = np.empty(starts[-1] - starts[0], np.float32)
    for row in range(len(hidden)):
        for at in range(starts[row], starts[row + 1]):
            scores[at - starts[0]] = bias[labels[at]] + dot(hidden[row], output[labels[at]])
    return scores


def _distinct(values: Array) -> tuple[Array, Array]:
    """The values but -1, each once; and where each value is among them, or -1."""
    numbers, firsts = Index(expected=len(values)).add(np.append(-1, values))
    return values.ravel()[firsts[1:] - 1], numbers[1:].reshape(values.shape) - 1


@dataclass(eq=False)
class Network:
    keys: Array
    """The features that have vectors."""
    table: Array
    """Their vectors in eight bits, to be multiplied by `scales`."""
    scales: Array
    weights: Weights
    hints: Hints

    @cached_property
    def _index(self) -> Index:
        return Index(self.keys)

    @cached_property
    def _features(self) -> WordFeatures:
        return WordFeatures(self.hints)

    def scores(self, sequences: Sequences, rows: Array, starts: Array, labels: Array) -> Array:
        """The log odds of some labels of some tokens. Those of `rows[n]` start at `starts[n]`."""
        sentence_of, weights = owners(sequences.starts), self.weights
        vectors, vector_of = self._vectors(sequences, rows)
        scores = [np.zeros(0, np.float32)]
        for own in windows(len(rows), _ROWS_AT_ONCE):
            needed, places = _distinct(neighbours(rows[own], sentence_of, LAYER_REACH))
            words = vector_of[neighbours(needed, sentence_of, WORD_REACH)]
            first = layer(side_by_side(vectors, words), weights.first, weights.first_bias)
            second = layer(side_by_side(first, places), weights.second, weights.second_bias)
            hidden = second[:-1] + first[places[:, LAYER_REACH]]
            edges = starts[own.start : own.stop + 1]
            scores.append(_dots(hidden, edges, labels, weights.output, weights.output_bias))
        return np.concatenate(scores)

    def _vectors(self, sequences: Sequences, rows: Array) -> tuple[Array, Array]:
        """Of the distinct words near these rows, and each token's among them. Both end in none."""
        reach, is_near = WORD_REACH + LAYER_REACH, np.zeros(len(sequences), np.bool_)
        for offset in range(-reach, reach + 1):
            is_near[(rows + offset).clip(0, len(sequences) - 1)] = True
        near = np.flatnonzero(is_near)
        keys = (sequences.words.codes.astype(np.int64) * 2 + sequences.initial_capitals())[near]
        context = None if sequences.context is None else sequences.context.take(near)
        numbers, firsts = Index().add(keys if context is None else keys << 24 | context.codes + 1)
        found = self._word_rows(sequences, keys[firsts])
        if context is not None:
            tags = context.take(firsts).compacted()
            by_tag = self._rows_of(WordFeatures.of_contexts([*tags.strings.values, ""]))
            found = np.hstack([found, by_tag[tags.codes]])
        vector_of = np.full(len(sequences) + 1, -1)
        vector_of[near] = numbers
        found = np.vstack([found, np.full((1, found.shape[1]), -1, np.int32)])
        return summed(found, self.table, self.scales), vector_of

    def _word_rows(self, sequences: Sequences, keys: Array) -> Array:
        """Each word's rows of the table, which are looked up once for a vocabulary."""
        strings = sequences.words.strings
        empty = np.zeros((0, 2 + len(OWN_COLUMNS)), np.int32)
        index, known = strings.memo(self, lambda: (Index(), Growing(empty)))
        numbers, firsts = index.add(keys)
        codes, initial = np.divmod(keys[firsts], 2)
        spelled = tagged_words(strings).values
        words = [spelled[code] for code in codes.tolist()]
        known.extend(self._rows_of(self._features.of_words(words, initial)))
        return np.asarray(known.array[numbers])

    def _rows_of(self, features: Array) -> Array:
        return self._index.find(features.ravel()).reshape(features.shape).astype(np.int32)

    def save(self) -> Part:
        arrays = {"scales": self.scales} | self.weights._asdict()
        part = {name: array.astype(np.float16) for name, array in arrays.items()}
        part |= {"keys": self.keys, "table": self.table}
        return {f"network_{name}": array for name, array in part.items()} | self.hints.save()

    @staticmethod
    def load(part: Part, hints: Hints) -> "Network":
        scales, *arrays = (
            part[f"network_{name}"].astype(np.float32) for name in ("scales", *Weights._fields)
        )
        keys, table, weights = part["network_keys"], part["network_table"], Weights(*arrays)
        is_whole = len(keys) == len(table) == len(scales)
        shape = (len(weights.output_bias), len(weights.second_bias))
        if not is_whole or weights.output.shape != shape:
            raise ValueError("inconsistent weights")
        return Network(keys, table, scales, weights, hints)
