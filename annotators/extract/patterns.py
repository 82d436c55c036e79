"""The annotator for patterns over tokens and annotations."""

from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from ...pipeline import Annotator, CaslineError, Context, Document
from ...pipeline.arrays.kernels import Array
from ...pipeline.config.settings import StrictSettings, place_of, validate
from ...pipeline.errors import located
from .cql.matching import Matcher, Matches, annotations_at, find
from .cql.syntax import Pattern, parse
from .rules import (
    WHOLE,
    AnnotationSpec,
    ExtractionRule,
    RuleMatches,
    add_annotations,
    additions_of,
    declare_additions,
    feature_types_of,
    merged_feature_types,
    read_rules,
    requirement_for,
    validate_rules,
)


class _PatternFile(StrictSettings):
    define: dict[str, str] = Field(default={})
    rules: list[Any] = Field(default=[])
    phases: list[Any] = Field(default=[])


class _CompiledPatternRule(NamedTuple):
    """A pattern rule with its matcher and its place for error messages."""

    matcher: Matcher
    additions: list[AnnotationSpec]
    place: str


class Patterns(Annotator):
    """Matches CQL patterns over tokens and annotations, and adds spans and relations."""

    rules: str | list[Any] = Field(description="A YAML file of rules, or a list of them.")
    layer: str | None = Field(
        default=None, description="The layer or type to write, for rules that name none."
    )

    may_repeat = True

    def load(self, context: Context) -> None:
        content, place = read_rules(context, self.rules)
        file, definitions = validate(_PatternFile, content, place), dict[str, Pattern]()
        for name, text in file.define.items():
            with located(f"{place_of(content['define'], name, place)}: {name}"):
                query = parse(text, definitions)
                if query.within or query.strategy != "longest":
                    raise CaslineError(
                        "'within' and a matching strategy hold for a whole rule. Move it there."
                    )
                definitions[name] = query.pattern
        phases = [content["rules"]] if file.rules else []
        for phase in content.get("phases") or ():
            phases.append(phase.get("rules") if isinstance(phase, dict) else phase)
        if not phases:
            raise CaslineError(f"{place}: there are no 'rules' or 'phases'. Add some.")
        self._phases: list[list[_CompiledPatternRule]] = []
        self.set_capabilities(requires=["token", "sentence"], provides=[])
        for phase in phases:
            self._add_phase(validate_rules(ExtractionRule, phase, place), definitions, context)

    def _add_phase(
        self,
        rules: list[tuple[ExtractionRule, str]],
        definitions: dict[str, Pattern],
        context: Context,
    ) -> None:
        """Compiles the rules of one phase, and records the layers that they read and write."""
        compiled, requires = [], list(self.requires)
        for rule, place in rules:
            with located(place):
                matcher = Matcher(parse(rule.match, definitions))
                additions = additions_of(rule, list(matcher.labels), self.layer)
                if not additions:
                    raise CaslineError("'layer' is missing. Name the layer that it adds to.")
            compiled.append(_CompiledPatternRule(matcher, additions, place))
            needs = (requirement_for(context, *pair) for pair in matcher.features_read())
            requires += [need for need in needs if need and need not in self.provides]
        layers = declare_additions(
            context, (spec for entry in compiled for spec in entry.additions)
        )
        self._phases.append(compiled)
        self.set_capabilities(
            requires=dict.fromkeys(requires), provides=dict.fromkeys([*self.provides, *layers])
        )

    def feature_types(self) -> dict[str, dict[str, type]]:
        return merged_feature_types(
            feature_types_of(rule.additions, filter(rule.matcher.labels.get, rule.matcher.labels))
            for phase in self._phases
            for rule in phase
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
            for rule, rule_matches in zip(phase, resolved):
                if len(rule_matches):
                    with located(rule.place):
                        add_annotations(rule_matches, rule.additions)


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
