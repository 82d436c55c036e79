"""Lemmas from a dictionary, and from edit rules for the words that it lacks."""

from collections import defaultdict
from typing import NamedTuple

from ...pipeline.model import Part
from ..learning.words import plain, rejoined
from .compounds import Compounds
from .edits import ENDINGS, LOWER, Edit, Rules, apply, casing

Tag = tuple[str, str]
"""A fine tag and a universal one."""

_OPEN_TAGS = 8
_SHORTEST_STEM, _LONGEST_ACRONYM = 3, 5


def word_class(tag: Tag) -> str:
    return tag[1] or tag[0][:1]


def group_name(tag: int, features: str) -> str:
    return f"{tag} {features} " if features else str(tag)


class _Knowledge(NamedTuple):
    """All that is known of the words of one tag with one set of features."""

    tag: int
    own_words: dict[str, str]
    words: dict[str, str]
    rules: dict[str, list[Rules]]
    """For each casing, those for the features and then those for the tag."""
    known: set[str]
    irregular: dict[str, str]


class Group(NamedTuple):
    """The corpus's tags that fit a token's. VBZ alone may be an auxiliary's or a verb's."""

    fitting: list[_Knowledge]
    open_ones: list[_Knowledge]


class Lemmas:
    def __init__(self, part: Part) -> None:
        self._part = part
        self._edits: list[Edit] = part["edits"]
        known = {kind: set(words.split("\n")) for kind, words in part["known"].items()}
        habits = part.get("compounds", {})
        any_class = set().union(*(known[kind] for kind in habits))
        compounds = {k: Compounds(habit, known[k], any_class) for k, habit in habits.items()}
        self._known = [known[word_class(tag)] for tag in part["tags"]]
        self._compounds = [compounds.get(word_class(tag)) for tag in part["tags"]]
        self._fitting: dict[tuple[str | None, str | None], list[int]] = defaultdict(list)
        for number, (pos, upos) in enumerate(part["tags"]):  # the commonest come first
            for key in ((pos, upos), (pos, None), (None, upos), (None, None)):
                self._fitting[key].append(number)
        self._groups: dict[tuple[str | None, ...], Group] = {}

    def group_of(self, pos: str | None, upos: str | None, features: str | None = None) -> Group:
        if (pos, upos, features) not in self._groups:
            keys = ((pos, upos), (pos, None) if pos else (None, upos), (None, upos), (None, None))
            tags = next(self._fitting[key] for key in keys if key in self._fitting)
            fitting = [self._knowledge(tag, features or "") for tag in tags]
            by_size = sorted(fitting, key=lambda each: -len(each.words))
            self._groups[pos, upos, features] = Group(fitting, by_size[:_OPEN_TAGS])
        return self._groups[pos, upos, features]

    def _knowledge(self, tag: int, features: str) -> _Knowledge:
        part, rules = self._part, dict[str, list[Rules]]()
        names = dict.fromkeys([group_name(tag, features), group_name(tag, "")])
        for case in "aAT":
            found = (part["rules"].get(n + case) or part["rules"].get(f"{n}*") for n in names)
            rules[case] = [own for own in found if own]
        own_words = part.get("by_features", {}).get(group_name(tag, features), {})
        irregular = part["irregular"].get(part["tags"][tag][1], {})
        return _Knowledge(tag, own_words, part["words"][tag], rules, self._known[tag], irregular)

    def marked(self, lemma: str, word: str, tag: int) -> str:
        compounds = self._compounds[tag]
        return compounds.marked(lemma, word) if compounds else lemma

    def lemma(self, written: str, group: Group) -> str:
        word = plain(written)
        lemma = self._of_plain(word, group)
        if lemma == word and self._part.get("keeps_marks"):
            return rejoined(written)
        return lemma

    def _of_plain(self, word: str, group: Group) -> str:
        for each in group.fitting:
            if found := each.own_words.get(word) or each.words.get(word):
                return found
        if len(group.fitting) == 1:
            return self._guess(word, group.fitting[0])
        # A new word is likelier to have a tag that many words have, however rare those are.
        guesses = [(self._guess(word, each), each.known) for each in group.open_ones]
        return next((lemma for lemma, known in guesses if lemma in known), guesses[0][0])

    def _guess(self, word: str, knowledge: _Knowledge) -> str:
        tag, _, dictionary, by_casing, known, irregular = knowledge
        lowered = word.lower()
        all_rules = by_casing[casing(word, lowered)]
        if not all_rules:
            return word
        usual = self._edits[all_rules[0][""][0]]
        is_lowered, is_inflected = usual[0] == LOWER, bool(usual[2])
        if is_lowered and lowered in dictionary:
            return dictionary[lowered]
        # As a present tense, "found" is itself.
        if is_lowered and lowered in irregular and (is_inflected or lowered not in known):
            return irregular[lowered]
        lemma, is_known = self._by_rules(word, all_rules, known, is_inflected)
        if not is_known and is_lowered and len(lemma) < _SHORTEST_STEM and lowered in known:
            return lowered
        if not is_known and word.isupper() and len(word) <= _LONGEST_ACRONYM and lemma.istitle():
            return word
        return self.marked(lemma, word, tag)

    def _by_rules(
        self, word: str, all_rules: list[Rules], known: set[str], is_inflected: bool
    ) -> tuple[str, bool]:
        """The rule of the longest ending, unless a shorter one's gives a lemma that is known."""
        first, lowered = None, word.lower()
        for cut in ENDINGS:
            ending = lowered[cut]
            for rules in all_rules:
                for number in rules.get(ending, ()):
                    candidate = apply(self._edits[number], word)
                    if candidate in known and (first is None or candidate not in (word, lowered)):
                        return candidate or word, True
                    first = first or candidate
            if first and not is_inflected:
                break
        return first or word, False
