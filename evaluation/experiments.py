"""Cross-validation, learning curves, comparisons of taggers, and Baum-Welch training."""

import dataclasses
import itertools
import statistics
import time
import timeit
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ..annotators.learning.words import Sequences
from ..annotators.tag.hmm.baum_welch import reestimate
from ..annotators.trainable import Target
from ..annotators.training.recipes import hmm_of, train, with_hmm
from ..pipeline import CaslineError, Document, Model, Pipeline
from ..pipeline.arrays.kernels import Array, run_of_each_item, starts_of
from ..pipeline.arrays.strings import drop_vocabularies
from ..pipeline.data.column import Column
from ..pipeline.formats.tokens import relation_ends
from .extraction import AnnotationResults
from .prediction import annotate, bare, with_segments
from .results import Results
from .statistics import paired_p_value, percent
from .tagging import collect, collect_runs, default_layer

CURVE_SHARES = (0.03, 0.1, 0.3)
FEWEST_TIMINGS, _ENOUGH_SECONDS = 3, 0.5
_UNNEEDED_STEPS = {
    "pos": ("morph_tagger", "lemmatizer", "stemmer"),
    "upos": ("morph_tagger", "lemmatizer", "stemmer"),
    "morph": ("lemmatizer", "stemmer"),
    "lemma": ("stemmer",),
}
"""The steps of a model that come after the one which gives each token feature."""
Curve = list[tuple[int, float]]


def sentence_count(documents: Sequence[Document]) -> int:
    return sum(len(document.sentence_starts()) - 1 for document in documents)


def token_count(documents: Sequence[Document]) -> int:
    return sum(len(document.tokens) for document in documents)


def subset(documents: Sequence[Document], chosen: Array) -> list[Document]:
    """Returns the documents cut down to the sentences that `chosen` marks, among all of theirs."""
    parts, done = [], 0
    for document in documents:
        starts = document.sentence_starts()
        mask, done = chosen[done : done + len(starts) - 1], done + len(starts) - 1
        if len(mask) and mask.all():
            parts.append(document)
        elif mask.any():
            tokens, layers = document.tokens.take(mask[run_of_each_item(starts)]), {}
            for name, layer in document.layers.items():
                first = np.searchsorted(tokens.end, layer.begin, "right")
                layers[name] = layer.take(first < np.searchsorted(tokens.begin, layer.end))
            part = document.copy(layers | {"token": tokens}, with_references=True)
            _number_sentences(part, document)
            for name in part.tables.keys() - {"token"}:
                for end in relation_ends(layers[name]) or ():  # one may lie in another sentence
                    relations = part.select(name)
                    part.remove(relations.take(~relations.any_column(end).is_set()))
            parts.append(part)
    return parts


def _number_sentences(part: Document, whole: Document) -> None:
    """Gives each sentence without an id its number in the whole, to list errors under."""
    if table := part.tables.get("sentence"):
        first_tokens = whole.tokens.begin.searchsorted(table.begin)
        numbers = whole.sentence_starts().searchsorted(first_tokens) + 1
        ids = [id or str(n) for id, n in zip(table.column("id").texts(), numbers.tolist())]
        table.put("id", slice(None), Column.of_text(ids))  # even if its UIMA type has no `id`


def folds(
    documents: Sequence[Document], count: int
) -> Iterator[tuple[list[Document], list[Document]]]:
    """Yields the training and test documents of each cross-validation fold.

    A fold is contiguous, since nearby sentences share words, and of whole documents if there are
    enough. Copies of one text count once.
    """
    distinct = {"".join(d.text.split()): d for d in reversed(documents)}
    documents = [d if len(d.tokens) else with_segments(d) for d in reversed(distinct.values())]
    lengths = [sentence_count([document]) for document in documents]
    size = sum(lengths)
    if not 2 <= count <= size:
        raise CaslineError(f"cannot cut {size} sentence(s) into {count} folds. Use fewer, but 2.")
    fold = np.arange(size) * count // size
    edges = starts_of(lengths)
    by_document = ((edges[:-1] + edges[1:]) // 2 * count // size)[run_of_each_item(edges)]
    if len(set(by_document.tolist())) == count:
        fold = by_document
    for number in reversed(range(count)):
        yield subset(documents, fold != number), subset(documents, fold == number)


def cross_validate(
    documents: Sequence[Document], count: int, load: Callable[[Model], Pipeline], **recipe: Any
) -> tuple[Results, list[float]]:
    """Trains and scores each fold, and returns the pooled results and each fold's score."""
    splits = list(folds(documents, count))
    runs = ((load(train(training, **recipe)), test) for training, test in splits)
    results = collect_runs(runs, recipe.get("layer") or "pos")
    edges = starts_of([sentence_count(test) for _, test in splits])[1:-1]
    parts, wholes = (np.split(side, edges) for side in results.by_sentence())
    return results, [percent(part.sum(), whole.sum()) or 0.0 for part, whole in zip(parts, wholes)]


def learning_curve(
    training: Sequence[Document], test: Sequence[Document], shares: Sequence[float], **recipe: Any
) -> Curve:
    """Trains on each share of the sentences, and returns (training tokens, score) pairs."""
    size, curve = sentence_count(training), []
    rank = np.random.RandomState(0).permutation(size)
    for share in shares:
        part = subset(training, rank < share * size)
        try:
            model = train(part, **recipe)
        except CaslineError:  # so small a part may hold no labels
            continue
        results = collect(Pipeline.load(model=model), test, recipe.get("layer"))
        curve.append((token_count(part), results.score()))
    return curve


def timing_curve(pipeline: Pipeline, documents: Sequence[Document]) -> Curve:
    """Tags growing parts of the documents, and returns (tokens, seconds) pairs."""

    def tag(part: list[Document]) -> None:
        _tag(pipeline, list(map(bare, part)))

    documents = list(map(with_segments, documents))
    size, curve = sentence_count(documents), []
    for share in (0.125, 0.25, 0.5, 0.75, 1):
        part = subset(documents, np.arange(size) < share * size)
        times = timeit.repeat(partial(tag, part), number=1, repeat=3)
        curve.append((token_count(part), min(times)))
    return curve


@dataclass
class ComparedModel:
    """One model's scores, speed and size in a comparison."""

    name: str
    results: Results
    tokens_per_second: int
    model_bytes: int
    training_seconds: float | None = None
    curve: Curve = field(default_factory=list)


def measure_model(
    name: str,
    model: Model,
    test: Sequence[Document],
    layer: str | None = None,
    gold_layer: str | None = None,
) -> ComparedModel:
    """Scores a model and times its tagger, without the steps that come after that."""
    layer = layer or default_layer(Pipeline.load(model=model), test)
    unneeded = _UNNEEDED_STEPS.get(Target.parse(layer).layer, ())
    steps = [step for step in model.annotators if step not in unneeded]
    pipeline = Pipeline.load(model=dataclasses.replace(model, annotators=steps))
    return measure_pipeline(name, pipeline, len(model.to_bytes()), test, layer, gold_layer)


def measure_pipeline(
    name: str,
    pipeline: Pipeline,
    size: int,
    test: Sequence[Document],
    layer: str | None = None,
    gold_layer: str | None = None,
) -> ComparedModel:
    """Scores a pipeline whose files take `size` bytes, and times it with empty caches."""
    results, times = collect(pipeline, test, layer, gold_layer), list[float]()
    gold_inputs = Target.parse(results.layer).component.gold_inputs
    tokenized = list(map(with_segments, test))
    while len(times) < FEWEST_TIMINGS or (sum(times) < _ENOUGH_SECONDS and len(times) < 100):
        drop_vocabularies()
        copies = [bare(document, gold_inputs) for document in tokenized]
        times.append(timeit.timeit(partial(_tag, pipeline, copies), number=1))
    return ComparedModel(name, results, round(len(results.words) / statistics.median(times)), size)


def _tag(pipeline: Pipeline, documents: Sequence[Document]) -> None:
    for document in documents:
        annotate(pipeline, document)


def train_and_measure(
    training: Sequence[Document], test: Sequence[Document], with_curve: bool, **recipe: Any
) -> ComparedModel:
    """Trains a model, then scores and times it, optionally with a learning curve."""
    started = time.perf_counter()
    model = train(training, **recipe)
    seconds = round(time.perf_counter() - started, 1)
    compared = measure_model(recipe["tagger"], model, test, recipe.get("layer"))
    compared.training_seconds = seconds
    if with_curve:
        compared.curve = learning_curve(training, test, CURVE_SHARES, **recipe)
        compared.curve.append((token_count(training), compared.results.score()))
    return compared


def comparison(models: Sequence[ComparedModel]) -> dict[str, Any]:
    """Returns the models ranked by score, with a significance test for each pair."""
    ranked = sorted(models, key=lambda compared: -compared.results.score())
    rows = []
    for compared in ranked:
        results = compared.results
        rows.append(
            {
                "tagger": compared.name,
                "score": results.score(),
                "unknown": results.unknown_score() if results.is_learned else None,
                "tokens_per_second": compared.tokens_per_second,
                "training_seconds": compared.training_seconds,
                "model_bytes": compared.model_bytes,
                "curve": compared.curve,
            }
        )
        if isinstance(results, AnnotationResults):
            scores = results.tally().scores()
            rows[-1] |= {"macro": scores["macro"]["f1"], "overlap": scores["overlap"]["f1"]}
    if len(layers := {compared.results.layer for compared in models}) > 1:
        raise CaslineError(
            f"these predict {' and '.join(sorted(layers))}. Choose one with --layer."
        )
    measure = "F1" if isinstance(ranked[0].results, AnnotationResults) else "accuracy"
    return {
        "measure": f"{ranked[0].results.target} {measure}",
        "taggers": rows,
        "differences": list(itertools.starmap(_difference, itertools.combinations(ranked, 2))),
        "timings": FEWEST_TIMINGS,
    }


def _difference(higher: ComparedModel, lower: ComparedModel) -> dict[str, Any]:
    """Returns the p-value and verdict of a paired significance test between two models."""
    p = paired_p_value(higher.results.by_sentence(), lower.results.by_sentence())
    is_clear = bool(p < 0.05)
    verdict = f"{higher.name} is better" if is_clear else "no clear difference"
    names = {"better": higher.name, "worse": lower.name}
    return names | {"p": round(p, 3), "significant": is_clear, "verdict": verdict}


def baum_welch(
    model: Model,
    texts: Sequence[Document],
    iterations: int,
    dev: Sequence[Document],
    report: Callable[[int, float | None, float | None], None],
) -> Model:
    """Re-estimates an HMM on untagged text, and returns the last model, or the best on `dev`."""
    segmenter = Pipeline.of("whitespace_tokenizer", "sentence_splitter", model=model)
    segmenter.process(texts)
    words = [word for text in texts for word in text.words.texts()]
    if not words:
        raise CaslineError("the untagged corpus holds no words. Check the paths.")
    lengths = np.concatenate([np.diff(text.sentence_starts()) for text in texts])
    text = Sequences(Column.of_text(words), starts_of(lengths))

    def scored(candidate: Model) -> float | None:
        return collect(Pipeline.load(model=candidate), dev, "pos").score() if dev else None

    best, best_score = model, scored(model)
    report(0, None, best_score)
    for number, (likelihood, tagger) in enumerate(reestimate(hmm_of(model), text, iterations), 1):
        candidate = with_hmm(model, tagger)
        score = scored(candidate)
        report(number, likelihood, score)
        if score is None or best_score is None or score > best_score:
            best, best_score = candidate, score
    return best
