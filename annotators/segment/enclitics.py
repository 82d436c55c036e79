"""Splitting pronouns off verbs by rule, for the forms that treebanks of written text lack."""

import re
import unicodedata
from collections.abc import Iterable

from ..learning.lexicon import lexicon_key, load_lexicon
from ..learning.words import memoized
from .rules import Rules

_ACUTE = "\u0301"
_ACCENTED = re.compile("[áéíóú]")
_SHORTEST_HOST, _LAST_LETTERS = 2, 3
_VOWEL_BEFORE_LOST_R = str.maketrans("áêíô", "aeio")


def without_acutes(word: str) -> str:
    """Returns the word without acute accents; other diacritics stay."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).replace(_ACUTE, ""))


class Suffixes:
    """A set of suffixes, which finds those of a word without trying each."""

    def __init__(self, suffixes: Iterable[str]) -> None:
        self._suffixes = frozenset(suffixes)
        self._possible = memoized(self._agreeing_with)

    def __len__(self) -> int:
        return len(self._suffixes)

    def of(self, word: str) -> list[str]:
        """Returns the suffixes that the word ends in, the longest first."""
        return list(filter(word.endswith, self._possible(word[-_LAST_LETTERS:])))

    def _agreeing_with(self, ending: str) -> list[str]:
        """Returns the suffixes that a word with this ending may have, the longest first."""
        possible = [s for s in self._suffixes if s.endswith(ending) or ending.endswith(s)]
        return sorted(possible, key=len, reverse=True)


class EncliticRules:
    """Finds a verb and its pronouns in a token such as `siéntate` or `dir-lhe-á`.

    The hyphens of Portuguese show the pronouns. Spanish has none, so there a lexicon must confirm
    the verb.
    """

    def __init__(self, rules: Rules, language: str | None) -> None:
        self._language = language
        self._endings = set(rules.mesoclitic_endings)
        self.listed = {entry.replace(" ", ""): entry.split() for entry in rules.short_imperatives}
        """The words of the tokens whose verb has one syllable, so that no accent shows it."""
        self._pronouns: dict[str, list[str]] = {}
        for entry in rules.enclitics:
            spelling, _, words = entry.partition("=")
            self._pronouns[spelling.replace(" ", "")] = (words or spelling.replace("-", "")).split()
        self.suffixes = Suffixes(self._pronouns)
        """The spellings of the pronouns and their clusters."""

    @property
    def cache_key(self) -> str:
        """Identifies the rules and the lexicon, for caching the expansions of known words."""
        lexicon = lexicon_key(self._language) if self.suffixes else None
        return repr((sorted(self._endings), self.listed, self._pronouns, lexicon))

    def expansion(self, written: str) -> list[str]:
        """Returns the verb and the pronouns of a token, in lower case; empty if it has none."""
        token = written.lower()
        if "-" in token:
            is_label = not written.isupper() and not written.rpartition("-")[2].islower()
            return [] if is_label else self._split_at_hyphens(token)  # `classe-A` has no pronoun
        return self._split_by_lexicon(token)

    def rules_out(self, token: str, host: str) -> bool:
        """Returns whether a token is a word whose supposed host is no verb, as with `perlas`."""
        is_possible = "-" not in token and self.suffixes.of(token)
        lexicon = load_lexicon(self._language) if is_possible else None
        return lexicon is not None and token in lexicon and not lexicon.is_verb_form(host)

    def _split_at_hyphens(self, token: str) -> list[str]:
        """Returns the words of an enclitic or mesoclitic form, with the verb's ending rejoined."""
        rest, _, ending = token.rpartition("-")
        if ending not in self._endings:
            rest, ending = token, ""
        for suffix in self.suffixes.of(rest):
            verb = rest.removesuffix(suffix)
            if suffix[0] == "-" and verb.replace("-", "").isalpha():
                if ending:  # the infinitive loses its `r` before `lo`: `amá-lo-ei`
                    stem = verb[:-1] if verb.endswith(("r", "l")) else verb
                    verb = f"{stem[:-1]}{stem[-1:].translate(_VOWEL_BEFORE_LOST_R)}r{ending}"
                return [verb, *self._pronouns[suffix]]
        return []

    def _split_by_lexicon(self, token: str) -> list[str]:
        """Returns the words of a token that is a known verb form followed by pronouns."""
        candidates = [
            [verb, *self._pronouns[suffix]]
            for suffix in self.suffixes.of(token)
            if len(token) - len(suffix) >= _SHORTEST_HOST
            for verb in _possible_hosts(token.removesuffix(suffix), self._pronouns[suffix])
        ]
        lexicon = load_lexicon(self._language) if candidates else None
        if lexicon is None:
            return []
        lemma = lexicon.lemma_of(token) or lexicon.lemma_of(token.capitalize())
        if lemma and not lexicon.is_infinitive(lemma.removesuffix("se")):
            return []  # `pétalo` is not `peta lo`
        return next((words for words in candidates if lexicon.is_verb_form(words[0])), [])


def _possible_hosts(stem: str, pronouns: list[str]) -> list[str]:
    """Returns the Spanish verb forms that are spelled as `stem` before these pronouns.

    Pronouns move the stress away from the end, so that most hosts get an accent. Without one,
    `debate` cannot be `deba te`.
    """
    plain = without_acutes(stem)
    if plain.endswith(("ar", "er", "ir")):
        return [stem, plain] if stem.endswith("ír") else [plain]
    if pronouns == ["os"] and stem.endswith(("a", "e", "í")) and not _ACCENTED.search(stem[:-1]):
        return [plain + "d"]  # sentaos
    if not _ACCENTED.search(stem):  # `decidme`, but not the participle `decididos`
        return [stem] if stem.endswith(("ad", "ed", "id")) and pronouns[0] != "os" else []
    if plain.endswith("mo") and pronouns[0] in ("nos", "se"):
        return [plain + "s"]  # vámonos
    # In older prose any tense takes pronouns, and keeps its own accent: `sentóse`, `habíase`.
    return [stem, plain] if _ACCENTED.match(stem[-1]) or "ía" in stem[-3:] else [plain, stem]
