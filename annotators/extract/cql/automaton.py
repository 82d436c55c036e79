"""A pattern as an automaton, and the kernels that run it in time linear in the text.

A table is filled from the last position to the first: for each state, the farthest end that can be
reached from there. A state's successors at the same position have lower numbers, so one sweep does.

A stretch is a range of positions that no match may leave, such as a sentence or a `within` span.
"""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from ....pipeline import CaslineError
from ....pipeline.arrays.kernels import Array, bare_kernel, kernel
from .syntax import (
    Alternation,
    Comparison,
    Concatenation,
    Labelled,
    Lookaround,
    Pattern,
    RegionPattern,
    Repeat,
    SpanPattern,
    TokenPattern,
)

FAIL, ACCEPT, TOKEN, SPAN, CHECK, SPLIT, MARK = range(7)
MAX_STATES = 20_000
_U = np.uint64  # an unsigned index spares Numba the check for a negative one


class TestTable(NamedTuple):
    """The result of each of an automaton's tests at each position in a document."""

    holds: Array
    """Whether the test holds, indexed by test and position."""
    first: Array
    """For each span test and position, the index in `ends` of the first span that starts there."""
    ends: Array
    """The end positions of the spans, longest first for each start."""


class Automaton:
    """A pattern compiled to a nondeterministic automaton.

    Each row of `states` is (kind, argument, successor, second successor). With `is_backward` it
    reads from right to left, and with `ends_early` it prefers the shortest match.
    """

    def __init__(
        self, pattern: Pattern, is_backward: bool = False, ends_early: bool = False
    ) -> None:
        self._is_backward, self.ends_early = is_backward, ends_early
        self._states: list[list[int]] = [[FAIL, 0, 0, 0], [ACCEPT, 0, 0, 0]]
        self._numbers: dict[Any, int] = {}
        self.tests: list[TokenPattern | SpanPattern | Lookaround] = []
        self.spans: list[SpanPattern | RegionPattern] = []
        self.labels: list[str] = []
        self.label_spans: dict[str, list[SpanPattern]] = {}
        """For each label, the annotations that it may stand for."""
        # Otherwise the earliest end could be that of an empty match.
        start = self._build(pattern, ACCEPT, FAIL if ends_early else ACCEPT)
        self.states, self.start = _sort_states(self._states, start)
        self.shortest = max(_fewest_steps(self.states, self.start), 1)
        """The fewest tokens in a match that is not empty."""

    def _add(self, kind: int, argument: int, first: int, second: int = 0) -> int:
        """Appends a state with up to two successors, and returns its number."""
        if len(self._states) > MAX_STATES:
            raise CaslineError(f"the pattern has over {MAX_STATES:,} states. Lower its counts.")
        self._states.append([kind, argument, first, second])
        return len(self._states) - 1

    def _number(self, table: list[Any], item: Any) -> int:
        """Returns the index of an item in `table`, appending it if it is new."""
        key = id(table), id(item) if isinstance(item, Lookaround | RegionPattern) else item
        if key not in self._numbers:
            self._numbers[key] = len(table)
            table.append(item)
        return self._numbers[key]

    def _build(self, pattern: Pattern, done: int, empty: int) -> int:
        """Adds the states for a pattern, and returns the first.

        They lead to `done` if they consumed a token, and else to `empty`, so no loop can spin in
        place.
        """
        if isinstance(pattern, TokenPattern):
            state = self._add(TOKEN, self._number(self.tests, pattern), done)
            test = pattern.condition
            if isinstance(test, Comparison) and test.feature == "word":  # `zum` is two tokens
                return self._add(
                    SPLIT, 0, state, self._build(SpanPattern("multiword", test), done, empty)
                )
            return state
        if isinstance(pattern, SpanPattern) and not pattern.edge:
            return self._add(SPAN, self._number(self.spans, pattern), done)
        if isinstance(pattern, RegionPattern):
            # Its own automaton matches the inside. A label says where, for the labels in there.
            number = self._number(self.spans, pattern)
            slot = 2 * self._number(self.labels, region_label(number))
            return self._add(MARK, slot, self._add(SPAN, number, self._add(MARK, slot + 1, done)))
        if isinstance(pattern, SpanPattern | Lookaround):
            return self._add(CHECK, self._number(self.tests, pattern), empty)
        if isinstance(pattern, Alternation):
            *others, state = [self._build(item, done, empty) for item in pattern.items]
            for other in reversed(others):
                state = self._add(SPLIT, 0, other, state)
            return state
        if isinstance(pattern, Labelled):
            return self._build_labelled(pattern, done, empty)
        if isinstance(pattern, Concatenation):
            items = list(pattern.items)
        else:
            done, empty = self._build_optional(pattern, done, empty)
            items = [pattern.pattern] * pattern.least
        for number, item in enumerate(items if self._is_backward else reversed(items), 1):
            entry = self._build(item, done, empty)
            is_alike = done == empty or number == len(items)
            done, empty = entry if is_alike else self._build(item, done, done), entry
        return empty

    def _build_optional(self, repeat: Repeat, done: int, empty: int) -> tuple[int, int]:
        """Adds the states for a repeat's optional iterations, each of which must consume a token.

        Returns two entry states: for when a token has already been consumed, and for when none has.
        """
        body = FAIL
        if repeat.most is None:
            loop = self._add(SPLIT, 0, FAIL, done)
            body = self._states[loop][2] = self._build(repeat.pattern, loop, FAIL)
        else:
            for _ in range(repeat.most - repeat.least):
                body = self._build(repeat.pattern, self._add(SPLIT, 0, body, done), FAIL)
        after_some = self._add(SPLIT, 0, body, done)
        return after_some, after_some if done == empty else self._add(SPLIT, 0, body, empty)

    def _build_labelled(self, pattern: Labelled, done: int, empty: int) -> int:
        """Adds the states for a labelled group, which mark its begin and end; returns the first."""
        slot, inner = 2 * self._number(self.labels, pattern.label), pattern.pattern
        inner = inner.pattern if isinstance(inner, Repeat) and inner.most == 1 else inner
        options = inner.items if isinstance(inner, Alternation) else (inner,)
        spans = [
            option for option in options if isinstance(option, SpanPattern) and not option.edge
        ]
        self.label_spans[pattern.label] = [*self.label_spans.get(pattern.label, []), *spans]
        closing = self._add(MARK, slot + 1, done)
        unused = closing if done == empty else self._add(MARK, slot + 1, empty)
        return self._add(MARK, slot, self._build(pattern.pattern, closing, unused))


def region_label(number: int) -> str:
    """Returns the internal label of the region at this index of an automaton's `spans`."""
    return f"<{number}>"


def _fewest_steps(states: Array, start: int) -> int:
    """Returns the fewest tokens or spans that a path from `start` to ACCEPT consumes."""
    queue, seen = deque([(start, 0)]), {FAIL}
    while queue:
        state, steps = queue.popleft()
        if state == ACCEPT:
            return steps
        if state not in seen:
            seen.add(state)
            kind, _, first, second = states[state].tolist()
            if kind in (TOKEN, SPAN):
                queue.append((first, steps + 1))
            else:
                queue.extendleft([(first, steps), (second, steps)])
    return 0


def _sort_states(states: list[list[int]], start: int) -> tuple[Array, int]:
    """Drops unreachable states and renumbers the rest; returns them and the new start.

    Each state comes after those that it reaches without consuming a token.
    """
    numbers, roots = {FAIL: 0, ACCEPT: 1}, [start]
    while roots:
        path = [roots.pop()]
        while path:
            kind, _, first, second = states[path[-1]]
            unnumbered = [
                successor
                for successor in (first, second)
                if kind >= CHECK and successor not in numbers
            ]
            if unnumbered:
                path += unnumbered
            elif (state := path.pop()) not in numbers:
                numbers[state] = len(numbers)
                roots.append(first)
    rows = [
        [*states[old][:2], *(numbers[successor] for successor in states[old][2:])]
        for old in numbers
    ]
    return np.array(rows, np.int32), numbers[start]


@bare_kernel
def _fill_table(
    states: Array, tests: TestTable, low: int, high: int, table: Array, early: bool
) -> None:
    """Fills `table` with the farthest match end from each position and state, or -1.

    Its rows are the positions `low` to `high`. If `early`, ends are mirrored, so that the greatest
    is the nearest.
    """
    holds, first, ends = tests
    for position in range(high, low - 1, -1):
        row = _U(position - low)
        table[row, FAIL], table[row, ACCEPT] = -1, low + high - position if early else position
        for state in range(2, len(states)):
            kind, test, after = states[state, 0], _U(states[state, 1]), _U(states[state, 2])
            if kind == TOKEN:
                is_taken = position < high and holds[test, _U(position)]
                end = table[row + _U(1), after] if is_taken else -1
            elif kind == SPLIT:
                end = max(table[row, after], table[row, _U(states[state, 3])])
            elif kind == SPAN:
                end = -1
                for index in range(first[test, position], first[test, position + 1]):
                    end = max(end, table[ends[index] - low, after]) if ends[index] <= high else end
            else:
                end = table[row, after] if kind == MARK or holds[test, _U(position)] else -1
            table[row, _U(state)] = end


@kernel
def runs_within(stretches: Array, is_takeable: Array, shortest: int) -> Array:
    """Splits the stretches at each token that no test accepts, and returns the long enough runs."""
    runs, count = np.empty((len(is_takeable) // 2 + len(stretches) + 1, 2), np.int64), 0
    for low, high in stretches:
        length = 0
        for position in range(low, high):
            # Always written, and kept by moving on: a branch here would be mispredicted.
            runs[_U(count), 0], runs[_U(count), 1] = position - length, position
            count += (length >= shortest) & (not is_takeable[_U(position)])
            length = (length + 1) * is_takeable[_U(position)]
        runs[count, 0], runs[count, 1] = high - length, high
        count += length >= shortest
    return runs[:count]


@kernel
def match_ends(
    states: Array, start: int, tests: TestTable, stretches: Array, longest: int, early: bool
) -> Array:
    """Returns for each position the end of its longest match (shortest if `early`), or -1."""
    ends = np.full(tests.holds.shape[1], -1, np.int32)
    table = np.empty((longest + 1, len(states)), np.int32)
    for low, high in stretches:
        _fill_table(states, tests, low, high, table, early)
        for position in range(low, high + 1):
            end = table[position - low, start]
            ends[position] = low + high - end if early and end >= 0 else end
    return ends


@kernel
def matches_whole(
    states: Array, start: int, tests: TestTable, stretches: Array, longest: int
) -> Array:
    """Marks the stretches that the pattern matches from their first position to their last."""
    is_matched = np.zeros(len(stretches), np.bool_)
    table = np.empty((longest + 1, len(states)), np.int32)
    for number, (low, high) in enumerate(stretches):
        _fill_table(states, tests, low, high, table, False)
        is_matched[number] = table[0, start] == high
    return is_matched


@kernel
def trace_labels(states: Array, start: int, tests: TestTable, matches: Array, labels: int) -> Array:
    """Returns the begin and end position of each label in each match, or -1.

    Of several paths through a match, the first and greediest is taken.
    """
    marks = np.full((len(matches), 2 * labels), -1, np.int32)
    longest = max(matches[:, 1] - matches[:, 0])
    table = np.empty((longest + 1, len(states)), np.int32)
    for number, (low, high) in enumerate(matches):
        _fill_table(states, tests, low, high, table, False)
        position, state = low, start
        while state != ACCEPT:
            kind, test, state, other = states[state]
            if kind == TOKEN:
                position += 1
            elif kind == MARK:
                marks[number, test] = position
            elif kind == SPLIT and table[position - low, state] != high:
                state = other
            elif kind == SPAN:
                index = tests.first[test, position]
                while tests.ends[index] > high or table[tests.ends[index] - low, state] != high:
                    index += 1
                position = tests.ends[index]
    return marks


@kernel
def leftmost(ends: Array) -> Array:
    """Returns the starts of non-empty matches, chosen from the left and without overlap."""
    starts, count, position = np.empty(len(ends), np.int64), 0, 0
    while position < len(ends):
        if ends[position] > position:
            starts[count], count = position, count + 1
        position = max(ends[position], position + 1)
    return starts[:count]
