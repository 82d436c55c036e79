"""Precision and recall, intervals, significance and calibration."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np

from ..pipeline.arrays.kernels import Array

RESAMPLES = 1000
_BINS = 10


def percent(part: float, whole: float) -> float | None:
    """Returns the percentage to two decimals, or None if `whole` is zero."""
    return round(100 * float(part) / float(whole), 2) if whole else None


class Counts(NamedTuple):
    """The counts behind precision, recall and F1."""

    correct: int
    gold: int
    predicted: int

    @staticmethod
    def of_sets(gold: Set[object], predicted: Set[object]) -> "Counts":
        return Counts(len(gold & predicted), len(gold), len(predicted))

    def scores(self) -> dict[str, float | None]:
        return {
            "precision": percent(self.correct, self.predicted),
            "recall": percent(self.correct, self.gold),
            "f1": percent(2 * self.correct, self.gold + self.predicted),
            "gold": self.gold,
        }


def interval(parts: Array, wholes: Array) -> list[float]:
    """Returns a 95% bootstrap interval, in percent, for `parts.sum() / wholes.sum()`.

    It resamples sentences, since errors come in clusters.
    """
    random, ratios = np.random.RandomState(0), []
    for _ in range(RESAMPLES):
        rows = random.randint(len(parts), size=len(parts))
        if whole := wholes[rows].sum():  # a sample without any annotation has no score
            ratios.append(parts[rows].sum() / whole)
    return [round(100 * float(edge), 2) for edge in np.percentile(ratios or [0], [2.5, 97.5])]


def paired_p_value(first: tuple[Array, Array], second: tuple[Array, Array]) -> float:
    """Returns the p-value of two systems' score difference, by approximate randomization."""
    both = np.array([*first, *second], float)
    totals, change = both.sum(axis=1), both[2:] - both[:2]
    change = change[:, change.any(axis=0)]

    def gap(moved: Array) -> float:
        a, b = totals[:2] + moved, totals[2:] - moved
        return float(abs(a[0] / max(a[1], 1) - b[0] / max(b[1], 1)))

    random, observed = np.random.RandomState(0), gap(np.zeros(2)) - 1e-12
    as_wide = sum(
        gap(change @ random.randint(2, size=change.shape[1])) >= observed for _ in range(RESAMPLES)
    )
    return (as_wide + 1) / (RESAMPLES + 1)


def calibration(confidences: Array, right: Array) -> dict[str, object]:
    """Returns the accuracy in ten confidence bins, and the expected calibration error."""
    bins = np.minimum((confidences * _BINS).astype(int), _BINS - 1)
    size, claimed, earned = (np.bincount(bins, w, _BINS) for w in (None, confidences, right))
    return {
        "expected_error": percent(np.abs(claimed - earned).sum(), size.sum()),
        "bins": [
            {"tokens": int(n), "confidence": percent(c, n), "accuracy": percent(e, n)}
            for n, c, e in zip(size, claimed, earned)
            if n
        ],
    }
