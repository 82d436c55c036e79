"""The annotator that adds relations between a document's spans."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from ...pipeline import Annotation, CaslineError, Context, Document, Layer, Model
from ...pipeline.data.column import Column
from ...pipeline.formats.tokens import relation_ends
from ...pipeline.model import Part
from ..learning.examples import span_corpus
from ..tag.spans import CONFIDENCE, find_spans, put_confidences
from ..tag.tagger import load_tagger, tagger_settings, train_tagger
from ..trainable import Recipe, Target, TrainableAnnotator, TrainingRun
from .features import MAX_SPANS_APART
from .graph import Relation, SpanGraph, categorical_values, label_features
from .model import RelationModel

log = logging.getLogger("casline")
_VALUE_TYPES: dict[str, type] = {"str": str, "bool": bool, "int": int, "float": float}


@dataclass(frozen=True)
class RelationLayer:
    """How a corpus stores its relations, which is how the model writes them."""

    layer: str
    feature: str
    value_type: str
    """The name of the Python type of the labels."""
    source: str
    target: str
    """`source` and `target` are the features that refer to the two ends."""
    anchor: str
    """Whose offsets a relation has: its `target`'s, as in INCEpTION, its `source`'s, or `both`."""
    argument_layers: list[str]

    @staticmethod
    def of(documents: Sequence[Document], target: Target) -> "RelationLayer":
        """Describes the target's relations in a corpus, or raises an error if none has two ends."""
        layers = [layer for document in documents if len(layer := document.select(target.layer))]
        ends = next(filter(None, map(relation_ends, layers)), None)
        if ends is None:
            raise CaslineError(
                f"--layer {target.layer}: no relation refers directly to two spans of the text. "
                "Name a layer whose annotations do, as INCEpTION's and brat's relations do."
            )
        feature = target.feature
        if not any(feature in layer.features for layer in layers):
            rows = (row for layer in layers for row in categorical_values(layer))
            feature = next(iter(label_features(rows)), feature)
        kinds = (layer.column(feature).kind for layer in layers if feature in layer.features)
        linked = [row for layer in layers for row in _linked(layer, *ends)]
        anchors = Counter(
            anchor
            for relation, *spans in linked
            for anchor in ("target", "source", "both")
            if _offsets(anchor, *spans) == (relation.begin, relation.end)
        )
        schema = layers[0].document.schema
        argument_types = {span.type_name for _, *spans in linked for span in spans}
        return RelationLayer(
            target.layer,
            feature,
            next(kinds, str).__name__,
            *ends,
            anchors.most_common(1)[0][0] if anchors else "target",
            sorted(set(map(schema.layer_of, argument_types))),
        )

    def graph(self, document: Document, default_label: str | None = None) -> SpanGraph:
        """Returns the document's spans with the relations that it has between them."""
        graph, layer = SpanGraph.of(document, self.argument_layers), document.select(self.layer)
        index = {span: number for number, span in enumerate(graph.spans)}
        labels = dict(zip(layer, layer.column(self.feature).texts()))
        graph.relations = [
            Relation(index[source], index[target], labels[relation] or default_label or "")
            for relation, source, target in _linked(layer, self.source, self.target)
            if source in index and target in index
        ]
        return graph

    def add(self, graph: SpanGraph, relations: Sequence[Relation]) -> Layer:
        """Adds relations to the graph's document, and returns them."""
        sources = [graph.spans[relation.source] for relation in relations]
        targets = [graph.spans[relation.target] for relation in relations]
        features: dict[str, Any] = {self.source: sources, self.target: targets}
        if any(relation.label for relation in relations):
            labels = [relation.label or None for relation in relations]
            features[self.feature] = Column.of_text(labels, _VALUE_TYPES[self.value_type])
        offsets = [_offsets(self.anchor, *spans) for spans in zip(sources, targets)]
        return graph.document.add(self.layer, offsets, **features)


def _linked(layer: Layer, source: str, target: str) -> list[tuple[Annotation, ...]]:
    """Returns each relation that has both its ends, together with its source and its target."""
    rows = zip(layer, layer.values(source), layer.values(target))
    return [row for row in rows if all(isinstance(item, Annotation) for item in row)]


def _offsets(anchor: str, source: Annotation, target: Annotation) -> tuple[int, int]:
    """Returns the offsets of a relation between two spans, for a `RelationLayer.anchor`."""
    spans = {"source": [source], "target": [target], "both": [source, target]}[anchor]
    return min(span.begin for span in spans), max(span.end for span in spans)


class RelationClassifier(TrainableAnnotator):
    """Adds relations between the spans that a document has. Relations that exist are kept."""

    model: str | None = Field(default=None, description="A model file. By default the pipeline's.")
    layer: str | None = Field(
        default=None, description="The relation layer that the model learned; by default its first."
    )
    tag_spans: bool = Field(
        default=False,
        description="Whether the model's own tagger finds the spans in a document that has none.",
    )
    confidence: bool = Field(
        default=False, description="Writes each relation's probability as `confidence`."
    )
    requires = ("token", "sentence")
    provides = ("relation",)
    labels_relations = True
    gold_inputs = ("head", "deprel")

    @classmethod
    def training_settings(cls, recipe: Recipe) -> Any:
        return tagger_settings(recipe)

    @classmethod
    def train(cls, run: TrainingRun) -> None:
        """Adds the relation model to the run's model, and a tagger for each layer that it links."""
        stored = RelationLayer.of(run.gold, run.target)
        graphs = [stored.graph(document, run.target.default) for document in run.gold]
        model = RelationModel.train(graphs, tick=run.recipe.tick)
        if model is None:
            raise CaslineError(
                f"--layer {stored.layer}: no relation links spans that are near each other. "
                f"The model pairs each span with the next {MAX_SPANS_APART}."
            )
        log.info(
            f"learned {sum(len(graph.relations) for graph in graphs):,} relations between "
            f"{', '.join(stored.argument_layers)}, {'with' if model.by_paths else 'without'} "
            "dependency trees"
        )
        run.model.parts[stored.layer] = model.save() | {"relations": dataclasses.asdict(stored)}
        for layer in sorted(set(stored.argument_layers) - {"token", "sentence"}):
            run.model.parts[_tagger_part(stored, layer)] = _train_span_tagger(run, layer)
        run.model.annotators.append(
            {"relation_classifier": {"layer": stored.layer, "tag_spans": True}}
        )

    @property
    def learned_layer(self) -> tuple[str, str]:
        return self._stored.layer, self._stored.feature

    @property
    def known_words(self) -> frozenset[str]:
        return frozenset().union(*(tagger.known_words for tagger, _ in self._span_taggers.values()))

    @property
    def argument_layers(self) -> tuple[str, ...]:
        """The layers whose spans the loaded model links."""
        return tuple(self._stored.argument_layers)

    def load(self, context: Context) -> None:
        model, layer = self._find_model(context)
        self._stored = model.build(layer, lambda part: RelationLayer(**part["relations"]))
        self._model = model.build(layer, RelationModel.load)
        parts = {name: _tagger_part(self._stored, name) for name in self.argument_layers}
        self._span_taggers = {
            name: model.build(part, lambda part: (load_tagger(part), part["feature"]))
            for name, part in parts.items()
            if self.tag_spans and part in model.parts
        }
        self.set_capabilities(provides=[*self._span_taggers, layer])

    def _find_model(self, context: Context) -> tuple[Model, str]:
        """Returns the model that holds relations, and the name of their layer."""
        if self.layer:
            return context.model(self.layer, self.model), self.layer
        for model in filter(None, [*context.chosen_models, context.find_model("", self.model)]):
            for name, part in model.parts.items():
                if "relations" in part:
                    return model, name
        raise CaslineError(
            "needs a model of relations. Make one with casline train --layer, "
            "and name it with 'model:' or --model."
        )

    def feature_types(self) -> dict[str, dict[str, type]]:
        stored = self._stored
        types: dict[str, type] = {stored.source: object, stored.target: object}
        types[stored.feature] = _VALUE_TYPES[stored.value_type]
        if self.confidence:
            types[CONFIDENCE] = float
        by_layer = {stored.layer: types}
        for layer, (_, feature) in self._span_taggers.items():
            by_layer[layer] = {feature: str}
        return by_layer

    def with_probabilities(self) -> "RelationClassifier":
        return self.model_copy(update={"confidence": True})

    def process(self, document: Document) -> None:
        if not len(document.tokens):
            return
        if not any(map(document.count, self._span_taggers)):
            for layer, (tagger, feature) in self._span_taggers.items():
                spans, labels, _ = find_spans(tagger, document)
                document.add(layer, spans, **({feature: labels} if any(labels) else {}))
        graph = self._stored.graph(document)
        related = {(relation.source, relation.target) for relation in graph.relations}
        new = [r for r in self._model.predict(graph) if (r.source, r.target) not in related]
        if not new:
            return
        added = self._stored.add(graph, new)
        if self.confidence:
            put_confidences(added, [relation.confidence for relation in new])


def _tagger_part(relations: RelationLayer, span_layer: str) -> str:
    """Returns the name of the model part that finds a layer of spans for these relations."""
    return f"{span_layer} for {relations.layer}"


def _train_span_tagger(run: TrainingRun, layer: str) -> Part:
    """Trains a tagger of a layer's spans and their main label, and returns it as a model part."""
    rows = (row for document in run.gold for row in categorical_values(document.select(layer)))
    feature = next(iter(label_features(rows)), "value")
    part = train_tagger(span_corpus(run.gold, layer, feature, with_pos=False), run)
    return part | {"feature": feature, "supporting": True}
