"""The kernels of `decoder.py`, and their buffers.

A hypothesis is a candidate, and in a second-order chain also the candidate before it. The forward
pass lists the hypotheses and the weighted arcs between them, so that the backward pass is one loop
over the arcs. Scores are probabilities, rescaled at each token.

A token has few arcs, and their weights lie far apart in memory. So several sentences advance
together, a token at a time: the loops are then long and free of branches, and the processor waits
for many weights at once. No sentence affects another's result.
"""

from typing import Any, NamedTuple

import numpy as np

from ...pipeline.arrays.kernels import Array, bare_kernel, inline
from ...pipeline.arrays.simd import prefetch
from .chain import ChainArrays, RowCache, make_room, transition_row

_LEAST_WEIGHT = 1e-60
"""Is added to every arc, so that a sentence has a path even if the model rules out all."""
_SENTENCES_AT_ONCE, TOKENS_AT_ONCE = 32, 1024
_U = np.uint64  # an unsigned index spares the test for a negative one


def _record(integers: str, floats: str = "") -> np.dtype[Any]:
    """Returns the type of a record with these space-separated names of fields."""
    fields = [(name, "i4") for name in integers.split()] + [(name, "f8") for name in floats.split()]
    return np.dtype(fields, align=True)


_POSITION = _record("first width keeps_history histories posterior_shift", "top")
"""A token or a sentence boundary: its candidates, and the best score among its hypotheses.

Each candidate has a hypothesis for each history, which is a previous candidate within the beam.
`posterior_shift` leads from a candidate's index to that of its posterior.
"""
_HYPOTHESIS = _record("position candidate state_before best_source", "alpha beta")
_SOURCE = _record(
    "hypothesis position first_arc first_target target_stride state_before state row entry group",
    "",
)
"""A hypothesis within the beam, with what all the arcs that leave it share."""
_ARC = _record("source target", "weight")
_FACTORS = _record("transition split left right")
"""Where an arc's four factors lie in their flattened tables."""


class Trellis(NamedTuple):
    """The buffers for a group of sentences. All have the same length."""

    positions: Array
    hypotheses: Array
    sources: Array
    arcs: Array
    factors: Array
    is_first_arc: Array
    """Marks the first arc of each source, and is all zeros between steps."""

    @staticmethod
    def empty(capacity: int) -> "Trellis":
        return Trellis(
            np.empty(capacity, _POSITION),
            np.empty(capacity, _HYPOTHESIS),
            np.empty(capacity, _SOURCE),
            np.empty(capacity, _ARC),
            np.empty(capacity, _FACTORS),
            np.zeros(capacity, np.uint8),
        )


class Outputs(NamedTuple):
    """The arrays that decoding fills. Those that are not wanted are empty."""

    best_states: Array
    posterior_starts: Array
    posteriors: Array
    """Its last element belongs to no candidate: it takes the posteriors of the boundaries."""
    edges: Array
    flows: Array


@bare_kernel
def _start_sentences(
    lattice: Any, offsets: Array, starts: Array, second_order: bool, trellis: Trellis
) -> int:
    """Lays out the sentences' positions, each between two boundaries, and returns their number.

    Hypothesis n and source n are the start of sentence n.
    """
    size, first, last = 0, lattice.first, lattice.last
    for sentence in range(len(starts) - 1):
        begin, end = starts[sentence], starts[sentence + 1]
        start = trellis.hypotheses[sentence]
        start.position, start.candidate, start.state_before = size, 0, 0
        start.alpha, start.beta = 1.0, 0.0
        trellis.sources[sentence].hypothesis = sentence
        for token in range(begin - 1, end + 1):
            position = trellis.positions[size]
            position.histories, position.top = token == begin, token < begin
            if begin <= token < end and first[token] < last[token]:
                position.first, position.width = first[token], last[token] - first[token]
                position.keeps_history = second_order
                position.posterior_shift = offsets[token] - first[token]
                prefetch(lattice.states, first[token])
                prefetch(lattice.emissions, first[token])
                prefetch(lattice.entries, first[token])
            else:  # Nothing leads into a start, which is how the sentence before it stops.
                position.first, position.width = 0, token >= begin
                position.keeps_history, position.posterior_shift = False, offsets[-1]
            size += 1
    trellis.positions[size].width = 0
    return size


@inline
def _plan_step(
    lattice: Any, cache: RowCache, trellis: Trellis, beam_size: int, size: int, arc_count: int
) -> tuple[int, int]:
    """Completes the sources, and assigns them their arcs and their targets at the next token.

    Returns the numbers of hypotheses and arcs that the trellis then has.
    """
    positions, hypotheses, sources = trellis[:3]
    last_position = last_candidate = target = -1
    for place in range(beam_size):
        source = sources[place]
        hypothesis = hypotheses[_U(source.hypothesis)]
        here, candidate = hypothesis.position, hypothesis.candidate
        following, state = positions[_U(here + 1)], lattice.states[_U(candidate)]
        histories = 1 + following.keeps_history * (following.histories - 1)
        is_new_position = here != last_position
        target += following.keeps_history & (candidate != last_candidate)
        target += is_new_position * (size - target)
        size += is_new_position * histories * following.width
        source.position, source.first_arc = here + 1, arc_count
        source.first_target, source.target_stride = target, histories
        source.state, source.group = state, lattice.group_of[_U(state)]
        source.entry = lattice.entries[_U(candidate)]
        source.state_before, source.row = hypothesis.state_before, state
        prefetch(cache.row_of, hypothesis.state_before * cache.row_of.shape[1] + state)
        arc_count += following.width
        last_position, last_candidate = here, candidate
    return size, arc_count


@inline
def _list_arcs(
    lattice: Any, chain: ChainArrays, rows: Array, trellis: Trellis, begin: int, end: int
) -> None:
    """Lists the arcs `begin` up to `end` with their targets, and starts to fetch their factors."""
    _, _, states, emissions, entries, left, right, group_of = lattice
    positions, hypotheses, sources, arcs, arc_factors, is_first_arc = trellis
    (state_count, class_count), group_count = chain.bigram.shape, left.shape[1]
    place = -1
    for number in range(begin, end):
        place += is_first_arc[_U(number)]
        is_first_arc[_U(number)] = 0
        source, arc, factors = sources[_U(place)], arcs[_U(number)], arc_factors[_U(number - begin)]
        rank = number - source.first_arc
        candidate = _U(positions[_U(source.position)].first + rank)
        state = states[candidate]
        factors.transition = source.row * class_count + chain.class_of[_U(state)]
        factors.split = source.state * state_count + state
        factors.left = entries[candidate] * group_count + source.group
        factors.right = source.entry * group_count + group_of[_U(state)]
        prefetch(rows, factors.transition)
        prefetch(chain.split, factors.split)
        prefetch(left, factors.left)
        prefetch(right, factors.right)
        arc.source, arc.weight = source.hypothesis, emissions[candidate]
        arc.target = source.first_target + rank * source.target_stride
        target = hypotheses[_U(arc.target)]
        target.position, target.candidate = source.position, candidate
        target.state_before, target.best_source = source.state, source.hypothesis
        target.alpha = target.beta = 0.0


@inline
def _weigh_arcs(arcs: Array, arc_factors: Array, tables: tuple[Array, Array, Array, Array]) -> None:
    """Multiplies each arc's weight by its factors.

    This loop does nothing else, so that many reads from memory are under way at once.
    """
    rows, split, left, right = tables
    for number in range(len(arcs)):
        factors = arc_factors[number]
        transition = rows.flat[_U(factors.transition)] * split.flat[_U(factors.split)]
        neighbours = left.flat[_U(factors.left)] * right.flat[_U(factors.right)]
        arcs[number].weight *= np.float64(transition) * neighbours


@inline
def _score_targets(arcs: Array, trellis: Trellis, summing: bool) -> None:
    """Rescales the arcs' weights, and gives each target the sum or the best of its paths."""
    positions, hypotheses = trellis[:2]
    for number in range(len(arcs)):
        arc = arcs[number]
        source, target = hypotheses[_U(arc.source)], hypotheses[_U(arc.target)]
        arc.weight = (arc.weight + _LEAST_WEIGHT) / positions[_U(source.position)].top
        score, position = source.alpha * arc.weight, positions[_U(target.position)]
        if summing:
            target.alpha += score
        else:
            target.best_source += (score > target.alpha) * (arc.source - target.best_source)
            target.alpha = score if score > target.alpha else target.alpha
        position.top = target.alpha if target.alpha > position.top else position.top


@inline
def _prune(trellis: Trellis, begin: int, end: int, beam: float) -> int:
    """Makes sources of the hypotheses `begin` up to `end` that are within the beam.

    Returns how many there are.
    """
    positions, hypotheses, sources = trellis[:3]
    beam_size, last_kept = 0, -1
    for number in range(begin, end):
        hypothesis = hypotheses[_U(number)]
        here = np.int64(hypothesis.position)
        following = positions[_U(here + 1)]
        is_kept = (not hypothesis.alpha * beam < positions[_U(here)].top) & (following.width > 0)
        # Always written, and kept by moving on: a branch here would be mispredicted.
        sources[_U(beam_size)].hypothesis = number
        beam_size += is_kept
        history = here << 32 | hypothesis.candidate
        following.histories += is_kept & (history != last_kept)
        last_kept += is_kept * (history - last_kept)
    return beam_size


@bare_kernel
def _forward(
    lattice: Any,
    chain: ChainArrays,
    cache: RowCache,
    trellis: Trellis,
    sentences: int,
    beam: float,
    summing: bool,
) -> tuple[int, int]:
    """Runs the forward pass on the sentences that have been started.

    Returns the numbers of hypotheses and arcs, or zeros if the trellis has too little room.
    """
    size, arc_count, beam_size = sentences, 0, sentences
    while beam_size:
        new_size, new_arc_count = _plan_step(lattice, cache, trellis, beam_size, size, arc_count)
        if max(new_size, new_arc_count) > len(trellis.arcs):
            return 0, 0
        make_room(cache, beam_size)
        for place in range(beam_size):
            source = trellis.sources[place]
            trellis.is_first_arc[_U(source.first_arc)] = 1
            if len(chain.backoff):
                source.row = transition_row(source.state_before, source.state, chain, cache)
        _list_arcs(lattice, chain, cache.rows, trellis, arc_count, new_arc_count)
        arcs = trellis.arcs[arc_count:new_arc_count]
        _weigh_arcs(arcs, trellis.factors, (cache.rows, chain.split, lattice.left, lattice.right))
        _score_targets(arcs, trellis, summing)
        beam_size = _prune(trellis, size, new_size, beam)
        size, arc_count = new_size, new_arc_count if summing else 0  # Viterbi needs no old arcs
    return size, arc_count


@inline
def _is_final(trellis: Trellis, hypothesis: Any) -> Any:
    """Returns whether a hypothesis ends its sentence."""
    return trellis.positions[_U(hypothesis.position + 1)].width == 0


@bare_kernel
def _backward(trellis: Trellis, size: int, arc_count: int, posteriors: Array) -> None:
    """Runs the backward pass, and adds each hypothesis's posterior to that of its candidate."""
    positions, hypotheses, arcs = trellis.positions, trellis.hypotheses, trellis.arcs
    for number in range(size):
        if _is_final(trellis, hypotheses[number]):
            hypotheses[number].beta = 1 / hypotheses[number].alpha
    for remaining in range(arc_count, 0, -1):
        arc = arcs[_U(remaining - 1)]
        hypotheses[_U(arc.source)].beta += arc.weight * hypotheses[_U(arc.target)].beta
    for number in range(size):
        hypothesis = hypotheses[number]
        shift = positions[_U(hypothesis.position)].posterior_shift
        posteriors[_U(shift + hypothesis.candidate)] += hypothesis.alpha * hypothesis.beta


@bare_kernel
def _trace_back(trellis: Trellis, size: int, starts: Array, states: Array, best: Array) -> None:
    """Writes the state of each token on its sentence's best path into `best`."""
    hypotheses = trellis.hypotheses
    for number in range(size):
        if _is_final(trellis, hypotheses[number]):
            final, sentence = hypotheses[number].position, 0
            while starts[sentence + 1] - starts[0] + 2 * sentence + 1 < final:
                sentence += 1
            hypothesis = hypotheses[number]
            for token in range(starts[sentence + 1] - 1, starts[sentence] - 1, -1):
                hypothesis = hypotheses[hypothesis.best_source]
                best[token] = states[hypothesis.candidate]


@bare_kernel
def _expected_counts(trellis: Trellis, states: Array, edges: Array, flows: Array) -> None:
    """Writes each arc's trigram of states into `edges`, and its posterior into `flows`."""
    for number in range(len(flows)):
        arc = trellis.arcs[number]
        source, target = trellis.hypotheses[arc.source], trellis.hypotheses[arc.target]
        edges[number, 0], edges[number, 1] = source.state_before, states[source.candidate]
        edges[number, 2] = states[target.candidate]
        flows[number] = source.alpha * arc.weight * target.beta


@inline
def _log_likelihood(positions: Array) -> Any:
    """Returns the logarithm of the product of all the factors by which scores were rescaled."""
    logarithm, product = 0.0, 1.0
    for position in positions:
        product *= position.top
        if not 1e-200 < product < 1e200:
            logarithm, product = logarithm + np.log(product), 1.0
    return logarithm + np.log(product)


@bare_kernel
def decode(
    lattice: Any,
    chain: ChainArrays,
    cache: RowCache,
    starts: Array,
    beam: float,
    summing: bool,
    trellis: Trellis,
    outputs: Outputs,
) -> tuple[int, int, float]:
    """Runs forward-backward if `summing`, else Viterbi, on sentences until a buffer is too small.

    Returns how many sentences were finished, how many edges were written, and the log-likelihood.
    """
    best_states, offsets, posteriors, edges, flows = outputs
    finished, edge_count, log_likelihood, limit = 0, 0, 0.0, _SENTENCES_AT_ONCE
    while finished < len(starts) - 1:
        sentences = min(limit, len(starts) - 1 - finished)
        while sentences > 1 and starts[finished + sentences] - starts[finished] > TOKENS_AT_ONCE:
            sentences -= 1
        group = starts[finished : finished + sentences + 1]
        if group[-1] - group[0] + 2 * sentences >= len(trellis.positions):
            break
        position_count = _start_sentences(lattice, offsets, group, len(chain.backoff) > 0, trellis)
        size, arc_count = _forward(lattice, chain, cache, trellis, sentences, beam, summing)
        if size == 0 and sentences > 1:  # With very many candidates, take fewer sentences.
            limit = sentences // 2
            continue
        if size == 0 or 0 < len(flows) < edge_count + arc_count:
            break
        if summing:
            _backward(trellis, size, arc_count, posteriors)
        else:
            _trace_back(trellis, size, group, lattice.states, best_states)
        if len(flows):
            room = slice(edge_count, edge_count + arc_count)
            _expected_counts(trellis, lattice.states, edges[room], flows[room])
            edge_count += arc_count
        finished, limit = finished + sentences, min(limit + 1, _SENTENCES_AT_ONCE)
        log_likelihood += _log_likelihood(trellis.positions[:position_count])
    return finished, edge_count, log_likelihood
