"""A bag-of-words classifier, for layers whose annotations are whole sentences."""

from collections.abc import Sequence

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.index import hash_strings
from ...pipeline.arrays.kernels import Array
from ...pipeline.model import Part
from ..learning.loglinear import LogLinear, combine_hashes
from ..learning.words import Sequences
from .target import Suggestion, WorkingCopy

_WORDS_READ = 80
_UNLABELLED = 0
"""The class of a sentence without a label. The class of `labels[i]` is i + 1."""


class SentenceClassifier:
    """Labels sentences by their words and pairs of words, with a log-linear model."""

    def __init__(self, labels: list[str], classifier: LogLinear) -> None:
        self._labels, self._classifier = labels, classifier

    @staticmethod
    def train(copies: Sequence[WorkingCopy]) -> "SentenceClassifier | None":
        """Trains on the sentences that the annotator has read. Returns None if none has a label."""
        labels = sorted({given.label for copy in copies for given in copy.given if given.label})
        class_of_label = {label: number for number, label in enumerate(labels, 1)}
        hashes, classes = [], []
        for copy in copies:
            sentences = copy.document.sentences
            document_classes = np.full(len(sentences), _UNLABELLED)
            for given in copy.given:
                first = sentences.end.searchsorted(given.begin, "right")
                rows = slice(first, sentences.begin.searchsorted(given.end))
                document_classes[rows] = class_of_label.get(given.label, _UNLABELLED)
            is_read = sentences.end <= copy.read_until
            hashes.append(_features(copy.document)[is_read])
            classes.append(document_classes[is_read])
        if not any(part.any() for part in classes):
            return None
        examples = np.concatenate(hashes), np.concatenate(classes)
        return SentenceClassifier(labels, LogLinear.fit(*examples, len(labels) + 1, penalty=0.3))

    def predict(self, document: Document) -> list[Suggestion]:
        """Returns the sentences that are likelier to have one label than to have none."""
        sentences = document.sentences
        probabilities = self._classifier.probabilities(_features(document))
        best, confidences = probabilities.argmax(axis=1), probabilities.max(axis=1)
        columns = (sentences.begin, sentences.end, best, confidences)
        return [
            Suggestion(begin, end, self._labels[number - 1], confidence)
            for begin, end, number, confidence in zip(*(column.tolist() for column in columns))
            if number != _UNLABELLED
        ]

    def save(self) -> Part:
        """Returns the classifier as a part of a model file."""
        return {"labels": self._labels} | self._classifier.save("classifier")

    @staticmethod
    def load(part: Part) -> "SentenceClassifier":
        """Reads the classifier that `save` stored."""
        return SentenceClassifier(part["labels"], LogLinear.load(part, "classifier"))


def _features(document: Document) -> Array:
    """Returns a row of feature hashes for each sentence: a bias, its words and their bigrams.

    Model files hold these hashes, so a change to them needs a new model format.
    """
    tokens, sentences = document.tokens, document.sentences
    words = hash_strings([word.lower() for word in Sequences.of(document).strings()])
    indexes = tokens.begin.searchsorted(sentences.begin)[:, None] + np.arange(_WORDS_READ)
    is_inside = indexes < tokens.begin.searchsorted(sentences.end)[:, None]
    unigrams = np.where(is_inside, words.take(indexes, mode="clip"), 0)
    bigrams = np.where(is_inside[:, 1:], combine_hashes(unigrams[:, :-1], unigrams[:, 1:]), 0)
    return np.hstack([np.ones((len(sentences), 1), np.int64), unigrams, bigrams])
