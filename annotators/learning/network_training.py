"""Training the network of `network.py`, in NumPy, so that it needs no extra."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from pydantic import Field

from ...pipeline.arrays.index import Index
from ...pipeline.arrays.kernels import Array, kernel, ranges, run_of_each_item, starts_of
from ...pipeline.config.settings import StrictSettings
from .examples import Examples, label_parts
from .loglinear import adagrad_divisor, softmax
from .network import Network, WordFeatures, sum_embeddings
from .network_layers import LAYER_RADIUS, WORD_RADIUS, Weights
from .spelling import LexiconFeatures

RATE, EMBEDDING_RATE = 0.003, 0.08
WORD_DROPOUT, DROPOUT = 0.25, 0.15
"""A word's own vector is dropped more often, so that spelling alone learns to predict its label."""
_MIN_STEPS = 200
_QUANTIZATION_LEVELS = 11
"""The steps to each side of zero in a stored embedding. Few levels make a small file."""
_STEPS_PER_EPOCH, _BATCH_SIZES = 500, (64, 2048)


class NetworkSettings(StrictSettings):
    epochs: int = Field(default=6, ge=1, description="The network's passes over the corpus.")
    vectors: int = Field(
        default=40_000, ge=1, description="How many words, affixes and shapes have a vector."
    )
    width: int = Field(
        default=48,
        ge=1,
        le=1024,
        description="The embedding size; the hidden layers have twice it.",
    )


class _Batch(NamedTuple):
    """The tokens of a minibatch of sentences, with their gold labels and weights."""

    features: Array
    """Each token's rows of the table."""
    sentence_of: Array
    gold: Array
    weights: Array


def window_indices(rows: Array, sentence_of: Array, radius: int) -> Array:
    """Returns, for each token, the indices of the tokens within `radius`; -1 outside
    its sentence.
    """
    near = rows[:, None] + np.arange(-radius, radius + 1)
    is_inside = sentence_of.take(near, mode="clip") == sentence_of[rows, None]
    return np.where(is_inside & (near >= 0) & (near < len(sentence_of)), near, -1)


def concatenate_windows(vectors: Array, places: Array) -> Array:
    """Returns, for each row of indices in `places`, those vectors concatenated.

    The last of `vectors` must be zero, since the index -1 selects it as padding.
    """
    return vectors.take(places, axis=0).reshape(len(places), -1)


def relu_layer(inputs: Array, weights: Array, bias: Array) -> Array:
    """Applies a dense layer with ReLU, and appends the row of zeros that serves as padding."""
    outputs = np.zeros((len(inputs) + 1, len(bias)), np.float32)
    np.matmul(inputs, weights, out=outputs[:-1])
    outputs[:-1] += bias
    return np.maximum(outputs, 0, out=outputs)


@kernel
def _update_embeddings(
    table: Array, squares: Array, rows: Array, errors: Array, rate: float
) -> None:
    """Applies each token's gradient to its rows of the table, by AdaGrad with one rate a row."""
    for token in range(len(rows)):
        error, squared_norm = errors[token], np.float32(0)
        for value in error:
            squared_norm += value * value
        for row in rows[token]:
            if row >= 0:
                divisor = adagrad_divisor(squares, row, squared_norm / len(error))
                vector, step = table[row], np.float32(rate / divisor)
                for at in range(len(vector)):
                    vector[at] -= step * error[at]


@kernel
def _scatter_windows(errors: Array, places: Array) -> Array:
    """Backpropagates through `concatenate_windows`: sums each vector's gradient over
    its windows.
    """
    width = errors.shape[1] // places.shape[1]
    sums = np.zeros((len(places), width), np.float32)
    for row in range(len(places)):
        for side in range(places.shape[1]):
            if places[row, side] >= 0:
                out, gradient = (
                    sums[places[row, side]],
                    errors[row, side * width : (side + 1) * width],
                )
                for at in range(width):
                    out[at] += gradient[at]
    return sums


class _Trainer:
    """Holds a network's weights and optimizer state during training.

    The output layer has a row for each part of a label, such as `Case=Dat`, so that a rare label
    learns from the labels that share its parts.
    """

    def __init__(self, vectors: int, width: int, has_part: Array) -> None:
        # The legacy generator, because NumPy promises never to change its stream.
        self.random, self.has_part, self.steps = np.random.RandomState(0), has_part, 0
        hidden, parts = 2 * width, has_part.shape[1]
        self.table = self._random_weights((vectors, width), 0.02)
        self.squares, self.ones = np.full(vectors, 0.01, np.float32), np.ones(vectors, np.float32)
        words, layers = (2 * WORD_RADIUS + 1) * width, (2 * LAYER_RADIUS + 1) * hidden
        self.weights = Weights(
            self._random_weights((words, hidden), words**-0.5),
            np.zeros(hidden, np.float32),
            self._random_weights((layers, hidden), layers**-0.5),
            np.zeros(hidden, np.float32),
            self._random_weights((parts, hidden), 0.03),
            np.zeros(parts, np.float32),
        )
        self.moments = [np.zeros((2, *array.shape), np.float32) for array in self.weights]

    def _random_weights(self, shape: tuple[int, int], deviation: float) -> Array:
        """Returns a matrix of normally distributed initial weights."""
        return self.random.normal(0, deviation, shape).astype(np.float32)

    def label_weights(self) -> Weights:
        """Returns the weights with one output row a label, which is the sum of its parts' rows."""
        output, bias = self.has_part @ self.weights.output, self.has_part @ self.weights.output_bias
        return self.weights._replace(output=output, output_bias=bias)

    def step(self, batch: _Batch, rate_factor: float) -> None:
        """Trains on one batch with dropout, at the learning rates times `rate_factor`."""
        chances = self.random.random_sample(batch.features.shape)
        chances[:, :2] = chances[:, :1] - (WORD_DROPOUT - DROPOUT)
        rows = np.where(chances < DROPOUT, -1, batch.features)
        gradients, word_errors = self.gradients(batch._replace(features=rows))
        _update_embeddings(
            self.table, self.squares, rows, word_errors, EMBEDDING_RATE * rate_factor
        )
        self._adam(gradients, RATE * rate_factor)

    def gradients(self, batch: _Batch) -> tuple[Weights, Array]:
        """Returns the cross-entropy's gradients for the layers and for each token's embedding."""
        weights, rows, tokens = self.label_weights(), batch.features, np.arange(len(batch.gold))
        vectors = sum_embeddings(
            np.vstack([rows, np.full_like(rows[:1], -1)]), self.table, self.ones
        )
        words = window_indices(tokens, batch.sentence_of, WORD_RADIUS)
        places = window_indices(tokens, batch.sentence_of, LAYER_RADIUS)
        first_input = concatenate_windows(vectors, words)
        first = relu_layer(first_input, weights.first, weights.first_bias)
        second_input = concatenate_windows(first, places)
        second = relu_layer(second_input, weights.second, weights.second_bias)[:-1]
        hidden = first[:-1] + second
        scores = hidden @ weights.output.T + weights.output_bias

        errors = softmax(scores)
        errors[errors < 1e-7] = 0  # or products become subnormal, which is slow
        errors[tokens, batch.gold] -= 1
        errors *= (batch.weights * (batch.gold >= 0))[:, None]
        hidden_errors = errors @ weights.output
        second_errors = hidden_errors * (second > 0)
        first_errors = hidden_errors + _scatter_windows(second_errors @ weights.second.T, places)
        first_errors *= first[:-1] > 0
        word_errors = _scatter_windows(first_errors @ weights.first.T, words)

        gradients = Weights(
            first_input.T @ first_errors,
            first_errors.sum(axis=0),
            second_input.T @ second_errors,
            second_errors.sum(axis=0),
            self.has_part.T @ (errors.T @ hidden),
            self.has_part.T @ errors.sum(axis=0),
        )
        return gradients, word_errors

    def _adam(self, gradients: Weights, rate: float) -> None:
        """Updates the layers' weights by one step of Adam."""
        self.steps += 1
        rate *= (1 - 0.99**self.steps) ** 0.5
        for weights, gradient, (momentum, squares) in zip(self.weights, gradients, self.moments):
            gradient += 1e-10  # which keeps the moments of an idle unit from becoming subnormal
            momentum += 0.1 * (gradient - momentum)
            squares += 0.01 * (gradient * gradient - squares)
            weights -= rate * momentum / (np.sqrt(squares) + 1e-3)


def _feature_rows(
    corpus: Examples, hints: LexiconFeatures, limit: int
) -> tuple[Array, Array, Array]:
    """Chooses the `limit` most frequent features, which will get embeddings.

    Returns their hashes, the embedding rows of each word type, and the word type of each token.
    """
    sequences, context = corpus.sequences, corpus.sequences.context
    initial = sequences.initial_capitals()
    keys = sequences.words.codes * 2 + initial
    word_types, firsts = Index().add(keys if context is None else keys << 24 | context.codes + 1)
    features = WordFeatures(hints).of_words(sequences.words.take(firsts).texts(), initial[firsts])
    if context is not None:
        tags = [tag or "" for tag in context.take(firsts).texts()]
        features = np.hstack([features, WordFeatures.of_contexts(tags)])
    distinct, numbers = np.unique(features.ravel(), return_inverse=True)
    counts = np.bincount(numbers, np.repeat(np.bincount(word_types), features.shape[1]))
    counts[distinct == 0] = 0
    order = np.argsort(-counts, kind="stable")[:limit]
    embedded = np.sort(distinct[order[counts[order] > 0]])
    rows = Index(embedded).find(features.ravel()).reshape(features.shape)
    return embedded, rows.astype(np.int32), word_types


def _sentence_batches(lengths: Array, epochs: int, random: np.random.RandomState) -> list[Array]:
    """Returns shuffled minibatches of sentence numbers for all epochs.

    A tiny corpus gets more epochs, so that there are at least `_MIN_STEPS` batches.
    """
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
    hints: LexiconFeatures,
    tick: Callable[[float], None],
) -> Network:
    """Trains a window network on a corpus, and returns it quantized as a model file stores it."""
    keys, rows, word_types = _feature_rows(corpus, hints, settings.vectors)
    trainer = _Trainer(len(keys), settings.width, label_parts(corpus.labels))
    starts = corpus.sequences.starts
    lengths, weights = np.diff(starts), corpus.weights.astype(np.float32)
    batches = _sentence_batches(lengths, settings.epochs, trainer.random)
    for step, sentences in enumerate(batches):
        tokens = ranges(starts[sentences], lengths[sentences])
        sentence_of = run_of_each_item(starts_of(lengths[sentences]))
        batch = _Batch(rows[word_types[tokens]], sentence_of, corpus.gold[tokens], weights[tokens])
        trainer.step(batch, rate_factor=1 - step / len(batches))
        tick((step + 1) / len(batches))
    scales = np.abs(trainer.table).max(axis=1) / _QUANTIZATION_LEVELS + 1e-4
    table = np.rint(trainer.table / scales[:, None]).astype(np.int8)
    exact = Network(keys, table, scales, trainer.label_weights(), hints)
    return Network.load(exact.save(), hints)  # with the precision that a file keeps
