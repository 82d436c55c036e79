"""The table of commands, and how their errors reach the user."""

import logging
import os
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from ..pipeline.errors import CaslineError, describe
from . import agree, annotate, compare, describe_parts, evaluate, search, serve, train
from .groups import grouped_help, with_groups_spread
from .terminal import StderrHandler, say

COMMANDS: dict[str, tuple[Callable[..., None], str]] = {
    "run": (annotate.run, "texts/ -o out/"),
    "convert": (annotate.convert, "export.zip -o out/ --to conllu"),
    "search": (search.search, """'[upos="ADJ"]+ [lemma="ferry"]' texts/ --count lemma"""),
    "train": (train.train, "fr.conllu -o fr.model --language fr"),
    "evaluate": (evaluate.evaluate, "test.conllu --model fr.model --report report.html"),
    "compare": (compare.compare, "train.conllu --test test.conllu --tagger hmm --tagger memm"),
    "agree": (agree.agree, "ann/ ben/ --report agreement.html"),
    "check": (describe_parts.check, "-p my-pipeline.yaml"),
    "list": (describe_parts.list_parts, "hmm_tagger"),
    "serve": (serve.serve, "--port 5000"),
}


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"casline {version('casline')}")
        raise typer.Exit


def _top(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Prints the version.")
    ] = False,
) -> None:
    pass


def _parser(arguments: list[str]) -> typer.Typer:
    cli = typer.Typer(
        help="Annotate documents with tokens, tags, lemmas, names and your own rules; search them.",
        epilog="Example: casline run texts/ -o out/",
        callback=_top,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    # Building the options of the other commands would only slow the start.
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        command, example = COMMANDS[name]
        add = cli.command(
            name, cls=grouped_help(command), epilog=f"Example: casline {name} {example}"
        )
        add(with_groups_spread(command))
    return cli


def run_command() -> None:
    logger = logging.getLogger("casline")
    logger.addHandler(StderrHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        _parser(sys.argv[1:])(prog_name="casline")
    except (CaslineError, OSError) as error:
        if os.environ.get("CASLINE_TRACEBACK"):
            raise
        say(f"casline: error: {describe(error)}")
        sys.exit(2)
