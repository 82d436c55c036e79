"""The HTML reports of evaluation, comparison and agreement, and their lists as CSV."""

import base64
import io
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..pipeline.arrays.kernels import run_of_each_item, starts_of
from ..pipeline.errors import require
from ..pipeline.formats.page.templates import render_template
from ..pipeline.formats.tables import as_cell, csv_lines
from .experiments import Curve
from .places import bracketed
from .results import Results
from .tagging import TokenResults

_TEMPLATES = Path(__file__).parent / "templates"
_MATRIX_TAGS = 23
About = Mapping[str, str]
"""What a report is of, and how it was made."""
ACCURACY_COLUMNS = {
    "accuracy": "accuracy",
    "known": "known words",
    "unknown": "unknown words",
    "sentence_accuracy": "whole sentences",
}
"""The keys and headings of the scores that are shown for a token feature."""


def average_rows(summary: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Returns the precision, recall and F1 of annotations, by the kind of match and of average."""
    exact = summary[summary["target"]]
    matches = {"exact": exact, "overlap": exact["overlap"]}
    rows: dict[str, dict[str, Any]] = {}
    for name, scores in matches.items():
        rows |= {f"{name}, micro": scores, f"{name}, macro": scores["macro"]}
    return rows


def require_charts() -> Any:
    """Returns `matplotlib.figure`, or raises an error that names the extra to install."""
    return require("matplotlib.figure", "report")


def _chart(series: Mapping[str, Sequence[tuple[float, float]]], x: str, y: str, log: bool) -> str:
    """Plots line series, and returns the chart as an SVG data URL."""
    figure = require_charts().Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, points in series.items():
        label = name.replace("$", r"\$")
        axes.plot(*zip(*points), "o-", label=label)
        if len(points) == 1:
            axes.annotate(label, points[0], xytext=(0, 7), textcoords="offset points", ha="center")
    # Over a narrower range, a logarithmic axis labels its minor ticks, and those labels overlap.
    low, high = axes.dataLim.intervalx
    axes.set(xlabel=x, ylabel=y, xscale="log" if log and high > 30 * low else "linear")
    axes.margins(0.1)
    axes.grid(alpha=0.3)
    if len(series) > 1 and any(len(points) > 1 for points in series.values()):
        axes.legend()
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def _errors(results: TokenResults, pairs: list[tuple[str, str]]) -> list[dict[str, Any]]:
    """Returns the 20 commonest confusions, each with up to three examples in context."""
    rows: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, (gold, predicted) in enumerate(pairs):
        if gold and gold != predicted:
            rows[gold, predicted].append(row)
    starts, words = starts_of(results.lengths), results.words
    sentence = run_of_each_item(starts)
    return [
        {
            "gold": gold,
            "found": predicted,
            "count": len(token_rows),
            "examples": [
                (
                    " ".join(words[max(row - 6, starts[sentence[row]]) : row]),
                    words[row],
                    " ".join(words[row + 1 : min(row + 7, starts[sentence[row] + 1])]),
                )
                for row in token_rows[:: max(len(token_rows) // 3, 1)][:3]
            ],
        }
        for (gold, predicted), token_rows in sorted(rows.items(), key=lambda item: -len(item[1]))[
            :20
        ]
    ]


class Curves(NamedTuple):
    """The curves of a report on a model."""

    learning: Curve
    note: str
    """What the learning curve was trained and scored on."""
    timing: Curve


def evaluation_page(
    about: About, results: Results, summary: dict[str, Any], curves: Curves | None
) -> bytes:
    """Renders the HTML report of `casline evaluate`. One on rules has no `curves`."""
    if isinstance(results, TokenResults):
        template, measure, values = "tagging.html", "accuracy", _confusions(results)
        values["roles"] = [role for role in results.gold if role in summary]
    else:
        template, measure, values = "extraction.html", "F1", {"averages": average_rows(summary)}
    charts = {}
    if curves and curves.learning:
        chart = _chart({"": curves.learning}, "training tokens", f"{measure}, %", log=True)
        charts[f"Learning curve: {curves.note}"] = chart
    if curves:
        caption = "Time against input size, with warm caches: the best of three timings"
        charts[caption] = _chart({"": curves.timing}, "tokens", "seconds", log=False)
    return render_template(
        _TEMPLATES / template,
        about=about,
        summary=summary,
        measure=measure,
        charts=charts,
        **values,
    ).encode()


def _confusions(results: TokenResults) -> dict[str, Any]:
    """Returns the template's values for the confusion matrix and the commonest errors."""
    gold_labels, predicted_labels = (
        [label and results.label_category(label) for label in side[results.target]]
        for side in (results.gold, results.predicted)
    )
    pairs = list(zip(gold_labels, predicted_labels))
    tags = [tag for tag, _ in Counter(g for g, _ in pairs if g).most_common(_MATRIX_TAGS)]
    matrix = Counter((gold, predicted if predicted in tags else None) for gold, predicted in pairs)
    return {
        "columns": ACCURACY_COLUMNS,
        "tags": tags,
        "matrix": matrix,
        "worst": max((n for (g, f), n in matrix.items() if g != f and g in tags), default=1),
        "errors": _errors(results, pairs),
    }


def comparison_page(about: About, summary: dict[str, Any]) -> bytes:
    """Renders the HTML report of `casline compare`."""
    rows, measure = summary["taggers"], f"{summary['measure']}, %"
    points = {row["tagger"]: [(row["tokens_per_second"], row["score"])] for row in rows}
    curves = {row["tagger"]: row["curve"] for row in rows if row["curve"]}
    return render_template(
        _TEMPLATES / "comparison.html",
        about=about,
        summary=summary,
        speed=_chart(points, "tokens a second", measure, log=True),
        curves=curves and _chart(curves, "training tokens", measure, log=True),
    ).encode()


def agreement_page(about: About, summary: dict[str, Any]) -> bytes:
    """Renders the HTML report of `casline agree`."""
    return render_template(_TEMPLATES / "agreement.html", about=about, summary=summary).encode()


def disagreements_csv(summary: dict[str, Any]) -> bytes:
    """Returns the disagreements of `casline agree` as CSV, with each version's label."""
    fields = ("document", "kind", "begin", "end", "before", "word", "after")
    places = ("sentence", "word_number", "text")
    rows = [
        [*(row[name] for name in fields), *row["labels"], *(row[name] for name in places)]
        for row in summary["disagreements"]
    ]
    return _csv([[*fields, *summary["coders"], *places], *rows])


def mismatches_csv(results: Results) -> bytes:
    """Returns the errors that `casline evaluate` found as CSV, each in its sentence."""
    fields = ("document", "sentence", "kind", "label", "text", "begin", "end", "instead")
    rows = [
        [*(row[name] for name in fields), bracketed(row["pieces"])] for row in results.mismatches()
    ]
    return _csv([[*fields, "context"], *rows])


def _csv(rows: list[list[Any]]) -> bytes:
    """Returns rows as CSV that a spreadsheet reads as UTF-8, and in which it runs nothing."""
    return "\ufeff".encode() + csv_lines(map(as_cell, row) for row in rows)
