"""Files of rules, and what a step that has them tells the steps after it."""

from collections.abc import Iterable
from typing import Any, TypeVar

from pydantic import BaseModel

from ...pipeline import CaslineError, Context
from ...pipeline.config.settings import place_of, validate
from .additions import Addition
from .scopes import WHOLE_TEXT

M = TypeVar("M", bound=BaseModel)

_FROM_FILES = ("paragraph", "heading", "zone", "element", "region", WHOLE_TEXT)
"""Layers that an input may bring, without a step having to provide them."""


def read_rules(context: Context, rules: str | Any, **inline: Any) -> tuple[dict[str, Any], str]:
    """The content of a file, or the like for rules that stand in the descriptor; and its place."""
    if isinstance(rules, str):
        content, _ = context.yaml(rules)
        return content, content.place
    return {"rules": rules, **inline}, "rules"


def each_rule(kind: type[M], listed: Any, place: str) -> list[tuple[M, str]]:
    """With how messages name it."""
    found = []
    for number, fields in enumerate(listed if isinstance(listed, list) else [listed]):
        here = place_of(listed, number, place)
        rule = validate(kind, fields if isinstance(fields, dict) else {"match": fields}, here)
        name = getattr(rule, "name", "") or number + 1
        here = f"{place_of(fields, 'match', here)}: rule {name}"
        if "\b" in getattr(rule, "match", ""):
            raise CaslineError(f"{here}: in double quotes, \\b is a backspace. Use single quotes.")
        found.append((rule, here))
    return found


def declare(context: Context, layer: str, features: Iterable[str]) -> None:
    """So that a later pattern's slip in a feature's name is caught before the first document."""
    context.shared.setdefault(("features", layer), set()).update(features)


def declare_all(context: Context, additions: Iterable[Addition]) -> list[str]:
    for each in (listed := list(additions)):
        declare(context, each.layer or "", each.features)
    return [each.layer or "" for each in listed]


def declared(context: Context, layer: str) -> set[str] | None:
    found: set[str] | None = context.shared.get(("features", layer))
    return found


def as_need(context: Context, layer: str, feature: str) -> str | None:
    """The role that an earlier step must give for this, if any."""
    if layer == "token":
        return None if feature in _FROM_FILES else feature or None
    if not feature:
        return None if layer in _FROM_FILES or "." in layer else layer
    known = declared(context, layer)
    return None if known is None or feature in known else f"{layer}:{feature}"
