"""Suggestions for one feature of one layer, from a pipeline and a project's annotations."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ...pipeline import CaslineError, Document, Layer, Model, Pipeline
from ...pipeline.config.languages import language_of
from ...pipeline.data.column import Column
from ...pipeline.loading.identify import likeliest_language
from ...pipeline.typesystem.maps import built_in_maps
from ..learning.words import Sequences, as_tagged
from ..lemma.lemmatizer import Lemmatizer
from ..tag.constraints import allowed_labels
from ..tag.pos import PosTagger
from ..tag.registry import load_tagger
from ..tag.spans import NameTagger, find_spans
from ..tag.tagger import Tagger
from .corrections import Learned, Target, learn_tagger

_ENOUGH_WORDS = 1000
"""A project's model of names that knows fewer takes any capital for one."""


class Suggestion(NamedTuple):
    begin: int
    end: int
    label: str
    confidence: float


class Recommender:
    """Hands each document to the models of its language."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._advisers = pipeline, cache(_Adviser)

    def _adviser(self, document: Document) -> "_Adviser":
        try:
            return self._advisers(self._pipeline.for_document(document))
        except CaslineError:  # a project's own annotations teach in any language
            return self._advisers(self._pipeline.for_language(None))

    def suggest(
        self, document: Document, target: Target, learned: Learned | None
    ) -> list[Suggestion]:
        """On the document's own tokens, wherever people have not given a label."""
        work = target.excerpt(document)
        return self._adviser(work).suggest(work, target, learned) if len(work.tokens) else []

    def learn(self, documents: Sequence[Document], target: Target) -> Model:
        """From only the pipeline and these excerpts, so that no one sees another's labels."""
        [(adviser, _)] = Counter(map(self._adviser, documents)).most_common(1)
        return adviser.learn([each for each in documents if len(each.tokens)], target)


class _Adviser:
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
        pipeline = self._pipeline
        found = language_of(document.language) or likeliest_language(
            document.text, pipeline.language
        )
        return bool(pipeline.overrides.language) or found in (None, *pipeline.model_languages)

    def suggest(
        self, document: Document, target: Target, learned: Learned | None
    ) -> list[Suggestion]:
        role, own = target.role, learned.tagger if learned else None
        if role is None:
            return self._spans(document, target, own, document.select("target"))
        given = document.tokens.column(role).texts()
        if role == "lemma":
            best = self._lemmas(document, learned.lemmas if learned else {})
        elif own:
            best = _tags(own, document, role)
        elif role in ("pos", "upos") and self._pos and self._fits(document):
            best = [ranked[0] if ranked else None for ranked in self._pos.lattice(document, role)]
        else:
            return []
        tokens = document.tokens
        rows = zip(tokens.begin.tolist(), tokens.end.tolist(), given, best)
        return [
            Suggestion(begin, end, *found)
            for begin, end, label, found in rows
            if found and not label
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
            known = own.known_words if own else frozenset()
            if len(known) < _ENOUGH_WORDS:
                found = [
                    each
                    for each in found
                    if (f"B-{each.label}",) not in base.labels or known & _words_of(each, document)
                ]
            found += [each for each in _found(base, document) if _words_of(each, document) - known]
        taken, kept = np.zeros(len(document.text), np.bool_), []
        for begin, end in zip(given.begin.tolist(), given.end.tolist()):
            taken[begin:end] = True
        for each in found:
            if not taken[each.begin : each.end].any():
                taken[each.begin : each.end] = True
                kept += _by_token(each, document.tokens) if target.single_tokens else [each]
        return kept

    def learn(self, documents: Sequence[Document], target: Target) -> Model:
        if target.role == "lemma":
            return Model(parts={"corrections": {"lemmas": self._corrected_lemmas(documents)}})
        base = self._pos.tagger if self._pos and all(map(self._fits, documents)) else None
        return learn_tagger(documents, target, base)

    def _corrected_lemmas(self, documents: Sequence[Document]) -> dict[str, Counter[str]]:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for document in documents:
            if self._pos and self._fits(document):
                self._pos.process(document)
            tokens = document.tokens
            for word, tag, lemma in zip(
                document.words.texts(), tokens.column("pos").texts(), tokens.column("lemma").texts()
            ):
                if lemma:
                    counts[f"{tag or ''} {word}"][lemma] += 1
                    counts[f"* {word}"][lemma] += 1
        return counts


def _tags(tagger: Tagger, document: Document, role: str) -> list[tuple[str, float] | None]:
    sequences, side = Sequences.of(document), int(role == "upos")
    allowed = allowed_labels(tagger.labels, {role: document.tokens.column(role)})
    names, chosen = (
        Column.of_text([label[side] or None for label in tagger.labels]),
        tagger.tag(sequences, allowed),
    )
    confidences = tagger.candidates(sequences, allowed).share(names.codes, chosen)
    # After few examples, a new word may well have a tag that none of them had (Witten and Bell).
    known = tagger.known_words
    is_new = np.array([word not in known for word in sequences.strings()], np.bool_)
    confidences[is_new] *= len(known) / (len(known) + len(tagger.labels))
    return [
        (tag, value) if tag else None
        for tag, value in zip(names.take(chosen).texts(), confidences.tolist())
    ]


def _found(tagger: Tagger, document: Document) -> list[Suggestion]:
    spans, values, confidences = find_spans(tagger, document, with_confidence=True)
    return [
        Suggestion(b, e, v, c) for (b, e), v, c in zip(spans.tolist(), values, confidences) if v
    ]


def _words_of(found: Suggestion, document: Document) -> set[str]:
    rows = slice(*np.searchsorted(document.tokens.begin, [found.begin, found.end]))
    return set(map(as_tagged, document.words.take(rows).texts()))


def _by_token(found: Suggestion, tokens: Layer) -> list[Suggestion]:
    inside = tokens[slice(*np.searchsorted(tokens.begin, [found.begin, found.end]))]
    return [found._replace(begin=token.begin, end=token.end) for token in inside]
