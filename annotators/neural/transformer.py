"""A pretrained Hugging Face transformer: loading, storing, 8-bit inference and word vectors."""

import json
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from ...pipeline import CaslineError
from ...pipeline.arrays.kernels import Array, starts_of
from ...pipeline.errors import require
from ...pipeline.model import Part
from ..learning.words import Sequences
from .fitting import DEVICE, batches_by_length, load_weights, padded, save_weights, torch

transformers: Any = require("transformers", "neural")
tokenizers: Any = require("tokenizers", "neural")
_PIECES_PER_WORD = 12
_AVERAGED_LAYERS = 3
_PIECES_AT_ONCE = 16_384 if DEVICE == "cuda" else 400
_CALIBRATION_SENTENCES = 48


class Window(NamedTuple):
    """A stretch of a sentence's word pieces that fits the transformer."""

    pieces: list[int]
    tokens: range
    """The tokens that this window is for. The words at its edges are only context."""
    edges: Array
    """The position of each of those tokens' first piece, and the end of the last token."""


class PretrainedTransformer:
    """A transformer with a token classification head, and its tokenizer."""

    def __init__(self, network: Any, tokenizer: Any) -> None:
        self.network, self._tokenizer = network.to(DEVICE).eval(), tokenizer
        tokenizer.no_truncation()
        tokenizer.no_padding()
        sample = tokenizer.encode(["a"], is_pretokenized=True)
        inner = [at for at, word in enumerate(sample.word_ids) if word is not None]
        self._opening, self._closing = sample.ids[: inner[0]], sample.ids[inner[-1] + 1 :]
        self._filler = [sample.ids[inner[0]]]
        self._room = min(getattr(network.config, "max_position_embeddings", 512), 512) - 6

    @classmethod
    def from_name(cls, name: str, layers: int | None = None, **options: Any) -> tuple[Self, bool]:
        """Returns the transformer of a hub name or a folder, and whether its head is trained.

        With `layers`, only so many of its first layers are kept.
        """
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        options |= {"output_loading_info": True, "use_safetensors": True}
        if layers:
            options["num_hidden_layers"] = layers
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, add_prefix_space=True, trust_remote_code=False
            )
            network, report = transformers.AutoModelForTokenClassification.from_pretrained(
                name, trust_remote_code=False, **options
            )
            return cls(network.float(), tokenizer.backend_tokenizer), not report["missing_keys"]
        except (OSError, ValueError, AttributeError) as error:
            raise CaslineError(
                f"cannot load the encoder '{name}': {str(error).splitlines()[0]} Name one with "
                "safetensors weights, on huggingface.co or in a folder, with --set encoder=NAME."
            ) from None

    def save(self, int8_sample: Sequences | None = None) -> Part:
        """Returns the transformer as a model part.

        With `int8_sample`, it is to run with 8-bit weights, calibrated on some of these sentences.
        """
        config = json.loads(self.network.config.to_json_string(use_diff=False))
        config.pop("_name_or_path", None)
        part = save_weights(self.network) | {"config": config, "pieces": self._tokenizer.to_str()}
        if int8_sample is None:
            return part
        return part | {"int8": True} | self._input_peaks(int8_sample)

    @classmethod
    def load(cls, part: Part) -> Self:
        """Returns the transformer that `save` stored."""
        # Only plain settings: others could make transformers fetch code.
        config = {
            k: v for k, v in part["config"].items() if "implementation" not in k and k != "auto_map"
        }
        network = transformers.AutoModelForTokenClassification.from_config(
            transformers.AutoConfig.for_model(**config), trust_remote_code=False
        ).float()
        load_weights(network, part)
        if part.get("int8") and str(DEVICE) == "cpu":
            for name, layer in _linear_layers(network).items():
                peaks = part.get(f"peaks.{name}", np.ones(layer.in_features))
                network.set_submodule(name, _Int8Linear(layer, peaks))
        return cls(network, tokenizers.Tokenizer.from_str(part["pieces"]))

    def windows(self, sequences: Sequences) -> list[Window]:
        """Splits the sentences into overlapping windows of word pieces."""
        strings = sequences.strings()
        distinct = list(dict.fromkeys(strings))
        encoded = self._tokenizer.encode_batch(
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
                stop = last = min(token_at(edges[start] + self._room), sentence.stop)
                if stop < sentence.stop:
                    last = max(token_at(edges[stop] - margin), first + 1)
                inner = [piece for word in strings[start:stop] for piece in pieces[word]]
                places = edges[first : last + 1] - edges[start] + len(self._opening)
                all_pieces = self._opening + inner + self._closing
                windows.append(Window(all_pieces, range(first, last), places))
                first = last
        return windows

    def run(self, windows: list[Window], **options: Any) -> Any:
        """Returns the network's output for a batch of windows, padded on the right."""
        pieces = [window.pieces for window in windows]
        return self.network(
            input_ids=padded(pieces, self.network.config.pad_token_id or 0),
            attention_mask=padded([[1] * len(row) for row in pieces]),
            **options,
        )

    def word_vectors(
        self, sequences: Sequences, tick: Callable[[float], None] = lambda _: None
    ) -> Array:
        """Returns each token's vector: the mean over its word pieces in the last few layers."""
        vectors = np.empty((len(sequences), self.network.config.hidden_size), np.float16)
        windows, tokens_done = self.windows(sequences), 0
        lengths = np.array([len(window.pieces) for window in windows])
        for numbers in batches_by_length(lengths, _PIECES_AT_ONCE):
            batch = [windows[number] for number in numbers]
            with torch.inference_mode():
                layers = self.run(batch, output_hidden_states=True).hidden_states
                states = torch.stack(layers[-_AVERAGED_LAYERS:]).mean(0).cpu().numpy()
            for (_, tokens, edges), piece_states in zip(batch, states):
                sums = np.add.reduceat(piece_states[: edges[-1]], edges[:-1])
                vectors[tokens.start : tokens.stop] = sums / np.diff(edges)[:, None]
                tokens_done += len(tokens)
            tick(tokens_done / len(sequences))
        return vectors

    def _input_peaks(self, sequences: Sequences) -> Part:
        """Returns the largest magnitude of each input of each linear layer, on a sample."""
        windows, peaks = self.windows(sequences), Part()

        def recorder(name: str) -> Callable[[Any, Any], None]:
            def record(_: Any, inputs: Any) -> None:
                largest = inputs[0].abs().flatten(0, -2).amax(0).cpu().numpy()
                peaks[name] = np.maximum(peaks.get(name, 0), largest)

            return record

        hooks = [
            layer.register_forward_pre_hook(recorder(f"peaks.{name}"))
            for name, layer in _linear_layers(self.network).items()
        ]
        with torch.inference_mode():
            for window in windows[:: max(len(windows) // _CALIBRATION_SENTENCES, 1)]:
                self.run([window])
        for hook in hooks:
            hook.remove()
        return peaks


def _linear_layers(network: Any) -> dict[str, Any]:
    """Returns the network's linear layers by their dotted names."""
    return {
        name: layer for name, layer in network.named_modules() if isinstance(layer, torch.nn.Linear)
    }


class _Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """A linear layer with 8-bit weights and inputs, after SmoothQuant (Xiao et al., 2023).

    A few inputs of a transformer's layers are a hundred times larger than the rest, and would
    leave those no precision. So part of each input's scale moves into the weights, and each word
    piece is scaled on its own.
    """

    _SMOOTHING, _LEAST_PEAK = 0.6, 0.05

    def __init__(self, layer: Any, input_peaks: Array) -> None:
        super().__init__()
        peaks = torch.tensor(input_peaks, dtype=torch.float32).clamp(min=self._LEAST_PEAK)
        self._scales = peaks**-self._SMOOTHING
        self._bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias.data
        layer.weight.data, layer.bias = layer.weight.data / self._scales, None
        if "onednn" in torch.backends.quantized.supported_engines:
            torch.backends.quantized.engine = "onednn"
        quantization = torch.ao.quantization
        with warnings.catch_warnings(action="ignore"):  # PyTorch plans to move this function
            self.product = quantization.quantize_dynamic(
                torch.nn.Sequential(layer),
                {torch.nn.Linear: quantization.per_channel_dynamic_qconfig},
            )

    def forward(self, inputs: Any) -> Any:
        inputs = inputs * self._scales
        peaks = torch.maximum(inputs.amax(-1, keepdim=True), -inputs.amin(-1, keepdim=True))
        return torch.addcmul(self._bias, self.product(inputs.div_(peaks.clamp(min=1e-9))), peaks)
