"""The relation model: training on graphs of spans, predicting relations, and its model part."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...pipeline.arrays.kernels import Array
from ...pipeline.model import Part
from ..learning.loglinear import LogLinear
from .features import PairFeatures, Pairs
from .graph import Relation, SpanGraph, label_features

_UNRELATED = 0
"""The class of a pair without a relation. The class of `labels[i]` is i + 1."""
_THRESHOLD = 0.3
"""A pair that is related with this probability gets a relation. F1 peaks below one half."""
_MAX_SENTENCES_APART = 5
_MAX_UNRELATED_PAIRS = 200_000
"""Of more unrelated pairs than this, a sample is trained on."""
_PAIRS_AT_ONCE = 20_000
_TRUSTED_RELATIONS = 20
"""With fewer relations, a sentence without any may just have been skipped, and counts less."""
_EXCEPTIONS = 0.02
"""The share of the relations that may break a regularity, such as one source for each target."""


@dataclass
class _Examples:
    """The training pairs of one document."""

    features: PairFeatures
    pairs: Pairs
    classes: Array
    weights: Array


@dataclass
class RelationModel:
    """Classifies pairs of spans by their labels, their words and the dependency path between them.

    It has a second classifier without the path, for sentences that have no tree.
    """

    labels: list[str]
    span_features: list[str]
    """The features that label the spans, the main one first."""
    sentences_apart: int
    """How many sentences a relation may reach beyond its own."""
    has_loops: bool
    """Whether a span may be related to itself."""
    one_source: bool
    """Whether a span is the target of one relation at most."""
    by_words: LogLinear | None = None
    by_paths: LogLinear | None = None
    """None if the training documents had no trees."""

    @staticmethod
    def train(
        graphs: Sequence[SpanGraph],
        known_targets_only: bool = False,
        tick: Callable[[float], None] = lambda _: None,
    ) -> "RelationModel | None":
        """Returns a model of the graphs' relations; None if there is none within its reach.

        Any other pair of nearby spans counts as unrelated. With `known_targets_only`, only one
        whose target has a relation does, which suits partly annotated dependency trees.
        """
        graphs = [graph for graph in graphs if graph.spans and len(graph.document.tokens)]
        relations = [relation for graph in graphs for relation in graph.relations]
        if not relations:
            return None
        span_features = label_features(values for graph in graphs for values in graph.values)
        documents = [(graph, PairFeatures(graph, span_features)) for graph in graphs]
        distances = [
            abs(features.sentences[relation.source] - features.sentences[relation.target])
            for graph, features in documents
            for relation in graph.relations
        ]
        target_count = sum(len({r.target for r in graph.relations}) for graph in graphs)
        model = RelationModel(
            sorted({relation.label for relation in relations}),
            span_features,
            min(
                int(np.quantile(distances, 1 - _EXCEPTIONS, method="higher")), _MAX_SENTENCES_APART
            ),
            any(relation.source == relation.target for relation in relations),
            target_count >= (1 - _EXCEPTIONS) * len(relations),
        )
        trust = min(len(relations) / _TRUSTED_RELATIONS, 1)
        examples = [model._examples(*document, trust, known_targets_only) for document in documents]
        _sample_unrelated(examples)
        model.by_words = model._fit(examples, False, lambda share: tick(share / 2))
        model.by_paths = model._fit(examples, True, lambda share: tick((1 + share) / 2))
        return model if model.by_words else None

    def _examples(
        self, graph: SpanGraph, features: PairFeatures, trust: float, known_targets_only: bool
    ) -> _Examples:
        """Returns a document's pairs; those in sentences without a relation weigh `trust`."""
        pairs = features.candidates(self.sentences_apart, self.has_loops)
        targets = [relation.target for relation in graph.relations]
        if known_targets_only:
            pairs = pairs.take(np.isin(pairs.targets, targets))
        class_of_label = {label: number for number, label in enumerate(self.labels, 1)}
        class_of_pair = {(r.source, r.target): class_of_label[r.label] for r in graph.relations}
        rows = zip(pairs.sources.tolist(), pairs.targets.tolist())
        classes = np.array([class_of_pair.get(pair, _UNRELATED) for pair in rows], np.int64)
        is_annotated = np.isin(features.sentences[pairs.targets], features.sentences[targets])
        return _Examples(features, pairs, classes, np.where(is_annotated, 1, trust))

    def _fit(
        self, examples: Sequence[_Examples], with_paths: bool, tick: Callable[[float], None]
    ) -> LogLinear | None:
        """Trains one of the two classifiers. Returns None if no pair that suits it is related."""
        hashes, classes, weights = [], [], []
        for document in examples:
            is_used = document.features.is_parsed(document.pairs) | (not with_paths)
            if is_used.any():
                hashes.append(document.features.hashes(document.pairs.take(is_used), with_paths))
                classes.append(document.classes[is_used])
                weights.append(document.weights[is_used])
        if not any(part.any() for part in classes):
            return None
        return LogLinear.fit(
            np.concatenate(hashes),
            np.concatenate(classes),
            len(self.labels) + 1,
            np.concatenate(weights),
            penalty=0.3,
            rate=0.15,
            tick=tick,
        )

    def predict(self, graph: SpanGraph, across_sentences: bool = True) -> list[Relation]:
        """Returns the likely relations between the graph's spans, whichever it has already."""
        if not graph.spans or not len(graph.document.tokens):
            return []
        features = PairFeatures(graph, self.span_features)
        pairs = features.candidates(self.sentences_apart * across_sentences, self.has_loops)
        relations: list[Relation] = []
        for start in range(0, len(pairs.sources), _PAIRS_AT_ONCE):
            batch = pairs.take(slice(start, start + _PAIRS_AT_ONCE))
            probabilities = self._probabilities(features, batch)
            is_related = probabilities[:, _UNRELATED] <= 1 - _THRESHOLD
            by_label = probabilities[is_related, 1:]
            sources, targets = batch.take(is_related)
            labels = [self.labels[number] for number in by_label.argmax(axis=1).tolist()]
            confidences = by_label.max(axis=1).tolist()
            relations += map(Relation, sources.tolist(), targets.tolist(), labels, confidences)
        if self.one_source:
            relations.sort(key=lambda relation: relation.confidence)
            relations = list({relation.target: relation for relation in relations}.values())
        return sorted(relations)

    def _probabilities(self, features: PairFeatures, pairs: Pairs) -> Array:
        """Returns each pair's class probabilities, from its dependency path where it has one."""
        has_path = features.is_parsed(pairs) & (self.by_paths is not None)
        probabilities = np.zeros((len(has_path), len(self.labels) + 1), np.float32)
        for classifier, rows in ((self.by_words, ~has_path), (self.by_paths, has_path)):
            if classifier and rows.any():
                hashes = features.hashes(pairs.take(rows), classifier is self.by_paths)
                probabilities[rows] = classifier.probabilities(hashes)
        return probabilities

    def save(self) -> Part:
        """Returns the model as a part of a model file."""
        part: Part = {}
        for name, value in vars(self).items():
            part |= value.save(name) if isinstance(value, LogLinear) else {name: value}
        return part

    @staticmethod
    def load(part: Part) -> "RelationModel":
        """Reads the model that `save` stored."""
        return RelationModel(
            part["labels"],
            part["span_features"],
            part["sentences_apart"],
            part["has_loops"],
            part["one_source"],
            LogLinear.load(part, "by_words"),
            LogLinear.load(part, "by_paths") if "by_paths_keys" in part else None,
        )


def _sample_unrelated(examples: Sequence[_Examples]) -> None:
    """Keeps a bounded sample of the unrelated pairs, whose weights make up for the others."""
    count = sum(int((document.classes == _UNRELATED).sum()) for document in examples)
    if count <= _MAX_UNRELATED_PAIRS:
        return
    share, random = _MAX_UNRELATED_PAIRS / count, np.random.RandomState(0)
    for document in examples:
        is_related = document.classes != _UNRELATED
        is_kept = is_related | (random.random_sample(len(is_related)) < share)
        document.pairs, document.classes = document.pairs.take(is_kept), document.classes[is_kept]
        document.weights = np.where(is_related, document.weights, document.weights / share)[is_kept]
