"""Training the parser's encoder and heads in PyTorch."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array, run_of_each_item, starts_of
from ...pipeline.model import Part
from ..neural.encoder import segment_starts
from ..neural.encoder_training import TrainableEncoder
from ..neural.features import FeatureVocabulary, input_columns
from ..neural.fitting import DEVICE, fit, save_weights, tensor, torch
from .biaffine import ARC_WIDTH, MAX_DISTANCE, PROJECTION_WIDTHS, RELATION_WIDTH, arc_directions
from .trees import head_indexes, heads_within

_IGNORED = -1
"""The gold label that `fit` learns nothing from."""
_PADDING_SCORE = -1e4
_TOKENS_TO_SEE = 1_500_000
_MIN_EPOCHS, _MAX_EPOCHS = 10, 60


class Treebank:
    """The training tokens end to end, cut into segments, with their gold heads and relations."""

    def __init__(self, documents: Sequence[Document], relations: list[str]) -> None:
        self.relations = relations
        self.vocabulary = FeatureVocabulary.learn(documents)
        self.feature_ids = np.vstack([self.vocabulary.ids(input_columns(d)) for d in documents])
        heads, lengths = [], []
        for document in documents:
            starts = segment_starts(document.sentence_starts())
            indexes = heads_within(head_indexes(document), starts)
            heads.append(
                np.where(indexes < 0, _IGNORED, indexes - starts[run_of_each_item(starts)])
            )
            lengths.append(np.diff(starts))
        self.heads = np.concatenate(heads)
        """The position of each token's head in its segment."""
        self.starts = starts_of(np.concatenate(lengths))
        numbers = {relation: number for number, relation in enumerate(relations)}
        names = (
            name for document in documents for name in document.tokens.column("deprel").texts()
        )
        self.relation_ids = np.array([numbers.get(name, _IGNORED) for name in names])
        self.relation_ids[self.heads == _IGNORED] = _IGNORED

    def allowed_relations(self) -> Array:
        """Returns a mask of the relations that occur in each of the `arc_directions`."""
        positions = np.arange(len(self.heads)) - self.starts[run_of_each_item(self.starts)]
        is_labelled = self.relation_ids != _IGNORED
        directions = arc_directions(positions, self.heads)
        allowed = np.zeros((3, len(self.relations)), np.bool_)
        allowed[directions[is_labelled], self.relation_ids[is_labelled]] = True
        # A tiny corpus may have no arc in some direction.
        allowed[~allowed.any(axis=1)] = allowed[0] | allowed[2]
        return allowed


class TrainableParser:
    """The encoder and the heads as PyTorch modules, with the treebank that they learn from."""

    def __init__(self, treebank: Treebank, hidden: int, dropout: float) -> None:
        self._treebank, nn = treebank, torch.nn
        self._encoder = TrainableEncoder(treebank.vocabulary, treebank.feature_ids, hidden, dropout)
        distances = torch.arange(-MAX_DISTANCE, MAX_DISTANCE + 1)
        arcs = {"root": torch.zeros(ARC_WIDTH), "distance": -distances.abs().log1p()}
        layers = {
            "projection": nn.Linear(self._encoder.width, sum(PROJECTION_WIDTHS)),
            "query": nn.Linear(ARC_WIDTH, ARC_WIDTH),
            "relation": nn.Linear(3 * RELATION_WIDTH, len(treebank.relations)),
            "arcs": nn.ParameterDict(arcs),
        }
        self._heads = nn.ModuleDict(layers)
        self.network = nn.ModuleList([self._encoder.network, self._heads]).to(DEVICE)

    def score(self, segments: Array) -> tuple[Any, Array]:
        """Returns rows of scores, padded to one width, and the correct column of each.

        The first half has each token's scores for heads, and the second those for the relation to
        its gold head.
        """
        treebank, layers = self._treebank, self._heads
        firsts = treebank.starts[segments]
        lengths = treebank.starts[segments + 1] - firsts
        positions = np.arange(lengths.max())
        is_token = positions < lengths[:, None]
        tokens = np.where(is_token, firsts[:, None] + positions, 0)
        projected = layers["projection"](self._encoder.encode(tokens, lengths)).tanh()
        arc_dependents, keys, dependents, heads = projected.split(PROJECTION_WIDTHS, 2)

        queries, distances = layers["query"](arc_dependents), positions - positions[:, None]
        root_scores = (queries @ layers["arcs"]["root"])[:, :, None]
        arc_scores = torch.where(tensor(distances == 0), root_scores, queries @ keys.mT)
        bias_rows = tensor(distances.clip(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE)
        arc_scores = arc_scores + layers["arcs"]["distance"][bias_rows]
        arc_scores = arc_scores.masked_fill(tensor(~is_token[:, None, :]), _PADDING_SCORE)

        gold_heads = np.where(is_token, treebank.heads[tokens], _IGNORED)
        gold_relations = np.where(is_token, treebank.relation_ids[tokens], _IGNORED)
        heads = heads.gather(1, tensor(gold_heads.clip(0))[:, :, None].expand_as(heads))
        relation_scores = layers["relation"](torch.cat([dependents, heads, dependents * heads], 2))

        width, pad = max(len(positions), len(treebank.relations)), torch.nn.functional.pad
        rows = [
            pad(scores.flatten(0, 1), (0, width - scores.shape[2]), value=_PADDING_SCORE)
            for scores in (arc_scores, relation_scores)
        ]
        return torch.cat(rows), np.concatenate([gold_heads.ravel(), gold_relations.ravel()])

    def save(self) -> dict[str, Part]:
        """Returns the model parts that `Encoder` and `BiaffineHeads` load."""
        treebank = self._treebank
        labels = {"relations": treebank.relations, "allowed": treebank.allowed_relations()}
        return {"encoder": self._encoder.save(), "deprel": save_weights(self._heads) | labels}


def train_parser(
    treebank: Treebank, settings: Any, tick: Callable[[float], None]
) -> TrainableParser:
    """Returns a parser trained on the segments that have any gold head."""
    torch.manual_seed(0)
    parser = TrainableParser(treebank, settings.hidden, settings.dropout)
    has_head = np.logical_or.reduceat(treebank.heads != _IGNORED, treebank.starts[:-1])
    segments, lengths = np.flatnonzero(has_head), np.diff(treebank.starts)[has_head]
    if settings.epochs is None:
        epochs = min(max(_TOKENS_TO_SEE // int(lengths.sum()), _MIN_EPOCHS), _MAX_EPOCHS)
        settings = settings.model_copy(update={"epochs": epochs})
    fit(parser.network, lambda batch: parser.score(segments[batch]), lengths, settings, tick)
    return parser
