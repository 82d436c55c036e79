"""Suggestions for one feature of one layer, from a pipeline and a project's annotations."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from casline.pipeline import Document, Layer, Model, Pipeline
from casline.pipeline.cas.typemap import built_in_maps
from casline.pipeline.characters import language_of
from casline.pipeline.columns import Column
from casline.pipeline.kernels import Array

from .constraints import allowed_labels
from .corpus import Corpus, Label, span_corpus
from .hmm.counts import numbered
from .hmm.tagger import Hmm
from .lemmatizer import Lemmatizer
from .pos import PosTagger
from .spans import NameTagger, find_spans
from .taggers import load_tagger, save_tagger
from .taggers.base import Tagger, Training
from .words import Sequences, as_tagged

_INSISTENCE = (4, 16, 64, 256, 1024, 4096)
"""A correction counts ever more, until the tagger repeats it."""


class Suggestion(NamedTuple):
    begin: int
    end: int
    label: str
    confidence: float


class Target(NamedTuple):
    layer: str
    feature: str
    single_tokens: bool = False

    @property
    def role(self) -> str | None:
        """The feature of tokens that this is in DKPro's types, if it is one."""
        attached = built_in_maps()[0].layers["token"].attached
        own = [part.features for part in attached if part.type == self.layer and part.link]
        return next(
            (role for each in own for role, name in each.items() if name == self.feature), None
        )

    def spans(self, document: Document) -> Layer:
        """What people have annotated, with the label as `value`."""
        layer = document.source.select(self.layer) if document.source else Layer.empty("")
        values = layer.column(self.feature)
        return Layer(layer.text, layer.begin, layer.end, {"value": values}).take(values.codes >= 0)


class Learned:
    """A model of one project's annotations of one target."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def tagger(self) -> Tagger | None:
        return self.model.build("tagger", load_tagger) if "tagger" in self.model.parts else None

    @property
    def lemmas(self) -> dict[str, dict[str, int]]:
        return dict(self.model.parts.get("corrections", {}).get("lemmas", {}))


class Recommender:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        steps = pipeline.annotators
        self._pos = next((step for step in steps if isinstance(step, PosTagger)), None)
        self._lemmatizer = next((step for step in steps if isinstance(step, Lemmatizer)), None)
        self._finders = {step.layer: step.tagger for step in steps if isinstance(step, NameTagger)}

    @cached_property
    def _english_names(self) -> Tagger:
        return Model.load("english-names").build("name", load_tagger)

    def _fits(self, document: Document) -> bool:
        """Whether the pipeline's models are for this document's language."""
        declared, pipeline = language_of(document.language), self._pipeline
        return bool(pipeline.overrides.language) or declared in (None, *pipeline.model_languages)

    def suggest(
        self, document: Document, target: Target, learned: Learned | None
    ) -> list[Suggestion]:
        """On the document's own tokens, wherever people have not given a label."""
        if not len(document.tokens):
            return []
        work, role, own = document.copy(), target.role, learned.tagger if learned else None
        if role is None:
            return self._spans(work, target, own, target.spans(document))
        if role == "lemma":
            best = self._lemmas(work, learned.lemmas if learned else {})
        elif own:
            best = _tags(own, work, role)
        elif role in ("pos", "upos") and self._pos and self._fits(document):
            best = [ranked[0] if ranked else None for ranked in self._pos.lattice(work, role)]
        else:
            return []
        tokens = document.tokens
        rows = zip(tokens.begin.tolist(), tokens.end.tolist(), tokens.column(role).texts(), best)
        return [
            Suggestion(begin, end, *found)
            for begin, end, given, found in rows
            if found and not given
        ]

    def _lemmas(
        self, document: Document, corrected: dict[str, dict[str, int]]
    ) -> list[tuple[str, float] | None]:
        """A lemma is as likely as the tags that lead to it. People's lemmas come first."""
        words, usable = (
            document.words.texts(),
            self._pos and self._lemmatizer and self._fits(document),
        )
        lattice = self._pos.lattice(document) if self._pos and usable else [[] for _ in words]
        best: list[tuple[str, float] | None] = []
        for word, tags in zip(words, lattice):
            votes: dict[str, float] = defaultdict(float)
            if counts := corrected.get(f"{tags[0][0] if tags else ''} {word}") or corrected.get(
                f"* {word}"
            ):
                votes.update(
                    {lemma: n / (sum(counts.values()) + 0.25) for lemma, n in counts.items()}
                )
            elif self._lemmatizer:
                for tag, probability in tags:
                    votes[self._lemmatizer.lemma_of(word, tag)] += probability
            best.append(max(votes.items(), key=lambda vote: vote[1], default=None))
        return best

    def _spans(
        self, document: Document, target: Target, own: Tagger | None, given: Layer
    ) -> list[Suggestion]:
        found = _found(own, document) if own else []
        types = built_in_maps()[0]
        role = types.role_of(target.layer)
        is_label = (
            role not in types.layers or types.layers[role].features.get("value") == target.feature
        )
        base = self._finders.get(role) if is_label and self._fits(document) else None
        if (
            not base
            and role == "name"
            and is_label
            and self._fits(document)
            and "en" in self._pipeline.model_languages
        ):
            base = self._english_names
        # The project's model has the last word on the words that it knows, and on the tagset.
        if base and (not own or len(set(base.labels) & set(own.labels)) > 1):
            if base.uses_context and self._pos:
                self._pos.process(document)
            known, tokens = set(own.words if own else ()), document.tokens
            for each in _found(base, document):
                rows = slice(*np.searchsorted(tokens.begin, [each.begin, each.end]))
                if not known.issuperset(map(as_tagged, document.words.take(rows).texts())):
                    found.append(each)
        taken, kept = np.zeros(len(document.text), np.bool_), []
        for begin, end in zip(given.begin.tolist(), given.end.tolist()):
            taken[begin:end] = True
        for each in found:
            if not taken[each.begin : each.end].any():
                taken[each.begin : each.end] = True
                kept += _by_token(each, document.tokens) if target.single_tokens else [each]
        return kept

    def learn(self, documents: Sequence[Document], target: Target) -> Model:
        """From nothing but the pipeline and these documents, so that no project sees another's."""
        documents, role = [document for document in documents if len(document.tokens)], target.role
        if role == "lemma":
            return Model(parts={"corrections": {"lemmas": self._corrected_lemmas(documents)}})
        corpus = _token_corpus(documents, role) if role else _span_corpus(documents, target)
        if corpus is None:
            return Model()
        base = self._pos.tagger if self._pos and all(map(self._fits, documents)) else None
        side = int(role == "upos")
        if role in ("pos", "upos") and isinstance(base, Hmm) and _is_tagset_of(corpus, base, side):
            corpus, labelled = _in_labels_of(base, corpus, role), corpus.gold >= 0
            start = base
        else:
            labelled, start = corpus.gold >= 0, Hmm.train(corpus, Training(Hmm.Settings()))
        tagger = _insisting(start, start is base, corpus, labelled, side)
        return Model(parts={"tagger": save_tagger("hmm", tagger)})

    def _corrected_lemmas(self, documents: Sequence[Document]) -> dict[str, Counter[str]]:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for document in map(Document.copy, documents):
            if self._pos and self._fits(document):
                self._pos.process(document)
            tokens = document.tokens
            for word, tag, lemma in zip(
                document.words.texts(), tokens.column("pos").texts(), tokens.column("lemma").texts()
            ):
                for key in (f"{tag or ''} {word}", f"* {word}") if lemma else ():
                    counts[key][lemma] += 1
        return counts


def _tags(tagger: Tagger, document: Document, role: str) -> list[tuple[str, float] | None]:
    sequences, side = Sequences.of(document), int(role == "upos")
    allowed = allowed_labels(tagger.labels, {role: document.tokens.column(role)})
    names, chosen = (
        Column.of_text([label[side] or None for label in tagger.labels]),
        tagger.tag(sequences, allowed),
    )
    confidences = tagger.candidates(sequences, allowed).share(names.codes, chosen).tolist()
    return [
        (tag, value) if tag else None for tag, value in zip(names.take(chosen).texts(), confidences)
    ]


def _found(tagger: Tagger, document: Document) -> list[Suggestion]:
    spans, values, confidences = find_spans(tagger, document, with_confidence=True)
    return [
        Suggestion(b, e, v, c) for (b, e), v, c in zip(spans.tolist(), values, confidences) if v
    ]


def _by_token(found: Suggestion, tokens: Layer) -> list[Suggestion]:
    inside = tokens[slice(*np.searchsorted(tokens.begin, [found.begin, found.end]))]
    return [found._replace(begin=token.begin, end=token.end) for token in inside]


def _token_corpus(documents: Sequence[Document], role: str) -> Corpus | None:
    """The sentences in which any token has a label."""
    sentences: list[list[tuple[str, Label | None, None]]] = []
    for document in documents:
        tags = document.tokens.column(role).texts()
        rows = [
            (word, tag and (tag, tag * (role == "upos")), None)
            for word, tag in zip(document.words.texts(), tags)
        ]
        sentences += [rows[own] for own in Sequences.of(document).sentences() if any(tags[own])]
    return Corpus.of(sentences) if sentences else None


def _span_corpus(documents: Sequence[Document], target: Target) -> Corpus | None:
    """Text past a document's last annotation may not have been read yet, so it teaches nothing."""
    parts = []
    for document in documents:
        if len(spans := target.spans(document)):
            part, starts = document.copy(), document.sentence_starts()
            last = np.searchsorted(document.tokens.begin, spans.end.max())
            part.layers["token"] = document.tokens.take(
                slice(starts[np.searchsorted(starts, last)])
            )
            part.layers["target"] = spans
            parts.append(part)
    return span_corpus(parts, "target", "value", with_pos=False) if parts else None


def _is_tagset_of(corpus: Corpus, base: Tagger, side: int) -> bool:
    known = {label[side] for label in base.labels}
    shared = np.array([label[0] in known for label in corpus.labels])
    return bool(shared[corpus.gold[corpus.gold >= 0]].mean() >= 0.5)


def _in_labels_of(base: Hmm, corpus: Corpus, role: str) -> Corpus:
    """With the base's guesses for what people left open, to give corrections their context."""
    given = Column.of_text([label[0] for label in corpus.labels] + [None]).take(corpus.gold)
    guessed = base.tag(corpus.sequences, allowed_labels(base.labels, {role: given})).tolist()
    side = int(role == "upos")
    labels = [
        base.labels[guess]
        if gold < 0 or base.labels[guess][side] == corpus.labels[gold][0]
        else corpus.labels[gold]
        for guess, gold in zip(guessed, corpus.gold.tolist())
    ]
    distinct: list[Label] = []
    return dataclasses.replace(corpus, gold=numbered(distinct, labels), labels=distinct)


def _insisting(start: Hmm, adapting: bool, corpus: Corpus, labelled: Array, side: int) -> Hmm:
    """Adds weight to the labels that the tagger does not repeat, and keeps the best round."""
    tagger = start.with_counts(start.counts.with_corpus(corpus, 2)) if adapting else start
    wanted = np.array([label[side] for label in corpus.labels])[corpus.gold]
    best, fewest = tagger, len(labelled) + 1
    for weight in (*_INSISTENCE, 0):
        found = np.array([label[side] for label in tagger.labels])[tagger.tag(corpus.sequences)]
        wrong = labelled & (found != wanted)
        if wrong.sum() < fewest:
            best, fewest = tagger, int(wrong.sum())
        if not wrong.any() or not weight:
            break
        more = dataclasses.replace(corpus, weights=corpus.weights * wrong)
        tagger = tagger.with_counts(tagger.counts.with_corpus(more, weight))
    return best
