"""The entity recognizer on the encoder: a linear layer that scores BIO labels, and Viterbi."""

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array, single_threaded_blas, starts_of
from ...pipeline.model import Part
from ..learning.chain import Chain
from ..learning.decoder import Lattice, viterbi
from .encoder import Encoder
from .layers import Linear, log_softmax

_OUTSIDE = 0
"""The number of the label `O`."""
_LEAST_PROBABILITY = 1e-3
"""Labels below it are no candidates, so most tokens have only `O`."""
_OUTSIDE_WEIGHT, _START_WEIGHT, _CONTINUATION_WEIGHT = 2, 1, 3
"""The weights of a transition to `O`, to a `B-` and to an `I-` label, chosen on development data.

The model learned from text that is richer in names than most, and tends to cut long ones short.
"""


class EntityHead:
    """The head in a model part that has `bio_labels`."""

    def __init__(self, part: Part, encoder: Encoder) -> None:
        self.labels: list[str] = part["bio_labels"]
        self.encoder = encoder
        self._output = Linear(part, "output", encoder.width, len(self.labels))
        encoder.add_label_layer(self._output)
        states = ["O", *self.labels]  # the first is the sentence boundary
        weights = [[_transition_weight(previous, label) for label in states] for previous in states]
        self._chain = Chain(np.array(weights, np.float32))

    def tag(self, document: Document, is_taken: Array) -> tuple[Array, Array]:
        """Returns each token's label, as an index into `labels`, and its probability.

        The tokens in the mask `is_taken` belong to an entity already, and get `O`.
        """
        labels, confidences = np.empty(len(is_taken), np.int64), np.empty(len(is_taken))
        with single_threaded_blas():
            for batch in self.encoder.batches(document):
                scores = self.encoder.label_scores(self._output, batch)
                scores[is_taken[batch.rows], _OUTSIDE + 1 :] = -np.inf
                probabilities = np.exp(log_softmax(scores))
                chosen = viterbi(_lattice(probabilities), self._chain, batch.sentence_starts) - 1
                labels[batch.rows] = chosen
                confidences[batch.rows] = probabilities[np.arange(len(chosen)), chosen]
        return labels, confidences


def _transition_weight(previous: str, label: str) -> int:
    """Returns the weight of a label after another, which is 0 for an `I-` of another type."""
    if label[0] != "I":
        return _OUTSIDE_WEIGHT if label == "O" else _START_WEIGHT
    return _CONTINUATION_WEIGHT if label[2:] == previous[2:] else 0


def _lattice(probabilities: Array) -> Lattice:
    """Returns the lattice of the likely labels, given a row of probabilities for each token."""
    tokens, labels = np.nonzero(
        probabilities >= min(_LEAST_PROBABILITY, 0.5 / probabilities.shape[1])
    )
    edges = starts_of(np.bincount(tokens, minlength=len(probabilities))) + 1
    states = np.append(0, labels + 1).astype(np.int32)
    emissions = np.append(1, probabilities[tokens, labels]).astype(np.float32)
    return Lattice(edges[:-1], edges[1:], states, emissions, np.zeros_like(states))
