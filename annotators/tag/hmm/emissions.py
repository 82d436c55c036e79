"""Emission probabilities, and each word's candidate states.

A guesser predicts tags from spelling, and serves as the prior of a word's tag counts. The constants
were chosen once, on the development data of five corpora together.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ....pipeline.arrays.index import Index, hash_spans, hash_strings
from ....pipeline.arrays.kernels import Array, kernel, starts_of, windows
from ....pipeline.cache import cached_tables
from ...learning.known_words import Analyses, WordAnalyser
from ...learning.loglinear import LogLinear, combine_hashes, softmax
from ...learning.spelling import CAPITAL, SUFFIX_2, WIDTH, LexiconFeatures, OrthographicFeatures
from ...learning.words import with_initial_capitals
from .counts import FIRST_WORD, PLAIN, HmmCounts, SparseCounts
from .smoothing import state_frequencies

RARE = 10
"""The guesser learns from words seen at most so often, since they are most like unseen ones."""
PRIOR, PRIOR_DECAY = 0.4, 0.25
"""For a word seen n times, the guess is worth PRIOR / n ** PRIOR_DECAY occurrences."""
LOWER_CASE = 0.5
"""What an occurrence in lower case counts for a capitalized word that starts a sentence."""
SHARPNESS = 1.1
"""The inverse temperature of the guesser's softmax."""
FREQUENCY_POWER = 0.92
"""Below 1, because dividing by the whole frequency favours rare states too much."""
CUTOFF, MAX_CANDIDATES = 2e-3, 24
"""A word keeps at most MAX_CANDIDATES tags, none of them under CUTOFF times its likeliest."""
NEIGHBOUR_GROUPS = 48
NEIGHBOUR_PRIOR, NEIGHBOUR_PRIOR_PER_KIND = 5.0, 7.0
_TAG_HASH = 0x1F3D5B79A1
_SCORES_AT_ONCE = 100_000
"""How many guesser scores are made together: few enough for the processor's cache."""


class Prior(Protocol):
    """Outside knowledge of words, such as a lexicon's, that corrects the guesser."""

    cache_key: str
    """Identifies that knowledge, since known words' candidates are kept in the user's cache."""

    def __call__(self, words: list[str], initial: Array, counts: Array, guesses: Array) -> None:
        """Changes `guesses`, which has a row of class probabilities for each word, in place.

        `initial` marks the sentence-initial capitals, and `counts` are the training frequencies.
        """


class _Lexicon(NamedTuple):
    """The classes of the training words. An entry is a word with one of its classes."""

    hashes: Array
    """Each word's hash."""
    starts: Array
    """Each word's first entry."""
    word: Array
    tag: Array
    frequencies: Array
    totals: Array
    """Each word's frequency. Here and in `likeliest`, a last row stands for an unknown word."""
    likeliest: Array
    """Each word's three most frequent classes, padded with 0."""
    state_of: Array
    """The state for each variant and class."""
    state_weights: Array
    """What each state's emissions are divided by."""


class NeighbourFactors(NamedTuple):
    """The arrays `left`, `right` and `group_of` of a `Lattice`."""

    left: Array
    right: Array
    group_of: Array
    row_of_entry: Array
    """The row of a candidate with no entry, then each entry's. Rare words share many rows."""


def _hash_rows(table: Array) -> Array:
    """Returns the hash of each row of a matrix of 32-bit floats."""
    starts = np.arange(len(table) + 1) * table.shape[1]
    return hash_spans(np.frombuffer(table.tobytes(), np.uint32), starts[:-1], starts[1:])


def _lexicon_of(counts: HmmCounts) -> _Lexicon:
    (word, tag), frequencies = SparseCounts.of(
        counts.emissions.columns[:2], counts.emissions.counts
    )
    starts = starts_of(np.bincount(word, minlength=len(counts.words)))
    order = np.lexsort((-frequencies, word))
    rank = np.arange(len(order)) - starts[word[order]]
    order, rank = order[rank < 3], rank[rank < 3]
    likeliest = np.zeros((len(counts.words) + 1, 3), np.int64)
    likeliest[word[order], rank] = tag[order]
    tags, variants = np.array(counts.states).T
    plain = np.flatnonzero(variants == PLAIN)
    state_of = np.empty((FIRST_WORD + len(counts.own_words), len(counts.classes)), np.int64)
    state_of[:, tags[plain]] = plain
    state_of[variants, tags] = np.arange(len(tags))
    totals = np.bincount(word, frequencies, len(counts.words) + 1)
    state_weights = state_frequencies(counts) ** FREQUENCY_POWER
    hashes = hash_strings(counts.words)
    return _Lexicon(
        hashes, starts, word, tag, frequencies, totals, likeliest, state_of, state_weights
    )


@kernel
def _with_class_features(spelling: Array, classes: Array) -> Array:
    """Returns the spelling features, followed by six for each word's two likeliest classes."""
    features = np.zeros((len(spelling), WIDTH + 6), np.int64)
    for word in range(len(features)):
        for column in range(WIDTH):
            features[word, column] = spelling[word, column]
        first, second = classes[word, 0] * _TAG_HASH, classes[word, 1] * _TAG_HASH
        if first:
            features[word, WIDTH], features[word, WIDTH + 3] = first, 77
            features[word, WIDTH + 1] = first + spelling[word, SUFFIX_2]
            features[word, WIDTH + 2] = first + spelling[word, CAPITAL]
        if second:
            features[word, WIDTH + 4], features[word, WIDTH + 5] = second, first * 31 + second
    return features


@kernel
def _candidates(
    guesses: Array,
    queries: tuple[Array, Array, Array, Array],
    lexicon: _Lexicon,
    masks: Array,
) -> tuple[Array, Array, Array, Array]:
    """Adds each word's tag counts to its guessed distribution, and keeps its likeliest allowed
    tags.

    Returns the number of candidates of each word, then all candidates' states, emission
    probabilities and lexicon entries.
    """
    word, lowered, variant, mask = queries
    starts, classes, counts = lexicon.starts, lexicon.tag, lexicon.frequencies
    state_of, frequency = lexicon.state_of, lexicon.state_weights
    widths = np.zeros(len(word), np.int64)
    states = np.empty(len(word) * MAX_CANDIDATES, np.int32)
    emissions, entries = np.empty(len(states), np.float32), np.empty(len(states), np.int32)
    entry_of = np.zeros(guesses.shape[1], np.int32)
    size, limit = 0, guesses.shape[1]
    for row in range(len(word)):
        trust = max(lexicon.totals[word[row]], 1.0) ** PRIOR_DECAY / PRIOR
        for source, worth in ((lowered[row], LOWER_CASE), (word[row], 1.0)):
            if source < 0:
                continue
            for entry in range(starts[source], starts[source + 1]):
                guesses[row, classes[entry]] += counts[entry] * worth * trust
                entry_of[classes[entry]] = entry + 1
        if mask[row] >= 0:
            for tag in range(limit):
                if not masks[mask[row], tag]:
                    guesses[row, tag] = 0
        top = np.float32(0)
        for tag in range(1, limit):
            top = max(top, guesses[row, tag])
        width = 0
        for tag in range(1, limit):  # an insertion sort of the likeliest few
            value = guesses[row, tag]
            if value >= top * CUTOFF and (
                width < MAX_CANDIDATES or value > emissions[size + MAX_CANDIDATES - 1]
            ):
                at = size + min(width, MAX_CANDIDATES - 1)
                while at > size and emissions[at - 1] < value:
                    states[at], emissions[at] = states[at - 1], emissions[at - 1]
                    at -= 1
                states[at], emissions[at], width = tag, value, min(width + 1, MAX_CANDIDATES)
        for at in range(size, size + width):
            entries[at], states[at] = entry_of[states[at]], state_of[variant[row], states[at]]
            emissions[at] /= top * frequency[states[at]]
        for tag in range(limit):
            entry_of[tag] = 0
        widths[row] = width
        size += width
    return widths, states[:size], emissions[:size], entries[:size]


class Emissions:
    """An HMM's emission model. By Bayes' rule, P(word | state) ∝ P(class | word) / P(state)."""

    guesser: LogLinear
    prior: Prior | None = None
    """Must be set before the first word is tagged."""
    cache_key: str | None = None
    """The key of its tables in the user's cache, if they may be stored."""

    def __init__(self, counts: HmmCounts, hints: LexiconFeatures) -> None:
        self.counts, self.hints = counts, hints

    @cached_property
    def lexicon(self) -> _Lexicon:
        tables = cached_tables(
            "lexicon", self.cache_key, lambda: _lexicon_of(self.counts)._asdict()
        )
        return _Lexicon(**tables)

    @cached_property
    def _word_index(self) -> Index:
        return Index(self.lexicon.hashes)

    @cached_property
    def _spelling(self) -> OrthographicFeatures:
        entries = self.lexicon.word, self.lexicon.tag, self.lexicon.frequencies
        return OrthographicFeatures(self.counts.words, *entries, self.hints, self.cache_key)

    def _entries(self, word: Array, tag: Array) -> Array:
        """Returns the number of the lexicon's entry for each word with its class."""
        index = Index(self.lexicon.word << 20 | self.lexicon.tag)
        return index.find(word.astype(np.int64) << 20 | tag)

    def _features(self, words: list[str], initial: Array, tags: Array) -> Array:
        """Returns the guesser's features: each word's spelling, and its two likeliest known
        classes.

        `tags` has a row of classes for each word, with 0 for none.
        """
        return _with_class_features(self._spelling.features(words, initial), tags)

    def fit_guesser(self, tick: Callable[[float], None] = lambda _: None) -> None:
        """Trains the guesser on the tags of rare words, and on tags that a known word had only
        once.

        The latter teach it which new tag a known word is likely to take.
        """
        (word, tag, initial), frequencies = self.counts.emissions
        totals = self.lexicon.totals[word]
        rare = totals <= max(RARE, totals.min())
        once = (self.lexicon.frequencies[self._entries(word, tag)] <= 1) & (totals > frequencies)
        others = self.lexicon.likeliest[word[once]]
        itself_last = np.argsort(others == tag[once, None], axis=1, kind="stable")
        known = np.vstack(
            [np.zeros((rare.sum(), 3), np.int64), np.take_along_axis(others, itself_last, 1)]
        )
        rows = np.concatenate([np.flatnonzero(rare), np.flatnonzero(once)])
        words = [self.counts.words[number] for number in word[rows].tolist()]
        self.guesser = LogLinear.fit(
            self._features(words, initial[rows], known),
            tag[rows],
            len(self.counts.classes),
            np.concatenate([frequencies[rare] / np.sqrt(totals[rare]), frequencies[once]]),
            penalty=0.5,
            min_count=2,
            tick=tick,
        )

    @cached_property
    def free_candidates(self) -> WordAnalyser:
        """Gives the `candidates` of words that nothing constrains, from the cache if known."""
        no_masks = np.zeros((0, 0), np.bool_)
        return WordAnalyser(
            "candidates",
            self.cache_key and f"{self.cache_key} {self.prior and self.prior.cache_key}",
            lambda: with_initial_capitals(self.counts.words),
            lambda words, initial: self.candidates(
                words, initial, np.full(len(words), -1), no_masks
            ),
        )

    def candidates(self, words: list[str], initial: Array, which: Array, masks: Array) -> Analyses:
        """Returns each word's candidates, as columns of states, emissions and `neighbours` rows.

        Word n is limited to the classes in `masks[which[n]]`, unless `which[n]` is -1.
        """
        batches = [
            self._batch_candidates(words[batch], initial[batch], which[batch], masks)
            for batch in windows(len(words), max(_SCORES_AT_ONCE // len(self.counts.classes), 1))
        ]
        return Analyses.of(*map(np.concatenate, zip(*batches)))

    def _batch_candidates(
        self, words: list[str], initial: Array, which: Array, masks: Array
    ) -> tuple[Array, ...]:
        """Returns each word's number of candidates, then the columns that `candidates` gives."""
        lexicon, capitals = self.lexicon, initial.nonzero()[0]
        in_lower_case = [words[row].lower() for row in capitals.tolist()]
        numbers = self._word_index.find(hash_strings(words + in_lower_case))
        known, lowered = numbers[: len(words)], np.full(len(words), -1)
        lowered[capitals] = numbers[len(words) :]
        scores = self.guesser.scores(self._features(words, initial, lexicon.likeliest[known]))
        scores *= SHARPNESS
        scores[:, 0] = -np.inf
        guesses = softmax(scores)
        if self.prior:
            self.prior(words, initial, lexicon.totals[known], guesses)
        queries = (known, lowered, self.counts.variants(words), which)
        *columns, entries = _candidates(guesses, queries, lexicon, masks)
        return *columns, self.neighbours.row_of_entry[entries]

    @cached_property
    def neighbours(self) -> NeighbourFactors:
        tables = cached_tables(
            "neighbours", self.cache_key, lambda: self._estimate_neighbours()._asdict()
        )
        return NeighbourFactors(**tables)

    def _estimate_neighbours(self) -> NeighbourFactors:
        """Returns the emission factors for the previous and the next tag.

        A factor is P(neighbour's class | word, class) / P(neighbour's class | class). Rare classes
        share one column, so that a large tagset costs no more memory. Lexicalized words are left
        out, since the transitions already know their neighbours.
        """
        counts, lexicon = self.counts, self.lexicon
        (word, tag, side, other), frequencies = counts.neighbours
        frequency = np.bincount(other, frequencies, len(counts.classes))
        ranks = np.argsort(np.argsort(-frequency, kind="stable"))
        group_of = np.minimum(ranks, NEIGHBOUR_GROUPS - 1)
        entry, size = self._entries(word, tag) + 1, int(group_of.max()) + 1
        variants = counts.variants(counts.words)[lexicon.word]
        state = lexicon.state_of[variants, lexicon.tag]
        has_states = np.append(False, np.array(counts.states)[state, 1] >= FIRST_WORD)
        factors = []
        for chosen in (side == 0, side == 1):
            (row, group), count = SparseCounts.of(
                [entry[chosen], group_of[other[chosen]]], frequencies[chosen]
            )
            word_class = lexicon.tag[row - 1]
            cell = word_class * size + group
            usual = np.bincount(cell, count)[cell] / np.bincount(word_class, count)[word_class]
            totals = np.bincount(row, count, len(lexicon.tag) + 1)
            types = np.bincount(row, np.minimum(count, 1), len(totals))
            prior_weight = NEIGHBOUR_PRIOR + NEIGHBOUR_PRIOR_PER_KIND * types
            table = np.empty((len(totals), size), np.float32)
            table[:] = (prior_weight / (totals + prior_weight))[:, None]
            table[row, group] += count / usual / (totals + prior_weight)[row]
            table[has_states] = 1
            factors.append(table)
        state_groups = group_of[[state_class for state_class, _ in counts.states]]
        hashes = combine_hashes(*map(_hash_rows, factors))
        hashes[0] ^= 1  # no entry may share row 0, by which Baum-Welch tells a guessed candidate
        rows, distinct = Index().add(hashes)
        left, right = (table[distinct] for table in factors)
        return NeighbourFactors(left, right, state_groups, rows.astype(np.int32))
