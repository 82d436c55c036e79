"""A tagger on a Hugging Face encoder, fine-tuned here or pretrained. The model file holds it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from pydantic import Field

from ....pipeline import CaslineError
from ....pipeline.arrays.kernels import Array
from ....pipeline.config.settings import StrictSettings
from ....pipeline.formats.tokens import UNIVERSAL_TAGS
from ....pipeline.model import Part
from ...learning.examples import Examples, Label, label_parts
from ...learning.words import Sequences
from ...neural.fitting import cross_entropy, fit, predict, tensor, torch
from ...neural.transformer import PretrainedTransformer
from ..tagger import ScoringTagger, Training


@contextmanager
def _shared_label_parts(classifier: Any, labels: list[Label]) -> Iterator[None]:
    """Adds trainable weights for the parts of labels to the classifier, and folds them in on exit.

    Labels share parts such as `Case=Dat`, so a rare label learns from the others.
    """
    has = tensor(label_parts(labels))

    class Summed(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.parts = torch.nn.Parameter(has.new_zeros(has.shape[1], classifier.in_features))

        def forward(self, weight: Any) -> Any:
            return weight + (has @ self.parts).to(weight.dtype)

    torch.nn.utils.parametrize.register_parametrization(classifier, "weight", Summed())
    yield
    torch.nn.utils.parametrize.remove_parametrizations(classifier, "weight")


class Transformer(ScoringTagger):
    """A Hugging Face encoder to fine-tune, or a ready classifier. Needs the extra `neural`."""

    class Settings(StrictSettings):
        encoder: str = Field(
            default="distilbert/distilbert-base-uncased", description="A name or a folder."
        )
        epochs: int = Field(default=3, ge=1, description="Passes over the corpus.")
        rate: float = Field(default=1e-4, gt=0, description="The highest learning rate.")
        batch: int = Field(default=800, ge=1, description="Word pieces in a batch.")
        bfloat16: bool = Field(default=False, description="Faster where the hardware has it.")
        freeze_pieces: bool = Field(
            default=False, description="Keeps the word pieces' vectors, which is faster on a CPU."
        )
        layers: int | None = Field(
            default=None, ge=1, description="Keeps only so many of the encoder's first layers."
        )
        int8: bool = Field(
            default=False, description="Tags with 8-bit weights, which is faster on a CPU."
        )

    _int8_sample: Sequences | None = None

    def __init__(
        self, labels: list[Label], words: list[str], transformer: PretrainedTransformer
    ) -> None:
        self.labels, self.words, self._transformer = labels, words, transformer

    @classmethod
    def train(cls, corpus: Examples, training: Training) -> Self:
        torch.manual_seed(0)
        settings = training.settings
        transformer, _ = PretrainedTransformer.from_name(
            settings.encoder,
            settings.layers,
            num_labels=len(corpus.labels),
            ignore_mismatched_sizes=True,
        )
        network, tagger = transformer.network, cls(corpus.labels, corpus.words, transformer)
        network.get_input_embeddings().requires_grad_(not settings.freeze_pieces)
        forward, lengths = tagger._make_forward(corpus.sequences, corpus.gold)
        with _shared_label_parts(network.classifier, corpus.labels):
            fit(
                network,
                lambda batch: cross_entropy(*forward(batch)),
                lengths,
                settings,
                training.tick,
            )
        tagger._int8_sample = corpus.sequences if settings.int8 else None
        return tagger

    @classmethod
    def ready(cls, settings: Any) -> Self:
        """Returns a tagger for an already fine-tuned token classifier, without training."""
        transformer, is_classifier = PretrainedTransformer.from_name(settings.encoder)
        if not is_classifier:
            raise CaslineError(f"'{settings.encoder}' is no token classifier yet. Name a corpus.")
        config = transformer.network.config
        names = [config.id2label[number] for number in range(config.num_labels)]
        labels = [(n,) if "O" in names else (n, n if n in UNIVERSAL_TAGS else "") for n in names]
        return cls(list(labels), [], transformer)

    def save(self) -> Part:
        return self._transformer.save(self._int8_sample)

    @classmethod
    def load(cls, part: Part, labels: list[Label]) -> Self:
        return cls(labels, part["words"], PretrainedTransformer.load(part))

    def scores(self, sequences: Sequences) -> Array:
        forward_and_lengths = self._make_forward(sequences, np.arange(len(sequences)))
        return predict(*forward_and_lengths, (len(sequences), len(self.labels)))

    def _make_forward(
        self, sequences: Sequences, targets: Array
    ) -> tuple[Callable[[list[int]], tuple[Any, Array]], Array]:
        """Returns the function that runs the encoder on a batch of windows, and the windows'
        lengths.

        That function returns the label scores of the batch's tokens, and their entries in
        `targets`.
        """
        windows = self._transformer.windows(sequences)

        def forward(numbers: list[int]) -> tuple[Any, Array]:
            batch = [windows[number] for number in numbers]
            scores = self._transformer.run(batch).logits
            first_pieces = np.concatenate(
                [window.edges[:-1] + row * scores.shape[1] for row, window in enumerate(batch)]
            )
            tokens = np.concatenate([window.tokens for window in batch])
            return scores.flatten(0, 1)[tensor(first_pieces)], targets[tokens]

        return forward, np.array([len(window.pieces) for window in windows])
