"""An LSTM over words and their characters."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from pydantic import Field

from ....pipeline.arrays.kernels import Array
from ....pipeline.config.settings import StrictSettings
from ....pipeline.model import Part
from ...learning.examples import Examples, Label
from ...learning.words import Sequences
from ...neural.fitting import (
    DEVICE,
    cross_entropy,
    fit,
    load_weights,
    padded,
    predict,
    save_weights,
    tensor,
    torch,
)
from ..tagger import ScoringTagger, Training

_WORD, _CHARACTER, _SPELLING, _CONTEXT = 96, 32, 64, 24
_EDGE_CHARACTERS = 10
"""Of a longer word, the network reads so many characters at each end."""


def _numbering(values: Any) -> dict[Any, int]:
    """Returns a number for each distinct value, starting from 1, since 0 stands for unknown."""
    return {value: number for number, value in enumerate(dict.fromkeys(values), 1)}


def _run_packed(lstm: Any, inputs: Any, lengths: list[int]) -> Any:
    """Runs an LSTM over padded sequences of these lengths, and returns its output and state."""
    rnn = torch.nn.utils.rnn
    return lstm(rnn.pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False))


class Lstm(ScoringTagger):
    """An LSTM over words and characters, in one direction or both. Needs the extra `neural`."""

    class Settings(StrictSettings):
        bidirectional: bool = Field(default=True, description="False reads left to right only.")
        hidden: int = Field(default=160, ge=1, description="The size of each direction's state.")
        epochs: int = Field(default=12, ge=1, description="Passes over the corpus.")
        rate: float = Field(default=0.006, gt=0, description="The highest learning rate.")
        batch: int = Field(default=600, ge=1, description="Tokens in a batch.")

    def __init__(self, labels: list[Label], words: list[str], contexts: list[str], shape: Part):
        self.labels, self.words, self.contexts, self.shape = labels, words, contexts, shape
        self.uses_context = bool(contexts)
        self._words, self._characters = (
            _numbering(map(str.lower, words)),
            _numbering("".join(words)),
        )
        self._contexts = _numbering(contexts)
        nn, hidden, both = torch.nn, shape["hidden"], shape["bidirectional"]
        layers = {
            "words": nn.Embedding(len(self._words) + 1, _WORD),
            "characters": nn.Embedding(len(self._characters) + 1, _CHARACTER),
            "contexts": nn.Embedding(len(contexts) + 1, _CONTEXT),
            "spelling": nn.LSTM(_CHARACTER, _SPELLING, bidirectional=True),
            "sentence": nn.LSTM(_WORD + 2 * _SPELLING + _CONTEXT, hidden, bidirectional=both),
            "dropout": nn.Dropout(0.3),
            "output": nn.Linear(hidden * (1 + both), len(labels)),
        }
        nn.init.normal_(layers["words"].weight, std=0.1)
        self.network = nn.ModuleDict(layers).to(DEVICE)

    @classmethod
    def train(cls, corpus: Examples, training: Training) -> Self:
        torch.manual_seed(0)
        sequences, settings = corpus.sequences, training.settings
        contexts = sequences.context.strings.values if sequences.context else []
        shape = {"hidden": settings.hidden, "bidirectional": settings.bidirectional}
        tagger = cls(corpus.labels, corpus.words, contexts, shape)
        forward = tagger._make_forward(sequences, corpus.gold)
        lengths = np.diff(sequences.starts)
        fit(
            tagger.network,
            lambda batch: cross_entropy(*forward(batch)),
            lengths,
            settings,
            training.tick,
        )
        return tagger

    def save(self) -> Part:
        return save_weights(self.network) | {"contexts": self.contexts, "shape": self.shape}

    @classmethod
    def load(cls, part: Part, labels: list[Label]) -> Self:
        tagger = cls(labels, part["words"], part["contexts"], part["shape"])
        load_weights(tagger.network, part)
        return tagger

    def scores(self, sequences: Sequences) -> Array:
        forward = self._make_forward(sequences, np.arange(len(sequences)))
        return predict(forward, np.diff(sequences.starts), (len(sequences), len(self.labels)))

    def _make_forward(
        self, sequences: Sequences, targets: Array
    ) -> Callable[[list[int]], tuple[Any, Array]]:
        """Returns the function that runs the network on a batch of sentence numbers.

        That function returns the label scores of the batch's tokens, and their entries in
        `targets`.
        """
        strings, sentences, net = sequences.strings(), sequences.sentences(), self.network
        words = np.array([self._words.get(word.lower(), 0) for word in strings], np.int64)
        tags = sequences.context.texts() if sequences.context else [None] * len(strings)
        contexts = np.array([self._contexts.get(tag, 0) for tag in tags], np.int64)
        frequency = np.bincount(words)

        def forward(batch: list[int]) -> tuple[Any, Array]:
            spans = [range(len(strings))[sentences[number]] for number in batch]
            tokens, lengths = np.concatenate(spans), list(map(len, spans))
            distinct = _numbering(strings[token] for token in tokens)
            ends = [
                w
                if len(w) <= 2 * _EDGE_CHARACTERS
                else w[:_EDGE_CHARACTERS] + w[-_EDGE_CHARACTERS:]
                for w in distinct
            ]
            spelled = [[self._characters.get(c, 0) for c in word] or [0] for word in ends]
            letters = net["characters"](padded(spelled))
            last = _run_packed(net["spelling"], letters, list(map(len, spelled)))[1][0]
            spelling = torch.cat([*last], 1)[tensor([distinct[strings[t]] - 1 for t in tokens])]
            word_ids = tensor(words[tokens])
            if net.training:  # rare words stand in for unseen ones
                word_ids = word_ids * (
                    torch.rand(len(word_ids), device=DEVICE) * (tensor(frequency)[word_ids] + 0.5)
                    > 0.5
                )
            parts = [net["words"](word_ids), spelling, net["contexts"](tensor(contexts[tokens]))]
            inputs = net["dropout"](torch.cat(parts, 1)).split(lengths)
            rnn = torch.nn.utils.rnn
            states = _run_packed(
                net["sentence"], rnn.pad_sequence(inputs, batch_first=True), lengths
            )[0]
            return net["output"](net["dropout"](torch.cat(rnn.unpack_sequence(states)))), targets[
                tokens
            ]

        return forward
