"""Choosing between a model's lemmas and a full-form lexicon's, by the token's word class."""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from ..learning.lexicon import Lexicon
from ..learning.words import without_accents

VERB_CLASSES = ("VERB", "AUX")
_SHORTEST_HEAD, _SHORTEST_FRONT, _LONGEST_WORD = 4, 2, 60
_PLAIN_ENDINGS = ("s", "n", "x")
_INFLECTED_NOUN = re.compile(r"Number=Plur|Case=(Gen|Dat)\|Gender=[MN]|\|dim| None$")
_IRREGULAR_ENDING = re.compile(r"Degree=(Cmp|Sup)|^NOUN (?!.*Number=Plur)")
"""The tags of the words whose final `e` or `en` is not their whole ending, or is none."""


class ModelLemmas(NamedTuple):
    """What a model makes of a word. The lemmas have no compound marks."""

    best: str
    is_listed: bool
    """Whether `best` comes from the model's dictionary, rather than from its suffix rules."""
    guesses: Iterable[str]
    """The lemmas by all suffix rules that fit, the likeliest first."""
    known: Container[str]
    """The lemmas of the word class in the training data, which are the commoner ones."""


def evident_lemma(
    lexicon: Lexicon, word: str, word_class: str, tags: str, known: Container[str]
) -> str | None:
    """Returns a word's lemma if the lexicon and the `known` lemmas of its class leave no doubt.

    Most words have one, which saves trying the suffix rules.
    """
    rules = lexicon.rules
    form = word if word_class == "NOUN" and rules.capitalizes_nouns else word.lower()
    if word_class in VERB_CLASSES:
        lemma = None if form in rules.verbs else lexicon.listed_verb(form)
        return lemma if lemma in known and lemma != form else None
    if word_class == "NOUN" and not _INFLECTED_NOUN.search(tags):
        return form if form in known and word[1:].islower() else None
    lemma = lexicon.lemma_of(form)
    if lemma is None or lemma not in known or not form.startswith(lemma):
        return None
    ending = form[len(lemma) :]
    if word_class == "NOUN":  # a longer ending may have made another word, as in "présidentes"
        return lemma if ending in _PLAIN_ENDINGS else None
    is_feminine_plural = ending == "s" and "Gender=Fem" in tags
    return None if not ending or is_feminine_plural or lexicon.is_infinitive(lemma) else lemma


def choose_verb(lexicon: Lexicon, word: str, model: ModelLemmas, tags: str) -> str:
    """Returns the infinitive of a word that is tagged as a verb.

    `tags` holds the token's tags and features, which decide between the verbs of one form.
    """
    form, rules = word.lower(), lexicon.rules
    verbs = lexicon.verbs_of(form)
    if len(verbs) > 1:
        for verb in verbs:
            if verb in rules.tags_of_verbs and rules.tags_of_verbs[verb].search(tags):
                return verb
    if form in rules.verbs:
        return verbs[0]
    if model.is_listed and model.best in (*verbs, *lexicon.verbs_by_paradigm(form)):
        return model.best
    if lexicon.listed_verb(form):
        is_rare = verbs[0] not in model.known
        is_rival = model.best in model.known and lexicon.is_infinitive(model.best)
        return model.best if is_rare and is_rival else verbs[0]
    if model.is_listed and lexicon.is_infinitive(model.best) and not verbs:
        return model.best
    guesses = [guess for guess in model.guesses if lexicon.is_infinitive(guess)]
    if attested := [guess for guess in guesses if guess in verbs] or verbs or guesses:
        return attested[0]
    if respelled := next(filter(None, map(lexicon.listed_verb, lexicon.respellings(form))), None):
        return respelled
    if model.best in model.known:
        return model.best
    for prefix, base in _splits(form):
        # The prefix must be a short word or a usual one, or any ending would pass for a verb.
        base_verb = lexicon.listed_verb(base)
        if base_verb and (prefix in rules.prefixes or prefix in lexicon):
            return prefix + base_verb
    if rules.infinitive.search(form) and "VerbForm=Inf" in tags:
        return form
    # The diaeresis of "geïnteresseerd" goes with its prefix.
    return without_accents(model.best[0]) + model.best[1:] if model.best[0] in "ëïü" else model.best


def choose_nominal(lexicon: Lexicon, word: str, model: ModelLemmas, tags: str) -> str:
    """Returns the lemma of a word that is tagged as a noun or an adjective.

    The lexicon lists many feminine nouns and diminutives under their base, which treebanks don't.
    So a lemma of the model that is a word stays, unless it is plainly still inflected.
    """
    is_noun = tags.startswith("NOUN")
    is_capitalized = is_noun and lexicon.rules.capitalizes_nouns
    form = word[:1].upper() + word[1:] if is_capitalized else word.lower()
    best, is_unchanged = model.best, model.best.lower() == word.lower()
    if is_noun and is_unchanged and not _INFLECTED_NOUN.search(tags):
        return best
    if form in lexicon.rules.verbs and _is_other_verb(lexicon, best, form):
        return form
    if model.is_listed and not is_unchanged and lexicon.is_lemma(best):
        return best
    listed = _nominal_lemma(lexicon, form)
    is_regular = best.islower() and not model.is_listed and not _IRREGULAR_ENDING.search(tags)
    if is_regular and (stem := _regular_stem(lexicon, form, listed, model.known)):
        return stem
    if (best in lexicon or best in model.known) and not _is_other_verb(lexicon, best, form):
        # "Tanten" is a form of "Tante", whatever that is listed under.
        is_feminine = is_capitalized and "Gender=Fem" in tags and best.startswith(listed or "")
        if listed and not (is_feminine and not is_unchanged):
            return listed if _is_still_inflected(lexicon, word, model, listed) else best
        return best
    if listed:
        return best if is_unchanged and listed == form else listed
    if model.is_listed:
        return model.best
    # A form that is listed under a verb, as a participle is, has another such form as its lemma.
    is_word = lexicon.__contains__ if form in lexicon else lexicon.is_lemma
    for guess in model.guesses:
        if is_word(guess) and not _is_other_verb(lexicon, guess, form):
            return guess
    if lexicon.rules.joins_compounds and form not in lexicon and model.best not in model.known:
        return _by_last_part(lexicon, form, is_capitalized) or model.best
    return model.best


def choose_by_listing(lexicon: Lexicon, word: str, model: ModelLemmas) -> str:
    """Returns a word's lemma by what the lexicon lists for it, whatever its POS tag.

    It serves the languages whose verbs the lexicon cannot recognize.
    """
    if model.is_listed:
        return model.best
    form = word.lower() if model.best.islower() else word
    listed = lexicon.lemma_of(form)
    # A form that is its own lemma may be a homograph from another word class.
    if listed and (listed != form or model.best not in lexicon):
        return listed
    return next(filter(lexicon.is_lemma, chain([model.best], model.guesses)), model.best)


def _regular_stem(
    lexicon: Lexicon, form: str, listed: str | None, known: Container[str]
) -> str | None:
    """Returns the word that the spelling rules give for a form, as `boom` for `bomen`, or None.

    `listed` is the lexicon's lemma for the form, and `known` holds the commoner lemmas.
    """
    rules = lexicon.rules.stems
    stems = [pattern.sub(ending, form) for pattern, ending in rules if pattern.search(form)]
    if listed and listed not in stems:
        return None  # an irregular form, such as "schepen"
    if listed and listed in known:
        return listed
    words = [stem for stem in stems if lexicon.is_lemma(stem)]
    return next((stem for stem in words if stem in known), listed or next(iter(words), None))


def _is_other_verb(lexicon: Lexicon, lemma: str, form: str) -> bool:
    """Returns whether a lemma is an infinitive that is not also the noun, as `souvenir` is."""
    is_stem = without_accents(form.lower()).startswith(without_accents(lemma.lower()))
    return not is_stem and lexicon.is_infinitive(lemma)


def _is_still_inflected(lexicon: Lexicon, word: str, model: ModelLemmas, listed: str) -> bool:
    """Returns whether the model's lemma is only a form of `listed`, the lexicon's lemma."""
    is_unchanged = model.best.lower() == word.lower()
    if lexicon.is_lemma(model.best):
        return is_unchanged and not model.is_listed and len(listed) < len(model.best)
    if not lexicon.rules.joins_compounds:  # Romance plurals are regular, and the model knows them
        return is_unchanged and not model.is_listed
    if _is_old_spelling(listed, model.best):
        return False
    stem, form = without_accents(listed), without_accents(model.best)
    return is_unchanged or (form.startswith(stem[:-2]) and len(stem) < len(form))


def _is_old_spelling(listed: str, form: str) -> bool:
    """Returns whether the lexicon's lemma is spelled as before 1996, as `Biß` and `Tip` are."""
    return ("ß" in listed and "ß" not in form) or form == listed + listed[-1]


def _by_last_part(lexicon: Lexicon, compound: str, is_capitalized: bool) -> str | None:
    """Returns the lemma of a compound by its longest last part that the lexicon has."""
    for front, last in _splits(compound):
        form = last.capitalize() if is_capitalized else last
        if len(front) > _SHORTEST_FRONT and (listed := _nominal_lemma(lexicon, form)):
            is_same_word = listed[0] == form[0] and len(listed) <= len(form) + 1
            if not is_same_word or _is_old_spelling(listed, form):
                return None
            return front + (listed if last == form else listed.lower())
    return None


def _nominal_lemma(lexicon: Lexicon, form: str) -> str | None:
    """Returns the lemma that is listed for a form, unless it is a verb or differs in case."""
    lemma = lexicon.lemma_of(form)
    if not lemma or lexicon.is_infinitive(lemma) or lemma[0].isupper() != form[0].isupper():
        return None
    return lemma


def _splits(word: str) -> Iterator[tuple[str, str]]:
    """Yields each way to cut a word into a prefix and a last part, the longest last part first."""
    if len(word) <= _LONGEST_WORD:
        for cut in range(_SHORTEST_FRONT, len(word) - _SHORTEST_HEAD + 1):
            yield word[:cut], word[cut:]
