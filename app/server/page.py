"""The server's home page: its HTML, and messages reworded in the terms of its form."""

import re
from pathlib import Path

from ...pipeline import Pipeline, formats
from ...pipeline.config.languages import name_of
from ...pipeline.formats.page.templates import viewer_page
from ...pipeline.loading.choosing import NO_PARSER_ADVICE, bundled_pipelines
from ...pipeline.loading.language_detection import NO_MODEL_ADVICE

_TEMPLATES = Path(__file__).parent.parent / "templates"
_SCRIPTS = ("requests.js", "sources.js", "matches.js", "index.js")

_REWORDINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # The command line puts a file's name where a sentence has its subject.
        (r"^([^:]+): (?=(?:is|has|holds|declares|uses|would|cannot be) )", r"\1 "),
        (r"^([^:]+): (?=not |binary |damaged |JSON, |XML whose |an? [^.,;]{1,40}[.,])", r"\1 is "),
        (r"^([^:]+): (?=no (?:tokens|field)\b|over \d)", r"\1 has "),
        (r"^([^:]+): (?=left out |removed: |cannot tell )", r"\1: casline "),
        (re.escape(NO_MODEL_ADVICE), "To annotate it all the same, choose a “Language”."),
        (re.escape(NO_PARSER_ADVICE), "To annotate it all the same, choose a “Language”."),
        (r"declares (.+), but reads as (.+); see --language",
         r"was annotated as \1, but reads as \2; if that is wrong, choose another “Language”"),
        (r"\b(?:add|use) --from (\w+)", r"choose \1 under “Read as”"),
        (r"\bTry --from (\w+)", r"Choose \1 under “Read as”"),
        (r"(?:Give|Name) its format with --from|Choose what to read with --profile or --from",
         "Choose its format under “Read as”"),
        (r"If it is one, name its 'format'", "If it is one, choose its format under “Read as”"),
        (r"use JSON Lines and --text-field", "save it as JSON Lines"),
        (r"\buse --text-field", "name its “Text column”"),
        (r"with --text-field", "under “Text column”"),
        (r"with --columns|in --columns", "under “Columns”"),
        (r"--columns\b", "“Columns”"),
        (r"--encoding\b", "“Encoding”"),
        (r"give its whole --type-system", "drop its type system here too"),
        (r"Give the right --type-system", "Drop the right type system here"),
        (r"Put the \.txt of the same name beside it", "Drop the .txt of the same name here too"),
        (r"Put it at \S+, relative to this file", "Add it to the archive"),
        # What only the command line can do.
        (r"(?<=[.;]) [^.;]*(?:--(?:read-types|types|type-system|model|profile)\b|casline run)"
         r"[^.;]*\.?", ""),
        (r";$", "."),
    )
]  # fmt: skip
"""Pairs of a pattern and its replacement, which are applied to a message in this order."""


def index_page(pipeline: Pipeline) -> str:
    """Returns the HTML of the server's home page: the input form and the annotation viewer."""
    offers_full = "deprel" not in pipeline.provides
    codes = [*pipeline.languages, *(bundled_pipelines() if offers_full else ())]
    return viewer_page(
        _TEMPLATES / "index.html",
        *(_TEMPLATES / name for name in _SCRIPTS),
        title="casline",
        offers_full=offers_full,
        languages={code: name_of(code) for code in codes},
        served_languages=pipeline.languages,
        formats=[
            format for format in formats.installed_formats().values() if format.name != "table"
        ],
    )


def reword_for_page(message: str) -> str:
    """Returns a message as a sentence that names the form's fields instead of command options."""
    for pattern, replacement in _REWORDINGS:
        message = pattern.sub(replacement, message)
    return message
