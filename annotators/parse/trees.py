"""Dependency trees as arrays of token indexes, and their attachment scores (UAS and LAS).

A root is its own head, as it is in a document.
"""

from collections.abc import Sequence

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array, run_of_each_item
from ...pipeline.data.heads import NO_HEAD, OUTSIDE, head_indexes


def heads_within(heads: Array, starts: Array) -> Array:
    """Returns the heads with OUTSIDE for those that leave their token's sentence or segment."""
    run = run_of_each_item(starts)
    return np.where((heads >= 0) & (run[heads.clip(0)] != run), OUTSIDE, heads)


def relative_arcs(document: Document) -> list[tuple[int, str] | None]:
    """Returns the signed distance to each token's head and its relation, or None without a head.

    A root has the distance 0, and a missing relation is empty.
    """
    rows = zip(head_indexes(document).tolist(), document.tokens.column("deprel").texts())
    return [
        (head - token, relation or "") if head >= 0 else None
        for token, (head, relation) in enumerate(rows)
    ]


def set_tree(document: Document, heads: Array, relations: Sequence[str | None]) -> None:
    """Sets the head and the relation of every token. A negative head is left unset."""
    tokens = document.tokens
    tokens.put("head", tokens.references(heads.clip(NO_HEAD)))
    tokens.put("deprel", list(relations))


def universal_relation(relation: str) -> str:
    """Returns the relation without its subtype, which the official UD scorer ignores."""
    return relation.partition(":")[0]


def attachment_labels(document: Document) -> dict[str, Sequence[str | None]]:
    """Returns a label for each token, such as `-2 obj`, that is correct as LAS and UAS count."""
    arcs = relative_arcs(document)
    return {
        "las": [
            f"{arc[0]} {universal_relation(arc[1])}" if arc and arc[1] else None for arc in arcs
        ],
        "uas": [str(arc[0]) if arc else None for arc in arcs],
    }


def count_correct_attachments(
    gold: Document, predicted: Document, alignment: Sequence[tuple[int, int]]
) -> dict[str, int]:
    """Returns how many aligned words are correct for UAS and LAS, or nothing without gold trees.

    `alignment` pairs the index of a gold token with that of the matching predicted token.
    """
    gold_arcs, predicted_arcs = relative_arcs(gold), relative_arcs(predicted)
    if not any(gold_arcs):
        return {}
    counterparts, correct = dict(alignment), {"uas": 0, "las": 0}
    for gold_token, token in alignment:
        expected, actual = gold_arcs[gold_token], predicted_arcs[token]
        if expected and actual and counterparts.get(gold_token + expected[0]) == token + actual[0]:
            correct["uas"] += 1
            correct["las"] += universal_relation(expected[1]) == universal_relation(actual[1])
    return correct
