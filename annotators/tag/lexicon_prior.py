"""Lets the language's lexicon inform an HMM about words that it has seldom or never seen."""

from bisect import bisect_left, bisect_right
from functools import cached_property

import numpy as np

from ...pipeline.arrays.kernels import Array
from ..learning.lexicon import Lexicon, load_lexicon
from .hmm.counts import HmmCounts
from .hmm.tagger import Hmm

MAX_COUNT = 2
"""A word that the training corpus has more often is not looked up."""
VERB_SHARE, HOMOGRAPH_SHARE = 0.9, 0.3
"""The least probability of a verb tag for a form that is chiefly a verb, and for a homograph."""
MODERN_SHARE = 0.9
"""The weight of the tags of a word's modern spelling, against the guess from its own."""


class LexiconPrior:
    """Raises the guesser's probability of a verb form's verb tags, and of an old spelling's
    modern tags. It rules out no tag, so the context still decides.
    """

    def __init__(self, lexicon: Lexicon, counts: HmmCounts) -> None:
        self._lexicon, self._counts = lexicon, counts
        self._is_verb = np.array(
            [label >= 0 and "VERB" in counts.labels[label] for label, _ in counts.classes]
        )
        self.cache_key = f"{lexicon.key} {MAX_COUNT} {VERB_SHARE} {HOMOGRAPH_SHARE} {MODERN_SHARE}"

    def __call__(self, words: list[str], initial: Array, counts: Array, guesses: Array) -> None:
        """Changes `guesses`, a row of class probabilities for each word, in place."""
        least_shares = np.zeros(len(words))
        for row in np.flatnonzero(counts <= MAX_COUNT).tolist():
            word = words[row]
            if not word.isalpha():
                continue
            modern = word if word in self._lexicon else self._lexicon.modernize(word)
            if modern != word:
                self._mix_in_tags(modern, bool(initial[row]), guesses[row])
            if modern.islower() or initial[row]:
                least_shares[row] = self._least_verb_share(modern)
        rows = np.flatnonzero(least_shares)
        if not len(rows):
            return
        shares = guesses[rows][:, self._is_verb].sum(axis=1, dtype=np.float64)
        is_low = (shares > 0) & (shares < least_shares[rows])
        rows, shares = rows[is_low], shares[is_low, None]
        wanted = least_shares[rows, None]
        guesses[rows] *= np.where(self._is_verb, wanted / shares, (1 - wanted) / (1 - shares))

    def _least_verb_share(self, word: str) -> float:
        """Returns the probability that the word's verb tags should at least have together."""
        form = word.lower()
        if not self._lexicon.is_verb_form(form):
            return 0
        may_be_name = word != form and word in self._lexicon
        is_chiefly_verb = self._lexicon.listed_verb(form) and not may_be_name
        return VERB_SHARE if is_chiefly_verb else HOMOGRAPH_SHARE

    def _mix_in_tags(self, word: str, is_initial: bool, guess: Array) -> None:
        """Moves `guess` towards the word's classes in the training corpus, if it is there."""
        spellings = (word, word.lower()) if is_initial else (word,)
        numbers = {self._word_numbers[form] for form in spellings if form in self._word_numbers}
        (word_of, class_of, _), frequencies = self._counts.emissions  # which are sorted by word
        entries = [
            entry
            for number in sorted(numbers)
            for entry in range(bisect_left(word_of, number), bisect_right(word_of, number))
        ]
        if entries:
            seen = np.bincount(class_of[entries], frequencies[entries], len(guess))
            guess += MODERN_SHARE * (seen / seen.sum() - guess)

    @cached_property
    def _word_numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self._counts.words)}


def add_lexicon_prior(tagger: Hmm, language: str | None) -> None:
    """Has the language's lexicon, if there is one, inform the tagger's guesses."""
    if lexicon := load_lexicon(language):
        tagger.emissions.prior = LexiconPrior(lexicon, tagger.counts)
