"""The annotator for regular expressions."""

import itertools
import re
import time
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import regex
from pydantic import Field

from ...pipeline import Annotation, CaslineError, Context, Document, Layer
from ...pipeline.arrays.kernels import Array
from ...pipeline.cas.headers import header_of
from ...pipeline.config.settings import StrictSettings, validate
from ...pipeline.data.column import as_text
from ...pipeline.errors import located
from ...pipeline.files.decoding import with_line_feeds
from .rule_based import Rule, RuleBasedAnnotator, RuleHits
from .rule_files import LoadedRule, read_rules, validate_rules
from .rules import (
    WHOLE,
    AnnotationSpec,
    ExtractionRule,
    FeatureSpec,
    RuleMatches,
    add_annotations,
    additions_of,
    check_groups,
    declare_additions,
    feature_types_of,
    hit_spans,
    merged_feature_types,
    requirement_for,
    set_features,
)
from .scopes import WHOLE_TEXT, is_whole_text, value_at

_CARRIAGE_RETURN = re.compile(
    r"\[(?:\\.|[^\]\\])*\]|\\r\\n\|\\n|\\n\|\\r(?:\\n)?|(\\r|\r|\\x0[dD])(?![?*])|\\."
)
r"""Group 1 is a carriage return that must be there: not optional, in a class or beside `|\n`."""


class _Exclusion(StrictSettings):
    """An expression that keeps a rule from applying, if it occurs in the enclosing `within`."""

    match: str
    within: str = WHOLE_TEXT


class ExpressionRule(ExtractionRule):
    """A rule of the `regex` annotator."""

    within: str = WHOLE_TEXT
    where: dict[str, str] = Field(default={})
    """Features of the annotation that is searched, and what each must match."""
    unless: list[_Exclusion] = Field(default=[])
    feature: str | None = None
    """A feature of that annotation, to search in place of its text."""
    line_ends: Literal["any", "exact"] | None = None
    r"""`any` reads CRLF and CR as LF. That is the default, unless the expression needs a `\r`."""
    take: Literal["all", "first", "whole"] = "all"
    update: dict[str, str | FeatureSpec] = Field(default={})
    """Features to set on that annotation."""
    group: str | None = None
    """Once a rule of a group has matched in a document, the later ones are not tried."""

    def sees_exact_line_ends(self, expression: str) -> bool:
        """Returns whether an expression is run on the text as it is, without normalizing to LF."""
        if self.line_ends:
            return self.line_ends == "exact"
        return any(part[1] for part in _CARRIAGE_RETURN.finditer(expression))


class _ExpressionFile(StrictSettings):
    rules: list[Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class RegexRule(LoadedRule):
    """A regex rule as it was written, with its compiled expression."""

    settings: ExpressionRule
    expression: Any


def _compile_expression(text: str) -> Any:
    """Compiles a regular expression, and reports a faulty one as a `CaslineError`."""
    try:
        return regex.compile(text)
    except (regex.error, RecursionError, OverflowError) as error:
        raise CaslineError(f"the expression is faulty: {error}. Correct it.") from None


def _check_block(expression: str) -> None:
    """Refuses a YAML block whose line breaks, or the spaces that `>` makes of them, would count."""
    if re.search(r"\n|\| | \|", expression) and not re.search(r"\(\?[a-zA-Z]*x", expression):
        raise CaslineError(
            "the line breaks and spaces of this block would have to match. Write the expression "
            "on one line in single quotes, or start it with (?x) and write a space as \\s."
        )


@lru_cache(1)  # since the rules of a file mostly search the same text
def _with_line_feeds(text: str) -> tuple[str, list[int]]:
    """Returns the text with LF for every line end, and the new offsets of those that were CRLF."""
    pairs = [pair.start() - count for count, pair in enumerate(re.finditer("\r\n", text))]
    return with_line_feeds(text), pairs


class Regex(RuleBasedAnnotator):
    """Annotates the matches of regular expressions. Named groups fill features."""

    rules: str | list[Any] = Field(description="A YAML file of rules, or a list of them.")
    layer: str | None = Field(
        default=None, description="The layer or type to write, for rules that name none."
    )
    timeout: float = Field(
        default=5, gt=0, description="The seconds that one rule may take, per million characters."
    )

    may_repeat = True

    def load(self, context: Context) -> None:
        super().load(context)
        content, place = read_rules(context, self.rules)
        validate(_ExpressionFile, content, place)
        self._rules: list[RegexRule] = []
        requires: list[str] = []
        provides: list[str] = []
        written = content["rules"]
        for (rule, name, rule_place), fields in zip(
            validate_rules(ExpressionRule, written, place), written
        ):
            with located(rule_place):
                if "match" in getattr(fields, "blocks", ()):
                    _check_block(rule.match)
                self._rules.append(self._compile(rule, name, rule_place))
            need = None if is_whole_text(rule.within) else requirement_for(context, rule.within, "")
            if need and need not in provides:
                requires.append(need)
            provides += declare_additions(context, self._rules[-1].additions)
        self.set_capabilities(requires=dict.fromkeys(requires), provides=dict.fromkeys(provides))

    def _compile(self, rule: ExpressionRule, name: str, place: str) -> RegexRule:
        """Compiles a rule's expression, and checks its conditions, groups and layers."""
        expression = _compile_expression(rule.match)
        for condition in [*rule.where.values(), *(exception.match for exception in rule.unless)]:
            _compile_expression(
                condition
            )  # so that a faulty one is reported before the first document
        groups = [*expression.groupindex, *map(str, range(1, expression.groups + 1))]
        additions = additions_of(rule, groups, self.layer)
        check_groups(
            rule.update, ["0", *groups, *(addition.id for addition in additions if addition.id)]
        )
        if not additions and not rule.update:
            raise CaslineError("'layer' is missing. Name the layer that it adds to.")
        layers = [addition.layer or "" for addition in additions] or [rule.within]
        return RegexRule(
            name=name,
            place=place,
            layers=layers,
            additions=additions,
            settings=rule,
            expression=expression,
        )

    def listed_rules(self) -> list[RegexRule]:
        return self._rules

    def feature_types(self) -> dict[str, dict[str, type]]:
        parts = []
        for compiled in self._rules:
            rule, additions = compiled.settings, compiled.additions
            update = AnnotationSpec(layer=rule.within, features=rule.update)
            ids = [addition.id for addition in additions if addition.id]
            parts.append(feature_types_of(additions))
            parts += [feature_types_of([update], ids)] if rule.update else []
        return merged_feature_types(parts)

    def process(self, document: Document) -> None:
        winners: dict[str | None, dict[Rule, Array]] = {}
        seconds = self.timeout * (1 + len(document.text) // 1_000_000)
        for rule in self._rules:
            group = rule.settings.group
            with located(rule.place):
                matches = [] if group in winners else _search(document, rule, seconds)
                if not matches and not self._observer:
                    continue
                rule_matches = _to_rule_matches(document, rule, matches)
                if self._observer:
                    hits = hit_spans(rule_matches, () if rule.settings.update else rule.additions)
                    self._observer(RuleHits(rule, document, hits, winners.get(group, {})))
                if matches:
                    self._apply(rule, matches, rule_matches)
                    if group is not None:
                        winners[group] = {rule: rule_matches.groups[WHOLE]}

    def _apply(self, rule: RegexRule, matches: list["RegexMatch"], groups: RuleMatches) -> None:
        """Adds a rule's annotations for its matches, and sets `update` features on their scopes."""
        for added in add_annotations(groups, rule.additions):
            self._record_rule(rule, added)
        for row, match in enumerate(matches if rule.settings.update else ()):
            scope = Layer.of_one(match.scope or header_of(groups.document))
            set_features(scope, rule.settings.update, groups.only(row), np.ones(1, np.bool_))


def _search(document: Document, rule: RegexRule, seconds: float) -> list["RegexMatch"]:
    """Returns a rule's matches, or raises an error if that takes longer than `seconds`."""
    try:
        return list(RuleSearch(document, rule, seconds).matches())
    except TimeoutError:
        raise CaslineError(
            f"ran for over {seconds:g} s. Avoid a repeat within a repeat, as in (a+)+, "
            "or raise 'timeout'."
        ) from None


class RegexMatch(NamedTuple):
    """One match of a regular expression, with what is needed to locate it in the document."""

    regex_match: Any
    shift: int
    """The offset in the document of the text that was searched."""
    scope: Annotation | None
    """The annotation that was searched, or None for the whole text."""
    shortened: list[int]
    """The offsets, in the text that was searched, of the line feeds that stand for CRLF."""

    def offsets(self) -> Any:
        """Returns each group's begin and end in the scope's original text, or -1."""
        if not self.shortened:
            return self.regex_match.regs
        return [
            [offset + bisect_left(self.shortened, offset) for offset in span]
            for span in self.regex_match.regs
        ]


class RuleSearch:
    """The search for one rule's matches in one document, under a time limit."""

    def __init__(self, document: Document, compiled: RegexRule, seconds: float) -> None:
        self.document, self.rule, self.expression = document, compiled.settings, compiled.expression
        self._deadline = time.monotonic() + seconds

    @property
    def _seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 1e-6)

    def matches(self) -> Iterator[RegexMatch]:
        """Yields the rule's non-empty matches in every scope that meets its conditions."""
        rule, document = self.rule, self.document
        for scope in [None] if is_whole_text(rule.within) else document.select(rule.within):
            if not self._meets_conditions(scope):
                continue
            value = value_at(document, scope, rule.feature or "text")
            if value is None:
                continue
            text, shortened = self._normalize_line_ends(rule.match, as_text(value))
            for match in self._matches_in(text):
                if match.end() > match.start():
                    yield RegexMatch(match, scope.begin if scope else 0, scope, shortened)

    def _normalize_line_ends(self, expression: str, text: str) -> tuple[str, list[int]]:
        """Returns the text as an expression is to see it, and the offsets where CRLF became LF."""
        if "\r" not in text or self.rule.sees_exact_line_ends(expression):
            return text, []
        return _with_line_feeds(text)

    def _matches_in(self, text: str) -> Iterator[Any]:
        """Returns the matches in a text that `take` asks for: all, the first, or a full match."""
        if self.rule.take == "whole":
            return filter(None, [self.expression.fullmatch(text, timeout=self._seconds_left)])
        matches = self.expression.finditer(text, timeout=self._seconds_left)
        return itertools.islice(matches, 1 if self.rule.take == "first" else None)

    def _meets_conditions(self, scope: Annotation | None) -> bool:
        """Returns whether an annotation meets the rule's `where`, and none of its `unless`."""
        for path, expression in self.rule.where.items():
            value = value_at(self.document, scope, path)
            if value is None:
                return False
            text = self._normalize_line_ends(expression, as_text(value))[0]
            if not regex.fullmatch(expression, text, timeout=self._seconds_left):
                return False
        return not any(
            regex.search(
                exception.match,
                self._normalize_line_ends(exception.match, text)[0],
                timeout=self._seconds_left,
            )
            for exception in self.rule.unless
            for text in self._enclosing_texts(scope, exception.within)
        )

    def _enclosing_texts(self, scope: Annotation | None, layer: str) -> list[str]:
        """Returns a list of the text of the first annotation of `layer` that covers the scope."""
        if is_whole_text(layer):
            return [self.document.text]
        begin, end = (scope.begin, scope.end) if scope else (0, len(self.document.text))
        candidates = self.document.select(layer)
        return candidates.take((candidates.begin <= begin) & (candidates.end >= end)).texts()[:1]


def _to_rule_matches(
    document: Document, compiled: RegexRule, matches: list[RegexMatch]
) -> RuleMatches:
    """Returns the offsets in the document of each group of a rule's matches."""
    rule, expression = compiled.settings, compiled.expression
    numbers = {str(number): number for number in range(expression.groups + 1)} | dict(
        expression.groupindex
    )
    spans = np.array([match.offsets() for match in matches], np.int64)
    spans = spans.reshape(len(matches), expression.groups + 1, 2)
    shifts = np.array([match.shift for match in matches], np.int64)[:, None, None]
    spans = np.where(spans < 0, -1, spans + shifts)
    rule_matches = RuleMatches(
        document, {name: spans[:, number] for name, number in numbers.items()}
    )
    if (
        rule.feature and matches
    ):  # its groups have no offsets in the text, so they span the annotation
        scopes = [match.scope or header_of(document) for match in matches]
        spans[:] = np.array([(scope.begin, scope.end) for scope in scopes])[:, None]
        rule_matches.texts = {
            name: [match.regex_match[number] for match in matches]
            for name, number in numbers.items()
        }
    return rule_matches
