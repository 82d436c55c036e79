"""The forward pass of the window network of `network.py`.

The first layer is linear in each embedding, so a word's share of it, its projection, is computed
once for each place in the window and then kept. The second layer skips the inputs that ReLU has set
to zero. Tokens go through in blocks, and each pass over a block uses few enough weights for the
processor's fastest cache. Unlike BLAS, it sums in one order, whatever else is in the batch.

A row of a hidden layer is padded to whole `simd` vectors. The bundled models' rows are one vector.
"""

from typing import Any, NamedTuple

import numpy as np

from ...pipeline.arrays import simd
from ...pipeline.arrays.kernels import Array, bare_kernel, inline
from ...pipeline.arrays.simd import HALF, LANES

WORD_RADIUS, LAYER_RADIUS = 2, 1
WORD_WINDOW, LAYER_WINDOW = 2 * WORD_RADIUS + 1, 2 * LAYER_RADIUS + 1
REACH = WORD_RADIUS + LAYER_RADIUS
"""How many words to each side of a token affect its scores."""
_TOKENS_AT_ONCE = 128
_PREFETCH_ROWS = 4
"""How far ahead projections are fetched."""
_U = np.uint64  # an unsigned index spares the test for a negative one


class Weights(NamedTuple):
    """The weights and biases of the two hidden layers and the output layer."""

    first: Array
    first_bias: Array
    second: Array
    second_bias: Array
    output: Array
    """A row for each label."""
    output_bias: Array

    def padded(self) -> "Weights":
        """Returns the weights with further hidden units, all zero, that fill whole vectors."""
        size = len(self.first_bias)
        padded_size = -(-size // LANES) * LANES

        def pad(array: Array) -> Array:
            wider = simd.aligned_zeros(*array.shape[:-1], padded_size)
            wider[..., :size] = array
            return wider

        second = np.zeros((LAYER_WINDOW, padded_size, size), np.float32)
        second[:, :size] = self.second.reshape(LAYER_WINDOW, size, size)
        arrays = self._replace(second=second.reshape(-1, size))[:-1]
        return Weights._make([*map(pad, arrays), self.output_bias])


class Inputs(NamedTuple):
    """Each token's embedding, which is the sum of a word's vector and a context label's."""

    sentence_starts: Array
    word_of: Array
    """Each token's row among the `known_vectors` and then the `other_vectors`."""
    known_vectors: Array
    other_vectors: Array
    context_of: Array
    context_vectors: Array
    context_hashes: Array
    """They identify the context labels from one batch to the next."""


class Choices(NamedTuple):
    """The labels to score, and room for the results. Token t's are `first[t]` up to `last[t]`."""

    first: Array
    last: Array
    labels: Array
    logit_starts: Array
    """Where each token's logits go. Tokens may share a place, if only `best` is wanted."""
    logits: Array
    best: Array
    """Each token's label with the highest logit, and the first one in a tie."""


class Workspace(NamedTuple):
    """The projections that are kept for one vocabulary, and the buffers for a block of tokens."""

    projections: Array
    projection_keys: Array
    first: Array
    """The first layer's output for the block's tokens and their neighbours. Row 0 stays zero."""
    positions: Array
    """For each row of `first`, its token, and the begin and end of that token's sentence."""
    active: Array
    """For each row of `first`, the `simd.positive_lanes` of its vectors."""
    second: Array
    """The second layer's sums for the block's tokens."""
    windows: Array
    """For each row of `second`, the rows of `first` that it reads."""

    @staticmethod
    def of(padded: Weights, kept_projections: int) -> "Workspace":
        """Returns an empty workspace for these padded weights. Its capacity is a power of two."""
        size, rows = len(padded.first_bias), LAYER_WINDOW * _TOKENS_AT_ONCE + 1
        return Workspace(
            projections=simd.aligned_zeros(kept_projections, size),
            projection_keys=np.full(kept_projections, -1),
            first=simd.aligned_zeros(rows, size),
            positions=np.full((rows, 3), -1),
            active=np.zeros((rows, size // HALF), np.int64),
            second=simd.aligned_zeros(_TOKENS_AT_ONCE, size),
            windows=np.empty((_TOKENS_AT_ONCE, LAYER_WINDOW), np.int64),
        )


@inline
def _list_positions(tokens: Array, sentence: Any, starts: Array, work: Workspace) -> Any:
    """Fills `positions` and `windows` for a block whose tokens lie in `sentence` or later ones.

    Returns the last token's sentence, and the number of rows that `first` needs.
    """
    positions, last = work.positions, 0
    for number, token in enumerate(tokens):
        while starts[sentence + 1] <= token:
            sentence += 1
        begin, end = starts[sentence], starts[sentence + 1]
        for place in range(LAYER_WINDOW):
            neighbour, row = token + place - LAYER_RADIUS, 0
            if begin <= neighbour < end:
                if neighbour > positions[last, 0]:
                    last += 1
                    positions[last, 0] = neighbour
                    positions[last, 1], positions[last, 2] = begin, end
                row = last - (positions[last, 0] - neighbour)
            work.windows[number, place] = row
    return sentence, last + 1


@bare_kernel
def _project(word_vector: Array, context_vector: Array, matrix: Array, projection: Array) -> None:
    """Writes the product of an embedding and a place's weights into `projection`."""
    parts = len(projection) // LANES
    for part in range(parts):
        total = simd.zeros()
        for at in range(len(matrix)):
            factors = simd.load(matrix, at * parts + part)
            total = simd.add_scaled(total, word_vector[at] + context_vector[at], factors)
        simd.store(projection, part, total)


@inline
def _projection_key(token: Any, place: Any, inputs: Inputs) -> Any:
    """Returns the key of a token's projection for a place, whose low bits are its row."""
    word, context = inputs.word_of[_U(token)], inputs.context_of[_U(token)]
    return inputs.context_hashes[context] + word * WORD_WINDOW + place


@inline
def _prefetch_projection(token: Any, place: Any, inputs: Inputs, work: Workspace) -> None:
    """Starts to fetch the projection of a token, or of the nearest one that exists."""
    token = min(max(token, 0), len(inputs.word_of) - 1)
    kept, size = work.projections.shape
    slot = _projection_key(token, place, inputs) & (kept - 1)
    simd.prefetch(work.projection_keys, slot)
    for at in range(0, LANES, simd.LINE_FLOATS):
        simd.prefetch(work.projections, slot * size + at)


@inline
def _projection(token: Any, place: Any, inputs: Inputs, weights: Weights, work: Workspace) -> Any:
    """Returns the row of `projections` for a token at a place, which is computed if it is new."""
    key = _projection_key(token, place, inputs)
    slot = _U(key & (len(work.projections) - 1))
    if work.projection_keys[slot] != key:
        work.projection_keys[slot] = key
        word, known = inputs.word_of[token], inputs.known_vectors
        word_vector = known[word] if word < len(known) else inputs.other_vectors[word - len(known)]
        context_vector = inputs.context_vectors[inputs.context_of[token]]
        matrix = weights.first[place * len(word_vector) : (place + 1) * len(word_vector)]
        _project(word_vector, context_vector, matrix, work.projections[slot])
    return np.int64(slot)


@bare_kernel
def _first_layer(rows: int, inputs: Inputs, weights: Weights, work: Workspace) -> None:
    """Fills `first` and `active` from row 1 up to `rows`."""
    first, positions, parts = work.first, work.positions, len(weights.first_bias) // LANES
    for row in range(1, rows):
        for part in range(parts):
            simd.store(first, row * parts + part, simd.load(weights.first_bias, part))
    for place in range(WORD_WINDOW):
        for row in range(1, rows):
            neighbour = positions[row, 0] + place - WORD_RADIUS
            later = positions[min(row + _PREFETCH_ROWS, rows - 1), 0] + place - WORD_RADIUS
            _prefetch_projection(later, place, inputs, work)
            if positions[row, 1] <= neighbour < positions[row, 2]:
                slot = _projection(neighbour, place, inputs, weights, work)
                for part in range(parts):
                    at = row * parts + part
                    projection = simd.load(work.projections, slot * parts + part)
                    simd.store(first, at, simd.add(simd.load(first, at), projection))
    for row in range(1, rows):
        for part in range(parts):
            output = simd.relu(simd.load(first, row * parts + part))
            simd.store(first, row * parts + part, output)
            work.active[row, 2 * part], work.active[row, 2 * part + 1] = simd.positive_lanes(output)


@bare_kernel
def _second_layer(count: int, weights: Weights, work: Workspace) -> None:
    """Fills `count` rows of `second` with the layer's output, to which its input is added."""
    first, second, size = work.first, work.second, len(weights.second_bias)
    parts = size // LANES
    for part in range(parts):
        for number in range(count):
            simd.store(second, number * parts + part, simd.load(weights.second_bias, part))
        for first_input in range(0, len(weights.second), HALF):
            place, first_unit = divmod(first_input, size)
            for number in range(count):
                row = _U(work.windows[number, place])
                total = simd.load(second, number * parts + part)
                active = work.active[row, _U(first_unit // HALF)]
                while active:
                    unit = simd.lowest_bit(active)
                    active &= active - 1
                    factors = simd.load(weights.second, (first_input + unit) * parts + part)
                    total = simd.add_scaled(total, first[row, _U(first_unit + unit)], factors)
                simd.store(second, number * parts + part, total)
        for number in range(count):
            residual = simd.load(first, work.windows[number, LAYER_RADIUS] * parts + part)
            output = simd.relu(simd.load(second, number * parts + part))
            simd.store(second, number * parts + part, simd.add(residual, output))


@bare_kernel
def _output_layer(block: Array, choices: Choices, weights: Weights, work: Workspace) -> None:
    """Writes the logits and the best label of each token of the block."""
    labels, logits, parts = choices.labels, choices.logits, len(weights.first_bias) // LANES
    for number, token in enumerate(block):
        first, last = _U(choices.first[token]), _U(choices.last[token])
        shift = _U(choices.logit_starts[token]) - first
        best = first
        for part in range(parts):
            hidden = simd.load(work.second, number * parts + part)
            top = np.float32(-np.inf)  # only the last part gives whole sums
            for at in range(first, last):
                label = labels[at]
                earlier = logits[at + shift] if part else weights.output_bias[_U(label)]
                factors = simd.load(weights.output, label * parts + part)
                logit = logits[at + shift] = earlier + simd.dot(hidden, factors)
                best = _U(at) if logit > top else best
                top = logit if logit > top else top
        choices.best[token] = labels[best]


@bare_kernel
def score_tokens(
    tokens: Array, choices: Choices, inputs: Inputs, weights: Weights, work: Workspace
) -> None:
    """Runs the network, with padded weights, on the ascending `tokens`."""
    sentence = 0
    for done in range(0, len(tokens), _TOKENS_AT_ONCE):
        block = tokens[done : done + _TOKENS_AT_ONCE]
        sentence, rows = _list_positions(block, sentence, inputs.sentence_starts, work)
        _first_layer(rows, inputs, weights, work)
        _second_layer(len(block), weights, work)
        _output_layer(block, choices, weights, work)
