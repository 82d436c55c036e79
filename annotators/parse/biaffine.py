"""The parser's heads, which score arcs and relations from the encoder's vectors.

They follow Dozat and Manning's biaffine parser, with scores for an arc's length, and a diagonal
bilinear term for relations. `training` has the same network in PyTorch.
"""

from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.kernels import Array, bare_kernel, dot, ranges, run_of_each_item, windows
from ...pipeline.data.heads import NO_HEAD, OUTSIDE
from ...pipeline.model import Part
from ..neural.layers import ONE, Linear, log_softmax, pair_features, read_weights, tanh
from .arguments import CoreArguments
from .decoding import decode, score_offsets

MAX_DISTANCE = 15
"""Longer arcs share the scores of this distance."""
DISTANCES = 2 * MAX_DISTANCE + 1
NO_RELATION, UNKNOWN_RELATION = -1, -2
_RULED_OUT = np.float32(-1e4)
"""It is finite, so that a sentence gets a tree even if its given relations allow none."""
_ARCS_AT_ONCE = 8192


def projection_widths(encoder_width: int) -> tuple[int, int, int, int]:
    """Returns a token's size as an arc's dependent and head, then as those of a relation."""
    arc_width, relation_width = encoder_width // 3, max(encoder_width // 4, 1)
    return arc_width, arc_width, relation_width, relation_width


def distance_ids(dependents: Array, heads: Array) -> Array:
    """Returns the number, below DISTANCES, of each arc's signed length. A root's length is 0."""
    return np.asarray((heads - dependents).clip(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE)


def arc_directions(dependents: Array, heads: Array) -> Array:
    """Returns 0 for each arc whose head comes first, 1 for a root, and 2 if the head follows."""
    return np.asarray(np.sign(heads - dependents) + 1)


class Parse(NamedTuple):
    """Each token's head, its relation's number, and on request the probability of the two."""

    heads: Array
    relations: Array
    probabilities: Array | None = None


@bare_kernel
def _score_arcs(queries: Array, keys: Array, starts: Array, scores: Array) -> None:
    """Fills `scores`, in the layout of `score_offsets`, for the segments that begin at `starts`.

    A row of `queries` has a vector to match with the keys, and then a score for each distance.
    """
    filled, width = 0, keys.shape[1]
    for segment in range(len(starts) - 1):
        for token in range(starts[segment], starts[segment + 1]):
            query, by_distance = queries[token][:width], queries[token][width:]
            for head in range(starts[segment], starts[segment + 1]):
                distance = min(max(head - token, -MAX_DISTANCE), MAX_DISTANCE)
                scores[filled] = by_distance[distance + MAX_DISTANCE]
                if head != token:
                    scores[filled] += dot(query, keys[head])
                filled += 1


def _head_probabilities(scores: Array, heads: Array, starts: Array) -> Array:
    """Returns the probability of each token's head, which is 0 outside the token's segment."""
    offsets, segment = score_offsets(starts), run_of_each_item(starts)
    row_starts, lengths = offsets[:-1], np.diff(offsets)
    weights = np.exp(scores - np.repeat(np.maximum.reduceat(scores, row_starts), lengths))
    places = heads - starts[segment]
    head_weights = weights[row_starts + places.clip(0, lengths - 1)]
    is_inside = (places >= 0) & (places < lengths)
    return np.where(is_inside, head_weights / np.add.reduceat(weights, row_starts), 0)


class BiaffineHeads:
    """The heads in a model's part `deprel`."""

    def __init__(self, part: Part, encoder_width: int) -> None:
        self.relations: list[str] = part["relations"]
        count = len(self.relations)
        widths = projection_widths(encoder_width)
        self._arc_width = widths[0]
        self._projection = Linear(part, "projection", encoder_width, sum(widths))
        self._query = Linear(part, "query", widths[0], widths[0] + DISTANCES)
        self._relation = Linear(part, "relation", 3 * widths[-1], count)
        # For each of the `arc_directions`, the relations that an arc may have.
        is_allowed = np.asarray(part["allowed"], np.bool_).reshape(3, count)
        directions = arc_directions(np.array(MAX_DISTANCE), np.arange(DISTANCES))
        by_distance = read_weights(part, "distance.weight", DISTANCES, count)
        self._distance_bias = np.where(is_allowed[directions], by_distance, _RULED_OUT)
        self._core_arguments = CoreArguments(self.relations)

    def parse(
        self,
        vectors: Array,
        given: Parse,
        sentence_starts: Array,
        segment_starts: Array,
        with_probabilities: bool,
    ) -> Parse:
        """Returns the best trees that have the given heads and relations.

        `given` has NO_HEAD and NO_RELATION for what is to be predicted. What it states counts as
        certain in the probabilities.
        """
        projected = tanh(self._projection(vectors))
        dependents, keys, sides = np.hsplit(projected, [self._arc_width, 2 * self._arc_width])
        scores = np.empty(score_offsets(segment_starts)[-1], np.float32)
        queries, keys = self._query(dependents), keys / ONE
        _score_arcs(queries, keys, segment_starts, scores)
        self._condition_on_relations(scores, sides, given, segment_starts)
        heads = decode(scores, given.heads, sentence_starts, segment_starts)

        relation_scores = self._score_relations(sides, np.arange(len(heads)), heads)
        lacks_relation = given.relations == NO_RELATION
        relations = np.where(lacks_relation, relation_scores.argmax(axis=1), given.relations)
        self._core_arguments.relabel_repeated(relations, relation_scores, heads, lacks_relation)
        if not with_probabilities:
            return Parse(heads, relations)
        of_head = _head_probabilities(scores, heads, segment_starts)
        of_relation = np.exp(log_softmax(relation_scores)[np.arange(len(heads)), relations.clip(0)])
        of_head[given.heads != NO_HEAD], of_relation[~lacks_relation] = 1, 1
        return Parse(heads, relations, of_head * of_relation)

    def _score_relations(self, sides: Array, dependents: Array, heads: Array) -> Array:
        """Returns a row of relation scores for each arc, from the tokens' two projections."""
        as_dependent, as_head = map(np.ascontiguousarray, np.hsplit(sides, 2))
        # A head in another sentence may have no vector here, so its dependent stands in for it.
        head_rows = np.where(heads == OUTSIDE, dependents, heads)
        scores = self._relation(pair_features(as_dependent, as_head, dependents, head_rows))
        scores += self._distance_bias[distance_ids(dependents, heads)]
        return scores

    def _condition_on_relations(
        self, scores: Array, sides: Array, given: Parse, starts: Array
    ) -> None:
        """Adds to each arc of a token that has only a relation that relation's log-probability.

        A relation that the model doesn't know says only that the token is no root.
        """
        tokens = np.flatnonzero((given.heads == NO_HEAD) & (given.relations != NO_RELATION))
        if not len(tokens):
            return
        offsets, segment = score_offsets(starts), run_of_each_item(starts)[tokens]
        lengths = np.diff(starts)[segment]
        for rows in windows(len(tokens), max(_ARCS_AT_ONCE // int(lengths.max()), 1)):
            dependents = np.repeat(tokens[rows], lengths[rows])
            heads = ranges(starts[segment[rows]], lengths[rows])
            relations = given.relations[dependents]
            distributions = log_softmax(self._score_relations(sides, dependents, heads))
            if_known = distributions[np.arange(len(heads)), relations.clip(0)]
            if_unknown = np.where(dependents == heads, _RULED_OUT, np.float32(0))
            places = ranges(offsets[tokens[rows]], lengths[rows])
            scores[places] += np.where(relations == UNKNOWN_RELATION, if_unknown, if_known)
