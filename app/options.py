"""Each option, declared once, so that it means the same in every command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..pipeline import CaslineError


def _text(name: str, value: str, help: str, *short: str) -> Any:
    return Option(*short, name, metavar=value, help=help, show_default=False)


Inputs = Annotated[
    list[str] | None,
    Argument(metavar="INPUT", help="Files, folders, globs, archives or URLs; - is standard input."),
]
Corpora = Annotated[
    list[str] | None,
    Argument(metavar="CORPUS", help="CoNLL-U, XMI, word/TAG, Penn .pos or columns; or folders."),
]
PipelineName = Annotated[
    str | None,
    _text("--pipeline", "NAME", "A built-in pipeline or a descriptor. Default: english.", "-p"),
]
Models = Annotated[list[str] | None, _text("--model", "FILE", "A model to use; may be repeated.")]
Language = Annotated[str | None, _text("--language", "CODE", "Overrides what documents declare.")]
Folder = Annotated[
    str | None, _text("--output", "DIR", "A folder or URL. Without it, prints.", "-o")
]
To = Annotated[
    str | None, _text("--to", "FORMAT", "xmi (the default), conllu, json; see casline list.")
]
From = Annotated[
    str | None, _text("--from", "FORMAT", "The inputs' format, if their names do not tell.")
]
Encoding = Annotated[
    str | None, _text("--encoding", "NAME", "If not UTF-8, UTF-16 or Windows-1252.")
]
Types = Annotated[
    str | None, _text("--types", "MAP", "The type map to write: dkpro, uima, ctakes or a file.")
]
ReadTypes = Annotated[
    str | None, _text("--read-types", "MAP", "A type map of your own to read by.")
]
TypeSystem = Annotated[str | None, _text("--type-system", "FILE", "If it is not beside the input.")]
View = Annotated[str | None, _text("--view", "NAME", "The view of each CAS to work on.")]
Columns = Annotated[
    str | None, _text("--columns", "ROLES", "For column files, as in word,pos,_,name.")
]
TextField = Annotated[
    str | None, _text("--text-field", "NAME", "Of JSON Lines or CSV. Default: text.")
]
IdField = Annotated[
    str | None, _text("--id-field", "NAME", "Names each record's output. Default: id.")
]
Replace = Annotated[
    str | None, _text("--replace", "LAYERS", "Redoes layers that exist, as in pos,lemma.")
]
Confidence = Annotated[
    bool, Option("--confidence", help="Writes each tag's probability and rivals.")
]
Pack = Annotated[str | None, _text("--pack", "KIND", "gzip for each file; zip or tar for shards.")]
Workers = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Processes. Default: the usable cores.", show_default=False),
]
Scheduler = Annotated[
    str | None, _text("--scheduler", "URL", "Runs on Dask, as in tcp://host:8786.")
]
Timeout = Annotated[
    float, Option(min=0.01, metavar="SECONDS", help="The time limit for one document.")
]
Force = Annotated[
    bool, Option("--force", help="Overwrites files that are edited or not casline's.")
]
Tagger = Annotated[str | None, _text("--tagger", "NAME", "The kind to train. Default: hmm.")]
Layer = Annotated[str | None, _text("--layer", "NAME", "pos, name, chunk, or some.Type:feature.")]
Settings = Annotated[
    list[str] | None, _text("--set", "NAME=VALUE", "A training setting; see casline list TAGGER.")
]
TagMap = Annotated[str | None, _text("--tag-map", "MAP", "Maps the corpus's fine tags.")]
UposMap = Annotated[str | None, _text("--upos-map", "MAP", "Gives the corpus universal tags.")]
Report = Annotated[Path | None, _text("--report", "FILE.html", "Also writes a page.")]
Json = Annotated[bool, Option("--json", help="Prints JSON.")]


def listed(value: str | None) -> tuple[str, ...]:
    return tuple(part.strip() for part in (value or "").split(",") if part.strip())


def settings_of(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise CaslineError(f"--set {pair}: write it as NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs or ())


def refuse_to_replace(output: Path | None, inputs: list[str], suffix: str = "") -> None:
    """Called before the work, so that none is lost. With `suffix`, only its kind may go."""
    if output and output.is_dir():
        raise CaslineError(f"{output} is a folder. Name a file.")
    if output and any(output.resolve() == Path(name).resolve() for name in inputs):
        raise CaslineError(f"{output} is an input too. Name another output.")
    if output and suffix and output.exists() and output.suffix.lower() != suffix:
        raise CaslineError(f"{output} exists and is no {suffix} file. Name another output.")
