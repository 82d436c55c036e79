"""Suggestions for a layer of spans: the annotator's model first, then the served pipeline."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...pipeline import Document, Model
from ..learning.words import tagger_form
from ..tag.spans import find_spans
from ..tag.tagger import Tagger
from .corrections import train_span_tagger
from .feedback import Feedback, Judgement
from .project_model import ProjectModel
from .sentences import SentenceClassifier
from .served import ServedPipeline
from .target import AllowedLabels, Suggestion, WorkingCopy

_MIN_VOCABULARY = 1000
"""A span tagger that knows fewer words takes any capitalized word for a name."""
_SURE = 0.75
"""A sentence's learned label outranks the pipeline's if it has this probability."""


def learn_spans(served: ServedPipeline, copies: Sequence[WorkingCopy]) -> Model:
    """Returns a model of the annotator's spans, and of their verdicts on the pipeline's."""
    copies, model = [copy for copy in copies if copy.given], Model()
    if not copies:
        return model
    if copies[0].target.anchoring != "sentences":
        model = train_span_tagger(copies)
    elif classifier := SentenceClassifier.train(copies):
        model.parts["sentence_labels"] = classifier.save()
    judgements = (judgement for copy in copies for judgement in _judgements(served, copy))
    annotation_count = sum(len(copy.given) for copy in copies)
    model.parts["feedback"] = Feedback.of(judgements, annotation_count).save()
    return model


def _judgements(served: ServedPipeline, copy: WorkingCopy) -> Iterator[Judgement]:
    """Yields what the annotator made of each span of the pipeline in the text that they read."""
    labels = {given.position: given.label for given in copy.given}
    anchoring = _Anchoring(copy)
    for span in served.spans(copy):
        if span.end <= copy.read_until and (pieces := anchoring.fit(span)):
            yield Judgement(span.label, _phrase(span, copy), labels.get(pieces[0].position))


def suggest_spans(
    served: ServedPipeline, copy: WorkingCopy, model: ProjectModel, allowed: AllowedLabels
) -> list[Suggestion]:
    """Returns spans that fit the layer's anchoring, and overlap no labelled one of the annotator.

    Where they overlap, a span that was learned wins over the pipeline's, and that over a guess.
    """
    findings = served.spans(copy)
    revised = (model.feedback.revise(span, _phrase(span, copy)) for span in findings)
    learned, guesses = _predict(copy.document, model)
    if model.tagger and len(model.tagger.known_words) < _MIN_VOCABULARY:
        served_labels = model.feedback.labels | {span.label for span in findings}
        guesses = [span for span in guesses if span.label not in served_labels]
    anchoring, is_covered = _Anchoring(copy), np.zeros(len(copy.document.text), np.bool_)
    suggestions: list[Suggestion] = []
    accepted = [given for given in copy.given if given.label]
    for spans in (learned, list(filter(None, revised)), guesses):
        for span in accepted:
            is_covered[span.begin : span.end] = True
        fitted = [piece for span in allowed.filter(spans) for piece in anchoring.fit(span)]
        accepted = [span for span in fitted if not is_covered[span.begin : span.end].any()]
        suggestions += accepted
    return suggestions


def _predict(document: Document, model: ProjectModel) -> tuple[list[Suggestion], list[Suggestion]]:
    """Returns the spans of the annotator's model: those that it has evidence for, and guesses."""
    if model.sentence_classifier:
        spans = model.sentence_classifier.predict(document)
        is_sure = [span.confidence >= _SURE for span in spans]
    elif model.tagger:
        spans, is_sure = _tagged_spans(model.tagger, document)
    else:
        return [], []
    rows = list(zip(spans, is_sure))
    return [span for span, sure in rows if sure], [span for span, sure in rows if not sure]


def _tagged_spans(tagger: Tagger, document: Document) -> tuple[list[Suggestion], list[bool]]:
    """Returns the spans that a BIO tagger finds, and for each whether it knows any of its words."""
    offsets, labels, confidences = find_spans(tagger, document, with_confidence=True)
    is_known = [tagger_form(word) in tagger.known_words for word in document.words.texts()]
    spans = [
        Suggestion(begin, end, label or "", confidence)
        for (begin, end), label, confidence in zip(offsets.tolist(), labels, confidences)
    ]
    token_ranges = document.tokens.begin.searchsorted(offsets).tolist()
    return spans, [any(is_known[first:stop]) for first, stop in token_ranges]


def _phrase(span: Suggestion, copy: WorkingCopy) -> str:
    """Returns a span's text in lower case, with single spaces."""
    return " ".join(copy.document.text[span.begin : span.end].lower().split())


class _Anchoring:
    """Fits spans to what a layer's annotations may cover. INCEpTION drops any other span."""

    def __init__(self, copy: WorkingCopy) -> None:
        self._copy, self._mode = copy, copy.target.anchoring
        self._units = copy.document.select("sentence" if self._mode == "sentences" else "token")

    def fit(self, span: Suggestion) -> list[Suggestion]:
        """Returns a span widened to whole tokens or sentences, in pieces if the layer needs that.

        Returns nothing for tokens that cross a sentence boundary where the layer forbids it.
        """
        copy, units = self._copy, self._units
        crosses = copy.sentence_at(span.begin) < copy.sentence_at(span.end - 1)
        is_too_long = crosses and not copy.target.crosses_sentences
        rows = slice(
            units.end.searchsorted(span.begin, "right"), units.begin.searchsorted(span.end)
        )
        pieces = list(zip(units.begin[rows].tolist(), units.end[rows].tolist()))
        if self._mode == "singleToken" or (self._mode == "sentences" and is_too_long):
            return [span._replace(begin=begin, end=end) for begin, end in pieces]
        if is_too_long or not pieces:
            return []
        if self._mode == "characters":
            return [span]
        return [span._replace(begin=pieces[0][0], end=pieces[-1][1])]
