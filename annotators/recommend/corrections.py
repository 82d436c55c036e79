"""Trains a tagger on the annotations of one INCEpTION project."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ...pipeline import Document, Model
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.column import Column
from ...pipeline.formats.tokens import token_rows
from ..learning.examples import Examples, Label, span_corpus
from ..learning.words import Sequences
from ..tag.constraints import allowed_labels
from ..tag.hmm.counts import intern_values
from ..tag.hmm.tagger import Hmm
from ..tag.tagger import Tagger, Training, save_tagger
from .target import WorkingCopy

_CORRECTION_WEIGHTS = (4, 16, 64, 256, 1024, 4096)
"""The weights that a correction gets in successive rounds, until the tagger reproduces it."""


def train_token_tagger(documents: Sequence[Document], role: str, base: Tagger | None) -> Model:
    """Returns a model with an HMM for a token feature; an empty one if no token has that.

    It adapts `base` if that is an HMM with the same tagset, and otherwise trains from scratch.
    """
    corpus = _token_corpus(documents, role)
    if corpus is None:
        return Model()
    label_field, labelled = int(role == "upos"), corpus.gold >= 0
    if (
        role in ("pos", "upos")
        and isinstance(base, Hmm)
        and _shares_tagset(corpus, base, label_field)
    ):
        corpus, initial = _with_base_labels(base, corpus, role), base
    else:
        initial = Hmm.train(corpus, Training(Hmm.Settings()))
    tagger = _upweight_corrections(initial, initial is base, corpus, labelled, label_field)
    return Model(parts={"tagger": save_tagger("hmm", tagger)})


def train_span_tagger(copies: Sequence[WorkingCopy]) -> Model:
    """Returns a model with an HMM for the labelled spans; an empty one if there are none.

    Sentences after a document's last span are dropped: the annotator may not have read them yet.
    """
    excerpts = []
    for copy in copies:
        tokens, spans = copy.document.tokens, [given for given in copy.given if given.label]
        read = tokens.take(slice(tokens.begin.searchsorted(copy.read_until)))
        excerpt = copy.document.copy({"token": read, "sentence": copy.document.sentences}, ["form"])
        offsets = [(span.begin, span.end) for span in spans]
        excerpt.add("target", offsets, value=[span.label for span in spans])
        if any(token_rows(read, excerpt.select("target"))):
            excerpts.append(excerpt)
    if not excerpts:
        return Model()
    corpus = span_corpus(excerpts, "target", "value", with_pos=False)
    initial = Hmm.train(corpus, Training(Hmm.Settings()))
    tagger = _upweight_corrections(initial, False, corpus, corpus.gold >= 0, 0)
    return Model(parts={"tagger": save_tagger("hmm", tagger)})


def _token_corpus(documents: Sequence[Document], role: str) -> Examples | None:
    """Returns the sentences in which any token has the feature `role`, or None if none has."""
    sentences: list[list[tuple[str, Label | None, None]]] = []
    for document in documents:
        tags = document.tokens.column(role).texts()
        rows = [
            (word, tag and (tag, tag if role == "upos" else ""), None)
            for word, tag in zip(document.words.texts(), tags)
        ]
        sentences += [
            rows[sentence] for sentence in Sequences.of(document).sentences() if any(tags[sentence])
        ]
    return Examples.of(sentences) if sentences else None


def _shares_tagset(corpus: Examples, base: Tagger, label_field: int) -> bool:
    """Returns whether a corpus uses the base's tagset: one new tag at most, or half known tokens.

    `label_field` is 0 to compare fine tags, and 1 for universal ones.
    """
    known = {label[label_field] for label in base.labels}
    is_known = np.array([label[0] in known for label in corpus.labels])
    # One new tag is an addition, or a slip. It takes more to show another tagset.
    return bool((~is_known).sum() <= 1 or is_known[corpus.gold[corpus.gold >= 0]].mean() >= 0.5)


def _with_base_labels(base: Hmm, corpus: Examples, role: str) -> Examples:
    """Returns the corpus with the base tagger's predictions in place of missing labels.

    They give the corrections their context. A given tag stays, even if the base lacks it.
    """
    given = Column.of_text([label[0] for label in corpus.labels] + [None]).take(corpus.gold)
    guessed = base.tag(corpus.sequences, allowed_labels(base.labels, {role: given})).tolist()
    label_field = int(role == "upos")
    labels = [
        base.labels[guess]
        if gold < 0 or base.labels[guess][label_field] == corpus.labels[gold][0]
        else corpus.labels[gold]
        for guess, gold in zip(guessed, corpus.gold.tolist())
    ]
    distinct: list[Label] = []
    return dataclasses.replace(corpus, gold=intern_values(distinct, labels), labels=distinct)


def _upweight_corrections(
    initial: Hmm, adapting: bool, corpus: Examples, labelled: Array, label_field: int
) -> Hmm:
    """Retrains with growing weights on mistagged tokens, and returns the HMM with fewest errors.

    Only `labelled` tokens count. If `adapting`, the corpus is first added to `initial`'s counts.
    """
    tagger = initial.with_counts(initial.counts.with_corpus(corpus, 2)) if adapting else initial
    gold_tags = np.array([label[label_field] for label in corpus.labels])[corpus.gold]
    best, fewest_errors = tagger, len(labelled) + 1
    for weight in (*_CORRECTION_WEIGHTS, 0):
        predicted = np.array([label[label_field] for label in tagger.labels])[
            tagger.tag(corpus.sequences)
        ]
        wrong = labelled & (predicted != gold_tags)
        if wrong.sum() < fewest_errors:
            best, fewest_errors = tagger, int(wrong.sum())
        if not wrong.any() or not weight:
            break
        mistakes = dataclasses.replace(corpus, weights=np.where(wrong, corpus.weights, 0))
        tagger = tagger.with_counts(tagger.counts.with_corpus(mistakes, weight))
    return best
