"""The command-line parser: its commands, their groups of options, and how errors are shown."""

import importlib
import inspect
import logging
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperCommand

from ..pipeline.errors import CaslineError, describe
from .terminal import StderrHandler, say


class CommandEntry(NamedTuple):
    """Where a command's function is, and what the help says of it without importing it."""

    function: str
    """`module:function`, for a module of this package."""
    summary: str
    example: str


COMMANDS = {
    "run": CommandEntry(
        "annotate:run",
        "Annotate documents. The same command resumes an interrupted run.",
        "texts/ -o out/",
    ),
    "convert": CommandEntry(
        "annotate:convert",
        "Convert documents to another format or type map, with no annotators.",
        "export.zip -o out/ --to conllu",
    ),
    "index": CommandEntry(
        "index:index",
        "Build or update a corpus index, for quick searches, collocations and keywords.",
        "novels/ -o novels.index --metadata novels.csv",
    ),
    "search": CommandEntry(
        "search:search",
        "Print a KWIC concordance or a frequency list. Raw text is annotated first.",
        """'[upos="ADJ"]+ [lemma="ferry"]' texts/ --count lemma""",
    ),
    "collocations": CommandEntry(
        "search:collocations",
        "List a word's collocates in a window or a dependency relation, or its word sketch.",
        """'[lemma="ferry"]' novels.index --by deprel""",
    ),
    "keywords": CommandEntry(
        "search:keywords",
        "List the words that one part of a corpus overuses, against the rest or another corpus.",
        """novels.index --focus 'author="Fontane"'""",
    ),
    "train": CommandEntry(
        "train:train",
        "Learn a model from a corpus, or as UIMA's tagger.properties says.",
        "fr.conllu -o fr.model --language fr",
    ),
    "evaluate": CommandEntry(
        "evaluate:evaluate",
        "Score a model or a pipeline against a gold corpus.",
        "test.conllu --model fr.model --report report.html",
    ),
    "compare": CommandEntry(
        "compare:compare",
        "Train or load several taggers, and score them on one split.",
        "train.conllu --test test.conllu --tagger hmm --tagger memm",
    ),
    "agree": CommandEntry(
        "agree:agree",
        "Compare annotated versions of the same documents.",
        "ann/ ben/ --report agreement.html",
    ),
    "explain": CommandEntry(
        "explain:explain",
        "Count the hits of each rule and dictionary, and show why a rule didn't match.",
        "note.txt -p clinic.yaml --rule dose",
    ),
    "check": CommandEntry(
        "describe_parts:check",
        "Validate a pipeline and show its steps, without reading a document.",
        "-p my-pipeline.yaml",
    ),
    "list": CommandEntry(
        "describe_parts:list_parts",
        "List the annotators, taggers, pipelines, models, formats and maps.",
        "hmm_tagger",
    ),
    "serve": CommandEntry(
        "serve:serve", "Serve a page, an HTTP API and an INCEpTION recommender.", "--port 5000"
    ),
}

Command = Callable[..., None]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"casline {version('casline')}")
        raise typer.Exit


def _global_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Declares the options that stand before any command."""


def _build_cli(arguments: list[str]) -> typer.Typer:
    """Returns the Typer application. Only the command that `arguments` names is imported."""
    cli = typer.Typer(
        help="An NLP pipeline: tokenization, POS tagging, lemmatization, parsing, NER and search.",
        epilog="Example: casline run texts/ -o out/",
        callback=_global_options,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    chosen = next((word for word in arguments if word in COMMANDS), None)
    for name, entry in COMMANDS.items():
        command = _load_command(entry) if name == chosen else _placeholder
        example = f"Example: casline {name} {entry.example}"
        register = cli.command(name, cls=_grouped_help(command), help=entry.summary, epilog=example)
        register(_flatten_groups(command))
    return cli


def _load_command(entry: CommandEntry) -> Command:
    """Imports and returns a command's function."""
    module, _, function = entry.function.partition(":")
    command: Command = getattr(importlib.import_module(f".{module}", __package__), function)
    return command


def _placeholder() -> None:
    """Stands for a command that the help lists, but that is not the one to run."""


def _typed_words() -> list[str]:
    """Returns the command's arguments or, for a shell's completion, the line typed so far."""
    if "_CASLINE_COMPLETE" in os.environ:
        return (os.environ.get("COMP_WORDS") or os.environ.get("_TYPER_COMPLETE_ARGS", "")).split()
    return sys.argv[1:]


def run_command(arguments: list[str] | None = None) -> None:
    """Runs a command, by default that in `sys.argv`. A user's error prints a line and exits 2."""
    logger = logging.getLogger("casline")
    logger.addHandler(StderrHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        _build_cli(arguments or _typed_words())(arguments, prog_name="casline")
    except (CaslineError, OSError) as error:
        if os.environ.get("CASLINE_TRACEBACK"):
            raise
        say(f"casline: error: {describe(error)}")
        sys.exit(2)


def _option_groups(command: Command) -> dict[str, Any]:
    """Returns a command's option groups: its parameters whose type is a dataclass, by name."""
    parameters = inspect.signature(command).parameters
    return {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if is_dataclass(parameter.annotation)
    }


def _flatten_groups(command: Command) -> Command:
    """Wraps a command so that each field of its option groups is a parameter, as Typer needs."""
    parameters, groups = inspect.signature(command).parameters, _option_groups(command)
    flat_parameters = [parameter for name, parameter in parameters.items() if name not in groups]
    for group in groups.values():
        flat_parameters += inspect.signature(group).parameters.values()

    def spread(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat_parameters]
    vars(spread)["__signature__"] = inspect.Signature(keywords)
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in flat_parameters}
    return spread


def _grouped_help(command: Command) -> type[TyperCommand]:
    """Returns a Typer command class whose help lists each option group under its docstring."""
    titles = {
        field.name: group.__doc__.rstrip(".")
        for group in _option_groups(command).values()
        for field in fields(group)
    }

    class Grouped(TyperCommand):
        def format_options(self, ctx: Any, formatter: Any) -> None:
            sections = defaultdict[str, list[Any]](list, Arguments=[], Options=[])
            for parameter in self.get_params(ctx):
                default_title = (
                    "Arguments" if parameter.param_type_name == "argument" else "Options"
                )
                if record := parameter.get_help_record(ctx):
                    sections[titles.get(parameter.name or "", default_title)].append(record)
            for title in filter(sections.get, sections):
                with formatter.section(title):
                    formatter.write_dl(sections[title])

    return Grouped
