"""A language's rules for using its full-form lexicon, from `descriptors/lexicons`."""

import re
from functools import cache
from typing import Any

from ...pipeline.config.resources import BUILT_IN
from ...pipeline.config.settings import parse_yaml

_NEVER = "(?!)"


class LexiconRules:
    """What a full-form lexicon does not say. Each attribute is read from the key of its name."""

    def __init__(self, source: str, settings: dict[str, Any]) -> None:
        self.source = source
        """The text of the rule file, which is empty for a language that has none."""
        self.infinitive = re.compile(settings.get("infinitive", _NEVER))
        self.conjugated = re.compile(settings.get("conjugated", _NEVER))
        """A lemma is a verb if it matches `infinitive`, and one of its forms `conjugated`."""
        self.paradigm_endings: dict[str, list[str]] = settings.get("paradigm_endings", {})
        """For a verb form's ending, those of other forms that have the same stem."""
        self.verbs = _lemmas_by_form(settings.get("verbs", {}))
        """The infinitives of irregular or ambiguous verb forms, the likeliest first."""
        self.tags_of_verbs = {
            verb: re.compile(tags) for verb, tags in settings.get("tags_of_verbs", {}).items()
        }
        """The tags and features with which a verb wins over another that has the same form."""
        self.words = {
            word_class: {form: lemmas[0] for form, lemmas in _lemmas_by_form(table).items()}
            for word_class, table in settings.get("words", {}).items()
        }
        """By universal tag, the lemmas of other words that the models or the lexicon get wrong."""
        self.prefixes = frozenset(settings.get("prefixes", "").split())
        """Prefixes that make new verbs, and are no words themselves."""
        self.spellings = _substitutions(settings.get("spellings", []))
        """Substitutions that give any word its standard spelling."""
        self.needs_spelling = re.compile(settings.get("needs_spelling", _NEVER)).search
        """Finds what any of them needs, which is much quicker than trying each."""
        self.respellings = _substitutions(settings.get("respellings", []))
        """Substitutions that are tried on a word that the lexicon lacks."""
        self.capitalizes_nouns = settings.get("capitalizes_nouns") == "true"
        self.joins_compounds = settings.get("joins_compounds") == "true"
        """Whether compounds are written as one word, which inflects like its last part."""
        self.suffixes = frozenset(settings.get("suffixes", "").split())
        """Endings that derive words, and are no parts of compounds even if they look like words."""
        self.stems = _substitutions(settings.get("stems", []))
        """Substitutions that undo the regular endings of nouns and adjectives."""
        self.corrects_corpus_verbs = settings.get("corrects_corpus_verbs") == "true"
        """Whether the lexicon replaces a training corpus's verb lemma that is no infinitive."""
        self.verbs_before: dict[str, str] = settings.get("verbs_before", {})
        """The next words, or next universal tags, with which a verb wins in the same way."""
        self.genitive_prepositions = frozenset(settings.get("genitive_prepositions", "").split())
        """If there are any, a name loses a genitive's `s` only where a genitive can stand."""
        self.particle_tags = re.compile(settings.get("particle_tags", _NEVER))
        self.finite_tags = re.compile(settings.get("finite_tags", _NEVER))
        """The fine tags of a separable verb's particle, and of the verb that it has left."""
        self.has_separable_verbs = "particle_tags" in settings
        self.particles = frozenset(settings.get("particles", "").split())
        """The prefixes that are separable in every verb."""
        self.other_particles = frozenset(settings.get("other_particles", "").split())
        """Those that are separable in some verbs, as their participles show."""
        self.ambiguous_particles = frozenset(settings.get("ambiguous_particles", "").split())
        """Those whose verbs often have an inseparable twin, as `voorkomen` has."""


@cache
def lexicon_rules(language: str | None) -> LexiconRules:
    """Returns the rules for a language code, which are empty if casline has none for it."""
    path = BUILT_IN / "lexicons" / f"{language}.yaml"
    if not (language or "").isalpha() or not path.is_file():
        return LexiconRules("", {})
    source = path.read_text("utf-8")
    return LexiconRules(source, parse_yaml(source, path))


def _lemmas_by_form(forms_by_lemma: dict[str, str]) -> dict[str, list[str]]:
    """Inverts a table from lemmas to their space-separated forms."""
    lemmas: dict[str, list[str]] = {}
    for lemma, forms in forms_by_lemma.items():
        for form in forms.split():
            lemmas.setdefault(form, []).append(lemma)
    return lemmas


def _substitutions(pairs: list[list[str]]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in pairs]
