"""Runs a pipeline over documents, and gathers each rule's hits and nearest misses."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ....pipeline import CaslineError, Document, Pipeline
from ....pipeline.errors import suggest
from ..expressions import RegexRule
from ..patterns import PatternRule
from ..rule_based import Rule, RuleBasedAnnotator, RuleHits
from .excerpts import NearMiss, excerpt
from .pattern_misses import PatternExplainer
from .regex_misses import RegexExplainer

_HITS_SHOWN, _MISSES_SHOWN = 3, 10
_LINE_END = re.compile(r"\r\n?|\n")


class Example(NamedTuple):
    """A hit or a near miss, at its `document:line`."""

    place: str
    excerpt: str
    reason: str = ""
    progress: float = 0


@dataclass
class RuleReport:
    """What one rule did in all documents. Only a rule that was asked for has examples."""

    step: str
    rule: Rule
    is_asked_for: bool
    hits: int = 0
    documents: int = 0
    first_hits: list[Example] = field(default_factory=list)
    nearest_misses: list[Example] = field(default_factory=list)
    conditions: Counter[str] = field(default_factory=Counter)
    """For a pattern, how many tokens or annotations meet each condition by itself."""

    def add(self, hits: RuleHits) -> None:
        """Counts the rule's hits in one more document, and keeps the best examples."""
        self.hits += len(hits.spans)
        self.documents += len(hits.spans) > 0
        if not self.is_asked_for:
            return
        document = hits.document
        for begin, end in hits.spans[: _HITS_SHOWN - len(self.first_hits)].tolist():
            shown = excerpt(document.text, begin, end)
            self.first_hits.append(Example(_place(document, begin), shown))
        if isinstance(self.rule, PatternRule):
            explainer = PatternExplainer(self.rule, hits)
            self.conditions.update(explainer.condition_counts())
            self._keep_nearest(document, explainer.near_misses())
        elif isinstance(self.rule, RegexRule):
            self._keep_nearest(document, RegexExplainer(self.rule, hits).near_misses())

    def _keep_nearest(self, document: Document, misses: list[NearMiss]) -> None:
        """Keeps the misses that got farthest so far, with one for each reason."""
        by_reason = {example.reason: example for example in self.nearest_misses}
        for miss in sorted(misses, key=lambda miss: -miss.progress):
            if miss.reason not in by_reason and len(by_reason) < 2 * _MISSES_SHOWN:
                place = _place(document, miss.offset)
                by_reason[miss.reason] = Example(place, miss.excerpt, miss.reason, miss.progress)
        ranked = sorted(by_reason.values(), key=lambda example: -example.progress)
        self.nearest_misses = ranked[:_MISSES_SHOWN]


def _place(document: Document, offset: int) -> str:
    """Returns the document's name and the number of the line in which an offset lies."""
    return f"{document.name}:{len(_LINE_END.findall(document.text, 0, offset)) + 1}"


class Explanation:
    """Watches the rules of a pipeline, or of each language's, while it annotates documents."""

    def __init__(self, pipeline: Pipeline, rule_name: str | None = None) -> None:
        self._pipeline = pipeline
        self.reports: dict[Rule, RuleReport] = {}
        self.pipelines = list(
            dict.fromkeys(map(pipeline.for_language, pipeline.languages or [None]))
        )
        for chosen in self.pipelines:
            for step, annotator in zip(chosen.steps, chosen.annotators):
                if isinstance(annotator, RuleBasedAnnotator):
                    annotator.watch(lambda hits: self.reports[hits.rule].add(hits))
                    for rule in annotator.listed_rules():
                        self.reports[rule] = RuleReport(step.name, rule, is_asked_for=False)
        if not self.reports:
            raise CaslineError("the pipeline has no rules or dictionaries. Name yours with -p.")
        for rule in _rules_called(rule_name, list(self.reports)) if rule_name else ():
            self.reports[rule].is_asked_for = True

    def add(self, document: Document) -> None:
        """Annotates one document. Those of a batch would be joined, and lose their names."""
        self._pipeline.process([document])


def _rules_called(name: str, rules: list[Rule]) -> list[Rule]:
    """Returns the rules of this name in any case, or else those that write such a layer."""
    key = name.casefold()
    named = [rule for rule in rules if rule.name.casefold() == key]
    if called := named or [rule for rule in rules if key in map(str.casefold, rule.layers)]:
        return called
    names = {rule.name for rule in rules}
    raise CaslineError(f"--rule: no rule is called '{name}'. {suggest(name, names)}")
