"""Normalizing words for taggers, and `Sequences`, the sentences that a tagger takes."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array, code_points, kernel, run_of_each_item
from ...pipeline.arrays.strings import Strings
from ...pipeline.data.column import Column, combinations
from .gender_marks import without_gender_marks

T = TypeVar("T")
_RECENT_WORDS, _LONGEST_RECENT_WORD = 8192, 60
OTHER, LOWER, UPPER, DIGIT = 1, 2, 3, 4
_PLAIN = str.maketrans("‘’‚‛ʼ´“”„‟«»", "'" * 6 + '"' * 6)
_LETTER_FORMS = str.maketrans(
    {form: unicodedata.normalize("NFKC", form) for form in "ﬀﬁﬂﬃﬄﬅﬆĳĲſ"}
    | {"\u00ad": "", "\u2010": "-", "\u2011": "-"}
    | dict.fromkeys("\u00a0\u2007\u2009\u202f", " ")
)
_TREEBANK = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")", "—": "--", "…": "..."}
_TREEBANK[". . ."] = "..."
_BACKTICK = re.compile(r"`(?=\w)")
_LINE_END = re.compile(r"(?<=\w)-[ \t]*[\r\n]\s*")
_EMOJI = re.compile("[\u2600-\u27bf\U0001f1e6-\U0001f1ff\U0001f300-\U0001faff]")
_LOWERED = np.zeros(0x110000, np.uint32)
_KINDS = np.zeros(0x110000, np.uint8)
is_plain_word = re.compile("[A-Za-zÀ-ÖØ-öø-ÿ]+").fullmatch
"""Tests for a word of Latin-1 letters alone, which no normalization changes."""


class _RecentResults(dict[str, T]):
    """A function's results by word, which are computed when they are missing."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, word: str) -> T:
        result = self._function(word)
        if len(self) >= _RECENT_WORDS:
            self.clear()
        if len(word) <= _LONGEST_RECENT_WORD:
            self[word] = result
        return result


def memoized(function: Callable[[str], T]) -> Callable[[str], T]:
    """Returns the function with a cache of recent words. Unlike `lru_cache`, it keeps no long
    token, so its memory is bounded.
    """
    return _RecentResults(function).__getitem__


def normalize_word(word: str) -> str:
    """Normalizes a word's quotes, dashes, accents, ligatures and Treebank escapes.

    A word broken across lines is joined. Words that differ only in typography give the same
    string. Case is kept.
    """
    if word.isascii() and word.isprintable() and "`" not in word:
        return _TREEBANK.get(word, word)
    if is_plain_word(word):
        return word
    word = dehyphenate(word).translate(_PLAIN)
    return _TREEBANK.get(word) or _BACKTICK.sub("'", word)


def dehyphenate(word: str) -> str:
    """Returns the word in NFC, without soft hyphens, hyphenated line breaks and ligatures.

    The long s, Unicode's hyphens, and no-break and thin spaces become their ASCII counterparts.
    """
    plain = unicodedata.normalize("NFC", word.translate(_LETTER_FORMS))
    return _LINE_END.sub("", plain) or word


def without_accents(word: str) -> str:
    """Returns the word with its diacritics removed."""
    if word.isascii():
        return word
    letters = (
        character
        for character in unicodedata.normalize("NFD", word)
        if not "\u0300" <= character <= "\u036f"
    )
    return unicodedata.normalize("NFC", "".join(letters))


def tagger_form(word: str) -> str:
    """Returns the form that taggers see: the normalized word, or `:)` for any emoji.

    Treebanks have few emoji, but taggers know that emoticon. Gender marks are removed too.
    """
    return ":)" if _EMOJI.match(word) else without_gender_marks(normalize_word(word))


def _all_as_tagged(words: list[str]) -> list[str]:
    """Returns the form that taggers see for each word."""
    return [word if is_plain_word(word) else tagger_form(word) for word in words]


def tagged_words(table: Strings) -> Strings:
    """Returns the cached table of the forms that taggers see, parallel to a table of words."""
    return table.mapped(_all_as_tagged, _all_as_tagged)


def characters(points: Array) -> tuple[Array, Array]:
    """Returns the lower case of each code point, and its kind: OTHER, LOWER, UPPER or DIGIT."""
    for point in set(points[_KINDS.take(points) == 0].tolist()):
        character = chr(point)
        _LOWERED[point] = ord(character.lower()[0])
        is_letter = unicodedata.category(character)[0] in "LM"
        kind = UPPER if character.isupper() else LOWER if is_letter else OTHER
        _KINDS[point] = DIGIT if character.isdigit() else kind
    return _LOWERED.take(points), _KINDS.take(points)


def _initials(words: list[str]) -> tuple[Array]:
    """Returns the kind of each word's first character."""
    return (characters(code_points("".join([word[:1] or " " for word in words])))[1],)


@kernel
def _word_keys(codes: Array, starts: Array, initial_kinds: Array) -> Array:
    """Returns `Sequences.word_keys`, given the kind of each word's first character."""
    keys = np.empty(len(codes), np.int64)
    for token in range(len(keys)):
        keys[token] = 2 * codes[token]
    for sentence in range(len(starts) - 1):
        first, end = starts[sentence], starts[sentence + 1]
        if first + 1 < end and initial_kinds[codes[first]] == OTHER:
            first += 1
        if first < end and initial_kinds[codes[first]] == UPPER:
            keys[first] += 1
    return keys


def with_initial_capitals(words: list[str]) -> tuple[list[str], Array]:
    """Returns the words, then the capitalized ones again, and 1 for each of the latter, else 0.

    These are the forms of a model's words that `Sequences.words_of_keys` can give.
    """
    capitalized = [word for word in words if word[:1].isupper()]
    return words + capitalized, np.repeat(np.arange(2), [len(words), len(capitalized)])


def tag_pairs(document: Document) -> Column:
    """Returns a column of each token's fine and universal POS tags, joined by a tab."""
    pos, upos = document.tokens.column("pos"), document.tokens.column("upos")
    numbers, firsts = combinations(pos, upos)
    pairs = zip(pos.take(firsts).texts(), upos.take(firsts).texts())
    labels = [
        f"{fine or universal}\t{universal or ''}" if fine or universal else None
        for fine, universal in pairs
    ]
    return Column.of_text(labels).take(numbers)


@dataclass
class Sequences:
    """Sentences to tag: a column of words, and the index of each sentence's first word."""

    words: Column
    starts: Array
    context: Column | None = None
    """A label that each token has already, such as its part of speech when finding chunks."""

    @staticmethod
    def of(document: Document, with_context: bool = False) -> "Sequences":
        """Returns a document's sentences; with `with_context`, its POS tags are the
        context labels.
        """
        context = document.tokens.column("pos") if with_context else None
        return Sequences(document.words, document.sentence_starts(), context)

    def __len__(self) -> int:
        return len(self.words)

    def strings(self) -> list[str]:
        """Returns every token's word in the normalized form that taggers see."""
        return Column(self.words.codes, tagged_words(self.words.strings)).texts()

    def sentences(self) -> list[slice]:
        """Returns the slice of token indices of each sentence."""
        edges = self.starts.tolist()
        return list(map(slice, edges, edges[1:]))

    def shifted(self, values: Array, offset: int, outside: int) -> Array:
        """Returns for each token the value `offset` tokens later, or `outside` beyond
        its sentence.
        """
        sentence, target = run_of_each_item(self.starts), np.arange(len(self)) + offset
        inside = (target >= self.starts[sentence]) & (target < self.starts[sentence + 1])
        return np.where(inside, values.take(target, mode="clip"), outside)

    def initial_capitals(self) -> Array:
        """Returns a mask of the capitalized tokens that start a sentence, perhaps after
        one mark.
        """
        return (self.word_keys & 1).astype(np.bool_)

    @cached_property
    def word_keys(self) -> Array:
        """Each token's word code times two, plus 1 if it is one of the `initial_capitals`."""
        [kinds] = self.words.strings.arrays(_initials, _initials)
        return _word_keys(self.words.codes, self.starts, kinds)

    def words_of_keys(self, keys: Array) -> tuple[list[str], Array]:
        """Returns the form that taggers see for each of these `word_keys`, and its lowest bit."""
        forms = tagged_words(self.words.strings).values
        return [forms[code] for code in (keys >> 1).tolist()], keys & 1

    def slices(self, tokens: int) -> Iterator[tuple[slice, "Sequences"]]:
        """Yields batches of whole sentences of about `tokens` tokens, each after its
        token slice.
        """
        if 0 < len(self) <= tokens:
            yield slice(0, len(self)), self
            return
        marks = np.searchsorted(self.starts, np.arange(0, len(self), tokens))
        edges = sorted({*marks.tolist(), len(self.starts) - 1})
        for first, last in itertools.pairwise(edges):
            rows = slice(self.starts[first], self.starts[last])
            context = None if self.context is None else self.context.take(rows)
            starts = self.starts[first : last + 1] - rows.start
            yield rows, Sequences(self.words.take(rows), starts, context)
