"""Transition probabilities, in the one form that the decoder reads.

A state has a class. P(next state | a, b) is P(its class | a, b) times `split[b, next state]`.
The first factor is a row that is built from sparse counts when the context first comes up.
"""

import threading
from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.index import Index, lookup
from ...pipeline.arrays.kernels import Array, bare_kernel, starts_of

BOUNDARY = 0
"""The state and the class before and after a sentence."""
CLASS_PAIRS, STATE_PAIRS = 0, 1
"""The two levels of second-order context."""
_CACHED_FLOATS = 6_000_000


class Level(NamedTuple):
    """Sparse weights for second-order contexts, sorted by context."""

    contexts: Array
    """Distinct keys, from `context_key`."""
    lengths: Array
    classes: Array
    weights: Array
    rest: Array
    """For each context, the weight of what the lower levels say."""


def context_key(level: int, first: Array, second: Array) -> Array:
    return np.asarray((level << 40) | (first.astype(np.int64) << 20) | second)


@bare_kernel
def fill_row(
    row: Array,
    first: int,
    second: int,
    class_of: Array,
    bigram: Array,
    sparse: tuple[Array, Array, Array, Array, Array],
) -> None:
    slots, starts, classes, weights, rest = sparse
    for target in range(len(row)):
        row[target] = bigram[second, target]
    for level in (CLASS_PAIRS, STATE_PAIRS):
        a, b = (class_of[first], class_of[second]) if level == CLASS_PAIRS else (first, second)
        context = lookup(slots, (level << 40) | (a << 20) | b)
        if context < 0:
            continue
        # A pair of classes rescales the state's own bigram; a pair of states is interpolated.
        total = kept = rest[context]
        if level == CLASS_PAIRS:
            for at in range(starts[context], starts[context + 1]):
                total += weights[at] * bigram[second, classes[at]]
            kept /= total
        for target in range(len(row)):
            row[target] *= kept
        for at in range(starts[context], starts[context + 1]):
            scale = bigram[second, classes[at]] / total if level == CLASS_PAIRS else np.float32(1)
            row[classes[at]] += weights[at] * scale


class Chain:
    def __init__(
        self,
        bigram: Array,
        class_of: Array | None = None,
        split: Array | None = None,
        levels: list[Level] | None = None,
    ) -> None:
        """`bigram[state, class]`. Without `levels` the chain is of first order."""
        states = len(bigram)
        self.bigram = np.ascontiguousarray(bigram, np.float32)
        self.class_of = np.arange(states) if class_of is None else class_of.astype(np.int64)
        self.split = np.ascontiguousarray(
            np.ones((states, states)) if split is None else split, np.float32
        )
        self.second_order = bool(levels)
        empty = Level(*[np.zeros(0, np.int64)] * 5)
        contexts, lengths, classes, weights, rest = map(np.concatenate, zip(empty, *levels or ()))
        self.sparse = (
            Index(contexts).slots,
            starts_of(lengths),
            classes,
            weights.astype(np.float32),
            rest.astype(np.float32),
        )
        self.is_listed = np.zeros((states, states) if levels else (1, 1), np.bool_)
        listed = contexts[contexts >> 40 == STATE_PAIRS]
        self.is_listed[listed >> 20 & 0xFFFFF, listed & 0xFFFFF] = True
        self._threads = threading.local()

    def rows(self) -> tuple[Array, Array, Array]:
        """This thread's ring of built rows: each context's row, each row's context, the rows."""
        if not hasattr(self._threads, "rows"):
            states, classes = self.bigram.shape
            size = min(states * states, _CACHED_FLOATS // classes) + 1 if self.second_order else 1
            self._threads.rows = (
                np.zeros((states + classes) * states if self.second_order else 1, np.int32),
                np.zeros(size, np.int64),
                np.empty((size, classes), np.float32) if self.second_order else self.bigram,
            )
        rows: tuple[Array, Array, Array] = self._threads.rows
        return rows

    def probabilities(self, first: int, second: int) -> Array:
        """Of each state after these two."""
        row = np.empty(self.bigram.shape[1], np.float32)
        fill_row(row, first, second, self.class_of, self.bigram, self.sparse)
        return np.asarray(row[self.class_of] * self.split[second])
