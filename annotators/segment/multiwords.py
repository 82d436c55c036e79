"""Tokens that stand for several words, as `zum` does for `zu dem`."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.index import hash_strings
from ...pipeline.arrays.kernels import Array, ranges, starts_of
from ...pipeline.arrays.strings import Strings, vocabulary
from ...pipeline.data.column import Column
from ...pipeline.formats.tokens import shares
from ...pipeline.model import Part
from ..learning.loglinear import LogLinear, joined
from ..learning.words import LOWER, UPPER, characters
from .gaps import edges
from .rules import fold

Reading = Sequence[str]
"""A token's words, in lower case."""

MOST_READINGS = 4
INNER_FEATURES = ("value", "lemma", "upos", "pos", "morph")
_SHORTEST_HOST = 2
_APOSTROPHES = [ord(mark) for mark in "'’´`"]
_ACUTE = "\u0301"


def without_acutes(word: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).replace(_ACUTE, ""))


class Affixes(NamedTuple):
    """Clitics around any host: how they are written, and the words that they are."""

    front: str
    front_words: Reading
    back: str
    back_words: Reading
    drops_accent: bool
    """The host of `dámelo` is `da`."""

    def host(self, token: str) -> str:
        inner = token[len(self.front) : len(token) - len(self.back)]
        return without_acutes(inner) if self.drops_accent else inner

    def reading(self, token: str) -> Reading:
        return [*self.front_words, self.host(token), *self.back_words]


class AffixIndex:
    def __init__(self, affixes: Sequence[Affixes]) -> None:
        self._by_spelling: dict[tuple[str, str], list[Affixes]] = defaultdict(list)
        for each in affixes:
            self._by_spelling[each.front, each.back].append(each)
        self._sizes = sorted({(len(each.front), len(each.back)) for each in affixes})

    def fitting(self, token: str) -> Iterator[Affixes]:
        for front, back in self._sizes:
            stop = len(token) - back
            if stop - front >= _SHORTEST_HOST:
                for each in self._by_spelling.get((token[:front], token[stop:]), ()):
                    if not each.drops_accent or each.host(token) != token[front:stop]:
                        yield each


def spelling_features(written: str, affixes: Affixes, host_tag: str) -> list[str]:
    """For a token that the corpus lacks. Model files hold the hashes of these."""
    host = affixes.host(fold(written))
    own = " ".join([affixes.front, *affixes.front_words, affixes.back, *affixes.back_words])
    kind = f"{bool(affixes.front)} {bool(affixes.back)} {affixes.back[:1] == '-'}"
    is_accented = host != without_acutes(host)
    return [
        f"own {own}",
        f"own tag {own} {host_tag}",
        f"tag {kind} {host_tag}",
        f"case {kind} {written[0].isupper()} {bool(host_tag)}",
        f"accent {kind} {affixes.drops_accent} {is_accented}",
        f"length {kind} {min(len(host), 7)} {len(affixes.front)}",
        *(f"end {kind} {host[-size:]}" for size in (1, 2, 3, 4)),
        *(f"start {own} {host[:size]}" for size in (1, 2)),
    ]


def hashed(rows: Sequence[list[str]]) -> Array:
    return hash_strings([name for row in rows for name in row]).reshape(len(rows), -1)


def context_features(
    tokens: Column, rows: Array, tags: dict[str, str], zone_starts: Sequence[int] | Array = ()
) -> Array:
    """For tokens with several readings, as `des` has. Model files hold these hashes."""
    starts = np.unique([0, *zone_starts, len(tokens)])
    zones = np.searchsorted(starts, rows, "right")

    def around(offset: int) -> tuple[Array, Array, Array]:
        near = tokens.take((rows + offset).clip(starts[zones - 1], starts[zones] - 1)).compacted()
        words = list(map(fold, near.strings.values))
        endings = [word[-2:] for word in words]
        kinds = [tags.get(word) or word[-2:] for word in words]
        word, ending, tag = (hash_strings(each)[near.codes] for each in (words, endings, kinds))
        return word, ending, tag

    own = around(0)[0]
    word_before, ending_before, tag_before = around(-1)
    word_after, ending_after, tag_after = around(1)
    second_word, _, second_tag = around(-2)
    facts = [own, word_before, ending_before, tag_before, word_after, ending_after, tag_after]
    facts += [joined(tag_before, second_tag), joined(tag_before, tag_after), second_word]
    columns = [joined(own, fact, number) for number, fact in enumerate(facts)]
    shared = [joined(tag_before, 100), joined(word_before, 101), joined(ending_before, 102)]
    return np.column_stack(columns + shared)


class MultiwordSplitter:
    """A token that the corpus has is read as there. A classifier judges the clitics of others."""

    def __init__(self, part: Part) -> None:
        self._readings: dict[str, list[Reading]] = part["readings"]
        self._tags: dict[str, str] = part["tags"]
        self._inner: dict[str, list[list[str | None]]] = part["inner"]
        self._affixes = AffixIndex([Affixes(*each) for each in part["affixes"]])
        self._by_spelling = LogLinear.load(part, "spelling")
        self._by_context = LogLinear.load(part, "context")

    def readings(self, written: str) -> list[Reading]:
        """None for a plain word."""
        token = fold(written)
        if token in self._readings or token in self._tags:
            return self._readings.get(token, [])
        fitting = list(self._affixes.fitting(token))
        if not fitting:
            return []
        features = [
            spelling_features(written, each, self._tags.get(each.host(token), ""))
            for each in fitting
        ]
        scores = self._by_spelling.scores(hashed(features))
        odds = scores[:, 1] - scores[:, 0]
        return [fitting[odds.argmax()].reading(token)] if odds.max() > 0 else []

    def add_tokens(self, document: Document, spans: Array) -> None:
        """Adds these tokens, each multiword one as its words."""
        strings = vocabulary("words")
        tokens = Column(strings.intern(document.text, document.points, *spans.T), strings)
        layouts = strings.memo(self, _Layouts)
        counts, firsts = strings.arrays(layouts, lambda new: layouts.extend(new, self.readings))
        rows = np.flatnonzero(counts[tokens.codes])
        chosen, rivals = firsts[tokens.codes[rows]], counts[tokens.codes[rows]]
        zone_starts = np.searchsorted(spans[:, 0], edges(document))
        features = context_features(tokens, rows[rivals > 1], self._tags, zone_starts)
        chosen[rivals > 1] += self._choose(features, rivals[rivals > 1])
        is_crowded = np.array(layouts.is_crowded, np.bool_)[chosen]
        self._add_inner_words(document, spans[rows[is_crowded]])
        layouts.add_words(document, spans, rows[~is_crowded], chosen[~is_crowded])

    def _choose(self, features: Array, rivals: Array) -> Array:
        scores = self._by_context.scores(features)
        scores[np.arange(MOST_READINGS) >= rivals[:, None]] = -np.inf
        return np.asarray(scores.argmax(axis=1))

    def _add_inner_words(self, document: Document, spans: Array) -> None:
        """INCEpTION refuses tokens that overlap, so the two words of `à` cannot be tokens."""
        found = [
            ((begin, end), word)
            for begin, end in spans.tolist()
            for word in self._inner.get(fold(document.text[begin:end]), ())
        ]
        columns = zip(INNER_FEATURES, zip(*(word for _, word in found)))
        features = {name: list(values) for name, values in columns if any(values)}
        document.add("inner_word", [span for span, _ in found], **features)


class _Layouts:
    """Where the words of each reading of a vocabulary's tokens lie, and their forms."""

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.is_crowded: list[bool] = []
        self.words: list[tuple[int, int, int]] = []
        """A begin, an end, and the code of the form if the letters there do not spell it."""
        self.forms = Strings()

    def extend(
        self, tokens: list[str], readings_of: Callable[[str], list[Reading]]
    ) -> tuple[Array, Array]:
        """How many readings each token has, and the number of its first."""
        counts, first = np.zeros(len(tokens), np.int64), len(self.sizes)
        for number, token in enumerate(tokens):
            for reading in readings_of(token):
                counts[number] += 1
                self._add(token, _cased_like(token, reading))
        return counts, first + starts_of(counts)[:-1]

    def _add(self, token: str, forms: Reading) -> None:
        self.sizes.append(len(forms))
        self.is_crowded.append(len(forms) > len(token))
        for form, (begin, end) in zip(forms, shares(token, forms)):
            is_spelled = token[begin:end] == form
            self.words.append((begin, end, -1 if is_spelled else len(self.forms.values)))
            self.forms.values += [] if is_spelled else [form]

    def add_words(self, document: Document, spans: Array, rows: Array, chosen: Array) -> None:
        sizes, counts = np.array(self.sizes, np.int64), np.ones(len(spans), np.int64)
        counts[rows] = sizes[chosen]
        tokens, forms = np.repeat(spans, counts, axis=0), np.full(counts.sum(), -1, np.int32)
        places = ranges(starts_of(counts)[rows], counts[rows])
        words = np.array(self.words, np.int64).reshape(-1, 3)
        words = words[ranges(starts_of(sizes)[chosen], counts[rows])]
        tokens[places], forms[places] = tokens[places, :1] + words[:, :2], words[:, 2]
        features = {"form": Column(forms, self.forms)} if (forms >= 0).any() else {}
        document.add("token", tokens, **features)
        add_multiwords(document, spans[counts > 1])


def _cased_like(token: str, reading: Reading) -> Reading:
    if len(reading) == 1:
        return [token]
    if token.isupper() and len(token) > 1:
        return [word.upper() for word in reading]
    first, *others = reading
    if fold(token).startswith(first):
        return [token[: len(first)], *others]
    return [first.capitalize() if token[0].isupper() else first, *others]


def add_multiwords(document: Document, spans: Array) -> None:
    strings = vocabulary("words")
    texts = Column(strings.intern(document.text, document.points, *spans.T), strings)
    document.add("multiword", spans, value=texts)


def with_clitics(document: Document, spans: Array) -> Array:
    """The spans of the words that rules have cut up, as they cut `don't`."""

    def is_letter(own: Array) -> Array:
        return np.isin(characters(own)[1], (LOWER, UPPER))

    points, (begin, end) = document.points, spans.T
    rows = np.flatnonzero(begin[1:] == end[:-1])
    rows = rows[~np.isin(end[rows], edges(document, "sentence"))]
    after = begin[rows + 1]
    has_mark = np.isin(points[after], _APOSTROPHES) & (end[rows + 1] - after > 1)
    rows = rows[is_letter(points[after - 1]) & is_letter(points[after + has_mark])]
    is_first = np.diff(rows, prepend=-2) > 1
    is_last = np.diff(rows, append=len(begin) + 1) > 1
    return np.stack([begin[rows[is_first]], end[rows[is_last] + 1]], axis=1)
