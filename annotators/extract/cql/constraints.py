"""The constraint after `::`, which compares the labelled parts of a match."""

from collections.abc import Iterator, Mapping

import numpy as np

from ....pipeline import CaslineError
from ....pipeline.arrays.index import Index, hash_spans
from ....pipeline.arrays.kernels import Array, ranges, starts_of
from ....pipeline.data.column import Column
from ...learning.words import without_accents
from .automaton import ACCEPT, CHECK, FAIL, MARK, SPAN, SPLIT, TOKEN, Automaton, TestTable
from .conditions import combine, evaluator
from .lexicon import texts_of
from .sources import ColumnSource, attribute_column, enclosing_layer
from .syntax import HEAD, SAME_AS, Comparison, Condition

MAX_PATHS = 20_000_000
"""The limit on the ways to label the matches of some thousand starts that are open at once."""
START, POSITION, MARKS = 0, 1, 2
"""The columns of a path: the number of its start, where it is, and from there on its marks."""


def evaluate_constraint(
    source: ColumnSource, constraint: Condition, labels: Mapping[str, Array]
) -> Array:
    """Marks the matches that meet a constraint, given each label's token range in each, or -1."""

    def compare(comparison: Comparison) -> Array:
        if comparison.operator != SAME_AS:
            values = _values(source, comparison.feature, labels)
            return evaluator(comparison)(Column.of_text([value or None for value in values]))
        sides = (comparison.feature, comparison.value)
        if any("." not in side for side in sides):
            left, right = (_token(source, side, labels) for side in sides)
            return np.asarray((left == right) & (left >= 0))
        left, right = (_values(source, side, labels) for side in sides)
        for flag, convert in (("c", str.casefold), ("d", without_accents)):
            if flag in comparison.flags:
                left, right = (np.array([*map(convert, side)], object) for side in (left, right))
        return np.asarray((left == right) & (left != ""), np.bool_)

    return combine(constraint, len(next(iter(labels.values()))), compare)


def _token(source: ColumnSource, reference: str, labels: Mapping[str, Array]) -> Array:
    """Returns the token that `a` or `a.head` stands for in each match: a label's first, or -1."""
    label, *steps = reference.split(".")
    tokens = labels[label][:, 0].astype(np.int64)
    for step in steps:
        if step != HEAD:
            raise CaslineError(
                f"'{reference}' is compared with a token. Name a feature on both sides."
            )
        tokens[tokens >= 0] = source.heads(tokens[tokens >= 0])
    return tokens


def _values(source: ColumnSource, reference: str, labels: Mapping[str, Array]) -> Array:
    """Returns the string that `a.lemma` stands for in each match, which is empty if it is unset.

    The values of several tokens are joined by spaces. An annotation's is that at the first token.
    """
    label, _, attribute = reference.partition(".")
    attribute, (first, stop) = attribute or "word", labels[label].T
    lengths = np.minimum(stop - first, 1) if enclosing_layer(source, attribute) else stop - first
    starts = starts_of(lengths)
    texts = np.append(texts_of(attribute_column(source, attribute, ranges(first, lengths))), "")
    values = np.where(lengths > 0, texts[starts[:-1]], "")
    for row in np.flatnonzero(lengths > 1).tolist():
        values[row] = " ".join(filter(None, texts[starts[row] : starts[row + 1]]))
    return values


def complete_paths(
    automaton: Automaton, tests: TestTable, starts: Array, limits: Array
) -> Iterator[Array]:
    """Yields, in batches, every distinct way to match from these positions up to their limits.

    Each row has the columns `START`, `POSITION` and `MARKS`. All paths advance together, one token
    or annotation in each round.
    """
    paths = np.full((len(starts), MARKS + 2 * len(automaton.labels)), -1, np.int32)
    paths[:, START], paths[:, POSITION] = np.arange(len(starts)), starts
    waiting = {automaton.start: [paths]}
    while waiting:
        current, waiting = waiting, {}
        while current:
            state = max(current)  # a state's successors at the same position have lower numbers
            arrivals = current.pop(state)
            paths = _distinct_rows(np.concatenate(arrivals)) if arrivals[1:] else arrivals[0]
            if state == FAIL or not len(paths):
                continue
            if state == ACCEPT:
                yield paths
                continue
            kind, test, successor, other = automaton.states[state].tolist()
            if kind == SPLIT:
                current.setdefault(other, []).append(paths)
            paths = _step(paths, kind, test, tests)
            if kind in (TOKEN, SPAN):
                paths = paths[paths[:, POSITION] <= limits[paths[:, START]]]
            (waiting if kind in (TOKEN, SPAN) else current).setdefault(successor, []).append(paths)
        if sum(len(paths) for arrivals in waiting.values() for paths in arrivals) > MAX_PATHS:
            raise CaslineError(
                "the labels can be placed in too many ways to test '::' on each. "
                "Limit the gaps, as in []{0,10}."
            )


def _step(paths: Array, kind: int, argument: int, tests: TestTable) -> Array:
    """Returns the paths that pass a state, as they are after it."""
    positions = paths[:, POSITION]
    if kind in (TOKEN, CHECK):
        paths = paths[tests.holds[argument, positions]]
        paths[:, POSITION] += kind == TOKEN
    elif kind == MARK:
        paths = paths.copy()
        paths[:, MARKS + argument] = positions
    elif kind == SPAN:
        first = tests.first[argument, positions]
        counts = tests.first[argument, positions + 1] - first
        paths = paths.repeat(counts, axis=0)
        paths[:, POSITION] = tests.ends[ranges(first, counts)]
    return paths


def _distinct_rows(rows: Array) -> Array:
    """Returns the rows of a matrix of 32-bit integers without repeats, in their order."""
    edges = np.arange(len(rows) + 1) * rows.shape[1] * rows.itemsize
    hashes = hash_spans(rows.reshape(-1).view(np.uint8), edges[:-1], edges[1:])
    return rows[Index(expected=len(rows)).add(hashes)[1]]
