"""What the served pipeline finds in an annotator's document, whatever steps it has."""

import logging
from functools import cached_property, lru_cache

from ...pipeline import Document, Pipeline
from ...pipeline.config.languages import language_of
from ...pipeline.data.roles import SEGMENTS, is_feature_of
from ...pipeline.formats.tokens import relation_ends
from ...pipeline.loading.language_detection import likeliest_language
from ...pipeline.stage import Stage
from ...pipeline.typesystem.maps import TypeMapping, built_in_maps, with_type_map
from ..lemma.lemmatizer import Lemmatizer
from ..relations.graph import categorical_values
from ..tag.pos import PosTagger
from .target import (
    Suggestion,
    WorkingCopy,
    copy_with_trees,
    labelled_relations,
    labelled_spans,
    tree_arcs,
)


class ServedPipeline:
    """The served pipeline for one language. It runs on INCEpTION's tokens and sentences."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._type_maps = [*filter(None, [pipeline.types]), built_in_maps()[0]]
        self._stages = [
            stage
            for stage in pipeline.stages
            if not stage.step.views
            and not (stage.provides and set(stage.provides) <= set(SEGMENTS))
        ]
        self._report_missing = lru_cache(100)(self._log_missing)
        steps = pipeline.annotators
        self.pos_tagger = next((step for step in steps if isinstance(step, PosTagger)), None)
        self.lemmatizer = next((step for step in steps if isinstance(step, Lemmatizer)), None)

    @cached_property
    def _english_names(self) -> "ServedPipeline":
        """The bundled English NER pipeline, which stands in if the served one has no NER."""
        return ServedPipeline(Pipeline.load("english-names"))

    def supports_language(self, document: Document) -> bool:
        """Returns whether the models suit the document's language, or that is forced or unknown."""
        pipeline = self._pipeline
        if pipeline.overrides.language or not pipeline.model_languages:
            return True
        language = language_of(document.language)
        language = language or likeliest_language(document.text, pipeline.language)
        return language in (None, *pipeline.model_languages)

    def _mapped(self, type_name: str) -> tuple[str, TypeMapping]:
        """Returns the pipeline's name for the layer of a UIMA type, and how its features map."""
        for types in self._type_maps:
            if (name := types.role_of(type_name)) != type_name:
                return name, types.layers.get(name) or TypeMapping(type=type_name)
        return type_name, TypeMapping(type=type_name)

    def _provided_by(self, stage: Stage) -> set[str]:
        """Returns the layers and token features that a step adds, by the pipeline's names."""
        return {self._mapped(name)[0] if "." in name else name for name in stage.provides}

    def _provides(self, name: str) -> bool:
        """Returns whether any step adds this layer or token feature."""
        return any(name in self._provided_by(stage) for stage in self._stages)

    def _log_missing(self, type_name: str) -> None:
        """Logs that no step gives a requested layer, and which layers the steps do give."""
        provided = {name for stage in self._stages for name in stage.provides}
        layers = sorted(name for name in provided if not is_feature_of("token", name))
        others = f" (it has {', '.join(layers)})" if layers else ""
        logging.getLogger("casline").info(
            f"the pipeline has no step for {type_name}{others}, so its suggestions begin with "
            "the annotators' own annotations"
        )

    def token_labels(self, copy: WorkingCopy) -> list[str | None]:
        """Returns the pipeline's value of the target for each token, or None."""
        role = copy.target.role or ""
        if not self._provides(role):
            return [None] * len(copy.document.tokens)
        return self._annotate(copy, role).tokens.column(role).texts()

    def spans(self, copy: WorkingCopy) -> list[Suggestion]:
        """Returns the spans that the pipeline finds for the target, as if the annotator had none.

        A span that lacks the target feature counts only if it has no feature of the project's.
        """
        name, mapping = self._mapped(copy.target.layer)
        # A step such as `context` adds features to a layer, and a plug-in need declare nothing.
        may_add = self._provides(name) or any(
            not stage.is_built_in or getattr(stage.annotator, "layer", None) in (name, mapping.type)
            for stage in self._stages
        )
        if name == "name" and not self._provides(name) and "en" in self._pipeline.model_languages:
            return self._english_names.spans(copy)
        if not may_add:
            self._report_missing(copy.target.layer)
        if not may_add or not self.supports_language(copy.document):
            return []
        layer = self._annotate(copy, name).select(name)
        spans = labelled_spans(layer, mapping.role_of(copy.target.feature))
        declared = set(map(mapping.role_of, copy.document.schema.features(copy.target.layer)))
        users_positions = {given.position for given in copy.given}
        return [
            span
            for span, values in zip(spans, categorical_values(layer))
            if span.label or (declared.isdisjoint(values) and span.position not in users_positions)
        ]

    def relations(self, copy: WorkingCopy, keep_arcs: bool) -> tuple[Document, list[Suggestion]]:
        """Returns the document with the pipeline's tags and trees, and the target's relations.

        If the target is the dependency layer, `keep_arcs` has the given arcs constrain the parser.
        """
        name, mapping = self._mapped(copy.target.layer)
        if not self._provides("deprel" if copy.target.is_tree else name):
            self._report_missing(copy.target.layer)
        if copy.target.is_tree:
            document = self._annotate(copy, "deprel", keep_trees=keep_arcs)
            return document, tree_arcs(document)
        document = self._annotate(copy, name)
        layer, feature = document.select(name), mapping.role_of(copy.target.feature)
        ends = relation_ends(layer)
        return document, labelled_relations(layer, feature, *ends) if ends else []

    def _annotate(self, copy: WorkingCopy, wanted: str, keep_trees: bool = True) -> Document:
        """Runs the steps on a new copy of the document, for the layer or token feature `wanted`.

        Steps that only find a relation's spans are skipped: INCEpTION drops a relation unless both
        its ends are the annotator's own.
        """
        document = self._input(copy, wanted)
        if not keep_trees:
            document.remove("head")
            document.remove("deprel")
        if not self.supports_language(document):
            return document
        arguments = {self._mapped(name)[0] for name in copy.argument_layers or ()}
        for stage in self._stages:
            provided = self._provided_by(stage)
            if wanted in provided:
                stage.with_probabilities().apply(document)
            elif not provided or not provided <= arguments:
                stage.apply(document)
        return document

    def _input(self, copy: WorkingCopy, wanted: str) -> Document:
        """Returns a copy under the pipeline's type map, without the labels that it is to give."""
        layers = copy.document.layers
        renamed = {name: layers.pop(name) for name in list(layers) if self._mapped(name)[0] != name}
        document = copy_with_trees(copy.document, layers)
        if self._pipeline.types:
            document.types = with_type_map(document.types, self._pipeline.types)
        document.pipeline_layers = frozenset({*self._pipeline.provides, wanted})
        document.assume_language(self._pipeline.language)
        for type_name, layer in renamed.items():
            name, mapping = self._mapped(type_name)
            features = {mapping.role_of(key): layer.column(key) for key in layer.features}
            document.add(name, layer, **features)
        if wanted in document.tables and wanted not in SEGMENTS and self._provides(wanted):
            del document.tables[wanted]
        elif wanted in document.tables:
            feature = self._mapped(copy.target.layer)[1].role_of(copy.target.feature)
            document.tables[wanted].unset(feature)
        return document
