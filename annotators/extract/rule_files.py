"""Reading the rules of `regex` and `patterns`, and what they become once they are loaded."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, TypeVar

from ...pipeline import CaslineError, Context
from ...pipeline.config.settings import place_of, validate
from .rule_based import Rule
from .rules import AnnotationSpec, ExtractionRule

R = TypeVar("R", bound=ExtractionRule)


@dataclass(frozen=True, eq=False, kw_only=True)
class LoadedRule(Rule):
    """A rule of `regex` or `patterns`, with the annotations that it adds for each match."""

    additions: list[AnnotationSpec]

    def why_nothing_was_added(self) -> str:
        """Returns the reason for which a match of this rule may add no annotation."""
        checks = [addition.check for addition in self.additions if addition.check]
        return f"fails 'check: {checks[0]}'" if checks else "the group of its 'span' is not in it"


def read_rules(context: Context, rules: str | Any) -> tuple[dict[str, Any], str]:
    """Returns the mapping of a rule file or of inline rules, and its place for errors."""
    if isinstance(rules, str):
        content, _ = context.yaml(rules)
        return content, content.place
    return {"rules": rules}, "rules"


def validate_rules(rule_class: type[R], written: Any, place: str) -> list[tuple[R, str, str]]:
    """Validates rules as `rule_class`, and returns each with its name, and its place for errors.

    A rule without a name is called after its file and line, as in `doses.yaml:3`.
    """
    rules = []
    for number, fields in enumerate(written if isinstance(written, list) else [written]):
        entry_place = place_of(written, number, place)
        rule = validate(
            rule_class, fields if isinstance(fields, dict) else {"match": fields}, entry_place
        )
        match_place = place_of(fields, "match", entry_place)
        has_line = match_place != place  # a rule that was given in Python has none
        name = rule.name or (PurePath(match_place).name if has_line else f"rule {number + 1}")
        rule_place = f"{match_place}: rule {rule.name or number + 1}"
        if "\b" in rule.match:
            raise CaslineError(
                f"{rule_place}: in double quotes, \\b is a backspace. Use single quotes."
            )
        rules.append((rule, name, rule_place))
    return rules
