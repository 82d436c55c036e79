"""Structures as the writers take them: columns of ids and values, whatever they were made from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, overload

import numpy as np

from ..arrays.kernels import Array, ranges, starts_of, windows
from ..data.column import Column
from ..typesystem.types import ARRAYS, LISTS, TOP

_WINDOW_ROWS = 40_000


@dataclass
class NumberLists:
    """A list of numbers, such as ids, for each row. It iterates as lists of strings, or None."""

    numbers: Array
    bounds: Array
    """Each row's start and stop in `numbers`. Both are -1 where a row has no list."""

    def __len__(self) -> int:
        return len(self.bounds)

    def __iter__(self) -> Iterator[list[str] | None]:
        texts = list(map(str, self.numbers.tolist()))
        return (None if start < 0 else texts[start:stop] for start, stop in self.bounds.tolist())

    def take(self, rows: Array | slice) -> "NumberLists":
        """Returns the lists of these rows, with only their numbers."""
        starts, stops = self.bounds[rows].T
        edges = starts_of(stops - starts)
        bounds = np.where(starts < 0, -1, [edges[:-1], edges[1:]]).T
        return NumberLists(self.numbers[ranges(starts, stops - starts)], bounds)


class Lists(NamedTuple):
    """Each row's array or list, with its items as XMI text, or None."""

    collection: str
    rows: list[list[str] | None] | NumberLists


class ItemColumn(Column):
    """One item of a column's values, such as the `Nom` of `Case=Nom|Number=Sing`.

    XMI writes all the items of a value as one string, so a code for each row is made on demand.
    """

    def __init__(self, whole: Column, items: list[str | None]) -> None:
        """`items` has the item of each of the strings of `whole`, or None."""
        self.whole, self.items = whole, items
        self._by_code = Column.of_text([*items, None])
        self.strings, self.lookup, self._buffer = self._by_code.strings, None, None

    @cached_property
    def codes(self) -> Array:  # type: ignore[override]
        return np.asarray(self._by_code.codes[self.whole.codes])


Cells = Array | Column | Lists
"""An array is of whole numbers or of ids, with -1 for none."""


@overload
def cells_at(cells: Array | Column, rows: Array | slice) -> Array | Column: ...
@overload
def cells_at(cells: Cells, rows: Array | slice) -> Cells: ...
@overload
def cells_at(cells: NumberLists, rows: Array | slice) -> NumberLists: ...
def cells_at(cells: Cells | NumberLists, rows: Array | slice) -> Cells | NumberLists:
    """Returns the cells of these rows."""
    if not isinstance(cells, Lists):
        return cells[rows] if isinstance(cells, np.ndarray) else cells.take(rows)
    if isinstance(cells.rows, NumberLists):
        return Lists(cells.collection, cells.rows.take(rows))
    numbers = range(len(cells.rows))[rows] if isinstance(rows, slice) else rows.tolist()
    return Lists(cells.collection, [cells.rows[number] for number in numbers])


def has_value(cells: Array | Column | NumberLists) -> Array:
    """Returns for each row whether its cell is set."""
    if isinstance(cells, NumberLists):
        return cells.bounds[:, 0] >= 0
    return cells.is_set() if isinstance(cells, Column) else cells >= 0


@dataclass
class StructureBlock:
    """Feature structures of one type and its subtypes, as columns that are ready to be written."""

    type: str
    ids: Array
    fields: dict[str, Cells]
    subtypes: Column | None = None
    """Each row's type, where it has one of its own."""
    edges: list[int] = field(default_factory=list)
    """In a batch: each document's first row, then the number of rows."""

    def windows(self) -> Iterator["StructureBlock"]:
        """Yields the block in pieces, so that a long text's markup is never all in memory."""
        for rows in windows(len(self.ids), _WINDOW_ROWS):
            fields = {name: cells_at(cells, rows) for name, cells in self.fields.items()}
            subtypes = None if self.subtypes is None else self.subtypes.take(rows)
            yield StructureBlock(self.type, self.ids[rows], fields, subtypes)

    def type_names(self) -> list[str]:
        """Returns the subtypes that its rows use, then its own type."""
        subtypes = [] if self.subtypes is None else self.subtypes.distinct()
        return [*subtypes, self.type]


class Patch(NamedTuple):
    """New values of one feature of structures in the file. A row with no value unsets it."""

    numbers: Array
    feature: str
    cells: Cells


def as_separate_structures(
    lists: Lists, new_ids: Callable[[Array], Array]
) -> tuple[Array, list[tuple[StructureBlock, Array]]]:
    """Turns inline arrays or lists into feature structures of their own, with ids from `new_ids`.

    Returns the id that each row refers to, and the new blocks, each with the rows that own its
    structures.
    """
    rows = np.array([row for row, items in enumerate(lists.rows) if items is not None], np.int64)
    present = [items for items in lists.rows if items is not None]
    ids, collection = np.full(len(lists.rows), -1), lists.collection
    ids[rows] = new_ids(rows)
    if collection in ARRAYS:
        elements = Lists(collection, list(present))
        return ids, [(StructureBlock(collection, ids[rows], {"elements": elements}), rows)]
    lengths = np.array(list(map(len, present)), np.int64)
    owners, starts = np.repeat(rows, lengths), starts_of(lengths)
    nodes, ends = new_ids(owners), ids[rows]
    tails = np.append(nodes[1:], -1)[: len(nodes)]
    tails[starts[1:][lengths > 0] - 1] = ends[lengths > 0]
    ids[rows[lengths > 0]] = nodes[starts[:-1][lengths > 0]]
    items: list[Any] = [item for array in present for item in array]
    heads: Cells = Column.of_text(items)
    if LISTS[collection] == TOP:
        heads = np.array([int(item or 0) or -1 for item in items], np.int64)
    empty, full = (collection.replace("cas.", f"cas.{kind}") for kind in ("Empty", "NonEmpty"))
    return ids, [
        (StructureBlock(empty, ends, {}), rows),
        (StructureBlock(full, nodes, {"head": heads, "tail": tails}), owners),
    ]
