"""`casline search`, `casline collocations` and `casline keywords`.

The functions import the corpus package themselves, so that `--help` answers without NumPy.
"""

import re
import sys
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..pipeline import CaslineError
from ..pipeline.wording import counted, listed
from . import options as o
from .terminal import say

if TYPE_CHECKING:
    from ..annotators.corpus.concordance import Concordance
    from ..annotators.corpus.frequencies import FrequencyCounter
    from ..annotators.corpus.needs import Needs
    from ..annotators.corpus.segment import SegmentedCorpus
    from ..pipeline import Pipeline
    from .results.summary import Summary

_FAILURES_NAMED = 3
_DEFAULT_LIMITS = {"table": 50, "html": 500, "csv": None}
_DEFAULT_SKETCH_LIMITS = {"table": 5, "html": 10, "csv": None}

QueryText = Annotated[str, Argument(metavar="QUERY", help="A word, a phrase, or a pattern in CQL.")]
Sources = Annotated[
    list[str] | None,
    Argument(metavar="INPUT", help="An index; or files, folders, globs, archives or URLs."),
]
ResultFormat = Annotated[str, Option(metavar="FORMAT", help="table, csv or html.")]
Counted = Annotated[str, Option(metavar="FEATURE", help="The feature to count.")]
MinFrequency = Annotated[int, Option(min=1, metavar="N", help="Leaves out rarer words.")]


def _limit_option(help: str) -> object:
    """Returns the option `--limit` with a command's own help."""
    return Option("--limit", min=1, metavar="N", help=help, show_default=False)


@dataclass(frozen=True)
class FileOptions:
    """Options for files, which are annotated as they are searched."""

    pipeline: o.PipelineName = None
    model: o.Models = None
    language: o.Language = None
    text_field: o.TextField = None
    id_field: o.IdField = None
    workers: o.Workers = None

    def open(
        self, inputs: list[str] | None, needs: "Needs", reading: o.InputOptions
    ) -> "SegmentedCorpus":
        """Returns the index or the files that the user named, or else standard input."""
        from ..annotators.corpus.corpora import open_corpus
        from ..annotators.corpus.index import CorpusIndex

        def load_pipeline() -> "Pipeline":
            from ..pipeline import Pipeline

            return Pipeline.load(self.pipeline, model=self.model or (), language=self.language)

        if not inputs and sys.stdin.isatty():
            raise CaslineError("no input. Name an index, files or folders, or pipe text in.")
        options = {
            "text_field": self.text_field,
            "id_field": self.id_field,
            "workers": self.workers,
        }
        corpus = open_corpus(
            inputs or ["-"], needs, load_pipeline, **reading.arguments(), **options
        )
        if isinstance(corpus, CorpusIndex) and (self.pipeline or self.model or self.language):
            say(
                f"casline: note: {corpus.title} is searched as it was indexed, and whole. "
                "-p, --model and --language are for files"
            )
        return corpus


def search(
    files: FileOptions,
    reading: o.InputOptions,
    query: QueryText,
    inputs: Sources = None,
    to: ResultFormat = "table",
    count: Annotated[
        str | None,
        Option(metavar="FEATURES", help="Lists the frequencies of features, as in lemma,upos."),
    ] = None,
    by: Annotated[
        str | None,
        Option(
            metavar="FIELDS",
            help="Counts the hits by metadata or LAYER.FEATURE, as in author,year/10,date/month.",
        ),
    ] = None,
    context: Annotated[
        int, Option(min=0, metavar="N", help="Characters of context on each side.")
    ] = 40,
    sort: Annotated[
        str | None, Option(metavar="PART", help="Sorts the hits by left, match or right.")
    ] = None,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Takes a random sample of N hits.")
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Chooses another sample.")] = 0,
    fields: Annotated[
        str | None,
        Option(metavar="NAMES", help="Adds metadata columns to a concordance, as in author,year."),
    ] = None,
    limit: Annotated[int | None, _limit_option("Prints at most N rows.")] = None,
) -> None:
    """Prints a KWIC concordance or, with `count` or `by`, a frequency list."""
    from ..annotators.corpus.concordance import Concordance
    from ..annotators.corpus.frequencies import FrequencyCounter, check_frequency_options
    from ..annotators.corpus.query import CorpusQuery

    _check_format(to)
    parsed = CorpusQuery(query)
    if count or by:
        check_frequency_options(sort, sample, o.split_commas(fields))
        counter = FrequencyCounter(parsed, o.split_commas(count), o.split_commas(by))
        _print_frequencies(counter, files.open(inputs, counter.needs, reading), query, to, limit)
        return
    concordance = Concordance(parsed, context, sort, sample, seed, o.split_commas(fields))
    corpus = files.open(inputs, concordance.needs, reading)
    if fields is None and to != "table":  # a terminal has no room for them
        concordance.fields = corpus.table_fields
    _print_concordance(concordance, corpus, query, to, limit)


def _print_concordance(
    concordance: "Concordance", corpus: "SegmentedCorpus", query: str, to: str, limit: int | None
) -> None:
    """Searches the corpus, and prints the lines and a summary."""
    from ..annotators.corpus.index import CorpusIndex
    from .results import text
    from .results.summary import Summary, of_total

    def summarize(shown: int) -> Summary:
        outcome = of_total(shown, concordance.hits if concordance.is_complete else None, "hit")
        if concordance.sample and concordance.sample < concordance.hits:
            outcome += f", sampled with seed {concordance.seed},"
        searched = sizes.total() if concordance.is_complete else None
        hints = [] if concordance.hits else _hints_for_no_hits(query)
        return Summary(corpus, concordance.needs, outcome, searched, hints)

    sizes = Counter[object]()
    concordance.observers.append(lambda segment, _: sizes.update(concordance.group_sizes(segment)))
    # Reading on through files, only to count, would make `--limit` pointless in a terminal.
    lines = concordance.lines(corpus, limit, to == "html" or isinstance(corpus, CorpusIndex))
    if to == "html":
        from ..annotators.corpus.dispersion import Dispersion
        from .results import pages

        dispersion = Dispersion()
        concordance.observers.append(dispersion.add)
        hits = list(lines)
        summary = summarize(len(hits))
        pages.print_concordance(query, hits, concordance.fields, dispersion, summary)
    elif to == "csv":
        summary = summarize(text.print_concordance_csv(lines, concordance.fields))
    else:
        summary = summarize(text.print_kwic(lines, concordance.context, len(concordance.fields)))
    _finish(summary)


def _print_frequencies(
    counter: "FrequencyCounter", corpus: "SegmentedCorpus", query: str, to: str, limit: int | None
) -> None:
    """Counts the hits in the corpus, and prints the frequency list and a summary."""
    from .results import text
    from .results.summary import Summary, of_total

    table, fields = counter.count(corpus, limit), counter.grouping.fields
    notes = [] if table.figures["hits"] else _hints_for_no_hits(query)
    for field in fields:
        if field.unreadable:
            values = f"{counted(len(field.unreadable), 'value')}, such as '{min(field.unreadable)}'"
            notes.append(f"{field.text}: no bin fits {values}; the group without a name has them")
    hits = counted(table.figures["hits"], "hit")
    outcome = f"{of_total(len(table), table.total_rows, 'row')} for {hits}"
    summary = Summary(corpus, counter.needs, outcome, table.figures["tokens"], notes)
    if to == "html":
        from .results import pages

        pages.print_frequencies(query, table, len(fields), counter.group_totals(), summary)
    else:
        text.print_table(table, to)
    _finish(summary)


def collocations(
    files: FileOptions,
    reading: o.InputOptions,
    query: QueryText,
    inputs: Sources = None,
    window: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Tokens on each side, within the sentence. Default: 5."),
    ] = None,
    deprel: Annotated[
        str | None,
        Option(
            metavar="RELATION", help="Takes the heads and dependents in a relation, such as obj."
        ),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="deprel", help="Makes a word sketch: a list for each relation.")
    ] = None,
    count: Counted = "lemma",
    min_frequency: MinFrequency = 1,
    to: ResultFormat = "table",
    limit: Annotated[
        int | None,
        _limit_option(
            "Prints at most N rows; in a word sketch, for each relation. "
            "Default: 50 or 5, on a page 500 or 10, and all in CSV."
        ),
    ] = None,
) -> None:
    """Prints the collocates of a query's hits, or their word sketch."""
    from ..annotators.corpus.collocations import CollocationCounter
    from ..annotators.corpus.query import CorpusQuery
    from .results import text
    from .results.summary import Summary, of_total

    _check_format(to)
    counter = CollocationCounter(CorpusQuery(query), count, window, deprel, by)
    corpus = files.open(inputs, counter.needs, reading)
    limit = limit or (_DEFAULT_SKETCH_LIMITS if by else _DEFAULT_LIMITS)[to]
    table = counter.count(corpus, min_frequency, limit)
    hits = table.figures["hits"]
    outcome = f"{of_total(len(table), table.total_rows, 'collocate')} for {counted(hits, 'hit')}"
    notes = [] if hits else _hints_for_no_hits(query)
    if hits and deprel and not table.figures["pairs"]:
        notes.append(f"no hit is in the relation '{deprel}'; --by deprel lists those they are in")
    summary = Summary(corpus, counter.needs, outcome, table.figures["tokens"], notes)
    if to == "html":
        from .results import pages

        pages.print_collocations(query, table, counter.window, deprel, summary)
    else:
        text.print_table(table, to)
    _finish(summary)


def keywords(
    files: FileOptions,
    reading: o.InputOptions,
    inputs: Sources = None,
    focus: Annotated[
        str | None,
        Option(metavar="CONDITION", help="""The part to describe, as in 'author="Fontane"'."""),
    ] = None,
    reference: Annotated[
        str | None,
        Option(metavar="INDEX", help="The corpus to compare with. Default: the rest of this one."),
    ] = None,
    count: Counted = "lemma",
    min_frequency: MinFrequency = 1,
    to: ResultFormat = "table",
    limit: Annotated[
        int | None,
        _limit_option("Prints at most N rows. Default: 50, on a page 500, and all in CSV."),
    ] = None,
) -> None:
    """Prints the words that a part of a corpus has more often than the rest, or than another."""
    from ..annotators.corpus.keywords import KeywordCounter
    from .results import text
    from .results.summary import Summary, of_total

    _check_format(to)
    counter = KeywordCounter(focus, count)
    corpus = files.open(inputs, counter.needs, reading)
    other = files.open([reference], counter.reference_needs, reading) if reference else None
    table = counter.count(corpus, other, min_frequency, limit or _DEFAULT_LIMITS[to])
    against = counted(table.figures["reference_tokens"], "token")
    against += f" of {other.title}" if other else " of the rest"
    outcome = f"{of_total(len(table), table.total_rows, 'word')}, against {against},"
    summary = Summary(corpus, counter.needs, outcome, table.figures["tokens"], selector="the focus")
    summary.failures += other.failures if other else []
    if to == "html":
        from .results import pages

        pages.print_keywords(focus or corpus.title, table, summary)
    else:
        text.print_table(table, to)
    _finish(summary)


def _check_format(to: str) -> None:
    """Raises an error unless results can be printed in this format."""
    if to not in _DEFAULT_LIMITS:
        raise CaslineError(f"--to {to}: a search gives table, csv or html.")


def _hints_for_no_hits(query: str) -> list[str]:
    """Returns advice if a query looks like a common mistake."""
    from ..annotators.corpus.query import is_pattern
    from ..pipeline.formats.tokens import UNIVERSAL_TAGS

    if not is_pattern(query) and re.search(r"\w[*|?]|\*\w", query):
        return ["""a bare query is taken literally. An expression needs quotes: '"ferr.*|boat"'"""]
    if any(re.search(rf'\bpos *= *"{tag}\b', query) for tag in UNIVERSAL_TAGS):
        return ["universal tags such as NOUN are in 'upos'"]
    return []


def _finish(summary: "Summary") -> None:
    """Prints the notes, the failures and the summary. Exits with status 1 if a document failed."""
    sys.stdout.flush()
    for note in summary.notes:
        say(f"casline: note: {note}")
    if summary.failures and summary.is_of_index:  # `casline index` gave the reasons
        names = [failure["input"] for failure in summary.failures]
        say(f"casline: note: not in the index: {listed(names[:_FAILURES_NAMED], len(names))}")
    failures = [] if summary.is_of_index else summary.failure_lines()
    for failure in failures:
        say(f"casline: failed: {failure}")
    say(f"casline: {summary.sentence}")
    if failures:
        raise typer.Exit(1)
