"""From corpora to a model: its tagger, and whatever else the corpus can teach."""

import dataclasses
import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...pipeline import CaslineError, Context, Document, Model
from ...pipeline.arrays.characters import language_of
from ...pipeline.arrays.strings import Strings
from ...pipeline.config.settings import validate
from ...pipeline.config.tagmap import TagMap
from ...pipeline.data.column import Column
from ...pipeline.formats.tokens import UNIVERSAL_TAGS
from ...pipeline.inputs.annotated import read_corpus
from ...pipeline.typesystem.maps import built_in_maps
from ..learning.examples import (
    Examples,
    from_frame,
    from_sentences,
    fused_tokens,
    span_corpus,
    tag_corpus,
    tag_labels,
)
from ..learning.spelling import Hints
from ..lemma.lemmas import learn_lemmas
from ..lemma.stemmer import snowball_knows
from ..segment.learn import learn_segments
from ..segment.rules import load_rules
from ..tag.constraints import allowed_labels, read_lexicon
from ..tag.hmm.baum_welch import from_dictionary
from ..tag.hmm.counts import numbered
from ..tag.hmm.tagger import Hmm
from ..tag.registry import load_tagger, save_tagger, tagger_class
from ..tag.tagger import Training
from .teaching import GOLD_WEIGHT, Lesson, Teacher, as_texts
from .typos import without_misleading_typos

log = logging.getLogger("casline")
_ENGLISH_WORDS = ("the", "and", "of", "to", "is")
_TREEBANK_NAME = re.compile(r"([a-z]{2})(?:_\w+-ud-|\.conllu)")
_RESERVED = ("tokenizer", "sentences", "lemmas", "token", "sentence")


@dataclass(frozen=True)
class Recipe:
    """How to train."""

    tagger: str = "hmm"
    layer: str = "pos"
    """`pos`, or a span layer: `name`, `chunk`, or `some.Type:feature`."""
    language: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    tag_map: str | None = None
    upos_map: str | None = None
    credits: str = ""
    hints: Hints | None = None
    outside_lemmas: Mapping[str, Mapping[str, str]] | None = None
    real_words: Collection[str] = ()
    """From a dictionary, in lower case, to tell which of the corpus's typos would mislead."""
    untagged: Any = None
    """Paths or documents, whose text `teacher` labels."""
    teacher: Teacher | None = None
    teacher_cache: Path | None = None
    teacher_tick: Callable[[float], None] = lambda _: None
    tick: Callable[[float], None] = lambda _: None

    def training(self) -> Training:
        settings = validate(tagger_class(self.tagger).Settings, dict(self.settings), "--set")
        return Training(settings, self.hints or Hints.of({}), self.tick)

    @property
    def target(self) -> tuple[str, str]:
        """The layer and its feature."""
        layer, _, feature = self.layer.partition(":")
        types = built_in_maps()[0]
        role = types.role_of(layer)
        if role in _RESERVED:
            raise CaslineError(f"--layer {layer}: name pos, name, chunk, or a type of spans.")
        spelled = types.layers[role].features if role in types.layers else {}
        if feature and feature not in (*spelled.values(), "value") and spelled:
            raise CaslineError(f"--layer {self.layer}: only '{spelled['value']}' can be learned.")
        return role, "value" if spelled else feature or "value"


def as_documents(data: Any, layer: str) -> list[Document]:
    """Paths, documents, a data frame, or lists of `(word, tag)`."""
    if hasattr(data, "columns"):
        return [from_frame(data)]
    items: list[Any] = [data] if isinstance(data, str | os.PathLike | Document) else list(data)
    if all(isinstance(item, Document) for item in items):
        return items
    if all(isinstance(item, str | os.PathLike) for item in items):
        return read_corpus(items, layer=layer)
    return [from_sentences(items)]


def with_tags_mapped(documents: Sequence[Document], recipe: Recipe) -> list[Document]:
    maps = {"upos": recipe.upos_map, "pos": recipe.tag_map}  # both map the original tag
    loaded = {role: TagMap.load(name) for role, name in maps.items() if name}
    if not loaded:
        return list(documents)
    copies = [document.copy(document.layers) for document in documents]
    for tokens in [document.tokens for document in copies]:
        tags = tokens.column("pos").texts()
        for role, tag_map in loaded.items():
            mapped = {tag: tag and tag_map(tag) for tag in set(tags)}
            tokens.put(role, [mapped[tag] for tag in tags])
        if "upos" not in tokens.features and UNIVERSAL_TAGS.issuperset(
            tokens.column("pos").distinct()
        ):
            tokens.put("upos", tokens.column("pos"))
    return copies


def train(data: Any, **options: Any) -> Model:
    """Learns a whole pipeline. The options are the fields of `Recipe`."""
    recipe = Recipe(**options)
    training, (layer, feature) = recipe.training(), recipe.target
    if (recipe.teacher is None) != (recipe.untagged is None):
        raise CaslineError("--teacher labels the texts of --untagged. Give both.")
    documents = with_tags_mapped(as_documents(data, layer), recipe)
    language = recipe.language or corpus_language(documents)
    if not language:
        log.warning("the corpus names no language, so the model gets no stemmer. Use --language.")
    model = _segmenter(documents, language_of(language), recipe.real_words)
    documents = without_misleading_typos(documents, recipe.real_words)
    model.credits = recipe.credits
    tagged = [document for document in documents if any(tag_labels(document))]
    if layer == "pos":
        examples = tag_corpus(_with_taught(tagged, model, recipe))
        _add_tagger(model, recipe.tagger, examples, training)
        if recipe.teacher:
            model.parts["pos"]["emphasis"] = _emphasis(examples, tagged)
        _add_lemmas(model, tagged, recipe)
        return model
    with_pos = bool(tagged) and all(d.tokens.is_filled("pos") for d in documents if len(d.tokens))
    if with_pos:  # a model of spans brings an HMM for the tags that it reads
        own = Training(Hmm.Settings(), training.hints)
        _add_tagger(model, "hmm", tag_corpus(tagged), own)
        _add_lemmas(model, tagged, recipe)
    examples = span_corpus(_with_taught(documents, model, recipe), layer, feature, with_pos)
    tagger = tagger_class(recipe.tagger).train(examples, training)
    model.parts[layer] = save_tagger(recipe.tagger, tagger) | {"feature": feature}
    if recipe.teacher:
        model.parts[layer]["emphasis"] = _emphasis(examples, documents)
    model.annotators.append({"chunker" if layer == "chunk" else "name_tagger": {"layer": layer}})
    return model


def _segmenter(
    documents: Sequence[Document], language: str | None, real_words: Collection[str]
) -> Model:
    base = "english" if language == "en" else "generic"
    rules, ends = learn_segments(documents, load_rules(base, Context(), None), real_words)
    parts = {"tokenizer": rules.model_dump(exclude_defaults=True) | {"extends": base}}
    if ends:
        parts["sentences"] = ends
    return Model(language, ["whitespace_tokenizer", "sentence_splitter"], parts=parts)


def _with_taught(gold: list[Document], student: Model, recipe: Recipe) -> list[Document]:
    """The gold documents are repeated, so that they outweigh the teacher's for any tagger."""
    if recipe.teacher is None or not gold:
        return gold
    lesson = Lesson.of(recipe.teacher, *recipe.target, recipe.teacher_cache)
    taught = lesson.teach(as_texts(recipe.untagged), student, gold, recipe.teacher_tick)
    return [*gold * GOLD_WEIGHT, taught]


def _emphasis(examples: Examples, gold: Sequence[Document]) -> float:
    return round(float(examples.weights.sum()) / sum(len(each.tokens) for each in gold), 1)


def _add_tagger(model: Model, name: str, examples: Examples, training: Training) -> None:
    model.parts["pos"] = save_tagger(name, tagger_class(name).train(examples, training))
    model.annotators.append("hmm_tagger" if name == "hmm" else "tagger")


def _add_lemmas(model: Model, documents: Sequence[Document], recipe: Recipe) -> None:
    if lemmas := learn_lemmas(_lemma_rows(documents), recipe.outside_lemmas):
        model.parts["lemmas"] = lemmas
        model.annotators.append("lemmatizer")
    model.annotators += _stemming(model.language)


def _stemming(language: str | None) -> list[str]:
    return ["stemmer"] if snowball_knows(language) else []


def adapt(model: Model, data: Any, weight: float = 2, **options: Any) -> Model:
    """Adds a small tagged corpus to an HMM's counts. Each of its tokens counts `weight` times."""
    recipe = Recipe(**options)
    layer, feature = recipe.target
    documents = with_tags_mapped(as_documents(data, layer), recipe)
    base = hmm_of(model, layer)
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
    """A model that knows only each word's possible tags: a start for Baum-Welch."""
    lexicon = read_lexicon(Context(), name)
    if not lexicon:
        raise CaslineError(f"{name} is empty. Write a line 'word TAG TAG' for each word.")
    steps = ["whitespace_tokenizer", "sentence_splitter", "hmm_tagger"]
    parts = {"pos": save_tagger("hmm", from_dictionary(lexicon, UNIVERSAL_TAGS))}
    return Model(language, steps + _stemming(language), parts=parts)


def from_classifier(**options: Any) -> Model:
    """A model of a Hugging Face token classifier that is trained already."""
    from ..tag.taggers.transformer import Transformer

    recipe = Recipe(**options)
    tagger = Transformer.ready(recipe.training().settings)
    layer = "name" if recipe.layer == "pos" and ("O",) in tagger.labels else recipe.target[0]
    step = "tagger" if layer == "pos" else {"name_tagger": {"layer": layer}}
    parts = {layer: save_tagger("transformer", tagger)}
    steps = ["whitespace_tokenizer", "sentence_splitter", step]
    return Model(recipe.language, steps, recipe.credits, parts)


def hmm_of(model: Model, part: str = "pos") -> Hmm:
    tagger = model.build(part, load_tagger)
    if not isinstance(tagger, Hmm):
        raise CaslineError(f"{model.name} is not an HMM. Train it again on both corpora.")
    return tagger


def with_hmm(model: Model, tagger: Hmm, part: str = "pos") -> Model:
    saved = model.parts.get(part, {}) | save_tagger("hmm", tagger)
    return dataclasses.replace(model, parts=model.parts | {part: saved})


def completed(base: Hmm, corpus: Examples) -> Examples:
    """Where a corpus has a fine or a universal tag alone, the model supplies the other."""
    given = Column(corpus.gold, Strings(label[0] for label in corpus.labels))
    partial = np.array([not upos or pos == upos for pos, upos in corpus.labels] + [False])
    if not partial.any():
        return corpus
    # As `upos`, a name such as SYM fits on either side.
    guessed = base.tag(corpus.sequences, allowed_labels(base.labels, {"upos": given}))
    labels, gold = list(corpus.labels), corpus.gold.copy()
    numbers = numbered(labels, base.labels)
    for token in np.flatnonzero(partial[gold]).tolist():
        if corpus.labels[gold[token]][0] in base.labels[guessed[token]]:
            gold[token] = numbers[guessed[token]]
    used, places = np.unique(gold[gold >= 0], return_inverse=True)
    gold[gold >= 0] = places
    return Examples(corpus.sequences, [labels[each] for each in used], gold, corpus.weights)


def _lemma_rows(documents: Sequence[Document]) -> list[tuple[str, str, str, str]]:
    rows = []
    for document in documents:
        words, fused = document.words.texts(), fused_tokens(document)
        lemmas, morph = (document.tokens.column(role).texts() for role in ("lemma", "morph"))
        for row, (label, lemma) in enumerate(zip(tag_labels(document), lemmas)):
            # Treebanks give the first piece of a word that was typed apart the whole word's lemma.
            is_piece = "Typo=Yes" in (morph[row] or "") and len(lemma or "") > len(words[row]) + 2
            if label and lemma and not is_piece:
                rows += [
                    (word, label[0], label[1], lemma)
                    for word in (words[row], fused.get(row))
                    if word
                ]
    return rows


def corpus_language(documents: Sequence[Document]) -> str | None:
    """What the documents declare; or the start of a treebank's name; or English by its words."""
    declared = Counter(language_of(document.language) for document in documents)
    matches = (_TREEBANK_NAME.match(d.name.rpartition("/")[2]) for d in documents)
    names = {
        match[1] for match in matches if match and ("-ud-" in match[0] or snowball_knows(match[1]))
    }
    words = Counter(word.lower() for d in documents[:50] for word in d.words.texts()[:5000])
    is_english = sum(words[word] for word in _ENGLISH_WORDS) > words.total() / 20
    language = next((code for code, _ in declared.most_common() if code), None)
    if language:
        return language
    if len(names) == 1:
        return names.pop()
    return "en" if is_english else None
