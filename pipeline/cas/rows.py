"""A layer as it is about to be written, split into UIMA types such as Token, POS and Lemma."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..arrays.characters import BLANKS, plane_table
from ..arrays.kernels import Array, code_points, kernel, starts_of
from ..data.column import AnyColumn, Column, concatenate, packed
from ..data.document import Document
from ..data.references import References
from ..data.roles import SEGMENTS
from ..data.table import HIDDEN, NO_ORIGINS, Table, any_set, ordered
from ..typesystem.maps import TypeMapping
from .blocks import Cells, ItemColumn
from .offsets import Offsets

_IS_BLANK = plane_table(BLANKS)


@kernel
def _trimmed_spans(points: Array, begin: Array, end: Array) -> Array:
    """Returns the row, new begin and new end of each span that has white space at an edge."""
    trimmed, count = np.empty((len(begin), 3), np.int64), 0
    for row in range(len(begin)):
        first, stop = begin[row], end[row]
        if not 0 <= first < stop <= len(points):
            continue
        while first < stop and _IS_BLANK[min(points[first], 0xFFFF)]:
            first += 1
        while first < stop and _IS_BLANK[min(points[stop - 1], 0xFFFF)]:
            stop -= 1
        if stop - first < end[row] - begin[row]:
            trimmed[count, 0], trimmed[count, 1], trimmed[count, 2] = row, first, stop
            count += 1
    return trimmed[:count]


class WriteBatch:
    """Documents that are written together: new ones with the same layers, or one view of a file."""

    def __init__(self, documents: Sequence[Document], sofa: int) -> None:
        self.documents, self.sofa = documents, sofa
        self.texts = [document.text for document in documents]
        self.starts = starts_of(list(map(len, self.texts)))

    @cached_property
    def sofas(self) -> Array:
        """The sofa's id for any number of rows, to be sliced. It takes no memory."""
        return np.broadcast_to(self.sofa, 1 << 40)

    @cached_property
    def text(self) -> str:
        return "".join(self.texts)

    @cached_property
    def points(self) -> Array:
        return code_points(self.text) if self.documents[1:] else self.documents[0].points

    def free_points(self) -> None:
        """Frees `points`, so that a long text's ids can have their memory."""
        self.offsets = Offsets(self.points)
        del self.points
        self.documents[0].free_points()

    @cached_property
    def offsets(self) -> Offsets:
        return Offsets(self.points)


class LayerRows:
    """One layer's rows across a batch of documents, and which of them are written and indexed."""

    def __init__(self, batch: WriteBatch, name: str, keeps_origins: bool, trims: bool) -> None:
        """Collects the layer `name` from a batch.

        `keeps_origins` is False if rows from a file are written anew under other types. `trims`
        strips white space from new spans and unindexes overlapping ones, as INCEpTION requires.
        """
        self.batch, self.name = batch, name
        self.tables = [document.tables[name] for document in batch.documents]
        self.table = self.tables[0]
        self.edges = starts_of([len(table.begin) for table in self.tables])
        self.counts = self.edges[1:] - self.edges[:-1]
        self.size = int(self.edges[-1])
        self.keeps_origins = keeps_origins
        self.is_written = np.ones(self.size, np.bool_)
        self.is_listed = np.ones(self.size, np.bool_)
        self.ranks: Array | None = None
        """Among tokens that share their offsets, each one's place."""
        self._columns: dict[str, AnyColumn] = {}
        if self.table.flags is not None:  # only a document that is written alone has any
            self.is_written = ~self.table.removed_mask()
            self.is_listed = ~self.table.has_flag(HIDDEN)
        self.begin, self.end = self.table.begin, self.table.end
        if self.tables[1:]:
            shift = self.spread(batch.starts[:-1])
            self.begin = np.concatenate([table.begin for table in self.tables]) + shift
            self.end = np.concatenate([table.end for table in self.tables]) + shift
        self.first_new = len(self.origins_of(self.table))
        if trims and self.first_new < self.size:
            self._trim()
            if name in SEGMENTS:
                self._unindex_overlaps()

    def spread(self, values: Array) -> Array:
        """Repeats each document's value for each of its rows."""
        return values.repeat(self.counts)

    def origins_of(self, table: Table | None) -> Array:
        """Returns the structure numbers of a table's rows; none if they are written anew."""
        return table.origins if table is not None and self.keeps_origins else NO_ORIGINS

    def column(self, name: str) -> AnyColumn:
        """Returns a feature's column across all the documents."""
        if len(self.tables) == 1:
            return self.table.column(name)
        if name not in self.table.columns:  # the tables all have the same features
            return Column.unset(self.size)
        if name not in self._columns:
            column = concatenate([table.columns[name] for table in self.tables])
            if len(column) < self.size:  # rows were added after the feature was set
                column = concatenate([table.column(name) for table in self.tables])
            self._columns[name] = column
        return self._columns[name]

    def attached_column(self, type_name: str, name: str) -> AnyColumn:
        """Returns a feature of an attached type, such as POS, across all the documents."""
        attachments = [table.attachments.get(type_name) for table in self.tables]
        pairs = zip(attachments, self.tables)
        return concatenate(
            [
                References.unset(len(owner)) if attached is None else attached.column(name)
                for attached, owner in pairs
            ]
        )

    @cached_property
    def units(self) -> tuple[Array, Array]:
        """The begins and ends in UTF-16 units, each relative to its own document."""
        offsets = self.batch.offsets
        begin, end = offsets.units(self.begin), offsets.units(self.end)
        if not self.tables[1:]:
            return begin, end
        shift = self.spread(offsets.units(self.batch.starts[:-1]))
        return begin - shift, end - shift

    @cached_property
    def shares_offsets(self) -> Array:
        """For each row, whether another row of its document has the same span."""
        is_shared = np.zeros(self.size, np.bool_)
        if not (self.begin[1:] > self.begin[:-1]).all():
            documents = self.spread(np.arange(len(self.tables)))
            order = np.lexsort((self.end, self.begin, documents))
            is_same = np.ones(max(self.size - 1, 0), np.bool_)
            for key in (self.begin, self.end, documents):
                is_same &= np.diff(key[order]) == 0
            is_shared[order[1:][is_same]] = is_shared[order[:-1][is_same]] = True
        return is_shared

    def _trim(self) -> None:
        """Moves the offsets of new rows past any white space at their edges."""
        new = slice(self.first_new, None)
        rows, begin, end = _trimmed_spans(self.batch.points, self.begin[new], self.end[new]).T
        if len(rows):
            self.begin, self.end = self.begin.copy(), self.end.copy()
            self.begin[new][rows], self.end[new][rows] = begin, end

    def _unindex_overlaps(self) -> None:
        """Drops empty new tokens or sentences, and unindexes those that overlap an earlier one."""
        begin, end = self.begin, self.end
        if (begin < end).all() and (end[:-1] <= begin[1:]).all():
            return
        is_new = np.arange(self.size) >= self.first_new
        self.is_written &= ~is_new | (begin < end)
        rows = np.flatnonzero(self.is_written)
        rows = rows[ordered(begin[rows], end[rows]).rows]
        reached = np.append(0, np.maximum.accumulate(end[rows])[:-1])[: len(rows)]
        overlaps = (begin[rows] < reached) & is_new[rows]
        self.is_listed[rows[overlaps]] = False
        if overlaps.any():
            places = np.arange(len(rows))
            self.ranks = np.full(self.size, -1)
            self.ranks[rows[overlaps]] = (
                places - np.maximum.accumulate(np.where(overlaps, 0, places))
            )[overlaps]


@dataclass
class TypePart:
    """One UIMA type's share of a layer: its main type, such as Token, or an attached one, such as
    POS.
    """

    rows: LayerRows
    mapping: TypeMapping
    features: dict[str, str]
    """The columns that it holds, and their names in UIMA."""
    table: Table | None
    """The first document's table for this type, which records what came from a file."""
    ids: Array
    """The XMI id of each row's structure, or -1."""
    new: Array | slice
    """The rows whose structure is not in the file."""
    is_needed: Array

    @property
    def is_main(self) -> bool:
        """Whether this is the layer's main type, not an attached one."""
        return self.table is self.rows.table


def has_values(rows: LayerRows, features: dict[str, str], holder: Table | None) -> Array:
    """Returns for each row whether it needs an attached structure to hold these features."""
    origins = rows.origins_of(holder)
    is_read = np.zeros(rows.size, np.bool_)
    is_read[: len(origins)] = origins >= 0
    is_from_file = rows.table.reader is not None and rows.keeps_origins
    if is_from_file and features.keys().isdisjoint(rows.table.changed):
        is_needed = is_read
    else:
        is_needed = any_set(map(rows.column, features), rows.size)
        if holder is not None and holder.reader and is_read.any():
            columns_as_read = [holder.reader.read(rows.table, role) for role in features]
            held_nothing = (origins >= 0) & ~any_set(columns_as_read, len(origins))
            is_needed[: len(origins)] |= held_nothing
    if "head" in features and rows.table.flags is not None:
        heads = packed(rows.column("head"))
        if isinstance(heads, References):
            is_needed &= ~heads.is_dangling()
    return is_needed


def is_as_read(table: Table) -> bool:
    """Returns whether a table's rows and features are all still as they were read."""
    is_changed = any(holder.changed for holder in (table, *table.attachments.values()))
    has_removed = table.flags is not None and bool(table.removed_mask().any())
    return len(table) == len(table.origins) and not is_changed and not has_removed


def items_of(column: AnyColumn, declared: set[str]) -> dict[str, Cells]:
    """Splits values like `Case=Nom` into a column for each declared feature, such as `case`."""
    assert isinstance(column, Column)
    column = column.compacted()
    parsed = list(map(_items, column.strings.values))
    columns: dict[str, Cells] = dict.fromkeys(sorted(declared), Column.unset(len(column)))
    for name in declared & set().union(*parsed):
        columns[name] = ItemColumn(column, [items.get(name) for items in parsed])
    return columns


@lru_cache(4096)
def _items(text: str) -> dict[str, str]:
    """Returns the values of a text like `Case=Nom|Number=Sing` by feature, such as `case`."""
    pairs = (item.partition("=") for item in text.split("|"))
    return {key[:1].lower() + key[1:]: value for key, _, value in pairs if value}
