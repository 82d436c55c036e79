"""Where the HMM is in doubt, a network that sees more words joins in."""

import numpy as np

from ....pipeline.arrays.kernels import Array, bare_kernel, ranges, starts_of
from ...learning.network import Network
from ...learning.words import Sequences
from ..tagger import Candidates

_POWER = 0.45
"""What the product of the two probabilities is raised to, so that it stays calibrated."""
_FLOOR = 1e-4
"""For a candidate that the beam has dropped."""


@bare_kernel
def _mark_doubts(candidates: Candidates, certainty: float, known: int, is_doubtful: Array) -> None:
    """A token is left alone if the HMM has learned a label for it that the network has not."""
    starts, labels, probabilities = candidates
    for token in range(len(is_doubtful)):
        top, newest = 0.0, 0
        for at in range(starts[token], starts[token + 1]):
            top, newest = max(top, probabilities[at]), max(newest, labels[at])
        is_doubtful[token] = top < certainty and newest < known


def reconsider(
    candidates: Candidates, sequences: Sequences, network: Network, certainty: float
) -> None:
    """Changes the probabilities of the tokens whose likeliest label is below `certainty`."""
    is_doubtful = np.empty(len(sequences), np.bool_)
    _mark_doubts(candidates, certainty, len(network.weights.output), is_doubtful)
    rows = np.flatnonzero(is_doubtful)
    if not len(rows):
        return
    widths = np.diff(candidates.starts)[rows]
    places, starts = ranges(candidates.starts[rows], widths), starts_of(widths)
    scores = network.scores(sequences, rows, starts, candidates.labels[places])
    scores += np.log(candidates.probabilities[places] + _FLOOR)
    odds = np.exp(_POWER * (scores - np.repeat(np.maximum.reduceat(scores, starts[:-1]), widths)))
    candidates.probabilities[places] = odds / np.repeat(np.add.reduceat(odds, starts[:-1]), widths)
