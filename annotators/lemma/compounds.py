"""Some treebanks mark the parts of a compound in its lemma, as in `stad_huis`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

_MARKS = "_#"
_MIN_COMPOUNDS = 20
_SHORTEST_PART, _SHORTEST_NEW_PART = 3, 4
_LONGEST = 60
_OPEN_SHARE = 0.4
"""First parts are an open class if at least this share of them is different."""


def mark_in(word: str, lemma: str) -> str | None:
    return next((mark for mark in _MARKS if mark in lemma[1:-1] and mark not in word), None)


def as_spelled(word: str, lemma: str) -> str:
    """Without a particle that stands elsewhere in the sentence, as `op` does in `belt ... op`."""
    mark = mark_in(word, lemma)
    if mark is None or word.lower().startswith(lemma[:2].lower()):
        return lemma
    return lemma.rpartition(mark)[2]


def learn_compounds(entries: Iterable[tuple[str, str, str]]) -> dict[str, dict[str, Any]]:
    """From distinct triples of word class, word and lemma: how each class joins its parts."""
    joints: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    simple: dict[str, set[str]] = defaultdict(set)
    for kind, word, lemma in entries:
        if mark := mark_in(word, lemma):
            front, _, last = lemma.rpartition(mark)
            start = word.lower().rfind(last[:_SHORTEST_PART].lower())
            if word.lower().startswith(front.lower()):
                joints[kind, mark].append((front, word[len(front) : max(start, 0)]))
        else:
            simple[kind].add(lemma)
    return {
        kind: {"mark": mark} | _habit(own, simple[kind])
        for (kind, mark), own in joints.items()
        if len(own) >= _MIN_COMPOUNDS
    }


def _habit(joints: list[tuple[str, str]], simple: set[str]) -> dict[str, Any]:
    links, fronts = Counter(link for _, link in joints), Counter(front for front, _ in joints)
    # Such a front as "onder" starts more simple words than compounds.
    starts = Counter(
        lemma[:size] for lemma in simple for size in range(2, len(lemma) - _SHORTEST_PART)
    )
    is_open = len(fronts) > _OPEN_SHARE * len(joints)
    return {
        "fronts": sorted(front for front, count in fronts.items() if count >= starts[front] / 2),
        "not_fronts": sorted(start for start, count in starts.items() if count > 2 + fronts[start]),
        "links": [link for link, count in links.most_common() if count > len(joints) / 40],
        "is_open": is_open,
    }


class Compounds:
    def __init__(self, habit: dict[str, Any], known: Collection[str], any_class: Collection[str]):
        self._mark: str = habit["mark"]
        self._links, self._is_open = habit["links"], habit["is_open"]
        self._fronts, self._not_fronts = set(habit["fronts"]), set(habit["not_fronts"])
        self._known, self._any_class = known, any_class

    def marked(self, lemma: str, word: str) -> str:
        """At its hyphens, or before the longest known last part that leaves a known first one."""
        front, _, last = lemma.rpartition("-")
        if front and last.isalpha() and "-" in self._links:
            written = word[: len(front)] if word.lower().startswith(front.lower()) else front
            return self._mark.join([*written.split("-"), self._marked(last)])
        return self._marked(lemma) if len(lemma) <= _LONGEST else lemma

    def _marked(self, lemma: str) -> str:
        for cut in range(2, len(lemma) - _SHORTEST_PART + 1):
            front, last = lemma[:cut], lemma[cut:]
            if last in self._known and (first := self._first_part(front, last)):
                return f"{first}{self._mark}{last}"
        return lemma

    def _first_part(self, front: str, last: str) -> str | None:
        for first in [front.removesuffix(link) for link in self._links if front.endswith(link)]:
            is_long = min(len(first), len(last)) >= _SHORTEST_NEW_PART
            is_word = self._is_open and first in self._any_class and first not in self._not_fronts
            if first in self._fronts or (is_word and is_long):
                return first
        return None
