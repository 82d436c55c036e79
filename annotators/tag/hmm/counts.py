"""All that an HMM knows, as counts. They add up, so it can go on learning without its corpus."""

import copy
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from ....pipeline import CaslineError
from ....pipeline.arrays.kernels import Array, owners
from ....pipeline.model import Part
from ...learning.chain import BOUNDARY
from ...learning.examples import Examples, Label

K = TypeVar("K", bound=Hashable)
PLAIN, CAPITALIZED, FIRST_WORD = 0, 1, 2
"""A state's variant: any word, a capitalized word, or `FIRST_WORD + n` for one frequent word."""
MAX_STATES = 8_000
_MIN_OWN_COUNT, _MIN_STATE_COUNT = 20, 3
_TALLIES = ("emissions", "neighbours", "bigrams", "trigrams")


class Tally(NamedTuple):
    """Distinct tuples of numbers, sorted, and how often each occurred."""

    columns: Array
    counts: Array

    @staticmethod
    def of(columns: Iterable[Array], weights: Array) -> "Tally":
        """Tuples with a negative number, which stands for the unknown, are left out."""
        table = np.array(list(columns), np.int64)
        known = (table >= 0).all(axis=0) & (weights > 0)
        if not known.all():
            table, weights = table[:, known], weights[known]
        keys = np.ravel_multi_index(tuple(table), table.max(axis=1, initial=0) + 1)
        order = np.argsort(keys, kind="stable")  # which is quick, since most are nearly sorted
        is_first = np.diff(keys[order], prepend=-1) > 0
        return Tally(table[:, order[is_first]], np.bincount(is_first.cumsum() - 1, weights[order]))

    @staticmethod
    def empty(width: int) -> "Tally":
        return Tally(np.zeros((width, 0), np.int64), np.zeros(0))

    def plus(self, other: "Tally") -> "Tally":
        return Tally.of(
            np.hstack([self.columns, other.columns]), np.hstack([self.counts, other.counts])
        )


def numbered(table: list[K], values: Iterable[K]) -> Array:
    """Each value's place in `table`, to which new ones are appended."""
    places = {value: place for place, value in enumerate(table)}
    result = [places.setdefault(value, len(places)) for value in values]
    table.extend(list(places)[len(table) :])
    return np.array(result, np.int64)


@dataclass
class Counts:
    own_words: list[str] = field(default_factory=list)
    """The frequent words, in lower case, that have states of their own."""
    labels: list[Label] = field(default_factory=list)
    classes: list[tuple[int, str]] = field(default_factory=lambda: [(-1, "")])
    """A label's number and a context label."""
    states: list[tuple[int, int]] = field(default_factory=lambda: [(BOUNDARY, PLAIN)])
    """A class and a variant."""
    words: list[str] = field(default_factory=list)
    emissions: Tally = field(default_factory=lambda: Tally.empty(3))
    """Word, class, and whether it was a capital that starts a sentence."""
    neighbours: Tally = field(default_factory=lambda: Tally.empty(4))
    """Word, class, side (0 before, 1 after), and the class on that side."""
    bigrams: Tally = field(default_factory=lambda: Tally.empty(2))
    trigrams: Tally = field(default_factory=lambda: Tally.empty(3))
    emphasis: float = 1
    """How many times a teacher has multiplied the counts, and so what a new token must count."""

    @staticmethod
    def for_corpus(corpus: Examples, own_words: int) -> "Counts":
        """No counts yet, but the words chosen that get states."""
        words = corpus.sequences.words
        frequency: Counter[str] = Counter()
        for word, count in zip(words.strings.values, np.bincount(words.codes[corpus.gold >= 0])):
            frequency[word.lower()] += count
        return Counts(
            [word for word, count in frequency.most_common(own_words) if count >= _MIN_OWN_COUNT]
        )

    def variants(self, words: list[str]) -> Array:
        own = {word: number for number, word in enumerate(self.own_words, FIRST_WORD)}
        found = [own.get(w.lower(), CAPITALIZED if w[:1].isupper() else PLAIN) for w in words]
        return np.array(found, np.int64)

    def extended(self) -> "Counts":
        """A copy whose tables can grow."""
        other = copy.copy(self)
        other.labels, other.classes = list(self.labels), list(self.classes)
        other.states, other.words = list(self.states), list(self.words)
        return other

    def with_corpus(self, corpus: Examples, weight: float = 1) -> "Counts":
        """A corpus's labels keep their numbers if these counts had none."""
        weight *= self.emphasis
        new, sequences, known = self.extended(), corpus.sequences, corpus.gold >= 0
        strings, codes = sequences.words.strings.values, sequences.words.codes[known]
        label = numbered(new.labels, corpus.labels)[corpus.gold[known]].tolist()
        context = (
            [""] * len(label)
            if sequences.context is None
            else sequences.context.take(known).texts()
        )
        word, tag, state = np.full((3, len(known)), -1)
        word[known] = numbered(new.words, [strings[code] for code in codes.tolist()])
        tag[known] = numbered(new.classes, zip(label, [each or "" for each in context]))
        numbered(new.states, [(each, PLAIN) for each in range(len(new.classes))])
        # A frequent word's rare tag, which is often a slip, does not get a state.
        variant, existing = new.variants(strings)[codes], set(new.states)
        pairs = list(zip(tag[known].tolist(), variant.tolist()))
        seen = Counter(pairs)
        enough = {
            pair for pair, count in seen.items() if count * weight >= _MIN_STATE_COUNT
        } | existing
        state[known] = numbered(new.states, (p if p in enough else (p[0], PLAIN) for p in pairs))
        if len(new.states) > MAX_STATES:
            raise CaslineError(
                f"the corpus has {len(new.labels):,} different tags, which need too many "
                "states. Check that the tags are in the right column, or map them with --tag-map."
            )
        weights = corpus.weights * weight
        new.emissions = self.emissions.plus(
            Tally.of([word, tag, sequences.initial_capitals()], weights)
        )
        # Two boundaries stand before, between and after the sentences.
        place = np.arange(len(known)) + 2 * owners(sequences.starts) + 2
        path, tags = np.full((2, len(known) + 2 * len(sequences.starts)), BOUNDARY)
        mass = np.zeros(len(path))
        path[place], tags[place], mass[place] = state, tag, weights
        pair_mass = np.maximum(mass[:-1], mass[1:])
        new.bigrams = self.bigrams.plus(Tally.of([path[:-1], path[1:]], pair_mass))
        triple_mass = np.maximum(pair_mass[:-1], pair_mass[1:])
        new.trigrams = self.trigrams.plus(Tally.of([path[:-2], path[1:-1], path[2:]], triple_mass))
        for side, other in enumerate([tags[place - 1], tags[place + 1]]):
            sides = Tally.of([word, tag, np.full(len(tag), side), other], weights)
            new.neighbours = new.neighbours.plus(sides)
        return new

    def save(self) -> Part:
        part: Part = {"own_words": self.own_words, "classes": self.classes, "states": self.states}
        for name in _TALLIES:
            tally: Tally = getattr(self, name)
            part[name] = tally.columns.astype(np.int32)
            part[f"{name}_counts"] = tally.counts.astype(np.float32)
        return part | {"words": self.words, "emphasis": self.emphasis}

    @staticmethod
    def load(part: Part, labels: list[Label]) -> "Counts":
        classes, states = list(map(tuple, part["classes"])), list(map(tuple, part["states"]))
        counts = Counts(part["own_words"], labels, classes, states, part["words"])
        for name in _TALLIES:
            tally = Tally(part[name].astype(np.int64), part[f"{name}_counts"].astype(float))
            setattr(counts, name, tally)
        counts.emphasis = part.get("emphasis", 1)
        return counts
