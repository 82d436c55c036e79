"""The annotators that find spans, such as names and chunks, by tagging tokens with BIO labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from ...pipeline import Context, Document, Layer
from ...pipeline.arrays import kernels
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.column import Column
from ...pipeline.formats.tokens import add_spans, bio_spans, token_rows
from ..learning.examples import Label, span_corpus
from ..learning.words import Sequences
from ..neural.encoder import Encoder
from ..neural.entity_head import EntityHead
from ..trainable import Recipe, Target, TrainableAnnotator, TrainingRun
from .entities import Mention, whole_names, with_one_type
from .pos import confidence_column
from .tagger import Tagger, tagger_of, tagger_settings, train_tagger

CONFIDENCE = "confidence"


class PredictedSpans(NamedTuple):
    spans: Array
    values: list[str | None]
    confidences: list[float]


def find_spans(tagger: Tagger, document: Document, with_confidence: bool = False) -> PredictedSpans:
    """Tags a document with BIO labels and returns the spans. A stray `I-` starts a span."""
    return _with_offsets(document, _tagger_mentions(tagger, document, with_confidence))


def put_confidences(added: Layer, probabilities: Sequence[float]) -> None:
    """Sets the annotations' `confidence`, unless the user declared their type without it."""
    if len(added):
        schema, type_name = added.document.schema, added[0].type_name
        if CONFIDENCE in schema.features(type_name) or not schema.is_users(type_name):
            added.put(CONFIDENCE, confidence_column(probabilities))


def _tagger_mentions(tagger: Tagger, document: Document, with_confidence: bool) -> list[Mention]:
    """Returns the spans that a tagger finds. Their confidence is 1 unless it is asked for."""
    names, size = [label for (label,) in tagger.labels], len(document.tokens)
    labels, confidences = np.empty(size, np.int64), np.ones(size)
    for rows, part in Sequences.of(document, tagger.uses_context).slices(kernels.WINDOW):
        labels[rows] = tagger.tag(part)
        if with_confidence:
            confidences[rows] = tagger.candidates(part).share(np.arange(len(names)), labels[rows])
    return _mentions(document, names, labels, confidences)


def _mentions(
    document: Document, names: Sequence[str], labels: Array, confidences: Array
) -> list[Mention]:
    """Returns the spans that the tokens' BIO labels describe. A label is an index of `names`."""
    bio = np.array(names, object)[labels].tolist()
    of_tokens = confidences.tolist()
    return [
        Mention(first, last, None if value == "_" else value, min(of_tokens[first : last + 1]))
        for first, last, value in bio_spans(bio, document.sentence_starts())
    ]


def _with_offsets(document: Document, mentions: Sequence[Mention]) -> PredictedSpans:
    firsts, lasts = np.array([mention[:2] for mention in mentions], np.int64).reshape(-1, 2).T
    return PredictedSpans(
        np.stack([document.tokens.begin[firsts], document.tokens.end[lasts]], axis=1),
        [mention.label for mention in mentions],
        [mention.confidence for mention in mentions],
    )


class NameTagger(TrainableAnnotator):
    """Finds named entities, or the spans of any layer that a model learned. Spans that exist are
    kept, and no new one overlaps them."""

    model: str | None = Field(default=None, description="A model file. By default the pipeline's.")
    layer: str = Field(default="name", description="The layer that the model learned.")
    one_kind: bool | None = Field(
        default=None,
        description="Whether a name keeps one type throughout a document. By default it does if "
        "the recognizer shares the parser's encoder, as the bundled ones do.",
    )
    confidence: bool = Field(
        default=False,
        description=f"Writes the probability of each span's least likely token as `{CONFIDENCE}`.",
    )
    requires = ("token", "sentence")
    provides = ("name",)
    batchable = True
    labels_spans = True
    gold_inputs = ("pos",)

    @classmethod
    def training_settings(cls, recipe: Recipe) -> Any:
        return tagger_settings(recipe)

    @classmethod
    def train(cls, run: TrainingRun) -> None:
        from .pos_training import train_supporting_tagger

        layer, feature = run.target.layer, run.target.feature
        with_pos = train_supporting_tagger(run)
        run = run.with_distilled()
        examples = span_corpus(run.documents(), layer, feature, with_pos)
        run.model.parts[layer] = train_tagger(examples, run) | {"feature": feature}
        step = "chunker" if layer == "chunk" else "name_tagger"
        run.model.annotators.append({step: {"layer": layer}})

    @classmethod
    def get_labels(cls, document: Document, target: Target) -> Sequence[Label | None]:
        return [(label,) for label in target.bio_labels(document)]

    @classmethod
    def set_labels(cls, document: Document, labels: list[Label | None], run: TrainingRun) -> None:
        bio = [label[0] if label else None for label in labels]
        add_spans(document, run.target.layer, bio, run.target.feature)

    @property
    def learned_layer(self) -> tuple[str, str]:
        return self.layer, self._feature

    @property
    def known_words(self) -> frozenset[str]:
        if isinstance(self._recognizer, EntityHead):
            return frozenset(self._recognizer.encoder.known_words)
        return self._recognizer.known_words

    def load(self, context: Context) -> None:
        model = context.model(self.layer, self.model)
        part = model.build(self.layer, dict)
        self._feature = part.get("feature", "value")
        self._recognizer: Tagger | EntityHead
        if "bio_labels" in part:
            encoder = Encoder.of(model, context)
            self._recognizer = model.build(self.layer, lambda part: EntityHead(part, encoder))
            self._bio_labels, requires = self._recognizer.labels, encoder.requires
        else:
            self._recognizer = tagger_of(model, self.layer)
            self._bio_labels = [label for (label,) in self._recognizer.labels]
            requires = [*type(self).requires, *(["pos"] if self._recognizer.uses_context else [])]
        self._keeps_one_type = "bio_labels" in part if self.one_kind is None else self.one_kind
        self.set_capabilities(requires=requires, provides=(self.layer,))

    def feature_types(self) -> dict[str, dict[str, type]]:
        return {self.layer: {CONFIDENCE: float}} if self.confidence else {}

    def possible_values(self) -> dict[str, set[str]]:
        return {self.layer: {label[2:] for label in self._bio_labels if label != "O"}}

    def with_probabilities(self) -> "NameTagger":
        return self.model_copy(update={"confidence": True})

    def process(self, document: Document) -> None:
        tokens = document.tokens
        if not len(tokens):
            return
        is_taken = np.zeros(len(tokens), np.bool_)
        for rows in token_rows(tokens, document.select(self.layer)):
            is_taken[rows.start : rows.stop] = True
        if isinstance(self._recognizer, EntityHead):
            labels, confidences = self._recognizer.tag(document, is_taken)
            mentions = _mentions(document, self._bio_labels, labels, confidences)
        else:
            needs_confidence = self.confidence or self._keeps_one_type
            mentions = [
                mention
                for mention in _tagger_mentions(self._recognizer, document, needs_confidence)
                if not is_taken[mention.first : mention.last + 1].any()
            ]
        if self.layer == "name":
            mentions = whole_names(document, mentions, is_taken)
        if self._keeps_one_type:
            types = self.possible_values()[self.layer]
            mentions = with_one_type(document, mentions, self.layer, self._feature, types)
        spans, values, span_confidences = _with_offsets(document, mentions)
        added = document.add(self.layer, spans, **{self._feature: Column.of_text(values)})
        if self.confidence:
            put_confidences(added, span_confidences)


class Chunker(NameTagger):
    """Finds chunks, such as noun phrases. Chunks that exist are kept."""

    layer: str = Field(default="chunk", description="The layer that the model learned.")
    provides = ("chunk",)
