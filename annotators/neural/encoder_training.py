"""Training the encoder in PyTorch, under one head or several. `encoder` runs what it saves."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array, starts_of
from ...pipeline.data.column import Column
from ...pipeline.model import Part
from ..learning.words import Sequences, tagger_form
from .encoder import segment_starts
from .features import SPELLING_SLOTS, WORD_SLOT, FeatureVocabulary, input_columns
from .fitting import DEVICE, fit, save_weights, tensor, torch
from .word_vectors import WordVectors, pack_vectors

_FEATURE_DROPOUT = 0.1
_TAG_DROPOUT = 0.15
"""The share of tokens that lose all their tags, since a tagger errs more on new text."""
_WORD_DROPOUT = 2.0
"""A word that occurs this many times is hidden half of the time, to stand in for unseen words."""
_TRANSFORMER_DROPOUT = 0.12
_TOKENS_TO_SEE = 1_500_000
_MIN_EPOCHS, _MAX_EPOCHS = 10, 60
_TRANSFORMER_SHARE = 0.5
"""The share of the progress bar that running a transformer over the corpus takes."""
Tick = Callable[[float], None]


class TrainingTokens:
    """The tokens of all training documents end to end, cut into segments."""

    def __init__(self, documents: Sequence[Document], with_features: bool = True) -> None:
        self.documents = documents
        self.vocabulary = FeatureVocabulary.learn(documents if with_features else [])
        self.feature_ids = np.vstack([self.vocabulary.ids(input_columns(d)) for d in documents])
        self.words = Column.of_text([word for d in documents for word in d.words.texts()])
        lengths = [np.diff(segment_starts(d.sentence_starts())) for d in documents]
        self.starts = starts_of(np.concatenate(lengths))
        """The first token of each segment, then the number of tokens."""


class PaddedBatch(NamedTuple):
    """Segments as the rows of a matrix, padded on the right."""

    tokens: Array
    """The index of each token among the `TrainingTokens`."""
    is_token: Array
    """False for the padding."""

    @staticmethod
    def of(starts: Array, segments: Array) -> "PaddedBatch":
        """Returns the batch of these segments, given the start of every segment."""
        lengths = starts[segments + 1] - starts[segments]
        positions = np.arange(lengths.max())
        is_token = positions < lengths[:, None]
        return PaddedBatch(np.where(is_token, starts[segments, None] + positions, 0), is_token)


class TrainableHead(Protocol):
    """Layers on top of the encoder, with the gold labels that they learn from."""

    network: Any
    is_labelled: Array
    """A mask of the training tokens that have a gold label."""

    def loss(self, vectors: Any, batch: PaddedBatch) -> Any:
        """Returns the summed loss of a batch, given its tokens' vectors."""

    def save(self) -> Part:
        """Returns the head as a model part."""


class PretrainedInput(Protocol):
    """Frozen word vectors, which the encoder projects and adds to its own."""

    width: int

    def vectors(self, tokens: Array, random: np.random.Generator) -> Array:
        """Returns the float32 vectors of a matrix of training tokens, with dropout."""

    def add_to(self, parts: dict[str, Part], projection: Array) -> None:
        """Stores in the model's parts what the encoder needs to compute them for new text."""


class _TableInput:
    """The vectors in a table of words. The model keeps only their projections."""

    def __init__(self, word_vectors: WordVectors, corpus: TrainingTokens) -> None:
        self._word_vectors, self.width = word_vectors, word_vectors.table.shape[1]
        self._rows = word_vectors.word_index.rows_of(corpus.words)

    def vectors(self, tokens: Array, random: np.random.Generator) -> Array:
        is_kept = random.random(tokens.shape) >= _FEATURE_DROPOUT
        return np.asarray(self._word_vectors.table[self._rows[tokens] * is_kept], np.float32)

    def add_to(self, parts: dict[str, Part], projection: Array) -> None:
        projected = self._word_vectors._replace(table=self._word_vectors.table @ projection.T)
        parts["encoder"] |= projected.save()
        del parts["encoder"]["weights.projection.weight"]


class TransformerInput:
    """A transformer's vectors of the training tokens, standardized. The model keeps it whole."""

    def __init__(self, transformer_part: Part, vectors: Array) -> None:
        self._part, self._vectors, self.width = transformer_part, vectors, vectors.shape[1]
        sample = vectors[:: max(len(vectors) // 50_000, 1)].astype(np.float32)
        self._mean, self._deviation = sample.mean(axis=0), sample.std(axis=0) + np.float32(1e-3)

    @staticmethod
    def of(corpus: TrainingTokens, settings: Any, tick: Tick) -> "TransformerInput":
        """Runs the transformer that the settings name over the corpus, once."""
        from .transformer import PretrainedTransformer

        sequences = Sequences(corpus.words, corpus.starts)
        transformer, _ = PretrainedTransformer.from_name(settings.encoder, settings.layers)
        part = transformer.save(sequences if settings.int8 else None)
        transformer = PretrainedTransformer.load(part)  # to learn from what it will give later
        return TransformerInput(part, transformer.word_vectors(sequences, tick))

    def vectors(self, tokens: Array, random: np.random.Generator) -> Array:
        # One mask serves a whole segment, which is cheaper and regularizes more.
        is_kept = random.random((len(tokens), 1, self.width), np.float32) >= _TRANSFORMER_DROPOUT
        scales = is_kept / (self._deviation * np.float32(1 - _TRANSFORMER_DROPOUT))
        vectors: Array = torch.from_numpy(self._vectors[tokens]).float().numpy()
        vectors -= self._mean
        vectors *= scales
        return vectors

    def add_to(self, parts: dict[str, Part], projection: Array) -> None:
        parts["encoder"] |= {"input_mean": self._mean, "input_deviation": self._deviation}
        parts["transformer"] = self._part | {"supporting": True}


class TrainableEncoder:
    """The encoder's PyTorch modules, with the inputs of the training tokens."""

    def __init__(
        self,
        corpus: TrainingTokens,
        hidden: int,
        dropout: float,
        pretrained: PretrainedInput | None = None,
    ) -> None:
        self._corpus, self._hidden, self._pretrained = corpus, hidden, pretrained
        self._word_counts = np.bincount(corpus.feature_ids[:, WORD_SLOT])
        self._dropout, self._random = dropout, np.random.default_rng(0)
        self.width, nn = 3 * hidden, torch.nn
        vectors = nn.EmbeddingBag(len(corpus.vocabulary.names) + 1, hidden, mode="sum")
        nn.init.normal_(vectors.weight, std=0.05)
        input_widths = (hidden, 2 * hidden)
        layers = {
            side: nn.ModuleList(nn.LSTM(width, hidden, batch_first=True) for width in input_widths)
            for side in ("ahead", "back")
        }
        if pretrained:
            layers["projection"] = nn.Linear(pretrained.width, hidden, bias=False)
        self.network = nn.ModuleDict({"vectors": vectors} | layers)

    def encode(self, batch: PaddedBatch) -> Any:
        """Returns the vector of each token of the batch."""
        tokens = batch.tokens
        inputs = activations = self._with_dropout(self._embed(tokens).tanh())
        # Reversing each segment in place is several times faster than PyTorch's packed sequences.
        positions = np.arange(tokens.shape[1])
        mirrored = (batch.is_token.sum(axis=1, keepdims=True) - 1 - positions) % len(positions)
        reversal = tensor((mirrored + np.arange(len(tokens))[:, None] * len(positions)).ravel())

        def reverse(values: Any) -> Any:
            return values.flatten(0, 1).index_select(0, reversal).view_as(values)

        for ahead, back in zip(self.network["ahead"], self.network["back"]):
            states = [ahead(activations)[0], reverse(back(reverse(activations))[0])]
            activations = self._with_dropout(torch.cat(states, 2))
        return torch.cat([activations, inputs], 2)

    def _embed(self, tokens: Array) -> Any:
        """Returns the sum of each token's feature vectors and its projected word vector."""
        ids = self._with_features_dropped(self._corpus.feature_ids[tokens.ravel()])
        counts = np.count_nonzero(ids, axis=1)
        sums = self.network["vectors"](
            tensor(ids[ids > 0]).long(), tensor(counts.cumsum() - counts)
        ).view(*tokens.shape, -1)
        if self._pretrained is None:
            return sums
        frozen = tensor(self._pretrained.vectors(tokens, self._random))
        # Scaled down, so that one step of the many weights does not saturate the tanh.
        return sums + self.network["projection"](frozen) * self._projection_scale

    @property
    def _projection_scale(self) -> float:
        return float(4 / np.sqrt(self.network["projection"].in_features))

    def _with_dropout(self, activations: Any) -> Any:
        """Applies dropout while training. NumPy draws the mask faster than PyTorch does."""
        if not self.network.training:
            return activations
        is_kept = self._random.random(activations.shape, np.float32) >= self._dropout
        return activations * torch.as_tensor(is_kept / np.float32(1 - self._dropout), device=DEVICE)

    def _with_features_dropped(self, ids: Array) -> Array:
        """Returns the ids with some set to 0 while training: rare words, tags, and any others."""
        if not self.network.training:
            return ids
        random, counts = self._random.random, self._word_counts[ids[:, WORD_SLOT]]
        is_kept = random(ids.shape) >= _FEATURE_DROPOUT
        is_kept[:, WORD_SLOT] &= random(len(ids)) >= _WORD_DROPOUT / (_WORD_DROPOUT + counts)
        is_kept[:, SPELLING_SLOTS:] &= random((len(ids), 1)) >= _TAG_DROPOUT
        return np.where(is_kept, ids, 0)

    def save(self) -> dict[str, Part]:
        """Returns the model parts that `Encoder` loads."""
        part = save_weights(self.network)
        part |= pack_vectors("vectors", part.pop("weights.vectors.weight").astype(np.float32))
        part |= {
            "supporting": True,
            "features": self._corpus.vocabulary.names,
            "hidden": self._hidden,
            "words": sorted(set(map(tagger_form, self._corpus.words.distinct()))),
        }
        parts = {"encoder": part}
        if self._pretrained:
            projection = part["weights.projection.weight"].astype(np.float32)
            part["weights.projection.weight"] = projection = projection * self._projection_scale
            self._pretrained.add_to(parts, projection)
        return parts


def train_encoder(
    corpus: TrainingTokens,
    head_types: dict[str, Callable[[int], TrainableHead]],
    settings: Any,
    tick: Tick,
    word_vectors: WordVectors | None = None,
) -> dict[str, Part]:
    """Trains an encoder and its heads together, and returns them as model parts.

    `head_types` has, by the name of its part, a function that makes a head for vectors of a given
    width. Segments for which no head has a gold label are left out.
    """
    torch.manual_seed(0)
    pretrained: PretrainedInput | None = _TableInput(word_vectors, corpus) if word_vectors else None
    start = _TRANSFORMER_SHARE if settings.encoder else 0
    if settings.encoder:
        pretrained = TransformerInput.of(corpus, settings, lambda share: tick(share * start))
    encoder = TrainableEncoder(corpus, settings.hidden, settings.dropout, pretrained)
    heads = {name: make_head(encoder.width) for name, make_head in head_types.items()}
    is_labelled = np.logical_or.reduce([head.is_labelled for head in heads.values()])
    segments = np.flatnonzero(np.logical_or.reduceat(is_labelled, corpus.starts[:-1]))
    lengths = np.diff(corpus.starts)[segments]
    if settings.epochs is None:
        epochs = min(max(_TOKENS_TO_SEE // int(lengths.sum()), _MIN_EPOCHS), _MAX_EPOCHS)
        settings = settings.model_copy(update={"epochs": epochs})

    def loss_of(numbers: list[int]) -> Any:
        batch = PaddedBatch.of(corpus.starts, segments[numbers])
        vectors = encoder.encode(batch)
        return sum(head.loss(vectors, batch) for head in heads.values())

    modules = [encoder.network, *(head.network for head in heads.values())]
    network = torch.nn.ModuleList(modules).to(DEVICE)
    fit(network, loss_of, lengths, settings, lambda share: tick(start + share * (1 - start)))
    return encoder.save() | {name: head.save() for name, head in heads.items()}
