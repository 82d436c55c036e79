"""Association and keyness measures for many words at once. docs/search.md has the formulas."""

import numpy as np

from ...pipeline.arrays.kernels import Array

Counts = Array | int
PLACES = 4
"""The decimal places to which results are rounded."""


def log_likelihood(first: Array, first_size: Counts, second: Array, second_size: Counts) -> Array:
    """Returns Dunning's G² for words' frequencies in two samples of these sizes."""
    total, frequency = np.float64(first_size) + second_size, first + second
    statistic = np.zeros(len(first))
    for count, size in ((first, first_size), (second, second_size)):
        for observed, column_sum in ((count, frequency), (size - count, total - frequency)):
            expected = np.float64(size) * column_sum / total
            ratio = np.divide(observed, expected, out=np.ones(len(first)), where=observed > 0)
            statistic += observed * np.log(ratio)
    return (2 * statistic).clip(0)


def log_dice(together: Array, node: Counts, collocate: Array) -> Array:
    """Returns Rychlý's logDice from the joint frequency and the two words' own."""
    return np.asarray(14 + np.log2(2 * together / (node + collocate)))


def mutual_information(
    together: Array, sample_size: Counts, collocate: Array, tokens: int
) -> Array:
    """Returns the binary logarithm of a collocate's observed over its expected frequency."""
    return np.asarray(np.log2(together / (sample_size * (collocate / tokens))))


def log_ratio(first: Array, first_size: int, second: Array, second_size: int) -> Array:
    """Returns Hardie's log ratio of relative frequencies, with 0.5 for a frequency of 0."""
    rates = np.maximum(first, 0.5) / first_size, np.maximum(second, 0.5) / second_size
    return np.asarray(np.log2(rates[0] / rates[1]))


def descending_key(scores: Array) -> Array:
    """Returns integers, none negative, that rise as the scores fall when they are rounded."""
    scaled = np.rint(scores * 10**PLACES).astype(np.int64)
    return np.asarray(scaled.max(initial=0) - scaled)
