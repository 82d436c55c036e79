"""A small feed-forward network that labels a token from the three words to each side of it.

A word's embedding is the sum of vectors for the word, its affixes, its shape, its lexicon features
and its context label. One layer reads five embeddings, and a residual layer reads three outputs of
the first. `network_layers.py` computes them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.index import Index, hash_strings
from ...pipeline.arrays.kernels import Array, GrowingArray, kernel, windows
from ...pipeline.model import Part
from .known_words import Analyses, WordAnalyser
from .loglinear import combine_hashes
from .network_layers import (
    LAYER_WINDOW,
    REACH,
    WORD_WINDOW,
    Choices,
    Inputs,
    Weights,
    Workspace,
    score_tokens,
)
from .spelling import WORD_ONLY_COLUMNS, LexiconFeatures, OrthographicFeatures
from .words import Sequences, with_initial_capitals

_EXACT_OR_LOWERED, _SPELLING_COLUMNS = np.array([[1], [2]]), np.array(WORD_ONLY_COLUMNS)
_WORDS_AT_ONCE = 4096
_LOW_BITS = (1 << 62) - 1
"""Keeps a hash positive, even with a word's number added."""


class WordFeatures:
    """Computes the hashed features that have embeddings.

    Model files hold these hashes, so changing one needs a new model format.
    """

    def __init__(self, hints: LexiconFeatures) -> None:
        nothing = np.zeros(0, np.int64)
        self._spelling = OrthographicFeatures([], nothing, nothing, np.zeros(0), hints)

    def of_words(self, words: list[str], initial: Array) -> Array:
        """Returns a row of hashes for each word: its form, its lower case, then its spelling.

        `initial` marks the words whose capital starts a sentence.
        """
        hashes = hash_strings(words + [word.lower() for word in words]).reshape(2, -1)
        names = combine_hashes(hashes, _EXACT_OR_LOWERED)
        names[0] *= hashes[0] != hashes[1]
        spelling = self._spelling.features(words, initial).take(_SPELLING_COLUMNS, axis=1)
        return np.concatenate([names.T, spelling], axis=1)

    @staticmethod
    def of_contexts(labels: list[str]) -> Array:
        """Returns two hashes for each context label: of the whole, and of its universal tag."""
        universal = [label.rpartition("\t")[2] for label in labels]
        return np.column_stack(
            [combine_hashes(hash_strings(labels), 3), combine_hashes(hash_strings(universal), 4)]
        )


@kernel
def sum_embeddings(rows: Array, table: Array, scales: Array) -> Array:
    """Returns, for each item, the sum of the scaled table rows that it lists; -1 is skipped."""
    sums = np.zeros((len(rows), table.shape[1]), np.float32)
    for item in range(len(rows)):
        out = sums[item]
        for row in rows[item]:
            if row >= 0:
                vector, scale = table[row], scales[row]
                for at in range(len(out)):
                    out[at] += scale * np.float32(vector[at])
    return sums


@kernel
def _tokens_read(tokens: Array, size: int) -> Array:
    """Returns those of `size` tokens that the network reads to score the ascending `tokens`."""
    read, count, done = np.empty(size, np.int64), 0, 0
    for token in tokens:
        stop = min(token + REACH + 1, size)
        for neighbour in range(max(token - REACH, done), stop):
            read[count] = neighbour
            count += 1
        done = stop
    return read[:count]


class _SeenWords(NamedTuple):
    """What the network keeps for the words of one vocabulary."""

    rows: GrowingArray
    """The value in `Inputs.word_of` for each of `Sequences.word_keys`, or -1 until it is met."""
    other_vectors: GrowingArray
    """The vectors of the words that the user's cache lacks. Those that it has are not copied."""
    workspace: Workspace


@dataclass(eq=False)
class Network:
    """A trained window network, with embeddings quantized to eight bits."""

    keys: Array
    """The features that have vectors."""
    table: Array
    """Their vectors in eight bits, to be multiplied by `scales`."""
    scales: Array
    weights: Weights
    hints: LexiconFeatures
    kept_projections: int = 1 << 13
    """The size of the first layer's cache. A larger one takes as long to read as to compute."""

    @cached_property
    def _index(self) -> Index:
        return Index(self.keys)

    @cached_property
    def _padded(self) -> Weights:
        return self.weights.padded()

    @cached_property
    def _features(self) -> WordFeatures:
        return WordFeatures(self.hints)

    @cached_property
    def _word_vectors(self) -> WordAnalyser:
        return self._analyser([], None)

    @cached_property
    def _known_vectors(self) -> Array:
        """The vectors of the model's words in the user's cache; no rows if there is no cache."""
        stored = self._word_vectors.stored_columns
        return stored[0] if stored else np.zeros((0, self.table.shape[1]), np.float32)

    @cached_property
    def _no_context(self) -> tuple[Array, Array]:
        """The vector and the hash that stand in where tokens have no context labels."""
        return np.zeros((1, self.table.shape[1]), np.float32), np.zeros(1, np.int64)

    def use_cache(self, key: str | None, known_words: list[str]) -> None:
        """Has the vectors of the model's words read from the user's cache, under this key."""
        self._word_vectors = self._analyser(known_words, key)

    def _analyser(self, known_words: list[str], key: str | None) -> WordAnalyser:
        return WordAnalyser(
            "vectors", key, lambda: with_initial_capitals(known_words), self._embed_words
        )

    def scores(self, sequences: Sequences, tokens: Array, starts: Array, labels: Array) -> Array:
        """Returns the logit of each of `labels` if its token is among `tokens`, and else 0.

        `tokens` is ascending. Token t's candidates are `labels[starts[t] : starts[t + 1]]`.
        """
        logits, best = np.zeros(len(labels), np.float32), np.empty(len(sequences), np.int32)
        first, last = starts[:-1], starts[1:]
        self._score(sequences, tokens, Choices(first, last, labels, first, logits, best))
        return logits

    def best_labels(self, sequences: Sequences, first: Array, last: Array, labels: Array) -> Array:
        """Returns each token's label with the highest logit, of `labels[first[t] : last[t]]`."""
        logits, best = np.empty(len(self.weights.output), np.float32), labels.take(first)
        choices = Choices(first, last, labels, np.zeros_like(first), logits, best)
        self._score(sequences, np.flatnonzero(last - first > 1), choices)
        return best

    def _score(self, sequences: Sequences, tokens: Array, choices: Choices) -> None:
        """Fills in the results of the ascending `tokens` in `choices`."""
        seen = sequences.words.strings.memo(self, self._no_seen_words)
        read, word_of = _tokens_read(tokens, len(sequences)), np.zeros(len(sequences), np.int64)
        word_of[read] = self._word_rows(sequences, sequences.word_keys.take(read), seen)
        vectors = self._known_vectors, seen.other_vectors.array
        inputs = Inputs(sequences.starts, word_of, *vectors, *self._contexts(sequences))
        score_tokens(tokens, choices, inputs, self._padded, seen.workspace)

    def _no_seen_words(self) -> _SeenWords:
        rows, vectors = GrowingArray(np.zeros(0, np.int32)), GrowingArray(self._known_vectors[:0])
        return _SeenWords(rows, vectors, Workspace.of(self._padded, self.kept_projections))

    def _word_rows(self, sequences: Sequences, keys: Array, seen: _SeenWords) -> Array:
        """Returns `Inputs.word_of` for these `Sequences.word_keys`, and embeds the new words."""
        if missing := 2 * len(sequences.words.strings.values) - len(seen.rows.array):
            seen.rows.extend(np.full(missing, -1))
        rows = seen.rows.array.take(keys)
        if not len(new_keys := keys[rows < 0]):
            return rows
        new_keys = new_keys[Index().add(new_keys)[1]]
        words, initial = sequences.words_of_keys(new_keys)
        new_rows = self._word_vectors.stored_rows(words, initial)
        if len(unknown := (new_rows < 0).nonzero()[0]):
            first = len(self._known_vectors) + len(seen.other_vectors.array)
            new_rows[unknown] = np.arange(first, first + len(unknown))
            embedded = self._embed_words([words[n] for n in unknown.tolist()], initial[unknown])
            seen.other_vectors.extend(*embedded.columns)
        seen.rows.array[new_keys] = new_rows
        return seen.rows.array.take(keys)

    def _contexts(self, sequences: Sequences) -> tuple[Array, Array, Array]:
        """Returns the number of each token's context label, and the labels' vectors and hashes."""
        if sequences.context is None:
            return np.zeros(len(sequences), np.int64), *self._no_context
        features = WordFeatures.of_contexts([*sequences.context.strings.values, ""])
        codes = sequences.context.codes.astype(np.int64)  # in which -1 selects the empty label
        return codes, self._embed(features), features[:, 0] & _LOW_BITS

    def _embed_words(self, words: list[str], initial: Array) -> Analyses:
        """Returns the vector of each word. `initial` marks the sentence-initial capitals."""
        vectors = np.empty((len(words), self.table.shape[1]), np.float32)
        for batch in windows(len(words), _WORDS_AT_ONCE):
            vectors[batch] = self._embed(self._features.of_words(words[batch], initial[batch]))
        rows = np.arange(len(words) + 1)
        return Analyses(rows[:-1], rows[1:], [vectors])

    def _embed(self, features: Array) -> Array:
        """Returns, for each row of feature hashes, the sum of the vectors that they have."""
        rows = self._index.find(features.ravel()).reshape(features.shape).astype(np.int32)
        return sum_embeddings(rows, self.table, self.scales)

    def save(self) -> Part:
        """Returns the network as entries of a model part, with its weights in half precision."""
        arrays = {"scales": self.scales} | self.weights._asdict()
        part = {name: array.astype(np.float16) for name, array in arrays.items()}
        part |= {"keys": self.keys, "table": self.table}
        return {f"network_{name}": array for name, array in part.items()} | self.hints.save()

    @staticmethod
    def load(part: Part, hints: LexiconFeatures) -> "Network":
        """Reads the network that `save` stored, and raises ValueError if its shapes disagree."""
        scales, *arrays = (
            part[f"network_{name}"].astype(np.float32) for name in ("scales", *Weights._fields)
        )
        keys, table, weights = part["network_keys"], part["network_table"], Weights(*arrays)
        is_whole = len(keys) == len(table) == len(scales)
        size, labels = len(weights.first_bias), len(weights.output_bias)
        first, second = (WORD_WINDOW * table.shape[1], size), (LAYER_WINDOW * size, size)
        shapes = [first, (size,), second, (size,), (labels, size), (labels,)]
        if not is_whole or [array.shape for array in weights] != shapes:
            raise ValueError("inconsistent weights")
        return Network(keys, table, scales, weights, hints)
