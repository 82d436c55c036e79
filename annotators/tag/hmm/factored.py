"""Transitions between the parts of tags, so that `SSfs4` can learn from `AAfs4x` and `SSfp4`."""

import re

import numpy as np

from ....pipeline.arrays.kernels import Array
from ...learning.loglinear import softmax
from .counts import Counts, numbered

CLASSES = range(600, 3000)
"""Smaller tagsets gain nothing, and larger ones would take minutes."""
STEPS = 60
PENALTY = 2.0


def _parts(tag: str) -> list[str]:
    """A positional tag's letters, or a compound tag's fields: alone, and with its word class."""
    head, *rest = (
        re.split(r"[|:+.,_-]", tag) if re.search(r"\w[|:+.,_-]\w", tag) else list(tag or " ")
    )
    return [f"{head}^", *rest, *(f"{head}^{part}" for part in rest)]


def factored_bigram(counts: Counts) -> Array:
    """log P(class | class before), linear in pairs of their tags' parts; empty if not worth it."""
    size, class_of = len(counts.classes), np.array([each for each, _ in counts.states])
    if size not in CLASSES:
        return np.zeros(0, np.float16)
    seen = np.zeros((size, size), np.float32)
    np.add.at(seen, tuple(class_of[counts.bigrams.columns]), counts.bigrams.counts)
    names: list[str] = []
    parts = [
        numbered(names, _parts(counts.labels[label][0]) if label >= 0 else [""])
        for label, _ in counts.classes
    ]
    has = np.zeros((len(parts), len(names)), np.float32)
    for row, own in zip(has, parts):
        row[own] = 1
    totals, prior = seen.sum(axis=1, keepdims=True), np.log(seen.sum(axis=0) + 0.5)
    weights, speed, squares = np.zeros((3, len(names), len(names)), np.float32)
    for step in range(1, STEPS + 1):  # Adam
        expected = softmax(has @ weights @ has.T + prior) * totals
        gradient = has.T @ (expected - seen) @ has + PENALTY * weights
        speed += 0.2 * (gradient - speed)
        squares += 0.05 * (gradient**2 - squares)
        weights -= 0.1 * speed / (np.sqrt(squares / (1 - 0.95**step)) + 1e-6)
    return np.log(softmax(has @ weights @ has.T + prior)).astype(np.float16)
