"""The contract of annotators that `casline train` trains and `casline evaluate` scores."""

import dataclasses
import logging
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from ..pipeline import Annotator, CaslineError, Document, Layer, Model, Pipeline, Structure
from ..pipeline.config.settings import StrictSettings, validate
from ..pipeline.data.lookup import find_layer, is_found_by_value, names_like
from ..pipeline.formats.tokens import bio_labels, relation_ends
from ..pipeline.plugins import installed
from ..pipeline.typesystem.maps import built_in_maps
from .learning.examples import Label
from .learning.spelling import LexiconFeatures

Teacher = str | os.PathLike[str] | Model | Pipeline
GOLD_WEIGHT = 2
"""In distillation, a gold token counts as this many teacher-labelled tokens."""
_TYPICAL_CORPUS_TOKENS = 200_000
_DEPENDENCY_FEATURES = ("deprel", "head", "deps", "enhanced")
_SEGMENTATION = ("tokenizer", "multiwords", "sentences", "lemmas", "token", "sentence")
_LAYER_ADVICE = (
    "Name pos, upos, lemma, morph, deprel, or a layer of spans or relations, "
    "as in some.Type:feature."
)


@dataclass(frozen=True)
class Target:
    """The labels that `--layer` names: a token feature, or a feature of spans or relations."""

    layer: str
    component: type["TrainableAnnotator"]
    """The annotator class that trains and scores the layer."""
    feature: str = "value"
    default: str | None = None
    """The label of a span whose feature is unset."""

    @staticmethod
    def parse(name: str) -> "Target":
        """Returns the target for a name such as `pos`, `token.upos` or `some.Type:feature`."""
        layer, _, feature = name.partition(":")
        if layer == "token" and feature:
            layer, feature = feature, ""
        types = built_in_maps()[0]
        role = types.role_of(layer.removeprefix("token."))
        if role in _SEGMENTATION:
            raise CaslineError(f"--layer {name}: it has no labels. {_LAYER_ADVICE}")
        component = _component_for(role)
        if role in _DEPENDENCY_FEATURES and role not in component.learns:
            raise CaslineError(f"--layer {name}: enhanced trees are not supported. {_LAYER_ADVICE}")
        uima_names = types.layers[role].features if role in types.layers else {}
        short_names = {uima_name: short_name for short_name, uima_name in uima_names.items()}
        return Target(role, component, short_names.get(feature, feature or "value"))

    @property
    def is_token_feature(self) -> bool:
        return not (self.component.labels_spans or self.component.labels_relations)

    @property
    def main_layer(self) -> str:
        """The layer under which the component is trained, such as `pos` for the target `lemma`."""
        return self.component.learns[0] if self.layer in self.component.learns else self.layer

    def checked_against(self, documents: Sequence[Document]) -> "Target":
        """Returns the target as a corpus names it, with the `component` and `default` it needs.

        Relations go to the relation classifier, and an unset boolean is false. Raises an error for
        a feature that no annotation has.
        """
        if self.is_token_feature:
            return self
        layer, component = self._name_in(documents), self.component
        layers = [spans for document in documents if len(spans := document.select(layer))]
        if layer not in component.learns and any(map(_is_relation, layers)):
            component = installed("annotators")["relation_classifier"].load()
        features = sorted({name for spans in layers for name in spans.features})
        feature = next(iter(names_like(self.feature, features)), self.feature)
        if layers and feature != "value" and feature not in features:
            raise CaslineError(
                f"--layer {self.layer}:{self.feature}: no annotation has that feature. "
                f"They have: {', '.join(features) or 'none'}."
            )
        labels = {label for spans in layers for label in spans.column(feature).distinct()}
        is_boolean = bool(labels) and labels <= {"true", "false"}
        return Target(layer, component, feature, "false" if is_boolean else None)

    def _name_in(self, documents: Sequence[Document]) -> str:
        """Returns the corpus's name for the layer, which may be given as a type's short name.

        Raises an error for a brat type, which is only one label of a layer.
        """
        for document in documents:
            if not len(spans := find_layer(document, self.layer)):
                continue
            if is_found_by_value(spans, self.layer):
                raise CaslineError(
                    f"--layer {self.layer}: that is one label of a layer, and a model learns them "
                    f"all. Use --layer {spans.tables[0].name}."
                )
            return self.layer if len(document.select(self.layer)) else spans.tables[0].name
        return self.layer

    def labels(self, document: Document) -> list[str | None]:
        """Returns the label of each span, or of each token if the target is a token feature."""
        if self.is_token_feature:
            return document.tokens.column(self.layer).texts()
        labels = document.select(self.layer).column(self.feature).texts()
        return [label or self.default for label in labels]

    def bio_labels(self, document: Document) -> list[str]:
        """Returns the spans as a BIO label for each token."""
        labels = bio_labels(document, self.layer, self.feature)
        if self.default is None:
            return labels
        return [label[:2] + self.default if label[2:] == "_" else label for label in labels]


@dataclass(frozen=True)
class Recipe:
    """The options of a training run."""

    tagger: str = "hmm"
    layer: str = "pos"
    """`pos`, `upos`, `lemma`, `morph`, `deprel`, spans, relations, or what a plug-in learns."""
    morph_tagger: str = "window"
    """The tagger for morphological features, if the corpus has any; or `none`."""
    language: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The hyperparameters from `--set`."""
    tag_map: str | None = None
    upos_map: str | None = None
    credits: str = ""
    hints: LexiconFeatures | None = None
    outside_lemmas: Mapping[str, Mapping[str, str]] | None = None
    real_words: Collection[str] = ()
    """Lower-case dictionary words, to recognize typos that spell another real word."""
    untagged: Any = None
    """Paths or documents, whose text `teacher` labels."""
    teacher: Teacher | None = None
    teacher_cache: Path | None = None
    teacher_tick: Callable[[float], None] = lambda _: None
    tick: Callable[[float], None] = lambda _: None
    """Is called with the share of the training that is done; `teacher_tick`, of the labelling."""

    def checked_target(self) -> Target:
        """Returns what is to be trained, after its component has accepted the settings."""
        target = Target.parse(self.layer)
        target.component.training_settings(self)
        return dataclasses.replace(target, layer=target.main_layer)


@dataclass(frozen=True)
class TrainingRun:
    """The data that a component trains on, and the model to which it adds itself."""

    model: Model
    """It holds the tokenizer and the sentence splitter already."""
    recipe: Recipe
    target: Target
    gold: list[Document]
    label_untagged: Callable[["TrainingRun"], Document] | None = None
    """Runs the teacher, if there is one. Components call `with_distilled` instead."""
    distilled: list[Document] = field(default_factory=list)

    def with_distilled(self) -> "TrainingRun":
        """Returns the run with the untagged texts, labelled by the teacher, in `distilled`.

        If the model has a POS tagger by now, the texts get its tags too.
        """
        if self.label_untagged is None:
            return self
        return dataclasses.replace(self, distilled=[self.label_untagged(self)])

    def with_feature(self, feature: str) -> "TrainingRun":
        """Returns the run with only the documents whose tokens have this feature.

        A teacher adds no feature that the gold corpus lacks.
        """

        def has_feature(document: Document) -> bool:
            return bool(document.tokens.column(feature).is_set().any())

        gold = list(filter(has_feature, self.gold))
        distilled = list(filter(has_feature, self.distilled)) if gold or not self.gold else []
        return dataclasses.replace(self, gold=gold, distilled=distilled)

    def documents(self) -> list[Document]:
        """Returns all training documents. Gold ones are repeated to outweigh distilled ones."""
        return self.gold * (GOLD_WEIGHT if self.distilled else 1) + self.distilled

    def growth_factor(self) -> float:
        """Returns how many times larger distillation makes the training data, in tokens."""
        gold_tokens = sum(len(document.tokens) for document in self.gold)
        all_tokens = sum(len(document.tokens) for document in self.documents())
        return max(round(all_tokens / (gold_tokens or _TYPICAL_CORPUS_TOKENS), 1), 1)


class TrainableAnnotator(Annotator):
    """An annotator that brings its own training, distillation and scoring.

    One that labels tokens with a feature needs only `learns`, `train`, `load` and `process`.
    """

    learns: ClassVar[tuple[str, ...]] = ()
    """The values of `--layer` that select this class. The first names its part of the model."""
    labels_spans: ClassVar[bool] = False
    """Whether it adds spans, which are scored by F1 rather than by token accuracy."""
    labels_relations: ClassVar[bool] = False
    """Whether it links spans, so that both ends of its annotations count."""
    gold_inputs: ClassVar[tuple[str, ...]] = ()
    """The token features that it gets from the gold corpus when it is scored."""
    TrainingSettings: ClassVar[type[StrictSettings]] = StrictSettings
    """The hyperparameters that `--set` accepts."""

    @classmethod
    def training_settings(cls, recipe: Recipe) -> Any:
        """Returns the validated hyperparameters. It is called before the corpus is read."""
        return validate(cls.TrainingSettings, dict(recipe.settings), "--set")

    @classmethod
    def train(cls, run: TrainingRun) -> None:
        """Trains on the run's documents, then adds its parts and its step to `run.model`."""
        raise NotImplementedError

    @classmethod
    def get_labels(cls, document: Document, target: Target) -> Sequence[Label | None]:
        """Returns a teacher's annotations as a tuple of strings for each token.

        They are cached by sentence, so they must not refer to places outside the sentence.
        """
        return [(label,) if label else None for label in target.labels(document)]

    @classmethod
    def set_labels(cls, document: Document, labels: list[Label | None], run: TrainingRun) -> None:
        """Annotates a tokenized document with labels that `get_labels` returned."""
        document.tokens.put(run.target.layer, [label[0] if label else None for label in labels])

    @classmethod
    def scored_labels(cls, document: Document, target: Target) -> dict[str, Sequence[str | None]]:
        """Returns a label for each token, for each metric, such as `las` and `uas`.

        A token is correct if its gold and predicted labels are equal. The main metric is the one
        that is named like the layer, or else the first.
        """
        return {target.layer: target.labels(document)}

    @staticmethod
    def label_category(label: str) -> str:
        """Returns the row of the report under which a label of the main metric is counted."""
        return label

    @classmethod
    def count_correct_words(
        cls, gold: Document, predicted: Document, alignment: Sequence[tuple[int, int]]
    ) -> dict[str, int]:
        """Returns the number of correct words for each metric that it adds to `evaluate --raw`.

        `alignment` pairs the index of a gold token with that of the matching predicted token.
        """
        return {}

    @property
    def learned_layer(self) -> tuple[str, str] | None:
        """The layer and label feature of the loaded model; None if `learns` is empty."""
        return (self.learns[0], "value") if self.learns else None

    @property
    def argument_layers(self) -> tuple[str, ...]:
        """The layers whose spans the loaded model links, which it gets from the gold in scoring."""
        return ()

    @property
    def known_words(self) -> frozenset[str]:
        """The training vocabulary, by which known and unknown words are scored apart."""
        return frozenset()

    def confidences(self, gold: Document, predicted: Document, target: Target) -> list[float]:
        """Returns the probability of each token's predicted label, or nothing if it has none."""
        return []


def _component_for(layer: str) -> type[TrainableAnnotator]:
    """Returns the installed annotator that learns a layer. By default it is a layer of spans.

    A plug-in takes precedence over a built-in annotator.
    """
    entry_points = installed("annotators")
    plug_ins_first = sorted(
        entry_points.items(), key=lambda item: item[1].module.startswith("casline.")
    )
    for name, entry_point in plug_ins_first:
        try:
            annotator = entry_point.load()
        except Exception as error:  # one broken plug-in must not stop all training
            logging.getLogger("casline").warning(f"cannot import the annotator '{name}': {error}")
            continue
        is_trainable = isinstance(annotator, type) and issubclass(annotator, TrainableAnnotator)
        if is_trainable and layer in annotator.learns:
            break
    else:
        annotator = entry_points["name_tagger"].load()
    component: type[TrainableAnnotator] = annotator
    return component


def _is_relation(spans: Layer) -> bool:
    """Returns whether the annotations refer to two others, or have a relation's features."""
    features = {*spans.features, *spans.document.schema.features(spans[0].type_name)}
    if {"Governor", "Dependent"} <= features or relation_ends(spans):
        return True
    references = set(spans.features) - set(spans.scalar_features)
    ends = [
        name
        for name in references
        if all(isinstance(value, Structure) for value in spans.values(name))
    ]
    return len(ends) >= 2
