"""The annotator for patterns over tokens and annotations."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from ...pipeline import CaslineError, Context, Document
from ...pipeline.arrays.kernels import Array
from ...pipeline.config.settings import StrictSettings, place_of, validate
from ...pipeline.errors import located
from .cql.matching import Matcher, Matches, annotations_at, find
from .cql.parser import parse
from .cql.syntax import Pattern, Query
from .rule_based import Rule, RuleBasedAnnotator, RuleHits
from .rule_files import LoadedRule, read_rules, validate_rules
from .rules import (
    WHOLE,
    ExtractionRule,
    RuleMatches,
    add_annotations,
    additions_of,
    declare_additions,
    feature_types_of,
    hit_spans,
    merged_feature_types,
    requirement_for,
)


class _PatternFile(StrictSettings):
    define: dict[str, str] = Field(default={})
    rules: list[Any] = Field(default=[])
    phases: list[Any] = Field(default=[])


@dataclass(frozen=True, eq=False, kw_only=True)
class PatternRule(LoadedRule):
    """A pattern rule with its matcher."""

    matcher: Matcher


class Patterns(RuleBasedAnnotator):
    """Matches CQL patterns over tokens and annotations, and adds spans and relations."""

    rules: str | list[Any] = Field(description="A YAML file of rules, or a list of them.")
    layer: str | None = Field(
        default=None, description="The layer or type to write, for rules that name none."
    )

    may_repeat = True

    def load(self, context: Context) -> None:
        super().load(context)
        content, place = read_rules(context, self.rules)
        file, definitions = validate(_PatternFile, content, place), dict[str, Pattern]()
        for name, text in file.define.items():
            with located(f"{place_of(content['define'], name, place)}: {name}"):
                query = parse(text, definitions)
                if query != Query(query.pattern):
                    raise CaslineError(
                        "a matching strategy and clauses such as 'within' hold for a whole rule. "
                        "Move it there."
                    )
                definitions[name] = query.pattern
        phases = [content["rules"]] if file.rules else []
        for phase in content.get("phases") or ():
            phases.append(phase.get("rules") if isinstance(phase, dict) else phase)
        if not phases:
            raise CaslineError(f"{place}: there are no 'rules' or 'phases'. Add some.")
        self._phases: list[list[PatternRule]] = []
        self.set_capabilities(requires=["token", "sentence"], provides=[])
        for phase in phases:
            self._add_phase(validate_rules(ExtractionRule, phase, place), definitions, context)

    def _add_phase(
        self,
        rules: list[tuple[ExtractionRule, str, str]],
        definitions: dict[str, Pattern],
        context: Context,
    ) -> None:
        """Compiles the rules of one phase, and records the layers that they read and write."""
        compiled, requires = [], list(self.requires)
        for rule, name, place in rules:
            with located(place):
                matcher = Matcher(parse(rule.match, definitions))
                # In the order of writing, so that a relation leads from the first to the second.
                positions = {label: rule.match.find(f"{label}:") for label in matcher.labels}
                labels = sorted(positions, key=positions.__getitem__)
                additions = additions_of(rule, labels, self.layer)
                if not additions:
                    raise CaslineError("'layer' is missing. Name the layer that it adds to.")
            written = [addition.layer or "" for addition in additions]
            compiled.append(
                PatternRule(
                    name=name,
                    place=place,
                    layers=written,
                    query=matcher.query,
                    additions=additions,
                    matcher=matcher,
                )
            )
            needs = (requirement_for(context, *pair) for pair in matcher.features_read())
            requires += [need for need in needs if need and need not in self.provides]
        layers = declare_additions(
            context, (spec for entry in compiled for spec in entry.additions)
        )
        self._phases.append(compiled)
        self.set_capabilities(
            requires=dict.fromkeys(requires), provides=dict.fromkeys([*self.provides, *layers])
        )

    def listed_rules(self) -> list[PatternRule]:
        return [rule for phase in self._phases for rule in phase]

    def feature_types(self) -> dict[str, dict[str, type]]:
        return merged_feature_types(
            feature_types_of(rule.additions, filter(rule.matcher.labels.get, rule.matcher.labels))
            for rule in self.listed_rules()
        )

    def process(self, document: Document) -> None:
        if not len(document.tokens):
            return
        for phase in self._phases:
            token_matches = find(document, [rule.matcher for rule in phase])
            # All are resolved before any is added, so no rule sees what its own phase adds.
            resolved = [
                _to_rule_matches(document, rule.matcher, matches)
                for rule, matches in zip(phase, token_matches)
            ]
            if self._observer:
                taken = {rule: matches.groups[WHOLE] for rule, matches in zip(phase, resolved)}
                for rule, matches in zip(phase, resolved):
                    rivals: dict[Rule, Array] = {
                        r: spans for r, spans in taken.items() if r is not rule
                    }
                    self._observer(
                        RuleHits(rule, document, hit_spans(matches, rule.additions), rivals)
                    )
            for rule, rule_matches in zip(phase, resolved):
                if len(rule_matches):
                    with located(rule.place):
                        for added in add_annotations(rule_matches, rule.additions):
                            self._record_rule(rule, added)


def _character_offsets(document: Document, rows: Array) -> Array:
    """Converts token ranges to character offsets. A range of -1 stays -1."""
    tokens = document.tokens
    offsets = np.stack([tokens.begin[rows[:, 0]], tokens.end[rows[:, 1].clip(1) - 1]], axis=1)
    return np.where(rows < 0, -1, offsets)


def _to_rule_matches(document: Document, matcher: Matcher, matches: Matches) -> RuleMatches:
    """Converts a pattern's token ranges into character offsets and labelled annotations."""
    rows = {WHOLE: matches.whole} | matches.labels
    rule_matches = RuleMatches(
        document, {name: _character_offsets(document, ranges) for name, ranges in rows.items()}
    )
    for label, spans in matcher.labels.items():
        if spans and len(rule_matches):
            rule_matches.annotations[label] = annotations_at(document, spans, rows[label])
    return rule_matches
