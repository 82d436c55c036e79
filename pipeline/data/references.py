"""Columns of references, which are row numbers in target tables, and of arrays of them."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from ..arrays.kernels import Array, GrowingArray, ranges, starts_of

if TYPE_CHECKING:
    from .document import Document
    from .table import Table


class TargetTable(NamedTuple):
    """A table that references point into, and the view that it belongs to."""

    document: "Document"
    table: "Table"


class References:
    """A reference for each row, as the number of a target table and a row in that table.

    `pairs` has those two numbers for each row. Both are -1 where a row has no reference.
    """

    __slots__ = ("_pairs", "targets")

    def __init__(self, targets: Iterable[TargetTable], pairs: Array) -> None:
        self.targets = list(targets)
        self._pairs = GrowingArray(pairs)

    @classmethod
    def into(cls, target: TargetTable, rows: Array) -> Self:
        """Returns references to these rows of one table. The row -1 means no reference."""
        return cls([target], np.stack([np.where(rows < 0, -1, 0), rows], axis=1))

    @classmethod
    def of(cls, structures: Sequence[Any]) -> Self:
        """Returns references to these feature structures, any of which may be None."""
        references = cls.unset(0)
        pairs = np.array(list(map(references._pair_for, structures)), np.int64)
        return cls(references.targets, pairs.reshape(-1, 2))

    @classmethod
    def joined(cls, columns: Sequence["References"]) -> Self:
        """Returns the rows of all these columns in order."""
        targets = [target for column in columns for target in column.targets]
        distinct = {target.table: target for target in targets}
        numbers = {table: number for number, table in enumerate(distinct)}
        new_numbers = np.array([*(numbers[target.table] for target in targets), -1])
        pairs = np.concatenate([column.pairs for column in columns])
        firsts = starts_of([len(column.targets) for column in columns])[:-1]
        shifted = pairs[:, 0] + firsts.repeat([len(column) for column in columns])
        pairs[:, 0] = new_numbers.take(np.where(pairs[:, 0] < 0, -1, shifted))
        return cls(distinct.values(), pairs)

    @classmethod
    def unset(cls, size: int) -> Self:
        return cls([], np.full((size, 2), -1))

    def __reduce__(self) -> tuple[Any, ...]:
        return References, (self.targets, self.pairs)

    @property
    def pairs(self) -> Array:
        return self._pairs.array

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, row: int) -> Any:
        return self._structure(*self.pairs[row].tolist())

    def __setitem__(self, row: int, structure: Any) -> None:
        self.pairs[row] = self._pair_for(structure)

    def _structure(self, target: int, row: int) -> Any:
        if target < 0:
            return None
        document, table = self.targets[target]
        return document.structure_at(table, row)

    def _pair_for(self, structure: Any) -> tuple[int, int]:
        if structure is None:
            return -1, -1
        return self._target_number(structure._document, structure._table), structure._row

    def _target_number(self, document: "Document", table: "Table") -> int:
        """Returns the table's index in `targets`, adding it if it is new."""
        for number, target in enumerate(self.targets):
            if target.table is table:
                return number
        self.targets.append(TargetTable(document, table))
        return len(self.targets) - 1

    def by_target(self) -> Iterator[tuple[TargetTable, Array, Array]]:
        """Yields each table that is referred to, the referring rows, and the rows they point to."""
        for number, target in enumerate(self.targets):
            sources = np.flatnonzero(self.pairs[:, 0] == number)
            if len(sources):
                yield target, sources, self.pairs[sources, 1]

    def used_targets(self) -> list[TargetTable]:
        """Returns the tables that any row refers to."""
        is_used = np.zeros(len(self.targets) + 1, np.bool_)
        is_used[self.pairs[:, 0]] = True
        return list(itertools.compress(self.targets, is_used.tolist()))

    def look_up(self, values_of: Callable[["Table"], Array], default: int | bool) -> Array:
        """Returns each target's value, or `default` where a row has no reference.

        `values_of` returns an array with a value for each row of a table.
        """
        arrays = [values_of(target.table) for target in self.targets]
        starts = starts_of(list(map(len, arrays)))
        starts[-1] = 0  # so that the pair (-1, -1) finds the last value, which is the default
        values: Array = np.concatenate([*arrays, [default]])
        return values.take(starts.take(self.pairs[:, 0]) + self.pairs[:, 1])

    def is_dangling(self) -> Array:
        """Returns for each row whether it refers to a feature structure that was removed."""
        return self.look_up(lambda table: table.removed_mask(), False)

    def is_set(self) -> Array:
        return self.pairs[:, 0] >= 0

    def texts(self) -> list[Any]:
        """Returns the covered text of each row's target, or None."""
        return [None if target is None else target._label() for target in self.values()]

    def values(self) -> list[Any]:
        return list(map(self._structure, *self.pairs.T.tolist()))

    def take(self, rows: Array | slice) -> "References":
        return References(self.targets, self.pairs[rows])

    def extend(self, other: "References") -> None:
        numbers = np.array([*itertools.starmap(self._target_number, other.targets), -1])
        self._pairs.extend(np.stack([numbers[other.pairs[:, 0]], other.pairs[:, 1]], axis=1))


class ReferenceArrays:
    """An array of references for each row, as a range of one column of `items`.

    `bounds` has each row's start and stop offset. Both are -1 where a row has no array.
    """

    __slots__ = ("_bounds", "items")

    def __init__(self, items: References, bounds: Array) -> None:
        self.items = items
        self._bounds = GrowingArray(bounds)

    @classmethod
    def from_offsets(cls, items: References, offsets: Array, is_set: Array | None = None) -> Self:
        """Returns the arrays `items[offsets[i]:offsets[i + 1]]`, for all rows or those `is_set`."""
        bounds = np.stack([offsets[:-1], offsets[1:]], axis=1)
        if is_set is not None:
            bounds[~is_set] = -1
        return cls(items, bounds)

    @classmethod
    def joined(cls, columns: Sequence["ReferenceArrays"]) -> Self:
        """Returns the rows of all these columns in order."""
        bounds = np.concatenate([column.bounds for column in columns])
        firsts = starts_of([len(column.items) for column in columns])[:-1]
        shifted = bounds + firsts.repeat([len(column) for column in columns])[:, None]
        items = References.joined([column.items for column in columns])
        return cls(items, np.where(bounds < 0, -1, shifted))

    @classmethod
    def unset(cls, size: int) -> Self:
        return cls(References.unset(0), np.full((size, 2), -1))

    def __reduce__(self) -> tuple[Any, ...]:
        return ReferenceArrays, (self.items, self.bounds)

    @property
    def bounds(self) -> Array:
        return self._bounds.array

    def __len__(self) -> int:
        return len(self.bounds)

    def __getitem__(self, row: int) -> Any:
        start, stop = self.bounds[row].tolist()
        return None if start < 0 else [self.items[item] for item in range(start, stop)]

    def lengths(self) -> Array:
        return np.asarray(self.bounds[:, 1] - self.bounds[:, 0])

    def is_set(self) -> Array:
        return self.bounds[:, 0] >= 0

    def texts(self) -> list[Any]:
        """Returns the covered texts of each row's targets, joined by `|`, or None."""
        items = [text or "" for text in self.items.texts()]
        bounds = self.bounds.tolist()
        return [None if start < 0 else "|".join(items[start:stop]) for start, stop in bounds]

    def values(self) -> list[Any]:
        items = self.items.values()
        return [None if start < 0 else items[start:stop] for start, stop in self.bounds.tolist()]

    def take(self, rows: Array | slice) -> "ReferenceArrays":
        starts, stops = self.bounds[rows].T
        items = self.items.take(ranges(starts, stops - starts))
        return ReferenceArrays.from_offsets(items, starts_of(stops - starts), starts >= 0)

    def extend(self, other: "ReferenceArrays") -> None:
        self._bounds.extend(np.where(other.bounds < 0, -1, other.bounds + len(self.items)))
        self.items.extend(other.items)
