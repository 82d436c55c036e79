"""Many small documents as one, so that they cost one kernel call and not one each."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from .arrays.kernels import starts_of
from .data.document import Document
from .data.layer import Layer

T = TypeVar("T")
BATCH_CHARACTERS = 350_000
"""Few enough that glibc keeps one batch's memory for the next, instead of faulting it in again."""
BATCH_DOCUMENTS = 1_000


def batches(
    sized: Iterable[tuple[T, int]], size: int = BATCH_CHARACTERS, count: int = BATCH_DOCUMENTS
) -> Iterator[list[T]]:
    """Groups items in order, closing a group when it reaches either limit."""
    batch: list[T] = []
    total = 0
    for item, length in sized:
        batch.append(item)
        total += length
        if total >= size or len(batch) >= count:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


class Joined:
    """Documents with no annotations yet, as the zones of one."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.starts = starts_of([len(document.text) for document in documents])
        self.whole = Document("")
        self.whole.text = "".join([document.text for document in documents])
        self.whole.layers["zone"] = Layer(self.whole.text, self.starts[:-1], self.starts[1:])

    def hand_back(self) -> None:
        """Gives each document its part of the layers that the whole has gained."""
        del self.whole.layers["zone"]
        for name, layer in self.whole.layers.items():
            edges = np.searchsorted(layer.begin, self.starts)
            shift = np.repeat(self.starts[:-1], np.diff(edges))
            local = Layer("", layer.begin - shift, layer.end - shift, layer.features)
            rows = edges.tolist()
            for document, first, last in zip(self.documents, rows, rows[1:]):
                if first < last:
                    part = document.layers[name] = local.take(slice(first, last))
                    part.text = document.text
