"""The network of `learning/network.py` as a tagger."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ....pipeline.arrays.kernels import Array, starts_of
from ....pipeline.model import Part
from ...learning.chain import Chain
from ...learning.decoder import Lattice
from ...learning.examples import Examples, Label
from ...learning.network import Network
from ...learning.network_training import NetworkSettings, train_network
from ...learning.spelling import LexiconFeatures
from ...learning.words import Sequences
from ..tagger import Allowed, Tagger, Training, candidate_labels


@dataclass(eq=False)
class Window(Tagger):
    """A small neural network over seven words. It needs no extra, and is best with distillation."""

    Settings = NetworkSettings

    labels: list[Label]
    words: list[str]
    network: Network
    uses_context: bool

    @classmethod
    def train(cls, corpus: Examples, training: Training) -> Self:
        network = train_network(corpus, training.settings, training.hints, training.tick)
        return cls(corpus.labels, corpus.words, network, corpus.sequences.context is not None)

    def save(self) -> Part:
        return self.network.save() | {"uses_context": self.uses_context}

    @classmethod
    def load(cls, part: Part, labels: list[Label]) -> Self:
        network = Network.load(part, LexiconFeatures.load(part))
        if len(network.weights.output) != len(labels):
            raise ValueError("the network is for another tagset")
        return cls(labels, part["words"], network, part["uses_context"])

    def use_cache(self, key: str | None) -> None:
        self.network.use_cache(key, self.words)

    @cached_property
    def _has_spans(self) -> bool:
        return any(label[0].startswith("I-") for label in self.labels)

    @cached_property
    def chain(self) -> Chain:
        """Returns uniform transitions, except that an `I-` label must continue a span
        of its type.
        """
        names = ["", *(label[0] for label in self.labels)]
        transitions = np.ones((len(names), len(names)), np.float32)
        for target, name in enumerate(names):
            if name.startswith("I-"):
                transitions[[before[2:] != name[2:] for before in names], target] = 1e-6
        return Chain(transitions)

    def tag(self, sequences: Sequences, allowed: Allowed | None = None) -> Array:
        """Returns each token's best label, which depends on its neighbours' only in spans."""
        if self._has_spans:
            return super().tag(sequences, allowed)
        return self.network.best_labels(sequences, *self._allowed_labels(len(sequences), allowed))

    def lattice(self, sequences: Sequences, allowed: Allowed | None) -> Lattice:
        """Scores each token's allowed labels with the network, and returns those within
        the beam.
        """
        first, last, shared_labels = self._allowed_labels(len(sequences), allowed)
        starts, has_choice = starts_of(last - first), np.flatnonzero(last - first > 1)
        labels = candidate_labels(starts, first, shared_labels + 1, self.label_of)
        scores = self.network.scores(sequences, has_choice, starts, labels)
        scores -= np.repeat(np.maximum.reduceat(scores, starts[:-1]), np.diff(starts))
        in_beam = np.flatnonzero(scores > -np.log(self.beam))
        edges = np.searchsorted(in_beam, starts) + 1
        states = np.append(0, labels[in_beam] + 1).astype(np.int32)
        emissions = np.append(1, np.exp(scores[in_beam])).astype(np.float32)
        return Lattice(edges[:-1], edges[1:], states, emissions, np.zeros_like(states))

    def _allowed_labels(self, size: int, allowed: Allowed | None) -> tuple[Array, Array, Array]:
        """Returns where each token's allowed labels start and end, and the labels of all masks."""
        free = np.ones((1, len(self.labels)), np.bool_)
        which, masks = allowed or (np.full(size, -1), free[:0])
        mask, label = np.nonzero(np.vstack([masks, free]))
        edges = starts_of(np.bincount(mask))
        return edges[:-1][which], edges[1:][which], label.astype(np.int32)
