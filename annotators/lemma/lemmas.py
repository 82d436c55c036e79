"""Lemmas from a dictionary, and from edit rules for the words that it lacks."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...pipeline.model import Part
from ..learning.words import plain

_LONGEST_ENDING = 6
_ENDINGS = [*(slice(-size, None) for size in range(_LONGEST_ENDING, 0, -1)), slice(0)]
_RULES_PER_ENDING, _RAREST_RULE = 4, 0.03
_OPEN_TAGS = 8
_SHORTEST_STEM = 3
_KEEP, _LOWER, _TITLE = range(3)
_RECASE: list[Callable[[str], str]] = [str, str.lower, str.capitalize]
Edit = tuple[int, str, str, str]
"""The change of case, the start to drop, the ending to drop, and the ending to add."""


def _edit(word: str, lemma: str) -> Edit:
    is_title = lemma == lemma.capitalize() and word != word.capitalize()
    case = _LOWER if lemma == lemma.lower() else _TITLE if is_title else _KEEP
    word = _RECASE[case](word)
    lengths = [len(os.path.commonprefix([word[cut:], lemma])) for cut in range(5)]
    front = lengths.index(max(lengths))
    if lengths[front] <= lengths[0] + 2:  # dropping a start must gain more than chance would
        front = 0
    shared = lengths[front]
    return case, word[:front], word[front + shared :], lemma[shared:]


def _apply(edit: Edit, word: str) -> str | None:
    case, front, ending, added = edit
    word = _RECASE[case](word)
    if not word.startswith(front) or not word.endswith(ending):
        return None
    stem = word[len(front) : len(word) - len(ending)]
    return stem + added if stem else None


def _casing(word: str, lowered: str) -> str:
    return "a" if word == lowered else "A" if word.isupper() else "T"


def learn_lemmas(
    rows: Iterable[tuple[str, str, str, str]],
    outside: Mapping[str, Mapping[str, str]] | None = None,
) -> Part | None:
    """From rows of word, fine tag, universal tag and lemma.

    `outside` maps, for each universal tag, words from beyond the corpus to their lemmas.
    """
    seen = Counter((plain(word), (pos, upos), plain(lemma)) for word, pos, upos, lemma in rows)
    if not seen:
        return None
    frequency: Counter[tuple[str, str]] = Counter()
    for (_, tag, _), count in seen.items():
        frequency[tag] += count
    tags = [tag for tag, _ in frequency.most_common()]
    number = {tag: place for place, tag in enumerate(tags)}
    dictionaries: list[dict[str, str]] = [{} for _ in tags]
    votes: dict[str, dict[str, Counter[Edit]]] = defaultdict(lambda: defaultdict(Counter))
    known: dict[str, set[str]] = defaultdict(set)
    for (word, tag, lemma), _ in seen.most_common():
        known[tag[1] or tag[0][:1]].add(lemma)
        dictionary, edit = dictionaries[number[tag]], _edit(word, lemma)
        if word not in dictionary:
            dictionary[word] = lemma
            lowered = word.lower()
            for size in range(min(len(lowered), _LONGEST_ENDING) + 1):
                for casing in (_casing(word, lowered), "*"):
                    votes[f"{number[tag]}{casing}"][lowered[len(lowered) - size :]][edit] += 1
    edits: dict[Edit, int] = {}
    rules = {group: own for group, counts in votes.items() if (own := _ranked(counts, edits))}
    irregular = {}
    for upos, forms in (outside or {}).items():
        known[upos].update(forms.values())
        irregular[upos] = {word: lemma for word, lemma in forms.items() if word != lemma}
    return {
        "tags": tags,
        "words": dictionaries,
        "edits": list(edits),
        "rules": rules,
        "known": {group: "\n".join(sorted(words)) for group, words in known.items()},
        "irregular": irregular,
    }


def _ranked(votes: dict[str, Counter[Edit]], edits: dict[Edit, int]) -> dict[str, list[int]]:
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


class Lemmas:
    def __init__(self, part: Part) -> None:
        self._edits: list[Edit] = part["edits"]
        known = {group: set(words.split("\n")) for group, words in part["known"].items()}
        rules = part["rules"]
        self._by_tag: list[tuple[dict[str, str], dict[str, Any], set[str], dict[str, str]]] = [
            (
                dictionary,
                {c: rules.get(f"{number}{c}") or rules.get(f"{number}*") for c in "aAT"},
                known[upos or pos[:1]],
                part["irregular"].get(upos, {}),
            )
            for number, ((pos, upos), dictionary) in enumerate(zip(part["tags"], part["words"]))
        ]
        fitting: dict[tuple[str | None, str | None], list[int]] = defaultdict(list)
        for number, (pos, upos) in enumerate(part["tags"]):  # the commonest come first
            for key in ((pos, upos), (pos, None), (None, upos), (None, None)):
                fitting[key].append(number)
        self._numbers = {key: number for number, key in enumerate(fitting)}
        self._groups = [
            (tags, sorted(tags, key=lambda tag: -len(part["words"][tag]))[:_OPEN_TAGS])
            for tags in fitting.values()
        ]

    def group_of(self, pos: str | None, upos: str | None) -> int:
        """Stands for the corpus's tags that fit. VBZ alone may be an auxiliary's or a verb's."""
        keys = ((pos, upos), (pos, None) if pos else (None, upos), (None, upos), (None, None))
        return next(self._numbers[key] for key in keys if key in self._numbers)

    def lemma(self, word: str, group: int) -> str:
        tags, open_tags = self._groups[group]
        if len(tags) == 1:
            return self._lemma(word, tags[0])
        for tag in tags:
            if found := self._by_tag[tag][0].get(word):
                return found
        # A new word is likelier to have a tag that many words have, however rare those are.
        guesses = [(self._lemma(word, tag), self._by_tag[tag][2]) for tag in open_tags]
        return next((lemma for lemma, known in guesses if lemma in known), guesses[0][0])

    def _lemma(self, word: str, tag: int) -> str:
        dictionary, by_casing, known, irregular = self._by_tag[tag]
        if word in dictionary:
            return dictionary[word]
        lowered = word.lower()
        rules = by_casing["a" if word == lowered else _casing(word, lowered)]
        if not rules:
            return word
        usual = self._edits[rules[""][0]]
        is_lowered, is_inflected = usual[0] == _LOWER, bool(usual[2])
        if is_lowered and lowered in dictionary:
            return dictionary[lowered]
        # As a present tense, "found" is itself.
        if is_lowered and lowered in irregular and (is_inflected or lowered not in known):
            return irregular[lowered]
        # The rule of the longest ending, unless a shorter one's gives a lemma that is known.
        first = None
        for cut in _ENDINGS:
            if (ending := lowered[cut]) in rules:
                for number in rules[ending]:
                    candidate = _apply(self._edits[number], word)
                    if candidate in known and (first is None or candidate not in (word, lowered)):
                        return candidate or word
                    first = first or candidate
                if first and not is_inflected:
                    break
        if first and is_lowered and len(first) < _SHORTEST_STEM and lowered in known:
            return lowered
        return first or word
