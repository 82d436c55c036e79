"""The ids of the structures that are written, and which of the new ones each view indexes."""

import itertools
from functools import cached_property

import numpy as np

from ..arrays.kernels import Array, ranges
from ..data.column import AnyColumn, packed
from ..data.references import References
from ..data.table import Table
from ..typesystem.maps import TypeMap, TypeMapping
from .blocks import StructureBlock
from .cas import Cas
from .render import number_list, render
from .rows import LayerRows, TypePart, WriteBatch

FIRST_ID, SOFA_ID = 2, 1
"""The ids of the first annotation and of the sofa in a new file."""


class StructureIds:
    """Hands out unused ids to a batch of new documents or one CAS file, and looks up a row's id."""

    def __init__(self, cas: Cas | None, document_count: int) -> None:
        self._cas = cas
        self.next_ids = np.full(document_count, cas.structures.free_id() if cas else FIRST_ID)
        """The first unused id of each document."""
        self._members: dict[WriteBatch, tuple[Array, Array]] = {}
        """For each document, the first of the new ids that its view lists, and the end of them."""
        self._unlisted: dict[int, list[Array]] = {}
        """By the number of a document, the new ids that stay out of its index."""
        self._parts: list[TypePart] = []

    def new_ids(self, counts: Array) -> Array:
        """Returns unused ids, as many for each document as `counts` says."""
        first = self.next_ids
        self.next_ids = first + counts
        if len(counts) > 1:
            return ranges(first, counts)
        stop = self.next_ids.item()
        return np.arange(first.item(), stop, dtype=np.int32 if stop < 2**31 else np.int64)

    def new_part(
        self,
        rows: LayerRows,
        mapping: TypeMapping,
        features: dict[str, str],
        table: Table | None,
        is_needed: Array,
    ) -> TypePart:
        """Returns one type's part of a layer, with an id for each row that needs a structure."""
        origins = rows.origins_of(table)
        new: Array | slice = slice(0, rows.size)
        if not len(origins) and is_needed.all():
            ids = self.new_ids(rows.counts)
        else:
            ids = self._ids_in_file(origins, rows.size)
            is_new = is_needed.copy()
            is_new[: len(origins)] &= origins < 0
            new = np.flatnonzero(is_new)
            ids[new] = self.new_ids(np.diff(new.searchsorted(rows.edges)))
            ids[~is_needed] = -1
        part = TypePart(rows, mapping, features, table, ids, new, is_needed)
        self._parts.append(part)
        return part

    def record_members(self, batch: WriteBatch, first_ids: Array) -> None:
        """Records that the ids handed out since `first_ids` belong to a batch's view."""
        self._members[batch] = first_ids, self.next_ids.copy()

    @cached_property
    def _places(self) -> dict[Table, tuple[TypePart, slice]]:
        """The part that each written table is in, and its rows there, for references to it."""
        places = {}
        for part in self._parts:
            edges = part.rows.edges.tolist()
            for table, rows in zip(part.rows.tables, map(slice, edges, edges[1:])):
                holder = table if part.is_main else table.attachments.get(part.mapping.type)
                if holder is not None:
                    places[holder] = part, rows
        return places

    def target_ids(self, column: AnyColumn) -> Array:
        """Returns the XMI id that each row refers to, or -1 if there is none to write."""
        if not isinstance(column, References):
            return np.full(len(column), -1)
        return column.look_up(self._ids_of, -1)

    def _ids_of(self, table: Table) -> Array:
        """Returns the XMI id of each row of a table, or -1 if it has none."""
        if table in self._places:
            part, rows = self._places[table]
            return part.ids[rows]
        return self._ids_in_file(table.origins, len(table))

    def _ids_in_file(self, origins: Array, size: int) -> Array:
        """Returns for `size` rows the id of the structure that each was read from, or else -1."""
        ids = np.full(size, -1)
        if self._cas:
            ids[: len(origins)] = np.where(origins < 0, -1, self._cas.structures.ids[origins])
        return ids

    def record_unindexed(self, part: TypePart, block: StructureBlock, types: TypeMap) -> None:
        """Records which of a block's new structures stay out of the view's index.

        A relation to an unindexed token does too, or INCEpTION refuses it.
        """
        rows = part.rows
        is_listed = rows.is_listed[part.new].copy()
        for role in part.features.keys() & {"head", "governor", "dependent"}:
            column = packed(rows.column(role).take(part.new))
            if isinstance(column, References) and rows.name in types.layers:
                is_listed &= column.look_up(self._is_indexed, True)
        if not is_listed.all():
            unlisted_rows = np.flatnonzero(~is_listed)
            ids, edges = block.ids[unlisted_rows], unlisted_rows.searchsorted(block.edges).tolist()
            for number, (start, stop) in enumerate(itertools.pairwise(edges)):
                if start < stop:
                    self._unlisted.setdefault(number, []).append(ids[start:stop])

    def _is_indexed(self, table: Table) -> Array:
        """Returns for each row of a table whether it is in the view's index, or is not written."""
        if table not in self._places:
            return np.ones(len(table), np.bool_)
        part, rows = self._places[table]
        return part.rows.is_listed[rows]

    def new_members(self, batch: WriteBatch, number: int = 0) -> Array | range:
        """Returns the ids of the new structures that the view of a batch's document `number`
        indexes.
        """
        first, end = (int(ids[number]) for ids in self._members[batch])
        if number not in self._unlisted:
            return range(first, end)
        is_listed = np.ones(self.next_ids[number] - first, np.bool_)
        unlisted = np.concatenate(self._unlisted[number])
        is_listed[unlisted[unlisted >= first] - first] = False  # earlier ones are other views'
        return first + is_listed[: end - first].nonzero()[0]

    def member_lists(self, batch: WriteBatch, separator: str) -> list[bytes | memoryview]:
        """Returns, for each new document, the ids that its view indexes, joined by `separator`."""
        ends = self._members[batch][1]
        data, starts = render([(separator, np.arange(FIRST_ID, ends.max()))], "")
        lists: list[bytes | memoryview] = [
            data[len(separator) : stop] for stop in starts[ends - FIRST_ID].tolist()
        ]
        for number in self._unlisted:
            lists[number] = b"".join(number_list(self.new_members(batch, number), separator))
        return lists
