"""Compound marking: some treebanks mark the parts of a compound in its lemma, as in `stad_huis`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any

from ..learning.words import memoized

_MARKS = "_#"
_MIN_COMPOUNDS = 20
_SHORTEST_PART, _SHORTEST_NEW_PART = 3, 4
_LONGEST = 60
_OPEN_SHARE = 0.4
"""First parts are an open class if at least this share of them is distinct."""


def compound_mark(word: str, lemma: str) -> str | None:
    """Returns the compound separator (`_` or `#`) that the lemma has and the word
    lacks, or None.
    """
    return next((mark for mark in _MARKS if mark in lemma[1:-1] and mark not in word), None)


def without_separated_particle(word: str, lemma: str, is_verb: bool) -> str:
    """Returns the lemma without a leading particle that is not part of the word.

    For `belt` in `belt ... op`, the lemma `op_bellen` becomes `bellen`.
    """
    mark = compound_mark(word, lemma)
    if mark is None:
        return lemma
    # The first part of a noun may be respelled in its lemma, but a particle never is.
    start = lemma.partition(mark)[0] if is_verb else lemma[:2]
    return lemma if word.lower().startswith(start.lower()) else lemma.rpartition(mark)[2]


def learn_compounds(entries: Iterable[tuple[str, str, str]]) -> dict[str, dict[str, Any]]:
    """Learns how compounds are marked, from distinct triples of word class, word and lemma.

    Returns the convention of each word class that has enough marked compounds.
    """
    junctions: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    simple: dict[str, set[str]] = defaultdict(set)
    for word_class, word, lemma in entries:
        if mark := compound_mark(word, lemma):
            front, _, last = lemma.rpartition(mark)
            start = word.lower().rfind(last[:_SHORTEST_PART].lower())
            if word.lower().startswith(front.lower()):
                junctions[word_class, mark].append((front, word[len(front) : max(start, 0)]))
        else:
            simple[word_class].add(lemma)
    return {
        word_class: {"mark": mark} | _learn_convention(class_junctions, simple[word_class])
        for (word_class, mark), class_junctions in junctions.items()
        if len(class_junctions) >= _MIN_COMPOUNDS
    }


def _learn_convention(junctions: list[tuple[str, str]], simple: set[str]) -> dict[str, Any]:
    """Returns which first parts and linking elements a word class's compounds have.

    `junctions` holds the first part and the linking element of each compound, and `simple` the
    lemmas that are no compounds.
    """
    links, fronts = Counter(link for _, link in junctions), Counter(front for front, _ in junctions)
    # Such a front as "onder" starts more simple words than compounds.
    starts = Counter(
        lemma[:size] for lemma in simple for size in range(2, len(lemma) - _SHORTEST_PART)
    )
    is_open = len(fronts) > _OPEN_SHARE * len(junctions)
    return {
        "fronts": sorted(front for front, count in fronts.items() if count >= starts[front] / 2),
        "not_fronts": sorted(start for start, count in starts.items() if count > 2 + fronts[start]),
        "links": [link for link, count in links.most_common() if count > len(junctions) / 40],
        "is_open": is_open,
    }


class CompoundMarker:
    """Inserts the treebank's separator between the parts of one word class's compound lemmas."""

    def __init__(
        self,
        convention: dict[str, Any],
        known: Collection[str],
        any_class: Collection[str],
        is_listed: Callable[[str], bool],
        simple: Collection[str],
        suffixes: Collection[str],
    ):
        """`is_listed` tells whether a lexicon has a word, which may then be a part too.

        The lemmas in `simple` are never split, and no lemma is split before one of `suffixes`.
        """
        self._is_listed, self._simple, self._suffixes = is_listed, simple, suffixes
        self._mark: str = convention["mark"]
        self._links, self._is_open = convention["links"], convention["is_open"]
        self._fronts, self._not_fronts = set(convention["fronts"]), set(convention["not_fronts"])
        self._known, self._any_class = known, any_class
        # A word's lemma is sought for each of its sets of features.
        self._mark_last_part = memoized(self._with_last_part_marked)

    def mark_compound(self, lemma: str, word: str) -> str:
        """Returns the lemma with separators at its hyphens and before its last part, if
        it has any.
        """
        front, _, last = lemma.rpartition("-")
        if front and last.isalpha() and "-" in self._links:
            written = word[: len(front)] if word.lower().startswith(front.lower()) else front
            return self._mark.join([*written.split("-"), self._mark_last_part(last)])
        return self._mark_last_part(lemma) if len(lemma) <= _LONGEST else lemma

    def join(self, front: str, last: str) -> str:
        """Returns the lemma of a compound with these two parts."""
        return f"{front}{self._mark}{last}"

    def unmark(self, lemma: str, word: str) -> str:
        """Returns a word's lemma without separators, and with the word's linking elements."""
        front, _, last = lemma.rpartition(self._mark)
        if not front or not last:
            return lemma
        front = front.replace(self._mark, "")
        start = word.lower().find(last[:_SHORTEST_PART].lower(), len(front))
        is_linked = start > 0 and self._is_open
        return (word[:start].lower() if is_linked else front) + last

    def _with_last_part_marked(self, lemma: str) -> str:
        """Inserts the separator before the longest known last part that leaves a valid
        first part.
        """
        if self._is_open and lemma in self._simple:
            return lemma
        for cut in range(2, len(lemma) - _SHORTEST_PART + 1):
            front, last = lemma[:cut], lemma[cut:]
            if last in self._suffixes:
                break
            is_long = self._is_open and min(len(front), len(last)) >= _SHORTEST_NEW_PART
            is_word = last in self._known or (is_long and self._is_listed(last))
            if is_word and (first := self._first_part(front, last)):
                return f"{first}{self._mark}{last}"
        return lemma

    def _first_part(self, front: str, last: str) -> str | None:
        """Returns `front` without its linking element if it can start a compound, else None."""
        listed = []
        for first in [front.removesuffix(link) for link in self._links if front.endswith(link)]:
            is_long = min(len(first), len(last)) >= _SHORTEST_NEW_PART
            is_allowed = self._is_open and is_long and first not in self._not_fronts
            if first in self._fronts or (is_allowed and first in self._any_class):
                return first
            if is_allowed and self._is_listed(first):
                listed.append(first)
        # The lexicon also has words that end like a linking element, such as "dorps".
        return min(listed, key=len, default=None)
