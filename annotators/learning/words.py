"""Words as taggers see them."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array, code_points, owners
from ...pipeline.arrays.strings import Strings
from ...pipeline.data.column import Column, combinations

OTHER, LOWER, UPPER, DIGIT = 1, 2, 3, 4
_PLAIN = str.maketrans("‘’‚‛ʼ´“”„‟«»‐‑", "'" * 6 + '"' * 6 + "--")
_TREEBANK = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")", "—": "--", "…": "..."}
_BACKTICK = re.compile(r"`(?=\w)")
_LINE_END = re.compile(r"(?<=\w)[-‐‑][ \t]*[\r\n]\s*")
_EMOJI = re.compile("[\u2600-\u27bf\U0001f1e6-\U0001f1ff\U0001f300-\U0001faff]")
_LOWERED = np.zeros(0x110000, np.uint32)
_KINDS = np.zeros(0x110000, np.uint8)


def plain(word: str) -> str:
    """The same string however its quotes and accents are typed, and wherever its line ends."""
    if word.isalpha() and word.isascii():
        return word
    word = rejoined(word).translate(_PLAIN)
    return _TREEBANK.get(word) or _BACKTICK.sub("'", word)


def rejoined(word: str) -> str:
    """With composed accents, and without the hyphens that only break lines."""
    return _LINE_END.sub("", unicodedata.normalize("NFC", word).replace("\u00ad", "")) or word


def without_accents(word: str) -> str:
    if word.isascii():
        return word
    kept = (each for each in unicodedata.normalize("NFD", word) if not "\u0300" <= each <= "\u036f")
    return unicodedata.normalize("NFC", "".join(kept))


def as_tagged(word: str) -> str:
    """Treebanks have few emoji, so taggers take each for the emoticon that they know."""
    return ":)" if _EMOJI.match(word) else plain(word)


def _all_as_tagged(words: list[str]) -> list[str]:
    return [word if word.isalpha() and word.isascii() else as_tagged(word) for word in words]


def tagged_words(table: Strings) -> Strings:
    return table.mapped(_all_as_tagged, _all_as_tagged)


def characters(points: Array) -> tuple[Array, Array]:
    """Each character in lower case, and its kind."""
    for point in set(points[_KINDS[points] == 0].tolist()):
        character = chr(point)
        _LOWERED[point] = ord(character.lower()[0])
        is_letter = unicodedata.category(character)[0] in "LM"
        kind = UPPER if character.isupper() else LOWER if is_letter else OTHER
        _KINDS[point] = DIGIT if character.isdigit() else kind
    return _LOWERED[points], _KINDS[points]


def _initials(words: list[str]) -> tuple[Array]:
    """The kind of each word's first character."""
    return (characters(code_points("".join([word[:1] or " " for word in words])))[1],)


def tag_pairs(document: Document) -> Column:
    """Each token's fine and universal tags as one label, with a tab between them."""
    pos, upos = document.tokens.column("pos"), document.tokens.column("upos")
    numbers, firsts = combinations(pos, upos)
    pairs = zip(pos.take(firsts).texts(), upos.take(firsts).texts())
    labels = [f"{fine or broad}\t{broad or ''}" if fine or broad else None for fine, broad in pairs]
    return Column.of_text(labels).take(numbers)


@dataclass
class Sequences:
    """Sentences to tag."""

    words: Column
    starts: Array
    context: Column | None = None
    """A label that each token has already, such as its part of speech when finding chunks."""

    @staticmethod
    def of(document: Document, with_context: bool = False) -> "Sequences":
        context = document.tokens.column("pos") if with_context else None
        return Sequences(document.words, document.sentence_starts(), context)

    def __len__(self) -> int:
        return len(self.words)

    def strings(self) -> list[str]:
        return Column(self.words.codes, tagged_words(self.words.strings)).texts()

    def sentences(self) -> list[slice]:
        edges = self.starts.tolist()
        return list(map(slice, edges, edges[1:]))

    def shifted(self, values: Array, offset: int, outside: int) -> Array:
        """For each token, the value of the token `offset` further on in its sentence."""
        sentence, target = owners(self.starts), np.arange(len(self)) + offset
        inside = (target >= self.starts[sentence]) & (target < self.starts[sentence + 1])
        return np.where(inside, values.take(target, mode="clip"), outside)

    def initial_capitals(self) -> Array:
        """True where a capital says little: at a sentence's first word, or after one mark."""
        [kinds] = self.words.strings.arrays(_initials, _initials)
        codes, first = self.words.codes, self.starts[:-1]
        first = first + ((kinds[codes[first]] == OTHER) & (np.diff(self.starts) > 1))
        result = np.zeros(len(codes), np.bool_)
        result[first] = kinds[codes[first]] == UPPER
        return result

    def slices(self, tokens: int) -> Iterator[tuple[slice, "Sequences"]]:
        """Runs of whole sentences, of about so many tokens."""
        marks = np.searchsorted(self.starts, np.arange(0, len(self), tokens))
        edges = sorted({*marks.tolist(), len(self.starts) - 1})
        for first, last in itertools.pairwise(edges):
            rows = slice(self.starts[first], self.starts[last])
            context = None if self.context is None else self.context.take(rows)
            starts = self.starts[first : last + 1] - rows.start
            yield rows, Sequences(self.words.take(rows), starts, context)
