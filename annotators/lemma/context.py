"""Lemmas that depend on other words of the sentence: separable verbs, homographs, genitives."""

from collections.abc import Callable, Iterator

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.column import Column
from ..learning.lexicon import Lexicon
from ..learning.words import normalize_word

_MAX_DISTANCE = 40
"""How many tokens may stand between a verb and its particle."""
_LONGEST_NAME = 4
_NOUN_PHRASE = ("DET", "NOUN", "PROPN", "PRON", "NUM", "ADJ", "SYM", "X")
_VERBS = ("VERB", "AUX")
_INFINITIVE_MARKER = "te"
_BEFORE_NO_GENITIVE = ("ADP", "ADV", "PRON", "SCONJ", *_VERBS)
_AFTER_NO_GENITIVE = ("ADP", "CCONJ", "DET", "PRON", "SCONJ", *_VERBS)
"""A name between such words has no noun beside it that it could be the genitive attribute of."""
_CLAUSE_ENDS = (".", ",", "!", "?", ":", ";")


class SentenceContext:
    """Finds the tokens of a document whose lemmas the words around them change."""

    def __init__(self, lexicon: Lexicon, verb_mark: str | None) -> None:
        """`verb_mark` joins a particle to its verb. If it is None, they are not joined."""
        self._lexicon, self._rules, self._verb_mark = lexicon, lexicon.rules, verb_mark
        self._next_words = {
            verb: set(words.split()) for verb, words in self._rules.verbs_before.items()
        }
        self._homographs = {
            form: verb
            for form, verbs in self._rules.verbs.items()
            for verb in verbs[1:]
            if verb in self._next_words
        }
        self._particles = self._rules.particles | self._rules.other_particles
        # The results of a test are cached for as long as its function object lives.
        self._is_homograph = lambda word: word.lower() in self._homographs
        self._ends_in_s = lambda word: word.endswith("s")
        self._is_name_tag = lambda tag: tag == "PROPN"
        self._is_particle = lambda word: word in self._particles
        self._is_particle_tag = lambda tag: self._rules.particle_tags.match(tag)
        self._is_finite_tag = lambda tag: self._rules.finite_tags.match(tag)

    def changes(self, document: Document, lemmas: Column) -> Iterator[tuple[int, str]]:
        """Yields the row and the new lemma of each token whose lemma in `lemmas` must change."""
        if self._homographs:
            yield from self._verbs_by_next_word(document)
        if self._rules.genitive_prepositions:
            yield from self._names_with_their_s(document, lemmas)
        if self._verb_mark is not None:
            yield from self._separable_verbs(document, lemmas)

    def _verbs_by_next_word(self, document: Document) -> Iterator[tuple[int, str]]:
        """Yields the rarer verb of a form where the next word calls for it: `fui a` is `ir`."""
        words, upos = document.words, document.tokens.column("upos")
        for row in np.flatnonzero(_mask(words, self._is_homograph)[:-1]).tolist():
            verb, following = self._homographs[words[row].lower()], words[row + 1].lower()
            is_infinitive = upos[row + 1] in _VERBS and self._lexicon.is_infinitive(following)
            cue = "INFINITIVE" if is_infinitive else following
            is_article = following == "a" and upos[row + 1] == "DET"
            if upos[row] in _VERBS and not is_article and cue in self._next_words[verb]:
                yield row, verb

    def _names_with_their_s(self, document: Document, lemmas: Column) -> Iterator[tuple[int, str]]:
        """Yields each name whose lemma lost an `s` that can be no genitive's: `Siemens baut`."""
        words, upos = document.words, document.tokens.column("upos")
        rows = np.flatnonzero(_mask(words, self._ends_in_s) & _mask(upos, self._is_name_tag))
        starts = document.sentence_starts()
        sentences = np.searchsorted(starts, rows, "right")
        edges = starts[sentences - 1].tolist(), starts[sentences].tolist()
        for row, start, end in zip(rows.tolist(), *edges):
            if lemmas[row] != words[row][:-1]:
                continue
            before, after = row - 1, row + 1
            while before >= max(start, row - _LONGEST_NAME) and upos[before] == "PROPN":
                before -= 1
            may_follow_its_head = before >= start and (
                upos[before] not in _BEFORE_NO_GENITIVE
                or words[before].lower() in self._rules.genitive_prepositions
            )
            may_precede_its_head = after < end and not (
                upos[after] in _AFTER_NO_GENITIVE or words[after] in _CLAUSE_ENDS
            )
            if not (may_follow_its_head or may_precede_its_head):
                yield row, words[row]

    def _separable_verbs(self, document: Document, lemmas: Column) -> Iterator[tuple[int, str]]:
        """Yields each verb whose particle stands apart, with the particle in its lemma."""
        pos, upos = document.tokens.column("pos"), document.tokens.column("upos")
        words, starts = document.words, document.sentence_starts()
        is_particle = _mask(pos, self._is_particle_tag)
        if self._particles:
            is_particle &= _mask(words, self._is_particle)
        rows = np.flatnonzero(is_particle)
        sentences = np.searchsorted(starts, rows, "right")
        finite = np.flatnonzero(_mask(pos, self._is_finite_tag))
        earliest = np.maximum(starts[sentences - 1], rows - _MAX_DISTANCE)
        ranges = np.searchsorted(finite, [earliest, rows]).T.tolist()
        for row, end, (first, last) in zip(rows.tolist(), starts[sentences].tolist(), ranges):
            particle = normalize_word(words[row]).lower()
            before = finite[first:last][::-1].tolist()
            if self._particles:
                verb = self._verb_by_lexicon(particle, row, end, before, words, upos, lemmas)
            else:  # the tag is proof enough; the lexicon only helps to skip an inserted clause
                is_listed = (v for v in before if self._lexicon.is_infinitive(particle + lemmas[v]))
                verb = next(is_listed, before[0] if before else None)
            if verb is not None:
                yield verb, f"{particle}{self._verb_mark}{lemmas[verb]}"

    def _verb_by_lexicon(
        self,
        particle: str,
        row: int,
        end: int,
        finite_before: list[int],
        words: Column,
        upos: Column,
        lemmas: Column,
    ) -> int | None:
        """Returns the row of the verb that the word at `row` is the particle of, if it is one.

        `end` is the end of the sentence, and `finite_before` lists the nearest verb first.
        """
        cluster, after = [], row + 1
        while after < end and (upos[after] in _VERBS or words[after] == _INFINITIVE_MARKER):
            cluster.append(after)
            after += 1
        if row + 1 < end and upos[row + 1] in _NOUN_PHRASE:
            return None
        # In "op te bellen" and "op kan bellen", the particle belongs to the last of the verbs.
        candidates = [verb for verb in reversed(cluster) if upos[verb] == "VERB"]
        if not cluster or (len(cluster) == 1 and finite_before):
            candidates += [verb for verb in finite_before[:1] if upos[verb] == "VERB"]
        for verb in candidates:
            if self._lexicon.is_infinitive(particle + lemmas[verb]):
                return verb
        return None


def _mask(column: Column, test: Callable[[str], object]) -> Array:
    """Returns which rows pass a test, which is run once for each string and cached."""

    def run_test(texts: list[str]) -> tuple[Array]:
        return (np.array([bool(test(text)) for text in texts], np.bool_),)

    [passes] = column.strings.arrays(test, run_test)
    return np.asarray(passes[column.codes] & column.is_set() if len(passes) else column.is_set())
