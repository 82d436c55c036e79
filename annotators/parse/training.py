"""The parser's and the entity recognizer's heads in PyTorch, for training on one encoder."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array, run_of_each_item
from ...pipeline.data.heads import head_indexes
from ...pipeline.formats.tokens import bio_labels
from ...pipeline.model import Part
from ..neural.encoder import segment_starts
from ..neural.encoder_training import PaddedBatch, TrainableHead, TrainingTokens, train_encoder
from ..neural.fitting import IGNORED, cross_entropy, save_weights, tensor, torch
from ..neural.word_vectors import WordVectors
from .biaffine import DISTANCES, MAX_DISTANCE, arc_directions, distance_ids, projection_widths
from .trees import heads_within

_PADDING_SCORE = -1e4
_ENTITY_WEIGHT = 2.0
"""Few tokens are in entities, so without it the encoder would serve the parser first."""


def train_parser(
    documents: Sequence[Document],
    relations: list[str],
    settings: Any,
    tick: Callable[[float], None],
    word_vectors: WordVectors | None = None,
) -> dict[str, Part]:
    """Returns the parts of an encoder and a parser that is trained on the documents' trees.

    If any documents have entities in the layer `name`, the encoder also gets a head for those.
    """
    # Beside a transformer, words and capitals only keep it from carrying over to other languages.
    corpus = TrainingTokens(documents, with_features=not settings.encoder)
    heads: dict[str, Callable[[int], TrainableHead]] = {
        "deprel": partial(_TrainableBiaffine, corpus, relations)
    }
    if any(len(document.select("name")) for document in documents):
        heads["name"] = partial(_TrainableEntities, corpus)
    return train_encoder(corpus, heads, settings, tick, word_vectors)


def _head_positions(document: Document) -> Array:
    """Returns the position of each token's head within its segment, or IGNORED."""
    starts = segment_starts(document.sentence_starts())
    indexes = heads_within(head_indexes(document), starts)
    return np.where(indexes < 0, IGNORED, indexes - starts[run_of_each_item(starts)])


class _TrainableBiaffine:
    """The layers that `BiaffineHeads` runs, with the gold heads and relations."""

    def __init__(self, corpus: TrainingTokens, relations: list[str], encoder_width: int) -> None:
        self._corpus, self._relations, nn = corpus, relations, torch.nn
        self._heads = np.concatenate([_head_positions(document) for document in corpus.documents])
        self.is_labelled = self._heads != IGNORED
        numbers = {relation: number for number, relation in enumerate(relations)}
        names = (name for d in corpus.documents for name in d.tokens.column("deprel").texts())
        # A teacher may give subtypes that the gold corpus lacks.
        ids = [numbers.get(n, numbers.get((n or "").partition(":")[0], IGNORED)) for n in names]
        self._relation_ids = np.where(self.is_labelled, ids, IGNORED)
        self._widths = widths = projection_widths(encoder_width)
        layers = {
            "projection": nn.Linear(encoder_width, sum(widths)),
            "query": nn.Linear(widths[0], widths[0] + DISTANCES),
            "relation": nn.Linear(3 * widths[-1], len(relations)),
            "distance": nn.Embedding(DISTANCES, len(relations)),
        }
        nn.init.zeros_(layers["distance"].weight)
        distances = torch.arange(-MAX_DISTANCE, MAX_DISTANCE + 1)
        layers["query"].bias.data[widths[0] :] = -distances.abs().log1p()
        self.network = nn.ModuleDict(layers)

    def loss(self, vectors: Any, batch: PaddedBatch) -> Any:
        """Returns the loss of each token's head, plus that of the relation to its gold head."""
        layers, (tokens, is_token) = self.network, batch
        projected = layers["projection"](vectors).tanh()
        arc_dependents, keys, dependents, heads = projected.split(self._widths, 2)
        queries, by_distance = layers["query"](arc_dependents).split([keys.shape[2], DISTANCES], 2)
        positions = np.arange(tokens.shape[1])
        distances = tensor(distance_ids(positions[:, None], positions))
        arc_scores = (queries @ keys.mT) * (distances != MAX_DISTANCE)
        arc_scores = arc_scores + by_distance.gather(2, distances.expand(len(tokens), -1, -1))
        arc_scores = arc_scores + tensor(~is_token[:, None, :] * np.float32(_PADDING_SCORE))

        gold_heads = np.where(is_token, self._heads[tokens], IGNORED)
        gold_relations = np.where(is_token, self._relation_ids[tokens], IGNORED)
        heads = heads.gather(1, tensor(gold_heads.clip(0))[:, :, None].expand_as(heads))
        relation_scores = layers["relation"](torch.cat([dependents, heads, dependents * heads], 2))
        relation_scores += layers["distance"](tensor(distance_ids(positions, gold_heads)))
        return cross_entropy(arc_scores, gold_heads) + cross_entropy(
            relation_scores, gold_relations
        )

    def save(self) -> Part:
        """Returns the model part that `BiaffineHeads` loads."""
        labels = {"relations": self._relations, "allowed": self._allowed_relations()}
        return save_weights(self.network) | labels

    def _allowed_relations(self) -> Array:
        """Returns a mask of the relations that occur in each of the `arc_directions`."""
        starts = self._corpus.starts
        positions = np.arange(len(self._heads)) - starts[run_of_each_item(starts)]
        has_relation = self._relation_ids != IGNORED
        directions = arc_directions(positions, self._heads)
        allowed = np.zeros((3, len(self._relations)), np.bool_)
        allowed[directions[has_relation], self._relation_ids[has_relation]] = True
        # A tiny corpus may have no arc in some direction.
        allowed[~allowed.any(axis=1)] = allowed[0] | allowed[2]
        return allowed


class _TrainableEntities:
    """The linear layer that `EntityHead` runs, with the gold BIO labels.

    A document without any entity counts as not annotated for them.
    """

    def __init__(self, corpus: TrainingTokens, encoder_width: int) -> None:
        gold: list[str | None] = []
        for document in corpus.documents:
            has_entities = len(document.select("name"))
            gold += bio_labels(document, "name") if has_entities else [None] * len(document.tokens)
        self._labels = ["O", *sorted({label for label in gold if label} - {"O"})]
        numbers: dict[str | None, int] = {label: n for n, label in enumerate(self._labels)}
        self._gold = np.array([numbers.get(label, IGNORED) for label in gold])
        self.is_labelled = self._gold != IGNORED
        output = torch.nn.Linear(encoder_width, len(self._labels))
        self.network = torch.nn.ModuleDict({"output": output})

    def loss(self, vectors: Any, batch: PaddedBatch) -> Any:
        """Returns the loss of each token's BIO label."""
        gold = np.where(batch.is_token, self._gold[batch.tokens], IGNORED)
        return _ENTITY_WEIGHT * cross_entropy(self.network["output"](vectors), gold)

    def save(self) -> Part:
        """Returns the model part that `EntityHead` loads."""
        return save_weights(self.network) | {"bio_labels": self._labels, "supporting": True}
