"""Baum-Welch: re-estimating an HMM from untagged text.

The iterations are plain expectation-maximization, with no smoothing and no beam, so the likelihood
never falls. Each iteration's expected counts are then smoothed like any others, to make a tagger.
"""

from collections.abc import Iterator

import numpy as np

from ....pipeline.arrays.index import Index
from ....pipeline.arrays.kernels import Array, owners, starts_of
from ...learning.chain import STATE_PAIRS, Chain
from ...learning.decoder import Lattice, forward_backward
from ...learning.spelling import Hints
from ...learning.words import Sequences, tagged_words
from .counts import PLAIN, Counts, Tally, numbered
from .smoothing import Contexts, state_frequencies
from .tagger import Hmm

_SLICE_TOKENS = 5_000
_MOST_CANDIDATES = 6
_NEGLIGIBLE = 0.01


def from_dictionary(lexicon: dict[str, str], universal: frozenset[str]) -> Hmm:
    """An HMM that knows each word's possible tags, and nothing of their order."""
    counts = Counts()
    rows = [
        (word, tag, 1 / len(tags.split())) for word, tags in lexicon.items() for tag in tags.split()
    ]
    is_universal = universal.issuperset(tag for _, tag, _ in rows)
    tags = numbered(counts.labels, [(tag, tag if is_universal else "") for _, tag, _ in rows]) + 1
    counts.classes += [(label, "") for label in range(len(counts.labels))]
    counts.states = [(each, PLAIN) for each in range(len(counts.classes))]
    words = numbered(counts.words, [word for word, *_ in rows])
    counts.emissions = Tally.of([words, tags, np.zeros_like(words)], np.array([r[2] for r in rows]))
    return Hmm(counts, Hints.of({}))


def reestimate(start: Hmm, text: Sequences, iterations: int) -> Iterator[tuple[float, Hmm]]:
    """After each iteration: the text's log-likelihood before it, and the tagger that it gives."""
    supervised = len(start.counts.bigrams.counts) > 0
    start = start.with_counts(start.counts)  # with the default parameters
    lattice, word, initial, seen = _own_lattice(start, text, listed_only=not supervised)
    states, size = lattice.states[1:], len(start.counts.states)
    # P(word | state) = P(state | word) P(word) / P(state), over the words of this text.
    posterior = lattice.emissions[1:] * state_frequencies(start.counts)[states]
    key = word * 2 + initial
    expected = posterior / np.bincount(key, posterior)[key] * seen
    chain = start.chain
    for _ in range(iterations):
        lattice.emissions[1:] = expected / np.maximum(np.bincount(states, expected)[states], 1e-300)
        likelihood, expected, triples = _expect(lattice, chain, text)
        a, b, c = triples.columns
        if chain.second_order:
            contexts = Contexts(STATE_PAIRS, a, b, c, triples.counts)
            level = contexts.level(np.zeros(len(contexts.keys)))
            chain = Chain(np.full((size, size), 1 / size), levels=[level])
        else:
            table = np.bincount(b * size + c, triples.counts, size * size).reshape(size, size)
            chain = Chain(table / np.maximum(table.sum(axis=1, keepdims=True), 1e-300))
        counts = start.counts.extended()
        strings = tagged_words(text.words.strings).values
        numbers = numbered(counts.words, [strings[code] for code in word.tolist()])
        classes = np.array([each for each, _ in counts.states])[states]
        counts.emissions = counts.emissions.plus(_kept([numbers, classes, initial], expected))
        counts.bigrams = counts.bigrams.plus(_kept([b, c], triples.counts))
        if chain.second_order:
            counts.trigrams = counts.trigrams.plus(_kept([a, b, c], triples.counts))
        yield likelihood, start.with_counts(counts)


def _kept(columns: list[Array], weights: Array) -> Tally:
    tally = Tally.of(columns, weights)
    return Tally.of(tally.columns, tally.counts * (tally.counts > _NEGLIGIBLE))


def _own_lattice(
    start: Hmm, text: Sequences, listed_only: bool
) -> tuple[Lattice, Array, Array, Array]:
    """A lattice with emissions of its own; and each candidate's word, position and frequency."""
    shared, initial = start.lattice(text, None), text.initial_capitals()
    numbers, firsts = Index().add(text.words.codes * 2 + initial)
    widths = np.minimum(shared.last - shared.first, _MOST_CANDIDATES)[firsts]
    rows = shared._replace(
        first=shared.first[firsts], last=shared.first[firsts] + widths
    ).candidates()
    owner = owners(starts_of(widths))
    if listed_only:
        listed = shared.entries[rows] > 0
        kept = listed | (np.bincount(owner, listed) == 0)[owner]
        rows, owner = rows[kept], owner[kept]
    edges, rows = starts_of(np.bincount(owner)) + 1, np.append(0, rows)
    states, emissions = shared.states[rows], shared.emissions[rows]
    lattice = Lattice(edges[numbers], edges[numbers + 1], states, emissions, np.zeros_like(states))
    token = firsts[owner]
    return (
        lattice,
        text.words.codes[token],
        initial[token].astype(np.int64),
        np.bincount(numbers)[owner],
    )


def _expect(lattice: Lattice, chain: Chain, text: Sequences) -> tuple[float, Array, Tally]:
    likelihood, expected, triples = 0.0, np.zeros(len(lattice.states)), Tally.empty(3)
    for rows, part in text.slices(_SLICE_TOKENS):
        piece = lattice._replace(first=lattice.first[rows], last=lattice.last[rows])
        result = forward_backward(piece, chain, part.starts, with_edges=True)
        likelihood += result.log_likelihood
        expected += np.bincount(piece.candidates(), result.probabilities, len(expected))
        triples = triples.plus(Tally.of(result.edges.T, result.flows))
    return likelihood, expected[1:], triples
