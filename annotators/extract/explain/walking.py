"""Follows a CQL pattern from one token, step by step, and remembers where it fails.

The automata of `cql/` say only whether a pattern matches. This is far slower, and says why not.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ....pipeline import Document, Layer
from ....pipeline.arrays.kernels import Array
from ....pipeline.data.roles import ZONES
from ....pipeline.formats.tokens import token_rows
from ..cql.conditions import evaluate_condition
from ..cql.sources import spans_named
from ..cql.syntax import (
    ANYTHING,
    Alternation,
    Comparison,
    Concatenation,
    Condition,
    Labelled,
    Lookaround,
    Pattern,
    RegionPattern,
    Repeat,
    SpanPattern,
    TokenPattern,
    parts_of,
)

Step = TokenPattern | SpanPattern | RegionPattern | Lookaround
"""A part of a pattern that succeeds or fails as a whole."""
ANY_TOKEN = TokenPattern(ANYTHING)
Paths = dict[int, tuple[Step, ...]]
"""Each position that was reached, with the steps that led there. A position lies before a token."""


class Failure(NamedTuple):
    """A step that did not match at a position, and the steps that had matched before it."""

    step: Step
    position: int
    matched: tuple[Step, ...]


class DocumentTests:
    """Evaluates a pattern's conditions on a document, each only once."""

    def __init__(self, document: Document) -> None:
        self.document, self.tokens = document, document.tokens
        self._layers: dict[str, tuple[Layer, list[range]]] = {}
        self._holds: dict[tuple[str, Condition], Array] = {}
        self._edges: dict[tuple[str, bool], dict[int, list[int]]] = {}

    def layer(self, name: str) -> tuple[Layer, list[range]]:
        """Returns a layer's annotations that have a token, with the tokens of each."""
        if name not in self._layers:
            layer = spans_named(self.document, name)
            rows = list(token_rows(self.tokens, layer))
            has_tokens = np.array(list(map(bool, rows)), np.bool_)
            self._layers[name] = layer.take(has_tokens), list(filter(None, rows))
        return self._layers[name]

    def holds(self, name: str, condition: Condition) -> Array:
        """Marks the tokens, or the annotations of another layer, that meet a condition."""
        if (name, condition) not in self._holds:
            layer = self.tokens if name == "token" else self.layer(name)[0]
            self._holds[name, condition] = evaluate_condition(layer, condition, name)
        return self._holds[name, condition]

    def annotations_at(self, name: str, position: int, is_end: bool) -> list[int]:
        """Returns the indexes of a layer's annotations that start, or end, at a position."""
        if (name, is_end) not in self._edges:
            edges = self._edges[name, is_end] = defaultdict(list)
            for index, rows in enumerate(self.layer(name)[1]):
                edges[rows.stop if is_end else rows.start].append(index)
        return self._edges[name, is_end].get(position, [])

    def sentences(self, pattern: Pattern) -> list[range]:
        """Returns each sentence's tokens. As in matching, none ends inside a term like `vit. D`."""
        starts, words = set(self.document.sentence_starts().tolist()), self.document.words
        spans = (part for part in parts_of(pattern) if isinstance(part, SpanPattern))
        for name in {span.layer for span in spans if not span.edge} - {"sentence", *ZONES}:
            for rows in self.layer(name)[1]:
                starts -= {row for row in rows[1:] if row in starts and words[row - 1] == "."}
        edges = sorted(starts)
        return list(map(range, edges, edges[1:]))


class Walk:
    """One attempt to match a pattern within a range of tokens, from left to right or back."""

    def __init__(self, tests: DocumentTests, limits: range, is_backward: bool = False) -> None:
        self._tests, self._limits, self._is_backward = tests, limits, is_backward
        self.failures: list[Failure] = []

    def follow(self, pattern: Pattern, paths: Paths) -> Paths:
        """Returns the paths that go on from these through a pattern, and records the failures."""
        if not paths:
            return paths
        if isinstance(pattern, Labelled):
            return self.follow(pattern.pattern, paths)
        if isinstance(pattern, Concatenation):
            for item in reversed(pattern.items) if self._is_backward else pattern.items:
                paths = self.follow(item, paths)
            return paths
        if isinstance(pattern, Repeat):
            return self._follow_repeat(pattern, paths)
        reached: Paths = {}
        if isinstance(pattern, Alternation):
            for item in pattern.items:
                _merge(reached, self.follow(item, paths))
            return reached
        for position, matched in paths.items():
            if not (ends := self._ends(pattern, position)):
                self.failures.append(Failure(pattern, position, matched))
            # A gap proves nothing, and neither does one more of a repeated step.
            is_new = pattern != ANY_TOKEN and not any(step is pattern for step in matched)
            _merge(reached, dict.fromkeys(ends, (*matched, pattern) if is_new else matched))
        return reached

    def _follow_repeat(self, repeat: Repeat, paths: Paths) -> Paths:
        """Returns the paths that go on through any allowed number of repetitions."""
        for _ in range(repeat.least):
            paths = self.follow(repeat.pattern, paths)
        reached, count = dict(paths), repeat.least
        while paths and count != repeat.most:
            paths, count = _merge(reached, self.follow(repeat.pattern, paths)), count + 1
        return reached

    def _ends(self, step: Step, position: int) -> list[int]:
        """Returns the positions to which one step leads from this one."""
        tests, limits = self._tests, self._limits
        if isinstance(step, Lookaround):
            is_found = Walk(tests, limits, step.is_behind).follow(step.pattern, {position: ()})
            return [position] if bool(is_found) != step.is_negative else []
        if isinstance(step, RegionPattern):
            inner = Walk(tests, limits, self._is_backward).follow(step.pattern, {position: ()})
            return [end for end in self._ends(step.span, position) if end in inner]
        if isinstance(step, TokenPattern):
            token, condition = position - self._is_backward, step.condition
            is_met = token in limits and tests.holds("token", condition)[token]
            ends = [token + 1 - self._is_backward] if is_met else []
            if isinstance(condition, Comparison) and condition.feature == "word":
                ends += self._ends(SpanPattern("multiword", condition), position)  # as in `zum`
            return ends
        is_end = step.edge == "end" if step.edge else self._is_backward
        if position - is_end not in limits:
            return []
        indexes = tests.annotations_at(step.layer, position, is_end)
        holds, all_rows = tests.holds(step.layer, step.condition), tests.layer(step.layer)[1]
        spans = [all_rows[index] for index in indexes if holds[index]]
        if step.edge:
            return [position] if spans else []
        ends = [rows.start if is_end else rows.stop for rows in spans]
        return [end for end in ends if limits.start <= end <= limits.stop]


def _merge(paths: Paths, others: Paths) -> Paths:
    """Adds to `paths` those of `others` that are new or have more steps, and returns them."""
    better = {
        position: matched
        for position, matched in others.items()
        if position not in paths or len(matched) > len(paths[position])
    }
    paths.update(better)
    return better
