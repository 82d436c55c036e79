"""`casline run` and `casline convert`.

The functions import the pipeline themselves, so that `--help` answers without loading NumPy.
"""

import contextlib
import dataclasses
import sys
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import typer

from ..pipeline import CaslineError
from ..pipeline.config.languages import name_of
from . import options as o
from .terminal import progress, say

if TYPE_CHECKING:
    from ..pipeline import Pipeline
    from ..pipeline.runs.record import RunRecord

_FAILURES_SHOWN = 20


def run(
    writing: o.OutputOptions,
    reading: o.InputOptions,
    running: o.ExecutionOptions,
    inputs: o.Inputs = None,
    pipeline: o.PipelineName = None,
    model: o.Models = None,
    language: o.Language = None,
    replace: o.Replace = None,
    confidence: o.Confidence = False,
    provenance: o.Provenance = False,
) -> None:
    """Loads the pipeline that the options name, and runs it over the inputs."""
    from ..pipeline import Pipeline

    loaded = Pipeline.load(
        pipeline,
        model=model or (),
        language=language,
        types=writing.types,
        replace=o.split_commas(replace),
        provenance=provenance,
    )
    if confidence or writing.to == "html":
        loaded = loaded.with_probabilities()
    _run_and_report("annotating", loaded, inputs, writing, reading, running)


def convert(
    writing: o.OutputOptions,
    reading: o.InputOptions,
    running: o.ExecutionOptions,
    inputs: o.Inputs = None,
    language: o.Language = None,
) -> None:
    """Reads and writes the inputs with a pipeline that has no annotators."""
    from ..pipeline import Pipeline

    pipeline = Pipeline.of(language=language, types=writing.types)
    _run_and_report("converting", pipeline, inputs, writing, reading, running)


def _default_format(output: str | None) -> str:
    """Returns the format to write without `--to`: by a table's suffix, else XMI, else printed."""
    from ..pipeline import formats

    if not output:
        return "table"
    format = formats.format_of_name(output)
    return format.name if format and format.join else "xmi"


def _run_and_report(
    title: str,
    pipeline: "Pipeline",
    inputs: list[str] | None,
    writing: o.OutputOptions,
    reading: o.InputOptions,
    running: o.ExecutionOptions,
) -> None:
    """Runs the pipeline over the inputs with a progress bar named `title`, and prints a summary."""
    from ..pipeline import formats
    from ..pipeline.runs.run import run_corpus

    if not inputs and sys.stdin.isatty():
        raise CaslineError("no input. Name files or folders, or pipe text in.")
    output = writing.output
    to = writing.to or _default_format(output)
    with reporting_interruptions(can_resume=bool(output)), progress(title) as show:
        record = run_corpus(
            pipeline,
            inputs or ["-"],
            output,
            to=to,
            layer=writing.layer,
            fields=o.split_commas(writing.fields),
            with_sentence=writing.with_sentence,
            tagset=writing.tagset or (),
            progress=progress_callback(show) if output else None,
            **reading.arguments(),
            **dataclasses.asdict(running),
        )
    is_table = formats.format_named(to, writing=True).join is not None
    print_summary(record, output, has_run_record=bool(output) and not is_table)


@contextlib.contextmanager
def reporting_interruptions(can_resume: bool) -> Iterator[None]:
    """Ends the command with a message if the block's run is interrupted, or cannot write."""
    from ..pipeline.files.folder import OutputError

    try:
        yield
    except OutputError as error:
        say(f"casline: error: {error}")
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        say("casline: interrupted" + (". The same command resumes." if can_resume else ""))
        raise typer.Exit(130) from None


def progress_callback(show: Callable[[float | None, str], None]) -> Callable[..., None]:
    """Returns the run's progress callback, which gives `show` the fraction done and a status."""
    totals: list[int] = []
    counting_threads: list[threading.Thread] = []

    def report(record: "RunRecord", done: float, count_all: Callable[[], int]) -> None:
        def count() -> None:
            with contextlib.suppress(Exception):  # the run itself reports unreadable inputs
                totals.append(count_all())

        # Listing all inputs is slow, so only a run that lasts does it, in the background.
        if record.seconds > 0.8 and not counting_threads:
            counting_threads.append(threading.Thread(target=count, daemon=True))
            counting_threads[0].start()
        documents = record.written + record.unchanged + len(record.failures)
        rate = record.tokens / max(record.seconds, 1e-3)
        share = min(done / totals[0], 1) if totals and totals[0] > 0 else None
        show(share, f"{documents:,} documents, {rate:,.0f} tokens/s")

    return report


def print_summary(record: "RunRecord", output: str | None, has_run_record: bool) -> None:
    """Prints a run's failures and counts, and exits with status 1 if any document failed."""
    from ..pipeline.files.folder import STATE_FOLDER

    shown = record.failures[:_FAILURES_SHOWN] if has_run_record else record.failures
    for failure in shown:
        say(f"casline: failed: {failure['input']}: {failure['error']}")
    if len(shown) < len(record.failures):
        say(f"casline: {output}/{STATE_FOLDER}/run.json lists all the failures")
    counts = {
        "written": record.written,
        "unchanged": record.unchanged,
        "failed": len(record.failures),
        "other files skipped": record.skipped,
    }
    if not (record.written or record.unchanged or record.failures):
        raise CaslineError(
            f"found no documents ({record.skipped} other files). "
            "Check the path, or name the files' format with --from."
        )
    if output or record.skipped:
        parts = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        ranked = sorted(record.languages.items(), key=lambda pair: (-pair[1], pair[0]))
        languages = ", ".join(f"{count:,} {name_of(code)}" for code, count in ranked)
        speed = f"{record.tokens:,} tokens in {record.seconds:.1f} s"
        say(f"casline: {parts}; {speed}" + (f" ({languages})" if languages else ""))
    if record.failures:
        raise typer.Exit(1)
