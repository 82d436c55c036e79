"""The one comparison of two sets of annotations, for `evaluate`, `compare` and `agree`."""

import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .statistics import Counts, percent

Span = tuple[int, ...]
"""A begin and an end offset; for a discontinuous span, those of each fragment in turn."""


class Item(NamedTuple):
    """What counts of an annotation. Two annotations match exactly if their items are equal."""

    spans: tuple[Span, ...]
    """Its own span; both ends for a relation; none for a document-level label."""
    label: str
    """The values of the features that were asked for, or else the layer's name."""


def fragments(span: Span) -> Iterator[tuple[int, int]]:
    """Yields the begin and end of each fragment of a span."""
    return zip(span[::2], span[1::2])


def _spans_overlap(first: Span, second: Span) -> bool:
    """Returns whether two spans are equal or share a character."""
    pairs = itertools.product(fragments(first), fragments(second))
    return first == second or any(max(a[0], b[0]) < min(a[1], b[1]) for a, b in pairs)


def overlapping_items(gold: Iterable[Item], predicted: Iterable[Item]) -> dict[Item, list[Item]]:
    """Maps each gold item to the predicted ones, of any label, whose spans all overlap its own."""

    def extent(item: Item) -> tuple[int, int]:
        return (item.spans[0][0], item.spans[0][-1]) if item.spans else (0, 0)

    sides = enumerate((gold, predicted))
    by_begin = sorted((extent(item), side, item) for side, items in sides for item in items)
    open_items: list[list[Item]] = [[], []]
    partners: dict[Item, list[Item]] = defaultdict(list)
    for (begin, _), side, item in by_begin:
        others = [other for other in open_items[1 - side] if extent(other)[1] >= begin]
        open_items[1 - side] = others
        open_items[side].append(item)
        for other in others:
            is_alike = len(other.spans) == len(item.spans)
            if is_alike and all(map(_spans_overlap, item.spans, other.spans)):
                expected, actual = (other, item) if side else (item, other)
                partners[expected].append(actual)
    return dict(partners)


def match_overlapping(gold: Set[Item], predicted: Set[Item]) -> list[Item]:
    """Returns the gold items of a largest one-to-one pairing by label and overlap.

    It starts from the exact matches, and grows along augmenting paths, as in Kuhn's algorithm.
    """
    candidates = {
        item: [other for other in others if other.label == item.label]
        for item, others in overlapping_items(gold, predicted).items()
    }
    partner_of_gold = {item: item for item in gold & predicted}
    partner_of_predicted = dict(partner_of_gold)
    for start in candidates.keys() - partner_of_gold.keys():
        reached_from: dict[Item, Item] = {}
        queue, free = deque([start]), None
        while queue and free is None:
            item = queue.popleft()
            for other in candidates[item]:
                if other in reached_from:
                    continue
                reached_from[other] = item
                if other not in partner_of_predicted:
                    free = other
                    break
                queue.append(partner_of_predicted[other])
        while free is not None:  # each gold item on the path moves on to its next partner
            item = partner_of_predicted[free] = reached_from[free]
            partner_of_gold[item], free = free, partner_of_gold.get(item)
    return list(partner_of_gold)


@dataclass
class Tally:
    """The numbers of annotations and of matches for each label, summed over documents."""

    gold: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)
    exact: Counter[str] = field(default_factory=Counter)
    overlapping: Counter[str] = field(default_factory=Counter)

    @staticmethod
    def of(documents: Iterable[tuple[Set[Item], Set[Item]]]) -> "Tally":
        """Compares the gold and the predicted items of each document, and returns the sums."""
        tally = Tally()
        for gold, predicted in documents:
            tally.gold.update(item.label for item in gold)
            tally.predicted.update(item.label for item in predicted)
            tally.exact.update(item.label for item in gold & predicted)
            tally.overlapping.update(item.label for item in match_overlapping(gold, predicted))
        return tally

    def add(self, other: "Tally") -> None:
        """Adds another tally's counts to this one's."""
        for name, counts in vars(other).items():
            getattr(self, name).update(counts)

    @property
    def labels(self) -> list[str]:
        """The labels of either side, the most frequent in the gold first."""
        return sorted({*self.gold, *self.predicted}, key=lambda label: (-self.gold[label], label))

    def scores(self) -> dict[str, Any]:
        """Returns the micro averages of exact matches, with `macro`, and all that as `overlap`."""
        exact, overlap = (
            self._scores(correct, self.labels) | {"macro": self._macro_average(correct)}
            for correct in (self.exact, self.overlapping)
        )
        return exact | {"overlap": overlap}

    def scores_by_label(self) -> dict[str, dict[str, Any]]:
        """Returns each label's scores of exact matches, with those of overlaps as `overlap`."""
        return {
            label: self._scores(self.exact, [label])
            | {"overlap": self._scores(self.overlapping, [label])}
            for label in self.labels
        }

    def _counts(self, correct: Counter[str], labels: Sequence[str]) -> Counts:
        """Returns the summed counts of these labels."""
        sides = (correct, self.gold, self.predicted)
        return Counts(*(sum(side[label] for label in labels) for side in sides))

    def _scores(self, correct: Counter[str], labels: Sequence[str]) -> dict[str, Any]:
        """Returns the precision, recall and F1 of these labels together, with their counts."""
        counts = self._counts(correct, labels)
        return counts.scores() | counts._asdict()

    def _macro_average(self, correct: Counter[str]) -> dict[str, float | None]:
        """Returns the mean precision, recall and F1 of the labels. An undefined one counts as 0."""
        rows = [self._counts(correct, [label]) for label in self.labels]
        shares = {
            "precision": [row.correct / max(row.predicted, 1) for row in rows],
            "recall": [row.correct / max(row.gold, 1) for row in rows],
            "f1": [2 * row.correct / (row.gold + row.predicted) for row in rows],
        }
        return {name: percent(sum(values), len(values)) for name, values in shares.items()}
