"""Each option, declared once, so that it means the same in every command."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..pipeline import CaslineError
from ..pipeline.config.languages import languages
from ..pipeline.config.resources import built_in
from ..pipeline.plugins import installed


def _option(
    name: str,
    metavar: str,
    help: str,
    *short: str,
    choices: Callable[[], Iterable[str]] | None = None,
) -> Any:
    """Returns a Typer option that takes a value.

    `choices` supplies shell completions. Where none fits, the shell completes a file's name.
    """

    def complete(incomplete: str) -> list[str]:
        return [choice for choice in choices() if choice.startswith(incomplete)] if choices else []

    completion = complete if choices else None
    return Option(
        *short, name, metavar=metavar, help=help, show_default=False, autocompletion=completion
    )


def _built_in_names(folder: str) -> Callable[[], Iterable[str]]:
    """Returns a function that lists the built-in resources of a folder, for completion."""
    return partial(built_in, folder)


def _format_names(writing: bool) -> Iterable[str]:
    """Returns the names of the formats that can be written, or else of those that can be read."""
    from ..pipeline.formats import installed_formats

    return [
        name
        for name, file_format in installed_formats().items()
        if (file_format.write if writing else file_format.is_readable)
    ]


Inputs = Annotated[
    list[str] | None,
    Argument(metavar="INPUT", help="Files, folders, globs, archives or URLs; - is standard input."),
]
Corpora = Annotated[
    list[str] | None,
    Argument(metavar="CORPUS", help="Files or folders in any annotated format."),
]
PipelineName = Annotated[
    list[str] | None,
    _option(
        "--pipeline",
        "NAME",
        "A built-in pipeline or a descriptor file; may be repeated, one per language. "
        "Default: the built-in one for the document's language.",
        "-p",
        choices=_built_in_names("pipelines"),
    ),
]
Models = Annotated[
    list[str] | None,
    _option(
        "--model",
        "FILE",
        "A trained model, as a file or a built-in name; may be repeated.",
        choices=_built_in_names("models"),
    ),
]
Language = Annotated[
    str | None,
    _option(
        "--language",
        "CODE",
        "The language, such as de. Default: declared or detected per document.",
        choices=languages,
    ),
]
OutputPath = Annotated[
    str | None,
    _option(
        "--output", "DIR", "The output folder, URL or table file. Default: standard output.", "-o"
    ),
]
To = Annotated[
    str | None,
    _option(
        "--to",
        "FORMAT",
        "The output format: xmi, conllu, tei, csv and more; see casline list.",
        choices=partial(_format_names, True),
    ),
]
InputFormat = Annotated[
    str | None,
    _option(
        "--from",
        "FORMAT",
        "The input format. Default: detected.",
        choices=partial(_format_names, False),
    ),
]
Encoding = Annotated[
    str | None, _option("--encoding", "NAME", "The inputs' character encoding. Default: detected.")
]
Types = Annotated[
    str | None,
    _option(
        "--types",
        "MAP",
        "The type map to write: dkpro, uima, ctakes or a file.",
        choices=_built_in_names("typemaps"),
    ),
]
ReadTypes = Annotated[
    str | None, _option("--read-types", "MAP", "A custom type map for reading CAS files.")
]
TypeSystem = Annotated[
    str | None,
    _option("--type-system", "FILE", "The UIMA type system, if it is not beside the input."),
]
View = Annotated[str | None, _option("--view", "NAME", "The CAS view (sofa) to process.")]
Columns = Annotated[
    str | None,
    _option(
        "--columns", "ROLES", "What each column of a column file holds, as in word,pos,_,name."
    ),
]
Profile = Annotated[
    str | None,
    _option(
        "--profile",
        "NAME",
        "How to read markup: tei, jats, html or a YAML file.",
        choices=_built_in_names("profiles"),
    ),
]
Fields = Annotated[
    str | None, _option("--fields", "NAMES", "The columns to write, as in word,lemma,pos.")
]
WithSentence = Annotated[
    bool, Option("--with-sentence", help="Add the enclosing sentence to each row of a table.")
]
Tagsets = Annotated[
    list[str] | None, _option("--tagset", "FILE", "Descriptions of your tags, for HTML output.")
]
Users = Annotated[
    list[str] | None,
    _option("--user", "NAME", "Read only this user's annotations from an INCEpTION export."),
]
States = Annotated[
    list[str] | None,
    _option("--state", "STATE", "Read only documents in this INCEpTION state, such as finished."),
]
TextField = Annotated[
    str | None,
    _option("--text-field", "NAME", "The text field of JSON Lines, CSV or Parquet. Default: text."),
]
IdField = Annotated[
    str | None,
    _option("--id-field", "NAME", "The field that names each record's output. Default: id."),
]
Replace = Annotated[
    str | None,
    _option("--replace", "LAYERS", "Annotate these existing layers again, as in pos,lemma."),
]
Confidence = Annotated[
    bool, Option("--confidence", help="Write the probabilities of tags and of syntactic heads.")
]
Provenance = Annotated[
    bool, Option("--provenance", help="Record each annotation's rule, and context's triggers.")
]
Pack = Annotated[
    str | None,
    _option("--pack", "KIND", "Compress the output: gzip for each file, or zip or tar shards."),
]
Workers = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Worker processes. Default: one per core.", show_default=False),
]
Scheduler = Annotated[
    str | None, _option("--scheduler", "URL", "Run on this Dask scheduler, as in tcp://host:8786.")
]
Timeout = Annotated[
    float, Option(min=0.01, metavar="SECONDS", help="The time limit for one document.")
]
Force = Annotated[
    bool, Option("--force", help="Overwrite files that were edited, or that casline did not write.")
]
Tagger = Annotated[
    str | None,
    _option(
        "--tagger",
        "NAME",
        "The kind of tagger to train. Default: hmm.",
        choices=partial(installed, "taggers"),
    ),
]
Layer = Annotated[
    str | None,
    _option("--layer", "NAME", "The annotation layer, such as name or some.Type:feature."),
]
GoldLayer = Annotated[
    str | None,
    _option("--gold-layer", "NAME", "What the gold calls --layer, as in Symptom:Negation."),
]
Settings = Annotated[
    list[str] | None, _option("--set", "NAME=VALUE", "A training setting; see casline list TAGGER.")
]
TagMap = Annotated[
    str | None,
    _option("--tag-map", "MAP", "A tag map that converts the corpus's fine-grained POS tags."),
]
UposMap = Annotated[
    str | None,
    _option("--upos-map", "MAP", "A tag map from the corpus's POS tags to universal ones (UPOS)."),
]
Report = Annotated[Path | None, _option("--report", "FILE.html", "Also write an HTML report.")]
Json = Annotated[bool, Option("--json", help="Print the results as JSON.")]


def split_commas(value: str | None) -> tuple[str, ...]:
    """Splits an option's comma-separated value into its non-empty parts."""
    return tuple(part.strip() for part in (value or "").split(",") if part.strip())


def parse_settings(pairs: list[str] | None) -> dict[str, str]:
    """Parses the NAME=VALUE pairs of `--set` into a dictionary."""
    for pair in pairs or ():
        if "=" not in pair:
            raise CaslineError(f"--set {pair}: write it as NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs or ())


@dataclass(frozen=True)
class InputOptions:
    """Input options."""

    format: InputFormat = None
    encoding: Encoding = None
    columns: Columns = None
    profile: Profile = None
    read_types: ReadTypes = None
    type_system: TypeSystem = None
    view: View = None
    user: Users = None
    state: States = None

    def arguments(self) -> dict[str, Any]:
        """Returns these options as keyword arguments for `read_options`."""
        return {
            "format": self.format,
            "encoding": self.encoding,
            "columns": split_commas(self.columns),
            "profile": self.profile,
            "types": self.read_types,
            "type_system": self.type_system,
            "view": self.view,
            "users": split_commas(",".join(self.user or ())),
            "states": split_commas(",".join(self.state or ())),
        }


@dataclass(frozen=True)
class ExecutionOptions:
    """Run options."""

    text_field: TextField = None
    id_field: IdField = None
    pack: Pack = None
    workers: Workers = None
    scheduler: Scheduler = None
    timeout: Timeout = 600
    force: Force = False


@dataclass(frozen=True)
class OutputOptions:
    """Output options."""

    output: OutputPath = None
    to: To = None
    types: Types = None
    layer: Layer = None
    fields: Fields = None
    with_sentence: WithSentence = False
    tagset: Tagsets = None


@dataclass(frozen=True)
class LabelOptions:
    """Label options."""

    layer: Layer = None
    language: Language = None
    settings: Settings = None
    tag_map: TagMap = None
    upos_map: UposMap = None
