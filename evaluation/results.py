"""What the scores of token labels and of annotations share: words, sentences and genres."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..annotators.learning.words import tagger_form
from ..pipeline import Document, formats
from ..pipeline.arrays.kernels import Array
from .statistics import percent

_GENRE = re.compile(r"^# (?:(?:meta::)?genre = (\S+)|(?:newdoc id|sent_id) = ([A-Za-z.]+))", re.M)
_MOST_GENRES = 40
_RARE_WORDS_IN_A_STRETCH = 300
_KNOWN_IN_TRAINING_DATA = 0.99
"""Of the words that occur once in a corpus, a model knows this share only if it was trained on it.
In the treebanks' held-out splits, the bundled models know from half to four fifths of them."""


@dataclass(kw_only=True)
class Results:
    """The outcome of running a pipeline on a gold corpus."""

    target: str = "pos"
    """The name of the main metric."""
    layer: str = "pos"
    """The layer that was scored."""
    words: list[str] = field(default_factory=list)
    known: list[bool] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    """The number of tokens in each sentence."""
    genres: list[str] = field(default_factory=list)
    vocabulary_size: int = 0
    """How many words the model knows."""
    is_learned: bool = False
    """Whether a trained annotator predicts the layer, as opposed to rules."""

    def add_words(self, document: Document, known_words: frozenset[str]) -> None:
        """Records a tokenized gold document's words, sentences and genres."""
        words = document.words.texts()
        self.words += words
        self.known += [tagger_form(word) in known_words for word in words]
        self.lengths += np.diff(document.sentence_starts()).tolist()
        self.genres += _genres(document)
        self.vocabulary_size = len(known_words)

    def by_sentence(self) -> tuple[Array, Array]:
        """Returns each sentence's numerator and denominator of the main metric."""
        raise NotImplementedError

    def unknown_score(self) -> float | None:
        """Returns the percentage of the gold labels on unknown words that were predicted."""
        raise NotImplementedError

    def mismatches(self) -> list[dict[str, Any]]:
        """Returns the errors in text order: each one's document, kind, label and place.

        `instead` says what the other side has there.
        """
        raise NotImplementedError

    def score(self) -> float:
        """Returns the main metric in percent: accuracy for token labels, or else F1."""
        parts, wholes = self.by_sentence()
        return percent(parts.sum(), wholes.sum()) or 0.0

    def summary(self) -> dict[str, Any]:
        """Returns the scores as `evaluate --json` prints them."""
        summary: dict[str, Any] = {
            "tokens": len(self.words),
            "sentences": len(self.lengths),
            "target": self.target,
            "unknown_tokens": self.known.count(False),
            "share_seen_in_training": round(self.share_seen_in_training(), 2),
        }
        if 1 < len(names := sorted(set(self.genres))) <= _MOST_GENRES:
            (parts, wholes), genres = self.by_sentence(), np.array(self.genres)
            summary["genres"] = {
                name: percent(parts[genres == name].sum(), wholes[genres == name].sum())
                for name in names
            }
        return summary

    def share_seen_in_training(self) -> float:
        """Estimates how much of the corpus the tagger was trained on, from its rare words."""
        counts = Counter(self.words)
        is_known = [known for word, known in zip(self.words, self.known) if counts[word] == 1]
        if len(is_known) < _RARE_WORDS_IN_A_STRETCH:
            # A few words prove something only if they are much of what the tagger knows.
            return float(all(self.known) and 10 * len(counts) >= self.vocabulary_size)
        stretches = np.array_split(is_known, len(is_known) // _RARE_WORDS_IN_A_STRETCH)
        return float(np.mean([part.mean() >= _KNOWN_IN_TRAINING_DATA for part in stretches]))

    def training_data_warning(self) -> str | None:
        """Returns a warning if the scores were measured on training data."""
        if not (share := self.share_seen_in_training()):
            return None
        part = "this corpus" if share > 0.9 else f"about {share:.0%} of this corpus"
        return (
            f"the model seems to have been trained on {part}, since it knows even the rarest "
            "words. Its scores will be lower on new text: score it on a held-out corpus"
        )


def _genres(document: Document) -> list[str]:
    """Returns each sentence's genre, from treebank comments or else the document's folder."""
    sentences = document.sentences
    lines = zip(sentences.column("comments").texts(), sentences.column("id").texts())
    comments = dict(
        zip(
            sentences.begin.tolist(),
            (f"{comment}\n# sent_id = {id or ''}" for comment, id in lines),
        )
    )
    genre, genres = posixpath.dirname(document.name), []
    if formats.suffix_of(genre) and formats.format_of_name(genre):
        genre = posixpath.dirname(genre)  # an INCEpTION export has a folder for each document
    for begin in document.tokens.begin[document.sentence_starts()[:-1]].tolist():
        if matches := _GENRE.findall(comments.get(begin) or ""):
            genre = "".join(max(matches))
        genres.append(genre)
    return genres
