"""Lemmas from a dictionary, and from edit rules for the words that it lacks."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from casline.pipeline.model import Part

from .words import plain

_LONGEST_ENDING = 6
_RULES_PER_ENDING = 4
_KEEP, _LOWER, _TITLE = range(3)
_RECASE: list[Callable[[str], str]] = [str, str.lower, str.capitalize]
Edit = tuple[int, str, str, str]
"""The change of case, the start to drop, the ending to drop, and the ending to add."""


def _edit(word: str, lemma: str) -> Edit:
    is_title = lemma == lemma.capitalize() and word != word.capitalize()
    case = _LOWER if lemma == lemma.lower() else _TITLE if is_title else _KEEP
    word = _RECASE[case](word)
    shared, front = max(
        (len(os.path.commonprefix([word[cut:], lemma])) - 2 * bool(cut), -cut) for cut in range(5)
    )
    shared, front = shared + 2 * bool(front), -front
    return case, word[:front], word[front + shared :], lemma[shared:]


def _apply(edit: Edit, word: str) -> str | None:
    case, front, ending, added = edit
    word = _RECASE[case](word)
    if not word.startswith(front) or not word.endswith(ending):
        return None
    stem = word[len(front) : len(word) - len(ending)]
    return stem + added if stem else None


def _casing(word: str) -> str:
    return "a" if word == word.lower() else "A" if word.isupper() else "T"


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
    dictionary: dict[str, str] = {}
    votes: dict[str, Counter[Edit]] = defaultdict(Counter)
    known: dict[str, set[str]] = defaultdict(set)
    for (word, tag, lemma), _ in seen.most_common():
        known[tag[1] or tag[0][:1]].add(lemma)
        key, edit = f"{number[tag]} {word}", _edit(word, lemma)
        if key not in dictionary:
            dictionary[key] = lemma
            lowered = word.lower()
            for size in range(min(len(word), _LONGEST_ENDING) + 1):
                for casing in (_casing(word), "*"):
                    votes[f"{number[tag]}{casing}{lowered[len(lowered) - size :]}"][edit] += 1
    edits: dict[Edit, int] = {}
    rules: dict[str, list[int]] = {}
    for key, counts in votes.items():
        ranked = [edit for edit, count in counts.most_common(_RULES_PER_ENDING) if count > 1]
        if ranked:
            rules[key] = [edits.setdefault(edit, len(edits)) for edit in ranked]
    irregular = {}
    for upos, forms in (outside or {}).items():
        known[upos].update(forms.values())
        irregular[upos] = {word: lemma for word, lemma in forms.items() if word != lemma}
    return {
        "tags": tags,
        "keys": "\n".join(key.replace("\n", " ") for key in dictionary),
        "lemmas": "\n".join(lemma.replace("\n", " ") for lemma in dictionary.values()),
        "edits": list(edits),
        "rules": rules,
        "known": {group: "\n".join(sorted(words)) for group, words in known.items()},
        "irregular": irregular,
    }


class Lemmas:
    def __init__(self, part: Part) -> None:
        self._tags: list[Any] = part["tags"]
        self._dictionary = dict(zip(part["keys"].split("\n"), part["lemmas"].split("\n")))
        self._edits: list[Edit] = part["edits"]
        self._rules: dict[str, list[int]] = part["rules"]
        self._irregular: dict[str, dict[str, str]] = part["irregular"]
        known = {group: set(words.split("\n")) for group, words in part["known"].items()}
        self._known = [known[upos or pos[:1]] for pos, upos in self._tags]
        self._numbers: dict[tuple[str | None, str | None], int] = {}
        for number, (pos, upos) in enumerate(self._tags):  # the commonest come first
            for key in ((pos, upos), (pos, None), (None, upos), (None, None)):
                self._numbers.setdefault(key, number)

    def tag_number(self, pos: str | None, upos: str | None) -> int:
        """The nearest tag that the corpus had."""
        keys = ((pos, upos), (pos, None) if pos else (None, upos), (None, upos), (None, None))
        return next(self._numbers[key] for key in keys if key in self._numbers)

    def lemma(self, word: str, tag: int) -> str:
        found = self._dictionary.get(f"{tag} {word}")
        if found is not None:
            return found
        lowered, casing, rules = word.lower(), _casing(word), self._rules
        if f"{tag}{casing}" not in rules:
            casing = "*"
        stem, known, first = f"{tag}{casing}", self._known[tag], None
        usual = rules.get(stem)
        if usual and self._edits[usual[0]][0] == _LOWER:  # this tag's lemmas are in lower case
            found = self._dictionary.get(f"{tag} {lowered}")
            if found is None and any(self._edits[usual[0]][1:]):  # and its words are inflected
                found = self._irregular.get(self._tags[tag][1], {}).get(lowered)
            if found is not None:
                return found
        if usual and len(usual) == 1:
            return _apply(self._edits[usual[0]], word) or word
        for size in range(min(len(lowered), _LONGEST_ENDING), -1, -1):
            for number in rules.get(stem + lowered[len(lowered) - size :], ()):
                candidate = _apply(self._edits[number], word)
                if candidate in known and (first is None or candidate not in (word, lowered)):
                    return candidate or word
                first = first or candidate
            if first and size < 3 and first in (word, lowered):
                break
        return first or word
