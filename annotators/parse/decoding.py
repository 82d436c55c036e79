"""From arc scores to trees with one root, by the Chu-Liu-Edmonds algorithm.

Arcs may cross. Heads that are given stay: a token without a head and all that hangs below it form
a subtree, and the decoder joins the subtrees. It does so segment by segment, so that time grows
linearly with the length of a sentence.
"""

import numpy as np

from ...pipeline.arrays.kernels import Array, kernel, starts_of
from ...pipeline.data.heads import NO_HEAD

_ROOT_PENALTY = 1e8
"""It outweighs all other scores, so the best tree has as few roots as it can: one."""
_ATTACHED = -1
"""Stands for the top of a subtree that needs no head, such as the one below a given root."""


def score_offsets(segment_starts: Array) -> Array:
    """Returns where each token's row starts in a flat array of arc scores, then the array's size.

    A row has a score for each token of the segment as the head, and the token itself for a root.
    """
    lengths = np.diff(segment_starts)
    return starts_of(np.repeat(lengths, lengths))


def decode(scores: Array, given: Array, sentence_starts: Array, segment_starts: Array) -> Array:
    """Returns each token's head in the best trees that have the `given` heads.

    `scores` is laid out as `score_offsets` says. `given` has a token of the same sentence, NO_HEAD
    or OUTSIDE. Later segments of a sentence hang from its root, unless given heads lead elsewhere.
    """
    heads, offsets = given.copy(), score_offsets(segment_starts)
    _attach_all(scores, offsets, _subtree_tops(given), sentence_starts, segment_starts, heads)
    return heads


def _subtree_tops(given: Array) -> Array:
    """Returns the headless token that each token's given heads lead up to, or else _ATTACHED."""
    ancestors = np.where(given >= 0, given, np.arange(len(given)))
    for _ in range(len(given).bit_length()):  # each round doubles the distance, even in a cycle
        ancestors = ancestors[ancestors]
    return np.where(given[ancestors] == NO_HEAD, ancestors, _ATTACHED)


@kernel
def _attach_all(
    scores: Array,
    offsets: Array,
    tops: Array,
    sentence_starts: Array,
    segment_starts: Array,
    heads: Array,
) -> None:
    """Replaces each NO_HEAD in `heads`."""
    segment = 0
    for sentence in range(len(sentence_starts) - 1):
        root, stop = NO_HEAD, sentence_starts[sentence + 1]
        for token in range(sentence_starts[sentence], stop):
            if heads[token] == token:
                root = token
                break
        while segment_starts[segment] < stop:
            first, end = segment_starts[segment], segment_starts[segment + 1]
            root = _attach_segment(scores[offsets[first] :], tops, first, end, root, heads)
            segment += 1


@kernel
def _attach_segment(
    scores: Array, tops: Array, first: int, end: int, root: int, heads: Array
) -> int:
    """Gives a head to the headless tokens from `first` to `end`, and returns the sentence's root.

    `root` is the root so far, or NO_HEAD. The graph has a node for each subtree whose top is in
    the segment, and a last one for the root with all that is attached to it.
    """
    length, count = end - first, 0
    top_of_node, node_of_top = np.empty(length, np.int64), np.empty(length, np.int64)
    for token in range(first, end):
        if heads[token] == NO_HEAD:
            top_of_node[count], node_of_top[token - first] = token, count
            count += 1
    weights = np.empty((count, count + 1), np.float64)
    arc_heads = np.empty((count, count + 1), np.int64)
    for node in range(count):
        token = top_of_node[node]
        row = scores[(token - first) * length :]
        for parent in range(count):
            weights[node, parent] = -np.inf
        weights[node, count] = row[token - first] - _ROOT_PENALTY
        arc_heads[node, count] = token if root == NO_HEAD else root
        for head in range(first, end):
            top = tops[head]
            if top == token or top >= end or (top < first and root == NO_HEAD):
                continue
            parent = count if top < first else node_of_top[top - first]
            if row[head - first] > weights[node, parent]:
                weights[node, parent], arc_heads[node, parent] = row[head - first], head
    parents = _chu_liu_edmonds(weights)
    for node in range(count):
        token = top_of_node[node]
        heads[token] = arc_heads[node, parents[node]]
        if heads[token] == token:
            root = token
    return root


@kernel
def _chu_liu_edmonds(weights: Array) -> Array:
    """Returns each node's parent in the maximum spanning arborescence, in quadratic time.

    `weights[node, parent]` scores an edge. The last column is the root's, and must be finite.
    A cycle is contracted to a new node, which is numbered after the others.
    """
    root, capacity = len(weights), 2 * len(weights)
    # For each node and each original parent: the best edge's weight, and the original it enters.
    incoming = np.empty((capacity, root + 1), np.float64)
    entered = np.empty((capacity, root + 1), np.int64)
    chosen, cycle_of = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    outermost = np.empty(root + 1, np.int64)
    outermost[root] = capacity
    for original in range(root):
        outermost[original], cycle_of[original] = original, -1
        for parent in range(root + 1):
            incoming[original, parent] = weights[original, parent]
            entered[original, parent] = original

    node, node_count = 0, root
    while node < node_count:
        best = root
        for parent in range(root):
            if outermost[parent] != node and incoming[node, parent] > incoming[node, best]:
                best = parent
        chosen[node], ancestor = best, outermost[best]
        while ancestor < node:  # only these have chosen an edge
            ancestor = outermost[chosen[ancestor]]
        if ancestor == node:
            _contract(node, node_count, incoming, entered, chosen, cycle_of, outermost)
            node_count += 1
        node += 1

    # From the outside in, the edge into a cycle replaces the edge of the member that it enters.
    parents = np.empty(root, np.int64)
    for node in range(node_count - 1, -1, -1):
        if chosen[node] >= 0:
            member = entered[node, chosen[node]]
            parents[member] = chosen[node]
            while member != node:
                chosen[member], member = -1, cycle_of[member]
    return parents


@kernel
def _contract(
    member: int,
    cycle: int,
    incoming: Array,
    entered: Array,
    chosen: Array,
    cycle_of: Array,
    outermost: Array,
) -> None:
    """Makes the new node `cycle` of the cycle of chosen edges that `member` lies on."""
    cycle_of[cycle] = -1
    for parent in range(len(outermost)):
        incoming[cycle, parent] = -np.inf
    while cycle_of[member] != cycle:
        cycle_of[member] = cycle
        for parent in range(len(outermost)):
            gain = incoming[member, parent] - incoming[member, chosen[member]]
            if gain > incoming[cycle, parent]:
                incoming[cycle, parent], entered[cycle, parent] = gain, entered[member, parent]
        member = outermost[chosen[member]]
    for original in range(len(outermost) - 1):
        if cycle_of[outermost[original]] == cycle:
            outermost[original] = cycle
