"""The encoder, which gives each token a vector in its context. It knows nothing of parsing.

A token's input is the sum of its features' vectors, and two BiLSTM layers follow.
`encoder_training` has the same network in PyTorch.
"""

import itertools

import numpy as np

from ...pipeline.arrays.kernels import Array, kernel, ranges, starts_of
from ...pipeline.model import Part
from .features import FeatureVocabulary
from .layers import LstmLayer, read_weights, tanh

DEPTH = 2
MAX_SEGMENT_TOKENS = 256
_TOKENS_AT_ONCE = 4096


def segment_starts(sentence_starts: Array, limit: int = MAX_SEGMENT_TOKENS) -> Array:
    """Returns the first token of each segment, then the number of tokens.

    A segment is what the network reads at once: a sentence, or an equal share of one that has
    over `limit` tokens.
    """
    lengths = np.diff(sentence_starts)
    counts = -(-lengths // limit)
    sentence, share = np.repeat(np.arange(len(counts)), counts), ranges(0 * counts, counts)
    firsts = sentence_starts[sentence] + share * lengths[sentence] // counts[sentence]
    return np.append(firsts, sentence_starts[-1])


def batches_of_runs(starts: Array, tokens: int) -> list[tuple[slice, Array]]:
    """Groups sentences or segments into batches of about `tokens` tokens.

    Returns each batch's slice of tokens, and its `starts` counted from the batch's first token.
    """
    marks = np.searchsorted(starts, np.arange(0, starts[-1], tokens))
    edges = sorted({*marks.tolist(), len(starts) - 1})
    return [
        (slice(starts[first], starts[last]), starts[first : last + 1] - starts[first])
        for first, last in itertools.pairwise(edges)
    ]


@kernel
def _sum_vectors(vectors: Array, feature_ids: Array) -> Array:
    """Returns, for each row of feature ids, the sum of their vectors."""
    sums = np.zeros((len(feature_ids), vectors.shape[1]), np.float32)
    for token in range(len(feature_ids)):
        total = sums[token]
        for feature in feature_ids[token]:
            if feature:
                vector = vectors[feature]
                for unit in range(len(total)):
                    total[unit] += vector[unit]
    return sums


def _time_steps(starts: Array) -> tuple[list[Array], list[Array]]:
    """Returns the tokens that the forward and the backward LSTM read at each time step.

    The segments must be sorted with the longest first.
    """
    firsts, lasts, lengths = starts[:-1], starts[1:] - 1, np.diff(starts)
    running = np.searchsorted(-lengths, -np.arange(lengths[0])).tolist()
    return (
        [firsts[:count] + step for step, count in enumerate(running)],
        [lasts[:count] - step for step, count in enumerate(running)],
    )


class Encoder:
    """The encoder in a model's part `encoder`."""

    def __init__(self, part: Part) -> None:
        self.vocabulary = FeatureVocabulary(part["features"])
        self._vectors = read_weights(part, "vectors.weight", len(part["features"]) + 1, -1)
        hidden = part["hidden"]
        self.width: int = 2 * hidden
        input_widths = [self._vectors.shape[1]] + [self.width] * (DEPTH - 1)
        self._layers = [
            [LstmLayer(part, f"{side}.{depth}", inputs, hidden) for side in ("ahead", "back")]
            for depth, inputs in enumerate(input_widths)
        ]

    def encode(self, feature_ids: Array, starts: Array) -> Array:
        """Returns a fixed-point vector for each token of the segments that begin at `starts`."""
        # Segments of like length end together, so each time step has enough rows for BLAS.
        order = np.argsort(-np.diff(starts), kind="stable")
        lengths = np.diff(starts)[order]
        tokens = ranges(starts[order], lengths)
        vectors = np.empty((len(tokens), self.width), np.float32)
        for rows, edges in batches_of_runs(starts_of(lengths), _TOKENS_AT_ONCE):
            vectors[tokens[rows]] = self._encode_batch(feature_ids[tokens[rows]], edges)
        return vectors

    def _encode_batch(self, feature_ids: Array, starts: Array) -> Array:
        """Returns the tokens' vectors for segments that are sorted with the longest first."""
        activations, steps = tanh(_sum_vectors(self._vectors, feature_ids)), _time_steps(starts)
        for directions in self._layers:
            states = np.empty((len(activations), self.width), np.float32)
            for side, lstm in enumerate(directions):
                lstm.run(activations, steps[side], states, side)
            activations = states
        return activations
