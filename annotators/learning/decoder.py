"""Viterbi and forward-backward over each token's candidate states. Every tagger decodes here."""

import threading
from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.kernels import Array, ranges, starts_of
from .chain import Chain
from .trellis import TOKENS_AT_ONCE, Outputs, Trellis, decode

_WIDEST_BEAM = 1e100
"""Keeps the scores of exact decoding within the range of a float."""
_ARCS_PER_TOKEN = 16
"""The room that a trellis has at first."""


class Lattice(NamedTuple):
    """The candidate states of every token, with their emission probabilities.

    Token t's candidates are `first[t]` up to `last[t]`. Candidate 0 is the sentence boundary.
    """

    first: Array
    last: Array
    states: Array
    emissions: Array
    entries: Array
    """Each candidate's row in `left` and `right`."""
    left: Array = np.ones((1, 1), np.float32)
    """Emission factors that depend on the group of the previous state."""
    right: Array = np.ones((1, 1), np.float32)
    """Emission factors that depend on the group of the next state."""
    group_of: Array | None = None
    """Each state's column in `left` and `right`."""

    def candidates(self) -> Array:
        """Returns the indices of all tokens' candidates, token by token, as posteriors
        are ordered.
        """
        return ranges(self.first, self.last - self.first)

    def reversed(self) -> "Lattice":
        """Returns the lattice with its tokens in reverse order, for decoding right to left."""
        first, last = self.first[::-1].copy(), self.last[::-1].copy()
        return self._replace(first=first, last=last, left=self.right, right=self.left)


class _UsualTrellis(threading.local):
    """Each thread's trellis of the first size, since a short text takes longer to make one."""

    def __init__(self) -> None:
        self.trellis = Trellis.empty(_ARCS_PER_TOKEN * TOKENS_AT_ONCE)


_usual = _UsualTrellis()


class Posteriors(NamedTuple):
    """The result of forward-backward."""

    starts: Array
    """Where each token's candidates start in `probabilities`, followed by the total."""
    probabilities: Array
    """The posterior probability of each of `Lattice.candidates`."""
    log_likelihood: float
    edges: Array
    """Trigrams of states, if they were asked for."""
    flows: Array
    """The expected count of each of `edges`."""


def _decode_all(
    lattice: Lattice, chain: Chain, starts: Array, beam: float, summing: bool, with_edges: bool
) -> tuple[Array, Posteriors]:
    """Decodes all sentences, doubling the buffers whenever they run out of room.

    Returns the Viterbi states and the posteriors. Only the latter are filled in if `summing`, and
    only the former otherwise.
    """
    if lattice.group_of is None:
        lattice = lattice._replace(group_of=np.zeros(len(chain.arrays.class_of), np.int64))
    offsets = starts_of(lattice.last - lattice.first)
    best_states = np.empty(0 if summing else len(lattice.first), np.int64)
    posteriors, beam = np.zeros(offsets[-1] + 1 if summing else 0), float(min(beam, _WIDEST_BEAM))
    edges, flows = np.empty((0, 3), np.int64), np.empty(0)
    trellis, edge_count, log_likelihood = _usual.trellis, 0, 0.0
    while len(starts) > 1:
        if with_edges:
            room = edge_count + max(len(trellis.arcs), edge_count, 4 * len(posteriors))
            edges, flows = np.resize(edges, (room, 3)), np.resize(flows, room)
        outputs = Outputs(best_states, offsets, posteriors, edges[edge_count:], flows[edge_count:])
        finished, new_edges, new_likelihood = decode(
            lattice, chain.arrays, chain.row_cache(), starts, beam, summing, trellis, outputs
        )
        starts = starts[finished:]
        if len(starts) > 1:
            trellis = Trellis.empty(2 * len(trellis.arcs))
        edge_count, log_likelihood = edge_count + new_edges, log_likelihood + new_likelihood
    edges, flows = edges[:edge_count], flows[:edge_count]
    return best_states, Posteriors(offsets, posteriors[:-1], log_likelihood, edges, flows)


def viterbi(lattice: Lattice, chain: Chain, starts: Array, beam: float = np.inf) -> Array:
    """Returns each token's state on the most probable path through its sentence.

    `starts` holds the sentences' first tokens. Hypotheses `beam` times below the best are dropped.
    """
    return _decode_all(lattice, chain, starts, beam, False, False)[0]


def forward_backward(
    lattice: Lattice, chain: Chain, starts: Array, beam: float = np.inf, with_edges: bool = False
) -> Posteriors:
    """Returns the posterior probability of every candidate, and the text's log-likelihood.

    With `with_edges`, the result also has expected counts of state trigrams, for Baum-Welch.
    """
    return _decode_all(lattice, chain, starts, beam, True, with_edges)[1]
