"""Krippendorff's alpha for unitizing, as in his Content Analysis (2004)."""

import bisect
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Unit = tuple[int, int]
"""The begin and end of a stretch that an annotator marked."""


class Disagreement(NamedTuple):
    """The observed disagreement on one label, and that which chance would give."""

    observed: float
    expected: float


def unitizing_alpha(disagreements: Sequence[Disagreement]) -> float | None:
    """Returns alpha for these labels together, or None if no disagreement is to be expected."""
    expected = sum(label.expected for label in disagreements)
    return 1 - sum(label.observed for label in disagreements) / expected if expected else None


def disagreement(units_by_coder: Sequence[Iterable[Unit]], length: int) -> Disagreement:
    """Returns the disagreement of two or more annotators on one label, in a text of this length."""
    coders = list(map(_disjoint, units_by_coder))
    if not any(coders):
        return Disagreement(0, 0)
    pairs = list(itertools.combinations(coders, 2))
    distance = sum(itertools.starmap(_squared_distance, pairs))
    return Disagreement(distance / len(pairs) / length**2, _expected(coders, length))


def _disjoint(units: Iterable[Unit]) -> list[Unit]:
    """Returns the non-empty units in order. Alpha knows no overlap, so such units are joined."""
    joined: list[Unit] = []
    for begin, end in sorted(units):
        if joined and begin < joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        elif begin < end:
            joined.append((begin, end))
    return joined


def _squared_distance(first: list[Unit], second: list[Unit]) -> int:
    """Sums the squared edge shifts of overlapping units, and the squared lengths of the rest."""
    begins, ends = [unit[0] for unit in second], [unit[1] for unit in second]
    total, unmatched = 0, set(second)
    for begin, end in first:
        others = second[bisect.bisect_right(ends, begin) : bisect.bisect_left(begins, end)]
        total += sum((begin - other[0]) ** 2 + (end - other[1]) ** 2 for other in others)
        total += 0 if others else (end - begin) ** 2
        unmatched.difference_update(others)
    return total + sum((end - begin) ** 2 for begin, end in unmatched)


def _expected(coders: list[list[Unit]], length: int) -> float:
    """Returns the mean disagreement over all ways to lay each unit over other units and gaps."""
    sizes = [end - begin for units in coders for begin, end in units]
    all_edges = ([0, *itertools.chain(*units), length] for units in coders)
    gaps = sorted(end - begin for edges in all_edges for begin, end in zip(edges[::2], edges[1::2]))
    gap_sums = [0, *itertools.accumulate(gaps)]
    total = 0
    for size in sizes:
        total += (len(sizes) - 1) * (2 * size**3 - 3 * size**2 + size) // 3
        too_small = bisect.bisect_left(gaps, size)
        placements = gap_sums[-1] - gap_sums[too_small] - (len(gaps) - too_small) * (size - 1)
        total += size**2 * placements
    characters = len(coders) * length
    pairs = characters * (characters - 1) - sum(size * (size - 1) for size in sizes)
    return 2 * total / length / pairs
