"""What one project's annotations teach, and the model that holds it."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...pipeline import Document, Model
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.column import Column, as_text
from ...pipeline.typesystem.maps import built_in_maps
from ..learning.examples import Examples, Label, span_corpus
from ..learning.words import Sequences
from ..tag.constraints import allowed_labels
from ..tag.hmm.counts import numbered
from ..tag.hmm.tagger import Hmm
from ..tag.registry import load_tagger, save_tagger
from ..tag.tagger import Tagger, Training

SEPARATOR = "\t"
_INSISTENCE = (4, 16, 64, 256, 1024, 4096)
"""A correction counts ever more, until the tagger repeats it."""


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

    def excerpt(self, document: Document) -> Document:
        """Only what suggesting and learning need. What people annotated is the layer `target`."""
        layers = {"token": document.tokens, "sentence": document.sentences}
        copy = document.copy(layers, ("form", "pos", "upos", self.role or ""))
        if self.role is None:
            spans = document.select(self.layer)
            labels = list(map(_label, spans.values(self.feature)))
            labelled = spans.take(np.array([label is not None for label in labels], np.bool_))
            offsets = np.stack([labelled.begin, labelled.end], axis=1)
            copy.add("target", offsets, value=[label for label in labels if label is not None])
        return copy


def _label(value: Any) -> str | None:
    """The strings of an array are learned together, as one label."""
    if isinstance(value, list):
        return SEPARATOR.join(sorted(map(as_text, value))) or None
    return None if value is None else as_text(value)


class Learned:
    """A model of one project's annotations of one target."""

    def __init__(self, model: Model) -> None:
        """Builds it all at once, so that a damaged file shows now."""
        self.tagger = model.build("tagger", load_tagger) if "tagger" in model.parts else None
        self.lemmas: dict[str, dict[str, int]] = {}
        if "corrections" in model.parts:
            self.lemmas = model.build("corrections", lambda part: dict(part["lemmas"]))


def learn_tagger(documents: Sequence[Document], target: Target, base: Tagger | None) -> Model:
    """Adapts `base` where the labels are of its tagset, and else starts from nothing."""
    role = target.role
    corpus = _token_corpus(documents, role) if role else _span_corpus(documents)
    if corpus is None:
        return Model()
    side, labelled = int(role == "upos"), corpus.gold >= 0
    if role in ("pos", "upos") and isinstance(base, Hmm) and _is_tagset_of(corpus, base, side):
        corpus, start = _in_labels_of(base, corpus, role), base
    else:
        start = Hmm.train(corpus, Training(Hmm.Settings()))
    tagger = _insisting(start, start is base, corpus, labelled, side)
    return Model(parts={"tagger": save_tagger("hmm", tagger)})


def _token_corpus(documents: Sequence[Document], role: str) -> Examples | None:
    """The sentences in which any token has a label."""
    sentences: list[list[tuple[str, Label | None, None]]] = []
    for document in documents:
        tags = document.tokens.column(role).texts()
        rows = [
            (word, tag and (tag, tag if role == "upos" else ""), None)
            for word, tag in zip(document.words.texts(), tags)
        ]
        sentences += [rows[own] for own in Sequences.of(document).sentences() if any(tags[own])]
    return Examples.of(sentences) if sentences else None


def _span_corpus(documents: Sequence[Document]) -> Examples | None:
    """Text past a document's last annotation may not have been read yet, so it teaches nothing."""
    parts = []
    for document in documents:
        if len(spans := document.select("target")):
            starts, last = (
                document.sentence_starts(),
                np.searchsorted(document.tokens.begin, spans.end.max()),
            )
            read = document.tokens.take(slice(starts[np.searchsorted(starts, last)]))
            parts.append(
                document.copy({"token": read, "sentence": document.sentences, "target": spans})
            )
    return span_corpus(parts, "target", "value", with_pos=False) if parts else None


def _is_tagset_of(corpus: Examples, base: Tagger, side: int) -> bool:
    known = {label[side] for label in base.labels}
    shared = np.array([label[0] in known for label in corpus.labels])
    # One new tag is an addition, or a slip. It takes more to show another tagset.
    return bool((~shared).sum() <= 1 or shared[corpus.gold[corpus.gold >= 0]].mean() >= 0.5)


def _in_labels_of(base: Hmm, corpus: Examples, role: str) -> Examples:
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


def _insisting(start: Hmm, adapting: bool, corpus: Examples, labelled: Array, side: int) -> Hmm:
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
        more = dataclasses.replace(corpus, weights=np.where(wrong, corpus.weights, 0))
        tagger = tagger.with_counts(tagger.counts.with_corpus(more, weight))
    return best
