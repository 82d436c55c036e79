"""Scores a pipeline against a gold corpus: token labels here, and the rest in `extraction`."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..annotators.trainable import Target, TrainableAnnotator
from ..pipeline import CaslineError, Document, Pipeline
from ..pipeline.arrays.kernels import Array, run_of_each_item, starts_of
from ..pipeline.data.lookup import layer_names, names_like
from ..pipeline.data.roles import SEGMENTS, ZONES, is_feature_of, is_shown
from ..pipeline.inputs.annotated import count_labels
from .extraction import Run, score_annotations
from .places import Places
from .prediction import annotate, bare
from .results import Results
from .selection import annotations_named
from .statistics import Counts, calibration, interval, percent

_UNCALIBRATED = ("morph", "lemma", "stem")
"""These are scored along with the POS tags, whose confidences say nothing about them."""


@dataclass(kw_only=True)
class TokenResults(Results):
    """Gold and predicted labels for each metric, token by token."""

    documents: list[Document] = field(default_factory=list)
    """The gold documents that have tokens."""
    confidences: list[float] = field(default_factory=list)
    gold: dict[str, list[Any]] = field(default_factory=dict)
    predicted: dict[str, list[Any]] = field(default_factory=dict)
    label_category: Callable[[str], str] = str
    """Maps a label of the main metric to its row in the report."""

    def right(self, role: str | None = None) -> tuple[Array, Array]:
        """Returns two token masks: which are correct, and which have a gold label."""
        gold, predicted = (
            np.array(side[role or self.target], object) for side in (self.gold, self.predicted)
        )
        labelled = gold.astype(bool)
        return (gold == predicted) & labelled, labelled

    def by_sentence(self, role: str | None = None) -> tuple[Array, Array]:
        """Returns each sentence's numbers of correct and of labelled tokens."""
        sentence = run_of_each_item(starts_of(self.lengths))
        right, labelled = self.right(role)
        size = len(self.lengths)
        return np.bincount(sentence, right, size), np.bincount(sentence, labelled, size)

    def unknown_score(self) -> float | None:
        right, labelled = (mask[~np.array(self.known)] for mask in self.right())
        return percent(right.sum(), labelled.sum())

    def mismatches(self) -> list[dict[str, Any]]:
        labels = zip(self.gold[self.target], self.predicted[self.target])
        rows = []
        for document in self.documents:
            places = Places(document)
            for index, (token, (expected, actual)) in enumerate(zip(document.tokens, labels)):
                if expected and expected != actual:
                    row = {"document": document.name, "kind": "miss", "label": expected}
                    place = places.describe([(token.begin, token.end)], index)
                    rows.append(row | place | {"instead": actual or ""})
        return rows

    def summary(self) -> dict[str, Any]:
        summary = super().summary()
        for role, labels in self.gold.items():
            if any(labels) and any(self.predicted[role]):
                summary[role] = self._accuracies(role)
        summary["tags"] = {tag: counts.scores() for tag, counts in self._by_tag().items()}
        if self.confidences and self.target not in _UNCALIBRATED:
            right, labelled = self.right()
            confidences = np.array(self.confidences)
            summary["calibration"] = calibration(confidences[labelled], right[labelled])
        return summary

    def _accuracies(self, role: str) -> dict[str, Any]:
        """Returns a metric's accuracy on all tokens, whole sentences, known and unknown words."""
        parts, wholes = self.by_sentence(role)
        (right, labelled), known = self.right(role), np.array(self.known)
        is_scored = wholes > 0
        return {
            "accuracy": percent(right.sum(), labelled.sum()),
            "interval": interval(parts, wholes),
            "sentence_accuracy": percent((parts == wholes)[is_scored].sum(), is_scored.sum()),
            "known": percent(right[known].sum(), labelled[known].sum()),
            "unknown": percent(right[~known].sum(), labelled[~known].sum()),
        }

    def _by_tag(self) -> dict[str, Counts]:
        """Returns the counts for precision and recall of each label, the most frequent first."""
        rows = zip(self.gold[self.target], self.predicted[self.target])
        pairs = [(expected, actual) for expected, actual in rows if expected]
        sides = [
            [expected for expected, actual in pairs if expected == actual],
            [expected for expected, _ in pairs],
            [actual for _, actual in pairs if actual],
        ]
        correct, in_gold, in_output = (Counter(map(self.label_category, side)) for side in sides)
        tags = sorted({*in_gold, *in_output}, key=lambda tag: (-in_gold[tag], tag))
        return {tag: Counts(correct[tag], in_gold[tag], in_output[tag]) for tag in tags}


def _trained_annotators(pipeline: Pipeline) -> dict[str, TrainableAnnotator]:
    """Returns the pipeline's trained annotators, by the layer that each has learned."""
    return {
        annotator.learned_layer[0]: annotator
        for annotator in pipeline.annotators
        if isinstance(annotator, TrainableAnnotator) and annotator.learned_layer
    }


def default_layer(pipeline: Pipeline, gold: Sequence[Document]) -> str:
    """Returns what to score without `--layer`, of the layers that the gold has.

    That is the layers of the pipeline's rules, all together; else its last learned layer other
    than POS tags; else the POS tags. Raises an error if only other names could pair the two.
    """

    def is_in_gold(layer: str) -> bool:
        return any(count_labels(document, layer) for document in gold)

    rule_layers = dict.fromkeys(
        role
        for step in pipeline.annotators
        for role in (() if isinstance(step, TrainableAnnotator) else step.provides)
        if is_shown(role) and role not in (*SEGMENTS, *ZONES) and not is_feature_of("token", role)
        if not any(role in document.tokens.features for document in gold)
    )
    if scored := list(filter(is_in_gold, rule_layers)):
        if others := [layer for layer in rule_layers if layer not in scored]:
            logging.getLogger("casline").warning(
                f"the gold has no {', '.join(others)}, so only {', '.join(scored)} can be scored. "
                "If it has other names for them, give those with --layer and --gold-layer"
            )
        return ",".join(scored)
    learned = (layer for layer in reversed(_trained_annotators(pipeline)) if layer != "pos")
    if layer := next(filter(is_in_gold, learned), None):
        return layer
    gold_names = sorted({name for document in gold for name in layer_names(document)})
    if rule_layers and gold_names and not any(map(is_in_gold, ("pos", "upos", "lemma"))):
        raise CaslineError(
            f"the pipeline writes {', '.join(rule_layers)}, and the gold has "
            f"{', '.join(gold_names)}. Say which to compare, as in "
            f"--layer {next(iter(rule_layers))} --gold-layer {gold_names[0]}."
        )
    return "pos"


def _annotator_of(
    target: Target, pipeline: Pipeline, gold: Sequence[Document]
) -> TrainableAnnotator | None:
    """Returns the annotator that learned the target's layer, or None if rules make it."""
    annotators, names = _trained_annotators(pipeline), [target.main_layer]
    if not target.is_token_feature and not names_like(target.layer, pipeline.provides):
        # A brat type is one label of a layer.
        layers = (annotations_named(document, target.layer) for document in gold)
        names += [table.name for layer in layers for table in layer.tables]
    learned = (layer for name in names for layer in names_like(name, annotators))
    return annotators.get(next(learned, ""))


def collect(
    pipeline: Pipeline,
    gold: Sequence[Document],
    layer: str | None = None,
    gold_layer: str | None = None,
    is_raw: bool = False,
) -> Results:
    """Runs the pipeline on copies of the gold documents, and compares the two.

    `gold_layer` is what the gold calls the layer. With `is_raw`, annotations are predicted from
    the bare text; token labels always need the gold tokens.
    """
    layer = layer or default_layer(pipeline, gold)
    return collect_runs([(pipeline, gold)], layer, gold_layer, is_raw)


def collect_runs(
    runs: Iterable[tuple[Pipeline, Sequence[Document]]],
    layer: str,
    gold_layer: str | None = None,
    is_raw: bool = False,
) -> Results:
    """Pools the results of several pipelines, each on its own gold documents, as `collect` does."""
    target = Target.parse(layer)
    with_annotators = (
        Run(pipeline, _annotator_of(target, pipeline, gold), gold) for pipeline, gold in runs
    )
    if not target.is_token_feature:
        return score_annotations(with_annotators, layer, gold_layer, is_raw)
    if gold_layer:
        raise CaslineError(f"--gold-layer is for spans and relations, not '{layer}'. Drop it.")
    results = TokenResults(layer=target.layer, label_category=target.component.label_category)
    for run in with_annotators:
        _add_token_labels(results, run, target)
    results.target = _main_metric(results, target.layer)
    return results


def _add_token_labels(results: TokenResults, run: Run, target: Target) -> None:
    """Runs a pipeline on the gold tokens, and adds the labels of both sides to the results."""
    pipeline, annotator, gold = run
    known_words = annotator.known_words if annotator else frozenset()
    results.is_learned = annotator is not None
    for reference in [document for document in gold if len(document.tokens)]:
        predicted = bare(reference, target.component.gold_inputs)
        annotate(pipeline, predicted)
        for side, document in ((results.gold, reference), (results.predicted, predicted)):
            for metric, labels in target.component.scored_labels(document, target).items():
                side.setdefault(metric, []).extend(labels)
        results.documents.append(reference)
        results.add_words(reference, known_words)
        if annotator:
            results.confidences += annotator.confidences(reference, predicted, target)


def _main_metric(results: TokenResults, layer: str) -> str:
    """Returns the name of the headline metric, or raises an error if it cannot be scored."""
    scorable = [
        metric
        for metric, labels in results.gold.items()
        if any(labels) and any(results.predicted[metric])
    ]
    preferred = layer if layer in results.gold else next(iter(results.gold), layer)
    if preferred in scorable:
        return preferred
    if scorable and layer == "pos":  # the corpus has only universal tags, or only lemmas
        return scorable[0]
    raise CaslineError(
        f"nothing to score: the corpus and the pipeline share no '{layer}' labels. "
        "Check --layer, the model, and the corpus's format."
    )


def summarize(results: Results) -> dict[str, Any]:
    """Returns all scores as `evaluate --json` prints them: by metric, label and genre."""
    return results.summary()
