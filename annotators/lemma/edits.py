"""Edits that turn a word into its lemma, and which of them each ending calls for."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable

_LONGEST_ENDING = 6
ENDINGS = [*(slice(-size, None) for size in range(_LONGEST_ENDING, 0, -1)), slice(0)]
_RULES_PER_ENDING, _RAREST_RULE = 4, 0.03
KEEP, LOWER, TITLE = range(3)
_RECASE: list[Callable[[str], str]] = [str, str.lower, str.capitalize]

Edit = tuple[int, str, str, str]
"""The change of case, the start to drop, the ending to drop, and the ending to add."""
Rules = dict[str, list[int]]
"""For each ending, the numbers of its likeliest edits."""


def edit_between(word: str, lemma: str) -> Edit:
    is_title = lemma == lemma.capitalize() and word != word.capitalize()
    case = LOWER if lemma == lemma.lower() else TITLE if is_title else KEEP
    word = _RECASE[case](word)
    lengths = [len(os.path.commonprefix([word[cut:], lemma])) for cut in range(5)]
    front = lengths.index(max(lengths))
    if lengths[front] <= lengths[0] + 2:  # dropping a start must gain more than chance would
        front = 0
    shared = lengths[front]
    return case, word[:front], word[front + shared :], lemma[shared:]


def apply(edit: Edit, word: str) -> str | None:
    case, front, ending, added = edit
    word = _RECASE[case](word)
    if not word.startswith(front) or not word.endswith(ending):
        return None
    stem = word[len(front) : len(word) - len(ending)]
    return stem + added if stem else None


def casing(word: str, lowered: str) -> str:
    return "a" if word == lowered else "A" if word.isupper() else "T"


class Votes:
    """The edits of the words of each group, by their endings."""

    def __init__(self) -> None:
        self._votes: dict[str, dict[str, Counter[Edit]]] = defaultdict(lambda: defaultdict(Counter))

    def add(self, groups: list[str], word: str, lemma: str) -> None:
        edit, lowered = edit_between(word, lemma), word.lower()
        endings = {lowered[cut] for cut in ENDINGS}
        for group in groups:
            for own in (self._votes[group + casing(word, lowered)], self._votes[f"{group}*"]):
                for ending in sorted(endings):
                    own[ending][edit] += 1

    def rules(self) -> tuple[list[Edit], dict[str, Rules]]:
        edits: dict[Edit, int] = {}
        rules = {
            group: own for group, votes in self._votes.items() if (own := _ranked(votes, edits))
        }
        return list(edits), rules


def _ranked(votes: dict[str, Counter[Edit]], edits: dict[Edit, int]) -> Rules:
    """For each ending, its likeliest edits, where they are not those of the ending one shorter."""
    ranked = {
        ending: [
            edits.setdefault(edit, len(edits))
            for edit, count in counts.most_common(_RULES_PER_ENDING)
            if count > max(1, counts.total() * _RAREST_RULE)
        ]
        for ending, counts in votes.items()
    }
    if not ranked[""]:
        return {}
    return {end: own for end, own in ranked.items() if own and (not end or own != ranked[end[1:]])}
