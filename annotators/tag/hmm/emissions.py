"""Each word's candidate states. A guesser of tags from spelling is the prior of its tag counts.

The constants were chosen once, on the development data of five corpora together.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ....pipeline.arrays.index import Index, hash_strings
from ....pipeline.arrays.kernels import Array, kernel, starts_of
from ...learning.loglinear import LogLinear, softmax
from ...learning.spelling import CAPITAL, SUFFIX_2, Hints, Spelling
from .counts import FIRST_WORD, PLAIN, Counts, Tally
from .smoothing import state_frequencies

RARE = 10
"""The guesser learns from words seen at most so often, since they are most like unseen ones."""
PRIOR, PRIOR_DECAY = 0.4, 0.25
"""For a word seen n times, the guess is worth PRIOR / n ** PRIOR_DECAY occurrences."""
LOWER_CASE = 0.5
"""What an occurrence in lower case counts for a capitalized word that starts a sentence."""
SHARPNESS = 1.1
FREQUENCY_POWER = 0.92
"""Below 1, because dividing by the whole frequency favours rare states too much."""
CUTOFF, MOST = 2e-3, 24
"""A word keeps at most MOST candidates, none of them under CUTOFF times its likeliest."""
NEIGHBOUR_GROUPS = 48
NEIGHBOUR_PRIOR, NEIGHBOUR_PRIOR_PER_KIND = 5.0, 7.0
_TAG_HASH = 0x1F3D5B79A1


@kernel
def _candidates(
    guesses: Array,
    queries: tuple[Array, Array, Array, Array, Array],
    lexicon: tuple[Array, Array, Array],
    masks: Array,
    tables: tuple[Array, Array],
) -> tuple[Array, Array, Array, Array]:
    word, lowered, trust, variant, mask = queries
    starts, classes, counts = lexicon
    state_of, frequency = tables
    widths = np.zeros(len(word), np.int64)
    states = np.empty(len(word) * MOST, np.int32)
    emissions, entries = np.empty(len(states), np.float32), np.empty(len(states), np.int32)
    entry_of = np.zeros(guesses.shape[1], np.int32)
    size, limit = 0, guesses.shape[1]
    for row in range(len(word)):
        for source, worth in ((lowered[row], LOWER_CASE), (word[row], 1.0)):
            if source < 0:
                continue
            for entry in range(starts[source], starts[source + 1]):
                guesses[row, classes[entry]] += counts[entry] * worth * trust[row]
                entry_of[classes[entry]] = entry + 1
        if mask[row] >= 0:
            for each in range(limit):
                if not masks[mask[row], each]:
                    guesses[row, each] = 0
        top = np.float32(0)
        for each in range(1, limit):
            top = max(top, guesses[row, each])
        width = 0
        for each in range(1, limit):  # an insertion sort of the likeliest few
            value = guesses[row, each]
            if value >= top * CUTOFF and (width < MOST or value > emissions[size + MOST - 1]):
                at = size + min(width, MOST - 1)
                while at > size and emissions[at - 1] < value:
                    states[at], emissions[at] = states[at - 1], emissions[at - 1]
                    at -= 1
                states[at], emissions[at], width = each, value, min(width + 1, MOST)
        for at in range(size, size + width):
            entries[at], states[at] = entry_of[states[at]], state_of[variant[row], states[at]]
            emissions[at] /= top * frequency[states[at]]
        for each in range(limit):
            entry_of[each] = 0
        widths[row] = width
        size += width
    return widths, states[:size], emissions[:size], entries[:size]


class Emissions:
    """By Bayes' rule, P(word | state) is proportional to P(class | word) / P(state)."""

    guesser: LogLinear

    def __init__(self, counts: Counts, hints: Hints) -> None:
        self.counts, self.hints = counts, hints
        (self.word, self.tag), self.seen = Tally.of(
            counts.emissions.columns[:2], counts.emissions.counts
        )
        self.totals = np.bincount(self.word, self.seen, len(counts.words) + 1)
        self._entries = Index(self.word << 20 | self.tag)
        self._words = Index(hash_strings(counts.words))
        self._spelling = Spelling(counts.words, self.word, self.tag, self.seen, hints)
        starts = starts_of(np.bincount(self.word, minlength=len(counts.words)))
        self._lexicon = (starts, self.tag, self.seen)
        order = np.lexsort((-self.seen, self.word))
        rank = np.arange(len(order)) - starts[self.word[order]]
        order, rank = order[rank < 3], rank[rank < 3]
        self._likeliest = np.zeros((len(counts.words) + 1, 3), np.int64)  # the last for no word
        self._likeliest[self.word[order], rank] = self.tag[order]
        tags, variants = np.array(counts.states).T
        plain = np.flatnonzero(variants == PLAIN)
        state_of = np.empty((FIRST_WORD + len(counts.own_words), len(counts.classes)), np.int64)
        state_of[:, tags[plain]] = plain
        state_of[variants, tags] = np.arange(len(tags))
        self._tables = (state_of, state_frequencies(counts) ** FREQUENCY_POWER)

    def _features(self, words: list[str], initial: Array, tags: Array) -> Array:
        """Spelling, and the two likeliest classes that each word is known to have, or 0."""
        spelling = self._spelling.features(words, initial)
        first, second = tags[:, 0] * _TAG_HASH, tags[:, 1] * _TAG_HASH
        known = [first, first + spelling[:, SUFFIX_2], first + spelling[:, CAPITAL], first * 0 + 77]
        pair = [second, first * 31 + second]
        own = [np.where(first != 0, column, 0) for column in known]
        own += [np.where(second != 0, column, 0) for column in pair]
        return np.column_stack([spelling, *own])

    def fit_guesser(self, tick: Callable[[float], None] = lambda _: None) -> None:
        """Learns the tags of rare words, and which new tag a word takes given its other ones."""
        (word, tag, initial), seen = self.counts.emissions
        totals = self.totals[word]
        rare = totals <= max(RARE, totals.min())
        once = (self.seen[self._entries.find(word << 20 | tag)] <= 1) & (totals > seen)
        others = self._likeliest[word[once]]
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
            np.concatenate([seen[rare] / np.sqrt(totals[rare]), seen[once]]),
            penalty=0.5,
            min_count=2,
            tick=tick,
        )

    def candidates(
        self, words: list[str], initial: Array, which: Array, masks: Array
    ) -> tuple[Array, ...]:
        """How many candidates each word has; then their states, emissions and lexicon entries."""
        known = self._words.find(hash_strings(words))
        scores = self.guesser.scores(self._features(words, initial, self._likeliest[known]))
        scores *= SHARPNESS
        scores[:, 0] = -np.inf
        lowered, rows = np.full(len(words), -1), np.flatnonzero(initial)
        lowered[rows] = self._words.find(
            hash_strings([words[row].lower() for row in rows.tolist()])
        )
        trust = np.maximum(self.totals[known], 1) ** PRIOR_DECAY / PRIOR
        queries = (known, lowered, trust, self.counts.variants(words), which)
        return _candidates(softmax(scores), queries, self._lexicon, masks, self._tables)

    @cached_property
    def neighbours(self) -> tuple[Array, Array, Array]:
        """P(neighbour's class | word, class) / P(neighbour's class | class), for each side.

        Rare classes share one column, so that a large tagset costs no more memory. Words with
        states of their own are left out, since the transitions already know their neighbours.
        """
        counts = self.counts
        (word, tag, side, other), seen = counts.neighbours
        frequency = np.bincount(other, seen, len(counts.classes))
        ranks = np.argsort(np.argsort(-frequency, kind="stable"))
        group_of = np.minimum(ranks, NEIGHBOUR_GROUPS - 1)
        entry, size = self._entries.find(word << 20 | tag) + 1, int(group_of.max()) + 1
        variants = counts.variants(counts.words)[self.word]
        state = self._tables[0][variants, self.tag]
        has_states = np.append(False, np.array(counts.states)[state, 1] >= FIRST_WORD)
        factors = []
        for chosen in (side == 0, side == 1):
            (row, group), count = Tally.of([entry[chosen], group_of[other[chosen]]], seen[chosen])
            own = self.tag[row - 1]
            cell = own * size + group
            usual = np.bincount(cell, count)[cell] / np.bincount(own, count)[own]
            totals = np.bincount(row, count, len(self.tag) + 1)
            kinds = np.bincount(row, np.minimum(count, 1), len(totals))
            spare = NEIGHBOUR_PRIOR + NEIGHBOUR_PRIOR_PER_KIND * kinds
            table = np.empty((len(totals), size), np.float32)
            table[:] = (spare / (totals + spare))[:, None]
            table[row, group] += count / usual / (totals + spare)[row]
            table[has_states] = 1
            factors.append(table)
        return factors[0], factors[1], group_of[[each for each, _ in counts.states]]
