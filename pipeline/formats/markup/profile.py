"""Profiles: which elements of a kind of file are text, blocks, notes, metadata or left out."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, field_validator

from ...config.resources import Resources
from ...config.settings import StrictSettings, parse_yaml, validate
from ...errors import CaslineError
from .tree import Node

_STEP = re.compile(r"([\w:*-]+(?:\.\d+)?)?((?:[.#][\w-]+|\[[\w:-]+(?:[~^]?=[^\]]*)?\])*)")
_CONDITION = re.compile(r"([.#])([\w-]+)|\[([\w:-]+)(?:([~^]?=)([^\]]*))?\]")
_NEGATION = re.compile(r":not\(([^()]*)\)")
_STYLE_NOISE = re.compile(r"\s+|!\s*important")
_ROLES = (
    *("documents", "text", "skip", "keep", "ignore", "link_lists", "content", "inline"),
    *("blocks", "headings", "notes", "lines", "spaces", "line_ends", "separators", "joins"),
    *("superscripts", "subscripts", "links", "verbatim", "tokens", "sentences"),
)
_ROLES_WITH_KINDS = ("hidden", "omit", "boilerplate")
_CACHED_TAGS = 5_000


class _Condition(NamedTuple):
    """A selector's test on one attribute: present, equal (=), prefix (^=) or word (~=)."""

    attribute: str
    operator: str
    expected: str
    """In lower case, since HTML's keywords may be written in any."""

    def holds(self, node: Node) -> bool:
        value = node.attributes.get(self.attribute)
        if value is None or not self.operator:
            return value is not None
        value = value.lower()
        if self.operator != "~=":
            return (
                value.startswith(self.expected) if self.operator == "^=" else value == self.expected
            )
        if self.attribute == "style":
            return self.expected in _STYLE_NOISE.sub("", value).split(";")
        return self.expected in value.split()


class _Step(NamedTuple):
    """The part of a selector that tests one element: its name and its attributes."""

    key: str
    conditions: list[_Condition]

    def matches(self, node: Node) -> bool:
        if self.key != node.key and self.key != "*":
            return False
        return not self.conditions or all(test.holds(node) for test in self.conditions)


class Selector:
    """A CSS selector, such as `front title` or `lb[break=no]`. `@name` picks an attribute."""

    def __init__(self, text: str) -> None:
        negated = (part for listed in _NEGATION.findall(text) for part in listed.split(","))
        self._exceptions = [Selector(part) for part in negated]
        path, _, self.attribute = _NEGATION.sub("", text).partition("@")
        self.steps = [self._parse_step(part, text) for part in path.split() or ["*"]]

    @staticmethod
    def _parse_step(part: str, selector: str) -> _Step:
        match = _STEP.fullmatch(part)
        if not match:
            raise ValueError(
                f"'{selector}' is no selector such as 'div p', '.menu' or 'lb[break=no]'"
            )
        conditions = []
        for mark, word, name, operator, value in _CONDITION.findall(match[2]):
            if mark:
                name, operator, value = ("class", "~=", word) if mark == "." else ("id", "=", word)
            conditions.append(_Condition(name, operator, value.strip("\"'").lower()))
        return _Step((match[1] or "*").rpartition(":")[2].lower(), conditions)

    def matches(self, node: Node) -> bool:
        """Returns whether an element, with its ancestors, matches the selector."""
        if not self.steps[-1].matches(node):
            return False
        ancestor = node.parent
        for step in reversed(self.steps[:-1]):
            while ancestor and not step.matches(ancestor):
                ancestor = ancestor.parent
            if ancestor is None:
                return False
            ancestor = ancestor.parent
        return not any(exception.matches(node) for exception in self._exceptions)

    @property
    def needs_ancestors(self) -> bool:
        """Whether an element's name and attributes may not be enough to decide a match."""
        return bool(self.steps[1:] or self._exceptions)


class _TagMatches(NamedTuple):
    """What an element's name and attributes alone say about the selectors that match it."""

    labels: frozenset[str]
    undecided: list[tuple[Selector, str]]
    """The selectors that depend on its ancestors too, each with its label."""


class Selectors:
    """Many selectors with a label each. They are tested once for each distinct start tag."""

    def __init__(self, labelled: Iterable[tuple[str, str]]) -> None:
        self._by_element: dict[str, list[tuple[Selector, str]]] = defaultdict(list)
        self._by_attribute: dict[str, list[tuple[Selector, str]]] = defaultdict(list)
        self._tested_attributes: set[str] = set()
        self._matches_by_tag: dict[object, _TagMatches] = {}
        for text, label in labelled:
            selector = Selector(text)
            key, conditions = selector.steps[-1]
            self._tested_attributes.update(test.attribute for test in conditions)
            if key == "*" and conditions:
                self._by_attribute[conditions[0].attribute].append((selector, label))
            else:
                self._by_element[key].append((selector, label))

    def labels(self, node: Node) -> frozenset[str]:
        """Returns the labels of the selectors that match the element."""
        tag: object = node.key
        tested = self._tested_attributes
        if node.attributes and not tested.isdisjoint(node.attributes):
            tag = (tag, *[pair for pair in node.attributes.items() if pair[0] in tested])
        matches = self._matches_by_tag.get(tag)
        if matches is None:
            if len(self._matches_by_tag) >= _CACHED_TAGS:
                self._matches_by_tag.clear()
            matches = self._matches_by_tag[tag] = self._match_tag(node)
        labels, undecided = matches
        for selector, label in undecided:
            if label not in labels and selector.matches(node):
                labels |= {label}
        return labels

    def _match_tag(self, node: Node) -> _TagMatches:
        """Tests an element's name and attributes against each selector that could match them."""
        candidates = [*self._by_element.get(node.key, ()), *self._by_element.get("*", ())]
        for attribute in node.attributes:
            candidates += self._by_attribute.get(attribute, ())
        possible = [pair for pair in candidates if pair[0].steps[-1].matches(node)]
        return _TagMatches(
            frozenset(label for selector, label in possible if not selector.needs_ancestors),
            [(selector, label) for selector, label in possible if selector.needs_ancestors],
        )


class Profile(StrictSettings):
    """Says which elements of a markup format are text, blocks, notes, metadata or left out."""

    description: str = ""
    extends: str | None = None
    roots: list[str] = Field(default=[])
    documents: list[str] = Field(default=[])
    text: list[str] = Field(default=[])
    skip: list[str] = Field(default=[])
    keep: list[str] = Field(default=[])
    ignore: list[str] = Field(default=[])
    hidden: dict[str, list[str]] = Field(default={})
    omit: dict[str, list[str]] = Field(default={})
    boilerplate: dict[str, list[str]] = Field(default={})
    link_lists: list[str] = Field(default=[])
    content: list[str] = Field(default=[])
    inline: list[str] = Field(default=[])
    blocks: list[str] = Field(default=[])
    headings: list[str] = Field(default=[])
    notes: list[str] = Field(default=[])
    lines: list[str] = Field(default=[])
    spaces: list[str] = Field(default=[])
    line_ends: list[str] = Field(default=[])
    separators: list[str] = Field(default=[])
    joins: list[str] = Field(default=[])
    superscripts: list[str] = Field(default=[])
    subscripts: list[str] = Field(default=[])
    links: list[str] = Field(default=[])
    verbatim: list[str] = Field(default=[])
    tokens: list[str] = Field(default=[])
    sentences: list[str] = Field(default=[])
    names: dict[str, str] = Field(default={})
    chunks: dict[str, str] = Field(default={})
    choices: dict[str, list[str]] = Field(default={})
    features: dict[str, list[str]] = Field(default={})
    metadata: dict[str, list[str]] = Field(default={})
    guess_blocks: bool | None = None

    __hash__ = object.__hash__
    __eq__ = object.__eq__

    @field_validator("metadata", *_ROLES, *_ROLES_WITH_KINDS)
    @classmethod
    def _validate_selectors(cls, value: Any) -> Any:
        for selectors in value.values() if isinstance(value, dict) else [value]:
            for text in selectors:
                Selector(text)
        return value

    @cached_property
    def roles(self) -> Selectors:
        """All the profile's selectors, each labelled with its key, such as `blocks` or `skip`."""
        labelled = [(text, role) for role in _ROLES for text in getattr(self, role)]
        for role in _ROLES_WITH_KINDS:
            labelled += [(text, role) for texts in getattr(self, role).values() for text in texts]
        return Selectors(labelled)

    @cached_property
    def kinds(self) -> dict[str, Selectors]:
        """For each key that leaves text out, its selectors, labelled with the kind of text."""
        return {
            role: Selectors(
                (text, kind) for kind, texts in getattr(self, role).items() for text in texts
            )
            for role in _ROLES_WITH_KINDS
        }

    @cached_property
    def metadata_selectors(self) -> dict[str, list[Selector]]:
        """The parsed selectors for each metadata key, in order of preference."""
        return {key: list(map(Selector, texts)) for key, texts in self.metadata.items()}

    def merged_with(self, base: "Profile") -> "Profile":
        """Returns this profile merged with the one that it extends.

        Lists are concatenated, but `roots`, `text` and each key of a mapping override the base's.
        """
        merged: dict[str, Any] = {}
        for name in Profile.model_fields:
            value, base_value = getattr(self, name), getattr(base, name)
            if isinstance(value, dict):
                merged[name] = base_value | value
            elif isinstance(value, list):
                merged[name] = value if value and name in ("roots", "text") else value + base_value
            else:
                merged[name] = base_value if value is None else value
        return Profile.model_construct(**merged)


def load_profile(
    name: str, base: Path | None = None, extended_by: tuple[Path, ...] = ()
) -> Profile:
    """Loads a profile by built-in name or by path relative to `base`, following `extends`."""
    resources = Resources()
    path = resources.find(name, base, "profiles")
    if path in extended_by:
        raise CaslineError(f"{path} extends itself. Remove the 'extends'.")
    content = parse_yaml(resources.text(path), path)
    profile = validate(Profile, content, content.place)
    if profile.extends:
        return profile.merged_with(load_profile(profile.extends, path.parent, (*extended_by, path)))
    return profile


built_in_profile = cache(load_profile)
