"""Batching: many small documents are annotated as one, to pay for each kernel call only once."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

import numpy as np

from .arrays.kernels import Array, starts_of
from .data.column import AnyColumn, Column, Objects, is_reference, packed
from .data.document import Document
from .data.references import ReferenceArrays, References, TargetTable
from .data.roles import ROLES, SEGMENTS
from .data.table import NO_ORIGINS, Table
from .errors import CaslineError

T = TypeVar("T")
BATCH_CHARACTERS = 300_000
"""Few enough that glibc keeps one batch's memory for the next, instead of faulting it in again."""
BATCH_DOCUMENTS = 1_000


def batches(
    sized: Iterable[tuple[T, int]], size: int = BATCH_CHARACTERS, count: int = BATCH_DOCUMENTS
) -> Iterator[list[T]]:
    """Groups (item, length) pairs in order, and yields the items of each group.

    A group ends when its lengths reach `size` or it has `count` items.
    """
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


@contextmanager
def _garbage_collection_paused() -> Iterator[None]:
    """Pauses the collector for code that makes thousands of objects and no garbage.

    Each collection would move them to an older generation, which only a full collection frees.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _join_texts(documents: Sequence[Document]) -> tuple[Document, Array]:
    """Returns a document of all the texts, and where each starts in it, then its length."""
    texts = [document.text for document in documents]
    whole, starts = Document(""), starts_of(list(map(len, texts)))
    whole.load_text("".join(texts))
    whole.types, whole.batch_boundaries = documents[0].types, starts[1:-1]
    whole.batch_members = documents
    return whole, starts


class JoinedTokens:
    """The tokens and sentences of documents joined into one, `whole`, for steps that label tokens.

    Nothing else of the documents is joined, so they may be CAS files with any types.
    """

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.whole, starts = _join_texts(documents)
        for name in SEGMENTS:
            layers = [document.select(name) for document in documents]
            shift = np.repeat(starts[:-1], list(map(len, layers)))
            begin = np.concatenate([layer.begin for layer in layers]) + shift
            end = np.concatenate([layer.end for layer in layers]) + shift
            self.whole.tables[name] = Table(name, begin, end)

    @staticmethod
    def accepts(document: Document) -> bool:
        """Returns whether the document's tokens would get the same labels if it were joined."""
        tokens, sentences = document.tokens, document.sentences
        if not len(tokens) or not len(sentences):
            return False
        # Otherwise its first or last tokens could count as part of a neighbour's sentence.
        has_clear_edges = (
            sentences.begin[0] <= tokens.begin[0] and tokens.begin[-1] < tokens.end[-1]
        )
        return bool(has_clear_edges) and ROLES.keys().isdisjoint(tokens.features)

    def hand_back(self) -> None:
        """Gives each document's tokens the features that they got in `whole`."""
        layers = [document.tokens for document in self.documents]
        edges = starts_of(list(map(len, layers))).tolist()
        for feature in self.whole.tables["token"].columns:
            column = self.whole.tokens.column(feature)
            for tokens, values in zip(layers, column.split(map(slice, edges, edges[1:]))):
                tokens.fill(feature, values)


class _Split(NamedTuple):
    """How the rows of a joined table are shared out among the documents."""

    rows: Array | slice
    """The table's rows, grouped by document, and within one in the order they were added."""
    edges: Array
    """Where each document's group starts, then the number of rows."""
    tables: dict[int, Table]
    """The new table of each document that gets any rows."""
    parts: list[slice]
    """The range of the grouped rows that each of those tables has."""

    def document_numbers(self) -> Array:
        """Returns the number of the document that each row of the joined table goes to."""
        return self._in_table_order(np.repeat(np.arange(len(self.edges) - 1), np.diff(self.edges)))

    def new_rows(self) -> Array:
        """Returns the row that each row of the joined table becomes in its document's table."""
        firsts = np.repeat(self.edges[:-1], np.diff(self.edges))
        return self._in_table_order(np.arange(len(firsts)) - firsts)

    def _in_table_order(self, grouped: Array) -> Array:
        values = np.empty_like(grouped)
        values[self.rows] = grouped
        return values


class JoinedDocuments:
    """Untokenized documents joined into one, `whole`, in which each is a zone or several."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.whole, self.starts = _join_texts(documents)
        self._text = self.whole.text
        inner = [
            start + offsets
            for document, start in zip(documents, self.starts.tolist())
            if document.tables
            for layer in document.zones()
            for offsets in (layer.begin, layer.end)
        ]
        edges = np.sort(np.concatenate([self.starts, *inner]))
        self.whole.tables["zone"] = Table("zone", edges[:-1], edges[1:])

    @_garbage_collection_paused()
    def hand_back(self) -> None:
        """Gives each document its share of the annotations that were added to `whole`.

        Raises `CaslineError`, and changes no document, if the result cannot be shared out. The
        caller should then annotate the documents one by one.
        """
        whole = self.whole
        del whole.tables["zone"]
        if whole.notes or whole.metadata or whole.language or whole.text is not self._text:
            raise _cannot_split("a step changed more than the annotations")
        splits = {table: self._split_rows(table) for table in whole.tables.values()}
        for table, split in splits.items():
            for feature in table.columns:
                column = packed(table.column(feature))
                shares = self._split_column(column, split, splits)
                for new_table, values in zip(split.tables.values(), shares):
                    new_table.columns[feature] = values
        for table, split in splits.items():
            for number, new_table in split.tables.items():
                self.documents[number].tables[table.name] = new_table

    def _split_rows(self, table: Table) -> _Split:
        """Assigns each row to the document that it lies in, and makes tables with no columns."""
        if not table.has_offsets or any(held.changed for held in table.attachments.values()):
            raise _cannot_split(f"'{table.name}' holds more than annotations and their features")
        begin, end = table.begin, table.end
        rows: Array | slice = slice(None)
        if (begin[1:] < begin[:-1]).any():
            rows = np.argsort(np.searchsorted(self.starts, begin, "right"), kind="stable")
            begin, end = begin[rows], end[rows]
        # Grouped rows are in order as far as the documents' starts can tell.
        edges = np.searchsorted(begin, self.starts)
        counts = np.diff(edges)
        if edges[-1] < len(table) or (end > np.repeat(self.starts[1:], counts)).any():
            raise _cannot_split(f"a '{table.name}' reaches past the end of its document")
        shift = np.repeat(self.starts[:-1], counts)
        begin, end = begin - shift, end - shift
        if not end[edges[1] :].all():
            raise _cannot_split(f"an empty '{table.name}' lies between two documents")
        numbers = counts.nonzero()[0]
        parts = list(map(slice, edges[numbers].tolist(), edges[numbers + 1].tolist()))
        new_tables = [Table(table.name, begin[part], end[part]) for part in parts]
        for new_table in new_tables:
            new_table.mapping = table.mapping
            new_table.changed |= table.changed
        if table.flags is not None:
            flags = table.flags[rows]
            for new_table, part in zip(new_tables, parts):
                if flags[part].any():
                    new_table.flag(slice(None), flags[part])
        return _Split(rows, edges, dict(zip(numbers.tolist(), new_tables)), parts)

    def _split_column(
        self, column: AnyColumn, split: _Split, splits: dict[Table, _Split]
    ) -> Sequence[AnyColumn]:
        """Returns each new table's share of a column, with references redirected."""
        column = column.take(split.rows)
        if isinstance(column, Column):
            return column.split(split.parts)
        if isinstance(column, Objects):
            items = (
                item
                for value in column.rows
                for item in (value if isinstance(value, list) else [value])
            )
            if any(item is not None and is_reference(item) for item in items):
                raise _cannot_split("a feature holds both references and other values")
        else:
            sources = split.document_numbers()[split.rows]
            if isinstance(column, ReferenceArrays):
                _renumber_targets(column.items, np.repeat(sources, column.lengths()), splits)
            else:
                _renumber_targets(column, sources, splits)
        shares = [column.take(part) for part in split.parts]
        for number, values in zip(split.tables, shares):
            if isinstance(values, References | ReferenceArrays):
                references = values.items if isinstance(values, ReferenceArrays) else values
                targets = references.targets
                for index, (_, table) in enumerate(targets):
                    new_table = splits[table].tables.get(number) if table in splits else None
                    if new_table is None:  # none of this document's rows refers to it
                        new_table = Table(table.name, NO_ORIGINS, NO_ORIGINS)
                    targets[index] = TargetTable(self.documents[number], new_table)
        return shares


def _renumber_targets(references: References, sources: Array, splits: dict[Table, _Split]) -> None:
    """Changes rows of joined tables into rows of the documents' own tables, in place.

    `sources` has the number of the document that each reference starts in.
    """
    for (_, table), referring, rows in references.by_target():
        split = splits.get(table)
        if split is None or (split.document_numbers()[rows] != sources[referring]).any():
            raise _cannot_split(f"a reference to a '{table.name}' leaves its document")
        references.pairs[referring, 1] = split.new_rows()[rows]


def _cannot_split(reason: str) -> CaslineError:
    return CaslineError(f"these documents cannot be annotated as a batch: {reason}.")
