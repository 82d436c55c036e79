"""What a pipeline is made of, as plain data, and its YAML form."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from ..annotator import Annotator
from ..config.resources import Resources
from ..config.settings import Mapping, Strict, parse_yaml, place_of, validate
from ..errors import CaslineError, located
from ..typesystem.imports import load_type_system
from ..typesystem.maps import TypeMap, remapped, with_types

FORMAT_VERSION = 1


@dataclass
class Step:
    annotator: str | type[Annotator]
    parameters: dict[str, Any] = field(default_factory=dict)
    place: str = "pipeline"
    folder: Path | None = None
    views: tuple[str, ...] = ()
    """The views to work on, if not the document's own."""

    @property
    def name(self) -> str:
        return self.annotator if isinstance(self.annotator, str) else self.annotator.__name__


@dataclass
class Descriptor:
    steps: list[Step]
    language: str | None = None
    types: TypeMap | None = None
    model: Path | None = None
    given: tuple[str, ...] = ()
    """What the input is expected to hold already."""


class _File(Strict):
    format: int = 1
    description: str = ""
    language: Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")] | None = None
    extends: str | None = None
    types: str | None = None
    type_system: str | None = None
    model: str | None = None
    given: list[str] = Field(default=[])
    annotators: list[Any] = Field(default=[])


def read_descriptor(path: Path, resources: Resources, trail: tuple[Path, ...] = ()) -> Descriptor:
    content = parse_yaml(resources.text(path), path)
    file = validate(_File, content, content.place)
    if file.format > FORMAT_VERSION:
        raise CaslineError(f"{content.places['format']}: format is too new. Upgrade casline.")
    descriptor = Descriptor([])
    if file.extends:
        with located(content.places["extends"]):
            base = resources.find(file.extends, path.parent, "pipelines")
            if base in (*trail, path):
                raise CaslineError(f"{base} extends itself. Remove the 'extends'.")
            descriptor = read_descriptor(base, resources, (*trail, path))
    if "annotators" not in content and not file.extends:
        raise CaslineError(f"{content.place}: 'annotators' is missing. Add it.")
    place = place_of(content, "annotators", content.place)
    descriptor.steps += steps_of(content.get("annotators") or [], place, path.parent)
    descriptor.language = file.language or descriptor.language
    descriptor.given += tuple(file.given)
    if file.types:
        with located(content.places["types"]):
            descriptor.types = remapped(
                descriptor.types, TypeMap.load(file.types, resources, path.parent)
            )
    if file.type_system:
        with located(content.places["type_system"]):
            declared = load_type_system(resources.find(file.type_system, path.parent), resources)
            descriptor.types = with_types(descriptor.types, declared)
    if file.model:
        with located(content.places["model"]):
            descriptor.model = resources.find(file.model, path.parent, "models")
    return descriptor


def steps_of(entries: list[Any], place: str, folder: Path | None = None) -> list[Step]:
    """Steps from names, `{name: parameters}` entries and annotator objects."""
    steps = []
    for number, entry in enumerate(entries):
        here = place_of(entries, number, place)
        if isinstance(entry, Annotator):
            given = {name: getattr(entry, name) for name in sorted(entry.model_fields_set)}
            steps.append(Step(type(entry), given, here, folder))
            continue
        entry = {entry: None} if isinstance(entry, str) else entry
        if not isinstance(entry, dict) or len(entry) != 1:
            raise CaslineError(
                f"{here}: write a step as '- name' or '- name: {{parameter: value}}'. "
                "Parameters on lines of their own must be indented further than the name."
            )
        [(name, parameters)] = entry.items()
        if not isinstance(parameters, dict | None):
            raise CaslineError(f"{here}: write '- {name}: {{parameter: {parameters}}}'.")
        steps.append(Step(name, parameters or Mapping(here), here, folder))
    return steps
