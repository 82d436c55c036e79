"""Pipeline descriptors as plain data, and reading them from YAML."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from ..annotator import Annotator
from ..config.languages import described, language_of
from ..config.resources import BUILT_IN, Resources
from ..config.settings import LocatedMapping, StrictSettings, parse_yaml, place_of, validate
from ..data.document import PathLike
from ..errors import CaslineError, located
from ..model import Model
from ..plugins import installed
from ..typesystem.descriptors import load_type_system
from ..typesystem.maps import TypeMap, with_type_map, with_type_system

FORMAT_VERSION = 1


@dataclass
class Step:
    """One entry of a descriptor: an annotator, by name or class, and its parameters."""

    annotator: str | type[Annotator]
    parameters: dict[str, Any] = field(default_factory=dict)
    place: str = "pipeline"
    """The file and line that errors in this step are reported at."""
    folder: Path | None = None
    views: tuple[str, ...] = ()
    """The views to work on, if not the document's own."""

    @property
    def name(self) -> str:
        return self.annotator if isinstance(self.annotator, str) else self.annotator.__name__

    @property
    def is_bundled(self) -> bool:
        """Whether the step is listed in one of the pipelines that come with casline."""
        return self.folder == BUILT_IN / "pipelines"


@dataclass
class Descriptor:
    """The steps and settings of a pipeline, before anything is loaded."""

    steps: list[Step]
    language: str | None = None
    types: TypeMap | None = None
    model: Path | None = None
    given: tuple[str, ...] = ()
    """The layers and token features that the input is expected to have already."""

    @property
    def has_parser(self) -> bool:
        return any(step.name == "parser" for step in self.steps)

    def with_types(
        self, resources: Resources, type_map: PathLike | None, type_system: PathLike | None
    ) -> "Descriptor":
        """Returns a copy that uses this type map and this UIMA type system, where given."""
        types = self.types
        if type_map:
            types = with_type_map(types, TypeMap.load(type_map, resources))
        if type_system:
            types = with_type_system(
                types, load_type_system(resources.find(type_system), resources)
            )
        return replace(self, types=types)


class _DescriptorFile(StrictSettings):
    """The keys of a YAML descriptor."""

    format: int = 1
    description: str = ""
    language: Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")] | None = None
    extends: str | list[str] | None = None
    types: str | None = None
    type_system: str | None = None
    model: str | None = None
    given: list[str] = Field(default=[])
    annotators: list[Any] = Field(default=[])


def read_descriptors(
    path: Path, resources: Resources, extended_by: tuple[Path, ...] = ()
) -> list[Descriptor]:
    """Reads a YAML descriptor, and returns it merged with each pipeline that it `extends`.

    There are several if it extends a pipeline for each language, as `full` does. `extended_by`
    lists the files that led to this one, to detect a cycle.
    """
    content = parse_yaml(resources.text(path), path)
    file = validate(_DescriptorFile, content, content.place)
    if file.format > FORMAT_VERSION:
        raise CaslineError(f"{content.places['format']}: format is too new. Upgrade casline.")
    descriptors = [Descriptor([])]
    if file.extends:
        with located(content.places["extends"]):
            descriptors = _read_bases(file, resources, (*extended_by, path))
    elif "annotators" not in content:
        raise CaslineError(f"{content.place}: 'annotators' is missing. Add it.")
    place = place_of(content, "annotators", content.place)
    steps = parse_steps(content.get("annotators") or [], place, path.parent)
    for descriptor in descriptors:
        descriptor.steps += steps
        descriptor.language = file.language or descriptor.language
        descriptor.given += tuple(file.given)
        if file.types:
            with located(content.places["types"]):
                type_map = TypeMap.load(file.types, resources, path.parent)
                descriptor.types = with_type_map(descriptor.types, type_map)
        if file.type_system:
            with located(content.places["type_system"]):
                declared = load_type_system(
                    resources.find(file.type_system, path.parent), resources
                )
                descriptor.types = with_type_system(descriptor.types, declared)
        if file.model:
            with located(content.places["model"]):
                descriptor.model = resources.find(file.model, path.parent, "models")
    return descriptors


def _read_bases(
    file: _DescriptorFile, resources: Resources, extended_by: tuple[Path, ...]
) -> list[Descriptor]:
    """Reads the pipelines or models that a file extends. Of several, its `language` keeps one."""
    bases = []
    for name in [file.extends] if isinstance(file.extends, str) else file.extends or ():
        path = resources.find(name, extended_by[-1].parent, "pipelines")
        if path in extended_by:
            raise CaslineError(f"{path} extends itself. Remove the 'extends'.")
        if path.suffix.lower() == ".model":
            model = Model.from_bytes(resources.read(path), path)
            bases.append(Descriptor(steps_of_models([model]), model.language, model=path))
        else:
            bases += read_descriptors(path, resources, extended_by)
    if len(bases) == 1:
        return bases
    by_language = {code: base for base in bases if (code := language_of(base.language))}
    if len(by_language) < len(bases):
        raise CaslineError(
            "of several pipelines, each document gets the one for its language, so each must have "
            "a 'language' of its own. To run one after another, let the second extend the first."
        )
    if code := language_of(file.language):
        if code not in by_language:
            raise CaslineError(
                f"it has no pipeline for {described(code)}, only for {', '.join(by_language)}. "
                "Train a model for it with casline train, and extend that model instead."
            )
        return [by_language[code]]
    if file.model:
        raise CaslineError(
            "it has several languages, and 'model' is for one. Add a line such as 'language: en', "
            "or name the model with --model, which leaves the other languages as they are."
        )
    return bases


def parse_steps(entries: list[Any], place: str, folder: Path | None = None) -> list[Step]:
    """Returns the steps for annotator names, `{name: parameters}` entries and annotators."""
    steps = []
    for number, entry in enumerate(entries):
        entry_place = place_of(entries, number, place)
        if isinstance(entry, Annotator):
            parameters = {name: getattr(entry, name) for name in sorted(entry.model_fields_set)}
            steps.append(Step(type(entry), parameters, entry_place, folder))
            continue
        entry = {entry: None} if isinstance(entry, str) else entry
        if not isinstance(entry, dict) or len(entry) != 1:
            raise CaslineError(
                f"{entry_place}: write a step as '- name' or '- name: {{parameter: value}}'. "
                "Parameters on lines of their own must be indented further than the name."
            )
        [(name, parameters)] = entry.items()
        if not isinstance(parameters, dict | None):
            raise CaslineError(f"{entry_place}: write '- {name}: {{parameter: {parameters}}}'.")
        steps.append(Step(name, parameters or LocatedMapping(entry_place), entry_place, folder))
    return steps


def steps_of_models(models: list[Model]) -> list[Step]:
    """Returns the steps that the models list, each once, with a POS model's steps first."""
    steps: dict[tuple[str, object], Step] = {}
    for model in sorted(models, key=lambda model: "pos" not in model.parts):
        for step in parse_steps(model.annotators, model.name):
            if step.name not in installed("annotators"):  # a model file must never name code
                raise CaslineError(f"{model.name}: unknown annotator '{step.name}'. Install it.")
            steps.setdefault((step.name, step.parameters.get("layer")), step)
    return list(steps.values())
