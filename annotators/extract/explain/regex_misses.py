"""The nearest misses of a regular expression, found by matching ever fewer of its pieces."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import regex

from ..expressions import RegexMatch, RegexRule, RuleSearch
from ..rule_based import RuleHits
from .excerpts import COMPLETE, NearMiss, excerpt

_SECONDS = 2
_MOST_MATCHES = 1000
"""How many matches of one variant of the rule are looked at in a document."""
_ESCAPE = r"\\(?:[pPNg][{<][^}>]*[}>]|x..|u....|U.{8}|.)"
_CLASS = r"\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]"
_GROUP = rf"(?P<group>\((?:{_ESCAPE}|{_CLASS}|[^()\\\[]|(?&group))*+\))"
_QUANTIFIER = r"(?:[?*+]|\{[\d,]+\})"
_PIECE = regex.compile(
    rf"(?s)\||(?:\w(?!{_QUANTIFIER}))+|(?:{_ESCAPE}|{_CLASS}|{_GROUP}|.)(?:{_QUANTIFIER}[?+]?)?"
)
"""A bar, a literal word, or one item with its quantifier."""
_LAYOUT = regex.compile(rf"({_ESCAPE}|{_CLASS})|#[^\n]*|\s")
"""Matches what `(?x)` ignores, and as group 1 what could be taken for that."""
_FLAGS = regex.compile(r"\s*\(\?[a-zA-Z01]+\)")
_PLAIN_GROUP = regex.compile(r"(?s)\((?:\?:|\?P?<\w+>|(?!\?))(.*)\)")
_NEXT_WORD, _LAST_WORD = regex.compile(r"\s?(?:\w+|\S)?"), regex.compile(r"(?r)(?:\w+|\S)?\s?")
_RELAXATIONS: list[tuple[dict[str, Any], str]] = [
    ({"take": "all"}, "'take: {0.take}' leaves it out"),
    ({"where": {}}, "its {0.within} fails 'where'"),
    ({"unless": []}, "'unless' excludes it"),
    ({"within": "text"}, "not within a {0.within}"),
]
"""The settings that can forbid a match, each with the value that doesn't, and the reason."""


def branches(expression: str) -> list[list[str]]:
    """Splits an expression without flags into its alternatives, and each into its pieces."""
    pieces = [match[0] for match in _PIECE.finditer(expression)]
    if len(pieces) == 1 and (group := _PLAIN_GROUP.fullmatch(expression)):
        return branches(group[1])
    runs = itertools.groupby(pieces, "|".__eq__)
    return [list(run) for is_bar, run in runs if not is_bar]


class RegexExplainer:
    """Explains what one rule of the `regex` annotator did in one document."""

    def __init__(self, rule: RegexRule, hits: RuleHits) -> None:
        self._rule, self._hits = rule, hits
        self._is_explained = np.zeros(len(hits.document.text) + 1, np.bool_)
        for begin, end in hits.spans.tolist():
            self._is_explained[begin:end] = True
        text = rule.expression.pattern
        while flags := _FLAGS.match(text):
            text = text[flags.end() :]
        if rule.expression.flags & regex.VERBOSE:
            text = _LAYOUT.sub(lambda part: part[1] or "", text)
        self._branches = branches(text)

    def near_misses(self) -> list[NearMiss]:
        """Returns the complete matches that are no hits, and then the partial ones."""
        complete = list(self._complete_matches())
        return complete + (list(self._partial(False)) or list(self._partial(True)))

    def _complete_matches(self) -> Iterator[NearMiss]:
        """Yields the matches that a setting of the rule forbids, by lifting one after another."""
        rule, settings = self._rule, self._rule.settings
        rivals = [f"rule '{rival.name}' of its group matched first" for rival in self._hits.rivals]
        variants = [(settings, next(iter(rivals), rule.why_nothing_was_added()))]
        for change, reason in _RELAXATIONS:
            if (relaxed := variants[-1][0].model_copy(update=change)) != variants[-1][0]:
                variants.append((relaxed, reason.format(settings)))
        for variant, reason in variants:
            for match in self._new_matches(dataclasses.replace(rule, settings=variant)):
                yield _miss(match, COMPLETE, f"matches, but {reason}")

    def _partial(self, is_backward: bool) -> Iterator[NearMiss]:
        """Yields the matches of each alternative's first pieces, or of its last; the most first."""
        settings = self._rule.settings.model_copy(update={"take": "all"})
        cuts = [(count, pieces) for pieces in self._branches for count in range(1, len(pieces))]
        for count, pieces in sorted(cuts, key=lambda cut: -cut[0] / len(cut[1])):
            part = "".join(pieces[-count:] if is_backward else pieces[:count])
            needed = pieces[-count - 1 if is_backward else count]
            try:
                expression = regex.compile(part, self._rule.expression.flags & ~regex.VERBOSE)
            except regex.error:  # it refers to a group in the rest
                continue
            variant = dataclasses.replace(self._rule, settings=settings, expression=expression)
            for match in self._new_matches(variant):
                text, (begin, end) = match.regex_match.string, match.regex_match.span()
                word = (
                    _LAST_WORD.match(text, 0, begin) if is_backward else _NEXT_WORD.match(text, end)
                )
                place = repr(word[0]) if word and word[0] else "the edge of the text"
                reason = (
                    f"matched {part}{' from the right' * is_backward}, "
                    f"then stopped at {place}: needs {needed!r}"
                ).replace(repr(needed), f"'{needed}'")
                yield _miss(match, count / len(pieces) - is_backward, reason)

    def _new_matches(self, variant: RegexRule) -> Iterator[RegexMatch]:
        """Yields a variant's matches that hold a visible character, and overlap no earlier one."""
        matches = RuleSearch(self._hits.document, variant, _SECONDS).matches()
        with contextlib.suppress(TimeoutError):  # a part may backtrack where the whole doesn't
            for match in itertools.islice(matches, _MOST_MATCHES):
                covered = self._is_explained[slice(*self._span(match))]
                if match.regex_match[0].strip() and not covered.any():
                    covered[:] = True
                    yield match

    def _span(self, match: RegexMatch) -> tuple[int, int]:
        """Returns a match's offsets in the document; for one in a feature, its annotation's."""
        if self._rule.settings.feature:
            scope = match.scope
            return (scope.begin, scope.end) if scope else (0, len(self._hits.document.text))
        begin, end = match.offsets()[0]
        return begin + match.shift, end + match.shift


def _miss(match: RegexMatch, progress: float, reason: str) -> NearMiss:
    """Returns the miss at a match of the whole expression, or of a part."""
    shown = excerpt(match.regex_match.string, *match.regex_match.span())
    return NearMiss(progress, match.shift + match.offsets()[0][0], shown, reason)
