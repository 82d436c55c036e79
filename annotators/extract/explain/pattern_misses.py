"""The nearest misses of a pattern rule, with the token and the condition that stopped each."""

from collections.abc import Iterator

import numpy as np

from ....pipeline.arrays.kernels import Array
from ..cql.sources import column_of
from ..cql.syntax import (
    Alternation,
    Concatenation,
    Condition,
    Pattern,
    Query,
    RegionPattern,
    SpanPattern,
    TokenPattern,
    conjuncts,
    features_in,
)
from ..patterns import PatternRule
from ..rule_based import RuleHits
from .excerpts import COMPLETE, NearMiss, excerpt
from .walking import ANY_TOKEN, DocumentTests, Failure, Walk
from .wording import condition_text, pattern_text

_REACH = 200
"""The most tokens that one attempt follows, so that time is linear in a text without sentences."""
_BACKWARD_WEIGHT = 0.001
"""Ranks the misses that match only a rule's end below those that match its start."""


class PatternExplainer:
    """Explains what one pattern rule did in one document."""

    def __init__(self, rule: PatternRule, hits: RuleHits) -> None:
        self._rule, self._hits, self._query = rule, hits, rule.matcher.query
        self._tests, self._tokens = DocumentTests(hits.document), hits.document.tokens
        self._is_hit = self._covered_tokens(hits.spans)

    def _covered_tokens(self, spans: Array) -> Array:
        """Marks the tokens within any of these spans."""
        tokens, is_covered = self._tokens, np.zeros(len(self._tokens), np.bool_)
        for begin, end in spans.tolist():
            is_covered[tokens.end.searchsorted(begin, "right") : tokens.begin.searchsorted(end)] = 1
        return is_covered

    def condition_counts(self) -> dict[str, int]:
        """Returns how many tokens or annotations meet each of the rule's conditions by itself."""
        steps = [*_conditions(self._query.pattern), *filter(None, [self._query.within])]
        return {
            pattern_text(step): int(self._tests.holds(_layer_of(step), step.condition).sum())
            for step in steps
        }

    def near_misses(self) -> list[NearMiss]:
        """Returns the misses from the rule's start; if it never starts, those from its end."""
        return list(self._misses(is_backward=False)) or list(self._misses(is_backward=True))

    def _misses(self, is_backward: bool) -> Iterator[NearMiss]:
        """Yields the misses in one direction, except those that are a weaker part of another."""
        pattern, size = self._query.pattern, len(self._tokens)
        crosses = self._rule.matcher.crosses_sentences
        for sentence in [range(size)] if crosses else self._tests.sentences(pattern):
            last_tokens, last_progress = range(0), 0.0
            for token in reversed(sentence) if is_backward else sentence:
                if self._is_hit[token]:
                    continue
                low, high = max(sentence.start, token - _REACH), min(sentence.stop, token + _REACH)
                attempt = self._attempt(token + is_backward, range(low, high), is_backward)
                if attempt and (token not in last_tokens or attempt[1].progress > last_progress):
                    last_tokens, last_progress = attempt[0], attempt[1].progress
                    yield attempt[1]

    def _attempt(
        self, start: int, limits: range, is_backward: bool
    ) -> tuple[range, NearMiss] | None:
        """Follows the pattern from a position. Returns the tokens that it got over, and the miss.

        Returns None if nothing matched at all, or if the attempt runs into a hit.
        """
        walk = Walk(self._tests, limits, is_backward)
        if ends := walk.follow(self._query.pattern, {start: ()}).keys() - {start}:
            rows = range(min(start, *ends), max(start, *ends))
            if self._is_hit[rows.start : rows.stop].any():
                return None
            return rows, self._miss(rows, COMPLETE, f"matches, but {self._why_no_hit(rows)}")
        ranks = [
            (self._progress(failure, limits, is_backward), abs(failure.position - start))
            for failure in walk.failures
        ]
        if not ranks or not (best := max(ranks))[0]:
            return None
        failures = [failure for failure, rank in zip(walk.failures, ranks) if rank == best]
        stop = failures[0].position
        rows = range(min(start, stop), max(start, stop)) or range(stop, stop + 1)
        rows = range(start - 1, start) if is_backward and start == stop else rows
        progress = best[0] * (_BACKWARD_WEIGHT if is_backward else 1)
        return rows, self._miss(rows, progress, self._why_stopped(failures, limits, is_backward))

    def _miss(self, rows: range, progress: float, reason: str) -> NearMiss:
        """Returns the miss that got over these tokens."""
        begin, end = int(self._tokens.begin[rows[0]]), int(self._tokens.end[rows[-1]])
        return NearMiss(progress, begin, excerpt(self._hits.document.text, begin, end), reason)

    def _unmet(
        self, failure: Failure, limits: range, is_backward: bool
    ) -> tuple[int, list[Condition]] | None:
        """Returns the token or annotation that a failed step tested, and its unmet conditions.

        Returns None if there was nothing to look at.
        """
        step, position = failure.step, failure.position
        if isinstance(step, TokenPattern):
            indexes = [token for token in [position - is_backward] if token in limits]
        elif isinstance(step, SpanPattern) and not step.edge and position - is_backward in limits:
            indexes = self._tests.annotations_at(step.layer, position, is_backward)
        else:
            return None
        name, conditions = _layer_of(step), conjuncts(step.condition)
        unmet = [
            (index, [part for part in conditions if not self._tests.holds(name, part)[index]])
            for index in indexes
        ]
        return min(unmet, key=lambda pair: len(pair[1]), default=None)

    def _progress(self, failure: Failure, limits: range, is_backward: bool) -> float:
        """Returns the number of steps that matched, plus the share of the failed one that did."""
        step, unmet = failure.step, self._unmet(failure, limits, is_backward)
        if not unmet or not unmet[1] or not isinstance(step, TokenPattern | SpanPattern):
            return len(failure.matched)
        # That an annotation of the right layer is there counts as one more condition.
        parts = len(conjuncts(step.condition)) + isinstance(step, SpanPattern)
        return len(failure.matched) + 1 - len(unmet[1]) / parts

    def _why_stopped(self, failures: list[Failure], limits: range, is_backward: bool) -> str:
        """Words the failures at one position: what matched, what stands there, what is needed."""
        token, matched = failures[0].position - is_backward, failures[0].matched
        needs = [
            self._need(failure, limits, is_backward)
            for failure in failures
            if failure.step != ANY_TOKEN
        ]
        place = f"the sentence's {'start' if is_backward else 'end'}"
        if token in limits:
            place = repr(self._hits.document.words[token])
        steps = " ".join(map(pattern_text, reversed(matched) if is_backward else matched))
        opening = f"matched {steps}{' from the right' * is_backward}, then " if matched else ""
        needed = " or ".join(dict.fromkeys(needs)) or "one more token"
        return f"{opening}stopped at {place}: needs {needed}"

    def _need(self, failure: Failure, limits: range, is_backward: bool) -> str:
        """Returns a failed step as CQL, with the values that stand there instead."""
        step, unmet = failure.step, self._unmet(failure, limits, is_backward)
        if not unmet or not isinstance(step, TokenPattern | SpanPattern):
            return pattern_text(step)
        (index, conditions), name = unmet, _layer_of(step)
        layer = self._tokens if name == "token" else self._tests.layer(name)[0]
        features = dict.fromkeys(name for part in conditions for name in features_in(part))
        remarks = []
        if conditions and len(conjuncts(step.condition)) > len(conditions):
            remarks.append(f"{' & '.join(map(condition_text, conditions))} fails")
        for feature in features:
            is_token_feature = "." not in feature and feature not in layer.document.tables
            if feature != "word" and (name != "token" or is_token_feature):
                value = column_of(layer, feature, name).take(np.array([index])).texts()[0]
                remarks.append(f"has no {feature}" if value is None else f'has {feature}="{value}"')
        return pattern_text(step) + (f" ({'; '.join(remarks)})" if remarks else "")

    def _why_no_hit(self, rows: range) -> str:
        """Returns why a complete match on these tokens added nothing."""
        query, tokens = self._query, self._tokens
        if within := query.within:
            spans = self._tests.layer(within.layer)[1]
            holds = self._tests.holds(within.layer, within.condition).tolist()
            if not any(
                ok and rows[0] in span and rows[-1] in span for span, ok in zip(spans, holds)
            ):
                return f"not within {pattern_text(within)}"
        begin, end = tokens.begin[rows[0]], tokens.end[rows[-1]]
        for rival, taken in self._hits.rivals.items():
            if ((taken[:, 0] < end) & (begin < taken[:, 1])).any():
                return f"rule '{rival.name}' of the same phase took these tokens"
        if query != Query(query.pattern, query.within, query.strategy):
            return "fails its 'containing' or '::' clause"
        return self._rule.why_nothing_was_added()


def _layer_of(step: TokenPattern | SpanPattern) -> str:
    """Returns the layer whose annotations a step tests."""
    return step.layer if isinstance(step, SpanPattern) else "token"


def _conditions(pattern: Pattern) -> Iterator[TokenPattern | SpanPattern]:
    """Yields the tests of tokens and annotations in a pattern, as they are written."""
    if isinstance(pattern, TokenPattern | SpanPattern):
        yield from [pattern] if pattern != ANY_TOKEN else []
    elif isinstance(pattern, Concatenation | Alternation):
        for item in pattern.items:
            yield from _conditions(item)
    else:
        yield from [pattern.span] if isinstance(pattern, RegionPattern) else []
        yield from _conditions(pattern.pattern)
