"""Where in each document a query's hits lie, for a dispersion plot."""

import heapq
from typing import NamedTuple

import numpy as np

from ..extract.cql.lexicon import texts_of
from ..extract.scopes import WHOLE_TEXT
from .query import Hits
from .segment import Segment

PLOTTED_DOCUMENTS = 40
BINS = 400


class DocumentHits(NamedTuple):
    """The hits in one document."""

    hits: int
    reversed_number: int
    """Minus its number in the corpus, so that the earlier of two equal documents ranks higher."""
    name: str
    tokens: int
    bins: list[int]
    """Which of the document's `BINS` equal stretches have a hit."""


class Dispersion:
    """Keeps the places of the hits in the documents that have the most."""

    def __init__(self) -> None:
        self._best: list[DocumentHits] = []
        self._documents_before = 0
        self.documents_with_hits = 0

    def add(self, segment: Segment, hits: Hits) -> None:
        """Takes the hits of the corpus's next segment."""
        tokens, first = hits.whole[:, 0], segment.documents.read("first")
        sizes = segment.documents.read("size")
        edges = np.append(tokens.searchsorted(first), len(tokens))
        counts = np.diff(edges)
        self.documents_with_hits += int(np.count_nonzero(counts))
        rows = np.argsort(-counts, kind="stable")[:PLOTTED_DOCUMENTS]
        rows = rows[counts[rows] > 0]
        names = texts_of(segment.spans(WHOLE_TEXT).take(rows).column("document"))
        for row, name in zip(rows.tolist(), names):
            places = tokens[edges[row] : edges[row + 1]] - first[row]
            bins = np.unique((2 * places + 1) * BINS // (2 * sizes[row])).tolist()
            number = self._documents_before + row
            self._best.append(DocumentHits(len(places), -number, name, int(sizes[row]), bins))
        self._best = heapq.nlargest(PLOTTED_DOCUMENTS, self._best)
        self._documents_before += len(first)

    def documents(self) -> list[DocumentHits]:
        """Returns the documents with the most hits, in the corpus's order."""
        return sorted(self._best, key=lambda document: -document.reversed_number)
