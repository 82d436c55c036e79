"""A language's full-form lexicon: simplemma's word list, as tables in the user's cache.

The list gives one lemma for each form, and no word classes. Verbs are recognized by their
paradigms, and the verb behind a homograph such as `porte` by its other forms, such as `portent`.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import xxhash

from ...pipeline.arrays.kernels import Array
from ...pipeline.cache import Tables, cached_tables
from .lexicon_rules import LexiconRules, lexicon_rules
from .words import memoized

_WITHOUT_LEXICON = (None, "en")
"""The English model holds WordNet's lemmas, which have word classes."""
_SOURCE_CODES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs", "sh": "hbs"}
_SHORTEST_STEM, _SHORTEST_PARTICLE = 2, 2
_BUCKET_SHIFT = 47
"""The bits of a hash above this one select the few rows that a look-up searches."""
_IS_FORM, _IS_LEMMA, _IS_VERB, _IS_VERB_FORM = 1, 2, 4, 8
_PARTICLE_SHIFT, _LENGTH_SHIFT, _OFFSET_SHIFT = 8, 16, 32
"""A form's entry is one integer: its flags, its particle's length, and its lemma's UTF-8 span.

It lies beside the form's hash, so that a look-up seldom waits for memory a second time.
"""


def hash_word(word: str) -> int:
    """Returns a word's unsigned 64-bit hash, without the cost of calling a kernel."""
    return xxhash.xxh3_64_intdigest(word.encode("utf-8", "surrogatepass"))


class Lexicon:
    """The word forms of a language with their lemmas. Look-ups are case-sensitive."""

    def __init__(self, tables: Tables, rules: LexiconRules, key: str) -> None:
        self.rules = rules
        self.key = key
        """Identifies the lexicon's contents, for caching what is derived from them."""
        # Python indexes a memoryview several times faster than an array.
        rows = tables["rows"].ravel().data
        self._hashes, self._entries = rows[::2], rows[1::2]
        self._buckets, self._text = tables["buckets"].data, tables["text"].data
        # The tagger and the lemmatizer ask about a new word, and its lemmas, several times.
        self._entry = memoized(self._find_entry)
        self.verbs_by_paradigm = memoized(self._verbs_by_paradigm)
        self.modernize = memoized(self._modernize)
        """Returns a word in today's standard spelling, as `Tür` for `Thür`."""

    def _find_entry(self, form: str) -> int:
        """Returns a form's entry, or 0 if it has none."""
        key = hash_word(form)
        bucket = key >> _BUCKET_SHIFT
        end = self._buckets[bucket + 1]
        row = bisect_left(self._hashes, key, self._buckets[bucket], end)
        return self._entries[row] if row < end and self._hashes[row] == key else 0

    def _lemma_in(self, entry: int) -> str:
        """Returns the lemma that an entry points to."""
        start = entry >> _OFFSET_SHIFT
        return str(self._text[start : start + (entry >> _LENGTH_SHIFT & 0xFFFF)], "utf-8")

    def __contains__(self, form: str) -> bool:
        return self._entry(form) != 0

    def lemma_of(self, form: str) -> str | None:
        """Returns the one lemma that the lexicon lists for a form, of whatever word class."""
        entry = self._entry(form)
        return self._lemma_in(entry) if entry else None

    def is_lemma(self, word: str) -> bool:
        """Returns whether the word is the lemma of some form."""
        return self._entry(word) & _IS_LEMMA != 0

    def is_infinitive(self, word: str) -> bool:
        """Returns whether the word is the lemma of a verb."""
        return self._entry(word) & _IS_VERB != 0

    def particle_of(self, infinitive: str) -> str:
        """Returns the particle of a separable verb, and an empty string for any other word."""
        return infinitive[: self._entry(infinitive) >> _PARTICLE_SHIFT & 0xFF]

    def listed_verb(self, form: str) -> str | None:
        """Returns the lemma that is listed for a form, if that is a verb."""
        entry = self._entry(form)
        return self._lemma_in(entry) if entry & _IS_VERB_FORM else None

    def verbs_of(self, form: str) -> list[str]:
        """Returns the infinitives that a lower-case form may belong to, the likeliest first."""
        if form in self.rules.verbs:
            return self.rules.verbs[form]
        verbs = [form] if self.is_infinitive(form) else []
        if (listed := self.listed_verb(form)) and listed != form:
            verbs.append(listed)
        return verbs or self.verbs_by_paradigm(form) or self._verbs_of_lemma(form)

    def _verbs_of_lemma(self, form: str) -> list[str]:
        """Returns the verbs of a form that is listed under another, as `puestos` under `puesto`."""
        lemma = self.lemma_of(form) or ""
        verb = self.listed_verb(lemma)
        return self.rules.verbs.get(lemma) or ([verb] if verb else [])

    def is_verb_form(self, form: str) -> bool:
        """Returns whether the lexicon has the lower-case form, and it may be a verb's."""
        return form in self.rules.verbs or (form in self and bool(self.verbs_of(form)))

    def _verbs_by_paradigm(self, form: str) -> list[str]:
        """Returns the verbs that have the form's stem with another ending of the same paradigm."""
        verbs = [
            self.listed_verb(form[:cut] + ending)
            for cut in range(max(_SHORTEST_STEM, len(form) - 6), len(form) + 1)
            for ending in self.rules.paradigm_endings.get(form[cut:], ())
        ]
        return [verb for verb in dict.fromkeys(verbs) if verb]

    def has_word(self, word: str) -> bool:
        """Returns whether the lexicon has the word as it is, in lower case or capitalized."""
        return word in self or (word.capitalize() if word.islower() else word.lower()) in self

    def _modernize(self, word: str) -> str:
        """Returns the word in standard spelling, or else the first respelling that is listed."""
        if self.rules.needs_spelling(word):
            for pattern, replacement in self.rules.spellings:
                word = pattern.sub(replacement, word)
        if self.has_word(word):
            return word
        return next(filter(self.has_word, self.respellings(word)), word)

    def respellings(self, word: str) -> Iterator[str]:
        """Yields other spellings of a word, which need not be in the lexicon."""
        with_all_changes = word
        for pattern, replacement in self.rules.respellings:
            if pattern.search(word):
                with_all_changes = pattern.sub(replacement, with_all_changes)
                yield from dict.fromkeys((pattern.sub(replacement, word), with_all_changes))


def _source_code(language: str | None) -> str:
    """Returns simplemma's code for a language."""
    return _SOURCE_CODES.get(str(language), str(language))


@cache
def lexicon_key(language: str | None) -> str | None:
    """Returns the `Lexicon.key` for a language code without loading it; None if there is none."""
    if language in _WITHOUT_LEXICON or not (language or "").isalpha():
        return None
    # Importing simplemma takes longer than mapping the tables, so only its file is looked at.
    package = find_spec("simplemma")
    assert package and package.origin
    folder = Path(package.origin).parent / "strategies/dictionaries/data"
    source = folder / f"{_source_code(language)}.plzma"
    if not source.is_file():
        return None
    return xxhash.xxh3_128_hexdigest(source.read_bytes() + lexicon_rules(language).source.encode())


@cache
def load_lexicon(language: str | None) -> Lexicon | None:
    """Returns the lexicon for a language code, or None if there is none."""
    if (key := lexicon_key(language)) is None:
        return None
    code, rules = _source_code(language), lexicon_rules(language)
    tables = cached_tables(f"lexicon-{code}", key, lambda: _build_tables(code, rules))
    return Lexicon(tables, rules, key)


def _build_tables(code: str, rules: LexiconRules) -> Tables:
    """Returns the arrays of a `Lexicon`, with a row for each form, sorted by the form's hash."""
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    listed = DefaultDictionaryFactory(cache_max_size=0).get_dictionary(code)
    numbers: dict[str, int] = {}
    verbs, particles = {verb for verbs in rules.verbs.values() for verb in verbs}, dict[str, int]()
    hashes, lemma_numbers = np.empty(len(listed), np.uint64), np.empty(len(listed), np.int32)
    for row, (form, marked_lemma) in enumerate(listed.items()):
        lemma = marked_lemma.replace("_", "")  # some Dutch compounds are marked
        hashes[row], lemma_numbers[row] = hash_word(form), numbers.setdefault(lemma, len(numbers))
        if lemma not in verbs and _shows_verb(form, lemma, rules):
            verbs.add(lemma)
        if rules.particles and (length := _length_before_infix(form, lemma)):
            particles[lemma] = length
    lemma_hashes = _hashes(numbers)
    # A lemma that is not listed as a form is added as its own. `unique` keeps the first row.
    hashes, firsts = np.unique(np.concatenate([hashes, lemma_hashes]), return_index=True)
    lemma_numbers = np.concatenate([lemma_numbers, np.arange(len(numbers), dtype=np.int32)])
    separable = _separable_verbs(verbs & numbers.keys(), particles, rules)
    particle_lengths = np.zeros(len(hashes), np.int64)
    particle_lengths[np.searchsorted(hashes, _hashes(separable))] = list(separable.values())
    text = np.frombuffer("\0".join(["", *numbers, ""]).encode(), np.uint8)
    buckets = np.searchsorted(
        hashes >> _BUCKET_SHIFT, np.arange((1 << 64 - _BUCKET_SHIFT) + 1, dtype=np.uint64)
    )
    starts = np.flatnonzero(text == 0) + 1
    by_lemma = starts[:-1] << _OFFSET_SHIFT | (np.diff(starts) - 1) << _LENGTH_SHIFT
    by_lemma |= _IS_VERB_FORM * np.array([lemma in verbs for lemma in numbers])
    entries = by_lemma[lemma_numbers[firsts]] | particle_lengths << _PARTICLE_SHIFT | _IS_FORM
    entries |= _IS_LEMMA * np.isin(hashes, lemma_hashes)
    entries |= _IS_VERB * np.isin(hashes, _hashes(verbs))
    rows = np.column_stack([hashes, entries.astype(np.uint64)])
    return {"rows": rows, "buckets": buckets.astype(np.int32), "text": text}


def _hashes(words: Iterable[str]) -> Array:
    return np.fromiter(map(hash_word, words), np.uint64)


def _shows_verb(form: str, lemma: str, rules: LexiconRules) -> bool:
    """Returns whether a form shows that its lemma is a verb."""
    if form.startswith(lemma) or not lemma.islower():  # nouns and adjectives only add endings
        return False
    return bool(rules.infinitive.search(lemma) and rules.conjugated.search(form))


def _length_before_infix(form: str, lemma: str) -> int:
    """Returns the length of the particle before a participle's `ge`, as in `opgebeld`, or 0."""
    length = form.find("ge", _SHORTEST_PARTICLE)
    is_infix = length > 0 and lemma.startswith(form[:length]) and not lemma.startswith("ge", length)
    return length if is_infix else 0


def _separable_verbs(
    verbs: set[str], infixed: dict[str, int], rules: LexiconRules
) -> dict[str, int]:
    """Returns the length of each separable verb's particle.

    `infixed` has it for the lemmas whose participle shows it.
    """
    lengths = {
        verb: length
        for verb, length in infixed.items()
        if verb in verbs and verb[length:] in verbs and not verb.startswith("ge")
    }
    for verb in verbs - lengths.keys() if rules.particles else ():
        for length in range(_SHORTEST_PARTICLE, len(verb)):
            if verb[:length] in rules.particles and verb[length:] in verbs:
                lengths[verb] = length
    return lengths
