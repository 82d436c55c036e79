"""`casline check` and `casline list`."""

import inspect
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import BaseModel
from typer import Argument

from ..pipeline import CaslineError, Model, Pipeline
from ..pipeline.config.resources import built_in
from ..pipeline.config.settings import parse_yaml
from ..pipeline.data.column import as_text
from ..pipeline.errors import suggest
from ..pipeline.formats import installed_formats
from ..pipeline.plugins import installed
from ..pipeline.wording import counted
from . import options as o
from .terminal import print_table, say

_RESOURCE_TITLES = {
    "pipelines": "Pipelines (-p)",
    "typemaps": "Type maps (--types)",
    "tagmaps": "Tag maps",
    "tagsets": "Tagsets, described in HTML output",
    "rules": "Tokenizer rules",
    "profiles": "Profiles for markup (--profile)",
}


def check(
    descriptor: Annotated[str | None, Argument(metavar="[NAME]", help="The same as -p.")] = None,
    pipeline: o.PipelineName = None,
    model: o.Models = None,
    language: o.Language = None,
    types: o.Types = None,
) -> None:
    """Validate a pipeline and show its steps, without reading a document."""
    loaded = Pipeline.load(
        pipeline or descriptor, model=model or (), language=language, types=types
    )
    codes = loaded.languages if pipeline or descriptor else []
    for checked in dict.fromkeys(map(loaded.for_language, codes)) or [loaded]:
        _print_checked(checked)


def _print_checked(pipeline: Pipeline) -> None:
    """Prints what each step of a loaded pipeline requires and provides, and what it loaded."""
    from ..annotators.extract.explain.tagsets import impossible_tags

    steps = zip(pipeline.steps, pipeline.annotators)
    print_table(
        [
            ["step", "needs", "provides"],
            *(
                [step.name, ", ".join(annotator.requires), ", ".join(annotator.provides)]
                for step, annotator in steps
            ),
        ]
    )
    if summaries := [[line] for annotator in pipeline.annotators for line in annotator.summary()]:
        print_table(summaries)
    for warning in (warnings := impossible_tags(pipeline.annotators)):
        say(f"casline: warning: {warning}")
    verdict = f"loads, with {counted(len(warnings), 'warning')}" if warnings else "is in order"
    print(
        f"The pipeline {verdict}. Language: {pipeline.language or 'any'}. "
        f"Types: {pipeline.settings()['types']}."
    )


def summary_of(described: type) -> str:
    """Returns the first line of a class's docstring."""
    return (inspect.getdoc(described) or "").partition("\n")[0]


def parameters_of(settings: type[BaseModel]) -> list[list[str]]:
    """Returns a row of name, default and help text for each parameter of a settings class."""
    rows = []
    for name, field in settings.model_fields.items():
        default = "" if field.default in (None, {}) else field.default
        if field.is_required():
            default = "(required)"
        help = field.description or ""
        if choices := [choice for choice in get_args(field.annotation) if isinstance(choice, str)]:
            help += f" One of: {' | '.join(choices)}."
        rows.append([name, as_text(default), help.strip()])
    return rows


def list_parts(
    name: Annotated[
        str | None, Argument(help="An annotator, a tagger or a model, to describe.")
    ] = None,
) -> None:
    """List the annotators, taggers, pipelines, models, formats and maps."""
    from ..annotators.tag.tagger import tagger_class

    annotators, taggers = installed("annotators"), installed("taggers")
    if name is None:
        _list_everything()
    elif name in annotators:
        _describe_parameters(annotators[name].load())
    elif name in taggers:
        _describe_parameters(tagger_class(name))
    elif name in built_in("models") or Path(name).is_file():
        _describe_model(Model.load(name))
    else:
        hint = suggest(name, [*annotators, *taggers, *built_in("models")])
        raise CaslineError(f"no annotator, tagger or model is called '{name}'. {hint}")


def _list_everything() -> None:
    """Prints tables of the installed annotators, taggers, built-in resources and formats."""
    annotators = [
        [name, summary_of(entry_point.load())]
        for name, entry_point in sorted(installed("annotators").items())
    ]
    print_table([["Annotators", ""], *annotators])
    print_table(
        [
            ["Taggers (--tagger)", ", ".join(installed("taggers"))],
            ["Models (--model)", ", ".join(built_in("models"))],
        ]
    )
    for folder, title in _RESOURCE_TITLES.items():
        resources = [
            [name, parse_yaml(path.read_text("utf-8"), path)["description"]]
            for name, path in built_in(folder).items()
        ]
        print_table([[title, ""], *resources])
    formats = [
        [
            file_format.name,
            "in" if file_format.is_readable else "",
            "out" if file_format.write else "",
            file_format.description,
        ]
        for file_format in installed_formats().values()
    ]
    print_table([["Formats (--from, --to)", "", "", ""], *formats])


def _describe_parameters(component: Any) -> None:
    """Prints the summary and the parameters of an annotator's or a tagger's class."""
    print(summary_of(component) + "\n")
    settings = getattr(component, "Settings", component)
    print_table([["parameter", "default", ""], *parameters_of(settings)])


def _describe_model(model: Model) -> None:
    """Prints a model's language, parts and credits, and the tags of each of its taggers."""
    from ..annotators.tag.tagger import load_tagger

    print_table(
        [
            ["language", model.language or "unknown"],
            ["parts", ", ".join(model.parts)],
            *(["credits", line] for line in model.credits.splitlines()),
        ]
    )
    for part in [part for part, content in model.parts.items() if "tagger" in content]:
        tagger = model.build(part, load_tagger)
        tags = sorted({label[0] for label in tagger.labels})
        print(
            f"{part}: {model.parts[part]['tagger']}, "
            f"{len(tagger.words):,} words, {len(tags):,} tags"
        )
        print_table([[" ".join(tags)], *([line] for line in tagger.describe().splitlines())])
