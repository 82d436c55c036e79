"""Results as self-contained HTML pages, with sortable tables and plots."""

import itertools
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...annotators.corpus.concordance import Hit
from ...annotators.corpus.dispersion import BINS, Dispersion
from ...annotators.corpus.frequencies import GroupTotal
from ...annotators.corpus.phrases import Phrases
from ...annotators.corpus.tables import ResultTable
from ...pipeline.formats.page.templates import inline_script, stream_template
from .plots import MAX_BARS, LinePlot, bars, line_plot
from .summary import Summary

_TEMPLATES = Path(__file__).parent / "templates"
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_HEADINGS = {
    "log_dice": "logDice",
    "log_likelihood": "log-likelihood",
    "mi": "MI",
    "dp": "DP",
    "reference_frequency": "reference frequency",
    "log_ratio": "log ratio",
}


def _print_page(template: str, title: str, summary: Summary, **values: Any) -> None:
    """Prints a page in UTF-8, with the script that sorts its tables."""
    values |= {"title": title, "summary": summary, **inline_script(_TEMPLATES / "sorting.js")}
    for piece in stream_template(_TEMPLATES / template, **values):
        sys.stdout.buffer.write(piece.encode(errors="replace"))


def _columns(table: ResultTable) -> list[tuple[str, bool]]:
    """Returns each column's heading, and whether it holds text."""
    return [
        (name, True) if isinstance(column, Phrases) else (_HEADINGS.get(name, name), False)
        for name, column in zip(table.names, table.columns)
    ]


def _print_table_page(
    title: str, table: ResultTable, summary: Summary, plot: LinePlot | None = None, **values: Any
) -> None:
    """Prints a page with one table, under a line plot or else under the `bars` among the values."""
    rows = table.rows() if len(table) else None
    _print_page(
        "table.html", title, summary, columns=_columns(table), rows=rows, plot=plot, **values
    )


def _direction(hit: Hit) -> str:
    """Returns `rtl` if most of a line's letters are of a right-to-left script, and else `ltr`."""
    line = hit.left + hit.text + hit.right
    count = len(_RIGHT_TO_LEFT.findall(line))
    return "rtl" if count and 2 * count > sum(map(str.isalpha, line)) else "ltr"


def print_concordance(
    query: str, hits: Sequence[Hit], fields: Sequence[str], dispersion: Dispersion, summary: Summary
) -> None:
    """Prints a KWIC concordance under a dispersion plot of all the query's hits."""
    directions = list(map(_direction, hits))
    _print_page(
        "concordance.html",
        f"Concordance: {query}",
        summary,
        lines=list(zip(hits, directions)),
        direction="rtl" if 2 * directions.count("rtl") > len(hits) else "ltr",
        fields=fields,
        dispersion=dispersion,
        bins=BINS,
    )


def print_frequencies(
    query: str, table: ResultTable, field_count: int, totals: Sequence[GroupTotal], summary: Summary
) -> None:
    """Prints a frequency list under a plot of the groups' rates, or of the commonest values."""
    fields, plot = table.names[:field_count], line_plot(totals)
    if fields:
        rates = ((", ".join(group.labels), group.hits * 1e6 / group.tokens) for group in totals)
        plotted = sorted(rates, key=lambda pair: -pair[1])[:MAX_BARS]
        caption = f"Hits per million tokens, by {', '.join(fields)}"
        caption += f": the {MAX_BARS} highest" if len(totals) > MAX_BARS and not plot else ""
    else:
        width = sum(isinstance(column, Phrases) for column in table.columns)
        top_rows = table.take(slice(MAX_BARS)).rows()
        plotted = [(" ".join(row[:width]), row[width]) for row in top_rows]
        caption = "Hits of the commonest values"
    _print_table_page(
        f"Frequencies: {query}",
        table,
        summary,
        plot=plot,
        bars=bars(plotted),
        caption=caption,
        explanation="Range is the number of documents with the value. DP is Gries’s deviation of "
        "proportions: 0 for an even spread over the documents, and near 1 for a clumped one.",
    )


def print_collocations(
    query: str, table: ResultTable, window: int | None, deprel: str | None, summary: Summary
) -> None:
    """Prints collocates under bars of their logDice, or a word sketch with a table a relation."""
    if table.names[0] == "deprel":
        relations = []
        for (relation, role), group in itertools.groupby(table.rows(), lambda row: row[:2]):
            relations.append((relation, role, [row[2:] for row in group]))
        columns = _columns(table)[2:]
        _print_page(
            "sketch.html", f"Word sketch: {query}", summary, relations=relations, columns=columns
        )
        return
    scope = f"within {window} tokens in the sentence" if window else f"in the relation {deprel}"
    _print_table_page(
        f"Collocations: {query}",
        table,
        summary,
        bars=bars((row[0], row[2]) for row in table.take(slice(MAX_BARS)).rows()),
        caption=f"logDice of the strongest collocates {scope}",
        explanation="The frequency is that of the pair. MI is the binary logarithm of the observed "
        "over the expected frequency, and favours rare words.",
    )


def print_keywords(focus: str, table: ResultTable, summary: Summary) -> None:
    """Prints keywords under bars of the log-likelihood of the most overused."""
    top_rows = table.take(slice(MAX_BARS)).rows()
    _print_table_page(
        f"Keywords: {focus}",
        table,
        summary,
        bars=bars((word, score) for word, _, _, score, ratio in top_rows if ratio > 0),
        caption="Log-likelihood of the strongest keywords",
        explanation="Each point of log ratio doubles the word’s rate in the focus over that in the "
        "reference. It is negative for an underused word.",
    )
