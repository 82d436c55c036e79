"""Lemmas from a dictionary, and from edit rules for the words that it lacks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...pipeline.model import Part
from ..learning.gender_marks import without_gender_marks
from ..learning.lexicon import Lexicon
from ..learning.words import dehyphenate, normalize_word
from .choice import (
    VERB_CLASSES,
    ModelLemmas,
    choose_by_listing,
    choose_nominal,
    choose_verb,
    evident_lemma,
)
from .compounds import CompoundMarker
from .edits import Edit, SuffixEdits, apply_edit, casing

Tag = tuple[str, str]
"""A fine tag and a universal one."""

OPEN_CLASSES = (*VERB_CLASSES, "NOUN", "ADJ")
_UNINFLECTED = ("PROPN", "X", "SYM", "PUNCT", "INTJ")
_ACRONYM_PLURAL = re.compile("[A-Z]{2,}s")
_ALPHANUMERIC = re.compile(r"[^\W_]")
_OPERATORS = ("=", "<", ">", "+")
_OPEN_TAGS = 8
_SHORTEST_STEM, _LONGEST_ACRONYM = 3, 5


def word_class(tag: Tag) -> str:
    """Returns the universal tag of a pair of tags, or else the first letter of the fine tag."""
    return tag[1] or tag[0][:1]


def group_name(tag: int, features: str) -> str:
    """Returns the key under which a model stores the rules for a tag number and its features."""
    return f"{tag} {features} " if features else str(tag)


class _TagTables(NamedTuple):
    """The dictionaries and suffix rules for one tag with one set of morphological features."""

    tag: int
    words_with_features: dict[str, str]
    words: dict[str, str]
    rules: dict[str, SuffixEdits]
    """For each casing, the rules for the features and then those for the tag alone."""
    known: set[str]
    """The known lemmas of the tag's word class."""
    irregular: dict[str, str]


class TagGroup(NamedTuple):
    """The tables of all training tags that match a token's, such as VBZ/AUX and
    VBZ/VERB for VBZ.
    """

    fitting: list[_TagTables]
    open_classes: list[_TagTables]
    """The tables with the most words, which are used to guess an unknown word's lemma."""
    word_class: str
    tags: str
    """The token's universal tag, fine tag and features, separated by spaces."""


class Lemmas:
    """A trained lemmatization model: dictionaries by tag, and suffix rules for unknown words."""

    def __init__(self, part: Part, lexicon: Lexicon | None = None) -> None:
        self._part, self._lexicon = part, lexicon
        # Older models mix a teacher's lemmas, unchecked by the lexicon, with the corpus's.
        self._is_checked = "lexicon_classes" in part
        has_rules = lexicon and lexicon.rules.source
        self._lexicon_classes = part.get("lexicon_classes", OPEN_CLASSES if has_rules else ())
        self._edits: list[Edit] = part["edits"]
        known = {kind: set(words.split("\n")) for kind, words in part["known"].items()}
        conventions = part.get("compounds", {})
        any_class = set().union(*(known[kind] for kind in conventions))
        # Unlike `known`, which has a teacher's lemmas too, the dictionaries mark every compound.
        simple: dict[str, set[str]] = {kind: set() for kind in conventions}
        for tag, words in zip(part["tags"], part["words"]):
            if word_class(tag) in simple:
                simple[word_class(tag)].update(words.values())
        suffixes = lexicon.rules.suffixes if lexicon else ()
        compounds = {
            kind: CompoundMarker(
                convention, known[kind], any_class, self._is_nominal_lemma, simple[kind], suffixes
            )
            for kind, convention in conventions.items()
        }
        self._known = [known[word_class(tag)] for tag in part["tags"]]
        self._known_by_class = known
        self._words_with_features = set().union(*part.get("by_features", {}).values())
        self._compounds = [compounds.get(word_class(tag)) for tag in part["tags"]]
        self._fitting: dict[tuple[str | None, str | None], list[int]] = defaultdict(list)
        for number, (pos, upos) in enumerate(part["tags"]):  # the commonest come first
            for key in ((pos, upos), (pos, None), (None, upos), (None, None)):
                self._fitting[key].append(number)
        self._groups: dict[tuple[str | None, ...], TagGroup] = {}

    def _is_nominal_lemma(self, word: str) -> bool:
        """Returns whether the lexicon has the word as a lemma that is no verb."""
        lexicon = self._lexicon
        return bool(lexicon and lexicon.is_lemma(word) and not lexicon.is_infinitive(word))

    def group_of(self, pos: str | None, upos: str | None, features: str | None = None) -> TagGroup:
        """Returns the tables for a token's tags and features, backing off where a tag
        is unknown.
        """
        if (pos, upos, features) not in self._groups:
            keys = ((pos, upos), (pos, None) if pos else (None, upos), (None, upos), (None, None))
            tags = next(self._fitting[key] for key in keys if key in self._fitting)
            fitting = [self._tag_tables(tag, features or "") for tag in tags]
            by_size = sorted(fitting, key=lambda tables: -len(tables.words))
            kind = upos or word_class(self._part["tags"][by_size[0].tag])
            self._groups[pos, upos, features] = TagGroup(
                fitting, by_size[:_OPEN_TAGS], kind, f"{kind} {pos} {features}"
            )
        return self._groups[pos, upos, features]

    def _tag_tables(self, tag: int, features: str) -> _TagTables:
        """Collects the dictionaries and rules for a tag number and its features from the model."""
        part, rules = self._part, dict[str, SuffixEdits]()
        names = dict.fromkeys([group_name(tag, features), group_name(tag, "")])
        for case in "aAT":
            rule_sets = (part["rules"].get(n + case) or part["rules"].get(f"{n}*") for n in names)
            rules[case] = SuffixEdits(list(filter(None, rule_sets)), self._edits)
        words_with_features = part.get("by_features", {}).get(group_name(tag, features), {})
        irregular = part["irregular"].get(part["tags"][tag][1], {})
        return _TagTables(
            tag, words_with_features, part["words"][tag], rules, self._known[tag], irregular
        )

    def mark_compound(self, lemma: str, word: str, tag: int) -> str:
        """Returns the lemma with its compound parts marked, if the treebank does so for
        this tag.
        """
        compounds = self._compounds[tag]
        return compounds.mark_compound(lemma, word) if compounds else lemma

    def lemma(self, written: str, group: TagGroup) -> str:
        """Returns the lemma of a word as it is written, given the tables for its tags."""
        word = normalize_word(written)
        listed, is_alphabetic = self._look_up(word, group), word.isalpha()
        if not is_alphabetic and not _ALPHANUMERIC.search(word):
            # A corpus may correct a symbol, such as "=" to "-", which is no rule for other texts.
            lemma = listed if listed and word not in _OPERATORS else word
        elif listed and (self._is_checked or self._lexicon is None):
            lemma = listed
        elif listed or is_alphabetic or group.word_class in _UNINFLECTED or not self._lexicon:
            lemma = self.check(word, listed, group)
        else:
            ordinary = without_gender_marks(word)
            lemma = self.check(ordinary, self._look_up(ordinary, group), group)
        if lemma == word != written and self._part.get("keeps_marks"):
            return dehyphenate(written)
        return lemma

    def lemma_for_any_features(self, word: str, pos: str | None, upos: str | None) -> str:
        """Returns a word's lemma if its tags suffice to decide it, and else an empty string."""
        group, form = self.group_of(pos, upos), word.lower()
        if self._lexicon is None or word in self._words_with_features or not word.isalpha():
            return ""
        if len(self._lexicon.rules.verbs.get(form, ())) > 1 or not self._lexicon.rules.source:
            return ""
        known, listed = group.open_classes[0].known, self._look_up(word, group)
        if group.word_class not in OPEN_CLASSES:
            return self.lemma(word, group) if listed or word in known or form in known else ""
        # The word may be a lemma too, as "fils" is, and then its number decides.
        is_known, is_verb = word in known or form in known, group.word_class in VERB_CLASSES
        is_lemma_too = is_known or self._lexicon.is_lemma(word)
        if is_lemma_too and not (is_known or is_verb or listed):
            return ""  # as below, whatever its lemma is
        lemma = self.lemma(word, group)
        if lemma in (word, form):
            return (
                lemma if self._lexicon.lemma_of(lemma) in (None, lemma) and lemma in known else ""
            )
        is_word = lemma in known or self._lexicon.is_lemma(lemma)
        return lemma if lemma == listed or (is_word and (is_verb or not is_lemma_too)) else ""

    def check(self, word: str, listed: str | None, group: TagGroup) -> str:
        """Returns a normalized word's lemma, from the model and the full-form lexicon together.

        `listed` is the lemma that the training data gave the word, if any.
        """
        lexicon, kind = self._lexicon, group.word_class
        exceptions = lexicon.rules.words.get(kind) if lexicon else None
        if exceptions and (exception := exceptions.get(word.lower())):
            return exception
        if lexicon is None or kind in _UNINFLECTED:
            return listed or self._guess(word, group)
        rules, main = lexicon.rules, group.open_classes[0]
        is_open = kind in self._lexicon_classes
        if is_open and rules.source and not rules.needs_spelling(word):
            evident = evident_lemma(lexicon, word, kind, group.tags, main.known)
            if evident and listed in (None, evident) and not self._compounds[main.tag]:
                return evident
        is_sound = listed and (not is_open or (listed != word and listed in lexicon))
        if not is_sound and (modern := lexicon.modernize(word)) != word:
            word, listed = modern, self._look_up(modern, group)
        if is_open and not (word.isupper() and kind == "NOUN"):
            lemma = self._choose(word, listed, group, lexicon)
        else:
            lemma = listed or self._guess(word, group)
        if listed or not rules.source or (kind in OPEN_CLASSES and not is_open):
            return lemma
        return self._real_word(lemma, word, group, lexicon)

    def _choose(self, word: str, listed: str | None, group: TagGroup, lexicon: Lexicon) -> str:
        """Returns the model's or the lexicon's lemma for a word of an open class."""
        main, kind = group.open_classes[0], group.word_class
        lemma, compounds = listed or self._guess(word, group), self._compounds[main.tag]
        plain = compounds.unmark(lemma, word) if compounds else lemma
        model = ModelLemmas(plain, bool(listed), self._guesses(word, main), main.known)
        if not lexicon.rules.source or kind not in OPEN_CLASSES:
            chosen = choose_by_listing(lexicon, word, model)
        elif kind in VERB_CLASSES:
            chosen = choose_verb(lexicon, word, model, group.tags)
            if compounds and lexicon.is_infinitive(chosen) and (chosen != plain or not listed):
                particle = _separable_particle(lexicon, chosen, word)
                return compounds.join(particle, chosen[len(particle) :]) if particle else chosen
        else:
            chosen = choose_nominal(lexicon, word, model, group.tags)
        return lemma if chosen == plain else self.mark_compound(chosen, word, main.tag)

    def _real_word(self, guess: str, word: str, group: TagGroup, lexicon: Lexicon) -> str:
        """Returns a guessed lemma if it is a word, or else the word's lemma in any word class.

        The token's tag is then probably wrong.
        """
        form = word.lower()
        if guess.lower() == form or not guess.isalpha() or lexicon.has_word(guess):
            return guess
        if any(guess in known for known in self._known_by_class.values()):
            return guess
        form = word if guess[0].isupper() else form
        if any(form in known for known in self._known_by_class.values()):
            return form
        listed = lexicon.lemma_of(form)
        # The lexicon lists most participles under their verb, also where they are adjectives.
        is_participle = group.word_class in ("ADJ", "NOUN") and lexicon.listed_verb(form)
        return listed if listed and not is_participle else guess

    @property
    def verb_mark(self) -> str:
        """What stands between a particle and its verb in a lemma, such as `_` in `op_bellen`."""
        return str(self._part.get("compounds", {}).get("VERB", {}).get("mark", ""))

    @property
    def tag_names(self) -> set[str]:
        """The fine and universal tags of the training data."""
        return {name for tag in self._part["tags"] for name in tag if name}

    def _look_up(self, word: str, group: TagGroup) -> str | None:
        """Returns a normalized word's lemma from the dictionaries of its tags, if they have it."""
        for tables in group.fitting:
            if lemma := tables.words_with_features.get(word) or tables.words.get(word):
                return None if self._is_faulty_verb(word, lemma, group) else lemma
        return None

    def _is_faulty_verb(self, word: str, lemma: str, group: TagGroup) -> bool:
        """Returns whether the corpus's lemma for a verb is an error that the lexicon corrects."""
        lexicon, kind = self._lexicon, group.word_class
        if not (lexicon and lexicon.rules.corrects_corpus_verbs and kind in VERB_CLASSES):
            return False
        if kind not in self._lexicon_classes or lexicon.is_infinitive(lemma):
            return False
        verbs = tuple(lexicon.verbs_of(word.lower()))
        return bool(verbs) and not lemma.startswith(verbs)  # "quejarse" is a convention

    def _guess(self, word: str, group: TagGroup) -> str:
        """Returns the lemma of a word that the dictionaries lack, by the rules of its tags."""
        if word.endswith("s") and group.word_class in ("NOUN", "PROPN"):
            if _ACRONYM_PLURAL.fullmatch(word):
                return word[:-1]
            is_name = group.word_class == "PROPN" and word.istitle()
            if is_name and word.lower() in self._known_by_class.get("NOUN", ()):
                return word  # "Mews" is no plural
        if len(group.fitting) == 1:
            return self._guess_for_tag(word, group.fitting[0])
        # A new word is likelier to have a tag that many words have, however rare those are.
        guesses = [
            (self._guess_for_tag(word, tables), tables.known) for tables in group.open_classes
        ]
        return next((lemma for lemma, known in guesses if lemma in known), guesses[0][0])

    def _guesses(self, word: str, tables: _TagTables) -> Iterator[str]:
        """Yields a word's lemma by each suffix rule that fits it, the longest suffix first."""
        lowered = word.lower()
        for edit in tables.rules[casing(word, lowered)].edits_for(lowered):
            if edit and (guess := apply_edit(edit, word)):
                yield guess

    def _guess_for_tag(self, word: str, tables: _TagTables) -> str:
        """Returns the lemma of a word that the tag's dictionary lacks.

        It tries the word's lower case, the irregular forms, and then the suffix rules.
        """
        tag, _, dictionary, by_casing, known, irregular = tables
        lowered = word.lower()
        rules = by_casing[casing(word, lowered)]
        if rules.is_empty:
            return word
        is_lowered = rules.is_lowered
        if is_lowered and lowered in dictionary:
            return dictionary[lowered]
        # As a present tense, "found" is itself.
        if is_lowered and lowered in irregular and (rules.is_inflected or lowered not in known):
            return irregular[lowered]
        lemma, is_known = _by_rules(word, rules, known)
        if not is_known and is_lowered and len(lemma) < _SHORTEST_STEM and lowered in known:
            return lowered
        if not is_known and word.isupper() and len(word) <= _LONGEST_ACRONYM and lemma.istitle():
            return word
        return self.mark_compound(lemma, word, tag)


def _by_rules(word: str, rules: SuffixEdits, known: set[str]) -> tuple[str, bool]:
    """Returns the lemma by the suffix rules, and whether it is a known lemma.

    The longest suffix decides, unless only a shorter one gives a known lemma.
    """
    first, lowered = None, word.lower()
    for edit in rules.edits_for(lowered):
        if edit:
            candidate = apply_edit(edit, word)
            if candidate in known and (first is None or candidate not in (word, lowered)):
                return candidate or word, True
            first = first or candidate
        elif first and not rules.is_inflected:
            break
    return first or word, False


def _separable_particle(lexicon: Lexicon, infinitive: str, word: str) -> str:
    """Returns the particle of the verb that a word is a form of; empty if it is inseparable."""
    particle = lexicon.particle_of(infinitive)
    is_in_doubt = particle in lexicon.rules.ambiguous_particles
    return "" if is_in_doubt and not word.lower().startswith(f"{particle}ge") else particle
