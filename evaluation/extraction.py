"""Scores of spans, relations and document labels, with each miss and false hit."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..annotators.trainable import Target, TrainableAnnotator
from ..pipeline import CaslineError, Document, Pipeline
from ..pipeline.arrays.kernels import Array
from ..pipeline.data.lookup import names_like
from ..pipeline.data.roles import SEGMENTS, is_feature_of, is_shown
from ..pipeline.errors import suggest
from .matching import Item, Tally, overlapping_items
from .places import Places
from .prediction import Predictor
from .results import Results
from .selection import (
    LayerChoice,
    Side,
    annotations_named,
    check_present,
    select_items,
)
from .statistics import interval, percent


class Run(NamedTuple):
    """A pipeline, its annotator that learned the scored layer, and the documents to score it on."""

    pipeline: Pipeline
    annotator: TrainableAnnotator | None
    gold: Sequence[Document]


class _ScoredDocument(NamedTuple):
    """The gold and the predicted items of one document."""

    places: Places
    gold: Set[Item]
    predicted: Set[Item]
    first_sentence: int
    """The index of its first sentence in the corpus, as `first_token` is of its first token."""
    first_token: int

    def sentence_of(self, item: Item) -> int:
        """Returns the index in the corpus of the sentence in which an item begins."""
        begin = min(item.spans)[0] if item.spans else 0
        return self.first_sentence + self.places.sentence_of(self.places.token_at(begin))


@dataclass(kw_only=True)
class AnnotationResults(Results):
    """Gold and predicted annotations, document by document."""

    kind: str
    compared: list[str]
    """What must be equal in a match."""
    documents: list[_ScoredDocument] = field(default_factory=list)

    def by_sentence(self) -> tuple[Array, Array]:
        """Returns each sentence's numerator and denominator of the exact F1."""
        parts, wholes = np.zeros((2, len(self.lengths)))
        for document in self.documents:
            for item in (*document.gold, *document.predicted):
                sentence = min(document.sentence_of(item), len(parts) - 1)
                parts[sentence] += item in document.gold and item in document.predicted
                wholes[sentence] += 1
        return parts, wholes

    def unknown_score(self) -> float | None:
        are_predicted = []
        for places, gold, predicted, _, first in self.documents:
            for item in gold:
                tokens = [(places.token_at(s[0]), places.token_at(s[-1] - 1)) for s in item.spans]
                if not all(all(self.known[first + a : first + b + 1]) for a, b in tokens):
                    are_predicted.append(item in predicted)
        return percent(sum(are_predicted), len(are_predicted))

    def mismatches(self) -> list[dict[str, Any]]:
        return [row for document in self.documents for row in _mismatches(document)]

    def tally(self) -> Tally:
        """Returns the counts of annotations and matches for each label."""
        return Tally.of((document.gold, document.predicted) for document in self.documents)

    def summary(self) -> dict[str, Any]:
        tally = self.tally()
        documents = (scored.places.document for scored in self.documents)
        return super().summary() | {
            "documents": len({(d.name, d.text) for d in documents}),  # folds may share one
            "kind": self.kind,
            "compared": self.compared,
            self.target: tally.scores() | {"interval": interval(*self.by_sentence())},
            "tags": tally.scores_by_label(),
            "mismatches": self.mismatches(),
        }


def _mismatches(document: _ScoredDocument) -> list[dict[str, Any]]:
    """Returns a document's misses and false hits in text order, each in its sentence.

    `instead` lists what the other side has that overlaps it, and is no match either.
    """
    misses, false_hits = document.gold - document.predicted, document.predicted - document.gold
    overlaps: Mapping[Item, list[Item]] = overlapping_items(misses, false_hits)
    reverse_overlaps = defaultdict(list)
    for miss, others in overlaps.items():
        for other in others:
            reverse_overlaps[other].append(miss)
    places, rows = document.places, []
    for item in sorted(misses | false_hits, key=lambda item: (sorted(item.spans), item.label)):
        others = (overlaps if item in misses else reverse_overlaps).get(item, [])
        instead = (f"{places.describe(other.spans)['text']} ({other.label})" for other in others)
        rows.append(
            {
                "document": places.document.name,
                "kind": "miss" if item in misses else "false hit",
                "label": item.label,
                "spans": item.spans,
                **places.describe(item.spans),
                "instead": "; ".join(map(str.strip, instead)),
            }
        )
    return rows


def _choices(layer: str, gold_layer: str | None) -> tuple[LayerChoice, LayerChoice]:
    """Returns the layers and features to compare, as the pipeline and as the gold call them."""
    choice = LayerChoice.parse(layer)
    gold_choice = LayerChoice.parse(gold_layer) if gold_layer else choice
    if gold_choice.features is None:
        gold_choice = gold_choice._replace(features=choice.features)
    if any(len(ours or ()) != len(theirs or ()) for ours, theirs in zip(choice, gold_choice)):
        raise CaslineError(
            f"--gold-layer {gold_layer} doesn't fit --layer {layer}. Name as many layers and "
            "features in each, in the same order."
        )
    return choice, gold_choice


def score_annotations(
    runs: Iterable[Run], layer: str, gold_layer: str | None, is_raw: bool
) -> AnnotationResults:
    """Runs each pipeline on copies of its gold documents, and compares the annotations."""
    choice, gold_choice = _choices(layer, gold_layer)
    gold, predicted = list[Document](), list[Document]()
    vocabularies, provides, label_feature = list[frozenset[str]](), set[str](), None
    for pipeline, annotator, documents in runs:
        gold += documents
        predicted += map(Predictor(pipeline, annotator, choice, gold_choice, is_raw), documents)
        vocabularies += [annotator.known_words if annotator else frozenset()] * len(documents)
        provides |= pipeline.provides
        if annotator and annotator.learned_layer:
            label_feature = annotator.learned_layer[1]
    for name, gold_name in zip(choice.layers, gold_choice.layers):
        gold_layers = (annotations_named(document, gold_name) for document in gold)
        # A pipeline that gives `name` may give the brat type `LOC`, even if it found none.
        tables = {table.name for layer in gold_layers for table in layer.tables}
        if name != gold_name or provides.isdisjoint(tables):
            _check_predicted(name, predicted, provides)
        advice = "" if gold_layer else "Give the gold's own term with --gold-layer."
        check_present(gold, gold_name, "the gold", advice)
    sides = [Side(gold, gold_choice), Side(predicted, choice)]
    selection = select_items(sides, label_feature or "value")
    name = Target.parse(layer).layer
    results = AnnotationResults(
        target=name, layer=name, kind=selection.kind, compared=selection.compared
    )
    results.is_learned = label_feature is not None
    for document, known_words, expected, actual in zip(gold, vocabularies, *selection.items):
        places, sizes = Places(document), (len(results.lengths), len(results.words))
        results.documents.append(_ScoredDocument(places, expected.keys(), actual.keys(), *sizes))
        results.add_words(places.document, known_words)
    if not results.words:
        raise CaslineError("the gold has no text. Check the files, and --view.")
    _warn_if_reversed(results.documents)
    return results


def _check_predicted(name: str, predicted: Sequence[Document], provides: set[str]) -> None:
    """Raises an error if the pipeline neither provides a layer nor made any such annotation."""
    is_provided = names_like(name, provides)
    if not is_provided and not any(len(annotations_named(d, name)) for d in predicted):
        layers = {role for role in provides if is_shown(role) and not is_feature_of("token", role)}
        raise CaslineError(
            f"the pipeline gives no '{name}'. {suggest(name, layers - set(SEGMENTS))} "
            "Name the pipeline with -p or --model, and the gold's own term with --gold-layer."
        )


def _warn_if_reversed(documents: Sequence[_ScoredDocument]) -> None:
    """Warns if more relations would match with their two ends swapped."""
    straight = swapped = 0
    for document in documents:
        for item in (item for item in document.predicted if len(item.spans) == 2):
            straight += item in document.gold
            swapped += item._replace(spans=item.spans[::-1]) in document.gold
    if swapped > straight:
        logging.getLogger("casline").warning(
            f"{swapped} relation(s) would match in the other direction. In a rule, list the "
            "feature of the gold's source (brat's Arg1) first"
        )
