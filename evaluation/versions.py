"""Agreement of several annotated versions of the same documents, on the labels of units."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ..annotators.parse.trees import relative_arcs
from ..pipeline import Document
from . import agreement
from .matching import Span
from .places import Places
from .raw import visible_offsets

Versions = dict[str, dict[str, Document]]
"""Each coder's documents, by name."""
TREE_FEATURES = ("deprel", "head")
UNMARKED = "(none)"
"""The label that a version gives to a place where it has no annotation."""
_ABSENCES = {True: "", False: "(no token)", None: "(no document)"}


def token_labels(document: Document, feature: str) -> list[str | None]:
    """Returns each token's value of a feature. A dependency has its head, as in `obj (head -2)`."""
    if feature not in TREE_FEATURES:
        return document.tokens.column(feature).texts()
    return [
        arc and f"{arc[1] if feature == 'deprel' else ''} (head {arc[0]:+d})".lstrip()
        for arc in relative_arcs(document)
    ]


@dataclass
class Unit:
    """A token of at least one version, or a place at which at least one has an annotation."""

    title: str
    document: Document
    spans: tuple[Span, ...]
    labels: list[str | None]
    tokenized: list[bool | None]
    """For each coder, whether it is a token; None if the coder lacks the document."""
    token: int | None = None
    """Its index among the document's tokens."""

    @property
    def kind(self) -> str | None:
        """The kind of disagreement: `tokenization`, `label`, `missing`, or None for none."""
        present = [label for label, is_token in zip(self.labels, self.tokenized) if is_token]
        if False in self.tokenized:
            return "tokenization"
        labels = set(present) - {None, UNMARKED}
        if len(labels) > 1:
            return "label"
        return "missing" if labels and len(set(present)) > 1 else None


def titles(versions: Versions) -> list[str]:
    """Returns the names of the documents that any version has."""
    return sorted({title for documents in versions.values() for title in documents})


def token_units(versions: Versions, feature: str) -> list[Unit]:
    """Aligns the versions' tokens by offset, and returns each with every annotator's label."""
    units = []
    for title in titles(versions):
        by_coder = [documents.get(title) for documents in versions.values()]
        by_span: dict[tuple[int, int], Unit] = {}
        for coder, document in enumerate(by_coder):
            if document:
                offsets, tokens = visible_offsets(document), document.tokens
                spans = zip(offsets[tokens.begin].tolist(), offsets[tokens.end].tolist())
                places = zip(tokens.begin.tolist(), tokens.end.tolist())
                rows = zip(spans, places, token_labels(document, feature))
                for row, (span, place, label) in enumerate(rows):
                    has = [None if other is None else False for other in by_coder]
                    unit = by_span.setdefault(
                        span, Unit(title, document, (place,), [None] * len(by_coder), has, row)
                    )
                    unit.labels[coder], unit.tokenized[coder] = label, True
        units += [by_span[span] for span in sorted(by_span)]
    return units


def compare_units(
    coders: list[str], units: list[Unit], unmarked: Sequence[Sequence[str | None]] = ()
) -> dict[str, Any]:
    """Returns the agreement coefficients, commonest confusions and all disagreements.

    `unmarked` are further rows of labels, for the places where no version has an annotation.
    """
    table, places = [*(unit.labels for unit in units), *unmarked], cache(Places)
    pairs = list(itertools.combinations(range(len(coders)), 2))
    confused = Counter(
        tuple(sorted((a, b)))
        for row in table
        for first, second in pairs
        if (a := row[first]) and (b := row[second]) and a != b and UNMARKED not in (a, b)
    )
    return {
        "coders": coders,
        "tokens": len(table),
        "compared": sum(len(row) - row.count(None) > 1 for row in table),
        "tokenized_differently": sum(False in unit.tokenized for unit in units),
        "missing_labels": {
            coder: sum(
                bool(unit.tokenized[n]) and unit.labels[n] in (None, UNMARKED) for unit in units
            )
            for n, coder in enumerate(coders)
        },
        "observed": agreement.observed(table),
        "cohen_kappa": {
            f"{coders[a]} / {coders[b]}": agreement.cohen_kappa(table, a, b) for a, b in pairs
        },
        "fleiss_kappa": agreement.fleiss_kappa(table),
        "krippendorff_alpha": agreement.krippendorff_alpha(table),
        "confused": [[*pair, count] for pair, count in confused.most_common(20)],
        "disagreements": [
            {"document": unit.title, "kind": unit.kind}
            | places(unit.document).describe(unit.spans, unit.token)
            | {
                "labels": [
                    label or _ABSENCES[is_token]
                    for label, is_token in zip(unit.labels, unit.tokenized)
                ]
            }
            for unit in units
            if unit.kind
        ],
    }
