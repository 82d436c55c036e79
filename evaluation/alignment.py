"""Matching a system's words with gold words over the same text, as the CoNLL 2018 scorer does."""

import itertools
from typing import NamedTuple

import numpy as np

from ..pipeline import Document
from ..pipeline.arrays.kernels import Array, starts_of
from ..pipeline.formats.tokens import multiword_tokens

Span = tuple[int, int]


class Word(NamedTuple):
    begin: int
    end: int
    """Those of its whole token, counted without white space."""
    form: str
    is_part: bool


class Segments(NamedTuple):
    words: list[Word]
    tokens: set[Span]
    sentences: set[Span]


def visible_offsets(document: Document) -> Array:
    """For each offset, how many characters before it are not white space."""
    blank = [ord(character) for character in set(document.text) if character.isspace()]
    return starts_of(~np.isin(document.points, blank))


def segments(document: Document) -> Segments:
    tokens = document.tokens
    offset = visible_offsets(document)
    begin, end = offset[tokens.begin], offset[tokens.end]
    is_part = np.zeros(len(tokens), np.bool_)
    for _, rows in multiword_tokens(document):
        begin[rows], end[rows], is_part[rows] = begin[rows[0]], end[rows[-1]], True
    forms = ["".join(form.lower().split()) for form in document.words.texts()]
    words = list(map(Word, begin.tolist(), end.tolist(), forms, is_part.tolist()))
    starts = document.sentence_starts().tolist()
    sentences = {(words[a].begin, words[b - 1].end) for a, b in itertools.pairwise(starts)}
    return Segments(words, {word[:2] for word in words}, sentences)


def align(gold: list[Word], system: list[Word]) -> list[tuple[int, int]]:
    """Words match by their spans; around a multiword token, by their forms."""
    pairs = []
    g = s = 0
    while g < len(gold) and s < len(system):
        if gold[g].is_part or system[s].is_part:
            first_g, first_s, g, s = _multiword_stretch(gold, system, g, s)
            common = _common_subsequence(gold[first_g:g], system[first_s:s])
            pairs += [(first_g + a, first_s + b) for a, b in common]
        elif gold[g][:2] == system[s][:2]:
            pairs.append((g, s))
            g, s = g + 1, s + 1
        elif gold[g].begin <= system[s].begin:
            g += 1
        else:
            s += 1
    return pairs


def _multiword_stretch(gold: list[Word], system: list[Word], g: int, s: int) -> tuple[int, ...]:
    """The shortest stretch of both that no multiword token crosses."""
    if gold[g].is_part:
        end = gold[g].end
        s += not system[s].is_part and system[s].begin < gold[g].begin
    else:
        end = system[s].end
        g += gold[g].begin < system[s].begin

    def is_inside(words: list[Word], at: int) -> bool:
        return at < len(words) and (
            words[at].begin < end if words[at].is_part else words[at].end <= end
        )

    first_g, first_s = g, s
    while is_inside(gold, g) or is_inside(system, s):
        if g < len(gold) and (s == len(system) or gold[g].begin <= system[s].begin):
            word, g = gold[g], g + 1
        else:
            word, s = system[s], s + 1
        end = max(end, word.end) if word.is_part else end
    return first_g, first_s, g, s


def _common_subsequence(gold: list[Word], system: list[Word]) -> list[tuple[int, int]]:
    longest = [[0] * (len(system) + 1) for _ in range(len(gold) + 1)]
    for g in reversed(range(len(gold))):
        for s in reversed(range(len(system))):
            matched = longest[g + 1][s + 1] + 1 if gold[g].form == system[s].form else 0
            longest[g][s] = max(matched, longest[g + 1][s], longest[g][s + 1])
    pairs = []
    g = s = 0
    while g < len(gold) and s < len(system):
        if gold[g].form == system[s].form:
            pairs.append((g, s))
            g, s = g + 1, s + 1
        elif longest[g][s] == longest[g + 1][s]:
            g += 1
        else:
            s += 1
    return pairs
