"""Reading and validating YAML settings, so that every error can name its line."""

import re
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from ..errors import CaslineError, suggest
from .resources import BUILT_IN

M = TypeVar("M", bound=BaseModel)
MAX_NODES = 1_000_000
MAX_DEPTH = 30


class StrictSettings(BaseModel):
    """The base class of settings, which refuses unknown names."""

    model_config = ConfigDict(extra="forbid", defer_build=True, protected_namespaces=())


class LocatedMapping(dict[str, Any]):
    """A YAML mapping that remembers where it and each of its keys stood."""

    def __init__(self, place: str = "") -> None:
        super().__init__()
        self.place = place
        self.blocks = set[str]()
        """The keys whose values are block scalars, which follow `|` or `>`."""
        self.places: dict[str | int, str] = {}


class _LocatedList(list[Any]):
    """A YAML list that remembers where each item stood."""

    def __init__(self) -> None:
        super().__init__()
        self.places: dict[str | int, str] = {}


def place_of(container: object, key: str | int, otherwise: str) -> str:
    """Returns the `file:line` of a key or index of parsed YAML, or `otherwise` if unknown."""
    places: dict[str | int, str] = getattr(container, "places", {})
    return places.get(key, otherwise)


def _is_block_scalar(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.style in ("|", ">")


def parse_yaml(text: str, path: Path) -> LocatedMapping:
    """Parses YAML into a mapping that knows the line of each value.

    Scalars stay strings until a field's type reads them: `no` may be Norwegian or false.
    """
    node_count = 0

    def convert(node: yaml.Node, depth: int) -> Any:
        nonlocal node_count
        node_count += 1
        place = f"{path}:{node.start_mark.line + 1}"
        if node_count > MAX_NODES or depth > MAX_DEPTH:
            raise CaslineError(f"{place}: more than {MAX_NODES} values or {MAX_DEPTH} levels.")
        if _is_block_scalar(node):
            # YAML keeps a block's final line break, which nobody means as part of the value.
            return node.value.removesuffix("\n")
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in ("", "~", "null") else node.value
        if isinstance(node, yaml.SequenceNode):
            items = _LocatedList()
            for number, item in enumerate(node.value):
                items.append(convert(item, depth + 1))
                items.places[number] = f"{path}:{item.start_mark.line + 1}"
            return items
        mapping = LocatedMapping(place)
        for key, value in node.value:
            name, key_place = str(key.value), f"{path}:{key.start_mark.line + 1}"
            if name in mapping:
                raise CaslineError(
                    f"{key_place}: '{name}' is set twice, first at {mapping.places[name]}. "
                    "Remove one."
                )
            mapping[name], mapping.places[name] = convert(value, depth + 1), key_place
            if _is_block_scalar(value):
                mapping.blocks.add(name)
        return mapping

    # libyaml is ten times as fast, but its errors say less, and deep nesting overflows its stack.
    uses_libyaml = yaml.__with_libyaml__ and path.is_relative_to(BUILT_IN)
    try:
        root = yaml.compose(text, yaml.CBaseLoader if uses_libyaml else yaml.BaseLoader)
    except RecursionError:
        raise CaslineError(f"{path}: more than {MAX_DEPTH} levels. Flatten it.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or error
        remedy = "Indent with spaces, and quote values that hold ':', '#' or brackets."
        if "escape" in str(problem):
            remedy = "Put a value with backslashes in single quotes."
        raise CaslineError(
            f"{path}:{mark.line + 1 if mark else 1}: not valid YAML: {problem}. {remedy}"
        ) from None
    content = LocatedMapping(f"{path}:1") if root is None else convert(root, 0)
    if not isinstance(content, LocatedMapping):
        raise CaslineError(f"{path}:1: expected lines of the form 'name: value'.")
    return content


def validate(model: type[M], values: dict[str, Any], place: str) -> M:
    """Returns the pydantic model built from the values, or raises an error naming the bad line."""
    try:
        return model.model_validate(
            {name: value for name, value in values.items() if value is not None}
        )
    except ValidationError as failure:
        # A misspelt name also makes the right one missing; the misspelling is the cause. Of a
        # union's members, the one that got deepest into the value is the one that was meant.
        error = max(failure.errors(), key=lambda e: (e["type"] == "extra_forbidden", len(e["loc"])))
    container: Any = values
    name = ""
    for key in error["loc"]:
        place = place_of(container, key, place)
        present = key in container if isinstance(container, dict) else isinstance(key, int)
        if isinstance(key, str) and (present or error["type"] == "missing"):
            name = key
        if present and isinstance(container, dict | list):
            container = container[key]  # type: ignore[index]
    if error["type"] == "extra_forbidden":
        valid_names = set(model.model_fields) if len(error["loc"]) == 1 else _nested_names(model)
        raise CaslineError(f"{place}: unknown setting '{name}'. {suggest(name, valid_names)}")
    if error["type"] == "missing":
        raise CaslineError(f"{place}: '{name}' is missing. Add it.")
    problem = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    problem = re.sub(r", unable to .*| or instance of \w+", "", problem).rstrip(".")
    subject = f"'{name}' cannot be {error['input']!r}: " if name else ""
    raise CaslineError(f"{place}: {subject}{problem}.")


def _nested_names(model: type[BaseModel]) -> set[str]:
    """Returns the field names of all the models that are nested in this one."""
    definitions = model.model_json_schema().get("$defs", {}).values()
    return {name for definition in definitions for name in definition.get("properties", {})}
