"""Likely annotation errors in one corpus: the same words, labelled differently in one context."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from ..pipeline import CaslineError, Document
from ..pipeline.formats.tokens import sentence_rows
from .agreement import majority
from .coders import Coders
from .matching import Span
from .places import Places
from .selection import SPAN
from .span_agreement import labels_by_place
from .versions import UNMARKED

Context = tuple[str, ...]
"""Some words, with the word before them and the word after them."""


class _Occurrence(NamedTuple):
    """A place where the words of a context stand, and their label there."""

    label: str
    places: Places
    span: Span
    token: int


def likely_slips(coders: Coders) -> dict[str, Any]:
    """Returns the places whose label is not the usual one in their context, the rarest first."""
    has_spans = not coders.selection or coders.selection.kind == SPAN
    if not has_spans and not coders.curated:
        raise CaslineError(
            f"one version of '{coders.layer}' has nothing to be compared with. Name another."
        )
    [documents] = coders.versions.values()
    slips = []
    for occurrences in _occurrences(coders, list(documents.values()) if has_spans else []):
        labels = [occurrence.label for occurrence in occurrences]
        counts, usual = Counter(labels), majority(labels)
        others = ", ".join(f"{label} ×{count}" for label, count in counts.most_common())
        slips += [
            (
                counts[label] / len(labels),
                {"document": places.document.name, "kind": "slip", "labels": [label, others]}
                | places.describe([span], token),
            )
            for label, places, span, token in occurrences
            if label != usual
        ]
    ranked = [slip for _, slip in sorted(slips, key=lambda pair: pair[0])]
    return {"coders": ["label", "in this context"], "disagreements": ranked}


def _occurrences(coders: Coders, documents: list[Document]) -> list[list[_Occurrence]]:
    """Returns the occurrences of each context that is labelled somewhere.

    Where spans are compared, those without an annotation are among them.
    """
    by_context: dict[Context, list[_Occurrence]] = defaultdict(list)
    places_of = cache(Places)
    labelled: set[tuple[Document, int, int]] = set()
    for document in documents:
        places = places_of(document)
        words = places.document.words.texts()
        for (span, *_), label in labels_by_place(coders.items[document]).items():
            first, last = places.token_at(span[0]), places.token_at(span[-1] - 1)
            sentence = places.sentence_tokens(first)
            before = words[first - 1] if first > sentence.start else ""
            after = words[last + 1] if last + 1 < sentence.stop else ""
            context = (before, *words[first : last + 1], after)
            by_context[context].append(_Occurrence(label, places, span, first))
            labelled.add((document, first, last))
    lengths: dict[Context, set[int]] = defaultdict(set)
    for context in by_context:
        lengths[context[:2]].add(len(context))
    for document in documents if coders.selection else ():
        places = places_of(document)
        tokens = places.document.tokens
        for context, first, last in _contexts(places.document, lengths):
            if context in by_context and (document, first, last) not in labelled:
                span = int(tokens.begin[first]), int(tokens.end[last])
                by_context[context].append(_Occurrence(UNMARKED, places, span, first))
    return list(by_context.values())


def _contexts(
    document: Document, lengths: dict[Context, set[int]]
) -> Iterator[tuple[Context, int, int]]:
    """Yields each context of the `lengths` for its first two words, and its inner token range."""
    words = document.words.texts()
    for rows in sentence_rows(document):
        padded = ("", *words[rows.start : rows.stop], "")
        for at, first in enumerate(rows):
            for length in lengths.get(padded[at : at + 2], ()):
                if at + length <= len(padded):
                    yield padded[at : at + length], first, first + length - 3
