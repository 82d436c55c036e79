"""Checks on dictionary matches beyond their words: an acronym's capitals, a term's periods."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from ...pipeline import Layer
from ...pipeline.arrays.kernels import Array
from ...pipeline.wording import listed
from ..learning.words import dehyphenate, without_accents
from .spelling import folded

_MAX_ACRONYM = 5
_MAX_ACRONYM_AMONG_CAPITALS = 3
"""In a dictionary that is all in capitals, `FEVER` and `RASH` are ordinary words."""
_CAPITALS = regex.compile(r"(?<!\w)\p{Lu}{2,}(?!\w|-\d)")
"""A name with a number, such as `COVID-19`, cannot be mistaken for a word."""
_LETTERS = re.compile(r"[^\W\d_]+")
_BEFORE_SENTENCE_END = re.compile(r"\w+[.!?](?=\s*\w)")
_SHOWN = 5


class _Check(NamedTuple):
    """What the matched text must have for one term."""

    acronyms: tuple[str, ...]
    needs_period: bool
    """For a lone abbreviation, such as `in.`."""
    abbreviations: tuple[str, ...]
    """The words after which the term goes on, although a sentence seems to end: `hep.`."""


_NO_CHECK = _Check((), False, ())


def _is_in_capitals(terms: Sequence[str]) -> bool:
    """Returns whether a dictionary writes ordinary words and phrases in capitals."""
    if any(term != term.upper() for term in terms):
        return False
    ordinary = sum(" " in term or (term.isalpha() and len(term) > _MAX_ACRONYM) for term in terms)
    return 3 * ordinary >= len(terms)


def _acronyms(term: str, longest: int) -> tuple[str, ...]:
    """Returns the words of a term that are acronyms, of at most `longest` capitals."""
    if term.islower():
        return ()
    term = without_accents(term)
    if term.isupper():
        words = _LETTERS.findall(term)
        if " " in term and len(words) > 1:
            return ()  # a phrase in capitals, as `CHEST PAIN`
        if len(words) == len(words[0]) == 1 and not re.search(r"\d", term):
            return (words[0],)
        if any(len(word) > longest for word in words):
            return ()
    return tuple(word for word in _CAPITALS.findall(term) if len(word) <= longest)


class TermChecks:
    """Filters the matches of a dictionary. Most terms have no check, and cost nothing."""

    def __init__(
        self, terms: Sequence[str], acronyms: bool, final_periods: bool, sentence_ends: bool
    ) -> None:
        longest = _MAX_ACRONYM_AMONG_CAPITALS if _is_in_capitals(terms) else _MAX_ACRONYM
        numbers = {_NO_CHECK: 0}
        self._number_of = np.zeros(len(terms), np.int64)
        has_checks = acronyms or final_periods or sentence_ends
        for row, term in enumerate(terms if has_checks else ()):
            if term.islower() and "." not in term and "!" not in term and "?" not in term:
                continue
            check = _Check(
                _acronyms(term, longest) if acronyms else (),
                final_periods and term.endswith(".") and term[:-1].isalpha(),
                tuple(_BEFORE_SENTENCE_END.findall(folded(term))) if sentence_ends else (),
            )
            self._number_of[row] = numbers.setdefault(check, len(numbers))
        self._checks = list(numbers)
        self.may_cross_sentences = any(check.abbreviations for check in self._checks)

    def summary(self) -> list[str]:
        """Returns a line for `casline check` that names the acronyms, if there are any."""
        acronyms = list(dict.fromkeys(word for check in self._checks for word in check.acronyms))
        shown = listed(acronyms[:_SHOWN], len(acronyms))
        return [f"  Acronyms, which match only in capitals: {shown}"] if acronyms else []

    def refine(self, groups: Array) -> Array:
        """Splits groups of terms by their checks, and returns each term's new group number.

        This keeps `ALL` apart from `all`.
        """
        if len(self._checks) == 1:
            return groups
        pairs = groups * len(self._checks) + self._number_of
        return np.unique(pairs, return_inverse=True)[1]

    def passing(self, matches: Array, tokens: Layer, starts: Array, feature_sets: Array) -> Array:
        """Marks the matches that pass their term's check, once for each span and set of features.

        A match is a row of first token, stop and term; `starts` are the sentences' first tokens.
        """
        if len(self._checks) == 1:
            return np.ones(len(matches), np.bool_)
        first, stop, terms = matches.T
        next_start, last_start = np.searchsorted(starts, [first, stop - 1], "right")
        numbers, text = self._number_of[terms], tokens.document.text
        passes = np.asarray((next_start == last_start) | (numbers > 0))
        begins, ends = tokens.begin, tokens.end
        for row in np.flatnonzero(numbers).tolist():
            crossed = starts[next_start[row] : last_start[row]]
            begin, end = begins[first[row]], ends[stop[row] - 1]
            check = self._checks[numbers[row]]
            matched = without_accents(dehyphenate(text[begin:end]))
            passes[row] = (
                all(acronym in matched for acronym in check.acronyms)
                and (not check.needs_period or "." in text[end - 1 : end + 1])
                and all(
                    folded(text[begin : ends[start - 1]]).endswith(check.abbreviations)
                    for start in crossed
                )
            )
        # The terms `ALL` and `all` both match the text `ALL`.
        is_shared = (first[1:] == first[:-1]) & (stop[1:] == stop[:-1])
        rows = np.flatnonzero(
            (np.append(is_shared, False) | np.append(False, is_shared))[: len(first)] & passes
        )
        if len(rows):
            keys = np.stack([first[rows], stop[rows], feature_sets[terms[rows]]], axis=1)
            passes[rows] = False
            passes[rows[np.unique(keys, axis=0, return_index=True)[1]]] = True
        return passes
