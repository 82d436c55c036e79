"""A tagger on a Hugging Face encoder, fine-tuned here or pretrained. The model file holds it."""

import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from ....pipeline import CaslineError
from ....pipeline.arrays.kernels import Array, starts_of
from ....pipeline.config.settings import StrictSettings
from ....pipeline.errors import require
from ....pipeline.formats.tokens import UNIVERSAL_TAGS
from ....pipeline.model import Part
from ...learning.examples import Examples, Label, label_parts
from ...learning.words import Sequences
from ...neural.fitting import (
    DEVICE,
    fit,
    load_weights,
    padded,
    predict,
    save_weights,
    tensor,
    torch,
)
from ..tagger import ScoringTagger, Training

transformers: Any = require("transformers", "neural")
tokenizers: Any = require("tokenizers", "neural")
_PIECES_PER_WORD = 12


class _Window(NamedTuple):
    """A stretch of a sentence's word pieces that fits the encoder."""

    pieces: list[int]
    tokens: range
    """The tokens that this window labels. The words at its edges are only context."""
    places: Array
    """The position of each of those tokens' first piece."""


def _load_pretrained(encoder: str, **options: Any) -> tuple[Any, Any, Any]:
    """Returns a Hugging Face token classifier, its tokenizer, and the report of missing weights."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options |= {"output_loading_info": True, "use_safetensors": True, "trust_remote_code": False}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            encoder, add_prefix_space=True, trust_remote_code=False
        )
        network, report = transformers.AutoModelForTokenClassification.from_pretrained(
            encoder, **options
        )
        return network.float(), tokenizer.backend_tokenizer, report
    except (OSError, ValueError, AttributeError) as error:
        raise CaslineError(
            f"cannot load the encoder '{encoder}': {str(error).splitlines()[0]} Name one with "
            "safetensors weights, on huggingface.co or in a folder, with --set encoder=NAME."
        ) from None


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

    int8 = False

    def __init__(self, labels: list[Label], words: list[str], network: Any, tokenizer: Any) -> None:
        self.labels, self.words = labels, words
        self.network, self.tokenizer = network.to(DEVICE).eval(), tokenizer
        tokenizer.no_truncation()
        tokenizer.no_padding()
        sample = tokenizer.encode(["a"], is_pretokenized=True)
        inner = [at for at, word in enumerate(sample.word_ids) if word is not None]
        self._opening, self._closing = sample.ids[: inner[0]], sample.ids[inner[-1] + 1 :]
        self._filler = [sample.ids[inner[0]]]
        self._room = min(getattr(network.config, "max_position_embeddings", 512), 512) - 6

    @classmethod
    def train(cls, corpus: Examples, training: Training) -> Self:
        torch.manual_seed(0)
        options = {"num_labels": len(corpus.labels), "ignore_mismatched_sizes": True}
        if training.settings.layers:
            options["num_hidden_layers"] = training.settings.layers
        network, tokenizer, _ = _load_pretrained(training.settings.encoder, **options)
        network.get_input_embeddings().requires_grad_(not training.settings.freeze_pieces)
        tagger = cls(corpus.labels, corpus.words, network, tokenizer)
        forward_and_lengths = tagger._make_forward(corpus.sequences, corpus.gold)
        with _shared_label_parts(network.classifier, corpus.labels):
            fit(network, *forward_and_lengths, training.settings, training.tick)
        tagger.int8 = training.settings.int8
        return tagger

    @classmethod
    def ready(cls, settings: Any) -> Self:
        """Returns a tagger for an already fine-tuned token classifier, without training."""
        network, tokenizer, report = _load_pretrained(settings.encoder)
        if report["missing_keys"]:
            raise CaslineError(f"'{settings.encoder}' is no token classifier yet. Name a corpus.")
        names = [network.config.id2label[number] for number in range(network.config.num_labels)]
        labels = [(n,) if "O" in names else (n, n if n in UNIVERSAL_TAGS else "") for n in names]
        return cls(list(labels), [], network, tokenizer)

    def save(self) -> Part:
        config = json.loads(self.network.config.to_json_string(use_diff=False))
        config.pop("_name_or_path", None)
        pieces = self.tokenizer.to_str()
        return save_weights(self.network) | {"config": config, "pieces": pieces, "int8": self.int8}

    @classmethod
    def load(cls, part: Part, labels: list[Label]) -> Self:
        # Only plain settings: others could make transformers fetch code.
        config = {
            k: v for k, v in part["config"].items() if "implementation" not in k and k != "auto_map"
        }
        network = transformers.AutoModelForTokenClassification.from_config(
            transformers.AutoConfig.for_model(**config), trust_remote_code=False
        ).float()
        load_weights(network, part)
        if part.get("int8") and str(DEVICE) == "cpu":
            with warnings.catch_warnings(action="ignore"):  # PyTorch plans to move this function
                torch.ao.quantization.quantize_dynamic(network, {torch.nn.Linear}, inplace=True)
        return cls(labels, part["words"], network, tokenizers.Tokenizer.from_str(part["pieces"]))

    def scores(self, sequences: Sequences) -> Array:
        forward_and_lengths = self._make_forward(sequences, np.arange(len(sequences)))
        return predict(*forward_and_lengths, (len(sequences), len(self.labels)))

    def _windows(self, sequences: Sequences) -> list[_Window]:
        """Splits the sentences into overlapping windows of word pieces that fit the encoder."""
        strings = sequences.strings()
        distinct = list(dict.fromkeys(strings))
        encoded = self.tokenizer.encode_batch(
            [[word[:100]] for word in distinct], is_pretokenized=True, add_special_tokens=False
        )
        most = min(_PIECES_PER_WORD, max(self._room // 4, 1))
        pieces = {
            word: encoding.ids[:most] or self._filler for word, encoding in zip(distinct, encoded)
        }
        edges, margin, windows = starts_of([len(pieces[w]) for w in strings]), self._room // 5, []

        def token_at(piece: int) -> int:
            """Returns the index of the token that contains this word piece."""
            return int(np.searchsorted(edges, piece, "right")) - 1

        for sentence in sequences.sentences():
            first = sentence.start
            while first < sentence.stop:
                start = max(int(np.searchsorted(edges, edges[first] - margin)), sentence.start)
                stop = min(token_at(edges[start] + self._room), sentence.stop)
                last = (
                    stop
                    if stop == sentence.stop
                    else max(token_at(edges[stop] - margin), first + 1)
                )
                inner = [piece for word in strings[start:stop] for piece in pieces[word]]
                places = edges[first:last] - edges[start] + len(self._opening)
                windows.append(
                    _Window(self._opening + inner + self._closing, range(first, last), places)
                )
                first = last
        return windows

    def _make_forward(
        self, sequences: Sequences, targets: Array
    ) -> tuple[Callable[[list[int]], tuple[Any, Array]], Array]:
        """Returns the function that runs the encoder on a batch of windows, and the windows'
        lengths.

        That function returns the label scores of the batch's tokens, and their entries in
        `targets`.
        """
        windows = self._windows(sequences)

        def forward(batch: list[int]) -> tuple[Any, Array]:
            chosen = [windows[number] for number in batch]
            pieces = padded([w.pieces for w in chosen], self.network.config.pad_token_id or 0)
            mask = padded([[1] * len(w.pieces) for w in chosen])
            scores = self.network(input_ids=pieces, attention_mask=mask).logits
            places = np.concatenate([w.places + n * pieces.shape[1] for n, w in enumerate(chosen)])
            return scores.flatten(0, 1)[tensor(places)], targets[
                np.concatenate([w.tokens for w in chosen])
            ]

        return forward, np.array([len(window.pieces) for window in windows])
