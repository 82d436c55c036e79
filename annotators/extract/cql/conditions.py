"""Evaluating CQL conditions on tokens and annotations, once for each distinct value."""

import logging
import operator
import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import regex

from ....pipeline import CaslineError, Layer
from ....pipeline.arrays.kernels import Array
from ....pipeline.data.column import Column
from ...learning.words import normalize_word, without_accents
from ..scopes import WHOLE_TEXT, is_whole_text
from .lexicon import Lexicon
from .quantities import number_or_year
from .sources import (
    ALL,
    ColumnSource,
    DocumentSource,
    Spans,
    Tokens,
    attribute_column,
    column_of,
    enclosing_layer,
    head_attribute,
    token_numbers,
    token_role,
)
from .syntax import HEAD, LAYER_ALIASES, Comparison, Condition, SpanPattern

SECONDS_PER_VALUE = 2
_ORDERS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
}
_LITERAL = re.compile(r"((?:[^\\.^$*+?{}\[\]()|]|\\\W)*)\|")
"""An alternative of a regular expression that matches only itself, with the bar after it."""
_FEW_CODES = 3
"""Comparing a column with this many codes is quicker than looking its rows up in a table."""


def combine(condition: Condition, size: int, compare: Callable[[Comparison], Array]) -> Array:
    """Evaluates a condition on `size` rows, given a function that evaluates its comparisons."""
    if isinstance(condition, Comparison):
        return compare(condition)
    results = [combine(operand, size, compare) for operand in condition.operands]
    if condition.operator == "!":
        return ~results[0]
    joined = np.logical_and if condition.operator == "&" else np.logical_or
    return np.asarray(joined.reduce(results) if results else np.ones(size, np.bool_))


def evaluate_tokens(source: ColumnSource, condition: Condition, tokens: Tokens = ALL) -> Array:
    """Returns for each of these tokens whether it meets a condition."""

    def compare(comparison: Comparison) -> Array:
        if of_head := head_attribute(comparison.feature):
            heads = source.heads(tokens)
            holds = heads >= 0
            holds[holds] = evaluate_tokens(
                source, replace(comparison, feature=of_head), heads[holds]
            )
            return np.asarray(holds)
        if enclosing := enclosing_layer(source, comparison.feature):
            name, feature = enclosing
            spans = source.spans(name)
            if feature or comparison.operator:
                spans = spans.take(evaluator(comparison)(spans.column(feature or "value")))
            return np.asarray(spans.innermost_at(token_numbers(source, tokens)) >= 0)
        return evaluator(comparison)(attribute_column(source, comparison.feature, tokens))

    return combine(condition, source.size if isinstance(tokens, slice) else len(tokens), compare)


def matching_spans(source: ColumnSource, pattern: SpanPattern) -> Spans:
    """Returns the annotations that have a token and meet the pattern's condition."""
    return filter_spans(source.spans(pattern.layer), pattern)


def filter_spans(spans: Spans, pattern: SpanPattern) -> Spans:
    """Returns those of the annotations that have a token and meet the pattern's condition."""

    def compare(test: Comparison) -> Array:
        return _span_evaluator(pattern.layer, test)(spans.column(test.feature))

    holds = combine(pattern.condition, len(spans.rows), compare)
    return spans.take(holds & (spans.first < spans.stop))


def _span_evaluator(layer: str, test: Comparison) -> "ComparisonEvaluator":
    """Returns the evaluator of a test in a tag: for `<text year>1990/>`, that of `text.year`."""
    if is_whole_text(layer):
        test = replace(test, feature=f"{WHOLE_TEXT}.{test.feature}")
    return evaluator(test)


def evaluate_condition(layer: Layer, condition: Condition, name: str = "token") -> Array:
    """Marks the annotations that meet a condition. `name` is what the pattern calls the layer."""
    if name == "token":
        return evaluate_tokens(DocumentSource(layer.document), condition)

    def compare(test: Comparison) -> Array:
        return _span_evaluator(name, test)(column_of(layer, test.feature, name))

    return combine(condition, len(layer), compare)


def needs_of(name: str) -> list[tuple[str, str]]:
    """Returns the (layer, feature) pairs that `lemma` or `finding.code` in a condition reads.

    An empty feature stands for the layer itself.
    """
    if of_head := head_attribute(name):
        return [("token", HEAD), *needs_of(of_head)]
    layer, _, feature = name.rpartition(".")
    if not layer:
        return [("token", token_role(name))]
    layer = LAYER_ALIASES.get(layer, layer)
    return [(layer, ""), (layer, feature)]


def _literals(expression: str) -> list[str] | None:
    """Returns the strings that a regular expression lists, as `a|b` does, or else None."""
    if _LITERAL.sub("", f"{expression}|"):
        return None
    return [re.sub(r"(?s)\\(.)", r"\1", part) for part in _LITERAL.findall(f"{expression}|")]


class ComparisonEvaluator:
    """Evaluates one comparison on a column, and caches the result for each distinct value."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._strip = without_accents if "d" in comparison.flags else str
        flags = regex.S | (regex.I if "c" in comparison.flags else 0)
        self._expression = regex.compile(self._strip(comparison.value), flags)
        self._is_slow = bool(re.search(r"\)[*+{]|[*+].*[*+]", comparison.value))
        self._literals = _literals(comparison.value) if comparison.operator == "=" else None
        self._accepted = WeakKeyDictionary[Lexicon, tuple[int, Array]]()
        """For each lexicon, its size when it was evaluated, and the accepted codes."""
        layer = comparison.feature.rpartition(".")[0].rpartition(".")[2]
        self._is_of_metadata = is_whole_text(LAYER_ALIASES.get(layer, layer))
        self._has_warned = False

    def __call__(self, column: Column) -> Array:
        """Marks the rows of a column whose value meets the comparison."""
        strings = column.strings
        if not isinstance(strings, Lexicon):
            evaluate = self._for_kind(column.kind)
            [verdicts] = strings.arrays(evaluate, evaluate._evaluate)
            return np.asarray(np.append(verdicts, False).take(column.codes))  # -1 is unset
        accepted = self.accepted_codes(strings)
        if len(accepted) <= _FEW_CODES:
            holds = np.zeros(len(column), np.bool_)
            for code in accepted.tolist():
                holds |= column.codes == code
            return holds
        verdicts = np.zeros(strings.size + 1, np.bool_)
        verdicts[accepted] = True
        return np.asarray(verdicts.take(column.codes))

    def _for_kind(self, kind: type) -> "ComparisonEvaluator":
        """Returns the evaluator for values of this type: among floats, "5" is 5.0."""
        comparison = self._comparison
        if kind is float and comparison.operator == "=" and comparison.value.isdecimal():
            return evaluator(replace(comparison, operator="=="))
        return self

    def accepted_codes(self, lexicon: Lexicon) -> Array:
        """Returns the codes of a lexicon's strings that meet the comparison, in rising order."""
        size, codes = self._accepted.get(lexicon, (-1, None))
        if codes is None or size != lexicon.size:
            codes = self._for_kind(lexicon.kind)._find_accepted(lexicon)
            self._accepted[lexicon] = lexicon.size, codes
        return codes

    def _find_accepted(self, lexicon: Lexicon) -> Array:
        """Evaluates the comparison on a lexicon. A list of words is looked up, not tried on all."""
        if self._literals is None:
            return np.flatnonzero(lexicon.arrays(self, self._evaluate)[0])
        candidates = lexicon.codes_like(self._literals)
        return candidates[self._evaluate(lexicon.decode(candidates))[0]]

    def _evaluate(self, values: list[str]) -> tuple[Array]:
        """Returns whether each value meets the comparison, as one array in a tuple."""
        test = self._matches if self._comparison.operator == "=" else self._is_true
        try:
            return (np.fromiter(map(bool, map(test, values)), np.bool_, len(values)),)
        except TimeoutError:
            raise CaslineError(
                f'"{self._comparison.value}" took over {SECONDS_PER_VALUE} s on one value. '
                "Avoid a repeat within a repeat."
            ) from None

    def _matches(self, value: str) -> Any:
        """Returns a true value if the comparison's regular expression matches all of `value`."""
        timeout = SECONDS_PER_VALUE if self._is_slow else None
        if value.isascii():
            return self._expression.fullmatch(value, timeout=timeout)
        spellings = map(self._strip, (value, normalize_word(value)))  # however its quote curls
        return any(self._expression.fullmatch(spelling, timeout=timeout) for spelling in spellings)

    def _is_true(self, value: str) -> bool:
        """Evaluates a numeric comparison; with no operator, whether the value is not `false`."""
        if not self._comparison.operator:
            return value != "false"
        is_in_order, number = _ORDERS[self._comparison.operator], self._number(value)
        return number is not None and bool(is_in_order(number, float(self._comparison.value)))

    def _number(self, value: str) -> float | None:
        """Returns a value as a number, or None. Metadata is read as `--by year/10` reads it."""
        try:
            return float(value)
        except ValueError:
            if not self._is_of_metadata:
                return None
        if (number := number_or_year(value.strip())) is not None:
            return float(number)
        if value.strip() and not self._has_warned:
            self._has_warned = True
            logging.getLogger("casline").warning(
                f"{self._comparison.feature}: a value such as '{value}' is no clear number or "
                "date, so it meets no comparison"
            )
        return None


evaluator = lru_cache(4096)(ComparisonEvaluator)
"""Returns the evaluator of a comparison: the same one each time, since results are cached by it."""
