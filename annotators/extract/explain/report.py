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
    is_asked_for: bool = False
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
        self._pipeline, self._rule_name = pipeline, rule_name
        self._reports: dict[Rule, RuleReport] = {}
        self.pipelines: list[Pipeline] = []
        """The pipelines of the languages that were met."""

    def add(self, document: Document) -> None:
        """Annotates one document. Those of a batch would be joined, and lose their names."""
        pipeline = self._pipeline.for_document(document)
        if pipeline not in self.pipelines:
            self._watch(pipeline)
        pipeline.process([document])

    def _watch(self, pipeline: Pipeline) -> None:
        """Starts a report for each rule of one language's pipeline."""
        self.pipelines.append(pipeline)
        reports: dict[Rule, RuleReport] = {}
        for step, annotator in zip(pipeline.steps, pipeline.annotators):
            if isinstance(annotator, RuleBasedAnnotator):
                annotator.watch(lambda hits: self._reports[hits.rule].add(hits))
                reports |= {rule: RuleReport(step.name, rule) for rule in annotator.listed_rules()}
        for rule in _rules_called(self._rule_name, list(reports)) if self._rule_name else ():
            reports[rule].is_asked_for = True
        self._reports |= reports

    def reports(self) -> list[RuleReport]:
        """Returns each rule's report. Raises an error if there is no rule, or none of that name."""
        reports = list(self._reports.values())
        if not reports:
            raise CaslineError("the pipeline has no rules or dictionaries. Name yours with -p.")
        if self._rule_name and not any(report.is_asked_for for report in reports):
            hint = suggest(self._rule_name, {report.rule.name for report in reports})
            raise CaslineError(f"--rule: no rule is called '{self._rule_name}'. {hint}")
        return reports


def _rules_called(name: str, rules: list[Rule]) -> list[Rule]:
    """Returns the rules of this name in any case, or else those that write such a layer."""
    key = name.casefold()
    named = [rule for rule in rules if rule.name.casefold() == key]
    return named or [rule for rule in rules if key in map(str.casefold, rule.layers)]
