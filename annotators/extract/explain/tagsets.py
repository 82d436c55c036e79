"""Warns of a tag in a rule that the pipeline's models cannot give."""

import dataclasses
import difflib
import re
from collections.abc import Iterator, Sequence

from ....pipeline import Annotator, Document
from ..cql.conditions import evaluate_condition
from ..cql.sources import token_role
from ..cql.syntax import Comparison, Condition, Query, SpanPattern, TokenPattern, parts_of
from ..rule_based import RuleBasedAnnotator
from .wording import condition_text

_PLAIN_ALTERNATIVES = re.compile(r"[^()\[\]\\]*")
"""An expression in which every bar separates two alternatives of the whole."""
_TAGS_SHOWN = 20


def impossible_tags(annotators: Sequence[Annotator]) -> list[str]:
    """Returns a warning for each value in a rule that no earlier step can give."""
    tagsets: dict[str, set[str]] = {}
    open_roles: set[str] = set()
    warnings = []
    for annotator in annotators:
        closed = {role: tags for role, tags in tagsets.items() if role not in open_roles}
        for rule in annotator.listed_rules() if isinstance(annotator, RuleBasedAnnotator) else ():
            for role, comparison in _tag_comparisons(rule.query) if rule.query else ():
                if role in closed and not _can_match(comparison, role, closed[role]):
                    text, advice = condition_text(comparison), _advice(comparison, role, closed)
                    warnings.append(f"{rule.place}: the model never gives {text}. {advice}")
        possible = annotator.possible_values()
        for role in annotator.provides:
            tagsets.setdefault(role, set()).update(possible.get(role, ()))
        open_roles.update(set(annotator.provides) - possible.keys())
    return list(dict.fromkeys(warnings))


def _tag_comparisons(query: Query) -> Iterator[tuple[str, Comparison]]:
    """Yields each tag that a query compares with, and the token feature or layer that has it."""
    for part in [*reversed(parts_of(query.pattern)), query.within]:
        for comparison in (
            _comparisons(part.condition) if isinstance(part, TokenPattern | SpanPattern) else ()
        ):
            if isinstance(part, SpanPattern):
                role = part.layer if comparison.feature == "value" else ""
            else:
                role = token_role(comparison.feature.removesuffix(".value").removeprefix("head."))
            is_plain = _PLAIN_ALTERNATIVES.fullmatch(comparison.value)
            for value in comparison.value.split("|") if is_plain else [comparison.value]:
                yield role, dataclasses.replace(comparison, value=value)


def _comparisons(condition: Condition) -> list[Comparison]:
    """Returns a condition's comparisons with a regular expression."""
    if isinstance(condition, Comparison):
        return [condition] if condition.operator == "=" else []
    return [part for operand in condition.operands for part in _comparisons(operand)]


def _can_match(comparison: Comparison, role: str, tags: set[str]) -> bool:
    """Returns whether a comparison holds for any of the tags of a role."""
    name = comparison.feature.removeprefix("head.")
    is_item = role == "morph" and name[0].isupper()  # such as `Case`, of a whole bundle
    tokens = Document.from_words(["x"] * len(tags), morph=sorted(tags)).tokens
    test = dataclasses.replace(comparison, feature=name if is_item else "morph")
    return bool(tags) and bool(evaluate_condition(tokens, test).any())


def _advice(comparison: Comparison, role: str, tagsets: dict[str, set[str]]) -> str:
    """Returns the feature that has such a tag, or else the tags that this feature has."""
    for other in {"pos": ["upos"], "upos": ["pos"]}.get(role, ()):
        if _can_match(comparison, other, tagsets.get(other, set())):
            return f"Did you mean {condition_text(dataclasses.replace(comparison, feature=other))}?"
    tags, prefix = sorted(tagsets[role]), f"{comparison.feature}="
    if role == "morph":
        items = {item for bundle in tags for item in bundle.split("|")}
        values = [item.removeprefix(prefix) for item in items if item.startswith(prefix)]
        tags = sorted(values or {item.partition("=")[0] for item in items})
    if len(tags) > _TAGS_SHOWN and (close := difflib.get_close_matches(comparison.value, tags)):
        return f"The closest are: {', '.join(close)}."
    return f"It gives: {', '.join(tags[:_TAGS_SHOWN])}{', …' * (len(tags) > _TAGS_SHOWN)}."
