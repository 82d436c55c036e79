"""Training the network of `network.py`, in NumPy, so that it needs no extra."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from pydantic import Field

from ...pipeline.arrays.index import Index
from ...pipeline.arrays.kernels import Array, kernel, owners, ranges, starts_of
from ...pipeline.config.settings import Strict
from .examples import Examples, label_parts
from .loglinear import softmax
from .network import (
    LAYER_REACH,
    WORD_REACH,
    Network,
    Weights,
    WordFeatures,
    layer,
    neighbours,
    side_by_side,
    summed,
)
from .spelling import Hints

RATE, TABLE_RATE = 0.003, 0.08
NAME_DROPOUT, DROPOUT = 0.25, 0.15
"""A word often goes without its own vector, so that its spelling learns to stand alone."""
_MIN_STEPS = 200
_LEVELS = 11
"""To each side of zero, in a stored vector. Few levels make a small file."""
_STEPS_PER_EPOCH, _BATCH_SIZES = 500, (64, 2048)


class NetworkSettings(Strict):
    epochs: int = Field(default=6, ge=1, description="The network's passes over the corpus.")
    vectors: int = Field(
        default=40_000, ge=1, description="How many words, affixes and shapes have a vector."
    )
    width: int = Field(default=48, ge=1, le=1024, description="Of those; the layers have twice it.")


class _Batch(NamedTuple):
    features: Array
    """Each token's rows of the table."""
    sentence_of: Array
    gold: Array
    weights: Array


@kernel
def _update_table(table: Array, squares: Array, rows: Array, errors: Array, rate: float) -> None:
    """AdaGrad, with one rate for each vector."""
    for token in range(len(rows)):
        error, size = errors[token], np.float32(0)
        for value in error:
            size += value * value
        for row in rows[token]:
            if row >= 0:
                squares[row] += size / len(error)
                own, step = table[row], np.float32(rate / np.sqrt(squares[row]))
                for at in range(len(own)):
                    own[at] -= step * error[at]


@kernel
def _gathered_back(errors: Array, places: Array) -> Array:
    """The reverse of `side_by_side`, for gradients."""
    width = errors.shape[1] // places.shape[1]
    sums = np.zeros((len(places), width), np.float32)
    for row in range(len(places)):
        for side in range(places.shape[1]):
            if places[row, side] >= 0:
                out, own = sums[places[row, side]], errors[row, side * width : (side + 1) * width]
                for at in range(width):
                    out[at] += own[at]
    return sums


class _Trainer:
    """The output has a row for each part of a label, so that a rare label learns from others."""

    def __init__(self, vectors: int, width: int, has_part: Array) -> None:
        # The legacy generator, because NumPy promises never to change its stream.
        self.random, self.has_part, self.steps = np.random.RandomState(0), has_part, 0
        hidden, parts = 2 * width, has_part.shape[1]
        self.table = self._noise((vectors, width), 0.02)
        self.squares, self.ones = np.full(vectors, 0.01, np.float32), np.ones(vectors, np.float32)
        words, layers = (2 * WORD_REACH + 1) * width, (2 * LAYER_REACH + 1) * hidden
        self.weights = Weights(
            self._noise((words, hidden), words**-0.5),
            np.zeros(hidden, np.float32),
            self._noise((layers, hidden), layers**-0.5),
            np.zeros(hidden, np.float32),
            self._noise((parts, hidden), 0.03),
            np.zeros(parts, np.float32),
        )
        self.moments = [np.zeros((2, *each.shape), np.float32) for each in self.weights]

    def _noise(self, shape: tuple[int, int], size: float) -> Array:
        return self.random.normal(0, size, shape).astype(np.float32)

    def by_label(self) -> Weights:
        output, bias = self.has_part @ self.weights.output, self.has_part @ self.weights.output_bias
        return self.weights._replace(output=output, output_bias=bias)

    def step(self, batch: _Batch, pace: float) -> None:
        weights, tokens = self.by_label(), np.arange(len(batch.gold))
        chances = self.random.random_sample(batch.features.shape)
        chances[:, :2] = chances[:, :1] - (NAME_DROPOUT - DROPOUT)
        rows = np.where(chances < DROPOUT, -1, batch.features)
        vectors = summed(np.vstack([rows, np.full_like(rows[:1], -1)]), self.table, self.ones)
        words = neighbours(tokens, batch.sentence_of, WORD_REACH)
        places = neighbours(tokens, batch.sentence_of, LAYER_REACH)
        first_input = side_by_side(vectors, words)
        first = layer(first_input, weights.first, weights.first_bias)
        second_input = side_by_side(first, places)
        second = layer(second_input, weights.second, weights.second_bias)[:-1]
        hidden = first[:-1] + second
        scores = hidden @ weights.output.T + weights.output_bias

        errors = softmax(scores)
        errors[errors < 1e-7] = 0  # or products become subnormal, which is slow
        errors[tokens, batch.gold] -= 1
        errors *= (batch.weights * (batch.gold >= 0))[:, None]
        hidden_errors = errors @ weights.output
        second_errors = hidden_errors * (second > 0)
        first_errors = hidden_errors + _gathered_back(second_errors @ weights.second.T, places)
        first_errors *= first[:-1] > 0
        word_errors = _gathered_back(first_errors @ weights.first.T, words)

        _update_table(self.table, self.squares, rows, word_errors, TABLE_RATE * pace)
        gradients = Weights(
            first_input.T @ first_errors,
            first_errors.sum(axis=0),
            second_input.T @ second_errors,
            second_errors.sum(axis=0),
            self.has_part.T @ (errors.T @ hidden),
            self.has_part.T @ errors.sum(axis=0),
        )
        self._adam(gradients, RATE * pace)

    def _adam(self, gradients: Weights, rate: float) -> None:
        self.steps += 1
        rate *= (1 - 0.99**self.steps) ** 0.5
        for weights, gradient, (speed, squares) in zip(self.weights, gradients, self.moments):
            gradient += 1e-10  # which keeps the moments of an idle unit from becoming subnormal
            speed += 0.1 * (gradient - speed)
            squares += 0.01 * (gradient * gradient - squares)
            weights -= rate * speed / (np.sqrt(squares) + 1e-3)


def _feature_rows(corpus: Examples, hints: Hints, most: int) -> tuple[Array, Array, Array]:
    """The commonest features; each kind of token's rows among them; and each token's kind."""
    sequences, context = corpus.sequences, corpus.sequences.context
    initial = sequences.initial_capitals()
    keys = sequences.words.codes * 2 + initial
    kinds, firsts = Index().add(keys if context is None else keys << 24 | context.codes + 1)
    features = WordFeatures(hints).of_words(sequences.words.take(firsts).texts(), initial[firsts])
    if context is not None:
        tags = [tag or "" for tag in context.take(firsts).texts()]
        features = np.hstack([features, WordFeatures.of_contexts(tags)])
    distinct, numbers = np.unique(features.ravel(), return_inverse=True)
    counts = np.bincount(numbers, np.repeat(np.bincount(kinds), features.shape[1]))
    counts[distinct == 0] = 0
    order = np.argsort(-counts, kind="stable")[:most]
    kept = np.sort(distinct[order[counts[order] > 0]])
    rows = Index(kept).find(features.ravel()).reshape(features.shape)
    return kept, rows.astype(np.int32), kinds


def _sentence_batches(lengths: Array, epochs: int, random: np.random.RandomState) -> list[Array]:
    size = int(np.clip(lengths.sum() // _STEPS_PER_EPOCH, *_BATCH_SIZES))
    batches: list[Array] = []
    while epochs > 0 or len(batches) < _MIN_STEPS:
        order = random.permutation(len(lengths))
        numbers = starts_of(lengths[order])[:-1] // size
        batches += np.split(order, np.flatnonzero(np.diff(numbers)) + 1)
        epochs -= 1
    return batches


def train_network(
    corpus: Examples,
    settings: NetworkSettings,
    hints: Hints,
    tick: Callable[[float], None],
) -> Network:
    keys, rows, kinds = _feature_rows(corpus, hints, settings.vectors)
    trainer = _Trainer(len(keys), settings.width, label_parts(corpus.labels))
    starts = corpus.sequences.starts
    lengths, weights = np.diff(starts), corpus.weights.astype(np.float32)
    batches = _sentence_batches(lengths, settings.epochs, trainer.random)
    for step, sentences in enumerate(batches):
        tokens = ranges(starts[sentences], lengths[sentences])
        sentence_of = owners(starts_of(lengths[sentences]))
        batch = _Batch(rows[kinds[tokens]], sentence_of, corpus.gold[tokens], weights[tokens])
        trainer.step(batch, pace=1 - step / len(batches))
        tick((step + 1) / len(batches))
    scales = np.abs(trainer.table).max(axis=1) / _LEVELS + 1e-4
    table = np.rint(trainer.table / scales[:, None]).astype(np.int8)
    exact = Network(keys, table, scales, trainer.by_label(), hints)
    return Network.load(exact.save(), hints)  # with the precision that a file keeps
