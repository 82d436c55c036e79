"""Running a pipeline on a copy of a gold document, which lacks what is to be predicted."""

from collections.abc import Collection, Sequence
from functools import cache

from ..annotators.trainable import TrainableAnnotator
from ..pipeline import Document, Layer, Pipeline
from ..pipeline.data.lookup import names_like
from ..pipeline.data.roles import SEGMENTS, ZONES
from ..pipeline.errors import located
from .selection import LayerChoice, annotations_named

_MARKUP = (*ZONES, "element", "region")
"""The layers that a reader makes of a file's markup."""


def bare(document: Document, keep: Sequence[str] = ()) -> Document:
    """Returns a copy with only tokens, sentences and the token features in `keep`."""
    return document.copy(
        {"token": document.tokens, "sentence": document.sentences}, ("form", *keep)
    )


def annotate(pipeline: Pipeline, document: Document, given: Collection[str] = SEGMENTS) -> None:
    """Runs the pipeline on a document, without the steps that make only the layers in `given`.

    If tokens or sentences are given, no step that makes them runs, whatever else it makes.
    """
    segments = set(SEGMENTS).intersection(given)
    document.types, document.pipeline_layers = pipeline.types, frozenset(pipeline.provides)
    with located(document.name):
        for stage in pipeline.stages:
            provided = set(stage.provides)
            if segments.isdisjoint(provided) and not (provided and provided.issubset(given)):
                stage.apply(document)


@cache
def _segmenter() -> Pipeline:
    return Pipeline.load("segments")


def with_segments(document: Document) -> Document:
    """Returns the document if it has tokens and sentences, or else a copy that has them."""
    given = [name for name in SEGMENTS if document.count(name)]
    if len(given) == len(SEGMENTS):
        return document
    copy = document.copy(document.layers, with_references=True)
    annotate(_segmenter(), copy, given)
    return copy


class Predictor:
    """Predicts the annotations of some layers for gold documents.

    The pipeline gets the gold's tokens and sentences, and the spans that a relation model links,
    unless `is_raw`. It always gets the markup, and what it needs and no step of it provides.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        annotator: TrainableAnnotator | None,
        choice: LayerChoice,
        gold_choice: LayerChoice,
        is_raw: bool,
    ) -> None:
        self._pipeline, self._is_raw = pipeline, is_raw
        self._scored = dict(zip(choice.layers, gold_choice.layers))
        self._scored_features = (*(choice.features or ["value"]), *(gold_choice.features or ()))
        self._asks_for_features = bool(choice.features)
        required = {role for step in pipeline.annotators for role in step.requires}
        self._inputs = required - pipeline.provides
        self._arguments: Sequence[str] = ()
        if annotator and not is_raw:
            self._inputs.update(annotator.gold_inputs)
            self._arguments = annotator.argument_layers

    def __call__(self, gold: Document) -> Document:
        """Returns a copy of the gold document with the pipeline's annotations."""
        layers = self._input_layers(gold)
        features = {"form", *self._inputs}
        for name in layers.keys() - {"token"}:
            features.update(layers[name].features)
        predicted = gold.copy(layers, features, with_references=True)
        for name in predicted.tables.keys() & self._scored.keys():
            table = predicted.tables[name]
            for feature in self._scored_features:
                for spelling in names_like(feature, table.feature_names()):
                    table.unset(spelling)
        segments = [name for name in SEGMENTS if predicted.count(name)]
        annotate(self._pipeline, predicted, [*segments, *self._arguments])
        return predicted

    def _input_layers(self, gold: Document) -> dict[str, Layer]:
        """Returns the gold's layers that the pipeline gets, under the names that it reads."""
        provides = self._pipeline.provides
        scored = {name: annotations_named(gold, name) for name in self._scored.values()}
        scored_tables = {table for layer in scored.values() for table in layer.tables}
        # A rule may read any UIMA type without requiring it.
        layers = {
            name: layer
            for name, layer in gold.layers.items()
            if (name in _MARKUP or "." in name) and layer.tables[0].has_offsets
            if not names_like(name, provides) and scored_tables.isdisjoint(layer.tables)
        }
        for name in {*self._inputs, *self._arguments} - {*SEGMENTS, *self._scored}:
            if name not in gold.tokens.features:
                layers[name] = annotations_named(gold, name)
        for name, gold_name in self._scored.items():
            # Where the pipeline only sets features, as `context` does, it gets the gold spans.
            is_input = name in self._inputs or ("." in name and not names_like(name, provides))
            has_spans = all(table.has_offsets for table in scored[gold_name].tables)
            if self._asks_for_features and is_input and has_spans:
                layers[name] = scored[gold_name]
        for name in SEGMENTS:
            if not self._is_raw or name not in provides:
                layers[name] = gold.select(name)
        if len(layers.get("token", ())):
            layers["multiword"] = gold.select("multiword")
        return layers
