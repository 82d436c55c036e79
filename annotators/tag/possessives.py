"""Tells the English possessive `'s` from a contracted `is` or `has`, under Penn Treebank tags.

A trigram cannot see whether a noun ends the phrase that starts "Nora's very tired".
"""

import re
from collections.abc import Sequence

import numpy as np

from ...pipeline.arrays.kernels import Array
from ..learning.examples import Label
from ..learning.words import Sequences, normalize_word
from .tagger import Allowed

_LOOK_AHEAD = 8
_PREDICATE = re.compile(
    r"(RB )*(JJ|VBN|VBG|RB) (RB |RP )*(\. |IN |TO |DT |PRP\$? |WRB |$|(, |CC )(PRP|DT|''|IN|NNP) )"
)
"""The tags of a phrase that ends without a noun."""
_STARTS_PREDICATE = ("RB", "JJ", "VBN", "VBG")
_IN_NOUN_PHRASE = ("NNP", "NNPS", "NN", "JJ", "DT", "PRP$", "POS")
_BEFORE_CLAUSE = ("``", "''", ",", ":", ".", "CC", "UH", "RB", "WRB", "VBP")
_OPENS_CLAUSE = frozenset(
    ["that", "if", "because", "think", "thought", "say", "says", "said", "know", "suppose", "hope"]
)
_PRONOMINAL = frozenset(["own", "first", "second", "third", "last", "next", "only", "other"])
"""These stand for a possessed noun, as in "the idea was Nora's own"."""


class PossessiveChecker:
    """Retags as a verb each possessive `'s` that follows a subject and precedes a predicate."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self._tags = [label[0] for label in labels]
        self._is_possessive = np.array([tag == "POS" for tag in self._tags])
        self._starts_predicate = np.isin(self._tags, _STARTS_PREDICATE)
        verbs = [number for number, tag in enumerate(self._tags) if tag == "VBZ"]
        self._verb = max(verbs, key=lambda number: "AUX" in labels[number], default=None)

    def correct(self, labels: Array, sequences: Sequences, allowed: Allowed | None) -> None:
        """Changes `labels`, the decoded label of each token, in place and within `allowed`."""
        if self._verb is None:
            return
        rows = self._is_possessive[labels[:-1]].nonzero()[0]
        if not len(rows):
            return
        rows = rows[self._starts_predicate[labels[rows + 1]]]
        if allowed:
            which = allowed.which[rows]
            rows = rows[(which < 0) | allowed.masks[which, self._verb]]
        sentences = np.searchsorted(sequences.starts, rows, side="right")
        for row, sentence in zip(rows.tolist(), sentences.tolist()):
            start, end = sequences.starts[sentence - 1 : sentence + 1].tolist()
            if self._is_verb(labels, sequences, row, range(start, end)):
                labels[row] = self._verb

    def _is_verb(self, labels: Array, sequences: Sequences, row: int, sentence: range) -> bool:
        """Returns whether the token at `row`, which is tagged as a possessive, is a verb."""

        def word(at: int) -> str:
            return normalize_word(sequences.words[at] or "").lower()

        following = labels[row + 1 : min(row + 1 + _LOOK_AHEAD, sentence.stop)].tolist()
        tags = "".join(f"{self._tags[label]} " for label in following)
        if not _PREDICATE.match(tags) or word(row) != "'s":
            return False
        if any(word(at) in _PRONOMINAL for at in range(row + 1, row + 1 + min(len(following), 2))):
            return False
        for before in reversed(range(max(sentence.start, row - _LOOK_AHEAD), row)):
            tag = self._tags[labels[before]]
            if tag not in _IN_NOUN_PHRASE:
                return tag in _BEFORE_CLAUSE or word(before) in _OPENS_CLAUSE
        return True
