"""Profiles: which elements of a kind of file are text, blocks, notes, metadata or left out."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, field_validator

from ...config.resources import Resources
from ...config.settings import Strict, parse_yaml, validate
from ...errors import CaslineError
from .tree import Node

_STEP = re.compile(r"([\w:*-]+(?:\.\d+)?)?((?:[.#][\w-]+|\[[\w:-]+(?:[~^]?=[^\]]*)?\])*)")
_CONDITION = re.compile(r"([.#])([\w-]+)|\[([\w:-]+)(?:([~^]?=)([^\]]*))?\]")
ROLES = ("skip", "keep", "blocks", "headings", "notes", "lines", "spaces", "joins", "verbatim")
ROLES_OF_SPANS = ("tokens", "sentences")


class _Step(NamedTuple):
    key: str
    conditions: list[tuple[str, str, str]]

    def fits(self, node: Node) -> bool:
        if self.key not in ("*", node.key):
            return False
        return all(_holds(node.attributes.get(name), *test) for name, *test in self.conditions)


def _holds(value: str | None, operator: str, wanted: str) -> bool:
    if value is None or not operator:
        return value is not None
    if operator == "~=":
        return wanted in value.split()
    return value.startswith(wanted) if operator == "^=" else value == wanted


class Selector:
    """As in CSS: `note`, `front title`, `.menu`, `lb[break=no]`. `@name` picks an attribute."""

    def __init__(self, text: str) -> None:
        path, _, self.attribute = text.partition("@")
        self.steps = [self._step(part, text) for part in path.split() or ["*"]]

    @staticmethod
    def _step(part: str, whole: str) -> _Step:
        found = _STEP.fullmatch(part)
        if not found:
            raise ValueError(f"'{whole}' is no selector such as 'div p', '.menu' or 'lb[break=no]'")
        conditions = []
        for mark, word, name, operator, value in _CONDITION.findall(found[2]):
            short = ("class", "~=", word) if mark == "." else ("id", "=", word)
            conditions.append(short if mark else (name, operator, value.strip("\"'")))
        return _Step((found[1] or "*").rpartition(":")[2].lower(), conditions)

    def fits(self, node: Node) -> bool:
        if not self.steps[-1].fits(node):
            return False
        above = node.parent
        for step in reversed(self.steps[:-1]):
            while above and not step.fits(above):
                above = above.parent
            if above is None:
                return False
            above = above.parent
        return True


class Selectors:
    """Many selectors with a label each, looked up by an element's name."""

    def __init__(self, labelled: Iterable[tuple[str, str]]) -> None:
        self._certain: dict[str, frozenset[str]] = defaultdict(frozenset)
        self._conditional: dict[str, list[tuple[Selector, str]]] = defaultdict(list)
        for text, label in labelled:
            selector = Selector(text)
            *above, (key, conditions) = selector.steps
            if above or conditions or key == "*":
                self._conditional[key].append((selector, label))
            else:
                self._certain[key] |= {label}

    def labels(self, node: Node) -> frozenset[str]:
        found = self._certain.get(node.key, frozenset())
        for key in (node.key, "*"):
            for selector, label in self._conditional.get(key, ()):
                if selector.fits(node):
                    found |= {label}
        return found


class Profile(Strict):
    description: str = ""
    extends: str | None = None
    roots: list[str] = Field(default=[])
    documents: list[str] = Field(default=[])
    text: list[str] = Field(default=[])
    skip: list[str] = Field(default=[])
    keep: list[str] = Field(default=[])
    blocks: list[str] = Field(default=[])
    headings: list[str] = Field(default=[])
    notes: list[str] = Field(default=[])
    lines: list[str] = Field(default=[])
    spaces: list[str] = Field(default=[])
    joins: list[str] = Field(default=[])
    verbatim: list[str] = Field(default=[])
    tokens: list[str] = Field(default=[])
    sentences: list[str] = Field(default=[])
    names: dict[str, str] = Field(default={})
    choices: dict[str, list[str]] = Field(default={})
    features: dict[str, list[str]] = Field(default={})
    metadata: dict[str, list[str]] = Field(default={})
    guess_blocks: bool | None = None

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    @field_validator("documents", "text", "metadata", *ROLES, *ROLES_OF_SPANS)
    @classmethod
    def _are_selectors(cls, given: Any) -> Any:
        for own in given.values() if isinstance(given, dict) else [given]:
            list(map(Selector, own))
        return given

    @cached_property
    def roles(self) -> Selectors:
        names = ("documents", "text", *ROLES, *ROLES_OF_SPANS)
        return Selectors((text, role) for role in names for text in getattr(self, role))

    @cached_property
    def metadata_selectors(self) -> dict[str, list[Selector]]:
        return {key: list(map(Selector, own)) for key, own in self.metadata.items()}

    def over(self, base: "Profile") -> "Profile":
        """Its lists add to the base's, but `roots`, `text` and each key of a mapping replace."""
        merged: dict[str, Any] = {}
        for name in Profile.model_fields:
            own, other = getattr(self, name), getattr(base, name)
            if isinstance(own, dict):
                merged[name] = other | own
            elif isinstance(own, list):
                merged[name] = own if own and name in ("roots", "text") else own + other
            else:
                merged[name] = other if own is None else own
        return Profile.model_construct(**merged)


def load_profile(name: str, base: Path | None = None, trail: tuple[Path, ...] = ()) -> Profile:
    resources = Resources()
    path = resources.find(name, base, "profiles")
    if path in trail:
        raise CaslineError(f"{path} extends itself. Remove the 'extends'.")
    content = parse_yaml(resources.text(path), path)
    profile = validate(Profile, content, content.place)
    if profile.extends:
        return profile.over(load_profile(profile.extends, path.parent, (*trail, path)))
    return profile


built_in_profile = cache(load_profile)
