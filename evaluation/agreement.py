"""Coefficients of agreement. A table has a row for each item, and a label or None a coder."""

import itertools
from collections import Counter
from collections.abc import Sequence

Table = Sequence[Sequence[str | None]]


def _beyond_chance(observed: float, expected: float) -> float | None:
    """None where everyone gave one label to everything, so that chance explains it all."""
    return (observed - expected) / (1 - expected) if expected < 1 - 1e-12 else None


def _agreeing_pairs(counts: Counter[str]) -> int:
    return sum(count * (count - 1) for count in counts.values())


def _labels(table: Table) -> list[Counter[str]]:
    counted = (Counter(label for label in row if label is not None) for row in table)
    return [counts for counts in counted if counts.total() > 1]


def observed(table: Table) -> float | None:
    """The share of pairs of labels on one item that agree."""
    items = _labels(table)
    pairs = sum(counts.total() * (counts.total() - 1) for counts in items)
    return sum(map(_agreeing_pairs, items)) / pairs if pairs else None


def cohen_kappa(table: Table, first: int = 0, second: int = 1) -> float | None:
    """Of two coders, on the items that both labelled."""
    pairs = [(row[first], row[second]) for row in table if None not in (row[first], row[second])]
    if not pairs:
        return None
    ones, others = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    expected = sum(ones[label] * others[label] for label in ones) / len(pairs) ** 2
    return _beyond_chance(sum(a == b for a, b in pairs) / len(pairs), expected)


def fleiss_kappa(table: Table) -> float | None:
    """On the items that every coder labelled."""
    complete = [row for row in table if None not in row]
    totals, agreement = Counter(itertools.chain.from_iterable(complete)), observed(complete)
    if agreement is None:
        return None
    return _beyond_chance(agreement, sum(n * n for n in totals.values()) / totals.total() ** 2)


def krippendorff_alpha(table: Table) -> float | None:
    """For nominal labels, on the items that at least two coders labelled."""
    totals: Counter[str] = Counter()
    agreeing = 0.0
    for counts in _labels(table):
        totals.update(counts)
        agreeing += _agreeing_pairs(counts) / (counts.total() - 1)
    size = totals.total()
    return (
        _beyond_chance(agreeing / size, _agreeing_pairs(totals) / size / (size - 1))
        if size
        else None
    )


def majority(row: Sequence[str | None]) -> str | None:
    """The commonest label; None for a tie."""
    top = Counter(label for label in row if label is not None).most_common(2)
    return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None
