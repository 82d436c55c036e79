"""Suggestions for a layer of relations, between the spans that the annotator has made."""

import dataclasses
from collections.abc import Iterator, Sequence

from ...pipeline import Model
from ..relations.graph import Relation, SpanGraph
from ..relations.model import RelationModel
from .feedback import Feedback, Judgement
from .project_model import ProjectModel
from .served import ServedPipeline
from .target import AllowedLabels, Offsets, Suggestion, WorkingCopy

_PHRASE_CHARACTERS = 200
_MAX_ARCS = 5_000
"""Documents beyond so many dependency arcs teach no classifier, so that training stays quick."""


class _Findings:
    """An annotator's spans, and the relations that the served pipeline finds between them."""

    def __init__(self, served: ServedPipeline, copy: WorkingCopy, keep_arcs: bool) -> None:
        self.copy, layers = copy, copy.argument_layers or []
        annotated, relations = served.relations(copy, keep_arcs)
        # Tokens are labelled by their tags, which only the pipeline's copy may have.
        graph = SpanGraph.of(annotated if layers == ["token"] else copy.document, layers)
        self.graph = dataclasses.replace(graph, document=annotated)
        self._offsets: list[Offsets] = [(span.begin, span.end) for span in graph.spans]
        self._index = {offsets: row for row, offsets in reversed(list(enumerate(self._offsets)))}
        self.relations = list(filter(self.is_possible, relations))

    def is_possible(self, relation: Suggestion) -> bool:
        """Returns whether a relation links two of the annotator's spans, as the layer allows."""
        if relation.source not in self._index or (relation.begin, relation.end) not in self._index:
            return False
        sentences = set(map(self.copy.sentence_at, (relation.source[0], relation.begin)))
        return self.copy.target.crosses_sentences or len(sentences) == 1

    def training_graph(self) -> SpanGraph:
        """Returns the spans in the text that the annotator has read, with their own relations."""
        graph, index = self.graph, self._index
        count = sum(begin <= self.copy.read_until for begin, _ in self._offsets)
        relations = [
            Relation(index[given.source], index[given.begin, given.end], given.label)
            for given in self.copy.given
            if given.source in index and (given.begin, given.end) in index
        ]
        columns = (graph.spans[:count], graph.layers[:count], graph.values[:count])
        return SpanGraph(graph.document, *columns, relations)

    def judgements(self) -> Iterator[Judgement]:
        """Yields what the annotator made of the pipeline's relations in the text that they read."""
        copy = self.copy
        labels = {given.position: given.label for given in copy.given}
        attached = {given.begin for given in copy.given}
        for relation in self.relations:
            is_read = relation.end <= copy.read_until
            if relation.begin in attached if copy.target.is_tree else is_read:
                verdict = labels.get(relation.position)
                yield Judgement(relation.label, self.phrase(relation), verdict)

    def phrase(self, relation: Suggestion) -> str:
        """Returns a relation's direction and the text between its ends; for an arc, its words."""
        text, target = self.copy.document.text, (relation.begin, relation.end)
        source = relation.source or target
        if self.copy.target.is_tree:
            return f"{text[slice(*source)]} > {text[slice(*target)]}".lower()
        (_, start), (stop, _) = sorted([source, target])
        words = text[start : min(stop, start + _PHRASE_CHARACTERS)].lower().split()
        return " ".join([">" if source <= target else "<", *words])

    def predictions(self, model: RelationModel) -> list[Suggestion]:
        """Returns the relations that a model predicts between the annotator's spans."""
        offsets = self._offsets
        return [
            Suggestion(*offsets[target], label, confidence, offsets[source])
            for source, target, label, confidence in model.predict(
                self.graph, self.copy.target.crosses_sentences
            )
        ]


def learn_relations(served: ServedPipeline, copies: Sequence[WorkingCopy]) -> Model:
    """Returns a model of the annotator's relations, and of their verdicts on the pipeline's."""
    is_tree = any(copy.target.is_tree for copy in copies)
    graphs, judgements, relation_count = [], list[Judgement](), 0
    for copy in copies:
        if copy.given:
            findings = _Findings(served, copy, keep_arcs=False)
            judgements += findings.judgements()
            if not is_tree or relation_count < _MAX_ARCS:
                graphs.append(findings.training_graph())
            relation_count += len(copy.given)
    model = Model(parts={"feedback": Feedback.of(judgements, relation_count).save()})
    if relations := RelationModel.train(graphs, known_targets_only=is_tree):
        model.parts["relations"] = relations.save()
    return model


def suggest_relations(
    served: ServedPipeline, copy: WorkingCopy, model: ProjectModel, allowed: AllowedLabels
) -> list[Suggestion]:
    """Returns relations that the annotator has not drawn, or has drawn without a label.

    A learned relation wins over the pipeline's. In the dependency layer the parser knows better,
    so learned arcs only replace those that the annotator has corrected before.
    """
    findings, is_tree = _Findings(served, copy, keep_arcs=True), copy.target.is_tree
    revised = (model.feedback.revise(r, findings.phrase(r)) for r in findings.relations)
    from_pipeline = [
        relation for relation in revised if relation and (relation.label or not is_tree)
    ]
    learned = findings.predictions(model.relations) if model.relations else []
    one_source = is_tree or bool(model.relations and model.relations.one_source)
    drawn = {given.position for given in copy.given}
    labelled = [given for given in copy.given if given.label]
    taken = {given.position for given in labelled}
    taken_targets = {(given.begin, given.end) for given in labelled if one_source}
    suggestions = []
    for relations in (from_pipeline, learned) if is_tree else (learned, from_pipeline):
        accepted = [
            relation
            for relation in allowed.filter(relations)
            if relation.position not in taken
            and (
                bool(relation.label)
                if relation.position in drawn
                else (relation.begin, relation.end) not in taken_targets
            )
        ]
        taken |= {relation.position for relation in accepted}
        taken_targets |= {(relation.begin, relation.end) for relation in accepted if one_source}
        suggestions += accepted
    return suggestions
