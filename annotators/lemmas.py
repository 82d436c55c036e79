"""Lemmas from a dictionary, and from edit rules for the words that it lacks."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from casline.pipeline.model import Part

from .words import plain

_LONGEST_ENDING = 6
_RULES_PER_ENDING, _RAREST_RULE = 4, 0.03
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
    dictionary: dict[str, str] = {}
    votes: dict[str, dict[str, Counter[Edit]]] = defaultdict(lambda: defaultdict(Counter))
    known: dict[str, set[str]] = defaultdict(set)
    for (word, tag, lemma), _ in seen.most_common():
        known[tag[1] or tag[0][:1]].add(lemma)
        key, edit = f"{number[tag]} {word}", _edit(word, lemma)
        if key not in dictionary:
            dictionary[key] = lemma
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
        "keys": "\n".join(key.replace("\n", " ") for key in dictionary),
        "lemmas": "\n".join(lemma.replace("\n", " ") for lemma in dictionary.values()),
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
        self._tags: list[Any] = part["tags"]
        self._dictionary: dict[str, str] = dict(
            zip(part["keys"].split("\n"), part["lemmas"].split("\n"))
        )
        self._edits: list[Edit] = part["edits"]
        self._rules: dict[str, dict[str, list[int]]] = part["rules"]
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
        lowered = word.lower()
        rules = self._rules.get(f"{tag}{_casing(word, lowered)}") or self._rules.get(f"{tag}*")
        if not rules:
            return word
        case, _, ending, _ = self._edits[rules[""][0]]
        if case == _LOWER and word != lowered:
            found = self._dictionary.get(f"{tag} {lowered}")
        if found is None and case == _LOWER:
            found = self._irregular.get(self._tags[tag][1], {}).get(lowered)
        if found is not None:
            return found
        # The rule of the longest ending, unless a shorter one's gives a lemma that is known.
        known, first = self._known[tag], None
        for at in range(max(len(lowered) - _LONGEST_ENDING, 0), len(lowered) + 1):
            for number in rules.get(lowered[at:], ()):
                candidate = _apply(self._edits[number], word)
                if candidate in known and (first is None or candidate not in (word, lowered)):
                    return candidate or word
                first = first or candidate
            if first and not ending:
                break
        return first or word
