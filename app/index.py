"""`casline index`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from ..pipeline import CaslineError
from ..pipeline.wording import counted
from . import options as o
from .annotate import print_summary, progress_callback, reporting_interruptions
from .terminal import progress, say


def index(
    reading: o.InputOptions,
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The index's folder.")],
    inputs: o.Inputs = None,
    metadata: Annotated[
        Path | None,
        Option(metavar="TABLE", help="A CSV file or a workbook with a row for each document."),
    ] = None,
    pipeline: o.PipelineName = None,
    model: o.Models = None,
    language: o.Language = None,
    replace: o.Replace = None,
    text_field: o.TextField = None,
    id_field: o.IdField = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    timeout: o.Timeout = 600,
) -> None:
    """Builds or updates an index of the inputs, and prints what it did."""
    from ..annotators.corpus.building import build_index
    from ..pipeline import Pipeline

    if not inputs and sys.stdin.isatty():
        raise CaslineError("no input. Name files or folders, or pipe text in.")
    layers = o.split_commas(replace)
    loaded = Pipeline.load(pipeline, model=model or (), language=language, replace=layers)
    with reporting_interruptions(can_resume=True), progress("indexing") as show:
        result = build_index(
            inputs or ["-"],
            output,
            loaded,
            metadata,
            annotates_all=bool(pipeline or model or replace),
            progress=progress_callback(show),
            text_field=text_field,
            id_field=id_field,
            workers=workers,
            scheduler=scheduler,
            timeout=timeout,
            **reading.arguments(),
        )
    try:
        print_summary(result.record, output, has_run_record=False)
    finally:
        if result.documents:
            size = f"{counted(result.documents, 'document')} of {counted(result.tokens, 'token')}"
            fewer = result.earlier_documents - result.documents
            say(
                f"casline: {output} has {size}"
                + (f"; before, it had {result.earlier_documents:,}" if fewer > 0 else "")
            )
            if result.lost_roles:
                say(f"casline: note: it no longer has {', '.join(result.lost_roles)}")
