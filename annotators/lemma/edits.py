"""Edit rules that turn a word into its lemma, and learning which rule goes with which suffix."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable
from operator import itemgetter

_LONGEST_ENDING = 6
endings_of: Callable[[str], tuple[str, ...]] = itemgetter(
    *(slice(-size, None) for size in range(_LONGEST_ENDING, 0, -1)), slice(0)
)
"""Returns the suffixes of a word that rules may have, from the longest to the empty one."""
_RULES_PER_ENDING, _RAREST_RULE = 4, 0.03
_DOUBLED_ENDINGS = {letter + ending for letter in "bdgklmnprtvz" for ending in ("ed", "ing")}
KEEP, LOWER, TITLE = range(3)
_RECASE: list[Callable[[str], str]] = [str, str.lower, str.capitalize]

Edit = tuple[int, str, str, str]
"""The change of case, the start to drop, the ending to drop, and the ending to add."""
SuffixRules = dict[str, list[int]]
"""For each suffix, the numbers of its likeliest edits."""


def edit_between(word: str, lemma: str) -> Edit:
    """Returns the edit that turns the word into the lemma."""
    is_title = lemma == lemma.capitalize() and word != word.capitalize()
    case = LOWER if lemma == lemma.lower() else TITLE if is_title else KEEP
    word = _RECASE[case](word)
    lengths = [len(os.path.commonprefix([word[cut:], lemma])) for cut in range(5)]
    front = lengths.index(max(lengths))
    if lengths[front] <= lengths[0] + 2:  # dropping a start must gain more than chance would
        front = 0
    shared = lengths[front]
    return case, word[:front], word[front + shared :], lemma[shared:]


def apply_edit(edit: Edit, word: str) -> str | None:
    """Returns the lemma that the edit makes of the word, or None if the edit does not fit it."""
    case, front, ending, added = edit
    word = _RECASE[case](word)
    if not front and not ending:
        return word + added if word else None
    if not word.endswith(ending) or (front and not word.startswith(front)):
        return None
    stem = word[len(front) : len(word) - len(ending)]
    # Dropping "ped" undoes the doubling in "stopped", so it does not fit "doped".
    if ending in _DOUBLED_ENDINGS and not added and not stem.endswith((ending[0], "c")):
        return None
    return stem + added if stem else None


def casing(word: str, lowered: str) -> str:
    """Returns "a" for a word in lower case, "A" for one in upper case, and "T" for any other."""
    return "a" if word == lowered else "A" if word.isupper() else "T"


class SuffixEdits:
    """Sets of suffix rules in their order of precedence, which list the edits to try on a word."""

    def __init__(self, rule_sets: list[SuffixRules], edits: list[Edit]) -> None:
        self._rule_sets, self._edits = rule_sets, edits
        self._by_longest_suffix: dict[str, list[Edit | None]] = {}
        self.is_empty = not rule_sets
        case, _, ending, _ = edits[rule_sets[0][""][0]] if rule_sets else (KEEP, "", "", "")
        self.is_lowered, self.is_inflected = case == LOWER, bool(ending)
        """What the usual edit does: change to lower case, and drop an ending."""

    def edits_for(self, lowered: str) -> list[Edit | None]:
        """Returns the distinct edits for a word's suffixes, the longest suffix first.

        None stands after those of each suffix.
        """
        endings, longest = endings_of(lowered), ""
        for rules in self._rule_sets:
            suffix = next(filter(rules.__contains__, endings), "")
            longest = suffix if len(suffix) > len(longest) else longest
        if (edits := self._by_longest_suffix.get(longest)) is None:
            edits = self._by_longest_suffix[longest] = self._list_edits(longest)
        return edits

    def _list_edits(self, suffix: str) -> list[Edit | None]:
        edits: list[Edit | None] = []
        listed = set()
        for start in range(len(suffix) + 1):
            for rules in self._rule_sets:
                for number in rules.get(suffix[start:], ()):
                    if number not in listed:
                        listed.add(number)
                        edits.append(self._edits[number])
            if edits and edits[-1]:
                edits.append(None)
        return edits


class EditCounts:
    """Counts of the edits of training words, by group (a tag and its features) and by suffix."""

    def __init__(self) -> None:
        self._counts: dict[str, dict[str, Counter[Edit]]] = defaultdict(
            lambda: defaultdict(Counter)
        )

    def add(self, groups: list[str], word: str, lemma: str) -> None:
        """Counts the edit from the word to its lemma under each of the word's suffixes, in each
        group.
        """
        edit, lowered = edit_between(word, lemma), word.lower()
        endings = set(endings_of(lowered))
        for group in groups:
            for by_suffix in (
                self._counts[group + casing(word, lowered)],
                self._counts[f"{group}*"],
            ):
                for ending in sorted(endings):
                    by_suffix[ending][edit] += 1

    def rules(self) -> tuple[list[Edit], dict[str, SuffixRules]]:
        """Returns the list of edits, and each group's rules, which refer to edits by
        their index.
        """
        edits: dict[Edit, int] = {}
        rules = {
            group: ranked
            for group, counts_by_suffix in self._counts.items()
            if (ranked := _rank_edits(counts_by_suffix, edits))
        }
        return list(edits), rules


def _rank_edits(counts_by_suffix: dict[str, Counter[Edit]], edits: dict[Edit, int]) -> SuffixRules:
    """Returns the numbers of each suffix's most frequent edits, and adds new edits to `edits`.

    A suffix is left out if the suffix that is one letter shorter has the same edits.
    """
    ranked = {
        ending: [
            edits.setdefault(edit, len(edits))
            for edit, count in counts.most_common(_RULES_PER_ENDING)
            if count > max(1, counts.total() * _RAREST_RULE)
        ]
        for ending, counts in counts_by_suffix.items()
    }
    if not ranked[""]:
        return {}
    return {
        suffix: numbers
        for suffix, numbers in ranked.items()
        if numbers and (not suffix or numbers != ranked[suffix[1:]])
    }
