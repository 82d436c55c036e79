"""Suggestions for one feature of one layer, from a pipeline and an annotator's annotations."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from ...pipeline import CaslineError, Model, Pipeline
from .project_model import ProjectModel
from .relations import learn_relations, suggest_relations
from .served import ServedPipeline
from .spans import learn_spans, suggest_spans
from .target import AllowedLabels, Suggestion, WorkingCopy
from .tokens import learn_token_labels, suggest_token_labels


class Recommender:
    """Suggests labels and trains project models, with the pipeline for each document's language."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._served = pipeline, cache(ServedPipeline)

    def _served_for(self, copy: WorkingCopy) -> ServedPipeline:
        """Returns the pipeline for the document's language, or else the default one."""
        try:
            return self._served(self._pipeline.for_document(copy.document))
        except CaslineError:  # a project's model can be trained in any language
            return self._served(self._pipeline.for_language(None))

    def suggest(
        self, copy: WorkingCopy, model: ProjectModel | None, allowed: AllowedLabels
    ) -> list[Suggestion]:
        """Returns the suggestions for a document in text order, each once."""
        if not len(copy.document.tokens):
            return []
        if copy.argument_layers is not None:
            suggest = suggest_relations
        else:
            suggest = suggest_token_labels if copy.target.role else suggest_spans
        suggestions = suggest(self._served_for(copy), copy, model or ProjectModel(Model()), allowed)
        surest_last = sorted(suggestions, key=lambda suggestion: suggestion.confidence)
        distinct = {(item.position, item.label): item for item in surest_last}
        return sorted(distinct.values())

    def learn(self, copies: Sequence[WorkingCopy]) -> Model:
        """Trains a model on one annotator's documents, with their commonest language's pipeline.

        No earlier project model is used, so that no annotator is offered another's labels.
        """
        copies = [copy for copy in copies if len(copy.document.tokens)]
        if not copies:
            return Model()
        [(served, _)] = Counter(map(self._served_for, copies)).most_common(1)
        if copies[0].argument_layers is not None:
            return learn_relations(served, copies)
        if role := copies[0].target.role:
            return learn_token_labels(served, copies, role)
        return learn_spans(served, copies)
