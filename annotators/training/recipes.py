"""The ways to make a model: training, HMM adaptation, a tag dictionary, a ready classifier."""

import dataclasses
import logging
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...pipeline import CaslineError, Context, Document, Model, Pipeline
from ...pipeline.arrays.strings import Strings
from ...pipeline.config.languages import described, language_of
from ...pipeline.data.column import Column
from ...pipeline.formats.tokens import UNIVERSAL_TAGS
from ..learning.examples import (
    Examples,
    span_corpus,
    tag_corpus,
)
from ..segment.learn import learn_segments
from ..segment.rules import load_rules, rules_of_language
from ..tag.constraints import allowed_labels, read_lexicon
from ..tag.hmm.baum_welch import from_dictionary
from ..tag.hmm.counts import intern_values
from ..tag.hmm.tagger import Hmm
from ..tag.pos_training import stemmer_steps
from ..tag.tagger import load_tagger, save_tagger, tagger_settings
from ..trainable import Recipe, TrainingRun
from .corpora import (
    as_documents,
    as_texts,
    corpus_language,
    with_tags_mapped,
    without_misleading_typos,
)
from .distillation import Distiller

log = logging.getLogger("casline")


def train(data: Any, **options: Any) -> Model:
    """Trains a whole pipeline on a corpus. The options are the fields of `Recipe`."""
    recipe = Recipe(**options)
    target = recipe.checked_target()
    if (recipe.teacher is None) != (recipe.untagged is None):
        raise CaslineError("--teacher labels the texts of --untagged. Give both.")
    documents = with_tags_mapped(as_documents(data, target.layer), recipe)
    target = target.checked_against(documents)
    if recipe.teacher and target.component.labels_relations:
        raise CaslineError("--teacher cannot teach relations. Drop it and --untagged.")
    distiller = recipe.teacher and Distiller.of(recipe.teacher, target, recipe.teacher_cache)
    texts = as_texts(recipe.untagged or [])
    language = recipe.language or corpus_language(documents or texts)
    if not language:
        log.warning("the corpus names no language, so the model gets no stemmer. Use --language.")
    label_untagged = None
    if distiller:
        _check_language("--teacher", distiller.teacher.languages, language)
        label_untagged = partial(distiller.annotate, texts)
    model = _train_segmenters(documents, language_of(language), recipe.real_words)
    model.credits = recipe.credits
    if not target.is_token_feature:
        _segment_untokenized(documents, model)
    gold = without_misleading_typos(documents, recipe.real_words)
    target.component.train(TrainingRun(model, recipe, target, gold, label_untagged))
    return model


def _check_language(option: str, languages: Sequence[str | None], language: str | None) -> None:
    """Raises an error if the corpus's language is known and is none of `languages`."""
    known, code = set(map(language_of, languages)) - {None}, language_of(language)
    if known and code and code not in known:
        raise CaslineError(
            f"{option}: it is not for {described(code)}, the corpus's language. Name one that "
            f"is, drop {option}, or state the corpus's language with --language."
        )


def _train_segmenters(
    documents: Sequence[Document], language: str | None, real_words: Collection[str]
) -> Model:
    """Returns a new model with a tokenizer and a sentence splitter trained on the corpus."""
    base = rules_of_language(language)
    parts = learn_segments(documents, load_rules(base, Context(), None), real_words)
    parts["tokenizer"]["extends"] = base
    return Model(language, ["whitespace_tokenizer", "sentence_splitter"], parts=parts)


def _segment_untokenized(documents: Sequence[Document], model: Model) -> None:
    """Gives the model's tokens and sentences to documents that have only spans, as brat's do."""
    if untokenized := [document for document in documents if not len(document.tokens)]:
        for stage in Pipeline.load(model=model).stages:
            for document in untokenized:
                stage.apply(document)


def adapt(model: Model, data: Any, weight: float = 2, **options: Any) -> Model:
    """Adds a small tagged corpus to an HMM's counts. Each of its tokens counts `weight` times."""
    recipe = Recipe(**options)
    target = recipe.checked_target()
    layer, feature = target.layer, target.feature
    documents = with_tags_mapped(as_documents(data, layer), recipe)
    if target.checked_against(documents).component.labels_relations:
        raise CaslineError("--adapt is for taggers, and a model of relations trains anew. Drop it.")
    base = hmm_of(model, layer)
    if not recipe.language:
        _check_language("--adapt", [model.language], corpus_language(documents))
    if layer == "pos":
        corpus = completed(base, tag_corpus(documents))
    else:
        corpus = span_corpus(documents, layer, feature, base.uses_context)
    adapted = base.with_counts(base.counts.with_corpus(corpus, weight), refit=True)
    credits = "\n".join(filter(None, (model.credits, recipe.credits)))
    return dataclasses.replace(
        with_hmm(model, adapted, layer), credits=credits, language=recipe.language or model.language
    )


def from_tag_dictionary(name: str, language: str | None = None) -> Model:
    """Returns a model that knows only each word's possible tags, for Baum-Welch."""
    lexicon = read_lexicon(Context(), name)
    if not lexicon:
        raise CaslineError(f"{name} is empty. Write a line 'word TAG TAG' for each word.")
    steps = ["whitespace_tokenizer", "sentence_splitter", "hmm_tagger"]
    parts = {"pos": save_tagger("hmm", from_dictionary(lexicon, UNIVERSAL_TAGS))}
    return Model(language, steps + stemmer_steps(language), parts=parts)


def from_classifier(**options: Any) -> Model:
    """Returns a model that wraps an already trained Hugging Face token classifier."""
    from ..tag.taggers.transformer import Transformer

    recipe = Recipe(**options)
    tagger = Transformer.ready(tagger_settings(recipe))
    is_ner_model = recipe.layer == "pos" and ("O",) in tagger.labels
    layer = "name" if is_ner_model else recipe.checked_target().layer
    step = "tagger" if layer == "pos" else {"name_tagger": {"layer": layer}}
    parts = {layer: save_tagger("transformer", tagger)}
    steps = ["whitespace_tokenizer", "sentence_splitter", step]
    return Model(recipe.language, steps, recipe.credits, parts)


def hmm_of(model: Model, part: str = "pos") -> Hmm:
    """Returns the HMM in a part of the model, or raises an error for another tagger."""
    tagger = model.build(part, load_tagger)
    if not isinstance(tagger, Hmm):
        raise CaslineError(
            f"{model.name} is not an HMM, so it cannot adapt. Learn from it with --teacher."
        )
    return tagger


def with_hmm(model: Model, tagger: Hmm, part: str = "pos") -> Model:
    """Returns a copy of the model with this HMM in the given part."""
    saved = model.parts.get(part, {}) | save_tagger("hmm", tagger)
    return dataclasses.replace(model, parts=model.parts | {part: saved})


def completed(base: Hmm, corpus: Examples) -> Examples:
    """Returns the examples with each missing fine or universal tag predicted by `base`."""
    given = Column(corpus.gold, Strings(label[0] for label in corpus.labels))
    is_partial = np.array([not upos or pos == upos for pos, upos in corpus.labels] + [False])
    if not is_partial.any():
        return corpus
    # As `upos`, a name such as SYM fits on either side.
    guessed = base.tag(corpus.sequences, allowed_labels(base.labels, {"upos": given}))
    labels, gold = list(corpus.labels), corpus.gold.copy()
    numbers = intern_values(labels, base.labels)
    for token in np.flatnonzero(is_partial[gold]).tolist():
        if corpus.labels[gold[token]][0] in base.labels[guessed[token]]:
            gold[token] = numbers[guessed[token]]
    used, places = np.unique(gold[gold >= 0], return_inverse=True)
    gold[gold >= 0] = places
    return Examples(corpus.sequences, [labels[label_id] for label_id in used], gold, corpus.weights)
