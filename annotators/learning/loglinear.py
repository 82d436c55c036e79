"""Multinomial logistic regression over hashed features.

A feature has weights only for the classes that it was seen with, so large tagsets stay small.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ...pipeline.arrays.index import Index, lookup, prefetch_key
from ...pipeline.arrays.kernels import Array, inline, kernel, starts_of
from ...pipeline.arrays.simd import prefetch
from ...pipeline.model import Part

_HASH_MULTIPLIER = 0x2545F4914F6CDD1D


@kernel
def _scores(
    features: Array, slots: Array, starts: Array, classes: Array, weights: Array, size: int
) -> Array:
    """Returns a matrix of class scores: for each row of feature hashes, the sum of its weights."""
    scores = np.zeros((len(features), size), np.float32)
    runs = np.empty((features.shape[1], 2), np.uint64)
    for row in range(len(features)):
        # Looking them all up first lets the processor wait for memory only once.
        count, next_row = 0, min(row + 1, len(features) - 1)
        for column in range(features.shape[1]):
            prefetch_key(slots, features[next_row, column])
            feature = lookup(slots, features[row, column])
            runs[count, 0], runs[count, 1] = starts[feature], starts[feature + 1]
            prefetch(classes, runs[count, 0])
            prefetch(weights, runs[count, 0])
            count += (feature >= 0) & (features[row, column] != 0)
        for run in range(count):
            for at in range(runs[run, 0], runs[run, 1]):
                scores[row, classes[at]] += weights[at]
    return scores


@inline
def _softmax_row(scores: Array) -> Any:
    """Turns a vector of scores into probabilities, in place."""
    top, total = scores.max(), 0.0
    for at in range(len(scores)):
        scores[at] = np.exp(scores[at] - top)
        total += scores[at]
    scores /= total


@inline
def adagrad_divisor(squares: Array, index: Any, squared_gradient: Any) -> Any:
    """Adds a squared gradient to AdaGrad's sum at `index`, and returns the root of that sum."""
    squares[index] += squared_gradient
    return np.sqrt(squares[index])


@kernel
def _train_epoch(
    feature_ids: Array,
    labels: Array,
    importance: Array,
    order: Array,
    model: tuple[Array, Array, Array, Array, Array],
    size: int,
    rate: float,
) -> None:
    """Updates the weights by one pass of AdaGrad over the examples, in the given order.

    A feature's L2 penalty is spread over its occurrences.
    """
    starts, classes, weights, squares, penalties = model
    error = np.empty(size, np.float32)
    for row in order:
        error[:] = 0
        for feature in feature_ids[row]:
            if feature >= 0:
                for at in range(np.uint64(starts[feature]), np.uint64(starts[feature + 1])):
                    error[classes[at]] += weights[at]
        _softmax_row(error)
        error[labels[row]] -= 1
        error *= importance[row]
        for feature in feature_ids[row]:
            if feature >= 0:
                for at in range(np.uint64(starts[feature]), np.uint64(starts[feature + 1])):
                    gradient = error[classes[at]] + penalties[feature] * weights[at]
                    divisor = adagrad_divisor(squares, at, gradient * gradient)
                    weights[at] -= np.float32(rate) * gradient / divisor


def combine_hashes(first: Array, *others: Array | int) -> Array:
    """Combines hashes, element by element, into the hash of their conjunction.

    Model files hold the results, so this can never change.
    """
    for other in others:
        first = (first * _HASH_MULTIPLIER + other) * _HASH_MULTIPLIER
    return first


def softmax(scores: Array) -> Array:
    """Turns each row of scores into probabilities, in place, and returns the array."""
    scores -= scores.max(axis=1, keepdims=True, initial=-np.inf)
    np.exp(np.maximum(scores, -60, out=scores), out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


class LogLinear:
    """A sparse log-linear classifier with `size` classes.

    An example is a row of 64-bit feature hashes, in which 0 stands for no feature.
    """

    def __init__(self, keys: Array, starts: Array, classes: Array, weights: Array, size: int):
        self.keys, self.starts, self.size = keys, starts, size
        self.classes, self.weights = classes.astype(np.uint16), weights.astype(np.float32)
        if starts[-1] != len(classes) or len(starts) != len(keys) + 1 or (classes >= size).any():
            raise ValueError("inconsistent weights")

    @cached_property
    def _index(self) -> Index:
        return Index(self.keys)

    @staticmethod
    def of_weights(keys: Array, classes: Array, weights: Array, size: int) -> "LogLinear":
        """Builds a classifier from parallel arrays of feature hashes, classes and weights.

        The weights are rounded to half precision, as a model file stores them.
        """
        order = np.lexsort((classes, keys))
        distinct, lengths = np.unique(keys, return_counts=True)
        rounded = weights[order].astype(np.float16)
        return LogLinear(distinct, starts_of(lengths), classes[order], rounded, size)

    @staticmethod
    def fit(
        features: Array,
        labels: Array,
        size: int,
        importance: Array | None = None,
        *,
        epochs: int = 8,
        penalty: float = 1.0,
        rate: float = 0.2,
        min_count: int = 1,
        tick: Callable[[float], None] = lambda _: None,
    ) -> "LogLinear":
        """Trains a classifier on rows of feature hashes by AdaGrad, and averages the later epochs.

        `importance` weights the examples, and `penalty` is the L2 strength. Features seen fewer
        than `min_count` times are dropped. `tick` is called with the share of the work that is
        done.
        """
        feature_ids, firsts = Index().add(features.ravel())
        keys, counts = features.ravel()[firsts], np.bincount(feature_ids, minlength=len(firsts))
        is_frequent = (keys != 0) & (counts >= min_count)
        feature_ids = np.where(is_frequent[feature_ids], feature_ids, -1).reshape(features.shape)
        pairs = (feature_ids * size + labels[:, None])[feature_ids >= 0]
        feature, classes = np.divmod(np.sort(pairs[Index().add(pairs)[1]]), size)
        weights = np.zeros(len(classes), np.float32)
        model = (
            starts_of(np.bincount(feature, minlength=len(keys))),
            classes.astype(np.uint16),
            weights,
            np.full(len(classes), 0.05, np.float32),
            (penalty / counts).astype(np.float32),
        )
        importance = np.ones(len(labels)) if importance is None else importance
        # The legacy generator, because NumPy promises never to change its stream.
        random, average = np.random.RandomState(0), np.zeros_like(weights)
        for epoch in range(epochs):
            order = random.permutation(len(labels))
            _train_epoch(
                feature_ids,
                labels.astype(np.int64),
                importance.astype(np.float32),
                order,
                model,
                size,
                rate,
            )
            if epoch >= epochs // 2:
                average += weights / (epochs - epochs // 2)
            tick((epoch + 1) / epochs)
        useful = np.abs(average) > 0.01
        return LogLinear.of_weights(keys[feature[useful]], classes[useful], average[useful], size)

    def scores(self, features: Array) -> Array:
        """Returns the unnormalized log-probability of each class, a row for each example."""
        rows = np.ascontiguousarray(features)
        return _scores(rows, self._index.slots, self.starts, self.classes, self.weights, self.size)

    def probabilities(self, features: Array) -> Array:
        """Returns the probability of each class, a row for each example."""
        return softmax(self.scores(features))

    def save(self, prefix: str) -> Part:
        """Returns the weights as entries of a model part, whose keys start with `prefix`."""
        return {
            f"{prefix}_keys": self.keys,
            f"{prefix}_lengths": np.diff(self.starts).astype(np.uint16),
            f"{prefix}_classes": self.classes,
            f"{prefix}_weights": self.weights.astype(np.float16),
            f"{prefix}_size": self.size,
        }

    @staticmethod
    def load(part: Part, prefix: str) -> "LogLinear":
        """Reads the classifier that `save` stored under `prefix`."""
        keys, lengths, classes, weights, size = (
            part[f"{prefix}_{name}"] for name in ("keys", "lengths", "classes", "weights", "size")
        )
        return LogLinear(keys, starts_of(lengths.astype(np.int64)), classes, weights, size)
