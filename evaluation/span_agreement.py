"""Agreement on spans, relations and document labels: pairwise F1, kappa and unitizing alpha."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from ..pipeline import Document
from .coders import Coders
from .matching import Item, Span, Tally, fragments
from .places import Places
from .selection import RELATION, SPAN, Selection
from .unitizing import Disagreement, disagreement, unitizing_alpha
from .versions import UNMARKED, Unit, compare_units, titles

Place = tuple[Span, ...]
"""The spans of an item."""


def labels_by_place(items: Iterable[Item]) -> dict[Place, str]:
    """Returns the label at each place. Those of stacked annotations are joined by a bar."""
    labels = defaultdict(list)
    for item in items:
        labels[item.spans].append(item.label)
    return {place: "|".join(sorted(stacked)) for place, stacked in labels.items()}


def compare_annotations(coders: Coders, selection: Selection) -> dict[str, Any]:
    """Returns all agreement figures of two or more versions, and their disagreements."""
    units, unmarked = list[Unit](), list[list[str | None]]()
    for title in titles(coders.versions):
        first = coders.versions_of(title)[0]
        by_coder = [
            labels_by_place(coders.items[documents[title]]) if title in documents else None
            for documents in coders.versions.values()
        ]
        places = sorted({place for labels in by_coder for place in labels or ()}, key=sorted)
        has_document = [None if labels is None else True for labels in by_coder]
        for place in places:
            row = [None if labels is None else labels.get(place, UNMARKED) for labels in by_coder]
            units.append(Unit(title, first, place, row, has_document))
        row = [None if labels is None else UNMARKED for labels in by_coder]
        unmarked += [row] * _count_unmarked(first, places, selection.kind)
    summary = compare_units(list(coders.versions), units, unmarked)
    summary |= {"kind": selection.kind, "compared_by": selection.compared, "marked": len(units)}
    summary |= _pairwise_f1(coders)
    if selection.kind == SPAN:
        by_label = _unitizing_disagreements(coders)
        summary["unitizing_alpha"] = unitizing_alpha(list(by_label.values()))
        for label, scores in summary["tags"].items():
            scores["unitizing_alpha"] = unitizing_alpha([by_label.get(label, Disagreement(0, 0))])
    return summary


def _count_unmarked(document: Document, marked: Collection[Place], kind: str) -> int:
    """Returns at how many places all versions agree that there is nothing.

    Without them, kappa would take the agreement on a common label for chance. They are the tokens
    outside all spans; for relations, the unrelated ordered pairs of ends within a sentence.
    """
    places = Places(document)
    if kind == RELATION:
        ends = {span for place in marked for span in place[:2]}
        sentence = {span: places.sentence_of(places.token_at(span[0])) for span in ends}
        pairs = {place[:2] for place in marked if len(set(place[:2])) == 2}
        related = sum(sentence[source] == sentence[target] for source, target in pairs)
        return sum(n * (n - 1) for n in Counter(sentence.values()).values()) - related
    if not all(marked) or (not marked and kind != SPAN):
        return 0
    tokens = places.document.tokens
    is_outside = np.ones(len(tokens), np.bool_)
    for begin, end in (piece for place in marked for piece in fragments(place[0])):
        is_outside[tokens.end.searchsorted(begin, "right") : tokens.begin.searchsorted(end)] = False
    return int(is_outside.sum())


def _pairwise_f1(coders: Coders) -> dict[str, Any]:
    """Returns the scores of each pair of versions, and each label's F1 over all the pairs."""
    by_pair, pooled = {}, Tally()
    for (first, documents), (second, others) in itertools.combinations(coders.versions.items(), 2):
        tally = coders.tally(documents, others)
        by_pair[f"{first} / {second}"] = tally.scores()
        pooled.add(tally)
    by_label = {
        label: {"f1": scores["f1"], "overlap_f1": scores["overlap"]["f1"]}
        for label, scores in pooled.scores_by_label().items()
    }
    return {"pairwise_f1": by_pair, "tags": by_label}


def _unitizing_disagreements(coders: Coders) -> dict[str, Disagreement]:
    """Returns each label's disagreement on the characters of the documents that all versions have.

    These documents form one continuum.
    """
    count, length = len(coders.versions), 0
    units = defaultdict[str, list[list[tuple[int, int]]]](lambda: [[] for _ in range(count)])
    for documents in map(coders.versions_of, titles(coders.versions)):
        if len(documents) < count:
            continue
        for coder, document in enumerate(documents):
            for item in coders.items[document]:
                pieces = fragments(item.spans[0]) if item.spans else ()
                units[item.label][coder] += [
                    (length + begin, length + end) for begin, end in pieces
                ]
        length += len(documents[0].text)
    return {label: disagreement(by_coder, length) for label, by_coder in units.items()}
