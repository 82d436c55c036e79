"""The encoder, which gives each token a vector in its context. It knows nothing of parsing.

A token's input is the sum of its features' vectors and its pretrained vector. Two BiLSTM layers
follow.
`encoder_training` has the same network in PyTorch.
"""

import itertools
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import xxhash

from ...pipeline import Context, Document, Model
from ...pipeline.arrays.index import hash_strings
from ...pipeline.arrays.kernels import Array, kernel, ranges
from ...pipeline.data.column import Column
from ...pipeline.model import Part
from ..learning.words import Sequences
from .features import FeatureVocabulary, input_columns
from .layers import BACKWARD, FORWARD, Linear, LstmLayer, read_weights, tanh
from .word_vectors import WordVectors, unpack_vectors

MAX_SEGMENT_TOKENS = 256
_TOKENS_IN_A_BATCH = 8192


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
def _add_vectors(sums: Array, vectors: Array, feature_ids: Array) -> None:
    """Adds the vectors of each row of feature ids to that row of `sums`."""
    for token in range(len(feature_ids)):
        total = sums[token]
        for feature in feature_ids[token]:
            if feature:
                vector = vectors[feature]
                for unit in range(len(total)):
                    total[unit] += vector[unit]


def _word_hashes(words: list[str]) -> tuple[Array]:
    return (hash_strings(words),)


class Batch(NamedTuple):
    """Consecutive sentences of a document, as the encoder reads them."""

    rows: slice
    """Which tokens of the document these are. The other fields count from the first of them."""
    sentence_starts: Array
    segment_starts: Array
    words: Column
    feature_ids: Array

    def checksum(self) -> bytes:
        """Returns a hash of all that the tokens' vectors depend on."""
        [hashes] = self.words.strings.arrays(_word_hashes, _word_hashes)
        inputs = (hashes[self.words.codes], self.feature_ids, self.segment_starts)
        return xxhash.xxh3_128_digest(b"".join(array.tobytes() for array in inputs))


class _KeptScores(threading.local):
    def __init__(self) -> None:
        self.by_batch: dict[tuple[Linear, bytes], Array] = {}


class Encoder:
    """The encoder in a model's part `encoder`.

    The steps of a pipeline share it, and it runs once for them all: while it encodes for the
    parser, it keeps the label scores that later steps will ask for, which are far smaller than the
    vectors.
    """

    def __init__(self, part: Part, transformer_part: Part | None = None) -> None:
        self.vocabulary = FeatureVocabulary(part["features"])
        self.known_words: list[str] = part["words"]
        self._vectors, hidden = unpack_vectors(part, "vectors"), part["hidden"]
        if self._vectors.shape != (len(part["features"]) + 1, hidden):
            raise ValueError("the features' vectors do not fit")
        self._pretrained_vectors = _pretrained_input(part, transformer_part)
        self.width: int = 3 * hidden
        """The size of a token's vector: the last layer's two states, and the first one's input."""
        self._layers = [
            [
                LstmLayer(part, f"{name}.{depth}", inputs, hidden, side)
                for name, side in (("ahead", FORWARD), ("back", BACKWARD))
            ]
            for depth, inputs in enumerate([hidden, 2 * hidden])
        ]
        self._label_layers: list[Linear] = []
        self._kept = _KeptScores()

    @staticmethod
    def of(model: Model, context: Context) -> "Encoder":
        """Returns the model's encoder, which is loaded once for all steps of a pipeline."""
        key = (Encoder, id(model))
        if key not in context.shared:
            transformer_part = model.parts.get("transformer")
            context.shared[key] = model.build(
                "encoder", lambda part: Encoder(part, transformer_part)
            )
        encoder: Encoder = context.shared[key]
        return encoder

    @property
    def requires(self) -> list[str]:
        """The layers and token features that a document must have."""
        return ["token", "sentence", *(["pos"] if self.vocabulary.has_tags else [])]

    def batches(self, document: Document) -> Iterator[Batch]:
        """Yields all sentences of the document, some thousands of tokens at a time."""
        columns = input_columns(document)
        for rows, sentences in batches_of_runs(document.sentence_starts(), _TOKENS_IN_A_BATCH):
            words, feature_ids = columns["word"].take(rows), self.vocabulary.ids(columns, rows)
            yield Batch(rows, sentences, segment_starts(sentences), words, feature_ids)

    def encode_document(self, document: Document) -> Iterator[tuple[Batch, Array]]:
        """Yields each batch with its tokens' vectors, and keeps the scores for `label_scores`."""
        kept = self._kept.by_batch = {}
        for batch in self.batches(document):
            vectors = self.encode(batch)
            for layer in self._label_layers:
                kept[layer, batch.checksum()] = layer(vectors)
            yield batch, vectors

    def add_label_layer(self, layer: Linear) -> None:
        """Announces an output layer whose scores a later step will ask `label_scores` for."""
        self._label_layers.append(layer)

    def label_scores(self, layer: Linear, batch: Batch) -> Array:
        """Returns the layer's output for each token. It encodes only if no earlier step did."""
        kept = self._kept.by_batch
        scores = kept.pop((layer, batch.checksum()), None) if kept else None
        return layer(self.encode(batch)) if scores is None else scores

    def encode(self, batch: Batch) -> Array:
        """Returns a fixed-point vector for each token of the batch."""
        inputs, starts = self._pretrained_vectors(batch), batch.segment_starts
        _add_vectors(inputs, self._vectors, batch.feature_ids)
        inputs = tanh(inputs)
        vectors = np.empty((len(inputs), self.width), np.int16)
        vectors[:, -inputs.shape[1] :] = inputs
        middle = np.empty((len(inputs), 2 * inputs.shape[1]), np.int16)
        order = np.argsort(-np.diff(starts))  # segments of like length are read side by side
        firsts, lengths = starts[order], np.diff(starts)[order]
        for directions, source, target in zip(self._layers, (inputs, middle), (middle, vectors)):
            for lstm in directions:
                lstm.run(source, firsts, lengths, target)
        return vectors


def _pretrained_input(part: Part, transformer_part: Part | None) -> Callable[[Batch], Array]:
    """Returns the function that gives a batch's word vectors, projected to the encoder's width.

    They come from a transformer, or from a table, or are zero if the model has neither.
    """
    hidden = part["hidden"]
    if transformer_part is not None:
        from .transformer import PretrainedTransformer

        transformer = PretrainedTransformer.load(transformer_part)
        weights = read_weights(part, "projection.weight", hidden, -1).T
        mean, deviation = part["input_mean"], part["input_deviation"]

        def project(batch: Batch) -> Array:
            vectors = transformer.word_vectors(Sequences(batch.words, batch.segment_starts))
            return np.asarray((vectors - mean) / deviation @ weights, np.float32)

        return project
    if "word_vectors" in part:
        index, table = WordVectors.load(part)
        if table.shape[1] != hidden:
            raise ValueError("the word vectors do not fit")
        return lambda batch: table.take(index.rows_of(batch.words), axis=0)
    return lambda batch: np.zeros((len(batch.feature_ids), hidden), np.float32)
