"""Finds a query's matches in a segment, starting from the query's rarest condition."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.kernels import Array, ranges
from ..extract.cql.conditions import evaluate_tokens, evaluator, matching_spans
from ..extract.cql.constraints import evaluate_constraint
from ..extract.cql.matching import Matcher, Matches, find_in, within_ranges
from ..extract.cql.sources import enclosing_layer, head_attribute, token_role
from ..extract.cql.syntax import (
    ANYTHING,
    WHOLE_MATCH,
    Alternation,
    Comparison,
    Concatenation,
    Condition,
    Labelled,
    Pattern,
    RegionPattern,
    Repeat,
    SpanPattern,
    TokenPattern,
)
from ..extract.scopes import WHOLE_TEXT
from .postings import BLOCK_TOKENS
from .segment import Segment

_SENTENCE_TOKENS = 20
"""About how many candidates a condition on the head has for each head."""


class _Anchor(NamedTuple):
    """Some tokens, of which every match of a pattern must have one."""

    frequency: int
    """An estimate of their number, which is 0 only if there are none."""
    tokens: Callable[[], Array]
    """Looks them up, in order. It may give other tokens too."""


def _rarest(anchors: Iterable[_Anchor | None]) -> _Anchor | None:
    """Returns the best anchor of something that needs all its parts, or None if it has none."""
    return min(filter(None, anchors), key=lambda anchor: anchor.frequency, default=None)


def _union(anchors: Iterable[_Anchor | None]) -> _Anchor | None:
    """Returns the anchor of alternatives, or None if one of them has none."""
    options = list(anchors)
    known = list(filter(None, options))
    if len(known) < len(options):
        return None
    return _Anchor(
        sum(anchor.frequency for anchor in known),
        lambda: np.unique(np.concatenate([anchor.tokens() for anchor in known])),
    )


def _condition_anchor(segment: Segment, condition: Condition) -> _Anchor | None:
    """Returns the tokens that may meet a condition, or None if only a scan can find them."""
    if not isinstance(condition, Comparison):
        anchors = (_condition_anchor(segment, operand) for operand in condition.operands)
        if condition.operator == "!":
            return None
        return _rarest(anchors) if condition.operator == "&" else _union(anchors)
    name = condition.feature
    if of_head := head_attribute(name):
        head_condition = replace(condition, feature=of_head)
        heads = _condition_anchor(segment, head_condition)
        return heads and _Anchor(
            heads.frequency * _SENTENCE_TOKENS,
            lambda: _sentence_tokens(
                segment, _tokens_meeting(segment, head_condition, heads.tokens())
            ),
        )
    name = name if segment.has_feature(name) or name[0].isupper() else token_role(name)
    if name not in segment.postings or enclosing_layer(segment, condition.feature):
        return None
    postings = segment.postings[name]
    entries = postings.entries_of(evaluator(condition).accepted_codes(segment.vocabulary[name]))
    count = int(postings.frequencies[entries].sum())
    return _Anchor(count, lambda: postings.tokens_near(entries, segment.size))


def _tokens_meeting(segment: Segment, condition: Condition, tokens: Array) -> Array:
    """Returns those of the tokens that meet a condition."""
    return np.asarray(tokens[evaluate_tokens(segment, condition, tokens)])


def _sentence_tokens(segment: Segment, tokens: Array) -> Array:
    """Returns all tokens of the sentences that these tokens are in."""
    first, stop = segment.sentences_at(tokens)
    is_new = np.diff(first, prepend=-1) > 0
    return ranges(first[is_new], (stop - first)[is_new])


def _multiword_pattern(segment: Segment, pattern: TokenPattern) -> SpanPattern | None:
    """Returns the pattern by which a word such as `"zum"` also matches a multiword token."""
    test = pattern.condition
    is_word = isinstance(test, Comparison) and test.feature == "word"
    if isinstance(test, Comparison) and is_word and (layer := segment.layers.get("multiword")):
        has_any = len(evaluator(test).accepted_codes(layer.features["word"].lexicon))
        return SpanPattern("multiword", test) if has_any else None
    return None


def _pattern_anchor(segment: Segment, pattern: Pattern) -> _Anchor | None:
    """Returns the rarest tokens of which a match must have one, or None if there are no such."""
    if isinstance(pattern, TokenPattern):
        near = _condition_anchor(segment, pattern.condition)
        exact = near and near._replace(
            tokens=lambda: _tokens_meeting(segment, pattern.condition, near.tokens())
        )
        multiword = _multiword_pattern(segment, pattern)
        return _union([exact, _pattern_anchor(segment, multiword)]) if multiword else exact
    if isinstance(pattern, SpanPattern) and not pattern.edge:
        first = matching_spans(segment, pattern).first
        return _Anchor(len(first), lambda: first)
    if isinstance(pattern, Concatenation | Alternation):
        anchors = (_pattern_anchor(segment, item) for item in pattern.items)
        return _rarest(anchors) if isinstance(pattern, Concatenation) else _union(anchors)
    if isinstance(pattern, Labelled | RegionPattern) or (
        isinstance(pattern, Repeat) and pattern.least
    ):
        return _pattern_anchor(segment, pattern.pattern)
    return None


def _is_worth_looking_up(segment: Segment, anchor: _Anchor) -> bool:
    """Returns whether reading an anchor's blocks is quicker than scanning the segment."""
    return anchor.frequency * BLOCK_TOKENS * 4 < segment.size


def _unit_starts(segment: Segment, matcher: Matcher) -> Array:
    """Returns the starts of the smallest parts of a segment that no match can cross."""
    if matcher.crosses_sentences:
        return segment.document_starts
    starts = segment.sentence_starts
    for spans in map(segment.spans, matcher.span_layers):
        reach = np.append(0, np.maximum.accumulate(spans.stop))
        starts = starts[reach[spans.first.searchsorted(starts)] <= starts]
    return starts


def _automaton_matches(segment: Segment, matcher: Matcher) -> Matches:
    """Runs the automaton on the sentences that have the rarest condition, or else on all."""
    query, chosen = matcher.query, None
    required = [query.pattern, *(part.pattern for part in query.containing if not part.is_negative)]
    anchor = _rarest(_pattern_anchor(segment, pattern) for pattern in required)
    if anchor and not anchor.frequency:
        return _no_matches(matcher)
    if anchor and _is_worth_looking_up(segment, anchor):
        starts = _unit_starts(segment, matcher)
        units = np.unique(starts.searchsorted(anchor.tokens(), "right"))
        chosen = np.stack([starts[units - 1], starts[units]], axis=1)
        if not len(chosen):
            return _no_matches(matcher)
    return find_in(segment, [matcher], overlap=True, chosen=chosen)[0]


def _no_matches(matcher: Matcher) -> Matches:
    nothing = np.zeros((0, 2), np.int64)
    return Matches(nothing, dict.fromkeys(matcher.labels, nothing))


def _as_sequence(pattern: Pattern, tokens: list[TokenPattern], labels: dict[str, range]) -> bool:
    """Returns whether a pattern is a fixed series of tokens, and adds those and their labels."""
    if isinstance(pattern, TokenPattern):
        tokens.append(pattern)
        return True
    if isinstance(pattern, Labelled):
        first = len(tokens)
        is_fixed = _as_sequence(pattern.pattern, tokens, labels)
        labels[pattern.label] = range(first, len(tokens))
        return is_fixed
    if isinstance(pattern, Repeat) and pattern.least == pattern.most != 0:
        return all(_as_sequence(pattern.pattern, tokens, labels) for _ in range(pattern.least))
    return isinstance(pattern, Concatenation) and all(
        _as_sequence(item, tokens, labels) for item in pattern.items
    )


def _sequence_starts(segment: Segment, conditions: list[Condition]) -> Array:
    """Returns the tokens from which consecutive tokens meet the conditions, rarest first."""
    anchors = [_condition_anchor(segment, condition) for condition in conditions]
    counts = [anchor.frequency if anchor else segment.size for anchor in anchors]
    tested = [offset for offset, condition in enumerate(conditions) if condition != ANYTHING]
    rarest, *others = sorted(tested, key=counts.__getitem__) or [0]
    anchor = anchors[rarest]
    if not counts[rarest]:
        return np.zeros(0, np.int64)
    if anchor and _is_worth_looking_up(segment, anchor):
        tokens = _tokens_meeting(segment, conditions[rarest], anchor.tokens())
    else:
        tokens = np.flatnonzero(evaluate_tokens(segment, conditions[rarest]))
    low, high = tokens.searchsorted([rarest, segment.size - len(conditions) + rarest + 1])
    starts = tokens[low:high] - rarest
    for offset in others:
        starts = starts[evaluate_tokens(segment, conditions[offset], starts + offset)]
    return starts


def _sequence_matches(
    segment: Segment, matcher: Matcher, tokens: list[TokenPattern], offsets: dict[str, range]
) -> Matches:
    """Returns the matches of a fixed series of tokens, which needs no automaton."""
    query, length = matcher.query, len(tokens)
    first = _sequence_starts(segment, [token.condition for token in tokens])
    if not len(first):
        return _no_matches(matcher)
    if length > 1:
        starts = segment.document_starts if matcher.crosses_sentences else segment.sentence_starts
        first = first[first + length <= starts[starts.searchsorted(first, "right")]]
    if query.within and query.within != SpanPattern(WHOLE_TEXT):
        low, high = within_ranges(segment, query.within)
        first = first[first + length <= np.append(0, high)[low.searchsorted(first, "right")]]
    whole = np.stack([first, first + length], axis=1)
    labels = {
        label: np.stack([first + part.start, first + part.stop], axis=1)
        for label, part in offsets.items()
    }
    if query.constraint:
        holds = evaluate_constraint(segment, query.constraint, {WHOLE_MATCH: whole} | labels)
        whole, labels = whole[holds], {label: rows[holds] for label, rows in labels.items()}
    return Matches(whole, labels)


def find_matches(segment: Segment, matcher: Matcher) -> Matches:
    """Returns what `find_in` does for one matcher with overlap, but reads less of the segment."""
    tokens, labels = list[TokenPattern](), dict[str, range]()
    if not segment.size:
        return _no_matches(matcher)
    if (
        _as_sequence(matcher.query.pattern, tokens, labels)
        and not matcher.query.containing
        and not any(_multiword_pattern(segment, token) for token in tokens)
    ):
        return _sequence_matches(segment, matcher, tokens, labels)
    return _automaton_matches(segment, matcher)
