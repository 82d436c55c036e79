"""Corrections to predicted named entities: whole hyphenated names, and one type in a document."""

import bisect
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array

_PERSON, _ORGANIZATION, _LOCATION = "PER", "ORG", "LOC"
_HYPHENS = frozenset("-‐‑")
_DASHES = "-‐‑–—"
_LOOSE_MARKS = _DASHES + ",;:/(["
"""Punctuation that no name ends in."""
_NEVER_LAST = ("ADP", "DET", "CCONJ")
"""The tags of lower-case words that no name ends in, as in `Southern District of`."""
_CERTAIN = 0.95
"""A mention of this confidence keeps its type, even if it is also part of a person's name."""
_GIVEN_VOTE = 1e9


class Mention(NamedTuple):
    """A predicted span, from its first token to its last."""

    first: int
    last: int
    label: str | None
    confidence: float


def whole_names(document: Document, mentions: Sequence[Mention], is_taken: Array) -> list[Mention]:
    """Returns the mentions trimmed of what cannot begin or end a name, with `Rolls-Royce` whole.

    Two places stay apart, as in `Paris-Berlin`, and so does a lower-case part, as in `US-led`.
    The tokens in the mask `is_taken` belong to entities that the document has already.
    """
    text, begin, end = document.text, document.tokens.begin, document.tokens.end
    is_start = np.zeros(len(begin) + 1, np.bool_)
    is_start[document.sentence_starts()] = True
    is_used, upos = is_taken.copy(), document.tokens.column("upos")

    def word(token: int) -> str:
        return text[begin[token] : end[token]]

    def is_hyphenated(left: int, right: int) -> bool:
        """Returns whether one hyphen and no space stands between two capitalized words."""
        return bool(
            0 <= left == right - 2 < len(begin) - 2
            and begin[right] - end[left] == 1
            and text[end[left]] in _HYPHENS
            and not (is_start[right] or is_start[right - 1] or is_taken[right - 1])
            and text[begin[left]].isupper()
            and text[begin[right]].isupper()
        )

    def cannot_end_name(token: int) -> bool:
        return not word(token).strip(_LOOSE_MARKS) or (
            word(token).islower() and upos[token] in _NEVER_LAST
        )

    trimmed = []
    for first, last, label, confidence in mentions:
        while first <= last and not word(first).strip(_DASHES):
            first += 1
        while first <= last and cannot_end_name(last):
            last -= 1
        if first <= last:
            trimmed.append(Mention(first, last, label, confidence))
            is_used[first : last + 1] = True
    whole: list[Mention] = []
    for first, last, label, confidence in trimmed:
        while is_hyphenated(first - 2, first) and not is_used[first - 2]:
            is_used[first := first - 2] = True
        while is_hyphenated(last, last + 2) and not is_used[last + 2]:
            is_used[last := last + 2] = True
        if whole and is_hyphenated(whole[-1].last, first):
            left = whole[-1]
            if not left.label == label == _LOCATION:
                first, label = left.first, left.label if left.confidence > confidence else label
                confidence = min(confidence, whole.pop().confidence)
        whole.append(Mention(first, last, label, confidence))
    return whole


def with_one_type(
    document: Document,
    mentions: Sequence[Mention],
    layer: str,
    feature: str,
    known_types: Collection[str],
) -> list[Mention]:
    """Returns the mentions with each name's majority type, within each document of a batch.

    An existing annotation of the layer outvotes all predictions, if its type is in `known_types`.
    A person's first or last name by itself is that person, unless the recognizer is certain.
    Likewise, the first word of an organization's name is that organization rather than a person.
    """
    text, begin, end = document.text, document.tokens.begin, document.tokens.end
    boundaries = document.batch_boundaries.tolist()

    def name_at(start: int, stop: int) -> tuple[int, str]:
        """Returns the number of the document in its batch, and the name with single spaces."""
        return bisect.bisect_right(boundaries, start), " ".join(text[start:stop].split())

    names = [name_at(begin[mention.first], end[mention.last]) for mention in mentions]
    votes: dict[tuple[int, str], dict[str | None, float]] = defaultdict(lambda: defaultdict(float))
    certain = set()
    for name, mention in zip(names, mentions):
        votes[name][mention.label] += mention.confidence
        if mention.confidence >= _CERTAIN:
            certain.add(name)
    given = document.select(layer)
    for start, stop, label in zip(given.begin, given.end, given.column(feature).texts()):
        if label in known_types:
            votes[name_at(start, stop)][label] += _GIVEN_VOTE
            certain.add(name_at(start, stop))
    types = {name: max(totals, key=totals.__getitem__) for name, totals in votes.items()}
    people = [name for name, label in types.items() if label == _PERSON]
    short_forms = {
        (number, name.split()[0])
        for (number, name), label in types.items()
        if label == _ORGANIZATION and name
    }
    for name in short_forms.intersection(people) - certain:
        types[name] = _ORGANIZATION
    for number, person in [name for name in people if types[name] == _PERSON]:
        words = person.split()
        types |= dict.fromkeys(
            {(number, word) for word in words[:1] + words[-1:]} - certain, _PERSON
        )
    return [mention._replace(label=types[name]) for name, mention in zip(names, mentions)]
