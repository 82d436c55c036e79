"""From counts of states to a chain of probabilities."""

from typing import Literal

import numpy as np

from ....pipeline.arrays.kernels import Array
from ...learning.chain import BOUNDARY, CLASS_PAIRS, STATE_PAIRS, Chain, Level, context_key
from .counts import Counts, Tally

Smoothing = Literal["witten-bell", "deleted-interpolation", "dirichlet"]
# How many unseen events each seen kind of event stands for. Witten and Bell's own value is 1.
K_CLASS, K_STATE, K_SPLIT, K_CLASS_PAIR, K_STATE_PAIR = 8.0, 12.0, 10.0, 10.0, 25.0
MIN_STATE_PAIR = 10
_MANY_STATES = 3_000


def _table(rows: Array, columns: Array, counts: Array, shape: tuple[int, int]) -> Array:
    return np.bincount(rows * shape[1] + columns, counts, shape[0] * shape[1]).reshape(shape)


def _dense_kind(states: int) -> type:
    """A table has a cell for each pair of states, so for a huge tagset it must be lean."""
    return np.float64 if states < _MANY_STATES else np.float32


def _witten_bell(pairs: list[Array], seen: Array, lower: Array, strength: float) -> Array:
    """`lower` has a row for each first of a pair, and becomes the result."""
    (row, column), count = Tally.of(pairs, seen)
    spare = strength * np.bincount(row, np.minimum(count, 1), len(lower)) + 1e-9
    totals = np.bincount(row, count, len(lower)) + spare
    lower *= (spare / totals)[:, None]
    lower[row, column] += count / totals[row]
    return lower


class Contexts:
    """Counts of classes, grouped by second-order context."""

    def __init__(self, level: int, first: Array, second: Array, target: Array, counts: Array):
        (first, self.second, self.classes), self.counts = Tally.of([first, second, target], counts)
        keys = context_key(level, first, self.second)
        self.keys, self.owner, self.lengths = np.unique(
            keys, return_inverse=True, return_counts=True
        )
        self.totals = np.bincount(self.owner, self.counts)

    def level(self, rest: Array) -> Level:
        """Relative frequencies, which leave the share `rest` to the levels below."""
        weights = self.counts / self.totals[self.owner] * (1 - rest)[self.owner]
        return Level(self.keys, self.lengths, self.classes, weights, rest)

    def witten_bell(self, strength: float) -> Level:
        spare = strength * np.bincount(self.owner, np.minimum(self.counts, 1))
        return self.level(spare / (self.totals + spare))


def state_frequencies(counts: Counts) -> Array:
    frequency = np.bincount(counts.bigrams.columns[1], counts.bigrams.counts, len(counts.states))
    return np.asarray((frequency + 0.5) / (frequency + 0.5).sum())


def estimate(
    counts: Counts, factored: Array, order: int, smoothing: Smoothing, alpha: float, backward: bool
) -> Chain:
    class_of = np.array([each for each, _ in counts.states])
    states, classes = len(class_of), len(counts.classes)
    frequency = state_frequencies(counts)
    unigram = np.bincount(class_of, frequency, classes)
    within = frequency / unigram[class_of]
    if order == 1:
        return Chain(np.tile(unigram, (states, 1)), class_of, np.tile(within, (states, 1)))
    step = -1 if backward else 1
    (source, target), seen = counts.bigrams.columns[::step], counts.bigrams.counts
    factored = factored[:0] if backward else factored
    split = _split(class_of, source, target, seen, within)
    triples = counts.trigrams.columns[::step]
    inside = (triples[1] != BOUNDARY) | (triples[2] != BOUNDARY)
    (a, b, c), times = triples[:, inside], counts.trigrams.counts[inside]
    exact = Contexts(STATE_PAIRS, a, b, class_of[c], times) if order == 3 and len(times) else None
    if smoothing == "dirichlet":
        by_state = _table(source, class_of[target], seen, (states, classes))
        if exact is None:
            bigram = (by_state + alpha) / (by_state + alpha).sum(axis=1, keepdims=True)
            return Chain(bigram, class_of, split)
        level = exact.level(alpha * classes / (exact.totals + alpha * classes))
        return Chain(np.full((states, classes), 1 / classes), class_of, split, [level])
    if smoothing == "deleted-interpolation":
        by_state = _table(source, class_of[target], seen, (states, classes))
        first, second, third = _interpolation_weights(unigram, by_state, exact)
        totals = by_state.sum(axis=1, keepdims=True)
        relative = np.where(totals > 0, by_state / np.maximum(totals, 1e-9), unigram)
        bigram = (first * unigram + second * relative) / (first + second)
        levels = [exact.level(np.full(len(exact.keys), 1 - third))] if exact else None
        return Chain(bigram, class_of, split, levels)
    plain: Array = np.empty((classes, classes), _dense_kind(states))
    plain[:] = np.exp(factored, dtype=float) if factored.size else unigram
    plain = _witten_bell([class_of[source], class_of[target]], seen, plain, K_CLASS)
    bigram = _witten_bell([source, class_of[target]], seen, plain[class_of], K_STATE)
    if exact is None:
        return Chain(bigram, class_of, split)
    coarse = Contexts(CLASS_PAIRS, class_of[a], class_of[b], class_of[c], times)
    lowest = coarse.witten_bell(K_CLASS_PAIR)
    lowest = lowest._replace(weights=lowest.weights / plain[coarse.second, coarse.classes])
    # A rare pair of states would change little, and its own row would cost a miss of the cache.
    common = np.bincount(pair := a * states + b, times)[pair] >= MIN_STATE_PAIR
    exact = Contexts(STATE_PAIRS, a, b, class_of[c], np.where(common, times, 0))
    return Chain(bigram, class_of, split, [lowest, exact.witten_bell(K_STATE_PAIR)])


def _split(class_of: Array, source: Array, target: Array, seen: Array, within: Array) -> Array:
    """P(state | its class, the state before), backing off to the class before, then to none."""
    states, classes = len(class_of), class_of.max() + 1
    result: Array = within.astype(_dense_kind(states))[None, :]
    levels = ((class_of[source], np.zeros(classes, np.int64)), (source, class_of))
    for rows, lower_rows in levels:
        (row, state), count = Tally.of([rows, target], seen)
        cells, cell = np.unique(row * classes + class_of[state], return_inverse=True)
        spare = K_SPLIT * np.bincount(cell, np.minimum(count, 1)) + 1e-9
        totals = np.bincount(cell, count) + spare
        result = result[lower_rows]
        left_over = np.ones((len(result), classes), result.dtype)
        left_over.ravel()[cells] = spare / totals
        for own, shares in zip(result, left_over):
            own *= shares[class_of]
        result[row, state] += count / totals[cell]
    return result


def _interpolation_weights(unigram: Array, by_state: Array, exact: Contexts | None) -> Array:
    """Each n-gram votes for the order that predicts it best when it is itself left out."""

    def held_out(count: Array, total: Array) -> Array:
        return np.asarray(np.where(total > 1, (count - 1) / np.maximum(total - 1, 1e-9), 0))

    source, target = (exact.second, exact.classes) if exact else np.nonzero(by_state)
    votes = exact.counts if exact else by_state[source, target]
    estimates = [unigram[target], held_out(by_state[source, target], by_state.sum(axis=1)[source])]
    if exact:
        estimates.append(held_out(exact.counts, exact.totals[exact.owner]))
    weights = np.bincount(np.argmax(estimates, axis=0), votes, 3) + np.array([1, 1, 0])
    return np.asarray(weights / weights.sum())
