"""The geometry of the result pages' plots."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...annotators.corpus.frequencies import GroupTotal
from ...annotators.extract.cql.quantities import as_number

MAX_BARS, MAX_SERIES = 20, 6
_MAX_X_TICKS = 8
_DATE = re.compile(r"(\d{4})-(?:Q([1-4])|(\d\d)(?:-(\d\d))?)")


class Bar(NamedTuple):
    label: str
    value: float
    percent: float
    """Its length, where the longest has 100."""


def bars(values: Iterable[tuple[str, float]]) -> list[Bar]:
    """Returns a bar for each label and value. A negative value has no length."""
    pairs = list(values)
    longest = max((value for _, value in pairs), default=0)
    return [
        Bar(label, value, round(100 * max(value, 0) / longest, 1) if longest > 0 else 0)
        for label, value in pairs
    ]


class Point(NamedTuple):
    """A group's rate, and its place from the top left in percent of the plot's size."""

    x: float
    y: float
    label: str
    rate: float


class LinePlot(NamedTuple):
    """Rates per million over a numeric field."""

    field: int
    """The index of that field among those of `--by`."""
    series: dict[str, list[Point]]
    """A line for each combination of the other fields, or one without a name for all."""
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def _coordinate(label: str) -> float | None:
    """Returns where a number or a date lies on an axis, or None for any other label."""
    if date := _DATE.fullmatch(label):
        year, quarter, month, day = (int(part or 1) for part in date.groups())
        return year + (quarter - 1) / 4 + (month - 1) / 12 + (day - 1) / 372
    number = as_number(label)
    return None if number is None else float(number)


def _round_step(span: float) -> float:
    """Returns 1, 2 or 5 times a power of ten, such that at most five steps cover the span."""
    power = 10.0 ** math.floor(math.log10(span / 5))
    return next(power * factor for factor in (1, 2, 5, 10) if 5 * power * factor >= span)


def line_plot(totals: Sequence[GroupTotal]) -> LinePlot | None:
    """Returns the plot over the first field whose values are numbers or dates, or else None."""
    for field, labels in enumerate(zip(*(total.labels for total in totals))):
        places = {label: x for label in labels if (x := _coordinate(label)) is not None}
        if len(set(places.values())) > 1 and places.keys() == set(labels) - {""}:
            return _line_plot([total for total in totals if total.labels[field]], field, places)
    return None


def _line_plot(totals: list[GroupTotal], field: int, places: dict[str, float]) -> LinePlot:
    """Returns the plot of the groups over one field, given the coordinates of its labels."""
    names = [", ".join(total.labels[:field] + total.labels[field + 1 :]) for total in totals]
    hits, tokens = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    has_series = len(set(names)) <= MAX_SERIES
    for name, total in zip(names, totals):
        key = name if has_series else "", total.labels[field]
        hits[key] += total.hits
        tokens[key] += total.tokens
    rates = {key: hits[key] * 1e6 / size for key, size in tokens.items()}
    highest = max(rates.values()) or 1
    step = _round_step(highest)
    steps = math.ceil(highest / step)
    low, high = min(places.values()), max(places.values())
    xs = {label: round(3 + 94 * (x - low) / (high - low), 2) for label, x in places.items()}
    series = defaultdict[str, list[Point]](list)
    for (name, label), rate in rates.items():
        series[name].append(
            Point(xs[label], round(100 - 100 * rate / step / steps, 2), label, rate)
        )
    x_ticks: list[tuple[float, str]] = []
    gap = max(100 / _MAX_X_TICKS, 3 * max(map(len, xs)))  # so that labels fit a phone's width
    for x, label in sorted((x, label) for label, x in xs.items()):
        if not x_ticks or x - x_ticks[-1][0] >= gap:
            x_ticks.append((x, label))
    y_ticks = [(round(100 - 100 * n / steps, 2), f"{n * step:,.10g}") for n in range(steps + 1)]
    return LinePlot(field, {name: sorted(line) for name, line in series.items()}, x_ticks, y_ticks)
