"""The positions that automata run over, and the results of their tests at each."""

from collections.abc import Mapping

import numpy as np

from ....pipeline import CaslineError
from ....pipeline.arrays.kernels import Array, ranges, run_of_each_item, starts_of
from .automaton import Automaton, TestTable, match_ends, matches_whole
from .conditions import evaluate_tokens, matching_spans
from .sources import ALL, ColumnSource, Tokens
from .syntax import Lookaround, RegionPattern, SpanPattern, TokenPattern

MAX_CELLS = 1 << 27
"""The limit on a sentence's tokens times a pattern's states."""
InnerAutomata = Mapping[int, Automaton]
"""The automaton of each lookaround and region of a pattern, by the `id` of that part."""


class TokenPositions:
    """Numbers the tokens of some sentences, with an unmatchable position after each sentence.

    A token has three numbers: that in the source, its index among the chosen, and its position.
    """

    def __init__(self, source: ColumnSource, first: Array, stop: Array) -> None:
        """`first` and `stop` are the token ranges of the sentences, or of whole documents."""
        self.source, starts = source, starts_of(stop - first)
        self.tokens = ranges(first, stop - first)
        self._selection: Tokens = ALL if len(self.tokens) == source.size else self.tokens
        self.position_of = np.arange(len(self.tokens)) + run_of_each_item(starts)
        self.size = len(self.tokens) + len(first)
        edges = starts + np.arange(len(starts))
        self.stretches = np.stack([edges[:-1], edges[1:] - 1], axis=1)
        self.index_at = np.arange(self.size) - run_of_each_item(edges)
        """For each position, the number of chosen tokens before it."""
        self._known: dict[TokenPattern, Array] = {}

    def token_ranges(self, indexes: Array) -> Array:
        """Converts ranges of indexes to ranges of the source's tokens. An empty one becomes -1."""
        first, stop = indexes.T
        pairs = [self.tokens.take(first, mode="clip"), self.tokens.take(stop - 1, mode="clip") + 1]
        return np.where((first < stop)[:, None], np.stack(pairs, axis=1), -1)

    def locate(self, first: Array, stop: Array) -> Array:
        """Returns the position ranges of the chosen parts of those token ranges that have any."""
        low, high = self.tokens.searchsorted(first), self.tokens.searchsorted(stop)
        low, high = low[low < high], high[low < high]
        return np.stack([self.position_of[low], self.position_of[high - 1] + 1], axis=1)

    def _holds(self, test: TokenPattern | SpanPattern | Lookaround, inner: InnerAutomata) -> Array:
        """Marks the positions where a token test, an annotation's edge or a lookaround holds."""
        if isinstance(test, TokenPattern) and test in self._known:
            return self._known[test]
        holds = np.zeros(self.size, np.bool_)
        if isinstance(test, TokenPattern):
            holds[self.position_of] = evaluate_tokens(self.source, test.condition, self._selection)
            self._known[test] = holds
        elif isinstance(test, SpanPattern):
            spans, is_end = matching_spans(self.source, test), int(test.edge == "end")
            edge_tokens = spans.stop - 1 if is_end else spans.first
            holds[self.locate(edge_tokens, edge_tokens + 1)[:, is_end]] = True
        else:
            automaton, stretches = inner[id(test)], self.stretches
            stretches = self.size - 1 - stretches[:, ::-1] if test.is_behind else stretches
            ends = ends_of_matches(
                automaton, self.tests(automaton, inner, test.is_behind), stretches
            )
            holds = (ends[::-1] if test.is_behind else ends) >= 0
            holds ^= test.is_negative
        return holds

    def tests(
        self, automaton: Automaton, inner: InnerAutomata, is_backward: bool = False
    ) -> TestTable:
        """Evaluates all of an automaton's tests at every position, mirrored if `is_backward`."""
        holds = np.zeros((len(automaton.tests), self.size), np.bool_)
        for row, test in zip(holds, automaton.tests):
            is_true = self._holds(test, inner)
            # Backwards, a token lies after the place that it lay before.
            row[:] = (
                np.roll(is_true[::-1], -isinstance(test, TokenPattern)) if is_backward else is_true
            )
        first, ends = np.zeros((len(automaton.spans), self.size + 1), np.int32), list[Array]()
        for starts, span in zip(first, automaton.spans):
            positions = self._positions_of(span, inner)
            positions = self.size - 1 - positions[:, ::-1] if is_backward else positions
            counts = np.bincount(positions[:, 0], minlength=self.size)
            starts[:] = sum(map(len, ends)) + starts_of(counts)
            ends.append(positions[np.lexsort((-positions[:, 1], positions[:, 0])), 1])
        return TestTable(holds, first, np.concatenate([np.zeros(0, np.int64), *ends]))

    def _positions_of(self, span: SpanPattern | RegionPattern, inner: InnerAutomata) -> Array:
        """Returns the position ranges of the annotations that match a span or region pattern."""
        if isinstance(span, SpanPattern):
            spans = matching_spans(self.source, span)
            return self.locate(spans.first, spans.stop)
        positions, automaton = self._positions_of(span.span, inner), inner[id(span)]
        tests, longest = self.tests(automaton, inner), _longest_stretch(automaton, positions)
        return np.asarray(
            positions[matches_whole(automaton.states, automaton.start, tests, positions, longest)]
        )


def _longest_stretch(automaton: Automaton, stretches: Array) -> int:
    """Returns the length of the longest stretch. Raises an error if its table is too large."""
    longest = int(np.diff(stretches).max(initial=0))
    if longest * len(automaton.states) > MAX_CELLS:
        raise CaslineError(
            f"{longest:,} tokens in one stretch are too many for a pattern of "
            f"{len(automaton.states):,} states. Shorten it, or match within smaller spans."
        )
    return longest


def ends_of_matches(automaton: Automaton, tests: TestTable, stretches: Array) -> Array:
    """Returns for each position the end of the automaton's match from there, or -1."""
    longest, stretches = _longest_stretch(automaton, stretches), np.ascontiguousarray(stretches)
    return match_ends(
        automaton.states, automaton.start, tests, stretches, longest, automaton.ends_early
    )
