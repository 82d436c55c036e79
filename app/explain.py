"""`casline explain`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from ..pipeline import CaslineError, Pipeline
from ..pipeline.errors import located
from ..pipeline.inputs.reading import read_documents, read_options
from ..pipeline.wording import counted
from . import options as o
from .terminal import print_table, say

if TYPE_CHECKING:
    from ..annotators.extract.explain.report import RuleReport


def explain(
    reading: o.InputOptions,
    inputs: o.Inputs = None,
    pipeline: o.PipelineName = None,
    rule: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Shows the nearest misses of this rule or layer."),
    ] = None,
    model: o.Models = None,
    language: o.Language = None,
    text_field: o.TextField = None,
) -> None:
    """Runs a pipeline over the inputs, and prints what each rule and dictionary matched."""
    from ..annotators.extract.explain.report import Explanation
    from ..annotators.extract.explain.tagsets import impossible_tags

    if not pipeline:
        raise CaslineError("no rules to explain. Name their pipeline with -p.")
    if not inputs and sys.stdin.isatty():
        raise CaslineError("no input. Name files or folders, or pipe text in.")
    explanation = Explanation(Pipeline.load(pipeline, model=model or (), language=language), rule)
    documents = read_documents(
        inputs or ["-"], read_options(**reading.arguments(), text_field=text_field)
    )
    if not documents:
        raise CaslineError("found no documents. Check the path, or name the format with --from.")
    for document in documents:
        with located(document.name):
            explanation.add(document)
    for checked in explanation.pipelines:
        for warning in impossible_tags(checked.annotators):
            say(f"casline: warning: {warning}")
    reports, count = explanation.reports(), len(documents)
    if not rule:
        _print_counts(reports, count)
    for report in reports:
        if report.is_asked_for:
            _print_details(report, count)


def _print_counts(reports: list["RuleReport"], documents: int) -> None:
    """Prints each rule's number of hits, and names the rules that have none."""
    rows = [
        [r.step, f"{r.hits:,}", f"{r.documents:,}", ", ".join(r.rule.layers), r.rule.name]
        for r in reports
    ]
    print_table([["step", "hits", "documents", "layer", "rule"], *rows])
    if idle := [f"'{report.rule.name}'" for report in reports if not report.hits]:
        print(f"No hits in {counted(documents, 'document')}: {', '.join(idle)}.")
        print("--rule NAME shows how far a rule got.")
    else:
        print(f"Every rule has a hit in {counted(documents, 'document')}.")


def _print_details(report: "RuleReport", documents: int) -> None:
    """Prints a rule's first hits, the counts of its conditions, and its nearest misses."""
    hits, searched = counted(report.hits, "hit"), counted(documents, "document")
    print(f"{report.rule.place}: {hits} in {searched}\n")
    if report.first_hits:
        print_table([["first hits", ""], *([hit.place, hit.excerpt] for hit in report.first_hits)])
    if report.conditions:
        counts = ([f"{count:,}", condition] for condition, count in report.conditions.items())
        print_table([["met by", "condition"], *counts])
    rows = [
        row
        for miss in report.nearest_misses
        for row in ([miss.place, miss.excerpt], ["", f"  {miss.reason}"])
    ]
    if rows:
        print_table([["nearest misses", ""], *rows])
    elif report.step in ("dictionary", "sections"):
        print("A list of terms has no near misses. casline check shows how it was read.\n")
    else:
        print(f"No part of it matches anywhere{' else' if report.hits else ''}.\n")
